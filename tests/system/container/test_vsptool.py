"""vsptool's validate, recover, cut, pack and info, and reading standard input."""

import os
import re
import shutil
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import pytest
from support.chunks import COPY, EVENTS, INDEX, damage, read_chunks, write_chunks
from support.commands import run, wait_until
from support.markers import both_sources
from support.places import STAGE
from support.puppets import Stage
from support.recordings import record
from support.reference import random_query, random_trace
from support.reports import Trace, table, xml_report
from support.samples import build
from support.traces import HEAD, assemble, fixture_trace

OWN = "Elapsed Exclusive Time"


def five_calls(extra=""):
    """Chunk 0 has the records, 1 enters a, and each of 2 to 6 has one call of b."""
    chunks = "".join(f"events thread=1\n{t} enter 2\n{t + 5} exit\n" for t in range(10, 60, 10))
    return assemble(
        "vsp\nprocess id=1\nthread id=1 process=1 tid=42 kernel-name=solo\n"
        "function id=1 name=a\nfunction id=2 name=b\n"
        f"events thread=1\n0 enter 1\n{chunks}99 exit\n{extra}end\n"
    )


def tables(path, *options):
    """All that a report says, but for the file's name."""
    text = run("vsperfreport", path, "/xml", "/output:-", *options).stdout
    return text.replace(f'"{path}"', '""')


def test_validate_lists_every_fault_and_none_that_only_follows_from_one():
    path = five_calls()
    header, chunks = read_chunks(path)
    offsets = [64 + sum(32 + len(c[2]) + len(c[3]) for c in chunks[:n]) for n in (2, 4, 6)]
    chunks[2][3] = chunks[2][3].replace(b"\x08\x00", b"\x09\x00")
    write_chunks(path, header, chunks)
    data = bytearray(path.read_bytes())
    data[offsets[2] + 5] ^= 1
    data[offsets[1] + 44] ^= 1
    path.write_bytes(data)
    lines = run("vsptool", "validate", path, status=1).stdout.splitlines()
    found = [re.fullmatch(r"in.vsp: offset (\d+): .* \[(.*)\]", line).groups() for line in lines]
    assert found == list(zip(map(str, offsets), ["id-defined", "payload-crc", "chunk-crc"]))


def test_validate_takes_several_files_and_writes_xml():
    good, bad = fixture_trace("arithmetic"), five_calls()
    damage(bad, 3, 44)
    hostile = 'a "<&\x1b.vsp'
    shutil.copy(good, hostile)
    run("vsptool", "validate", good, bad, status=1)
    done = run("vsptool", "validate", hostile, bad, "absent", "/xml", "/output:v.xml", status=2)
    assert "absent: No such file" in done.stderr and not done.stdout
    (schema,) = STAGE.rglob("vsptool-validation.xsd")
    run("xmllint", "--noout", "--schema", schema, "v.xml")
    files = ElementTree.parse("v.xml").getroot()
    assert [(f.get("Path"), f.find("Result").get("Status")) for f in files] == [
        ('a "<&\\x1b.vsp', "valid"),
        ("in.vsp", "invalid"),
        ("absent", "unreadable"),
    ]
    assert [fault.get("Rule") for fault in files.iter("Fault")] == ["payload-crc"]


@pytest.mark.parametrize("offset, lost", [(5, "its events"), (44, "at least 1 call")])
def test_recover_says_what_was_lost_and_so_does_every_later_report(offset, lost):
    path = five_calls()
    damage(path, 3, offset)
    done = run("vsptool", "recover", path, status=3)
    sentence = f"thread 42 (solo) lost {lost} from 15 ns to 25 ns"
    assert sentence in done.stderr and done.stdout.startswith("in.recovered.vsp: 5 calls in ")
    run("vsptool", "validate", "in.recovered.vsp")
    trace = Trace("in.recovered.vsp", status=3)
    assert trace.paths() == {"a": 1, "a>b": 4}
    assert trace.functions(OWN) == {"a": 99 - 10 - 20, "b": 20}
    assert sentence in trace.summary()
    assert xml_report(trace.path, status=3).get("Complete") == "false"


