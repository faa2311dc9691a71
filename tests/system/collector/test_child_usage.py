"""Every process has its command, its parent, its CPU time and its peak, with probes or without."""

import itertools
from pathlib import Path

import pytest
from support.commands import run
from support.markers import needs_hidden_probes
from support.reports import Trace
from support.samples import build

pytestmark = needs_hidden_probes

MIB = 1 << 20


def processes(trace):
    """The last record of each, with its end's fields."""
    found = {record["id"]: record for record in trace.records("process")}
    for end in trace.records("process-end"):
        found[end["process"]] = {**end, **found[end["process"]], "end": end["time"]}
    return list(found.values())


@pytest.mark.parametrize("flags", ["", "-static"])
def test_a_childs_cpu_time_and_peak_are_its_own(flags):
    heavy = build("faulting.c", flags=flags, link=None, hooks=False)
    run("vsperf", "/output:out.vsp", "sh", "-c", f"{heavy} heavy; sleep 0.1; exit 0")
    shell, *children = processes(Trace())
    (child,) = (one for one in children if one["command"] == f"{heavy} heavy")
    # A program that the runtime cannot enter is only looked at now and then.
    least_ns = 0.1e9 if flags else 0.2e9
    assert least_ns <= int(child["cpu"]) <= int(child["end"]) - int(child["time"]) + 1e7
    assert 64 * MIB <= int(child["peak"]) <= 80 * MIB
    assert int(shell["cpu"]) < 0.1e9 and 0 < int(shell["peak"]) < 16 * MIB


def test_the_peak_outlasts_an_exec():
    heavy = build("faulting.c", link=None, hooks=False)
    run("vsperf", "/output:out.vsp", "sh", "-c", f"{heavy} replaced; exit 0")
    assert 64 * MIB <= int(processes(Trace())[-1]["peak"]) <= 80 * MIB


def test_children_that_run_in_turn_never_overlap():
    run("vsperf", "/output:out.vsp", "sh", "-c", "for i in $(seq 30); do /bin/true; done")
    children = processes(Trace())[1:]
    assert len(children) == 31
    assert all(int(a["end"]) <= int(b["time"]) for a, b in itertools.pairwise(children))


def test_a_build_shows_its_tree_and_its_longest_chain():
    Path("Makefile").write_text(
        "all: second aside\n"
        "second: first\n\tsleep 0.31\n"
        "first:\n\tsleep 0.32\n"
        "aside: a.c\n\tsleep 0.01\n"
        "a.c:\n\techo 'int a;' >a.c\n"
    )
    run("vsperf", "/output:out.vsp", "make", "-j2", env={"MAKEFLAGS": ""})
    tree, chain = Trace().summary("/pstree").split("Longest chain")
    assert all(command in tree for command in ("make -j2", "sleep 0.31", "sleep 0.01"))
    assert chain.index("sleep 0.32") < chain.index("sleep 0.31") and "sleep 0.01" not in chain
    assert "Longest chain" in Trace().summary()
