"""How true each mode's times are, and what the mode costs, beside perf and uftrace."""

from __future__ import annotations

import re
import shutil
import statistics
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache

from figures import Figure, Usage, measure
from plan import Plan
from programs import (
    REPEATED,
    REPEATED_FIB,
    REPEATED_LUA,
    Repeated,
    calls_in,
    counted_calls,
    floor_s,
    record,
    reported_s,
)
from shares import (
    Functions,
    Shares,
    differences,
    our_shares,
    perf_shares,
    wrong_percent,
)


@dataclass(frozen=True)
class Mode:
    options: tuple[str, ...]
    # The targets: the points by which the wrong share may exceed perf's against itself, and the
    # run time over the unprofiled one.
    most_points: float | None
    most_time: float | None


MODES = {
    "count": Mode(("/mode:count",), 3, 1.3),
    "sample": Mode(("/mode:sample",), 3, 1.05),
    "maxoverhead": Mode(("/maxoverhead:10",), 5, 1.2),
    "trace": Mode((), None, None),
}
# Every mode on every workload would take half as long again.
TIMER_MODES = {
    "lua": ("count", "sample"),
    "sqlite": ("count", "maxoverhead"),
    "json": ("count", "sample"),
    "zstd": ("count", "maxoverhead"),
}
TIMER_LENGTH = 10
EXPLAINED_FUNCTIONS = 8
PERF_RECORD = [
    "perf",
    "record",
    "-N",
    "-o",
    "perf.data",
    "-e",
    "cpu-clock",
    "--call-graph",
    "dwarf",
]
PERF_REPORT = ["perf", "report", "-i", "perf.data", "--stdio", "--no-inline"]


@dataclass
class Truth:
    """What two runs of perf say of a workload, and what that costs."""

    repeats: int
    functions: Functions
    shares: list[Shares] = field(default_factory=list)
    runs_s: list[float] = field(default_factory=list)
    file_bytes: int = 0
    report_s: float = 0
    summary_s: float = 0

    def floor_percent(self) -> float:
        return wrong_percent(*self.shares)

    def wrong_percent(self, shares: Shares) -> float:
        """Against each run alone, as the floor is. Their sum would be a less noisy reference."""
        return statistics.mean(wrong_percent(shares, true) for true in self.shares)


def closing_s(recording: Usage) -> float:
    """From the end of the program's work to that of the recorder."""
    found = re.search(r"ended at ([\d.]+)", recording.output)
    assert found, recording.output
    return recording.ended_s - float(found[1])


def repeats_for(plan: Plan, workload: Repeated, seconds: float) -> int:
    repeats = 1
    while (used_s := measure(workload.command(repeats), plan.work).cpu_s) < seconds / 8:
        repeats *= 3
    return max(1, round(seconds * repeats / used_s))


@cache
def truth_of(plan: Plan, workload: Repeated) -> Truth:
    work = plan.work
    workload.compile(work)
    repeats = repeats_for(plan, workload, plan.seconds)
    truth = Truth(repeats, Functions(work, workload.program))
    for _ in range(2):
        (work / "perf.data").unlink(missing_ok=True)
        run = measure([*PERF_RECORD, *workload.command(repeats)], work)
        truth.runs_s.append(run.wall_s)
        truth.shares.append(perf_shares(work, truth.functions))
    truth.file_bytes = (work / "perf.data").stat().st_size
    truth.report_s = measure(PERF_REPORT, work).wall_s
    truth.summary_s = closing_s(run) + truth.report_s
    (work / "perf.data").unlink()
    return truth


def judge(plan: Plan, truth: Truth, title: str) -> float:
    """The wrong share of the last recording."""
    shares = our_shares(plan.build, plan.work, truth.functions)
    if plan.explains:
        errors = differences(shares, truth.shares[0])
        print(f"{title}: our share, perf's, and the function", file=sys.stderr)
        for name in sorted(errors, key=lambda name: -abs(errors[name]))[:EXPLAINED_FUNCTIONS]:
            ours, true = shares.get(name, 0), truth.shares[0].get(name, 0)
            print(f"{ours:8.1%}{true:8.1%}  {name[:100]}", file=sys.stderr)
    return truth.wrong_percent(shares)


def sampled_round(plan: Plan, workload: Repeated, mode: str, plain: Usage) -> dict[str, float]:
    build, work, truth = plan.build, plan.work, truth_of(plan, workload)
    options = [*MODES[mode].options, "/sampler:perf"]
    run = record(build, work, workload.command(truth.repeats), *options)
    report = measure([build / "vsperfreport", "out.vsp", "/summary"], work)
    return {
        "wrong": judge(plan, truth, f"{workload.name}, {mode}"),
        "time": run.wall_s / plain.wall_s,
        "cpu": run.cpu_s / plain.cpu_s,
        "total": reported_s(build, work) / plain.wall_s,
        "bytes": truth.file_bytes / (work / "out.vsp").stat().st_size,
        "sooner": truth.summary_s / (closing_s(run) + report.wall_s),
        "report": truth.report_s / report.wall_s,
    }


def wrong_figures(title: str, mode: str, wrong: list[float], truth: Truth) -> list[Figure]:
    points = [percent - truth.floor_percent() for percent in wrong]
    return [
        Figure(f"  {title}: wrong share, %", wrong),
        Figure("    points above perf against perf", points, at_most=MODES[mode].most_points),
    ]


