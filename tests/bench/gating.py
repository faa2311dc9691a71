"""How often the recipe of docs/gate.md is right, on Lua unchanged and with a fifth more work.

The budget and the command are read from that page.
"""

from __future__ import annotations

import csv
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections import Counter

from figures import Figure
from plan import Plan
from programs import HERE, PROGRAMS, build_stale

DOCS = HERE.parents[1] / "docs"
TRIALS, QUICK_TRIALS = 50, 5
ROUNDS = {"unchanged": 250, "20% slower": 300}  # about 0.1 s
RIGHT_VERDICTS = {"unchanged": "pass", "20% slower": "fail"}
VERDICTS = {0: "pass", 1: "fail", 4: "too noisy"}
MEDIAN_RUNS = 3


class Project:
    """A directory that is laid out as the page says."""

    def __init__(self, plan: Plan, name: str) -> None:
        page = (DOCS / "gate.md").read_text().partition("### Times")[2]
        self.command = shlex.split(re.findall(r"^\$ (.*)", page, re.MULTILINE)[0])
        script, self.budget, self.option, self.old, self.new = self.command
        self.path = plan.work / f"gate-{ROUNDS[name]}"
        self.environment = {**os.environ, "PATH": f"{plan.build}:{os.environ['PATH']}"}
        for file in script, self.old:
            (self.path / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(DOCS / "examples" / "perf-gate.sh", self.path / script)
        (self.path / self.budget).write_text(re.findall(r"```xml\n(.*?)```", page, re.DOTALL)[0])
        self.compile(self.old, ROUNDS["unchanged"])
        self.compile(self.new, ROUNDS[name])

    def compile(self, program: str, rounds: int) -> None:
        text, count = re.subn(r" : 1\);", f" : {rounds});", (PROGRAMS / "lua_main.c").read_text())
        assert count == 1
        source = self.path / f"{program}.c"
        source.write_text(text)
        build_stale(self.path, {program: ([source], ["-l:liblua5.4.a", "-lm"])})

    def run(self, *command: str) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(
            command,
            cwd=self.path,
            env=self.environment,
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode not in VERDICTS:
            sys.exit(f"{shlex.join(command)} failed:\n{done.stderr}")
        return done

    def growth_percent(self, old: str, new: str) -> float:
        def cpu_ns(path: str) -> int:
            table = self.run("vsperfreport", path, "/summary:function", "/output:-").stdout
            rows = {row["Function Name"]: row for row in csv.DictReader(table.splitlines())}
            return int(rows["main"]["Application Inclusive Time"])

        return 100 * (cpu_ns(new) / cpu_ns(old) - 1)

    def try_recipe(self) -> tuple[str, int, float]:
        """The verdict, the pairs that it took, and the growth in the first of them."""
        verdict = VERDICTS[self.run(*self.command).returncode]
        pairs = len(list(self.path.glob("perf-runs/new*.vsp")))
        return verdict, pairs, self.growth_percent("perf-runs/old1.vsp", "perf-runs/new1.vsp")

    def try_medians(self) -> tuple[str, float]:
        """The same budget under /median, on a baseline and then a few runs."""
        runs = [f"run{number}.vsp" for number in range(MEDIAN_RUNS)]
        self.run("vsperf", "/output:base.vsp", self.option, self.old)
        for path in runs:
            self.run("vsperf", f"/output:{path}", self.option, self.new)
        words = [*runs, "/median", "/baseline:base.vsp", f"/budget:{self.budget}"]
        verdict = VERDICTS[self.run("vsperfreport", *words).returncode]
        return verdict, self.growth_percent("base.vsp", runs[0])


def trial_figures(plan: Plan, name: str) -> list[Figure]:
    project, right = Project(plan, name), RIGHT_VERDICTS[name]
    trials = QUICK_TRIALS if plan.is_quick else TRIALS
    paired, in_turn = [], []
    for _ in range(trials):
        paired.append(project.try_recipe())
        in_turn.append(project.try_medians())
    verdicts = Counter(verdict for verdict, _, _ in paired)
    return [
        Figure(f"{name}, of {trials} trials: {right}", [verdicts[right]], at_least=trials),
        *(Figure(f"  {other}", [verdicts[other]]) for other in VERDICTS.values() if other != right),
        Figure("  pairs that a trial took", [pairs for _, pairs, _ in paired]),
        Figure("  growth in one pair, %", [growth for _, _, growth in paired]),
        Figure(
            f"  in turn, by /median of {MEDIAN_RUNS} runs: {right}",
            [sum(verdict == right for verdict, _ in in_turn)],
        ),
        Figure("  in turn, growth in one run, %", [growth for _, growth in in_turn]),
    ]


def gate_figures(plan: Plan) -> list[Figure]:
    return [figure for name in ROUNDS for figure in trial_figures(plan, name)]
