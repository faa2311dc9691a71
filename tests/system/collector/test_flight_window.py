"""/keep: what a window holds, and that any part of it is a valid file with the right parents."""

import os
import re

import pytest
from support.commands import run
from support.counted import calls, choose, needs_samples, stacks
from support.flights import (
    LEAVES,
    REQUESTS,
    fly,
    header,
    markers,
    numbered,
    piloted,
    snapshot,
    status,
)
from support.markers import both_sources, needs_hidden_probes
from support.recordings import record, unwinding_paths, verdict
from support.samples import build

MB = 1000000
STEP = {"request": REQUESTS, "request>handle": REQUESTS, "request>handle>leaf": REQUESTS * LEAVES}


@both_sources
def test_a_size_keeps_the_newest_calls_under_parents_that_began_long_before(compiler):
    with piloted("/keep:1MB", compiler=compiler) as pilot:
        pilot("work 1000")
        steps = 1000
        while markers(trace := snapshot())[0] == 1:
            pilot("work 1000")
            steps += 1000
        assert os.path.getsize("out.vsp") == 0
    assert os.path.getsize(trace.path) < 1.5 * MB
    first, last = markers(trace)[0], steps
    assert markers(trace) == list(range(first, last + 1))
    paths = trace.paths(f"/startmark:{first}", f"/endmark:{last}")
    for path, count in STEP.items():
        assert paths.pop(f"main>obey>work>{path}") == count * (last - first)
    assert set(paths) == {"main", "main>obey", "main>obey>work"} and not paths["main"]
    assert verdict(trace, 'AllowEndings="running"') == 1
    assert verdict(trace, 'AllowEndings="running" AllowLoss="true"') == 0


def test_a_stack_too_deep_to_be_listed_in_each_chunk_is_still_known():
    with piloted("/keep:1MB") as pilot:
        pilot("deep 1000")
        while markers(trace := snapshot())[0] == 1:
            pilot("deep 1000")
    rows = trace.table("calltree")
    levels = {row["Function Name"]: int(row["Level"]) for row in rows}
    assert len(rows) == 1 + 2 + 20000 + 4 and levels["leaf"] == 2 + 20000 + 4


@both_sources
def test_a_run_that_fits_is_whole_and_passes_a_budget(compiler):
    trace = fly("work 2; workers 3; children 2", "/keep:1000s", compiler=compiler)
    assert trace.paths() == {
        "main": 1,
        "main>obey": 3,
        "main>obey>leaf": 2,
        "main>obey>work": 1,
        "worker": 8,
        **{f"main>obey>work>{path}": 2 * count for path, count in STEP.items()},
        **{f"worker>{path}": 8 * 3 * count for path, count in STEP.items()},
    }
    assert verdict(trace) == 0 and not numbered()
    assert header(trace)["Snapshot"] == "last" and "Dropped Time" not in header(trace)
    assert "and kept the last" in trace.run.stderr


@needs_hidden_probes
@both_sources
def test_watching_every_function_changes_no_parent(compiler):
    options = ["/keep:1000s", "/snapshoton:*,1000s"]
    trace = record(build("exceptions.cc", compiler), "unwinding", options=options)
    assert trace.paths() == unwinding_paths() and not numbered()


def test_a_thread_that_slept_throughout_is_there_for_just_the_window():
    with piloted("/keep:200ms") as pilot:
        pilot("sleeper; work 1; nap 400")
        trace = snapshot()
    assert trace.paths("/raw")["sleeper>doze"] == 0 and "leaf" not in trace.functions()
    duration_ns = int(header(trace)["Duration"])
    assert duration_ns >= 200e6 - 1000 and int(header(trace)["Dropped Time"]) >= 200e6
    assert trace.functions("Elapsed Exclusive Time", "/raw")["doze"] == duration_ns
    assert trace.functions("Application Exclusive Time", "/raw")["doze"] < duration_ns / 2


@needs_samples
@pytest.mark.parametrize("sampler", ["perf", "timer"])
def test_counts_and_samples_are_kept_too(sampler):
    options = ["/keep:100ms", "/mode:count", *choose(sampler)]
    with piloted(*options, compiler="gcc -O2 binary") as pilot:
        pilot("sleeper; work 5; nap 700")
        while "Dropped Time" not in header(trace := snapshot()) or markers(trace):
            pilot("nap 200")
        assert "leaf" not in calls(trace)
        assert any(p.startswith("sleeper>doze") for p in stacks(trace, "Elapsed Exclusive Time"))


@needs_samples
def test_a_snapshot_of_counts_has_every_call_until_then():
    with piloted("/keep:1000s", "/mode:count", compiler="gcc -O2 binary") as pilot:
        for total in 5, 10:
            pilot("work 5")
            assert calls(snapshot())["leaf"] == total * REQUESTS * LEAVES


@needs_samples
def test_sampling_alone_can_be_kept():
    with piloted("/keep:1000s", "/mode:sample", compiler="gcc -O2 binary") as pilot:
        pilot("workers 100")
        while not any(path.startswith("worker") for path in stacks(snapshot())):
            pilot("workers 1000")
        assert "samples, by " in pilot.land()


@pytest.mark.parametrize(
    "word, kind, count", [("threads", "thread", 4000), ("marks", "mark", 20000)]
)
def test_endless_threads_and_marks_are_dropped_like_calls(word, kind, count):
    with piloted("/keep:1MB") as pilot:
        pilot(f"{word} {count}")
        amount, unit = re.search(r"now .* in ([\d.]+) (kB|MB)", status()).groups()
        trace = snapshot()
    assert float(amount) <= {"kB": 1000, "MB": 1}[unit]
    kept = len(trace.records(kind))
    assert 1000 < kept < count * 0.75
    if kind == "mark":
        assert markers(trace) == list(range(count - kept + 1, count + 1))
    else:
        # The oldest may have begun before the window, and one is the main thread.
        assert kept - 2 <= trace.paths()["brief>leaf"] <= kept - 1


def test_processes_that_have_left_the_window_are_forgotten():
    with piloted("/keep:1MB") as pilot:
        pilot("children 20; marks 20000; children 3")
        trace = snapshot()
    assert [each.get("parent") for each in trace.records("process")] == [None, "1", "1", "1"]
    assert trace.paths()["main>obey>leaf"] == 3


@pytest.mark.parametrize(
    "words, message",
    [
        ("/keep:10", "expected a time such as 10s"),
        ("/keep:5m", "expected a time such as 10s"),
        ("/keep:1s,", "expected a time such as 10s"),
        ("/keep:10kB", "at least 1MB"),
        ("/keep:1s /maxsize:1GB", "give /keep a size"),
        ("/snapshoton:f,1ms", "add /keep"),
        ("/maxsnapshots:3", "add /keep"),
        ("/keep:1s /snapshoton:f", "after the last comma"),
        ("/keep:1s /snapshoton:,1ms", "names no function"),
        ("/keep:1s /snapshoton:f,1ms /mode:count", "only a trace has"),
        ("/keep:1s /snapshoton:f,1ms /mode:sample", "only a trace has"),
        ("/keep:1s /snapshotgap:soon", "expected a time"),
        ("/maxsize:500", "expected a size"),
        ("/maxsize:99kB", "at least 100kB"),
        ("/maxsize:9999999999TB", "expected a size"),
    ],
)
@pytest.mark.ci_skip_portable
def test_what_cannot_work_is_refused(words, message):
    assert message in run("vsperf", *words.split(), "true", status=125).stderr
    assert not os.listdir()
