"""speedscope's own importer must find the call stacks that were recorded."""

import json
import random
from collections import Counter
from pathlib import Path

import pytest
from support.chromium import Chromium
from support.commands import run
from support.sketches import sketch
from support.speedscope import WEBGL, self_times
from support.traces import assemble, fixture_trace

pytestmark = pytest.mark.ci_once


@pytest.fixture(scope="module")
def chromium():
    browser = Chromium(*WEBGL)
    yield browser
    browser.close()


def exported(path, *options, name="chrome"):
    return Path(run("vsperfreport", path, f"/export:{name}", *options).stdout.strip())


def nanoseconds(threads, per_unit=1000):
    return [+Counter({stack: round(per_unit * time) for stack, time in times.items()})
            for times in threads.values()]  # fmt: skip


def test_calls_that_span_a_whole_slice_keep_their_order(chromium):
    trace = sketch("in.vsp", "main(7 outer(9 inner(3 !1 40 leaf(5) 6 !2 1) 2) 4)")
    path = exported(trace, "/startmark:1", "/endmark:2")
    events = json.loads(path.read_text())["traceEvents"]
    whole = [event["name"] for event in events if event.get("dur") == 0.051]
    assert whole == ["main", "outer", "inner"]
    assert nanoseconds(self_times(chromium, path)) == [
        {"main>outer>inner": 46, "main>outer>inner>leaf": 5}
    ]


def test_calls_that_touch_or_have_no_length_are_nested_rightly_at_any_time_of_day(chromium):
    draw, starts_ns = random.Random(1), [0, 1_234_567_891, 3_600_000_000_123, 86_400_000_000_007]
    lines = ["vsp", "process id=1", *(f"function id={n} name=f{n}" for n in (1, 2, 3))]
    expected = []
    for thread, time in enumerate(starts_ns, 1):
        lines += [f"thread id={thread} process=1 tid={thread}", f"events thread={thread}"]
        stack, times = [], Counter()
        for step in range(1000):
            if step < 990 and len(stack) < 6 and (not stack or draw.random() < 0.5):
                stack.append(f"f{draw.randint(1, 3)}")
                lines.append(f"{time} enter {stack[-1][1]}")
            elif stack:
                stack.pop()
                lines.append(f"{time} exit")
            passed = draw.choice([0, 0, 1, 10, 333])
            time += passed
            times[">".join(stack)] += passed * bool(stack)
        expected.append(+times)
    found = self_times(chromium, exported(assemble("\n".join([*lines, "end\n"]))))
    *exact, after_a_day = nanoseconds(found)
    assert exact == expected[:-1]
    # By then each call may be a few tenths of a nanosecond short.
    for stack in after_a_day | expected[-1]:
        assert abs(after_a_day[stack] - expected[-1][stack]) < 30, stack


def test_sampled_stacks_are_those_of_the_folded_export(chromium):
    trace = fixture_trace("counted")
    (stacks,) = nanoseconds(self_times(chromium, exported(trace)))
    (folded,) = nanoseconds(self_times(chromium, exported(trace, name="folded")), per_unit=1)
    assert stacks["main>work>mix"] == 2000 and stacks.total() == 11000
    assert {f"app>{stack}".replace("mix", "mix_[i]"): ns for stack, ns in stacks.items()} == folded
