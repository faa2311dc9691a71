"""What it costs to record real programs and to summarise them, and how true the times are."""

from __future__ import annotations

import re
import shutil
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from asking import later_figures
from figures import UNCACHED, Command, Figure, Usage, measure
from programs import (
    DUKTAPE_HOOKS,
    FIB,
    FIB_HOOKS,
    LUA,
    SQLITE,
    Workload,
    calls_in,
    floor_s,
    record,
    reported_s,
    table,
)
from reporting import slice_figure

Round = dict[str, float]
FIB_37_CALLS = 2 * 39088169 - 1


def rounds_of(count: int, one_round: Callable[[], Round]) -> dict[str, list[float]]:
    rounds = [one_round() for _ in range(count)]
    return {key: [each[key] for each in rounds] for key in rounds[0]}


def peer_record(command: Command, work: Path) -> Usage:
    shutil.rmtree(work / "uftrace.data", ignore_errors=True)
    return measure(command, work)


def our_round(build: Path, work: Path, workload: Workload) -> Round:
    floor = floor_s(work)
    plain = measure(workload.plain(), work)
    ours = record(build, work, workload.probed())
    report = measure([build / "vsperfreport", "out.vsp", "/summary"], work)
    calls = calls_in(ours)
    return {
        "calls": calls / 1e6,
        "floor": floor * 1e9,
        "plain": plain.wall_s,
        "wall": (ours.wall_s - plain.wall_s) / calls / floor,
        "cpu": (ours.cpu_s - plain.cpu_s) / calls / floor,
        "bytes": (work / "out.vsp").stat().st_size / calls,
        "error": (reported_s(build, work) - plain.wall_s) / calls / floor,
        "report": report.wall_s,
        "rate": calls / report.wall_s / 1e6,
        "memory": report.peak_mb,
    }


def round_with_peer(build: Path, work: Path, workload: Workload) -> Round:
    ours = our_round(build, work, workload)
    peer = peer_record(workload.under_uftrace(), work)
    wall = (peer.wall_s - ours["plain"]) / (ours["calls"] * ours["floor"] / 1000)
    result = {**ours, "peer wall": wall, "under": wall / ours["wall"]}
    if workload is LUA:
        result["speed-up"] = measure(["uftrace", "report"], work).wall_s / ours["report"]
    shutil.rmtree(work / "uftrace.data")
    return result


def most_bytes(build: Path, work: Path) -> float:
    """By whether the times in the last trace go in steps of 10 ns."""
    text = measure(
        [build / "vsperfreport", "out.vsp", "/calltrace", "/endtime:200", "/output:-"], work
    )
    times = re.findall(r'^"Exit",(\d+),', text.output, re.MULTILINE)
    return 0.6 if all(time.endswith("0") for time in times) else 1.3


def cost_figures(build: Path, work: Path, count: int) -> list[Figure]:
    record(build, work, ["./fib", 15])
    size = most_bytes(build, work)
    figures = []
    for workload in FIB, LUA, SQLITE, FIB_HOOKS, DUKTAPE_HOOKS:
        got = rounds_of(count, partial(round_with_peer, build, work, workload))
        hooks = workload.has_hooks
        figures += [
            Figure(
                f"{workload.name}, {'hooks' if hooks else 'binary probes'}: million calls",
                got["calls"],
            ),
            Figure("  the floor: two ordered clock reads, ns", got["floor"]),
            Figure(
                "  added wall time a call, x the floor", got["wall"], at_most=1.4 if hooks else 1.2
            ),
            Figure("    uftrace", got["peer wall"]),
            Figure("    x under uftrace", got["under"], at_least=None if hooks else 4),
            Figure("  added CPU time a call, x the floor", got["cpu"], at_most=2),
            Figure("  bytes a call", got["bytes"], at_most=size),
            Figure(
                "  reported less true, a call, x the floor",
                got["error"],
                at_least=-0.25,
                at_most=0.25,
            ),
            Figure("  /summary, million calls a second", got["rate"]),
            Figure("    peak MB", got["memory"], at_most=100),
        ]
        if "speed-up" in got:
            figures.append(Figure("    x as fast as uftrace report", got["speed-up"], at_least=30))
    return figures


