"""The programs that have broken other tracers hold with every measure on."""

import pytest
from support.commands import run
from support.counted import losses
from support.cpus import only_on
from support.hazards import HIDING, ONLY_ONCE, STEADY, VARYING, command_for, scenarios
from support.markers import needs_hidden_probes
from support.reports import Trace
from support.samples import build, unprobed_in

pytestmark = needs_hidden_probes

MEASURES = ["/allocs", "/locks", "/counter:page-faults,context-switches"]


def recorded(name, command, options):
    words = [f"/output:{name}", *options, *unprobed_in(command[0]), *command]
    return Trace(name, run("vsperf", *words, input=b"1"))


@pytest.mark.parametrize(
    "scenario",
    [
        pytest.param(name, marks=[pytest.mark.ci_once] * (name == "shapes.c registers"))
        for name in scenarios(STEADY, HIDING, ONLY_ONCE)
    ],
)
@pytest.mark.lengthy
@pytest.mark.ci_skip_sanitizers
def test_output_and_calls_are_those_of_a_plain_trace(scenario):
    command = command_for(scenario, "gcc")
    plain = recorded("plain.vsp", command, [])
    trace = recorded("out.vsp", command, [*MEASURES, "/capture:*"])
    calls = {path: count for path, count in trace.paths().items() if count}
    assert calls == {path: count for path, count in plain.paths().items() if count}
    assert trace.run.stdout == plain.run.stdout and losses(trace) == losses(plain)


@only_on("x86_64", "frames of these sizes")
@pytest.mark.ci_once
@pytest.mark.parametrize("trigger", [[], ["/resumeonly:top,echoes"]])
def test_a_captured_string_leaves_room_on_a_small_stack(trigger):
    command = command_for("signals.c stack_depth", "gcc")
    for _ in range(5):
        trace = recorded("out.vsp", command, [*MEASURES, "/capture:*", *trigger])
        assert 512 < trace.said("depth") <= 1792


@pytest.mark.ci_once
@pytest.mark.parametrize("scenario", scenarios(VARYING))
@pytest.mark.lengthy
def test_storms_and_depths_lose_nothing(scenario):
    trace = recorded("out.vsp", command_for(scenario, "gcc"), MEASURES)
    assert "done" in trace.run.stdout and losses(trace) == []


@pytest.mark.parametrize("bound", ["/keep:5ms", "/keep:1MB", "/maxsize:200kB"])
@pytest.mark.parametrize("source, scenario", [("allocating.c", "threads"), ("locking.c", "crowd")])
def test_a_bounded_file_is_valid(source, scenario, bound):
    trace = recorded("out.vsp", [build(source, "gcc -O2 binary"), scenario], [*MEASURES, bound])
    assert any("had no room" in loss for loss in losses(trace)) == ("maxsize" in bound)
