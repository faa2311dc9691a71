"""A real server to profile: Redis on a free loopback port, with its client and load generator.

Debian's build is stripped, but exports its functions, so those have their real names. This module
imports no other of the tests', so that the benchmark can use it too.
"""

from __future__ import annotations

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Iterator

HOST = "127.0.0.1"
TIMEOUT_S = 120
PORT_ATTEMPTS = 5


def has_redis() -> bool:
    return all(map(shutil.which, ("redis-server", "redis-cli", "redis-benchmark")))


def redis_release() -> int:
    said = subprocess.check_output(["redis-server", "--version"], text=True)
    return int(said.partition(" v=")[2].split(".")[0])


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return int(probe.getsockname()[1])


class Redis:
    """process is what was started: the server, or the wrapper that runs it. pid is the server's."""

    def __init__(self, wrapper: tuple[str, ...], options: tuple[str, ...]) -> None:
        self.port = free_port()
        self.pid = 0
        self.log = os.path.abspath(f"redis-{self.port}.log")
        settings = ["--bind", HOST, "--port", str(self.port)]
        settings += ["--save", "", "--enable-debug-command", "local", *options]
        with open(self.log, "w") as log:
            self.process = subprocess.Popen(
                [*wrapper, "redis-server", *settings],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def output(self) -> str:
        """All that the server and its wrapper have printed."""
        with open(self.log, errors="replace") as log:
            return log.read()

    def await_start(self) -> bool:
        """Goes by the log, so that nothing is sent to a port that another process has taken."""
        deadline = time.monotonic() + TIMEOUT_S
        while "Ready to accept connections" not in self.output():
            if self.process.poll() is not None:
                return False
            assert time.monotonic() < deadline, self.output()
            time.sleep(0.01)
        self.pid = int(self.info("process_id"))
        return True

    def command(self, program: str, *words: object) -> list[str]:
        return [program, "-h", HOST, "-p", str(self.port), *map(str, words)]

    def ask(self, *words: object) -> str:
        """The reply to one command, as redis-cli prints it."""
        command = self.command("redis-cli", *words)
        return subprocess.check_output(command, text=True, timeout=TIMEOUT_S).strip()

    def info(self, field: str) -> str:
        lines = self.ask("info", "everything").splitlines()
        return dict(line.split(":", 1) for line in lines if ":" in line)[field]

    def start_load(self, requests: int, *options: object) -> subprocess.Popen[str]:
        """Start redis-benchmark, by default with GET from 8 clients. Give it to rate_of."""
        words = ["--csv", "-c", 8, "-n", requests, *(options or ("-t", "get"))]
        return subprocess.Popen(
            self.command("redis-benchmark", *words),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def load(self, requests: int, *options: object) -> float:
        return rate_of(self.start_load(requests, *options))

    def stop(self) -> int:
        """Shut the server down, and return the exit status of what was started."""
        if self.process.poll() is None:
            self.ask("shutdown", "nosave")
        return self.process.wait(TIMEOUT_S)

    def kill(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


def rate_of(load: subprocess.Popen[str]) -> float:
    """Wait for a load, in which no request may fail. Returns its last test's requests a second."""
    try:
        output, errors = load.communicate(timeout=TIMEOUT_S)
    finally:
        load.kill()
    assert load.returncode == 0 and "rror" not in errors, errors
    return float(output.splitlines()[-1].split(",")[1].strip('"'))


@contextlib.contextmanager
def redis(*wrapper: str, options: tuple[str, ...] = ()) -> Iterator[Redis]:
    """Run a server in the current directory, as in `with redis("vsperf", "/keep:1s") as server`."""
    for _ in range(PORT_ATTEMPTS):
        server = Redis(wrapper, options)
        try:
            if server.await_start():
                yield server
                return
        finally:
            server.kill()
        if "Address already in use" not in server.output():
            break
    raise AssertionError(server.output())
