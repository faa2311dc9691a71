"""Every table against a naive reference, on seeded random traces, slices, filters and groupings."""

import csv
import math
import re
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from support.commands import run
from support.reference import Query, Reference, Tables, random_query, random_trace
from support.reports import xml_report
from support.traces import assemble

pytestmark = pytest.mark.ci_skip_portable


def inputs(trace):
    return [assemble(text, f"in{number}.vsp") for number, text in enumerate(trace.texts)]


def read(name):
    with open(f"out_{name}.csv", newline="") as file:
        return list(csv.DictReader(file))


def place(row):
    return row.get("Slice"), (row["Process Name"], int(row["Process ID"]))


def check(rows, key, expected):
    found = {key(row): row for row in rows}
    assert len(found) == len(rows) and set(found) == set(expected)
    for name, row in found.items():
        assert {column: row[column] for column in expected[name]} == expected[name], name


def check_call_tree(tables):
    """Two thread groups may have one label, so the rows are compared as a multiset."""
    expected, found, stack, latest = tables.call_tree(), Counter(), [], {}
    columns = next(iter(expected.values()), ())
    for row in read("CallTreeSummary"):
        level, time = int(row["Level"]), int(row["Elapsed Inclusive Time"])
        stack[level:] = [row["Function Name"]]
        found[(*place(row), tuple(stack[1:]), *(row[column] for column in columns))] += 1
        assert time <= latest.get((level, row.get("Slice")), time)
        latest = {key: t for key, t in latest.items() if key[0] < level}
        latest[level, row.get("Slice")] = time
    assert found == Counter((*key[:3], *row.values()) for key, row in expected.items())


def check_links(tables):
    rows = read("CallerCalleeSummary")
    names = ("Root Function Name", "Type", "Function Name")
    check(rows, lambda row: (*place(row), *map(row.get, names)), tables.link_rows())
    sections, kinds = list(dict.fromkeys(map(place, rows))), ["Root", "Caller", "Callee"]
    order = [
        (sections.index(place(r)), r[names[0]], kinds.index(r["Type"]), r[names[2]]) for r in rows
    ]
    assert order == sorted(order)


def check_percentiles(root, tables):
    functions = tables.by_function()
    for row in root.iter("Function"):
        key = (
            row.get("Slice"),
            (row.get("ProcessName"), int(row.get("PID"))),
            row.get("FunctionName"),
        )
        singles = tables.singles(functions[key][1], 0) or [0]
        for percent in (50, 90, 99):
            exact = singles[math.ceil(len(singles) * percent / 100) - 1]
            assert abs(int(row.get(f"P{percent}InclusiveElapsedTime")) - exact) <= exact * 0.016


