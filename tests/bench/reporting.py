"""How a report's cost grows with the size of the tree, the number of marks and the slice."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

from figures import UNCACHED, Figure, measure

FUNCTIONS = 1000
FAN_OUT = 8
OPENING = [
    "vsp",
    "module id=1 path=/opt/app",
    *(f"function id={n} module=1 address={n} name=step_{n}" for n in range(1, FUNCTIONS + 1)),
    "process id=1 pid=1 path=/opt/app",
    "thread id=1 process=1 tid=1",
]


def tree_lines(nodes: int) -> Iterator[str]:
    """A full tree with one call at each node, numbered as a heap is."""
    time, stack = 0, [0]
    yield "events thread=1"
    while stack:
        node = stack.pop()
        time += 10 + node * 7919 % 90
        if node < 0:
            yield f"{time} exit"
        else:
            yield f"{time} enter {node % FUNCTIONS + 1}"
            stack += [-1, *range(node * FAN_OUT + 1, min((node + 1) * FAN_OUT + 1, nodes))]


def mark_lines(marks: int) -> Iterator[str]:
    """Each mark has a text of its own, and so each piece has rows of its own."""
    yield from (f'mark time={n * 1000} marker=1 text="item {n}" thread=1' for n in range(marks))
    yield "events thread=1\n0 enter 1"
    for call in range(marks * 10):
        yield f"{call * 100 + 10} enter {call % 4 + 2}\n{call * 100 + 70} exit"
    yield f"{marks * 1000} exit"


def assemble(build: Path, path: Path, lines: Iterator[str]) -> Path:
    text = "\n".join([*OPENING, *lines, "end\n"])
    command = [str(build / "vsptool"), "assemble", "-", f"/output:{path}"]
    subprocess.run(command, input=text, text=True, check=True, stdout=subprocess.DEVNULL)
    return path


def scale_figures(build: Path, work: Path, count: int) -> list[Figure]:
    cases: list[tuple[str, Callable[[int], Iterator[str]], int, list[str]]] = [
        ("2 million nodes", tree_lines, 2_000_000, []),
        ("100,000 marks", mark_lines, 100_000, ["/bymark"]),
    ]
    figures = []
    for name, lines, size, options in cases:
        paths = [assemble(build, work / f"scale{n}.vsp", lines(n)) for n in (size // 10, size)]
        words = ["/summary:calltree", "/output:/dev/null", *options]
        pairs = [
            [measure([build / "vsperfreport", path, *words], work) for path in paths]
            for _ in range(count)
        ]
        figures += [
            Figure(f"{name}: seconds", [large.wall_s for _, large in pairs]),
            Figure("  x a tenth as many", [b.wall_s / a.wall_s for a, b in pairs], at_most=12),
            Figure("  peak MB", [large.peak_mb for _, large in pairs]),
            Figure("  x a tenth as many", [b.peak_mb / a.peak_mb for a, b in pairs], at_most=12),
        ]
    return figures


def slice_figure(build: Path, work: Path, trace: str, count: int) -> Figure:
    command = [*UNCACHED, build / "vsperfreport", trace]
    header = measure([*command, "/summary:header", "/output:-"], work).output
    found = re.search(r'"Duration","(\d+)"', header)
    assert found, header
    window = f"/msfilter:{int(found[1]) // 2}ns,{int(found[1]) // 100}ns"
    shares = [
        100 * measure([*command, window], work).wall_s / measure(command, work).wall_s
        for _ in range(count)
    ]
    return Figure("  a slice of 1%, % of the whole's time", shares, at_most=10)
