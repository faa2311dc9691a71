"""vsptool, and files that are damaged, break a rule or come from a later version."""

import os
import struct
from pathlib import Path

import pytest
from support.chunks import COPY, END, EVENTS, INDEX, RECORDS, damage, read_chunks, write_chunks
from support.commands import run
from support.places import TRACES
from support.recordings import record
from support.reference import random_trace
from support.reports import Trace
from support.samples import build
from support.traces import HEAD, assemble, fixture_trace


def test_the_framing_is_as_specified():
    path = fixture_trace("everything")
    write_chunks("again.vsp", *read_chunks(path))
    assert Path("again.vsp").read_bytes() == path.read_bytes()


def test_every_kind_of_record_and_event_survives_assemble_and_dump():
    path = fixture_trace("everything")
    assert run("vsptool", "dump", path).stdout == (TRACES / "everything.txt").read_text()
    assert run("vsptool", "validate", path).stdout == "everything.vsp: valid\n"
    assert Trace(path).paths() == {"f()": 0, "f()>f()": 1}


def test_a_recording_reports_the_same_after_dump_and_assemble():
    record(build("processes.c"), "threaded_fork")
    run("vsptool", "dump", "out.vsp", "/output:text.txt")
    run("vsptool", "assemble", "text.txt")
    reports = [run("vsperfreport", p, "/xml", "/output:-").stdout for p in ("out.vsp", "text.vsp")]
    assert reports[0] == reports[1].replace('"text.vsp"', '"out.vsp"')
    assert run("vsptool", "dump", "text.vsp").stdout == Path("text.txt").read_text()


def test_info_counts_what_is_in_the_file():
    lines = run("vsptool", "info", fixture_trace("arithmetic")).stdout.splitlines()
    info = dict(line.split(None, 1) for line in lines if line[0] != " ")
    expected = {"state": "finished", "duration": "2.00 us", "functions": "3", "marks": "2"}
    assert info.items() >= {**expected, "calls": "5", "events": "12"}.items()


@pytest.mark.parametrize(
    "text, line, message",
    [
        ("process id=1\n", 1, "must begin with 'vsp'"),
        ("vsp version=65536\n", 1, "not a valid version"),
        ("vsp\nproces id=1\n", 2, "no line begins with 'proces'"),
        ("vsp\nprocess id=1 pdi=2\n", 2, "'pdi' is unknown"),
        ("vsp\nprocess id=x\n", 2, "not a valid id"),
        ('vsp\nmark text="open\n', 2, "closing quote"),
        ("vsp\nprocess id=2\n", 2, "where 1 is next"),
        (HEAD + "5 enter 1\n", 5, "must follow a line 'events"),
        (HEAD + "events thread=1\n5 enter 2\n", 6, "function 2 is not defined"),
        (HEAD + "events thread=1\n5 enter 1\n4 exit\n", 7, "time goes back"),
        (HEAD + "events thread=1\n5 enter 1\nend\n", 7, "frames open"),
        (HEAD, 4, "stops before a line 'end'"),
    ],
)
def test_assemble_names_the_line_and_writes_nothing(text, line, message):
    Path("in.txt").write_text(text)
    done = run("vsptool", "assemble", "in.txt", status=2)
    assert f"in.txt:{line}: " in done.stderr and message in done.stderr
    assert os.listdir() == ["in.txt"]


def test_an_input_is_never_written_over():
    path = fixture_trace("arithmetic")
    before = path.read_bytes()
    assert "is the input" in run("vsptool", "dump", path, f"/output:./{path}", status=2).stderr
    assert path.read_bytes() == before


def replace(chunk, part, old, new):
    assert chunk[part].count(old) == 1
    chunk[part] = chunk[part].replace(old, new)


TWO_CHUNKS = HEAD + "function id=2\nevents thread=1\n5 enter 1\nevents thread=1\n9 exit\nend\n"
SUMMARY, PAYLOAD = 2, 3


@pytest.mark.parametrize(
    "rule, change",
    [
        ("id-defined", lambda c: replace(c[1], PAYLOAD, b"\x01\x01\x07", b"\x01\x01\x09")),
        ("balance", lambda c: replace(c[1], PAYLOAD, b"\x01\x01\x07", b"\x01\x01\x00")),
        ("event", lambda c: replace(c[1], PAYLOAD, b"\x01\x01\x07", b"\x01\x01\x06")),
        ("totals", lambda c: replace(c[1], PAYLOAD, b"\x01\x01\x05", b"\x01\x01\x04")),
        ("key", lambda c: replace(c[2], PAYLOAD, b"\x00\x01\x01\x01", b"\x00\x01\x01\x02")),
        ("block", lambda c: replace(c[1], PAYLOAD, b"\x01\x01\x05", b"\x02\x01\x05")),
        ("ordinal", lambda c: c.pop(1)),
        ("summary", lambda c: c[1].__setitem__(SUMMARY, b"")),
        ("index", lambda c: c.pop(4)),
        ("end", lambda c: c.pop()),
        ("end", lambda c: c.append(c[0])),
    ],
)
def test_validate_names_the_rule_that_a_well_framed_file_breaks(rule, change):
    header, chunks = read_chunks(assemble(TWO_CHUNKS))
    assert [chunk[0] for chunk in chunks] == [RECORDS, EVENTS, EVENTS, COPY, INDEX, END]
    change(chunks)
    write_chunks("bad.vsp", header, chunks)
    faults = run("vsptool", "validate", "bad.vsp", status=1).stdout.splitlines()
    assert len(faults) == 1 and faults[0].endswith(f"[{rule}]") and "offset" in faults[0]
    assert run("vsperfreport", "bad.vsp", "/xml", status=None).returncode in (0, 3)


@pytest.mark.parametrize("command", ["vsperfreport", "vsptool validate"])
def test_what_needs_a_newer_reader_is_refused_by_name(command):
    header, chunks = read_chunks(assemble(TWO_CHUNKS))
    write_chunks("later.vsp", header[:8] + struct.pack("<HH", 9, 1) + header[12:], chunks)
    run(*command.split(), "later.vsp")
    write_chunks("later.vsp", header[:8] + struct.pack("<HH", 9, 2) + header[12:], chunks)
    assert "format version 2" in run(*command.split(), "later.vsp", status=2).stderr
    write_chunks("later.vsp", header, [[99, 1, b"", b""], *chunks])
    assert "type 99, which needs a newer" in run(*command.split(), "later.vsp", status=2).stderr


@pytest.mark.parametrize("offset", [5, 50], ids=["header", "payload"])
def test_damaged_records_are_restored_from_their_copies(offset):
    path = assemble(random_trace(2).text)
    whole = Trace(path).paths("/startmark:1", "/endmark:2")
    damage(path, 0, offset)
    assert Trace(path, status=3).paths("/startmark:1", "/endmark:2") == whole


@pytest.mark.parametrize("offset", [5, 44], ids=["header", "payload"])
def test_damaged_events_cost_only_their_own_chunk(offset):
    chunks = "".join(f"events thread=1\n{t} enter 2\n{t + 5} exit\n" for t in range(10, 60, 10))
    path = assemble(
        "vsp\nprocess id=1\nthread id=1 process=1\nfunction id=1 name=a\nfunction id=2 name=b\n"
        f"events thread=1\n0 enter 1\n{chunks}99 exit\nend\n"
    )
    damage(path, 3, offset)
    trace = Trace(path, status=3)
    assert trace.paths() == {"a": 1, "a>b": 4}
    assert "damaged at offset" in trace.summary()
    assert trace.functions("Max Elapsed Inclusive Time") == {"a": 0, "b": 5}