def edge_round(build: Path, work: Path) -> Round:
    floor, pair = floor_s(work), replace(FIB, arguments=[34, 2])
    plain, ours = measure(pair.plain(), work), record(build, work, pair.probed())
    each_s = calls_in(ours) / 2 * floor
    result = {"threads": (ours.wall_s - plain.wall_s) / each_s}
    plain = measure(["./fib", 37], work)
    for key, program in ("off", "./fib"), ("off, hooks", "./fib-hooks"):
        off = record(build, work, [program, 37], "/globaloff")
        result[key] = (off.wall_s - plain.wall_s) / FIB_37_CALLS / floor
    ours, peer = (
        record(build, work, ["./nothing"]),
        peer_record(["uftrace", "record", "-P.", "./nothing"], work),
    )
    result.update({"nothing": ours.wall_s / peer.wall_s, "nothing, ms": ours.wall_s * 1000})
    shutil.rmtree(work / "cache" / "vsperf", ignore_errors=True)
    ours, peer = (
        record(build, work, ["./many"]),
        peer_record(["uftrace", "record", "-P.", "./many"], work),
    )
    result["planning"] = ours.wall_s / peer.wall_s
    for program in "known", "known-hooks":
        known = re.findall(r"(takes_\w+) (\d+)", record(build, work, [f"./{program}"]).output)
        rows = {row["Function Name"]: row for row in table(build, work, "function")}
        errors = [int(rows[name]["Elapsed Inclusive Time"]) / int(ns) - 1 for name, ns in known]
        result[program] = 100 * max(abs(error) for error in errors)
    return result


def edge_figures(build: Path, work: Path, count: int) -> list[Figure]:
    got = rounds_of(count, partial(edge_round, build, work))
    return [
        Figure("two busy threads, a call of each, x the floor", got["threads"], at_most=2),
        Figure("collection off, a call, x the floor", got["off"], at_most=0.4),
        Figure("  with hooks", got["off, hooks"], at_most=0.4),
        Figure("a program that does nothing, ms", got["nothing, ms"]),
        Figure("  x uftrace's time", got["nothing"], at_most=1),
        Figure("planning 50,000 functions, x uftrace's time", got["planning"], at_most=1),
        Figure("functions of 2 to 50 us, worst error, %", got["known"], at_most=5),
        Figure("  with hooks", got["known-hooks"], at_most=5),
    ]


def billion_figures(build: Path, work: Path, count: int) -> list[Figure]:
    """One long run, between short ones. The same cost is taken to mean within a tenth."""
    workload = replace(LUA, arguments=[370 * 48])
    short = [our_round(build, work, LUA) for _ in range(3)]
    floor, plain = floor_s(work), measure(workload.plain(), work)
    ours = record(build, work, workload.probed())
    report = measure([*UNCACHED, build / "vsperfreport", "out.vsp", "/summary"], work)
    calls, sliced = calls_in(ours), slice_figure(build, work, "out.vsp", min(count, 3))
    later = later_figures(build, work, count, report.wall_s)
    short += [our_round(build, work, LUA) for _ in range(3)]
    wall, rate = (ours.wall_s - plain.wall_s) / calls / floor, calls / report.wall_s / 1e6
    return [
        Figure("Lua, at length: million calls", [calls / 1e6], at_least=1000),
        Figure(
            "  recording a call, x that of 20 million",
            [wall / r["wall"] for r in short],
            at_most=1.1,
        ),
        Figure(
            "  reporting a call, x that of 20 million",
            [r["rate"] / rate for r in short],
            at_most=1.1,
        ),
        Figure("  monitor, peak MB", [ours.peak_mb], at_most=100),
        Figure("  /summary, peak MB", [report.peak_mb], at_most=100),
        sliced,
        *later,
    ]