@pytest.mark.parametrize("chunk, offset", [(0, 5), (0, 50), (7, 5), (8, 40), (9, 5), (0, -40)])
def test_recover_makes_a_complete_file_when_the_damage_has_cost_nothing(chunk, offset):
    path = five_calls()
    assert [each[0] for each in read_chunks(path)[1][6:9]] == [EVENTS, COPY, INDEX]
    whole = tables(path)
    damage(path, chunk, offset)
    assert "no calls, marks or names were lost" in run("vsptool", "recover", path, status=3).stderr
    assert tables("in.recovered.vsp") == whole


def test_recover_finishes_a_recording_that_was_cut_short():
    record(build("processes.c"), "threaded_fork")
    header, chunks = read_chunks("out.vsp")
    last = max(n for n, chunk in enumerate(chunks) if chunk[0] == EVENTS)
    write_chunks("short.vsp", header, chunks[: last + 1])
    os.truncate("short.vsp", os.path.getsize("short.vsp") - 1)
    assert "stops short" in run("vsptool", "recover", "short.vsp", status=3).stderr
    run("vsptool", "validate", "short.recovered.vsp")
    direct, recovered = (Trace(p, status=3) for p in ("short.vsp", "short.recovered.vsp"))
    assert recovered.functions(OWN) == direct.functions(OWN)
    assert recovered.paths() == direct.paths()
    assert set(direct.paths()) <= set(Trace("out.vsp").paths())


def test_a_deep_stack_is_taken_up_again_only_at_a_key_chunk():
    calls = "".join(f"{t} enter 2\n{t} exit\n" for t in range(3000, 12000))
    path = assemble(
        HEAD + "function id=2 name=leaf\nevents thread=1\n" + "1 enter 1\n" * 2000
        + "events thread=1\n5 enter 2\n6 exit\nevents thread=1\n7 enter 2\n8 exit\n"
        + f"events thread=1\n{calls}events thread=1\n20000 enter 2\n20001 exit\n"
        + "20002 exit\n" * 2000 + "end\n"
    )  # fmt: skip
    damage(path, 2, 5)
    done = run("vsptool", "recover", path, status=3)
    assert "lost at least 9,001 calls from 1 ns to 12.0 us" in done.stderr
    for name in path, "in.recovered.vsp":
        leaves = [r for r in table(name, "calltree", status=3) if r["Function Name"] == "leaf"]
        assert [(row["Level"], row["Number of Calls"]) for row in leaves] == [("2001", "1")]


def sums(path, *options):
    """Rows of the call tree, with what is summed exactly. A cut has no single calls to compare."""
    rows = table(path, "calltree", "/groupby:none", "/bythread", *options)
    columns = ("Level", "Function Name", "Process ID", "Number of Calls", OWN,
               "Application Exclusive Time", "Time Exclusive Probe Overhead")  # fmt: skip
    return [[row[column] for column in columns] for row in rows]


@pytest.mark.parametrize("seed", range(40))
def test_a_cut_reports_as_the_same_slice_of_the_whole_does(seed):
    trace = random_trace(seed)
    path, query = assemble(trace.text), random_query(seed, trace)
    kept = ("/start", "/end", "/process", "/thread") + ("/markscope",) * bool(
        query.start or query.end
    )
    options = [word for word in query.options() if word.startswith(kept)] or ["/starttime:300ns"]
    run("vsptool", "cut", path, *options)
    run("vsptool", "validate", "in.cut.vsp")
    assert sums("in.cut.vsp") == sums(path, *options)
    assert table("in.cut.vsp", "mark") == table(path, "mark")


def test_a_cut_says_that_it_is_one_and_needs_only_the_chunks_that_it_keeps():
    path = five_calls()
    damage(path, 2, 44)
    done = run("vsptool", "cut", path, "/starttime:32ns", "/endtime:42ns", "/output:part.vsp")
    assert done.stdout.startswith("part.vsp: 1 call in ")
    trace = Trace("part.vsp")
    assert trace.paths() == {"a": 0, "a>b": 1} and trace.functions(OWN) == {"a": 5, "b": 5}
    assert "cut with /starttime:32ns /endtime:42ns" in trace.summary()


