"""Attaching on aarch64: to guarded and signed code, to live vector registers, and to a sleep."""

import signal
from pathlib import Path

import pytest
from support.attached import attach_briefly, attached, mode_options, running, tracer_faults
from support.commands import run, wait_until
from support.counted import pairs, stacks, total
from support.cpus import MACHINE, needs_real
from support.samples import build

if MACHINE != "aarch64":
    pytest.skip("for aarch64; .ci/aarch64-system runs these", allow_module_level=True)

pytestmark = needs_real("ptrace")

SYS_CLOCK_NANOSLEEP, SYS_RESTART_SYSCALL = "115", "128"
LENGTH_SETTING = Path("/proc/sys/abi/sve_default_vector_length")
every_length = pytest.mark.parametrize("length", [0, 16, 64])


def attended(argument, protection="standard"):
    if isinstance(argument, int) and argument > (
        int(LENGTH_SETTING.read_text()) if LENGTH_SETTING.exists() else 0
    ):
        pytest.skip(f"this CPU has no SVE registers of {argument} bytes")
    flags = f"-mbranch-protection={protection} -nostartfiles -Wl,-z,force-bti"
    sources = "aarch64/attended.c aarch64/guarded_start.c"
    return running(build(sources, "gcc -O2 binary", flags, link=None), argument)


@pytest.mark.parametrize("protection", ["standard", "bti", "bti+pac-ret+leaf+b-key"])
def test_each_mode_finds_the_right_parents_in_guarded_code(protection):
    with attended(0, protection) as program:
        with attached(program) as trace:
            program.ask("", "", "")
        paths = trace.paths()
        assert paths.pop("main>checks") > 0 and paths.pop("main>checks>holds_plain") > 0
        assert paths == {"main": 0, "main>answers": 3, "main>answers>leaf": 3}
        with attached(program, mode="count-timer") as trace:
            program.ask(*[""] * 200)
        assert {"main>answers": 200, "answers>leaf": 200}.items() <= pairs(trace).items()
        assert total(stacks(trace), "main>checks>holds_plain") > 0
        with attached(program, mode="sample") as trace:
            program.ask(*[""] * 200)
        samples = stacks(trace)
        assert total(samples, "main>checks>holds_plain") == total(samples, ".*holds_plain") > 0


@every_length
def test_a_borrowed_thread_gets_its_vector_registers_back(length):
    with attended(length) as program:
        for mode in ["trace", "count-timer", "sample-timer"]:
            attach_briefly(program.pid, mode=mode)
            program.ask("")


@every_length
def test_a_borrowed_thread_restores_them_itself_if_vsperf_is_killed(length):
    with attended(length) as program:
        words = [f"/attach:{program.pid}", "/output:out.vsp", *mode_options("trace")]
        run("vsperf", *words, status=-signal.SIGKILL, env=tracer_faults(KILL_AFTER_RUNS="2"))
        program.ask("", "")
        assert "libvsperf" in Path(f"/proc/{program.pid}/maps").read_text()


def test_a_borrowed_thread_sleeps_on_for_the_time_that_it_had_left():
    with attended("sleep") as program:
        call = Path(f"/proc/{program.pid}/syscall")
        wait_until(lambda: call.read_text().split()[0] == SYS_CLOCK_NANOSLEEP)
        attach_briefly(program.pid)
        wait_until(lambda: len(call.read_text().split()) > 3)
        assert call.read_text().split()[0] == SYS_RESTART_SYSCALL
        program.process.kill()
        program.process.wait()
