"""What attaching costs a program: its pause, its speed meanwhile, and its speed afterwards."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from figures import Figure
from flight import growth, output_of, resident_mb
from plan import Plan
from programs import HERE, build_stale, write_functions
from servers import Redis, has_redis, redis

FUNCTIONS = 10000
MOST_PAUSE_MS = 10
MOST_SLOWDOWN = 1.02
TIMINGS = 15
SOAK_ROUNDS = 200
LOAD = (400000, "-t", "get", "-P", 16)
MODES = ("trace", "count", "sample")


class Watcher:
    """A process of pauses.c."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.process = process

    def ask(self, request: str) -> float:
        assert self.process.stdin and self.process.stdout
        self.process.stdin.write(request)
        self.process.stdin.flush()
        return float(self.process.stdout.readline())


@contextlib.contextmanager
def watcher(plan: Plan, threads: int, *wrapper: object) -> Iterator[Watcher]:
    command = [str(word) for word in (*wrapper, plan.work / "pauses", threads)]
    pipe, null = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=null, text=True) as process:
        program = Watcher(process)
        program.ask("g")
        yield program


@contextlib.contextmanager
def attached(plan: Plan, pid: int, mode: str, ending: int = signal.SIGTERM) -> Iterator[None]:
    command = [str(plan.build / "vsperf"), f"/attach:{pid}", f"/mode:{mode}", "/output:/dev/null"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as monitor:
        assert monitor.stderr
        said = monitor.stderr.readline()
        if "attached to" not in said:
            sys.exit(said)
        try:
            yield
        finally:
            monitor.send_signal(ending)
            monitor.communicate()


def compile_watcher(work: Path) -> None:
    source = write_functions(work / "fillers.s", FUNCTIONS)
    build_stale(work, {"pauses": ([HERE / "pauses.c", source], ["-D_GNU_SOURCE", "-pthread"])})


def pause_figures(plan: Plan, threads: int, mode: str) -> list[Figure]:
    """Each round has a new process, which has yet to load the runtime."""
    alone, attaching, detaching = [], [], []
    for _ in range(2 * plan.rounds):
        with watcher(plan, threads) as program:
            time.sleep(0.02)
            program.ask("g")
            time.sleep(0.1)
            alone.append(program.ask("g") * 1000)
            with attached(plan, program.process.pid, mode):
                time.sleep(0.01)
                attaching.append(program.ask("g") * 1000)
            time.sleep(0.1)
            detaching.append(program.ask("g") * 1000)
    name = f"{mode}, {threads} thread{'s' * (threads > 1)}"
    return [
        Figure(f"{name}: longest pause at attach, ms", attaching, at_most=MOST_PAUSE_MS),
        Figure("  at detach", detaching),
        Figure("  left alone", alone),
    ]


def slowdown(program: Watcher, twin: Watcher) -> float:
    """The two take turns, and the least time of each is kept."""
    times = [(program.ask("w"), twin.ask("w")) for _ in range(TIMINGS)]
    return min(ours for ours, _ in times) / min(theirs for _, theirs in times)


def slowdowns(plan: Plan, mode: str, twin: Watcher) -> Iterator[tuple[str, float]]:
    for name, ending in ("detached", signal.SIGTERM), ("killed", signal.SIGKILL):
        with watcher(plan, 0) as program:
            with attached(plan, program.process.pid, mode, ending):
                program.ask("w")
            yield f"attached, then {name}", slowdown(program, twin)
    for name in ("detached", "killed", "left off"):
        options = [f"/mode:{mode}", "/output:/dev/null", *["/globaloff"] * (name == "left off")]
        with watcher(plan, 0, plan.build / "vsperf", *options) as program:
            program.ask("w")
            if name == "detached":
                output_of(plan, "vsperfcmd", f"/session:{program.process.pid}", "/detach")
            elif name == "killed":
                program.process.kill()
            else:
                time.sleep(1.2)
            yield f"started, then {name}", slowdown(program, twin)


def off_figures(plan: Plan, mode: str) -> list[Figure]:
    ratios: dict[str, list[float]] = {}
    for _ in range(min(plan.rounds, 5)):
        with watcher(plan, 0) as twin:
            for name, ratio in slowdowns(plan, mode, twin):
                ratios.setdefault(name, []).append(ratio)
    return [
        Figure(f"{mode}, {name}: time x its own", values, at_most=MOST_SLOWDOWN)
        for name, values in ratios.items()
    ]


def throughput_figures(plan: Plan, server: Redis, twin: Redis) -> list[Figure]:
    ratios: dict[str, list[float]] = {}
    for _ in range(plan.rounds):
        for mode in MODES:
            with attached(plan, server.pid, mode):
                rate = server.load(*LOAD)
            usual = twin.load(*LOAD)
            ratios.setdefault(mode, []).append(rate / usual)
            ratios.setdefault("after a detach", []).append(server.load(*LOAD) / usual)
    names = [*MODES, "after a detach"]
    return [Figure(f"Redis's GETs a second x its own: {name}", ratios[name]) for name in names]


def soak_figures(plan: Plan, server: Redis) -> list[Figure]:
    """The load generator ends at the first request that fails."""
    sizes_mb, seconds = [], []
    with server.start_load(2**31 - 1) as load:
        for turn in range(SOAK_ROUNDS):
            start = time.monotonic()
            with attached(plan, server.pid, MODES[turn % 2]):
                seconds.append(time.monotonic() - start)
                time.sleep(0.02)
            time.sleep(0.02)
            sizes_mb.append(resident_mb(server.pid))
        has_failed = load.poll() is not None
        load.kill()
    if has_failed or int(server.info("total_error_replies")):
        sys.exit("a request failed while Redis was being attached to")
    return [
        Figure(f"{SOAK_ROUNDS} attaches under load: Redis's MB", sizes_mb),
        growth("the server", sizes_mb),
        Figure("  seconds until it is recorded", seconds),
    ]


def attach_figures(plan: Plan) -> list[Figure]:
    if not has_redis():
        sys.exit("redis-server and redis-tools are needed: run ./bootstrap.sh deps")
    compile_watcher(plan.work)
    figures = []
    for mode in ("trace", "count"):
        figures += [*pause_figures(plan, 8, mode), *pause_figures(plan, 1, mode)]
        figures += off_figures(plan, mode)
    os.chdir(plan.work)
    with redis() as server, redis() as twin:
        figures += [*throughput_figures(plan, server, twin), *soak_figures(plan, server)]
    for each in server, twin:
        os.unlink(each.log)
    return figures
