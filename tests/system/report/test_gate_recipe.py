"""Runs the CI job of docs/gate.md, with the installed perf-gate.sh, on two commits."""

import os
import re
import shutil
import textwrap
from pathlib import Path

import pytest
from support.commands import needs, run
from support.markers import needs_hidden_probes
from support.places import installed
from support.sketches import sketch

pytestmark = pytest.mark.ci_once

PROGRAM = """
__attribute__((noinline)) void sort(void) {{ static volatile int n; n++; }}
int main(void) {{ for (volatile int i = 0; i < {calls}; i++) sort(); }}
"""
# Stands in for vsperf. A program is a list of forged runs, one for each pair.
FORGER = """#!/bin/sh
output=${1#/output:}
echo "$4 $(grep Cpus_allowed_list /proc/self/status | cut -f2) $2 $5" >>started
cp "$(sed -n "$(echo "$output" | tr -dc 0-9)p" "$4")" "$output"
"""


def recipe():
    return installed("gate.md").read_text().partition("### Times")[2]


@pytest.fixture(autouse=True)
def project(isolated):
    Path("ci").mkdir()
    shutil.copy(installed("perf-gate.sh"), "ci")
    Path("perf.xml").write_text(re.search(r"```xml\n(.*?)```", recipe(), re.DOTALL)[1])


def commit(source):
    Path("source").write_text(source)
    run("git", "init", "-q")
    run("git", "add", "source", "Makefile")
    author = ["-c", "user.name=A", "-c", "user.email=a@example.org"]
    run("git", *author, "commit", "-q", "--allow-empty", "-m", "Change")


def job(status, **env):
    """Returns the job's summary."""
    check, publish = map(textwrap.dedent, re.findall(r"run: \|\n((?: {10}.*\n)+)", recipe()))
    assert re.search(r"^\$ (.*)", recipe(), re.MULTILINE)[1] in check
    run("bash", "-ec", check, status=status, env={"MAKEFLAGS": "", **env})
    run("bash", "-ec", publish, env={"GITHUB_STEP_SUMMARY": "summary.md"})
    return Path("summary.md").read_text()


def forge(new_ms):
    """The old build always takes 100 ms. Returns the environment in which the forger records."""
    Path("Makefile").write_text("app: source\n\tcp source app\n")
    for ms in {100, *new_ms}:
        sketch(f"{ms}.vsp", f"main({ms - 1}000000 sort(1000000))")
    commit("100.vsp\n" * 30)
    commit("".join(f"{ms}.vsp\n" for ms in new_ms))
    Path("ci/vsperf").write_text(FORGER)
    Path("ci/vsperf").chmod(0o755)
    return {"PATH": f"{Path('ci').resolve()}:{os.environ['PATH']}"}


def started():
    return [line.split(maxsplit=3) for line in Path("started").read_text().splitlines()]


@pytest.mark.parametrize(
    "new_ms, status, expected, pairs",
    [
        ([100] * 30, 0, "All 2 checks passed", 10),
        ([120] * 30, 1, "in 10 of 10 pairs (likely +20.0% to +20.0%)", 10),
        ([100] * 2 + [120] * 28, 1, "in 18 of 20 pairs", 20),
        ([120] * 5 + [100] * 25, 0, "All 2 checks passed", 30),
        ([100, 120] * 15, 4, "in 15 of 30 pairs, where 22 must agree", 30),
    ],
)
def test_the_job_adds_pairs_until_it_can_tell(new_ms, status, expected, pairs):
    assert expected in job(status, **forge(new_ms))
    core = str(max(os.sched_getaffinity(0)))
    each = [[program, core, "/include:main;sort"] for program in ("./app", "old/app")]
    assert sorted(started()) == sorted(each * pairs)
    assert Path("perf-runs/junit.xml").is_file()


def test_in_turn_each_build_goes_first_as_often_and_gets_its_arguments():
    env = {**forge([100] * 10), "IN_TURN": "1"}
    for program in "a", "b":
        shutil.copy("source", program)
    run("ci/perf-gate.sh", "perf.xml", "@options", "a", "b", "two  words", env=env)
    assert "".join(program for program, *_ in started()) == "abba" * 5
    assert {tuple(words[2:]) for words in started()} == {("@options", "two  words")}


def test_a_program_that_cannot_be_recorded_is_an_error():
    needs("vsperf")
    done = run("ci/perf-gate.sh", "perf.xml", "/include:main", "./gone", "./gone", status=2)
    assert "cannot run ./gone" in done.stderr
    assert "usage" in run("ci/perf-gate.sh", "perf.xml", status=2).stderr


@needs_hidden_probes
def test_the_job_records_real_builds():
    """On calls, since real times would make a test depend on the machine's load."""
    needs("vsperf")
    budget = Path("perf.xml").read_text()
    Path("perf.xml").write_text(re.sub(r'MaxCpuTimeGrowth=".*"', 'MaxCallsGrowth="15%"', budget))
    Path("Makefile").write_text("app: source\n\tcc -x c source -o app\n")
    for calls in 100, 120:
        commit(PROGRAM.format(calls=calls))
    assert 'up 20 (20.0%) from 100, over MaxCallsGrowth="15%" in 10 of 10 pairs' in job(1)
