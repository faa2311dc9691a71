"""The instructions that a call costs the program and the monitor."""

from __future__ import annotations

import re
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

from figures import Figure, measure
from plan import Plan
from programs import (
    HERE,
    REPEATED_FIB,
    REPEATED_LUA,
    Repeated,
    calls_in,
    compile_tool,
    record,
    repeated,
)

PARTS = {
    "probe": "binary probe",
    "loop": "monitor's loop",
    "own": "monitor less compressor",
    "whole": "whole monitor",
}
# vsperf 0.1.0, built by gcc 12 with -O2 and ISA-L.
RELEASE = {
    "fib": {"probe": 98.0, "loop": 127.1, "own": 142.2, "whole": 216},
    "lua": {"probe": 91.04, "loop": 132.0, "own": 148.3, "whole": 209},
}
# A third fewer.
MOST_OF_RELEASE = {"probe": 0.667, "loop": 0.667}

STEPPED = {
    "fib": replace(REPEATED_FIB, arguments=(12,)),
    "lua": repeated("Lua", HERE / "small_lua.c", "-no-pie -l:liblua5.4.a -lm"),
}
# A run is about 60,000 calls, which fill a small part of a thread's buffer.
PACED = [replace(REPEATED_FIB, arguments=(22,)), replace(REPEATED_LUA, arguments=(1,))]
FEW_RUNS, MANY_RUNS = 4, 24
LOOP_SOURCE = "/nesting.c"
COMPRESSORS = ("/libisal.so", "/libz.so")
# The first to know pidfd_open, by which the monitor watches a process.
OLDEST_VALGRIND = (3, 21)


def steps_of_a_run(plan: Plan, workload: Repeated, recorder: list[object]) -> int:
    """The least of three, since a probe takes its slow path once in some thousands of calls."""
    output = measure(["./steps", *recorder, *workload.command(3, "stepped")], plan.work).output
    return min(map(int, re.findall(r"^(\d+) instructions$", output, re.MULTILINE)))


def added_instructions(plan: Plan, workload: Repeated, modes: list[str]) -> dict[str, float]:
    """What each mode adds to a call in the program's own thread."""
    workload.compile(plan.work)
    before, after = (
        calls_in(record(plan.build, plan.work, workload.command(runs)))
        for runs in (FEW_RUNS, FEW_RUNS + 1)
    )
    plain = steps_of_a_run(plan, workload, [])
    vsperf: list[object] = [plan.build / "vsperf", "/output:out.vsp"]
    # A trace is asked for by default, so that a release without modes can be measured.
    options: dict[str, list[str]] = {"trace": [], "count": ["/mode:count"]}
    return {
        mode: (steps_of_a_run(plan, workload, [*vsperf, *options[mode]]) - plain) / (after - before)
        for mode in modes
    }


def read_callgrind(path: Path) -> dict[str, int]:
    """The instructions of each part. The loop's include what is inlined in its functions."""
    costs: Counter[tuple[str, str]] = Counter()
    in_loop = set()
    module = function = file = previous = ""
    for line in path.read_text(errors="replace").splitlines():
        if line.startswith("ob="):
            module = line
        elif line.startswith(("fl=", "fi=", "fe=")):
            file = line
        elif line.startswith("fn="):
            function = line
        elif line[:1].isdigit() and not previous.startswith("calls="):
            costs[module, function] += int(line.split()[1])
            if file.endswith(LOOP_SOURCE):
                in_loop.add((module, function))
        previous = line
    assert in_loop, f"{LOOP_SOURCE} is not in {path}: vsperf must be built with -g"
    return {
        "loop": sum(costs[key] for key in in_loop),
        "own": sum(n for key, n in costs.items() if not any(c in key[0] for c in COMPRESSORS)),
        "whole": sum(costs.values()),
    }


def monitor_run(plan: Plan, workload: Repeated, runs: int) -> tuple[int, dict[str, int]]:
    """Calls, and the monitor's instructions. The program runs natively."""
    profile = plan.work / f"callgrind.{workload.key}"
    callgrind = [plan.valgrind, "--tool=callgrind", f"--callgrind-out-file={profile}"]
    callgrind += ["--compress-strings=no", "--compress-pos=no"]
    vsperf = [plan.build / "vsperf", "/output:out.vsp"]
    run = measure([*callgrind, *vsperf, *workload.command(runs, "paced")], plan.work)
    return calls_in(run), read_callgrind(profile)


def monitor_instructions(plan: Plan, workload: Repeated) -> dict[str, float]:
    """The difference of two lengths leaves out starting and closing."""
    record(plan.build, plan.work, workload.command(1))  # caches the plan of probes
    few_calls, few = monitor_run(plan, workload, FEW_RUNS)
    many_calls, many = monitor_run(plan, workload, MANY_RUNS)
    return {part: (many[part] - few[part]) / (many_calls - few_calls) for part in many}


def check_valgrind(plan: Plan) -> None:
    version = measure([plan.valgrind, "--version"], plan.work).output
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_VALGRIND:
        sys.exit(
            f"{version.strip()} cannot run the monitor. Give --valgrind a newer one, as from\n"
            "  micromamba create --prefix DIRECTORY -c conda-forge valgrind"
        )


def instruction_figures(plan: Plan) -> list[Figure]:
    modes = [mode for mode in ("trace", "count") if mode in plan.modes or not plan.modes]
    compile_tool(plan.work, "steps")
    figures = []
    for workload in plan.chosen(PACED):
        workload.compile(plan.work)
        added = added_instructions(plan, STEPPED[workload.key], modes)
        title = f"{workload.name}, instructions a call:"
        if "count" in added:
            figures.append(Figure(f"{title} counter", [added["count"]]))
        if "trace" not in added:
            continue
        for part, count in {
            "probe": added["trace"],
            **monitor_instructions(plan, workload),
        }.items():
            ratio = count / RELEASE[workload.key][part]
            figures += [
                Figure(f"{title} {PARTS[part]}", [count]),
                Figure("  x release 0.1.0", [ratio], at_most=MOST_OF_RELEASE.get(part)),
            ]
    return figures
