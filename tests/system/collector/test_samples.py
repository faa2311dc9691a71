"""Samples of stacks, from perf events and from the timer."""

import os
from pathlib import Path

import pytest
from support.commands import run
from support.counted import (
    both_modes,
    both_samplers,
    choose,
    losses,
    needs_samples,
    sample,
    stacks,
    total,
)
from support.places import BUILD, PROGRAMS
from support.reports import Trace
from support.samples import build

pytestmark = [needs_samples, pytest.mark.ci_skip_sanitizers]

MS = 1e6
CPU, ELAPSED = "Application Exclusive Time", "Elapsed Exclusive Time"


def spenders(compiler="gcc -O2", flags=""):
    return build("spenders.c", f"{compiler} binary", flags, link=None)


def sampler_of(trace):
    return {each["key"]: each["value"] for each in trace.records("property")}["sampler"]


@both_samplers
@pytest.mark.parametrize("mode, compiler", [("count", "gcc -O2"), ("sample", "clang -O2")])
def test_stacks_are_whole_without_frame_pointers(mode, compiler, sampler):
    trace = sample(spenders(compiler), "hard_stacks", mode=mode, sampler=sampler)
    found = stacks(trace)
    for path in (
        "main>hard_stacks>sorts>.*>compare>spin$",
        "main>hard_stacks>raises>.*kill\\w*>handler>spin$",
        "main>hard_stacks>hops>spin$",
        "main>hard_stacks>lands>spin$",
        "on_fiber>spin$",
        "main>hard_stacks>inlines",
    ):
        assert total(found, path) >= 3, (path, found)
    assert not total(found, r".*\[(truncated|unknown)\].*>spin")
    assert sampler_of(trace) == sampler and not trace.records("notice")
    inlined = {f["name"] for f in trace.records("function") if f.get("state") == "inlined"}
    assert inlined >= {"outer", "inner"}
    rows = {row["Function Name"]: row for row in trace.table("function")}
    assert int(rows["inlines"]["Exclusive Samples"]) >= 3 and "inner" not in rows


@both_samplers
@both_modes
def test_functions_get_the_cpu_time_that_they_used(mode, sampler):
    """Each is off by the time between two samples, which a busy machine makes several ticks."""
    trace = sample(spenders(), "shares", mode=mode, sampler=sampler)
    cpu = stacks(trace, CPU)
    for path, ms in ("main>shares>tenth", 50), ("main>shares>three", 150), ("six_tenths", 300):
        error_ms = max(ms / 10, 25)
        assert ms - error_ms <= total(cpu, path) / MS <= ms + error_ms + trace.stolen_ns / MS


@both_samplers
@pytest.mark.parametrize(
    "mode, compiler",
    [("count", "gcc -O2"), ("sample", "gcc -O0"), ("count", "clang -O2 -fno-omit-frame-pointer")],
)
def test_a_blocked_thread_shows_where_it_waits(mode, compiler, sampler):
    trace = sample(spenders(compiler), "waits", mode=mode, sampler=sampler)
    elapsed = stacks(trace, ELAPSED)
    assert total(elapsed, "has_large_frame>naps>usleep") > 400 * MS, elapsed
    assert total(elapsed, "main>waits>joins>.*join") > 400 * MS, elapsed
    assert total(stacks(trace, CPU), ".*(naps|joins)") < 20 * MS


@both_samplers
def test_a_wait_under_a_frame_of_unknown_size_gets_no_wrong_callers(sampler):
    elapsed = stacks(sample(spenders(), "waits_after_alloca", sampler=sampler), ELAPSED)
    assert total(elapsed, r"(main|\[truncated\])>waits_after_alloca>naps") > 400 * MS, elapsed


@both_samplers
@both_modes
def test_short_lived_threads_and_children_are_sampled(mode, sampler):
    trace = sample(spenders(), "brief_lives", mode=mode, sampler=sampler)
    cpu = stacks(trace, CPU)
    for path in ("in_thread", "main>brief_lives>in_child", "main>in_child"):
        assert 50 * MS < total(cpu, path) < 130 * MS + trace.stolen_ns, (path, cpu)
    assert len(trace.records("process-end")) == 11 and not losses(trace)


@both_samplers
def test_a_thread_that_calls_exec_goes_on_as_the_first_and_not_as_two(sampler):
    cpu = stacks(sample(spenders(), "exec_in_thread", sampler=sampler, same_output=False), CPU)
    assert total(cpu, "main>in_kernel>three_tenths") > 100 * MS
    assert sum(cpu.values()) / MS == pytest.approx(300, rel=0.2)


