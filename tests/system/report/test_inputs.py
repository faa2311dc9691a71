"""A report's inputs: many files, summary files, symbols found late, and parts of a file."""

import os
import re
import resource
import shutil
import signal
import struct
import subprocess
from pathlib import Path

import pytest
from support.commands import run
from support.markers import both_sources, every_compiler
from support.places import BUILD
from support.recordings import record, under
from support.reports import Trace, table, xml_report
from support.samples import build
from support.sketches import sketch
from support.traces import assemble, fixture_trace


def rank(number, delay):
    return assemble(
        f"vsp session={number + 1:032x} boot={number + 1:032x}\nfunction id=1 name=solve\n"
        f"process id=1 pid=7\nthread id=1 process=1 tid=7\nname process=1 text=rank\n"
        f"mark time={delay + 10} marker=1\nmark time={delay + 30} marker=2\n"
        f"events thread=1\n{delay} enter 1\n{delay + 100} exit\nend\n",
        f"rank{number}.vsp",
    )


def test_more_files_than_can_be_open_are_each_sliced_by_their_own_marks():
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (48, 48))

    paths = [rank(number, delay=1000 * number) for number in range(60)]
    command = ("vsperfreport", *paths, "/summary:process", "/output:-")
    assert run(*command, preexec_fn=limit).stdout.endswith(",60,60,6000,6000,,,\r\n")
    sliced = run(*command, "/startmark:1", "/endmark:2", preexec_fn=limit)
    assert sliced.stdout.endswith(",60,0,1200,1200,,,\r\n")


def test_a_file_given_twice_is_refused():
    os.link(rank(0, 0), "again.vsp")
    assert "rank0.vsp" in run("vsperfreport", "rank0.vsp", "again.vsp", status=2).stderr


def test_a_recording_inside_a_summary_file_is_not_counted_twice():
    paths = [rank(number, 0) for number in range(4)]
    run("vsperfreport", *paths[:3], "/summaryfile", "/output:three.vsps")
    for path in paths[:3]:
        assert "count twice" in run("vsperfreport", "three.vsps", path, status=2).stderr
    assert table("three.vsps", "function", paths[3])[0]["Number of Calls"] == "4"


def test_the_command_for_a_slow_call_names_only_its_hosts_files():
    text = run("vsperfreport", rank(0, 0), rank(1, 0), "/slowest:solve").stdout
    assert sorted(re.findall(r"vsperfreport (.*) /tree", text)) == ["rank0.vsp", "rank1.vsp"]


def test_functions_of_two_builds_never_share_an_address():
    for build_id, name in ("01", "old"), ("02", "new"):
        assemble(
            f"vsp\nmodule id=1 path=/app build-id={build_id}\nprocess id=1\nthread id=1 process=1\n"
            f"function id=1 module=1 address=0x10 name={name}\n"
            "events thread=1\n0 enter 1\n5 exit\nend\n",
            f"{name}.vsp",
        )
    addresses = {row["Function Address"] for row in table("old.vsp", "function", "new.vsp")}
    assert len(addresses) == 2 and "0x0001000000000010" in addresses


def test_a_summary_file_has_the_phases_of_its_slice():
    path, cut = fixture_trace("server"), ["/startmark:1", "/endmark:3"]
    run("vsperfreport", path, "/summaryfile", *cut)
    stored = run("vsperfreport", "server.vsps", *cut).stdout
    assert stored.replace(".vsps", ".vsp") == run("vsperfreport", path, *cut).stdout
    assert '1 "open" → 2' in stored


def test_concurrent_requests_suggest_a_mark_scope():
    marks = [(10, 1, 1), (20, 1, 2), (30, 2, 1), (70, 2, 2)]
    trace = Trace(
        assemble(
            "vsp\nfunction id=1 name=f\nprocess id=1\n"
            + "".join(f"thread id={n} process=1 tid={n}\n" for n in (1, 2))
            + "".join(f"mark time={t} marker={m} thread={n}\n" for t, m, n in marks)
            + "".join(f"events thread={n}\n0 enter 1\n100 exit\n" for n in (1, 2))
            + "end\n"
        )
    )
    cut = ("/startmark:1", "/endmark:2")
    assert "add /markscope:thread" in trace.summary(*cut)
    assert "Warnings" not in trace.summary(*cut, "/markscope:thread")
    assert trace.functions("Elapsed Inclusive Time", *cut) == {"f": 20 + 20}
    assert trace.functions("Elapsed Inclusive Time", *cut, "/markscope:thread") == {"f": 20 + 50}


def spoil_event_chunks(path, keep):
    data, at, number = bytearray(path.read_bytes()), 64, 0
    while at < len(data):
        kind, summary, payload = struct.unpack_from("<4xH10xII", data, at)
        at += 32 + summary + payload
        if kind == 2:
            data[at - 1] ^= number not in keep
            number += 1
    path.write_bytes(data)


@pytest.mark.parametrize("output", ["/summary:function", "/calltrace"])
def test_a_narrow_slice_decodes_only_the_chunks_that_it_touches(output):
    chunks = "".join(
        f"events thread=1\n{n * 100 + 10} enter 2\n{n * 100 + 100} exit\n" for n in range(20)
    )
    path = assemble(
        "vsp\nfunction id=1 name=main\nfunction id=2 name=f\nprocess id=1\nthread id=1 process=1\n"
        "mark time=750 marker=1\nmark time=850 marker=2\n"
        f"events thread=1\n0 enter 1\n{chunks}2000 exit\nend\n"
    )
    command = ("vsperfreport", path, output, "/output:-")
    sound = run(*command, "/startmark:1", "/endmark:2").stdout
    spoil_event_chunks(path, keep=(8, 9))
    assert '"main"' in sound and run(*command, "/startmark:1", "/endmark:2").stdout == sound
    assert "damaged" in run(*command, status=3).stderr


