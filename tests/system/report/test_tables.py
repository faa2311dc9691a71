"""Each table of fixtures/traces/server.txt, against arithmetic, and the dialects of CSV."""

import codecs
import csv
import io
from collections import Counter
from pathlib import Path

import pytest
from support.commands import run
from support.reference import random_trace
from support.reports import MEASURES, SAMPLED, Trace, table, xml_report
from support.traces import assemble, fixture_trace

SUMS = ("Number of Calls", "Elapsed Inclusive Time", "Elapsed Exclusive Time")


def columns(name, *headings, options=()):
    rows = table(fixture_trace("server"), name, *options)
    return [" ".join(row[heading] for heading in headings) for row in rows]


def lines(*options):
    text = run("vsperfreport", fixture_trace("server"), *options, "/output:-").stdout
    assert text.endswith(",\r\n")
    return text.split("\r\n")[:-1]


def test_functions_count_mutual_recursion_once_and_off_time_nowhere():
    assert columns("function", "Process Name", "Function Name", *SUMS) == [
        f"worker serve 2 {600 + 1400} {200 + 400}",
        f"worker deflate 2 {400 + 1000} {400 + 1000}",
        f"server main 1 {1100 + 300} {100 + 100 + 100}",
        f"server even 3 {900 + 50} {300 + 300 + 50}",
        f"server Odd 1 {600 + 200} {300 + 150}",
    ]


def test_a_function_entered_while_off_is_a_parent_with_no_call():
    assert columns("calltree", "Level", "Function Name", *SUMS, "Process ID") == [
        "0 worker 0 2000 0 20",
        "1 serve 2 2000 600 20",
        "2 deflate 2 1400 1400 20",
        "0 server 0 1400 0 10",
        "1 main 1 1400 300 10",
        "2 even 1 900 300 10",
        "3 Odd 1 600 300 10",
        "4 even 1 300 300 10",
        "2 Odd 0 200 150 10",
        "3 even 1 50 50 10",
    ]


def test_callers_and_callees_are_sorted_by_name_without_case():
    assert lines("/summary:callercallee")[0] == (
        f"Type,Function Name,{MEASURES}Source File,Function Line Number,Module Name,Module Path,"
        f"Function Address,Root Function Name,Process Name,Process ID,{SAMPLED}"
    )
    assert columns("callercallee", "Root Function Name", "Type", "Function Name", *SUMS) == [
        "deflate Root deflate 2 1400 1400",
        "deflate Caller serve 2 1400 1400",
        "serve Root serve 2 2000 600",
        "serve Callee deflate 2 1400 1400",
        "even Root even 3 950 650",
        "even Caller main 1 900 300",
        "even Caller Odd 2 50 350",
        "even Callee Odd 1 600 300",
        "main Root main 1 1400 300",
        "main Callee even 1 900 300",
        "main Callee Odd 0 200 150",
        "Odd Root Odd 1 800 450",
        "Odd Caller even 1 600 300",
        "Odd Caller main 0 200 150",
        "Odd Callee even 2 50 350",
    ]


def test_a_modules_inclusive_time_counts_once():
    header = lines("/summary:module")[0]
    assert header == f"Module Name,{MEASURES}Module Path,Process Name,Process ID,{SAMPLED}"
    shown = ("Process Name", "Module Name", *SUMS, "Application Exclusive Time")
    assert columns("module", *shown, "Elapsed Exclusive Time %") == [
        "worker server 2 2000 600 600 17.65",
        "worker libz.so 2 1400 1400 1300 41.18",
        "server server 5 1400 1400 1400 41.18",
    ]


def test_a_name_given_late_merges_what_came_before_it():
    header = "Unique ID,ID,Name,Begin Time,End Time,Members,Number of Calls,Elapsed Time,"
    first = [
        f"{header}Application Time,Samples,Ready Time,",
        '1,10,"server",0,5400,1,5,1400,1400,,,',
    ]
    assert lines("/summary:process") == [*first, '2,20,"worker",900,3500,2,4,2000,1900,,,']
    assert lines("/summary:thread") == [*first, '2,21,"io",900,3500,2,4,2000,1900,,,']
    pool = xml_report(fixture_trace("server")).findall("*/Thread")[1]
    spread = [pool.get(f"{kind}MemberApplicationTime") for kind in ("Min", "Avg", "Max")]
    assert (pool.get("MemberIDs"), spread) == ("21 31", ["500", "950", "1400"])