@both_samplers
def test_a_thread_that_lives_between_two_looks_of_the_monitor_is_sampled(sampler):
    trace = sample(spenders(), "unwatched_thread", sampler=sampler, same_output=False)
    assert total(stacks(trace), "in_thread")


def test_samples_in_the_loader_are_whole():
    trace = sample(spenders(), "in_child", sampler="perf", options=["/interval:50us"])
    found = stacks(trace)
    # A sample in the fault that gives dl_main a new page of stack comes with no copy of the stack.
    found.pop("[truncated]>dl_main", None)
    assert total(found, ".*_dl_") and not total(found, r"\[truncated\].*dl_main"), found


def test_a_sample_in_clone_has_its_callers():
    options = ["/interval:100us"]
    trace = sample(spenders(), "many_threads", sampler="perf", options=options, same_output=False)
    found = stacks(trace)
    assert total(found, r"\[truncated\]") < sum(found.values()) / 10, found


def test_a_static_program_is_sampled_by_perf_events_alone():
    program = spenders(flags="-static")
    found = stacks(sample(program, "hard_stacks", sampler="perf"))
    assert total(found, "main>hard_stacks>sorts>.*>compare>spin$") > 20, found
    assert total(found, "main>hard_stacks>raises>.*>handler>spin$") > 20, found
    assert (
        "were not counted" in sample(program, "in_child", mode="count", sampler="perf").run.stderr
    )
    errors = sample(program, "in_child", sampler="timer").run.stderr
    assert "a timer needs the runtime" in errors and "/sampler:perf" in errors


@pytest.mark.ci_once
def test_a_go_program_is_sampled_by_perf_events_alone():
    env = {"GOCACHE": str(BUILD / "go-cache"), "GOFLAGS": "-mod=mod"}
    run("go", "build", "-o", "app", PROGRAMS / "spins.go", env=env)
    found = stacks(sample("./app", sampler="perf"))
    assert total(found, r"(runtime\.[\w.]+>)*main\.main>main\.spin") > sum(found.values()) / 2, (
        found
    )
    assert "a timer needs the runtime" in sample("./app", sampler="timer").run.stderr


def test_an_unprivileged_user_sees_time_in_the_kernel_as_one_function():
    if Path("/proc/sys/kernel/perf_event_paranoid").read_text() != "2\n":
        pytest.skip("kernel.perf_event_paranoid is not 2")
    unprivileged = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] * (os.geteuid() == 0)
    words = ["/mode:sample", *choose("perf"), "/output:out.vsp", spenders(), "in_kernel"]
    run(*unprivileged, "vsperf", *words)
    cpu = stacks(Trace(), CPU)
    assert total(cpu, r".*\[kernel\]") / MS == pytest.approx(150, rel=0.3), cpu
    assert total(cpu, "main>in_kernel>three_tenths") / MS == pytest.approx(150, rel=0.3), cpu


def test_the_timer_gives_time_in_the_kernel_to_the_caller():
    cpu = stacks(sample(spenders(), "in_kernel", sampler="timer"), CPU)
    assert total(cpu, "main>in_kernel>reads") / MS == pytest.approx(150, rel=0.3), cpu


def test_where_perf_events_are_denied_the_timer_takes_their_place():
    vsperf = [build("contained.c", link=None, hooks=False), "vsperf", "/output:out.vsp"]
    assert "by a timer" in run(*vsperf, "/mode:count", spenders(), "in_child").stderr
    assert sampler_of(Trace()) == "timer" and total(stacks(Trace()), "main>in_child")
    done = run(*vsperf, "/mode:sample", spenders(flags="-static"), "in_child")
    assert "a timer needs the runtime" in done.stderr and "perf_event_paranoid" in done.stderr
    done = run(*vsperf, "/mode:sample", "/sampler:perf", spenders(), "in_child", status=125)
    assert "/sampler:timer" in done.stderr and not done.stdout