@pytest.mark.parametrize(
    "options", ["/calltrace", "/calltrace /xml", "/summaryfile", "/summary:mark /u"]
)
def test_a_full_disk_is_exit_2_and_a_closed_pipe_is_quiet(options):
    command = ("vsperfreport", fixture_trace("server"), *options.split(), "/output:-")
    with open("/dev/full", "w") as full:
        assert "No space left" in run(*command, stdout=full, status=2).stderr
    with subprocess.Popen(["true"], stdin=subprocess.PIPE) as gone:
        gone.wait()
        assert not run(*command, stdout=gone.stdin, status=-signal.SIGPIPE).stderr


@pytest.mark.parametrize(
    "options, named",
    [
        ("/calltrace", "/calltrace"),
        ("/slowest:serve", "/slowest"),
        ("/startmark:2", "/startmark"),
        ("/startmark:1 /markscope:thread", "for /markscope"),
        ("/msfilter:0,1us", "/msfilter"),
        ("/raw", "/raw"),
        ("/justmycode", "/justmycode"),
        ("/process:30", "/process"),
        ("/groupby:none", "/groupby"),
    ],
)
def test_a_summary_file_refuses_by_name_what_it_does_not_hold(options, named):
    run("vsperfreport", fixture_trace("server"), "/summaryfile", "/startmark:1")
    done = run("vsperfreport", "server.vsps", *options.split(), status=2)
    assert named in done.stderr and ".vsps" in done.stderr and not done.stdout


def test_a_summary_file_of_a_real_run_is_small_and_needs_nothing_else():
    run("vsperf", "/output:demo.vsp", BUILD / "wordindex")
    rows = table("demo.vsp", "calltree", "/bymark")
    assert sum(int(row["Number of Calls"]) for row in rows) > 1_500_000
    assert run("vsperfreport", "demo.vsp", "/summaryfile").stdout == "demo.vsps\n"
    os.remove("demo.vsp")
    assert Path("demo.vsps").stat().st_size < 30_000
    assert table("demo.vsps", "calltree", "/bymark") == rows
    assert "a summary" in run("vsptool", "info", "demo.vsps").stdout


def test_a_summary_file_remembers_that_its_trace_was_damaged():
    path = fixture_trace("server")
    spoil_event_chunks(path, keep=(0, 1))
    run("vsperfreport", path, "/summaryfile", status=3)
    assert xml_report("server.vsps", status=3).get("Complete") == "false"


@every_compiler
def test_just_my_code_keeps_what_the_standard_library_calls(compiler):
    trace = record(build("sorts.cc", compiler))
    assert any(name.startswith("std::") for name in trace.functions())
    paths = {path.replace(" ", ""): calls for path, calls in trace.paths("/justmycode").items()}
    order = "main>order(std::vector<int,std::allocator<int>>&)"
    assert paths == {"main": 1, order: 1, f"{order}>before(int,int)": trace.said("comparisons")}
    own = "Elapsed Exclusive Time"
    totals = [sum(trace.functions(own, "/raw", *also).values()) for also in ([], ["/justmycode"])]
    assert totals[0] == totals[1]


@both_sources
def test_a_stripped_program_is_named_later_by_its_build_id_alone(compiler):
    program = build("processes.c", compiler)
    run("strip", "-o", "bare", program)
    trace = record("./bare", "again")
    os.remove("bare")
    for directory in "wrong", "right":
        os.mkdir(directory)
    shutil.copy(build("processes.c", "gcc -O0"), "wrong/bare")
    run("objcopy", "--only-keep-debug", program, "right/any name")

    assert all(
        name.startswith("bare+0x")
        for name in trace.functions("Number of Calls", "/symbolpath:wrong")
    )
    assert (
        "found no file"
        in run("vsperfreport", trace.path, "/symbolpath:wrong", "/debugsympath").stderr
    )
    said = run("vsperfreport", trace.path, "/symbolpath:wrong;missing").stderr
    assert "cannot read missing" in said and "no file with the build id" in said
    for path in "wrong;missing;right", "right/any name":
        assert trace.paths(f"/symbolpath:{path}").items() >= under("main>again>leaf", {}).items()
    rows = table(trace.path, "function", "/symbolpath:right")
    assert [row["Source File"] for row in rows if row["Function Name"] == "again"][0].endswith(
        "processes.c"
    )
    assert "is stripped" not in trace.summary("/symbolpath:right")


@pytest.mark.parametrize("options", [[], ["/bymark"]])
def test_root_lines_of_forked_children_and_of_phases_have_addresses_of_their_own(options):
    calls = "main(f(1) !1 f(2) g(f(3)))"
    path = sketch("in.vsp", calls, calls.replace("!1", ""), "main(g(4))")
    rows = table(path, "callercallee", *options)
    roots = {row["Function Address"]: row for row in rows if row["Type"] == "Root"}
    assert len(roots) == [row["Type"] for row in rows].count("Root") >= 8
    for row in rows:
        root = roots[row["Function Address"]]
        for column in "Function Name", "Process ID", "Slice":
            assert root.get(column) == row.get(column)
        in_file = len("in.vsp") * 64 + ["main", "f", "g"].index(row["Function Name"]) + 1
        assert int(row["Function Address"], 16) % (1 << 48) == in_file
