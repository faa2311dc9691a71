"""A real interpreter, and the demo."""

import re
from pathlib import Path

import pytest
from support.commands import run
from support.places import BUILD, PROGRAMS
from support.recordings import record
from support.reports import table
from support.samples import build

pytestmark = pytest.mark.ci_once

DUKTAPE = Path("/usr/share/duktape")


@pytest.mark.lengthy
def test_duktapes_counts_equal_those_of_a_counting_hook():
    program = build(
        f"duktape_main.c {DUKTAPE}/duktape.c",
        flags=f"-g0 -fno-pie -no-pie -I{DUKTAPE} -lm",
        link=None,
    )
    arguments = (PROGRAMS / "duktape_work.js", 34)
    hook = build("counting_hook.c", flags="-shared -fPIC", link=None, hooks=False)
    counted = run(program, *arguments, env={"LD_PRELOAD": str(hook)}).stderr.splitlines()
    expected = {int(address, 16): int(calls) for address, calls in map(str.split, counted)}
    assert sum(expected.values()) >= 20_000_000

    trace = record(program, *arguments)
    rows = {int(r["Function Address"], 16) % 2**48: r for r in trace.table("function")}
    assert {address: int(row["Number of Calls"]) for address, row in rows.items()} == expected
    listing = map(str.split, run("nm", "--defined-only", program).stdout.splitlines())
    symbols = {(int(address, 16), name.split(".")[0]) for address, _, name in listing}
    for address, row in rows.items():
        assert (address, row["Function Name"]) in symbols

    # Errors are raised with longjmp, yet the stack must not grow with each.
    assert max(int(row["Level"]) for row in table(trace.path, "calltree")) < 100
    summary = trace.summary()
    assert "Warnings" not in summary
    hinted = re.search(r"Hint: the probes cost more .* /exclude:'(.*)'", summary)[1]
    # The next recording takes the place of this one.
    calls = trace.functions()
    fewer = record(program, *arguments, options=[f"/exclude:{hinted}"]).functions()
    assert fewer == {n: c for n, c in calls.items() if n not in hinted.split(";")}


def test_the_demo_merges_its_workers_and_is_sliced_by_its_marks():
    trace = record(BUILD / "wordindex")
    summary = trace.summary()
    for group in ("worker x9", "writer x6", "indexer x6", "speller x6", '2 "index" → 3'):
        assert group in summary
    rows = table(trace.path, "function", "/startmark:index", "/endmark:3")
    calls = {(row["Process Name"], row["Function Name"]): row["Number of Calls"] for row in rows}
    assert calls[("worker", "index_line")] == str(6 * 6000)
    assert calls[("worker", "find_entry")] == str(6 * 6000 * 12)
    assert not [name for _, name in calls if name in ("write_line", "edit_distance")]
