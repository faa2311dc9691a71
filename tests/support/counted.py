"""Records in the modes that count calls and sample stacks, and reads what those add to a file."""

import functools
import os
import re
import tempfile
from collections import Counter
from pathlib import Path

import pytest

from .commands import run
from .cpus import MACHINE
from .recordings import record

needs_samples = pytest.mark.skipif(
    MACHINE == "portable", reason="the portable build takes no samples"
)
both_samplers = pytest.mark.parametrize("sampler", ["perf", "timer"])
both_probes = pytest.mark.parametrize("mode", ["trace", "count"])
both_modes = pytest.mark.parametrize("mode", ["count", "sample"])
# As options. The last has the runtime take signals too.
every_mode = pytest.mark.parametrize(
    "mode",
    [
        pytest.param([], id="trace"),
        pytest.param(["/mode:count"], id="count", marks=needs_samples),
        pytest.param(["/mode:count", "/sampler:timer"], id="timer", marks=needs_samples),
    ],
)


@functools.cache
def perf_is_denied():
    with tempfile.TemporaryDirectory() as folder:
        words = ["/mode:sample", "/sampler:perf", f"/output:{folder}/", "true"]
        return "perf events are not allowed" in run("vsperf", *words, status=None).stderr


def choose(sampler):
    """The option for a sampler. Skips the test if that needs perf events, and they are denied."""
    if sampler == "perf" and perf_is_denied():
        pytest.skip("perf events are denied here")
    return [f"/sampler:{sampler}"] if sampler else []


def count(program, *arguments, sampler=None, options=(), **more):
    return record(program, *arguments, options=["/mode:count", *choose(sampler), *options], **more)


def stolen_ns():
    """The time for which a hypervisor has taken this machine's CPUs away."""
    return int(Path("/proc/stat").read_text().split()[8]) * 1e9 / os.sysconf("SC_CLK_TCK")


def sample(program, *arguments, sampler=None, mode="sample", options=(), **more):
    """Perf events take stolen time for CPU time, which a thread's own clock does not."""
    options = [f"/mode:{mode}", *choose(sampler), *options]
    before_ns = stolen_ns()
    trace = record(program, *arguments, options=options, **more)
    trace.stolen_ns = 0 if sampler == "timer" else stolen_ns() - before_ns
    return trace


def pairs(trace):
    """The counted calls, as "caller>function". A call that has no caller is ">function"."""
    names = {"0": "", **{f["id"]: f["name"] for f in trace.records("function")}}
    calls = Counter()
    for line in re.findall(r"\n\d+ calls (.*)", trace.dump()):
        for caller, function, number in re.findall(r"(\d+)>(\d+):(\d+)", line):
            calls[f"{names[caller]}>{names[function]}"] += int(number)
    return dict(calls)


def pairs_of_paths(paths):
    totals = Counter()
    for path, number in paths.items():
        totals[">".join(f">{path}".split(">")[-2:])] += number
    return dict(+totals)


def check_paths(mode, paths, program, *arguments, options=()):
    """Record a program that makes the calls of these paths, and no others."""
    trace = record(program, *arguments, options=[f"/mode:{mode}", *options])
    if mode == "trace":
        assert trace.paths() == paths
    else:
        assert pairs(trace) == pairs_of_paths(paths)
    assert not losses(trace)
    return trace


def calls(trace, *options):
    """Of each function that was called, by the function table."""
    totals = Counter()
    for row in trace.table("function", *options):
        totals[row["Function Name"]] += int(row["Number of Calls"] or 0)
    return dict(+totals)


def stacks(trace, column="Exclusive Samples", *options):
    """A column of the call tree by path, as "main>f>g", where it is not 0."""
    totals, stack = Counter(), []
    for row in trace.table("calltree", *options):
        del stack[max(int(row["Level"]) - 1, 0) :]
        if row["Level"] != "0":
            stack.append(row["Function Name"])
            totals[">".join(stack)] += int(row[column] or 0)
    return dict(+totals)


def total(by_path, pattern):
    """The sum over the paths that a regular expression matches from their root on."""
    return sum(value for path, value in by_path.items() if re.match(pattern, path))


def losses(trace):
    return [notice["text"] for notice in trace.records("notice") if notice.get("kind") == "loss"]