@pytest.mark.parametrize(
    "scenario, sampler",
    [
        *((scenario, "perf") for scenario in ("sleeps", "awaits_signals", "profiles_itself")),
        *((scenario, "timer") for scenario in ("sleeps", "awaits_signals", "profiles_itself")),
        *((scenario, "timer") for scenario in ("cancels", "asks_for_signal_stack", "vforks")),
        *((scenario, "timer") for scenario in ("leaves_nothing", "tiny_fiber")),
    ],
)
def test_the_program_sees_no_sign_of_samples(scenario, sampler):
    program = build("watchful.c", "gcc -O2 binary", "-Wl,-z,now", link=None)
    trace = sample(program, scenario, sampler=sampler, same_output=False)
    assert trace.run.stdout == "done\n" and stacks(trace) and not losses(trace)


def test_the_timer_stops_while_the_programs_signal_stack_is_too_small():
    program = build("watchful.c", "gcc -O2 binary", "-Wl,-z,now", link=None)
    trace = sample(program, "tiny_signal_stack", sampler="timer", same_output=False)
    assert [text.split(":")[0] for text in losses(trace)] in (
        [],
        ["1 thread's samples were not recorded"],
    )


@pytest.mark.parametrize(
    "options, message",
    [
        ("/mode:guess", "{trace|count|sample}"),
        ("/mode:count /sampler:dice", "{perf|timer}"),
        ("/mode:count /interval:soon", "expected a time"),
        ("/mode:count /interval:49us", "from 50 us to 1 s"),
        ("/mode:count /interval:2s", "from 50 us to 1 s"),
        ("/mode:sample /timer:1", "from 50 us to 1 s"),
        ("/mode:sample /timer:many", "number"),
        ("/interval:1ms", "a plain trace does not take"),
        ("/sampler:timer", "a plain trace does not take"),
        ("/mode:count /maxoverhead:10", "is for a trace"),
        ("/mode:sample /libcalls", "sampling does not"),
        ("/start:count", "vsperf has /mode:count"),
    ],
)
def test_a_bad_option_is_refused_before_the_program_runs(options, message):
    done = run("vsperf", *options.split(), "touch", "ran", status=None)
    assert done.returncode and message in done.stderr and not os.listdir()


def test_the_interval_sets_how_many_samples_there_are():
    found = stacks(sample(spenders(), "shares", sampler="perf", options=["/interval:10ms"]))
    assert sum(found.values()) == pytest.approx(50, rel=0.3)


def test_the_wait_to_join_a_session_is_not_the_programs():
    os.mkfifo("silent")
    Path("late").write_text(
        "kill -STOP $PPID; (read -rt 0.5 <>silent; kill -CONT $PPID) &\n"
        f"LD_PRELOAD=$1 VSPERF_SESSION=$2 exec {spenders()} hard_stacks\n"
    )
    without_runtime = (
        'exec env -u LD_PRELOAD VSPERF_SESSION=other bash late "$LD_PRELOAD" "$VSPERF_SESSION"'
    )
    trace = sample("sh", "-c", without_runtime, mode="count", sampler="perf")
    blocked = [
        int(row[ELAPSED]) - int(row[CPU]) - int(row["Ready Exclusive Time"])
        for row in trace.table("function")
        if "spenders" in row["Process Name"]
    ]
    assert blocked and sum(blocked) < 200 * MS


def test_the_c_librarys_functions_have_the_names_that_programs_call():
    program = build("../demo/ledger.c", "gcc -O2 binary", link=None)
    trace = sample(program, sampler="perf", options=["/interval:50us"])
    names = set(trace.functions("Inclusive Samples"))
    assert "strtol" in names and not names & {"strtoimax", "__GI_____strtol_l_internal"}


def test_short_waits_do_not_go_to_the_long_one_that_follows():
    elapsed = stacks(sample(spenders(), "short_and_long_waits", sampler="perf"), ELAPSED)
    assert total(elapsed, ".*>dozes") > 0.25 * 1500 * 0.1 * MS, elapsed


@both_samplers
@both_modes
def test_a_phase_gets_no_time_from_a_sample_before_its_mark(mode, sampler):
    trace = sample(build("short_phases.c", "gcc -O2 binary"), mode=mode, sampler=sampler)
    cpu = trace.functions(CPU, "/startmark:1", "/endmark:2")
    assert cpu.get("outside", 0) < 0.1 * sum(cpu.values()), cpu


def test_the_runtime_in_a_static_program_has_no_rows():
    program = build("busy.c", "gcc -O2", "-static", link="static")
    names = sample(program, "alone", mode="count", sampler="perf").functions(CPU)
    assert "heavy" in names and not [name for name in names if name.startswith("vsperf_")]