@pytest.mark.parametrize(
    "words, message",
    [
        ("cut", "say what to keep"),
        ("cut /startmark:9", "there is no mark 9"),
        ("cut /startmark:1 /endmark:nothing", "there is no mark nothing"),
        ("cut /process:nobody", "there is no process nobody"),
        ("cut /thread:5,5", "there is no thread 5,5"),
        ("cut /markscope:thread", "add /startmark"),
        ("pack /startmark:1", "pack takes no /startmark"),
        ("recover /xml", "recover takes no /xml"),
        ("recover /output:/dev/full", "No space left"),
        ("pack /output:./arithmetic.vsp", "is the input"),
        ("cut /endtime:1 /output:link", "is the input"),
        ("recover other.vsp", "takes one file"),
    ],
)
def test_what_cannot_be_done_is_refused_and_nothing_is_written(words, message):
    path = fixture_trace("arithmetic")
    os.symlink(path, "link")
    before = path.read_bytes()
    verb, *options = words.split()
    assert message in run("vsptool", verb, path, *options, status=2).stderr
    assert sorted(os.listdir()) == [path.name, "link"] and path.read_bytes() == before


def test_an_input_on_standard_input_is_not_written_over_either():
    path = fixture_trace("arithmetic")
    with path.open("rb") as source:
        done = run("vsptool", "pack", "-", f"/output:{path}", stdin=source, status=2)
    assert "is the input" in done.stderr


@pytest.mark.parametrize("words", ["recover", "pack", "cut /starttime:1ns"])
def test_only_unknown_chunks_that_are_safe_to_copy_are_kept(words):
    safe = "chunk type=77 flags=2 summary=01 payload=0203"
    path = five_calls(f"{safe}\nchunk type=78 flags=0 payload=04\nrecord type=99 extra=05\n")
    verb, *options = words.split()
    done = run("vsptool", verb, path, *options, "/output:new.vsp")
    assert "left out 1 chunk of unknown type" in done.stderr
    lines = run("vsptool", "dump", "new.vsp").stdout.splitlines()
    assert [line for line in lines if line.startswith("chunk")] == [safe]
    assert "record type=99 extra=05" in lines


def test_pack_keeps_every_line_of_the_text_form():
    path = fixture_trace("everything")
    run("vsptool", "pack", path)
    dumps = [run("vsptool", "dump", p).stdout.splitlines() for p in (path, "everything.packed.vsp")]
    assert sorted(dumps[0]) == sorted(dumps[1])


def test_pack_makes_a_recording_smaller_and_changes_no_report():
    record(build("processes.c"), "threaded_fork")
    run("vsptool", "pack", "out.vsp")
    assert tables("out.packed.vsp") == tables("out.vsp")
    assert os.path.getsize("out.packed.vsp") < os.path.getsize("out.vsp")


def test_pack_finds_the_step_of_the_clock():
    """Times of 130 to 1,260 ns take two bytes each, but only one as steps of 10."""
    times = [0]
    for n in range(20000):
        times.append(times[-1] + 130 + 10 * (pow(7, n, 10007) % 114))
    events = "".join(f"{t} {'exit' if n % 2 else 'enter 1'}\n" for n, t in enumerate(times[1:]))
    run("vsptool", "pack", assemble(f"{HEAD}events thread=1\n{events}end\n"))
    steps = {chunk[3][0] for chunk in read_chunks("in.packed.vsp")[1] if chunk[0] == EVENTS}
    assert steps == {10}


def test_a_summary_can_be_packed_but_not_cut_or_recovered():
    run("vsperfreport", fixture_trace("server"), "/summaryfile")
    run("vsptool", "pack", "server.vsps")
    assert tables("server.packed.vsps") == tables("server.vsps")
    for words in ["recover"], ["cut", "/endtime:1"]:
        assert "/summaryfile" in run("vsptool", *words, "server.vsps", status=2).stderr
    damage(Path("server.vsps"), 0, 50)
    assert "is damaged" in run("vsptool", "pack", "server.vsps", "/output:new", status=2).stderr


