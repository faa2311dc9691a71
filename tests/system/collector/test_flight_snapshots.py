"""What causes a snapshot, how many there are, and that writing one holds nothing up."""

import os
import re
import signal
from pathlib import Path

import pytest
from support.commands import run, spawn, wait_until
from support.counted import needs_samples
from support.flights import (
    LEAVES,
    REQUESTS,
    awaited,
    fly,
    header,
    markers,
    numbered,
    piloted,
    snapshot,
    status,
)
from support.markers import both_sources
from support.reports import Trace
from support.samples import build

# On a busy machine any call can be slow, so none may take the turn of the one that a test wants.
EVERY_ONE = ["/snapshotgap:0", "/maxsnapshots:1000"]
REQUEST = "main>obey>request"


def made(trace, *options):
    return {path: calls for path, calls in trace.paths(*options).items() if calls}


def with_call_of(name):
    traces = [Trace(path) for path in numbered()]
    return [trace for trace in traces if name in trace.functions("Number of Calls", "/slowcall")]


@both_sources
def test_one_slow_call_among_many_is_caught_whole(compiler):
    options = ["/keep:1000s", "/snapshoton:nothing;request,100ms", *EVERY_ONE]
    last = fly("work 100; slow 150; work 100", *options, compiler=compiler)
    (trace,) = with_call_of("dawdle")
    assert made(trace, "/slowcall") == {
        REQUEST: 1,
        f"{REQUEST}>handle": 1,
        f"{REQUEST}>handle>leaf": LEAVES,
        f"{REQUEST}>handle>dawdle": 1,
    }
    assert trace.functions("Max Elapsed Inclusive Time", "/slowcall", "/raw")["request"] >= 150e6
    assert trace.functions()["request"] > 100 * REQUESTS
    assert re.match(r"request took .*, over its limit of 100 ms", header(trace)["Snapshot Cause"])
    assert f"to {trace.path} " in last.run.stderr
    assert "/snapshoton:nothing matches no function" in last.run.stderr
    assert "/snapshoton:request matches no" not in last.run.stderr
    # Source lines are there, though the program was still running.
    assert {row["Source File"][-8:] for row in trace.table("function")} == {"flight.c", "enario.h"}
    for other in map(Trace, numbered()):
        assert other.functions("Elapsed Inclusive Time", "/slowcall", "/raw")["request"] > 100e6


@both_sources
def test_a_call_that_hangs_is_caught_while_it_is_open_and_when_it_returns(compiler):
    options = ["/keep:400ms", "/snapshoton:obey,100ms", *EVERY_ONE]
    with piloted(*options, compiler=compiler) as pilot:
        pilot("hang")
        wait_until(lambda: with_call_of("hang"))
        (hung,) = with_call_of("hang")
        # Now let its beginning leave the window.
        wait_until(lambda: not snapshot_is_of_entry())
        pilot("go on")
        pilot.land()
    assert "obey had not returned after" in header(hung)["Snapshot Cause"]
    assert f"{REQUEST}>handle>hang" in hung.paths("/slowcall")
    (returned,) = [trace for trace in with_call_of("hang") if trace.path != hung.path]
    assert "obey took" in header(returned)["Snapshot Cause"]
    assert "the slow call began before the window" in returned.summary()
    assert returned.paths("/slowcall")[f"{REQUEST}>handle>hang"] == 0


def snapshot_is_of_entry():
    trace = snapshot()
    has_entry = trace.functions()["hang"]
    os.unlink(trace.path)
    return has_entry


@both_sources
def test_a_child_is_timed_in_its_own_calls_and_not_in_those_that_it_inherits(compiler):
    fly("save 150", "/keep:1000s", "/snapshoton:save;dawdle,100ms", *EVERY_ONE, compiler=compiler)
    (trace,) = with_call_of("dawdle")
    assert header(trace)["Slow Call"] == "dawdle"


@needs_samples
def test_maxoverhead_leaves_a_watched_function_its_probes():
    options = ["/keep:1000s", "/maxoverhead:1", "/snapshoton:request,100ms", *EVERY_ONE]
    last = fly("work 1000; slow 150", *options, compiler="gcc -O2 binary")
    removed = run("vsperfreport", last.path, "/removed").stdout
    assert "leaf" in removed and "request" not in removed
    assert len(with_call_of("dawdle")) == 1


