"""/counter and /querycounters."""

import pytest
from support.attached import attached, running, serving
from support.commands import run
from support.counted import needs_samples, perf_is_denied
from support.markers import both_sources
from support.measured import events
from support.recordings import record
from support.samples import build


def counted(names, scenario, *more, compiler="gcc -O2"):
    return record(build("faulting.c", compiler), scenario, options=[f"/counter:{names}", *more])


def states():
    lines = run("vsperf", "/querycounters").stdout.splitlines()
    return dict(line.split()[:2] for line in lines)


@both_sources
def test_each_page_fault_goes_to_the_function_that_caused_it(compiler):
    trace = counted("page-faults,Minor-Faults", "faults", compiler=compiler)
    for counter in "page-faults", "minor-faults":
        found = events(trace, counter)
        # A function's first call may also touch a page of code or of the stack.
        assert 1000 <= found["touches_one"] <= 1002 and 7000 <= found["touches_seven"] <= 7002
        assert found["leaf"] <= 2


@both_sources
def test_each_sleep_is_a_voluntary_switch(compiler):
    found = events(
        counted("voluntary-switches", "switches", compiler=compiler), "voluntary-switches"
    )
    assert 24 <= found["naps"] <= 26 and found["leaf"] == 0


@needs_samples
@pytest.mark.parametrize("mode", ["trace", "count", "sample"])
def test_a_sampled_counter_is_shared_out_by_function(mode):
    if perf_is_denied():
        pytest.skip("perf events are denied here")
    found = events(counted("cpu-clock", "spins", f"/mode:{mode}"), "cpu-clock")
    assert 2 < found["spins_long"] / found["spins_briefly"] < 4.5
    assert 0.12e9 < found["spins_long"] + found["spins_briefly"] < 0.4e9


@needs_samples
@pytest.mark.parametrize("mode", ["trace", "count", "sample"])
def test_a_sampled_counter_counts_in_an_attached_process_and_in_the_children_that_it_had(mode):
    if perf_is_denied():
        pytest.skip("perf events are denied here")
    with running(serving()) as server:
        server.ask("hire")
        with attached(server, "/counter:cpu-clock", "/exclude:leaf", mode=mode) as trace:
            server.ask("handle 50000000", "delegate 50000000")
    pids = {process["pid"] for process in trace.records("process")}
    assert len(pids) == 3
    # No CPU makes five calls in a nanosecond.
    for pid in pids:
        assert sum(events(trace, "cpu-clock", f"/process:{pid}").values()) > 50000000 / 5


def test_the_list_says_what_can_be_counted_and_the_rest_is_refused_with_its_cause():
    listed = states()
    assert listed["page-faults"] == listed["context-switches"] == "exact" and "cycles" in listed
    assert run("vsperfcmd", "/querycounters").stdout == run("vsperf", "/querycounters").stdout
    for name, state in listed.items():
        done = run("vsperf", f"/counter:{name}", "/output:out.vsp", "true", status=None)
        is_refused = done.returncode == 125 and f"{name} cannot be counted: " in done.stderr
        assert is_refused if state == "no" else done.returncode == 0


@pytest.mark.parametrize(
    "options, said",
    [
        (["/counter:faults"], "no counter named 'faults'"),
        (["/counter:page-faults,"], "no counter named ''"),
        (["/counter:page-faults", "/mode:sample"], "it needs a trace"),
    ],
)
def test_a_bad_choice_is_refused(options, said):
    assert said in run("vsperf", *options, "true", status=125).stderr
