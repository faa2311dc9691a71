"""The programs that have broken other tracers hold when they are attached to, and so does one
whose tracer is killed.

What a scenario's calls should be is taken from a run that vsperf has started, which other tests
hold against arithmetic.
"""

import itertools
import signal
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.attached import (
    attach_briefly,
    attached,
    exact_modes,
    mode_options,
    running,
    serving,
    tracer_faults,
)
from support.commands import run, status_of
from support.counted import pairs
from support.hazards import HIDING, ONLY_ONCE, STEADY, VARYING, command_for, scenarios
from support.markers import needs_hidden_probes
from support.reports import Trace
from support.samples import build, unprobed_in

pytestmark = [needs_hidden_probes, pytest.mark.ci_skip_sanitizers]

AT_ONCE = 6


def started_by_vsperf(command, mode, requests=b"1"):
    options = ["/output:started.vsp", *mode_options(mode), *unprobed_in(command[0])]
    return Trace("started.vsp", run("vsperf", *options, *command, input=requests))


def strays(trace, expected):
    """The counted calls whose parent is wrong.

    A function that has left by a tail call is on no stack, and one that an exception passes through
    may get no return site. The first calls below such a one are shown under its caller.
    """
    known = [path.split(">") for path in expected.paths()]
    edges = {tuple(names[-2:]) for names in known}
    near = {(names[-3], names[-1]) for names in known if len(names) > 2}
    found = Counter()
    for path, calls in trace.paths().items():
        found[tuple(path.split(">")[-2:])] += calls
    return {
        edge for edge, calls in found.items() if edge not in edges and calls > 3 * (edge in near)
    }


@exact_modes
@pytest.mark.parametrize("compiler", ["gcc", pytest.param("clang", marks=pytest.mark.ci_once)])
@pytest.mark.parametrize("scenario", scenarios(STEADY, HIDING, ONLY_ONCE))
def test_calls_are_those_of_a_run_that_vsperf_starts(scenario, compiler, mode):
    command = command_for(scenario, compiler)
    expected = started_by_vsperf(command, mode)
    with running(*command) as program, attached(program, mode=mode) as trace:
        program.send("1")
        assert f"ready\n{program.await_ready()}ready\n" in expected.run.stdout
        program.finish()
    if mode == "trace":
        assert trace.paths() == {**expected.paths(), "main": 0}
    else:
        assert {**pairs(trace), ">main": 1} == pairs(expected)


@pytest.mark.parametrize("compiler", ["gcc", pytest.param("clang", marks=pytest.mark.ci_once)])
@pytest.mark.parametrize("scenario", scenarios(STEADY, HIDING, VARYING))
@pytest.mark.lengthy
def test_attaching_and_letting_go_in_mid_run(scenario, compiler):
    command = command_for(scenario, compiler)
    known = started_by_vsperf(command, "trace") if scenario in scenarios(STEADY) else None
    with ThreadPoolExecutor() as pool, running(*command) as program:
        program.send("*")
        stopped = pool.submit(program.await_ready)
        for mode in ["trace", "count", "trace", "count-timer"]:
            trace = attach_briefly(program.pid, *unprobed_in(command[0]), mode=mode)
            if mode == "trace" and known and "lack their outer parents" not in trace.run.stderr:
                assert not strays(trace, known)
        program.send(".")
        stopped.result()


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flags", ["", "-static-libgcc -static-libstdc++"])
def test_an_exception_that_is_under_way_is_still_caught(compiler, flags):
    program = build("mid_throw.cc", f"{compiler} -O2 binary", flags, link=None)
    with running(program) as thrower, attached(thrower) as trace:
        thrower.ask("")
    called = {path: calls for path, calls in trace.paths().items() if "leaf" in path}
    assert called == {"main>catches()>leaf()": 1, "main>leaf()": 1}


def survives_a_kill(step, mode, is_first):
    """Returns whether vsperf came as far as that step."""
    env = tracer_faults(KILL_AT_STEP=str(step))
    with running(serving()) as server:
        words = ["vsperf", f"/attach:{server.pid}", "/duration:1ms", f"/output:{step}.vsp"]
        words += mode_options(mode)
        if not is_first:
            run(*words)
        server.ask("spin", "ring")
        status = run(*words, status=None, env=env).returncode
        server.ask("handle 100000", "join")
        assert status in (0, -signal.SIGKILL) and status_of(server.pid)["TracerPid"] == "0"
        assert int(status_of(server.pid)["SigBlk"], 16) in (0, 1 << signal.SIGALRM - 1)
        run(*words)
    return status != 0


@pytest.mark.parametrize(
    "mode, is_first",
    [
        ("trace", True),
        pytest.param("trace", False, marks=pytest.mark.ci_once),
        pytest.param("count-timer", True, marks=pytest.mark.ci_once),
    ],
)
@pytest.mark.lengthy
def test_a_kill_of_vsperf_at_any_step_leaves_the_program_running(mode, is_first):
    """A borrowed thread waits half a second for a dead monitor, so several are tried at once."""
    assert survives_a_kill(1, mode, is_first)
    with ThreadPoolExecutor(AT_ONCE) as pool:
        for first in itertools.count(2, AT_ONCE):
            steps = range(first, first + AT_ONCE)
            if not any(list(pool.map(lambda step: survives_a_kill(step, mode, is_first), steps))):
                break
    assert first > 40
