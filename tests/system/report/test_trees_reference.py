"""The folded and the bottom-up tree, against simple models on the plain call tree's paths."""

from collections import Counter, defaultdict

import pytest
from support.measured_reference import MeasuredTrace
from support.reference import random_query, random_trace
from support.reports import table, xml_report
from support.sampled_reference import random_run
from support.seeds import rounds
from support.traces import assemble

pytestmark = [pytest.mark.ci_skip_portable, pytest.mark.seeded]

OWN = ["Number of Calls", "Elapsed Exclusive Time", "Application Exclusive Time"]
OWN += ["Exclusive Samples", "Exclusive Allocated Bytes", "Exclusive Lock Wait Time"]
KINDS = pytest.mark.parametrize("kind", ["trace", "count", "measured"])


def cases(kind):
    for draw in rounds(6, kind):
        seed = draw.randrange(1 << 20)
        if kind == "trace":
            made = random_trace(seed)
            yield assemble(made.text), random_query(seed, made).options()
        elif kind == "count":
            yield assemble(random_run(seed, kind).texts[0]), []
        else:
            yield assemble(MeasuredTrace(draw).text), draw.choice([[], ["/bymark"], ["/bythread"]])


def with_paths(rows):
    """Each row with the number of its group's row, and its frames as (name, is inlined)."""
    stack, group = [], 0
    for row in rows:
        is_group = not int(row["Function Address"], 16)
        group += is_group
        frame = None if is_group else (row["Function Name"], bool(row.get("Inlined")))
        stack[int(row["Level"]) :] = [frame]
        yield group, tuple(filter(None, stack)), row


def figures(row, columns=OWN):
    return Counter({column: int(row.get(column) or 0) for column in columns})


def folded(path):
    kept = []
    for frame in path:
        kept = kept[: kept.index(frame) + 1] if frame in kept and not frame[1] else [*kept, frame]
    return tuple(kept)


def assert_siblings_fall(rows, column):
    latest = {}
    for _, path, row in with_paths(rows):
        level = int(row["Level"])
        assert not path or int(row[column]) <= latest.get(level, 1 << 64)
        latest = {above: ns for above, ns in latest.items() if above < level}
        latest[level] = int(row[column])


@KINDS
def test_folding_keeps_every_call_and_all_own_time_with_its_function(kind):
    fewer = 0
    for path, options in cases(kind):
        own, total = defaultdict(Counter), defaultdict(Counter)
        plain = table(path, "calltree", *options)
        for group, frames, row in with_paths(plain):
            frames = folded(frames)
            own[group, frames].update(figures(row))
            for depth in range(1, len(frames) + 1):
                total[group, frames[:depth]].update(figures(row, OWN[1:]))
        rows = table(path, "calltree", "/foldrecursion", *options)
        assert len(rows) == len(own)
        for group, frames, row in with_paths(rows):
            assert figures(row) == own[group, frames]
            for column, value in total[group, frames].items():
                assert int(row.get(column.replace("Exclusive", "Inclusive")) or 0) == value
        assert_siblings_fall(rows, "Elapsed Inclusive Time")
        assert [r for r in rows if r["Level"] == "0"] == [r for r in plain if r["Level"] == "0"]
        flat = [table(path, "function", *options, *also) for also in ([], ["/foldrecursion"])]
        assert flat[0] == flat[1]
        fewer += len(plain) - len(rows)
    assert fewer


@KINDS
@pytest.mark.parametrize("also", [[], ["/foldrecursion"]])
def test_the_bottom_up_tree_sums_the_paths_that_end_alike(kind, also):
    for path, options in cases(kind):
        expected = defaultdict(Counter)
        for group, frames, row in with_paths(table(path, "calltree", *options, *also)):
            frames = [frame for n, frame in enumerate(frames) if not (n and frame[1])]
            names = tuple(name for name, _ in reversed(frames))
            for depth in range(1, len(names) + 1):
                expected[group, names[:depth]].update(figures(row))
        rows = table(path, "bottomup", *options, *also)
        found = [
            ((group, tuple(name for name, _ in frames)), figures(row))
            for group, frames, row in with_paths(rows)
            if frames
        ]
        assert len(found) == len(expected) and dict(found) == expected
        assert_siblings_fall(rows, "Application Exclusive Time")
    root = xml_report(path, "/summary:bottomup", *options, *also)
    assert len(list(root.iter("BottomUp"))) == len(rows)
    assert root.get("FoldRecursion") == ("true" if also else None)


@pytest.mark.parametrize("kind", ["trace", "count"])
def test_just_my_code_loses_no_time(kind):
    for path, _ in cases(kind):
        for column in "Elapsed Exclusive Time", "Exclusive Samples":
            whole, mine = (
                sum(int(row[column] or 0) for row in table(path, "function", "/raw", *also))
                for also in ([], ["/justmycode"])
            )
            assert whole == mine
