"""/maxsize, and stopping before the disk is full."""

import os
import re

import pytest
from support.commands import run, wait_until
from support.counted import calls, losses, needs_samples
from support.flights import LEAVES, REQUESTS, fly, header, markers, piloted, status
from support.markers import both_sources, needs_root
from support.recordings import verdict
from support.reports import Trace
from support.samples import build


def said_calls(text):
    return int(re.search(r"recorded ([\d,]+) calls", text)[1].replace(",", ""))


def until_stopped(pilot, line):
    while "Stopped           at /maxsize" not in status():
        pilot(line)


@both_sources
def test_the_file_is_complete_while_the_program_runs_on(compiler):
    with piloted("/maxsize:300kB", compiler=compiler) as pilot:
        until_stopped(pilot, "work 200")
        wait_until(lambda: "detached" in status())
        trace = Trace()
        pilot("work 200")
        said = pilot.land()
    assert 200000 < os.path.getsize("out.vsp") <= 300000
    steps = len(markers(trace))
    assert markers(trace) == list(range(1, steps + 1))
    # A mark can overtake the last of its own step's calls on the way to the file.
    leaves = trace.functions("Number of Calls", f"/endmark:{steps // 2}")["leaf"]
    assert leaves == steps // 2 * REQUESTS * LEAVES
    assert said_calls(said) == sum(trace.functions().values())
    assert (header(trace)["Max Size"], header(trace)["Stopped By"]) == ("300000", "maxsize")
    assert "at the /maxsize of 300 kB" in said and "at the /maxsize" in trace.summary()
    assert verdict(trace, 'AllowEndings="running"') == 1
    assert verdict(trace, 'AllowEndings="running" AllowLoss="true"') == 0
    assert all(row["Source File"] for row in trace.table("function"))


@pytest.mark.parametrize("line", ["workers 50", "threads 500", "marks 20000", "deep 200"])
def test_whatever_fills_the_file_it_stays_within_its_size(line):
    size = 500000 if "deep" in line else 100000
    with piloted(f"/maxsize:{size / 1000}kB") as pilot:
        until_stopped(pilot, line)
        said = pilot.land()
    assert size / 4 < os.path.getsize("out.vsp") <= size
    assert said_calls(said) == sum(Trace().functions().values()) and len(losses(Trace())) == 1


@needs_samples
@pytest.mark.ci_once
def test_counts_are_bounded_too():
    with piloted("/maxsize:100kB", "/mode:count", compiler="gcc -O2 binary") as pilot:
        until_stopped(pilot, "threads 500")
        said = pilot.land()
    assert os.path.getsize("out.vsp") <= 100000
    assert said_calls(said) == sum(calls(Trace()).values())


def test_a_file_that_stays_below_its_size_has_lost_nothing():
    trace = fly("work 2", "/maxsize:1MiB")
    assert header(trace)["Max Size"] == str(1 << 20) and "Stopped By" not in header(trace)
    assert verdict(trace) == 0 and trace.functions()["request"] == 2 * REQUESTS


@needs_root
def test_recording_stops_with_a_tenth_of_the_disk_to_spare():
    script = (
        "mkdir small && mount -t tmpfs -o size=600k none small && "
        f"vsperf /output:small/ {build('endings.c')} long_run; status=$?; "
        "cp small/* . && exit $status"
    )
    done = run("unshare", "--mount", "sh", "-c", script, status=125)
    assert done.stdout == "done\n" and "the disk was nearly full" in done.stderr
    trace = Trace("endings.vsp")
    assert 0.7 * 600 * 1024 < os.path.getsize(trace.path) <= 0.9 * 600 * 1024
    assert header(trace)["Stopped By"] == "disk" and verdict(trace, 'AllowEndings="running"') == 1
