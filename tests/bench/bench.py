"""make bench: vsperf beside perf, uftrace and the floor, in interleaved runs.

Each figure is a ratio within one round, and the median over the rounds, since a machine's speed
drifts. The exit status is 1 if a target is missed.
"""

from __future__ import annotations

import argparse
import os
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from asking import question_figures
from attaching import attach_figures
from browsing import browser_figures
from figures import Figure
from files import files_figures
from flight import flight_figures
from gating import gate_figures
from instructions import check_valgrind, instruction_figures
from loading import loading_figures
from managed import managed_figures
from measures import measure_figures
from modes import MODES, mode_figures, thread_figures, timer_figures
from plan import Plan
from programs import DUKTAPE, REPEATED, REPEATED_FIB, compile_programs, compile_tool
from recording import billion_figures, cost_figures, edge_figures
from reporting import scale_figures
from specs import spec_figures


class Section(NamedTuple):
    figures: Callable[[Plan], list[Figure]]
    summary: str


def fixed(figures: Callable[[Path, Path, int], list[Figure]], summary: str) -> Section:
    """A section whose workloads and their lengths cannot be chosen."""

    def run(plan: Plan) -> list[Figure]:
        compile_programs(plan.work)
        return figures(plan.build, plan.work, plan.rounds)

    return Section(run, summary)


SECTIONS = {
    "modes": Section(mode_figures, "each mode's wrong share of time, run time and bytes"),
    "timer": Section(timer_figures, "the wrong share with the timer, in runs ten times as long"),
    "threads": Section(thread_figures, "counting in two busy threads, against one"),
    "instructions": Section(instruction_figures, "of the probe, the counter and the monitor"),
    "cost": fixed(cost_figures, "a traced call, with binary probes and with hooks"),
    "edges": fixed(edge_figures, "tracing threads, collection off, starting, short functions"),
    "billion": fixed(billion_figures, "recording and reporting a billion calls"),
    "questions": fixed(question_figures, "each report against the summary, and those of cc1plus"),
    "scale": fixed(scale_figures, "reports of large trees and of many marks"),
    "files": fixed(files_figures, "reports of many files"),
    "specs": fixed(spec_figures, "thousands of FuncSpecs and budget rules, on cc1plus"),
    "loading": fixed(loading_figures, "thousands of libraries, and the runtime's address space"),
    "managed": fixed(managed_figures, "a traced call in Python, .NET and Mono"),
    "measures": fixed(measure_figures, "/allocs against heaptrack; /locks, /capture and /counter"),
    "browser": fixed(browser_figures, "vsperftui"),
    "gate": Section(
        gate_figures, "the verdicts of docs/gate.md's recipe, in 50 trials of each kind"
    ),
    "attach": Section(attach_figures, "the pause at an attach, and speed during and after it"),
    "flight": Section(flight_figures, "the flight recorder's memory over ten minutes, on Redis"),
}
QUICK_SECTIONS = ["modes", "threads", "instructions"]
EXAMPLES = """
--workload, --mode and --seconds apply to the first four. For example:
  make bench BENCH_FLAGS=--quick
  make bench BENCH_FLAGS='--only modes --workload lua --mode count --explain'
  make bench BENCH_FLAGS='--only instructions --mode trace --valgrind /opt/bin/valgrind'"""


def parse_arguments() -> argparse.Namespace:
    sections = "".join(f"  {name:<14}{section.summary}\n" for name, section in SECTIONS.items())
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog=f"sections:\n{sections}{EXAMPLES}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("build", type=Path, help="the directory that holds vsperf")
    for option, choices in (
        ("only", list(SECTIONS)),
        ("workload", [workload.key for workload in (*REPEATED, REPEATED_FIB)]),
        ("mode", list(MODES)),
    ):
        text = f"any of {', '.join(choices)}; can be repeated"
        parser.add_argument(
            f"--{option}", action="append", default=[], choices=choices, metavar="NAME", help=text
        )
    parser.add_argument(
        "--quick",
        action="store_true",
        help=f"about a minute, for tuning: one round of {', '.join(QUICK_SECTIONS)}, in runs of "
        "0.6 s, whose wrong shares are higher",
    )
    parser.add_argument("--rounds", type=int, help="by default 7")
    parser.add_argument("--seconds", type=float, help="of an unprofiled run; by default 2.5")
    parser.add_argument(
        "--flight-seconds", type=float, help="of flight recording; by default 600, or 20 if quick"
    )
    parser.add_argument(
        "--explain", action="store_true", help="list the functions whose shares are most wrong"
    )
    parser.add_argument(
        "--valgrind",
        default=os.environ.get("VALGRIND", "valgrind"),
        metavar="PROGRAM",
        help="3.21 or later; by default $VALGRIND, or else valgrind",
    )
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    has_rivals = all(map(shutil.which, ("perf", "uftrace"))) and DUKTAPE.exists()
    if not has_rivals and not (arguments.only and {*arguments.only} <= {"attach", "flight"}):
        sys.exit("perf, uftrace and duktape-dev are needed: run ./bootstrap.sh deps")
    build = arguments.build.resolve()
    plan = Plan(
        build=build,
        work=build / "bench-work",
        rounds=arguments.rounds or (1 if arguments.quick else 7),
        seconds=arguments.seconds or (0.6 if arguments.quick else 2.5),
        flight_seconds=arguments.flight_seconds or (20 if arguments.quick else 600),
        workloads=tuple(arguments.workload),
        modes=tuple(arguments.mode),
        valgrind=arguments.valgrind,
        is_quick=arguments.quick,
        explains=arguments.explain,
    )
    plan.work.mkdir(exist_ok=True)
    os.environ["XDG_CACHE_HOME"] = str(plan.work / "cache")
    names = arguments.only or (QUICK_SECTIONS if plan.is_quick else list(SECTIONS))
    if "instructions" in names:
        check_valgrind(plan)
    compile_tool(plan.work, "floor")
    print(f"{'':<50}{'median':>8}  {'range':<18}target", flush=True)
    is_met = True
    for name in names:
        start = time.monotonic()
        figures = SECTIONS[name].figures(plan)
        print(f"== {name}, in {time.monotonic() - start:.0f} s", *figures, sep="\n", flush=True)
        is_met &= all(figure.is_met() for figure in figures)
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
