"""Measures and captured values of random traces, against sums that are made without vsperf."""

import json
from collections import Counter

import pytest
from support.commands import run
from support.measured_reference import MARKS, MeasuredTrace, by_function, by_path
from support.reports import rows_of, table
from support.seeds import rounds
from support.traces import assemble

pytestmark = [pytest.mark.ci_skip_portable, pytest.mark.seeded]

BLOCKS = {
    "allocated": ("Allocations", "Allocated Bytes"),
    "peak": ("Peak Blocks", "Peak Bytes"),
    "leaked": ("Leaked Blocks", "Leaked Bytes"),
}
ROLES = {"Waiter": "lock-wait", "Holder": "lock-held", "Idle": "idle-wait"}
AMOUNTS = {
    **{measure: columns[1] for measure, columns in BLOCKS.items()},
    "lock-wait": "Lock Wait Time",
    "lock-held": "Lock Held Time",
    "idle-wait": "Idle Wait Time",
}
QUERIES = {
    "": {},
    "/bymark": {},
    "/startmark:1 /endmark:2": {"start": MARKS[0], "end": MARKS[1]},
    "/starttime:700ns /endtime:1900ns /groupby:exe": {"start": 700, "end": 1900},
    "/thread:2": {"tid": 2},
    "/justmycode": {"just_my_code": True},
}


def sides(rows, column):
    sums = Counter()
    for row in rows:
        for side in "Inclusive", "Exclusive":
            sums[row["Function Name"], side] += int(row[f"{side} {column}"])
    return +sums


def assert_tables_have(measures, path, *options):
    sums = Counter()
    for row in table(path, "allocation", *options):
        for measure, columns in BLOCKS.items():
            for part, column in zip(("count", "amount"), columns):
                sums[measure, None, row["Call Path"], part] += int(row[column])
    for row in table(path, "lock", *options):
        for part, column in ("count", "Count"), ("amount", "Wait Time"):
            sums[ROLES[row["Type"]], row["Lock Name"], row["Call Path"], part] += int(row[column])
    assert +sums == by_path(each for each in measures if each.measure != "counted")
    assert sides(table(path, "counter", *options), "Events") == by_function(measures, "counted")
    functions = table(path, "function", *options)
    for measure, column in AMOUNTS.items():
        assert sides(functions, column) == by_function(measures, measure)


@pytest.mark.parametrize("query", QUERIES)
def test_a_trace_and_its_summary_file_have_the_sums(query):
    for dice in rounds(2, query):
        trace, options = MeasuredTrace(dice), query.split()
        assemble(trace.text)
        assert_tables_have(trace.chosen(**QUERIES[query]), "in.vsp", *options)
        kept = [word for word in options if not word.startswith(("/thread", "/groupby"))]
        run("vsperfreport", "in.vsp", "/summaryfile", *kept)
        assert_tables_have(trace.chosen(**QUERIES[query]), "in.vsps", *options)


def test_a_cut_has_the_measures_and_charges_of_its_slice():
    for dice in rounds(3):
        trace = MeasuredTrace(dice)
        words = ["/startmark:1", "/endmark:2", "/thread:3", "/output:cut.vsp"]
        run("vsptool", "cut", assemble(trace.text), *words)
        run("vsptool", "validate", "cut.vsp")
        assert_tables_have(trace.chosen(*MARKS, tid=3), "cut.vsp")


def test_files_are_summed_with_like_locks_as_one():
    for dice in rounds(2):
        one, other = MeasuredTrace(dice), MeasuredTrace(dice)
        paths = assemble(one.text, "one.vsp"), assemble(other.text, "other.vsp")
        assert_tables_have(one.measures + other.measures, *paths)


def test_each_call_keeps_its_values_across_chunks_and_workers():
    for dice in rounds(4):
        trace = MeasuredTrace(dice)
        assemble(trace.text)
        calls = [call for call in trace.calls if call.arguments or call.result]
        calls.sort(key=lambda call: (call.start - call.end, call.start, call.tid))
        assert [
            (int(row["Timestamp"]), int(row["Elapsed Time"]), row["Arguments"], row["Result"])
            for row in table("in.vsp", "capture")
        ] == [(call.start, call.end - call.start, call.arguments, call.result) for call in calls]

        steps = rows_of(run("vsperfreport", "in.vsp", "/calltrace", "/output:-").stdout)
        assert {
            (int(row["Timestamp"]), int(row["Thread ID"]), row["Arguments"], row["Result"])
            for row in steps
            if row["Arguments"] or row["Result"]
        } == {(call.start, call.tid, call.arguments, "") for call in calls if call.arguments} | {
            (call.end, call.tid, "", call.result) for call in calls if call.result
        }

        text = run("vsperfreport", "in.vsp", "/export:chrome", "/output:-").stdout
        events = [each for each in json.loads(text)["traceEvents"] if each["cat"] == "call"]
        assert sorted(
            (each["args"].get("arguments", ""), each["args"].get("result", ""))
            for each in events
            if "args" in each
        ) == sorted((call.arguments, call.result) for call in calls)
