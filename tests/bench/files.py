"""How a report's cost grows with the number of files, as from the ranks of an MPI job."""

from __future__ import annotations

import subprocess
from collections.abc import Iterator
from pathlib import Path

from figures import Figure, Usage, measure

FILES = 1000
RANKS_A_HOST = 10
FUNCTIONS = 200
STEPS = 20
OPEN_FILES = 64


def rank_lines(rank: int) -> Iterator[str]:
    """Each step lies between two marks, and calls every function once."""
    step_ns = FUNCTIONS * 100
    yield f"vsp session={rank + 1:032x} boot={rank // RANKS_A_HOST + 1:032x}"
    yield "module id=1 path=/opt/app"
    yield from (f"function id={n} module=1 address={n} name=f{n}" for n in range(1, FUNCTIONS + 1))
    yield f"process id=1 pid={rank + 1} path=/opt/app\nname process=1 text=rank"
    yield f"thread id=1 process=1 tid={rank + 1}"
    for step in range(STEPS):
        yield f"mark time={step * step_ns + 1} marker=1 thread=1"
        yield f"mark time={(step + 1) * step_ns} marker=2 thread=1"
    yield "events thread=1\n0 enter 1"
    for call in range(STEPS * FUNCTIONS):
        yield f"{call * 100 + 10} enter {call % FUNCTIONS + 1}"
        yield f"{call * 100 + 20 + (call + rank) * 7919 % 70} exit"
    yield f"{STEPS * step_ns} exit\nend\n"


def write_rank(build: Path, work: Path, rank: int) -> str:
    name = f"ranks/{rank}.vsp"
    command = [str(build / "vsptool"), "assemble", "-", f"/output:{name}"]
    text = "\n".join(rank_lines(rank))
    subprocess.run(command, input=text, text=True, cwd=work, check=True, stdout=subprocess.DEVNULL)
    return name


def report(build: Path, work: Path, words: list[str]) -> Usage:
    return measure(["prlimit", f"--nofile={OPEN_FILES}", build / "vsperfreport", *words], work)


def files_figures(build: Path, work: Path, count: int) -> list[Figure]:
    (work / "ranks").mkdir(exist_ok=True)
    names = [write_rank(build, work, rank) for rank in range(FILES)]
    cases: dict[str, list[str]] = {
        "the summary": [],
        "sliced by each one's marks": ["/markscope:process", "/startmark:1", "/endmark:2"],
        "every table": ["/summary", "/xml", "/output:/dev/null"],
    }
    figures = []
    for name, options in cases.items():
        pairs = [
            [report(build, work, [*names[:size], *options]) for size in (FILES // 10, FILES)]
            for _ in range(count)
        ]
        figures += [
            Figure(f"{FILES:,} files, {name}: seconds", [large.wall_s for _, large in pairs]),
            Figure("  x a tenth as many", [b.wall_s / a.wall_s for a, b in pairs], at_most=12),
            Figure("  peak MB", [large.peak_mb for _, large in pairs], at_most=100),
        ]
    return figures
