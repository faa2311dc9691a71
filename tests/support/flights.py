"""Drives fixtures/programs/flight.c, and reads what snapshots and bounded files say."""

import contextlib
import os
import re
from pathlib import Path

from .commands import TIMEOUT_S, run, spawn, wait_until
from .reports import Trace
from .samples import build, unprobed_in

REQUESTS, LEAVES = 1000, 3
CALLS_A_STEP = REQUESTS * (2 + LEAVES)


def program_and_options(compiler):
    program = build("flight.c", compiler, "-fno-ipa-cp -fno-ipa-sra")
    return program, unprobed_in(program)


def fly(script, *options, compiler="gcc -O2", status=0):
    """Record the program as it obeys a script of lines with ; between them."""
    program, unprobed = program_and_options(compiler)
    lines = "".join(f"{line.strip()}\n" for line in script.split(";"))
    words = ["vsperf", "/output:out.vsp", *options, *unprobed, program]
    done = run(*words, input=lines.encode(), status=status)
    return Trace(run_result=done)


class Pilot:
    def __init__(self, process):
        self.process = process

    def __call__(self, script):
        for line in script.split(";"):
            self.process.stdin.write(f"{line.strip()}\n")
            self.process.stdin.flush()
            assert self.process.stdout.readline() == "ok\n"

    def land(self, status=0):
        """End the program, and return what it and vsperf wrote to standard error."""
        errors = self.process.communicate(timeout=TIMEOUT_S)[1]
        assert self.process.returncode == status and "Sanitizer" not in errors, errors
        assert "runtime error" not in errors, errors
        return errors


@contextlib.contextmanager
def piloted(*options, compiler="gcc -O2", wrapped=True, env=None):
    """The program, under vsperf unless it is to join a standing session."""
    program, unprobed = program_and_options(compiler)
    session = f"/session:{os.environ['VSPERF_SESSION']}"
    wrapper = ["vsperf", session, "/output:out.vsp", *options, *unprobed] if wrapped else []
    with spawn(*wrapper, program, env={**os.environ, **(env or {})}) as process:
        try:
            pilot = Pilot(process)
            pilot("nap 0")
            yield pilot
        finally:
            process.kill()


def snapshot():
    """Ask the session for one."""
    said = run("vsperfcmd", "/snapshot").stderr
    return Trace(re.search(r"wrote the last .* to (\S+\.vsp) ", said)[1])


def awaited(path):
    wait_until(Path(path).exists)
    return Trace(path)


def numbered():
    return sorted(path.name for path in Path().glob("*.*.vsp"))


def status():
    return run("vsperfcmd", "/status").stdout


def header(trace):
    return {row["Name"]: row["Value"] for row in trace.table("header")}


def markers(trace):
    return [int(mark["marker"]) for mark in trace.records("mark") if "marker" in mark]
