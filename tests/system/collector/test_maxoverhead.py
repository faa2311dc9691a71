"""/maxoverhead: which probes go, what stays exact, and what the reports say of the rest."""

import re
import signal
import time
from pathlib import Path

import pytest
from support.commands import run, spawn
from support.counted import both_samplers, choose
from support.markers import both_sources, every_compiler, needs_hidden_probes
from support.places import TRACES
from support.recordings import record
from support.reports import Trace, table, xml_report
from support.samples import build
from support.traces import assemble

ROUNDS, CALLS, MIDDLING_CALLS = 300, 20000, 3000000
LIMIT = ["/maxoverhead:10"]


def partial(trace):
    rows = xml_report(trace.path, "/summary:function").iter("Function")
    return {row.get("FunctionName") for row in rows if row.get("Partial") == "true"}


def tiny_ones(compiler):
    return {"tiny", "wrapper", *["straddling"] * compiler.endswith("binary")}


@every_compiler
def test_busy_functions_lose_their_probes_and_the_rest_stay_exact(compiler):
    trace = record(build("busy.c", compiler), "alone", options=LIMIT)
    calls = trace.functions()
    assert partial(trace) == tiny_ones(compiler)
    assert (calls["round_of_calls"], calls["heavy"]) == (ROUNDS, ROUNDS)
    for name in tiny_ones(compiler):
        assert 0 < calls[name] < ROUNDS * CALLS / 2, name
    parent = "main>alone>round_of_calls"
    assert {path for path in trace.paths() if path.endswith("heavy")} <= {
        f"{parent}>{between}heavy" for between in ("", "wrapper>", "wrapper>wrapper>")
    }
    summary = trace.summary()
    assert "ended by a jump" not in summary and "matched no open call" not in summary
    assert ("only silenced" in summary) != compiler.endswith("binary")


@pytest.mark.parametrize("clock", ["", "monotonic"])
@both_sources
def test_probes_go_safely_while_threads_run_and_fork(compiler, clock):
    program = build("busy.c", compiler)
    trace = record(program, "together", options=LIMIT, env={"VSPERF_CLOCK": clock})
    calls = trace.functions()
    assert calls["heavy"] == calls["round_of_calls"] == 4 * ROUNDS + 20
    assert partial(trace) == tiny_ones(compiler)
    for name in tiny_ones(compiler):
        assert calls[name] < 4 * ROUNDS * CALLS / 2, name


@needs_hidden_probes
@pytest.mark.ci_skip_sanitizers
def test_costly_counters_go_though_the_monitor_seldom_runs():
    compiler = "gcc -O2 binary"
    monitor = spawn("vsperf", "/output:out.vsp", *LIMIT, build("busy.c", compiler), "alone")
    while monitor.poll() is None:
        for number, seconds in (signal.SIGSTOP, 0.15), (signal.SIGCONT, 0.005):
            monitor.send_signal(number)
            time.sleep(seconds)
    assert monitor.returncode == 0, monitor.communicate()
    trace = Trace("out.vsp")
    assert partial(trace) == tiny_ones(compiler)
    for name in tiny_ones(compiler):
        assert trace.functions()[name] < ROUNDS * CALLS / 2, name


@both_sources
def test_a_short_run_is_recorded_whole(compiler):
    trace = record(build("busy.c", compiler), "briefly", options=LIMIT)
    assert trace.functions()["tiny"] == CALLS and not partial(trace)
    assert "No function's probes were removed" in trace.summary("/removed")


@needs_hidden_probes
def test_a_function_with_a_trigger_keeps_its_probe():
    options = [*LIMIT, "/resumeonly:top,ticks"]
    trace = record(build("busy.c", "gcc -O2 binary"), "with_trigger", options=options)
    assert trace.functions()["ticks"] == 5 * CALLS and partial(trace) == {"tiny"}


@needs_hidden_probes
@both_samplers
def test_a_function_that_loses_its_probe_keeps_its_count_and_its_time(sampler):
    options = [*LIMIT, *choose(sampler)]
    trace = record(build("busy.c", "gcc -O2 binary"), "with_middling", options=options)
    assert "middling" in trace.summary("/removed") and "middling" not in partial(trace)
    assert trace.functions()["middling"] == MIDDLING_CALLS
    times = trace.functions("Application Exclusive Time")
    assert 0.3 < times["middling"] / (times["middling"] + times["with_middling"]) < 0.7


@both_sources
def test_the_exclude_file_makes_the_run_repeatable(compiler):
    program = build("busy.c", compiler)
    record(program, "alone", options=LIMIT)
    assert run("vsperfreport", "out.vsp", "/excludefile").stdout == "out.exclude\n"
    again = record(program, "alone", options=["@out.exclude"])
    assert again.paths() == {
        "main": 1,
        "main>alone": 1,
        "main>alone>round_of_calls": ROUNDS,
        "main>alone>round_of_calls>heavy": ROUNDS,
    }


def test_every_report_marks_partial_counts():
    text = (TRACES / "server.txt").read_text()
    text = text.replace("name=Odd", 'name="Odd<char*>(int)" state=unprobed since=5250')
    run("vsperfreport", assemble(text), "/summaryfile")
    for path in "in.vsp", "in.vsps":
        trace = Trace(path)
        assert partial(trace) == {"Odd<char*>(int)"}
        assert "5.25 us 1 server Odd<char*>(int)" in trace.summary("/removed")
        assert re.search(r"Odd<char\*>\(int\) server >1 ", trace.summary())
        assert re.findall(r">\d+ ", trace.summary("/functions")) == [">1 "]
        assert "counts are partial" in run("vsperfreport", path, "/summary:function").stderr
        header = {row["Name"]: row["Value"] for row in table(path, "header")}
        assert header["Partial Function"] == "server!Odd<char*>(int)"
        run("vsperfreport", path, "/excludefile", "/output:mine.exclude")
        assert Path("mine.exclude").read_text().endswith("\n/exclude:'server!Odd<char\\*>'\n")


@pytest.mark.parametrize("value", ["0", "-1", "ten", "1e1", "10%%", "2000"])
def test_a_limit_must_be_a_percentage(value):
    assert "/maxoverhead" in run("vsperf", f"/maxoverhead:{value}", "true", status=125).stderr
