"""What /allocs costs against heaptrack, and what /locks, /capture and /counter add to a trace."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from figures import Command, Figure, measure
from programs import HERE, LUA, REPEATED, SQLITE, build_stale, record
from recording import Round, rounds_of

JSON = next(workload for workload in REPEATED if workload.key == "json")


def allocs_round(build: Path, work: Path, command: Command) -> Round:
    plain = measure(command, work).wall_s
    peer = measure(["heaptrack", "--output", "peer-heap", *command], work).wall_s
    trace = record(build, work, command).wall_s
    ours = record(build, work, command, "/allocs").wall_s
    limited = record(build, work, command, "/allocs", "/maxoverhead:10").wall_s
    return {
        "whole": ours / peer,
        "limited": limited / peer,
        "added": (ours - trace) / (peer - plain),
        "peer": peer / plain,
    }


def added_round(build: Path, work: Path, option: str, what: str, times: int) -> Round:
    command: Command = ["./measured", what, times]
    without = record(build, work, command).wall_s
    added = record(build, work, command, option).wall_s - without
    return {"ns": added / times * 1e9, "ratio": 1 + added / without}


def measure_figures(build: Path, work: Path, count: int) -> list[Figure]:
    build_stale(work, {"measured": ([HERE / "measured.c"], ["-g", "-pthread"])})
    JSON.compile(work)
    commands: dict[str, Command] = {
        "a loop": ["./measured", "allocate", 3_000_000],
        JSON.name: JSON.command(6),
        SQLITE.name: SQLITE.plain(),
        LUA.name: LUA.plain(),
    }
    figures = []
    for name, command in commands.items():
        got = rounds_of(count, partial(allocs_round, build, work, command))
        figures += [
            Figure(f"/allocs, {name}: run time, x heaptrack's", got["whole"], 1),
            Figure("  with /maxoverhead:10", got["limited"], 1),
            Figure("  time added to a trace, x what heaptrack adds", got["added"], 1),
            Figure("  heaptrack's run time, x the plain run's", got["peer"]),
        ]
    for option, what, times, each in (
        ("/locks", "lock", 30_000_000, "an uncontended lock and unlock"),
        ("/capture:called", "call", 200_000, "a call with a string"),
        ("/counter:page-faults", "call", 10_000_000, "a call"),
    ):
        got = rounds_of(count, partial(added_round, build, work, option, what, times))
        figures.append(Figure(f"{option}: run time, x a plain trace's", got["ratio"]))
        figures.append(Figure(f"  ns added to {each}", got["ns"]))
    return figures