def sampled_figures(mode: str, got: dict[str, list[float]], truth: Truth) -> list[Figure]:
    figures = [
        *wrong_figures(mode, mode, got["wrong"], truth),
        Figure("    run time, x the unprofiled", got["time"], at_most=MODES[mode].most_time),
        Figure("    CPU time with the monitor's, x the same", got["cpu"]),
    ]
    if mode == "maxoverhead":
        total = Figure("    reported total, x the same", got["total"], at_least=0.8, at_most=1.2)
        return [*figures, total]
    return [
        *figures,
        Figure("    x fewer bytes than perf", got["bytes"], at_least=50),
        Figure("    x sooner from its end to the summary", got["sooner"], at_least=10),
        Figure("      the report alone", got["report"]),
    ]


def trace_figures(plan: Plan, workload: Repeated, plain: Usage) -> list[Figure]:
    """One run, since it is several times as long as the others."""
    truth, floor = truth_of(plan, workload), floor_s(plan.work)
    run = record(plan.build, plan.work, workload.command(truth.repeats), *MODES["trace"].options)
    calls = calls_in(run)
    wall, cpu = (run.wall_s - plain.wall_s) / calls, (run.cpu_s - plain.cpu_s) / calls
    figures = [
        Figure("  trace: wrong share, %", [judge(plan, truth, f"{workload.name}, trace")]),
        Figure("    million calls", [calls / 1e6]),
        Figure("    run time, x the unprofiled", [run.wall_s / plain.wall_s]),
        Figure("    the floor: two ordered clock reads, ns", [floor * 1e9]),
        Figure("    added wall time a call, x the floor", [wall / floor], at_most=1.2),
        Figure("    added CPU time a call, x the floor", [cpu / floor], at_most=2),
    ]
    return figures if plan.is_quick else figures + uftrace_figures(plan, workload)


def uftrace_figures(plan: Plan, workload: Repeated) -> list[Figure]:
    """A fiftieth of the run, since the whole would fill gigabytes."""
    work, truth = plan.work, truth_of(plan, workload)
    command = workload.command(max(1, truth.repeats // 50))
    plain = measure(command, work)
    shutil.rmtree(work / "uftrace.data", ignore_errors=True)
    run = measure(["uftrace", "record", "-P.", "--no-event", *command], work)
    shutil.rmtree(work / "uftrace.data")
    return [Figure("  uftrace: run time, x the unprofiled", [run.wall_s / plain.wall_s])]


def workload_figures(plan: Plan, workload: Repeated) -> list[Figure]:
    truth, modes = truth_of(plan, workload), plan.modes or tuple(MODES)
    got: dict[str, dict[str, list[float]]] = {m: defaultdict(list) for m in modes if m != "trace"}
    for mode in modes:  # caches the plan of probes
        record(plan.build, plan.work, workload.command(1), *MODES[mode].options)
    plains = []
    for _ in range(plan.rounds):
        plains.append(measure(workload.command(truth.repeats), plan.work))
        for mode, values in got.items():
            for key, value in sampled_round(plan, workload, mode, plains[-1]).items():
                values[key].append(value)
    return [
        Figure(f"{workload.name}: seconds unprofiled", [plain.wall_s for plain in plains]),
        Figure("  perf against perf: wrong share, %", [truth.floor_percent()]),
        Figure(
            "    run time, x the unprofiled", [run_s / plains[0].wall_s for run_s in truth.runs_s]
        ),
        Figure("    MB", [truth.file_bytes / 1e6]),
        Figure("    seconds from its end to the summary", [truth.summary_s]),
        *(
            figure
            for mode, values in got.items()
            for figure in sampled_figures(mode, values, truth)
        ),
        *(trace_figures(plan, workload, plains[-1]) if "trace" in modes else []),
    ]


def mode_figures(plan: Plan) -> list[Figure]:
    return [figure for each in plan.chosen(REPEATED) for figure in workload_figures(plan, each)]


def timer_figures(plan: Plan) -> list[Figure]:
    figures = []
    for workload in plan.chosen(REPEATED):
        truth = truth_of(plan, workload)
        command = workload.command(truth.repeats * TIMER_LENGTH)
        title = f"{workload.name}, perf against perf: wrong share, %"
        figures.append(Figure(title, [truth.floor_percent()]))
        for mode in plan.modes or TIMER_MODES[workload.key]:
            if mode != "trace":
                record(plan.build, plan.work, command, *MODES[mode].options, "/sampler:timer")
                wrong = judge(plan, truth, f"{workload.name}, {mode}, timer")
                figures += wrong_figures(f"{mode}, with the timer", mode, [wrong], truth)
    return figures


def counting_ns(plan: Plan, workload: Repeated, repeats: int, manner: str) -> float:
    """The CPU time that counting adds to a call."""
    command = workload.command(repeats, manner)
    plain = measure(command, plan.work)
    run = record(plan.build, plan.work, command, *MODES["count"].options)
    return (run.cpu_s - plain.cpu_s) * 1e9 / counted_calls(plan.build, plan.work)


def thread_figures(plan: Plan) -> list[Figure]:
    """Both threads call the same functions. The same cost is taken to mean within a tenth."""
    figures = []
    for workload in plan.chosen([REPEATED_FIB, REPEATED_LUA]):
        workload.compile(plan.work)
        repeats = repeats_for(plan, workload, plan.seconds / 6)
        record(plan.build, plan.work, workload.command(1), *MODES["count"].options)
        rounds = [
            [counting_ns(plan, workload, repeats, manner) for manner in ("straight", "pair")]
            for _ in range(plan.rounds)
        ]
        figures += [
            Figure(f"{workload.name}, count: added CPU ns a call", [one for one, _ in rounds]),
            Figure("  with two busy threads", [two for _, two in rounds]),
            Figure("    x that with one", [two / one for one, two in rounds], at_most=1.1),
        ]
    return figures
