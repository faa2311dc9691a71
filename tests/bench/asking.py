"""What each question about a trace costs: the first, a later one, and one about a huge tree."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from browsing import Browser, first_screen_s
from figures import UNCACHED, Command, Figure, measure
from programs import LUA, SQLITE, record
from specs import cc1plus_commands

QUESTIONS: list[Command] = [
    ["/functions"],
    ["/slowest:*"],
    ["/summary:function", "/output:/dev/null"],
    ["/callers:main"],
    ["/tree"],
]


def first_figures(build: Path, work: Path, count: int, name: str) -> list[Figure]:
    report = [*UNCACHED, build / "vsperfreport", "out.vsp"]
    return [
        Figure(
            f"{name}, {words[0]}: x the summary",
            [
                measure([*report, *words], work).cpu_s / measure(report, work).cpu_s
                for _ in range(count)
            ],
            at_most=1.5,
        )
        for words in QUESTIONS
    ]


def later_figures(build: Path, work: Path, count: int, summary_s: float) -> list[Figure]:
    """Of out.vsp, which is large enough to be cached. summary_s is that of a summary alone."""
    report: Command = [build / "vsperfreport", "out.vsp"]
    shutil.rmtree(Path(os.environ["XDG_CACHE_HOME"]) / "vsperf", ignore_errors=True)
    first = measure([*report, "/functions"], work)
    browser: Command = [build / "vsperftui", "out.vsp"]
    questions: list[Command] = [["/summary"], *QUESTIONS]
    return [
        Figure("  a first /functions, x the summary alone", [first.wall_s / summary_s], 1.5),
        *(
            Figure(
                f"  then {words[0]}, seconds",
                [measure([*report, *words], work).wall_s for _ in range(count)],
                at_most=0.2,
            )
            for words in questions
        ),
        Figure(
            "  then the browser's first screen, seconds",
            [first_screen_s(browser, b"Hot path", work) for _ in range(count)],
            at_most=0.2,
        ),
    ]


def browser_usage(build: Path, work: Path) -> tuple[float, float]:
    """Seconds until the first screen, and the peak in MB by then."""
    browser = Browser([*UNCACHED, build / "vsperftui", "out.vsp"], work)
    usage = browser.seconds_until(b"Hot path"), browser.peak_mb()
    browser.close()
    return usage


def compile_figures(build: Path, work: Path, count: int) -> list[Figure]:
    record(build, work, cc1plus_commands(work)[1])
    report = [*UNCACHED, build / "vsperfreport", "out.vsp"]
    usages = {}
    for words in [["/summary"], *QUESTIONS]:
        runs = [measure([*report, *words], work) for _ in range(count)]
        usages[words[0]] = [(each.wall_s, each.peak_mb) for each in runs]
    usages["the browser"] = [browser_usage(build, work) for _ in range(count)]
    return [
        figure
        for name, pairs in usages.items()
        for figure in (
            Figure(f"a compile by cc1plus, {name}: seconds", [s for s, _ in pairs], at_most=2),
            Figure("  peak MB", [mb for _, mb in pairs], at_most=150),
        )
    ]


def question_figures(build: Path, work: Path, count: int) -> list[Figure]:
    figures = []
    for workload in LUA, SQLITE:
        record(build, work, workload.probed())
        figures += first_figures(build, work, count, workload.name)
    return [*figures, *compile_figures(build, work, count)]
