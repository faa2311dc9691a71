"""Programs that confine themselves run as they do alone, and are recorded where that is safe."""

import pytest
from support.counted import calls, every_mode, losses
from support.markers import both_sources, every_compiler, needs_hidden_probes
from support.recordings import record, verdict
from support.samples import build

pytestmark = needs_hidden_probes
FEW, MANY = 1000, 400000


def sandboxed(compiler="gcc -O2 binary"):
    return build("sandboxed.c", compiler, "-lseccomp", link=None)


def only_loss(trace):
    (loss,) = losses(trace)
    return loss


@every_mode
@pytest.mark.parametrize(
    "scenario, reason",
    [
        ("allows_little", "a seccomp filter forbids futex, rt_sigprocmask"),
        ("uses_dlsym", "a seccomp filter forbids"),
        ("is_strict", "strict mode"),
        ("forbids_the_clock", "PR_SET_TSC"),
    ],
)
def test_the_runtime_steps_aside_and_says_why(mode, scenario, reason):
    trace = record(sandboxed(), scenario, options=mode)
    assert calls(trace)["before"] == 1 and calls(trace)["leaf"] >= FEW
    assert reason in only_loss(trace)
    assert (verdict(trace), verdict(trace, 'AllowLoss="true"')) == (1, 0)


@pytest.mark.parametrize("clock", ["", "monotonic"])
@pytest.mark.parametrize("link", ["shared", "static"])
def test_hooks_step_aside_too(link, clock):
    flags = "-lseccomp" + " -static" * (link == "static")
    program = build("sandboxed.c", flags=flags, link=link)
    trace = record(program, "allows_little", env={"VSPERF_CLOCK": clock})
    assert calls(trace) == {"main": 1, "allows_little": 1, "before": 1, "leaf": FEW}
    assert "seccomp" in only_loss(trace)


@every_compiler
@pytest.mark.parametrize("scenario", ["uses_assembly", "has_its_own_wrapper"])
@pytest.mark.parametrize("mode", ["trace", "count"])
def test_a_filter_is_seen_when_the_program_makes_the_system_call_itself(compiler, scenario, mode):
    trace = record(sandboxed(compiler), scenario, options=[f"/mode:{mode}"])
    assert "a seccomp filter forbids" in only_loss(trace)


@every_mode
def test_a_filter_for_all_threads_harms_none_that_is_busy(mode):
    assert "seccomp" in only_loss(record(sandboxed(), "confines_all_threads", options=mode))


@both_sources
def test_a_confined_child_costs_only_its_own_calls(compiler):
    trace = record(sandboxed(compiler), "confines_a_child")
    assert calls(trace)["leaf"] == FEW + MANY
    assert "seccomp" in only_loss(trace)


@every_mode
@pytest.mark.parametrize("scenario", ["forbids_little", "forbids_new_code"])
def test_a_filter_that_leaves_what_recording_needs_loses_nothing(mode, scenario):
    trace = record(sandboxed(), scenario, options=mode)
    assert calls(trace)["leaf"] == FEW + 3 * MANY
    assert not losses(trace)


@pytest.mark.parametrize("how", ["exec", "system"])
@pytest.mark.parametrize("call, recorded", [("getrusage", MANY), ("socket", None)])
def test_a_filter_is_obeyed_in_the_programs_that_inherit_it(how, call, recorded):
    words = [sandboxed(), "plainly"] if how == "exec" else [f"{sandboxed()} plainly"]
    trace = record(sandboxed(), "forbid_and_run", call, how, *words)
    assert trace.run.stdout == "done\n"
    assert calls(trace).get("leaf") == recorded
    assert not losses(trace) if recorded else "filter forbids socket," in only_loss(trace)


def test_the_runtime_keeps_out_from_under_a_filter_that_it_has_not_seen():
    trace = record(sandboxed(), "forbid_and_run", "socket", "unseen", sandboxed(), "plainly")
    assert "(sandboxed) was not recorded after its exec" in only_loss(trace)