def check_groups(rows, totals, members):
    """members has each group's members, with the totals of each."""
    rows = {
        (r.get("Slice"), (r.get("Name"), int(r.get("ID")))): r
        for r in rows
        if r.get("ElapsedTime") != "0" or r.get("NumCalls") != "0"
    }
    assert set(rows) == {key for key, values in totals.items() if any(values)}
    for key, row in rows.items():
        ids = [int(word) for word in row.get("MemberIDs").split()]
        assert set(ids) >= set(members[key]) and len(ids) == int(row.get("Members"))
        for index, name in enumerate(("NumCalls", "ElapsedTime", "ApplicationTime")):
            each = [members[key].get(member, (0, 0, 0))[index] for member in ids]
            spread = [int(row.get(f"{kind}Member{name}")) for kind in ("Min", "Avg", "Max")]
            assert int(row.get(name)) == totals[key][index]
            assert spread == [min(each), sum(each) // len(each), max(each)]


def check_processes_and_threads(root, reference, tables):
    threads, processes = defaultdict(dict), defaultdict(dict)
    for (piece, tid), values in reference.totals(lambda piece, tid: (piece, tid)).items():
        threads[piece, reference.team(tid)][tid] = values
        group, pid = processes[piece, reference.owner(tid)], reference.threads[tid].pid
        group[pid] = tuple(a + b for a, b in zip(group.get(pid, (0, 0, 0)), values))
    owners = defaultdict(lambda: (0, 0, 0))
    for (where, _), (calls, net, _) in tables.nodes.items():
        owners[where[:2]] = tuple(a + b for a, b in zip(owners[where[:2]], (calls, *net[:2])))
    check_groups(root.iter("Process"), owners, processes)
    check_groups(
        root.iter("Thread"), reference.totals(lambda p, tid: (p, reference.team(tid))), threads
    )


def check_call_trace(reference):
    rows, depths = read("CallTrace"), Counter()
    times = [int(row["Timestamp"]) for row in rows]
    assert times == sorted(times)
    steps = []
    for time, row in zip(times, rows):
        tid, opens = int(row["Thread ID"]), row["Type"] in ("Enter", "Resume")
        if row["Type"] != "Mark":
            assert int(row["Level"]) == depths[tid] + opens
            depths[tid] += 1 if opens else -1
        if row["Type"] in ("Enter", "Exit"):
            steps.append((time, tid, row["Type"], row["Function Name"], int(row["Level"])))
    assert not any(depths.values())
    assert steps == sorted(reference.steps, key=lambda step: step[:2])


@pytest.mark.parametrize("seed", range(90))
def test_every_table_agrees_with_the_reference(seed):
    trace = random_trace(seed, files=1 + 2 * (seed % 3 == 2))
    query = random_query(seed, trace)
    words, reference = [*inputs(trace), *query.options()], Reference(trace, query)
    tables = Tables(reference)
    run("vsperfreport", *words, "/summary:all", "/calltrace", "/output:out")
    check_call_tree(tables)
    check(
        read("FunctionSummary"), lambda r: (*place(r), r["Function Name"]), tables.function_rows()
    )
    check(read("ModuleSummary"), lambda r: (*place(r), r["Module Path"]), tables.module_rows())
    check_links(tables)
    check_call_trace(reference)
    marks = [
        tuple(int(row[c]) for c in ("Timestamp", "Mark ID", "Thread ID"))
        for row in read("MarksSummary")
    ]
    assert marks == [(time, marker, thread.tid) for time, marker, thread in trace.marks]
    root = xml_report(*words, "/summary", "/calltrace")
    check_percentiles(root, tables)
    check_processes_and_threads(root, reference, tables)


@pytest.mark.parametrize("seed", range(6))
def test_the_slowest_calls_are_the_references_and_their_commands_show_them(seed):
    trace = random_trace(seed, files=3)
    query = Query(raw=seed % 2 == 1, just_my_code=seed > 3)
    whole = Reference(trace, query).whole.items()
    calls = [
        (-t[0], t[4], tid)
        for (_, tid, path), times in whole
        for t in times
        if path.count("f1") == 1 == (path[-1] == "f1")
    ]
    text = run("vsperfreport", *inputs(trace), *query.options(), "/slowest:f1", "/top:4").stdout
    commands = re.findall(r"vsperfreport .*", text)
    assert len(commands) == 4
    for command, (less_time, start, tid) in zip(commands, sorted(calls)):
        assert f"/thread:{tid}," in command and f"/starttime:{start}ns" in command
        run("sh", "-c", f"{command} /summary:function /output:out")
        (row,) = [row for row in read("FunctionSummary") if row["Function Name"] == "f1"]
        assert int(row["Max Elapsed Inclusive Time"]) == -less_time


def without_header(*words):
    run("vsperfreport", *words, "/summary", "/xml", "/output:report.xml")
    return re.sub(r"<Header .*\n *", "", Path("report.xml").read_text())


@pytest.mark.parametrize("seed", range(12))
def test_a_summary_file_gives_what_its_traces_do(seed):
    trace = random_trace(seed, files=1 + 2 * (seed % 2))
    query = random_query(seed, trace)
    query.process, query.thread, query.by_thread = None, None, False
    paths, cut = inputs(trace), query.options()[1:]
    always = [option for option in cut if option in ("/raw", "/justmycode")]
    run("vsperfreport", *paths, *cut, "/summaryfile", "/output:kept.vsps")
    run("vsptool", "validate", "kept.vsps")
    for options in (
        always,
        cut,
        [*always, "/bymark"],
        [*always, "/groupby:exe", "/bythread"],
        [*cut, "/thread:same"],
    ):
        assert without_header("kept.vsps", *options) == without_header(*paths, *options)
    for options in always, [*always, "/bymark"]:
        stored, direct = (run("vsperfreport", *p, *options).stdout for p in (["kept.vsps"], paths))
        # A summary does not know which file a process came from.
        direct = re.sub(r" in in\d\.vsp", "", direct)
        assert stored[stored.index("  Calls") :] == direct[direct.index("  Calls") :]
