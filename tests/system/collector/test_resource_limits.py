"""Recording fits within a program's limits, and keeps none of its registers or pipes from it."""

import os
import re
import resource
from pathlib import Path

import pytest
from support.commands import run, spawn, wait_until
from support.counted import calls, every_mode, losses
from support.cpus import CPU, only_on
from support.markers import both_sources, needs_hidden_probes
from support.places import LIBDIR
from support.recordings import record, verdict
from support.reports import Trace
from support.samples import build
from support.spoiler import record_spoiled

CALLS = 300000


def limited(compiler="gcc -O2 binary"):
    return build("limited.c", compiler, link=None)


@needs_hidden_probes
@every_mode
@pytest.mark.parametrize(
    "scenario, works",
    [("caps_its_memory", 2), ("locks_its_memory", 2), ("runs_busy_threads_in_turn", 24)],
)
@pytest.mark.ci_skip_sanitizers
def test_the_programs_own_limits_leave_it_room(mode, scenario, works):
    trace = record(limited(), scenario, options=mode)
    assert calls(trace)["leaf"] == works * CALLS
    assert not trace.records("notice")


@needs_hidden_probes
def test_whoever_reads_every_modules_data_finds_no_hole_and_no_growth():
    assert calls(record(limited(), "reads_all_data"))["leaf"] == CALLS


def test_hooks_leave_it_room_too():
    assert calls(record(limited("gcc -O2"), "caps_its_memory"))["leaf"] == 2 * CALLS


@needs_hidden_probes
def test_a_failure_to_lock_memory_is_pointed_out():
    assert "raise ulimit -l" in record(limited(), "locks_too_much").summary()


@needs_hidden_probes
@both_sources
@pytest.mark.parametrize(
    "limit", ["--as=60000000", "--as=20000000", "--data=20000000", "--nofile=4"]
)
def test_a_program_that_is_started_under_a_low_limit_is_recorded(compiler, limit):
    trace = record("prlimit", limit, limited(compiler), "work", options=["/exclude:prlimit!*"])
    assert calls(trace)["leaf"] == CALLS and not losses(trace)


@needs_hidden_probes
def test_under_a_limit_too_low_for_the_runtime_it_runs_alone_and_is_missed():
    trace = record("prlimit", "--as=8000000", limited(), "work")
    (loss,) = losses(trace)
    assert "(limited) was not recorded after its exec: its ulimit -v" in loss
    assert "ld.so" not in trace.run.stderr and verdict(trace) == 1


def test_more_processes_than_the_monitor_has_descriptors_are_all_followed():
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

    run("vsperf", "/output:out.vsp", limited("gcc -O2"), "has_many_children", preexec_fn=limit)
    trace = Trace()
    assert calls(trace)["leaf"] == 100 and not losses(trace)
    assert len(trace.records("process-end")) == 101


def test_every_pipe_closes_when_the_program_closes_it():
    reader, writer = os.pipe()
    words = ["vsperf", "/output:out.vsp", limited("gcc -O2"), "closes_its_pipes"]
    monitor = spawn(*words, pass_fds=[writer])
    os.close(writer)
    ends = [reader, monitor.stdout.fileno(), monitor.stderr.fileno()]

    def is_closed(fd):
        os.set_blocking(fd, False)
        try:
            return os.read(fd, 1) == b""
        except BlockingIOError:
            return False

    try:
        wait_until(lambda: all(map(is_closed, ends)))
        with pytest.raises(BrokenPipeError):
            os.write(monitor.stdin.fileno(), b"x")
    finally:
        Path("seen").touch()
    assert monitor.wait() == 0
    assert b"recorded 2 calls" in os.read(monitor.stderr.fileno(), 1000)


def widest_vectors():
    """The option for those of a fixed length."""
    if CPU == "aarch64":
        return ""
    flags = Path("/proc/cpuinfo").read_text().split()
    if "avx" not in flags:
        pytest.skip("this CPU has no AVX")
    return "-mavx512f" if "avx512f" in flags else "-mavx"


@needs_hidden_probes
@every_mode
def test_whole_vector_registers_survive_the_slow_path(mode):
    program = build("vectors.c", "gcc -O2 binary", widest_vectors(), link=None)
    trace = record_spoiled(program, options=[*mode, "/exclude:compute"])
    assert calls(trace)["add"] == 49999


@needs_hidden_probes
@only_on("x86_64", "these instructions")
def test_the_runtime_changes_no_vector_register():
    code = run("objdump", "--disassemble", LIBDIR / "libvsperf.so").stdout
    # A captured call's floating-point values are copied to the stack, at its entry and two exits.
    code, copies = re.subn(r"movq +%xmm[0-7],(0x\w+)?\(%rsp\)", "", code)
    assert copies == 3 * 8
    assert "xsave" in code and not re.findall(r".*%(?:[xyz]?mm\d|st\b|k[0-7]).*", code)