def test_no_filter_hides_a_mark():
    assert lines("/summary:mark", "/process:30", "/endmark:1") == [
        "Mark ID,Mark Name,Timestamp,External Timestamp,Process ID,Thread ID,",
        '1,"open",500,,10,10,',
        '2,"",1300,-77,20,21,',
        '3,"flush",3000,,0,0,',
    ]


def test_the_header_describes_the_run():
    rows = columns("header", "Name", "Value")
    assert {"Command ./server", "Duration 6000", "Processes 3", "Threads 3"} <= set(rows)


def test_calls_that_straddle_marks_are_cut_and_counted_where_they_begin():
    rows = columns("function", "Slice", "Function Name", *SUMS, options=["/bymark"])
    assert [row for row in rows if " serve " in row or " even " in row] == [
        'start -> 1 "open" even 2 400 200',
        '1 "open" -> 2 even 0 500 400',
        '1 "open" -> 2 serve 1 300 100',
        '2 -> 3 "flush" serve 1 1300 300',
        '3 "flush" -> end serve 0 400 200',
        '3 "flush" -> end even 1 50 50',
    ]


@pytest.mark.parametrize("seed", range(3))
def test_pieces_by_mark_and_windows_add_up_to_the_run(seed):
    trace = Trace(assemble(random_trace(seed).text))
    windows = ["/msfilter:0,333ns", "/msfilter:333ns,0.5us", "/starttime:0.000833"]
    for column in ("Number of Calls", "Elapsed Exclusive Time", "Application Exclusive Time"):
        whole = trace.functions(column, "/raw")
        assert trace.functions(column, "/raw", "/bymark") == whole
        parts = (Counter(trace.functions(column, "/raw", window)) for window in windows)
        assert sum(parts, Counter()) == whole


def test_the_call_trace_of_a_slice_opens_and_closes_its_frames():
    text = "\r\n".join(lines("/calltrace", "/starttime:900ns", "/endtime:1400ns"))
    shown = ("Timestamp", "Type", "Function Name", "Mark ID", "Thread ID")
    assert [
        " ".join(filter(None, map(r.get, shown))) for r in csv.DictReader(io.StringIO(text))
    ] == [
        "900 Resume main 10",
        "900 Resume even 10",
        "1000 Exit even 10",
        "1000 Enter serve 21",
        "1100 Leave main 10",
        "1100 Enter deflate 21",
        "1300 Mark 2 21",
        "1400 Leave deflate 21",
        "1400 Leave serve 21",
    ]


def test_the_ide_dialect_has_milliseconds_and_grouped_thousands():
    calls = "".join(f"{n * 20000} enter 2\n{n * 20000 + 15000} exit\n" for n in range(1200))
    path = assemble(
        "vsp\nmodule id=1 path=/bin/app\nfunction id=1 module=1 name=main\n"
        "function id=2 module=1 name=step\nprocess id=1 path=/bin/app\nthread id=1 process=1\n"
        f"events thread=1\n0 enter 1\n{calls}events thread=1\n1800000000 exit\nend\n"
    )
    run("vsperfreport", path, "/summary:calltree", "/csv:ide")
    assert Path("in_CallTreeSummary.csv").read_bytes() == codecs.BOM_UTF8 + (
        b"Level,Function Name,Number of Calls,Elapsed Inclusive Time %,Elapsed Exclusive Time %,"
        b"Avg Elapsed Inclusive Time,Avg Elapsed Exclusive Time,Module Name,\r\n"
        b'0,"app",0,100.00,0.00,0.00,0.00,"",\r\n'
        b'1,"main",1,100.00,99.00,"1,800.00","1,782.00","app",\r\n'
        b'2,"step","1,200",1.00,1.00,0.02,0.02,"app",\r\n'
    )


@pytest.mark.parametrize(
    "options", ["/summary:calltree /output:-", "/calltrace /csv:ide /output:-", "/summary /tree"]
)
def test_utf16_holds_the_same_text_after_one_byte_order_mark(options):
    command = ("vsperfreport", fixture_trace("hostile"), *options.split())
    with open("wide", "wb") as out:
        run(*command, "/u", stdout=out)
    plain = run(*command).stdout.removeprefix("\ufeff")
    assert "日本語" in plain
    assert Path("wide").read_bytes() == codecs.BOM_UTF16_LE + plain.encode("utf-16-le")
