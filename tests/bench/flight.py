"""The flight recorder's memory over a long time, on Redis and on endless threads and processes."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

from figures import Figure
from plan import Plan
from programs import compile_tool
from servers import Redis, has_redis, redis

KEEP_MB = 32
CHURN_KEEP_MB = 4
SNAPSHOTS = 10
# Each round is so many SETs and as many GETs, over few enough keys for the server to stay flat too.
LOAD = (100000, "-t", "set,get", "-r", 10000, "-P", 16)
MOST_GROWTH = 1.05


def resident_mb(pid: int) -> float:
    found = re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    assert found
    return int(found[1]) * 1024 / 1e6


def output_of(plan: Plan, program: str, *words: str) -> str:
    command = [str(plan.build / program), *words]
    return subprocess.check_output(command, stderr=subprocess.STDOUT, text=True)


class Watch:
    """Follows a session for a time, and takes snapshots of it at even intervals."""

    def __init__(self, plan: Plan, monitor: int, seconds: float) -> None:
        self.plan, self.monitor, self.seconds = plan, monitor, seconds
        self.sizes_mb: list[float] = []
        self.snapshots_s: list[float] = []

    def snapshot(self) -> None:
        start = time.monotonic()
        said = output_of(self.plan, "vsperfcmd", f"/session:{self.monitor}", "/snapshot")
        self.snapshots_s.append(time.monotonic() - start)
        path = said.partition(" to ")[2].partition(" ")[0]
        output_of(self.plan, "vsptool", "validate", path)
        os.unlink(path)

    def is_full(self, keep_mb: int) -> bool:
        status = output_of(self.plan, "vsperfcmd", f"/session:{self.monitor}", "/status")
        found = re.search(r"now .* in ([\d.]+) MB", status)
        return found is not None and float(found[1]) > 0.95 * keep_mb

    def follow(self, keep_mb: int, step: Callable[[], None]) -> None:
        """The time begins once the window is full."""
        while not self.is_full(keep_mb):
            step()
        start = time.monotonic()
        while (share := (time.monotonic() - start) / self.seconds) < 1 or len(self.sizes_mb) < 4:
            step()
            self.sizes_mb.append(resident_mb(self.monitor))
            if share * SNAPSHOTS >= len(self.snapshots_s):
                self.snapshot()

    def figures(self, name: str, keep_mb: int) -> list[Figure]:
        return [
            Figure(f"{name}, {self.seconds:.0f} s in {keep_mb} MB: monitor's MB", self.sizes_mb),
            growth("the monitor", self.sizes_mb),
            Figure("  seconds for a snapshot", self.snapshots_s),
        ]


def growth(name: str, sizes_mb: list[float]) -> Figure:
    quarter = len(sizes_mb) // 4
    ratio = max(sizes_mb[-quarter:]) / max(sizes_mb[:quarter])
    return Figure(f"  {name}'s peak, last quarter x first", [ratio], at_most=MOST_GROWTH)


def kept_redis(plan: Plan) -> AbstractContextManager[Redis]:
    options = ["/output:kept.vsp", f"/keep:{KEEP_MB}MB", "/snapshoton:call,10s"]
    return redis(str(plan.build / "vsperf"), *options)


def rate_figures(plan: Plan) -> list[Figure]:
    to_file = redis(str(plan.build / "vsperf"), "/output:file.vsp")
    with redis() as alone, to_file as filed, kept_redis(plan) as kept:
        rounds = [[each.load(*LOAD) for each in (alone, filed, kept)] for _ in range(plan.rounds)]
    return [
        Figure("Redis alone: thousand GETs a second", [a / 1000 for a, _, _ in rounds]),
        Figure("  traced with /keep and /snapshoton, x alone", [c / a for a, _, c in rounds]),
        Figure("  x traced to a file", [c / b for _, b, c in rounds]),
    ]


def redis_figures(plan: Plan) -> list[Figure]:
    server_mb: list[float] = []
    with kept_redis(plan) as server:

        def step() -> None:
            server.load(*LOAD)
            server_mb.append(resident_mb(server.pid))

        watch = Watch(plan, server.process.pid, plan.flight_seconds)
        watch.follow(KEEP_MB, step)
        on_disk = os.path.getsize("kept.vsp")
        server.stop()
    return [
        *watch.figures("Redis", KEEP_MB),
        growth("the server", server_mb[-len(watch.sizes_mb) :]),
        Figure("  bytes in its file before the end", [on_disk]),
    ]


def churn_figures(plan: Plan) -> list[Figure]:
    compile_tool(plan.work, "churn")
    options = ["/output:churn.vsp", f"/keep:{CHURN_KEEP_MB}MB", "/automark:1"]
    command = [str(plan.build / "vsperf"), *options, str(plan.work / "churn")]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as monitor:
        try:
            output_of(plan, "vsperfcmd", f"/session:{monitor.pid}", "/waitstart:60")
            watch = Watch(plan, monitor.pid, plan.flight_seconds / 5)
            watch.follow(CHURN_KEEP_MB, lambda: time.sleep(0.25))
        finally:
            monitor.terminate()
    return watch.figures("short threads", CHURN_KEEP_MB)


def flight_figures(plan: Plan) -> list[Figure]:
    if not has_redis():
        sys.exit("redis-server and redis-tools are needed: run ./bootstrap.sh deps")
    before, place = Path.cwd(), plan.work / "flight"
    place.mkdir(exist_ok=True)
    os.chdir(place)
    try:
        return [*rate_figures(plan), *redis_figures(plan), *churn_figures(plan)]
    finally:
        os.chdir(before)
        shutil.rmtree(place)
