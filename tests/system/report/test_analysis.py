"""The numbers, against arithmetic."""

from collections import Counter

import pytest
from support.commands import run
from support.reference import random_trace
from support.reports import Trace, table
from support.traces import assemble, fixture_trace


def figures(row, *columns):
    return tuple(row[column] for column in columns)


def by_function(*options):
    rows = table(fixture_trace("arithmetic"), "function", *options)
    return {row["Function Name"]: row for row in rows}


def test_recursion_waits_and_overhead_add_up_as_worked_out_by_hand():
    rows = by_function()
    times = [
        f"{k} {w} Time" for k in ("Elapsed", "Application") for w in ("Inclusive", "Exclusive")
    ]
    # main: 100 + 470 + 100 of its own, less a stall of 40, its own probe and three callees' probes.
    assert figures(rows["main"], *times) == ("1447", "623", "1047", "623")
    # fib: 300 + 30 outermost, less three inner costs and one outer cost.
    assert figures(rows["fib"], "Number of Calls", *times) == ("3", "325", "325", "325", "325")
    per_call = [
        f"{m} Elapsed {w} Time" for w in ("Inclusive", "Exclusive") for m in ("Min", "Avg", "Max")
    ]
    assert figures(rows["fib"], *per_call) == ("29", "162", "296", "29", "108", "247")
    assert figures(rows["wait"], *times) == ("499", "499", "99", "99")
    assert figures(rows["wait"], *(f"{t} %" for t in times)) == ("34.49", "34.49", "9.46", "9.46")


def test_a_call_across_both_marks_is_clipped_and_keeps_its_ancestors():
    rows = by_function("/startmark:load", "/endmark:2")
    columns = ("Number of Calls", "Elapsed Inclusive Time", "Application Inclusive Time")
    assert {name: figures(row, *columns) for name, row in rows.items()} == {
        "main": ("0", "300", "60"),
        "wait": ("0", "300", "60"),
    }
    assert rows["wait"]["Max Elapsed Inclusive Time"] == "0"


@pytest.mark.parametrize("seed", range(5))
def test_slices_that_partition_a_run_add_up_to_it(seed):
    trace = Trace(assemble(random_trace(seed).text))
    cuts = [["/endmark:*#3"], ["/startmark:*#3", "/endmark:*#7"], ["/startmark:*#7"]]
    for column in ("Number of Calls", "Elapsed Exclusive Time", "Application Exclusive Time"):
        parts = sum((Counter(trace.functions(column, "/raw", *cut)) for cut in cuts), Counter())
        assert parts == Counter(trace.functions(column, "/raw"))


@pytest.mark.parametrize("options", [["/xml", "/output:-"], ["/summary"]])
def test_the_output_does_not_depend_on_the_number_of_workers(options):
    path = assemble(random_trace(1).text)
    outputs = {
        run("vsperfreport", path, *options, env={"VSPERF_JOBS": jobs}).stdout for jobs in "1237"
    }
    assert len(outputs) == 1


MARKED = """vsp
function id=1 name=main
process id=1
thread id=1 process=1
mark time=10 marker=1 text="load a"
mark time=30 marker=2 text="12"
mark time=70 marker=1 text="load"
mark time=150 marker=12 text="a*"
mark time=310 marker=3 text="row #1"
events thread=1
0 enter 1
1000 exit
end
"""


@pytest.mark.parametrize(
    "options, length",
    [
        ("/startmark:1|/endmark:2", 20 + 930),
        ("/startmark:load|/endmark:12", 80),
        ("/startmark:load*|/endmark:text=12", 20 + 930),
        ("/startmark:1#2|/endmark:3", 240),
        ("/startmark:1|/endmark:1", 990),
        ("/endmark:1", 10),
        ("/endmark:*a", 10),
        ("/endmark:text=a*", 150),
        ("/endmark:row #1", 310),
    ],
)
def test_marks_are_found_by_id_text_and_occurrence(options, length):
    trace = Trace(assemble(MARKED))
    assert trace.functions("Elapsed Inclusive Time", *options.split("|")) == {"main": length}


def test_a_span_that_meets_no_end_mark_gets_a_warning():
    summary = Trace(assemble(MARKED)).summary("/startmark:1", "/endmark:2")
    assert "950 ns, from mark 1 to mark 2, in 2 spans" in summary
    assert "no end mark 2 follows" in summary


@pytest.mark.parametrize("spec", ["9", "1#3", "1#0", "Load", "text=load*"])
def test_a_missing_mark_is_an_error_that_lists_the_marks(spec):
    done = run("vsperfreport", assemble(MARKED), f"/endmark:{spec}", status=2)
    assert f'no mark {spec}; the marks are 1 "load a", 2 "12", 1 "load", 12 "a*"' in done.stderr
