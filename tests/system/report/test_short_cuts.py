"""What a report skips or shares to save time and memory changes none of its numbers."""

import math
import random
import resource
from collections import defaultdict
from pathlib import Path

import pytest
from support.commands import run
from support.markers import needs_no_sanitizers
from support.reference import random_query, random_trace
from support.reports import table, xml_report
from support.traces import assemble

INNER_PS, OUTER_PS = 1300, 2450
HEAD = [
    "vsp",
    f"calibration source=hooks inner={INNER_PS} outer={OUTER_PS}",
    "process id=1 pid=1 path=/opt/app",
    *(f"thread id={n} process=1 tid={n}" for n in (1, 2)),
    *(f"function id={n} source=hooks name=f{n}" for n in range(1, 6)),
]


class Calls:
    """Random calls, so many that nearly all are like an earlier one, and the times of each."""

    def __init__(self, seed, count):
        self.draw, self.left, self.now = random.Random(seed), count, 0
        self.lines, self.times = [*HEAD, "events thread=1", "0 enter 5"], defaultdict(list)
        while self.left > 0:
            self.call([5])
        self.text = "\n".join([*self.lines, f"{self.now} exit", "end\n"])

    def work(self):
        """Returns the time that has passed, and the part of it that was off the CPU."""
        ns = self.draw.choice((0, 1, 2, 3, 5, 8, 13)) + 100 * (self.draw.random() < 0.002)
        self.now += ns
        if self.draw.random() > 0.01:
            return ns, 0
        self.lines.append(f"{self.now} offcpu {ns // 2}")
        return ns, ns // 2

    def call(self, stack):
        function, start = self.draw.randint(1, 4), self.now
        self.left -= 1
        self.lines += ["events thread=1"] * (self.draw.random() < 0.001)
        self.lines.append(f"{start} enter {function}")
        (own_ns, own_off), own_ps, below_off, below_ps = self.work(), INNER_PS, 0, 0
        while len(stack) < 5 and self.draw.random() < 0.5:
            (off, ps), (ns, more_off) = self.call([*stack, function]), self.work()
            own_ns, own_off, own_ps = own_ns + ns, own_off + more_off, own_ps + OUTER_PS
            below_off, below_ps = below_off + off, below_ps + ps
        self.lines.append(f"{self.now} exit")
        off, ps = own_off + below_off, own_ps + below_ps
        self.note(function, "Exclusive", own_ns - own_ps // 1000, own_off)
        if function not in stack:
            self.note(function, "Inclusive", self.now - start - ps // 1000, off)
        return off, ps

    def note(self, function, side, ns, off_cpu_ns):
        self.times[f"f{function}", "Elapsed", side].append(max(ns, 0))
        self.times[f"f{function}", "Application", side].append(max(ns - off_cpu_ns, 0))


def functions_in(path):
    root = xml_report(path, "/summary:function")
    return {row.get("FunctionName"): row for row in root.iter("Function")}


@pytest.mark.parametrize("seed", range(3))
def test_many_like_calls_have_the_extremes_and_percentiles_of_a_model(seed):
    calls = Calls(seed, 12000)
    path = assemble(calls.text)
    rows, elements = {r["Function Name"]: r for r in table(path, "function")}, functions_in(path)
    for (name, kind, side), times in calls.times.items():
        found = [int(rows[name][f"{end} {kind} {side} Time"]) for end in ("Min", "Max")]
        assert found == [min(times), max(times)], (name, kind, side)
        for percent in (50, 90, 99) if (kind, side) == ("Elapsed", "Inclusive") else ():
            exact = sorted(times)[math.ceil(len(times) * percent / 100) - 1]
            found = int(elements[name].get(f"P{percent}InclusiveElapsedTime"))
            assert abs(found - exact) <= exact * 0.016


def one_after_another(thread, start, lengths):
    lines = [f"events thread={thread}", f"{start} enter 5"]
    for number, ns in enumerate(lengths):
        lines += [f"{start + 100 * number} enter 1", f"{start + 100 * number + ns} exit"]
    return [*lines, f"{start + 100 * len(lengths)} exit"]


@pytest.mark.parametrize("quick, median", [(66000, 10), (65999, 20)])
def test_no_call_is_lost_when_more_than_65535_take_the_same_time(quick, median):
    lengths = [21] * (132000 - quick) + [11] * quick
    path = assemble("\n".join([*HEAD, *one_after_another(1, 0, lengths), "end\n"]))
    assert functions_in(path)["f1"].get("P50InclusiveElapsedTime") == str(median)


def test_of_equally_slow_calls_the_earliest_are_listed_whichever_thread_is_read_first():
    def slowest(early, late):
        events = {early: one_after_another(early, 0, [30] * 100)}
        events[late] = one_after_another(late, 50000, [30] * 100)
        path = assemble("\n".join([*HEAD, *events[1], *events[2], "end\n"]))
        done = run("vsperfreport", path, "/slowest:f1", "/top:60", env={"VSPERF_JOBS": "1"})
        return [line for line in done.stdout.splitlines() if "29 ns" in line]

    first, second = slowest(1, 2), slowest(2, 1)
    assert len(first) == 60
    assert [line.replace("2", "1") for line in first] == [line.replace("2", "1") for line in second]


@pytest.mark.ci_skip_portable
@pytest.mark.parametrize("seed", range(25))
def test_reports_are_the_same_with_and_without_a_row_for_every_path(seed):
    """The table of the call tree needs them all, and is held against the reference elsewhere."""
    trace = random_trace(seed)
    words = [assemble(trace.text), *random_query(seed, trace).options()]
    words += ["/tree", f"/threshold:{1 + seed % 9}", "/functions"]
    flat = "/summary:function,callercallee,module"
    outputs = []
    for name, tables in ("few", flat), ("all", f"{flat},calltree"):
        lines = run("vsperfreport", *words, tables, f"/output:{name}").stdout.splitlines()
        files = sorted(set(Path().glob(f"{name}_*")) - {Path("all_CallTreeSummary.csv")})
        text = [line for line in lines if not line.endswith(".csv")]
        outputs.append((text, [file.read_text() for file in files]))
    assert outputs[0] == outputs[1] and len(outputs[0][1]) == 3


def test_small_paths_to_an_idle_threads_waits_are_kept():
    """Nothing recurses, so /foldrecursion only makes the summary lay out every path."""
    lines = [*HEAD, *(f"function id={n} name=g{n}" for n in range(6, 306))]
    lines += [*one_after_another(1, 0, [90] * 3000), "events thread=2", "0 enter 2"]
    for n in range(300):
        lines += [f"{n * 1000} enter {function}" for function in (n + 6, 3, 4)]
        lines += [f"{n * 1000 + 1000} {event}" for event in ("offcpu 1000", "exit", "exit", "exit")]
    path = assemble("\n".join([*lines, "300000 exit", "end\n"]))
    summary = run("vsperfreport", path).stdout
    assert "idle" in summary and summary == run("vsperfreport", path, "/foldrecursion").stdout


@needs_no_sanitizers
@pytest.mark.ci_once
def test_two_million_call_paths_fit_in_400_mb_of_address_space():
    Path("app.c").write_text(
        """
        volatile int s;
        void right(int);
        __attribute__((noipa)) void left(int d) { if (d) { left(d - 1); right(d - 1); } s++; }
        __attribute__((noipa)) void right(int d) { if (d) { left(d - 1); right(d - 1); } s--; }
        int main(void) { left(20); return 0; }
        """
    )
    run("gcc", "-O2", "-finstrument-functions", "app.c", "-o", "app")
    run("vsperf", "/output:app.vsp", "./app")

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (400_000_000, 400_000_000))

    done = run("vsperfreport", "app.vsp", "/functions", preexec_fn=cap, env={"VSPERF_JOBS": "1"})
    assert f"{2**20:,}" in done.stdout and f"{2**20 - 1:,}" in done.stdout