@both_sources
def test_pack_adds_the_names_of_a_stripped_program_for_good(compiler):
    program = build("processes.c", compiler)
    run("strip", "-o", "bare", program)
    trace = record("./bare", "again")
    run("objcopy", "--only-keep-debug", program, "app.debug")
    other = build("processes.c", "gcc -O0")
    done = run("vsptool", "pack", trace.path, f"/symbolpath:{other};missing")
    assert "known only by address" in done.stderr and "cannot read missing" in done.stderr
    assert "named" in run("vsptool", "pack", trace.path, "/symbolpath:app.debug").stderr
    expected = table(trace.path, "calltree", "/symbolpath:app.debug")
    os.remove("app.debug")
    assert table("out.packed.vsp", "calltree") == expected
    assert {"main", "again", "leaf"} <= {row["Function Name"] for row in expected}


def test_info_shows_where_the_bytes_go():
    threads = "".join(
        f"thread id={n} process=1 tid={n} kernel-name=t{n}\n"
        + "".join(f"events thread={n}\n{t} enter 1\n{t} exit\n" for t in range(n))
        for n in range(1, 13)
    )
    path = assemble(f"vsp\nprocess id=1\nfunction id=1\n{threads}end\n")
    sizes = [32 + len(c[2]) + len(c[3]) for c in read_chunks(path)[1] if c[0] == EVENTS]
    text = run("vsptool", "info", path).stdout
    assert f"{100 * sum(sizes) / os.path.getsize(path):.1f}%  events, in 78 chunks" in text
    assert re.findall(r"thread (\d+) \(t\d+\): \1 calls", text) == [
        str(n) for n in range(12, 2, -1)
    ]
    assert re.search(rf" {sum(sizes[:3])} bytes .* 2 more threads", text)


def test_a_file_is_read_while_it_is_being_recorded():
    stage = Stage()
    stage.puppets[0]("mark", 7)
    wait_until(lambda: "marker=7" in run("vsptool", "dump", "out.vsp", status=3).stdout)
    assert [row["Mark ID"] for row in table("out.vsp", "mark", status=3)] == ["7"]
    assert "its recording is still running" in Trace(status=3).summary()
    assert "unfinished" not in stage.trace().summary()


def test_standard_input_may_be_a_file_or_a_pipe():
    path = fixture_trace("server")
    expected = tables(path)
    with path.open("rb") as source:
        assert (
            run("vsperfreport", "-", "/xml", "/output:-", stdin=source).stdout.replace('"-"', '""')
            == expected
        )
    data = path.read_bytes()
    assert run("vsperfreport", "-", "/xml", input=data).stdout == "stdin_Summary.xml\n"
    assert Path("stdin_Summary.xml").read_text().replace('"-"', '""') == expected
    assert run("vsptool", "validate", "-", input=data).stdout == "-: valid\n"
    run("vsperfreport", "-", input=data[:-1], status=3)
    run("bash", "-c", f"vsptool pack - /output:- <{path} | vsptool validate <(sleep 0.1; cat)")


def test_a_pipe_among_many_files_is_read_only_once():
    paths = [
        assemble(HEAD + "events thread=1\n1 enter 1\n2 exit\nend\n", f"{n}.vsp") for n in range(40)
    ]
    done = run("vsperfreport", *paths[1:], "-", "/groupby:exe", "/summary:process", "/output:-",
               input=paths[0].read_bytes())  # fmt: skip
    assert done.stdout.splitlines()[1].endswith(",40,40,40,40,,,")


def test_a_stream_that_is_no_trace_is_refused_without_reading_it_all():
    assert "not a .vsp file" in run("vsperfreport", "/dev/zero", status=2).stderr
    assert "empty" in run("vsptool", "info", "-", status=2).stderr
    data = fixture_trace("server").read_bytes()
    done = run("vsptool", "info", "-", input=data, env={"TMPDIR": "/absent"}, status=2)
    assert "TMPDIR" in done.stderr


def test_the_browser_reads_a_pipe_and_takes_keys_from_the_terminal(terminal):
    path = five_calls()
    damage(path, 3, 44)
    screen = terminal()
    screen.type(f"cat {path} | vsperftui - 2>stderr; echo status=$?").see("q quit", "damaged")
    screen.press("3").see(r"\b4\b.* b$")
    screen.press("q").ends(3)
