"""Runs a sample program that waits for commands, and attaches to it."""

import contextlib
import os
import re
import select
import signal
import tempfile
from pathlib import Path

import pytest

from .commands import TIMEOUT_S, run, spawn, status_of, wait_until
from .counted import calls, choose, losses
from .reports import Trace
from .samples import build, unprobed_in

AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
MODES = {
    "trace": ("trace", None),
    "count": ("count", None),
    "count-timer": ("count", "timer"),
    "sample": ("sample", "perf"),
    "sample-timer": ("sample", "timer"),
}
every_mode = pytest.mark.parametrize("mode", MODES)
exact_modes = pytest.mark.parametrize("mode", ["trace", "count"])


def mode_options(mode):
    name, sampler = MODES[mode]
    return [f"/mode:{name}", *choose(sampler)]


def serving(compiler="gcc -O2 binary", flags="", link=None):
    return build("serving.c", compiler, f"{flags} -lseccomp", link=link)


def tracer_faults(**settings):
    """The environment in which vsperf runs with tracer_faults.c."""
    shim = build("tracer_faults.c", flags="-shared -fPIC -ldl", link=None, hooks=False)
    return {"LD_PRELOAD": str(shim), "ASAN_OPTIONS": "verify_asan_link_order=0", **settings}


class Program:
    """It prints a line that ends in "ready" whenever it waits for its input."""

    def __init__(self, *command, env=None):
        self.errors = tempfile.TemporaryFile("w+")  # noqa: SIM115
        env = {**os.environ, **(env or {})}
        self.process = spawn(*command, env=env, stderr=self.errors, start_new_session=True)
        self.pid, self.unread = self.process.pid, b""

    def await_ready(self):
        """Returns what it has printed until then."""
        output = self.process.stdout.fileno()
        while b"ready\n" not in self.unread:
            assert select.select([output], [], [], TIMEOUT_S)[0], "the program hangs"
            more = os.read(output, 1 << 16)
            assert more, (self.process.wait(), self.said())
            self.unread += more
        printed, _, self.unread = self.unread.partition(b"ready\n")
        return printed.decode()

    def send(self, text):
        self.process.stdin.write(text)
        self.process.stdin.flush()

    def ask(self, *commands):
        for command in commands:
            self.send(f"{command}\n")
            self.await_ready()

    def descend(self):
        """Take the pid of the innermost process, for a program that a wrapper has started."""
        while children := Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text().split():
            self.pid = int(children[0])

    def finish(self):
        """End its input."""
        self.process.communicate(timeout=TIMEOUT_S)
        assert self.process.returncode == 0, self.said()

    def said(self):
        """The last that it and its wrapper have written to standard error."""
        self.errors.seek(0)
        return self.errors.read()[-2000:]


@contextlib.contextmanager
def running(*command, env=None):
    """The program must end well, once its input does."""
    program = Program(*command, env=env)
    try:
        program.await_ready()
        yield program
        if program.process.returncode is None:
            program.finish()
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(program.process.pid, signal.SIGKILL)
        program.process.wait()
        program.errors.close()


class Attachment(Trace):
    """A vsperf that has attached. Once that has ended, its file."""

    def __init__(self, target, *options):
        self.monitor = spawn("vsperf", f"/attach:{target}", "/output:out.vsp", *options)
        self.errors = ""
        while "attached to" not in self.errors:
            line = self.monitor.stderr.readline()
            assert line, self.errors
            self.errors += line

    def end(self, number=signal.SIGTERM):
        self.monitor.send_signal(number)
        self.errors += self.monitor.communicate(timeout=TIMEOUT_S)[1]
        assert self.monitor.returncode == 0 and "Sanitizer" not in self.errors, self.errors
        super().__init__()

    def calls(self):
        return calls(self)

    def await_calls(self):
        status = ["vsperfcmd", f"/session:{self.monitor.pid}", "/status"]
        wait_until(lambda: re.search(r"^Calls +[1-9]", run(*status).stdout, re.MULTILINE))


@contextlib.contextmanager
def attached(program, *options, mode="trace", target=None, program_file=None):
    executable = program_file or os.readlink(f"/proc/{program.pid}/exe")
    options = [*mode_options(mode), *unprobed_in(executable), *options]
    attachment = Attachment(target or program.pid, *options)
    try:
        yield attachment
        attachment.end()
    finally:
        attachment.monitor.kill()
        attachment.monitor.wait()


def attach_briefly(pid, *options, mode="trace", duration="10ms"):
    words = [f"/attach:{pid}", f"/duration:{duration}", "/output:out.vsp", *mode_options(mode)]
    return Trace(run_result=run("vsperf", *words, *options))


def lost_calls(trace):
    """A busy machine may cost perf events some records, but never a call."""
    return [text for text in losses(trace) if "of perf events were lost" not in text]


def refusal(pid, *options, wrapper=(), env=None):
    """What vsperf says as it turns a process down. It must leave no file."""
    words = [f"/attach:{pid}", "/duration:10ms", "/output:refused.vsp", *options]
    said = run(*wrapper, "vsperf", *words, status=125, env=env).stderr
    assert not Path("refused.vsp").exists()
    return said


def changed_code_bytes(pid):
    """How many bytes of the program's own code differ from its file."""
    path, changed = os.readlink(f"/proc/{pid}/exe"), 0
    code = rf"^(\w+)-(\w+) r.xp (\w+) .* {re.escape(path)}$"
    spans = re.findall(code, Path(f"/proc/{pid}/maps").read_text(), re.MULTILINE)
    assert spans
    with open(f"/proc/{pid}/mem", "rb", 0) as memory, open(path, "rb") as file:
        for start, end, offset in ([int(field, 16) for field in span] for span in spans):
            ours = os.pread(memory.fileno(), end - start, start)
            theirs = os.pread(file.fileno(), end - start, offset)
            changed += ours != theirs and sum(a != b for a, b in zip(ours, theirs))
    return changed


def footprint(pid):
    """Its mappings, its address space and its resident memory in kB, and its descriptors."""
    return {
        "mappings": Path(f"/proc/{pid}/maps").read_text().count("\n"),
        "size": int(status_of(pid)["VmSize"]),
        "resident": int(status_of(pid)["VmRSS"]),
        "descriptors": len(os.listdir(f"/proc/{pid}/fd")),
    }
