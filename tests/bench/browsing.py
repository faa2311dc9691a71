"""How soon the browser shows its first screen, and how soon it answers a key."""

from __future__ import annotations

import fcntl
import os
import pty
import select
import shutil
import struct
import subprocess
import sys
import termios
import time
from pathlib import Path

from figures import Command, Figure, measure
from programs import LUA, calls_in, record
from reporting import assemble, tree_lines

FRAME_MS = 16.7
QUIET_S = 0.25
NODES = 1_000_000

# Typed in this order. Each key is timed until the last byte of its answer.
KEYS = {
    "moving": ["\x1bOF", "k", "\x1b[5~", "\x1bOH", "\x1b[6~", "j"],
    "folding": ["C", "H", "E", "-", "+"],
    "sorting": ["s", "S", "t", "t"],
    "searching": ["/", "9", "9", "9", "\r", "n", "N"],
    "filtering": ["\\", "7", "7", "\x15", "\r"],
}


class Browser:
    def __init__(self, command: Command, work: Path) -> None:
        self.fd, child = pty.openpty()
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("4H", 50, 160, 0, 0))
        words = ["setsid", "--ctty", "env", "TERM=xterm-256color", "LC_ALL=C.UTF-8", *command]
        self.start = time.perf_counter()
        self.process = subprocess.Popen(
            [str(word) for word in words], cwd=work, stdin=child, stdout=child, stderr=child
        )
        os.close(child)

    def seconds_until(self, text: bytes) -> float:
        output = b""
        while text not in output:
            try:
                output = output[-100:] + os.read(self.fd, 1 << 16)
            except OSError:
                sys.exit(f"{self.process.args!r} ended early: {output!r}")
        return time.perf_counter() - self.start

    def answer_ms(self, key: str) -> float:
        start = last = time.perf_counter()
        os.write(self.fd, key.encode())
        while select.select([self.fd], [], [], 5 if last == start else QUIET_S)[0]:
            os.read(self.fd, 1 << 16)
            last = time.perf_counter()
        if last == start:
            sys.exit(f"the key {key!r} changed nothing on the screen")
        return (last - start) * 1000

    def peak_mb(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) / 1000

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.fd)


def first_screen_s(command: Command, text: bytes, work: Path) -> float:
    browser = Browser(command, work)
    seconds = browser.seconds_until(text)
    browser.close()
    return seconds


def opening_figures(build: Path, work: Path, count: int) -> list[Figure]:
    calls = calls_in(record(build, work, LUA.probed()))
    measure(LUA.under_uftrace(), work)
    pairs = [
        (
            first_screen_s([build / "vsperftui", "out.vsp"], b"Hot path", work),
            first_screen_s(["uftrace", "tui"], b"TOTAL TIME", work),
        )
        for _ in range(count)
    ]
    (work / "out.vsp").unlink()
    shutil.rmtree(work / "uftrace.data")
    return [
        Figure("vsperftui, Lua: million calls", [calls / 1e6], at_least=20),
        Figure("first screen, seconds", [ours for ours, _ in pairs]),
        Figure("  x as soon as uftrace tui", [peer / ours for ours, peer in pairs], at_least=15),
    ]


def key_figures(build: Path, work: Path, count: int) -> list[Figure]:
    path = assemble(build, work / "browsed.vsp", tree_lines(NODES))
    slowest: dict[str, list[float]] = {kind: [] for kind in KEYS}
    loading = []
    for _ in range(count):
        browser = Browser([build / "vsperftui", path], work)
        browser.seconds_until(b"Hot path")
        os.write(browser.fd, b"2")
        loading.append(browser.seconds_until(b"call tree"))
        browser.answer_ms("E")
        for kind, keys in KEYS.items():
            slowest[kind].append(max(browser.answer_ms(key) for key in keys))
        browser.close()
    return [
        Figure("a tree of a million nodes: seconds to open", loading),
        *(
            Figure(f"  slowest key in {kind}, ms", values, at_most=FRAME_MS)
            for kind, values in slowest.items()
        ),
    ]


def browser_figures(build: Path, work: Path, count: int) -> list[Figure]:
    return [*opening_figures(build, work, count), *key_figures(build, work, count)]
