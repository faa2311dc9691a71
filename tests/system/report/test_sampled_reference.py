"""Samples, counted calls and time waiting for a core, against a naive reference on random runs."""

from collections import Counter, defaultdict
from pathlib import Path

import pytest
from support.commands import run
from support.reference import END, random_query
from support.reports import rows_of
from support.sampled_reference import (
    FUNCTIONS,
    SampledReference,
    line_of,
    random_run,
    with_state,
)
from support.traces import assemble

pytestmark = pytest.mark.ci_skip_portable

MODES = pytest.mark.parametrize("mode", ["count", "trace"])
COLUMNS = {
    "Elapsed Exclusive Time": (0, "elapsed"),
    "Elapsed Inclusive Time": (1, "elapsed"),
    "Application Exclusive Time": (0, "cpu"),
    "Application Inclusive Time": (1, "cpu"),
    "Exclusive Samples": (0, "samples"),
    "Inclusive Samples": (1, "samples"),
    "Ready Exclusive Time": (0, "ready"),
}


def case(seed, mode):
    made = random_run(seed, mode)
    query = random_query(seed, made)
    query.scope, query.group_by, query.by_thread, query.process = "global", "exe", False, None
    query.thread = (None, "same", "task")[seed % 3]
    return made, query, [assemble(text, f"in{n}.vsp") for n, text in enumerate(made.texts)]


def tables(*words):
    run("vsperfreport", *words, "/summary:all", "/output:out")
    paths = Path().glob("out_*Summary.csv")
    return {path.name[4:-11]: rows_of(path.read_bytes().decode()) for path in paths}


def check(rows, key_of, expected):
    found = {(r.get("Slice"), key_of(r)): [int(r[column]) for column in COLUMNS] for r in rows}
    wanted = {
        key: [sums[side][name] for side, name in COLUMNS.values()] for key, sums in expected.items()
    }
    assert len(found) == len(rows)
    assert {k: v for k, v in found.items() if any(v)} == {k: v for k, v in wanted.items() if any(v)}


def check_tree(rows, reference):
    stack = []

    def path_of(row):
        stack[int(row["Level"]) - 1 :] = [row["Function Name"]]
        return tuple(stack)

    rows = [row for row in rows if row["Level"] != "0"]
    paths = reference.rows(lambda path: [path[: n + 1] for n in range(len(path))], folds=False)
    check(rows, path_of, paths)
    assert all((row["Inlined"] == "true") == (row["Function Name"] == "inlined") for row in rows)
    assert all((row["Number of Calls"] == "") == (reference.mode == "count") for row in rows)


def check_calls(found, reference):
    calls, pairs = Counter(), Counter()
    for (piece, path), sums in reference.nodes.items():
        calls[piece, path[-1]] += sums["calls"]
        pairs[(piece, *path[-2:])] += sums["calls"] * (len(path) > 1)
    for (piece, caller, name), count in reference.counted.items():
        calls[piece, name] += count
        pairs[piece, caller, name] += count * bool(caller)
    is_count = reference.mode == "count"
    unknown = (
        FUNCTIONS if is_count and reference.has_window else with_state(reference.mode, "sampled")
    )

    rows = {(r.get("Slice"), r["Function Name"]): r["Number of Calls"] for r in found["Function"]}
    assert rows.keys() >= (+calls).keys()
    assert rows == {key: "" if key[1] in unknown else str(calls[key]) for key in rows}
    rows = {
        (r.get("Slice"), r["Root Function Name"], r["Function Name"]): r["Number of Calls"]
        for r in found["CallerCallee"]
        if r["Type"] == "Callee"
    }
    assert rows.keys() >= (+pairs).keys()
    assert rows == {key: str(pairs[key] or ("" if is_count else 0)) for key in rows}
    for table in "Process", "Thread", "Module":
        assert sum(int(row["Number of Calls"] or 0) for row in found[table]) == calls.total()


def check_sites(found, reference):
    def sums(rows, key_of):
        return {
            (r.get("Slice"), r["Function Name"], key_of(r)): Counter(
                samples=int(r["Exclusive Samples"]), weight=int(r["Sampled Time"])
            )
            for r in rows
        }

    def offset_of(row):
        return int(row["Instruction Address"], 16) - int(row["Function Address"], 16)

    lines = defaultdict(Counter)
    for (piece, name, offset), site in reference.sites.items():
        lines[piece, name, str(line_of(name, offset) or "")] += site
    assert sums(found["IP"], offset_of) == reference.sites
    assert sums(found["Line"], lambda row: row["Source Line Begin"]) == lines


@MODES
@pytest.mark.parametrize("seed", range(24))
def test_every_table_agrees_with_the_reference(seed, mode):
    made, query, paths = case(seed, mode)
    reference = SampledReference(made, query, mode, query.window != range(END))
    found = tables(*paths, *query.options())
    check(found["Function"], lambda row: row["Function Name"], reference.rows(list))
    modules = reference.rows(lambda path: [FUNCTIONS[name][0] for name in path])
    check(found["Module"], lambda row: row["Module Path"], modules)
    check_tree(found["CallTree"], reference)
    check_calls(found, reference)
    check_sites(found, reference)


@MODES
@pytest.mark.parametrize("seed", range(4))
def test_a_summary_file_gives_what_its_runs_do(seed, mode):
    _, query, paths = case(seed, mode)
    query.thread = None
    run("vsperfreport", *paths, *query.options()[1:], "/summaryfile", "/output:kept.vsps")
    run("vsptool", "validate", "kept.vsps")
    for options in query.options()[1:], [*query.options(), "/bythread", "/thread:same"]:
        stored, direct = tables("kept.vsps", *options), tables(*paths, *options)
        assert stored | {"Header": None} == direct | {"Header": None}


@MODES
@pytest.mark.parametrize("seed", range(4))
def test_a_cut_has_the_sums_of_its_slice(seed, mode):
    path = assemble(random_run(seed, mode).texts[0])
    marks = ("/startmark:1", f"/endmark:{2 + seed % 2}")
    run("vsptool", "cut", path, *marks, "/output:cut.vsp")
    run("vsptool", "validate", "cut.vsp")
    cut, sliced = tables("cut.vsp"), tables(path, *marks)
    for name in "Function", "CallTree", "CallerCallee", "Line", "IP":
        assert cut[name] == sliced[name]
