"""Whatever happens to the program or the monitor, the other comes to no harm."""

import os
import resource
import signal
from pathlib import Path

import pytest
from support.commands import run, spawn, wait_until
from support.cpus import needs_real
from support.markers import both_sources, every_compiler, needs_no_sanitizers, needs_root
from support.recordings import record, under
from support.reports import Trace
from support.samples import build

WORK = {"work": 1, "work>leaf": 100000}


@every_compiler
@pytest.mark.parametrize(
    "scenario, status, ending",
    [
        ("exits", 3, "exited with status 3"),
        ("exits_at_once", 4, "exited with status 4"),
        ("aborts", -signal.SIGABRT, "killed by signal 6"),
        ("crashes", -signal.SIGSEGV, "killed by signal 11"),
        ("kills_itself", -signal.SIGKILL, "killed by signal 9"),
    ],
)
def test_every_call_up_to_a_sudden_end_is_in_a_valid_file(compiler, scenario, status, ending):
    trace = record(build("endings.c", compiler), scenario, status=status)
    assert trace.paths() == under(f"main>{scenario}", WORK)
    assert ending in trace.summary().split("Warnings")[1]


def interactive(compiler, *options, **more):
    monitor = spawn(
        "vsperf", "/output:out.vsp", *options, build("endings.c", compiler), "interactive", **more
    )
    return monitor, int(monitor.stdout.readline())


@pytest.mark.parametrize(
    "number, send", [(signal.SIGTERM, os.kill), (signal.SIGINT, os.killpg)], ids=["TERM", "Ctrl-C"]
)
@both_sources
def test_a_signal_ends_the_program_and_the_file_is_whole(compiler, number, send):
    monitor, _ = interactive(
        compiler, start_new_session=True, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)
    )
    send(monitor.pid, number)
    assert monitor.wait() == -number
    assert Trace().paths() == under("main>interactive", WORK)


@both_sources
def test_time_blocked_before_a_kill_is_not_application_time(compiler):
    monitor, pid = interactive(compiler)
    run("sleep", "0.5")
    os.kill(pid, signal.SIGKILL)
    monitor.wait()
    trace = Trace()
    elapsed = trace.functions("Elapsed Exclusive Time")["interactive"]
    assert elapsed > 400e6
    assert trace.functions("Application Exclusive Time")["interactive"] < elapsed / 5


@both_sources
@needs_real("robust lists")
def test_the_program_runs_to_its_end_when_the_monitor_is_killed(compiler):
    monitor, _ = interactive(compiler)
    wait_until(lambda: "100,003" in run("vsperfreport", "out.vsp", status=None).stdout)
    monitor.kill()
    assert monitor.communicate("\n" * 3)[0] == "done\n"
    trace = Trace(status=3)
    assert trace.paths() == under("main>interactive", WORK)
    assert "unfinished" in trace.summary()
    assert os.listdir() == ["out.vsp"]
    assert f"/{monitor.pid}\n" not in Path("/proc/net/unix").read_text()


@both_sources
@needs_real("speed")
def test_a_stopped_monitor_holds_the_program_up_and_nothing_is_dropped(compiler):
    monitor, _ = interactive(compiler)
    monitor.send_signal(signal.SIGSTOP)
    monitor.stdin.write("\n")
    monitor.stdin.flush()
    run("sleep", "0.5")
    monitor.send_signal(signal.SIGCONT)
    monitor.communicate()
    trace = Trace()
    assert trace.functions()["leaf"] == 1100000
    assert trace.functions("Time Inclusive Probe Overhead")["work"] > 400e6
    assert trace.functions("Application Inclusive Time", "/raw")["work"] < 300e6
    assert "or waiting for the monitor" in trace.summary()


def check_cut_short(done, path, reason):
    assert done.stdout == "done\n"
    assert reason in done.stderr
    assert 0 < Trace(path, status=3).functions()["leaf"] < 4000000
    assert "is unfinished" in run("vsptool", "validate", path, status=1).stdout


@both_sources
def test_under_a_limit_on_file_size_the_file_ends_in_a_whole_chunk(compiler):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (600000, 600000))

    done = run("vsperf", build("endings.c", compiler), "long_run", status=125, preexec_fn=limit)
    check_cut_short(done, "endings.vsp", "File too large")


@needs_root
def test_on_a_full_disk_the_file_ends_in_a_whole_chunk():
    script = (
        "mkdir small && mount -t tmpfs -o size=600k none small && "
        f"vsperf /maxsize:none /output:small/ {build('endings.c')} long_run; status=$?; "
        "cp small/* . && exit $status"
    )
    done = run("unshare", "--mount", "sh", "-c", script, status=125)
    check_cut_short(done, "endings.vsp", "No space left")


@needs_no_sanitizers
@both_sources
@needs_real("memory limits")
def test_the_shared_memory_shrinks_to_fit_a_limit_on_address_space(compiler):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (200 << 20, 200 << 20))

    run("vsperf", "/output:out.vsp", build("endings.c", compiler), "long_run", preexec_fn=limit)
    assert Trace().functions()["leaf"] == 4000000


@both_sources
def test_a_process_that_writes_over_its_ring_costs_only_its_own_calls(compiler):
    trace = record(build("endings.c", compiler), "scribbles")
    assert trace.paths()["main>scribbles>long_run>leaf"] == 4000000
    assert "wrote over its buffer" in trace.summary()


@both_sources
def test_a_stopped_process_holds_nobody_up(compiler):
    trace = record(build("endings.c", compiler), "stops_a_child")
    assert trace.paths() == under("main>stops_a_child", {"work": 12, "work>leaf": 1200000})