def test_marks_cause_snapshots_up_to_their_number():
    options = ["/snapshotmark:2", "/snapshotmark:*very*", "/snapshotgap:0", "/maxsnapshots:3"]
    Path("out.2.vsp").write_text("an earlier session's")
    last = fly("work 3; marks 5", "/keep:1000s", *options)
    assert Path("out.2.vsp").read_text() == "an earlier session's"
    causes = [header(Trace(f"out.{number}.vsp"))["Snapshot Cause"] for number in (1, 3, 4)]
    many = "(one of very many marks) was set"
    assert causes == ["mark 2 was set", f"mark 4 {many}", f"mark 5 {many}"]
    assert header(Trace("out.4.vsp"))["Snapshot"] == "4" and len(numbered()) == 4
    assert "3 written, 3 skipped as over /maxsnapshots" in last.run.stderr
    assert not list(Path().glob(".vsperf-*"))


def test_the_gap_holds_back_neither_a_command_nor_another_kind_of_cause():
    with piloted("/keep:1000s", "/snapshotmark:*very*", "/snapshotgap:1000s") as pilot:
        pilot("marks 5")
        awaited("out.1.vsp")
        pilot("crashing_child")
        crashed = awaited("out.2.vsp")
        assert [snapshot().path, snapshot().path] == ["out.3.vsp", "out.4.vsp"]
        assert "4 written, 4 skipped as too soon after another" in status()
    assert made(crashed)["main>obey>crash"] == 1
    assert re.match(r"flight \(pid \d+\) (was killed|ended in)", header(crashed)["Snapshot Cause"])


def test_a_crash_of_the_program_is_in_the_sessions_own_file():
    trace = fly("work 2; crash", "/keep:1000s", status=-signal.SIGSEGV)
    assert "was killed by signal 11" in header(trace)["Snapshot Cause"] and not numbered()
    assert trace.paths()["main>obey>crash"] == 1


def test_a_standing_session_writes_one_as_its_program_ends_and_does_not_age(standing):
    os.mkdir("there")
    run("vsperfcmd", "/start:trace", "/keep:300ms", "/output:there/app.vsp")
    with piloted(wrapped=False) as pilot:
        pilot("work 2")
        pilot.land()
    ended = awaited("there/app.1.vsp")
    assert "exited with status 0" in header(ended)["Snapshot Cause"]
    run("sleep", "0.4")
    assert "Keeping           300 ms, within 256 MB; now " in status()
    assert "snapshots: 1 written" in run("vsperfcmd", "/shutdown").stderr
    last = Trace("there/app.vsp")
    assert last.paths() == ended.paths() and markers(last) == markers(ended)


def test_a_session_without_keep_has_no_snapshots(standing):
    run("vsperfcmd", "/start:trace", "/output:out.vsp")
    assert "start it with /keep" in run("vsperfcmd", "/snapshot", status=2).stderr
    assert "goes with /start" in run("vsperfcmd", "/keep:1s", status=2).stderr


def test_the_program_runs_on_while_the_disk_takes_for_ever(standing):
    Path("gate").touch()
    shim = build("slow_disk.c", flags="-shared -fPIC -ldl", link=None, hooks=False)
    env = {
        "LD_PRELOAD": str(shim),
        "SLOW_DISK": os.path.abspath("gate"),
        "ASAN_OPTIONS": "verify_asan_link_order=0",
    }
    run("vsperfcmd", "/start:trace", "/keep:1000s", "/output:out.vsp", env=env)
    try:
        with piloted(wrapped=False) as pilot, spawn("vsperfcmd", "/snapshot") as asker:
            try:
                wait_until(lambda: "1 under way" in status())
                # Many times what its buffer holds.
                pilot("work 500")
                assert asker.poll() is None and not numbered()
            finally:
                os.unlink("gate")
            assert "to out.1.vsp" in asker.communicate()[1]
            assert "leaf" not in Trace("out.1.vsp").functions()
            assert snapshot().functions()["leaf"] == 500 * REQUESTS * LEAVES
    finally:
        Path("gate").unlink(missing_ok=True)


def test_a_snapshot_that_cannot_be_written_costs_only_itself(standing):
    os.mkdir("there")
    run("vsperfcmd", "/start:trace", "/keep:1000s", "/output:there/out.vsp")
    with piloted(wrapped=False) as pilot:
        pilot("work 1")
        os.rename("there", "elsewhere")
        assert "No such file" in run("vsperfcmd", "/snapshot", status=2).stderr
        os.rename("elsewhere", "there")
        trace = snapshot()
        assert trace.path == "there/out.1.vsp" and trace.functions()["request"] == REQUESTS
        assert "1 written, 1 failed" in status()


@pytest.mark.ci_skip_portable
def test_nothing_is_put_beside_a_pipe():
    os.mkfifo("out.vsp")
    with spawn("sh", "-c", "cat out.vsp >copy") as reader:
        with piloted("/keep:1000s") as pilot:
            assert "a pipe or a device" in run("vsperfcmd", "/snapshot", status=2).stderr
            pilot("work 1")
            pilot.land()
        reader.wait()
    assert Trace("copy").functions()["request"] == REQUESTS and not numbered()
