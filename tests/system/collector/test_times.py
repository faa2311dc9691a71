"""Recorded times, against work whose length the program itself sets or measures."""

import re

import pytest
from support.markers import both_sources, needs_hidden_probes
from support.recordings import record, under
from support.samples import build

pytestmark = pytest.mark.ci_skip_sanitizers

MS = 1e6


@pytest.mark.parametrize("clock", ["", "monotonic"])
@both_sources
def test_waiting_is_elapsed_time_but_not_application_time(compiler, clock):
    trace = record(build("threads.c", compiler), "waits", env={"VSPERF_CLOCK": clock})
    elapsed = trace.functions("Elapsed Exclusive Time")
    application = trace.functions("Application Exclusive Time")
    assert elapsed["sleeps"] >= 199 * MS and application["sleeps"] < 10 * MS
    assert application["computes"] == pytest.approx(100 * MS, rel=0.05)
    # This thread is still blocked when the process exits.
    assert elapsed["never_woken"] >= 200 * MS and application["never_woken"] < 10 * MS
    assert "idler (" in trace.summary()
    assert not clock or {"key": "clock", "value": clock} in trace.records("property")


@both_sources
def test_being_descheduled_is_not_application_time(compiler):
    trace = record(build("threads.c", compiler), "descheduled")
    assert trace.functions("Application Inclusive Time")["competes"] == pytest.approx(
        410 * MS, rel=0.15
    )
    assert trace.functions("Elapsed Inclusive Time")["competes"] > 1000 * MS


@both_sources
def test_a_function_entered_while_off_is_a_parent_with_no_call(compiler):
    trace = record(build("controls.c", compiler), "entered_while_off")
    assert trace.paths() == under(
        "main>entered_while_off", {"starts_inside": 0, "starts_inside>leaf": 1, "leaf": 1}
    )
    assert trace.functions("Elapsed Inclusive Time")["main"] < 300 * MS


@both_sources
def test_time_while_off_does_not_count_in_a_thread_that_is_blocked(compiler):
    trace = record(build("controls.c", compiler), "while_blocked")
    assert 199 * MS < trace.functions("Elapsed Inclusive Time")["blocked"] <= trace.said("on_ns")
    assert trace.functions("Application Inclusive Time")["blocked"] < 10 * MS


@both_sources
def test_many_quick_changes_are_all_obeyed(compiler):
    trace = record(build("controls.c", compiler), "toggles")
    assert trace.paths() == under("main>toggles", {"leaf": 100000})


@both_sources
def test_overhead_is_calibrated_and_is_what_raw_leaves_in(compiler):
    trace = record(build("endings.c", compiler), "long_run")
    net = trace.functions("Elapsed Inclusive Time")["main"]
    overhead = trace.functions("Time Inclusive Probe Overhead")["main"]
    assert trace.functions("Elapsed Inclusive Time", "/raw")["main"] == net + overhead
    assert overhead > 4000000, "less than 1 ns a call"
    assert {record["source"] for record in trace.records("calibration")} == {
        "hooks",
        "tokens",
        *compiler.split()[2:],
    }


@both_sources
def test_an_openmp_teams_wait_is_not_application_time(compiler):
    trace = record(build("openmp.c", compiler, "-fopenmp"), env={"OMP_WAIT_POLICY": "passive"})
    assert trace.functions()["counts"] == 400000
    assert trace.functions("Elapsed Exclusive Time")["waits_for_team"] > 500 * MS
    assert trace.functions("Application Exclusive Time")["waits_for_team"] < 30 * MS


@needs_hidden_probes
@pytest.mark.ci_once
def test_a_cache_miss_is_charged_to_the_function_that_caused_it():
    trace = record(build("spenders.c", "gcc -O2 binary"), "misses", same_output=False)
    own = trace.functions("Application Exclusive Time")
    assert own["lookup"] > 2 * own["tally"] and own["lookup"] > 500000 * 20


def ready_ns(trace):
    return sum(map(int, re.findall(r"\n\d+ ready (\d+)", trace.dump())))


@both_sources
def test_preemption_is_waiting_for_a_core_and_sleeping_is_not(compiler):
    trace = record(build("threads.c", compiler), "descheduled", same_output=False)
    away = (
        trace.functions("Elapsed Inclusive Time", "/raw")["competes"]
        - trace.functions("Application Inclusive Time", "/raw")["competes"]
    )
    assert ready_ns(trace) > 0.7 * away > 400 * MS
    trace = record(build("spenders.c", compiler), "waits", same_output=False)
    elapsed = sum(trace.functions("Elapsed Exclusive Time", "/raw").values())
    assert elapsed - ready_ns(trace) > 2 * 970 * MS
