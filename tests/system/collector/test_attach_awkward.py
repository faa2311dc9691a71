"""Processes in states in which a careless attach would corrupt, hang or kill them."""

import os
import platform
import signal
import threading
import time

import pytest
from support.attached import (
    attach_briefly,
    attached,
    every_mode,
    refusal,
    running,
    serving,
    tracer_faults,
)
from support.commands import run, spawn, status_of
from support.cpus import only_on
from support.markers import needs_hidden_probes
from support.samples import build

pytestmark = needs_hidden_probes


def awkward(scenario, flags=""):
    program = build("awkward.c", "gcc -O2 binary", f"-fexceptions -Wl,-z,now {flags}", link=None)
    return running(program, scenario)


@pytest.mark.parametrize("mode", ["trace", "count-timer"])
@pytest.mark.parametrize(
    "scenario", ["stack_among_data", "fiber_among_data", "busy_loader", "cancelled_write"]
)
def test_it_is_whole_afterwards(scenario, mode):
    glibc = tuple(map(int, platform.libc_ver()[1].split(".")))
    if scenario == "cancelled_write" and glibc >= (2, 41):
        pytest.skip("this glibc cancels no write that has moved bytes; see docs/attach.md")
    with awkward(scenario) as program:
        attach_briefly(program.pid, mode=mode)
        program.ask("")


@only_on("x86_64", "its model among the loader's data")
def test_a_cpu_whose_model_reads_like_the_loaders_lock():
    other_model = build("x86_64/other_model.c", "gcc -O2 binary", link=None)
    with running(other_model) as program, attached(program) as trace:
        program.ask("")
    assert trace.paths()["main>leaf"] == 1


def test_an_allocator_that_malloc_jumps_to_is_not_entered_twice():
    for _ in range(4):
        with awkward("own_allocator", "-DOWN_ALLOCATOR -fno-builtin") as program:
            attach_briefly(program.pid, "/include:main")
            program.ask("")


def test_a_fiber_that_was_made_before_is_counted():
    with awkward("older_fiber") as program, attached(program, mode="count") as trace:
        program.ask("")
    assert trace.calls() == {"leaf": 500000}


def test_a_process_whose_first_thread_has_ended():
    with awkward("main_ends") as program:
        options = {"program_file": program.process.args[0]}
        with attached(program, **options) as trace:
            program.ask("")
    assert trace.paths() == {"outlives_main": 0, "outlives_main>leaf": 1}
    assert [row["Name"] for row in trace.table("process")] == ["awkward"]


@every_mode
def test_a_filter_that_forbids_going_on_with_a_sleep(mode):
    with running(serving()) as server:
        server.ask("forbid restart_syscall", "block")
        attach_briefly(server.pid, mode=mode)
        server.ask("join", "forbid socket", "block")
        assert "SystemCallFilter=socket" in refusal(server.pid)
        server.ask("join")


def test_a_signal_that_comes_during_a_stop_ends_the_wait_as_it_would_have():
    with running(build("interrupted.c", "gcc -O2 binary", link=None)) as program:
        words = [f"/attach:{program.pid}", "/duration:1ms", "/output:out.vsp"]
        run("vsperf", *words, env=tracer_faults(SIGNAL_STOPPED="1"))
        program.ask("")


def test_a_process_that_is_stopped_and_continued_all_the_time():
    is_over = threading.Event()

    def throttle(pid):
        while not is_over.is_set():
            for number in signal.SIGSTOP, signal.SIGCONT:
                os.kill(pid, number)
                time.sleep(0.002)

    with running(serving()) as server:
        server.ask("sleep")
        limiter = threading.Thread(target=throttle, args=[server.pid])
        limiter.start()
        try:
            for _ in range(8):
                assert "in_sleeps" in attach_briefly(server.pid).paths()
        finally:
            is_over.set()
            limiter.join()


def test_a_program_that_has_only_just_been_started():
    script = f"exec 3<&0; {serving()} <&3 & exec vsperf /attach:$! /duration:10ms /output:out.vsp"
    for _ in range(5):
        with spawn("sh", "-c", script) as monitor:
            assert monitor.wait() == 0, monitor.communicate()
            assert monitor.communicate()[0] == "ready\n"


def test_ctrl_z_does_not_leave_a_server_waiting_for_vsperf():
    with running(serving()) as server, attached(server) as trace:
        assert int(status_of(trace.monitor.pid)["SigIgn"], 16) >> signal.SIGTSTP - 1 & 1
        trace.monitor.send_signal(signal.SIGTSTP)
        server.ask("handle 1000000")
    assert trace.calls() == {"handle": 1, "leaf": 1000000}
