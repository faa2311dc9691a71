"""Esc cancels each kind of long work. holdup.c makes it last for as long as a test likes."""

import contextlib
import os
import time
from pathlib import Path

import pytest
from support.commands import wait_until
from support.samples import build
from support.traces import fixture_trace

pytestmark = pytest.mark.ci_skip_portable

# The browser first looks for Esc after 150 ms.
QUIET_S = 0.2


def preloaded():
    shim = build("holdup.c", flags="-shared -fPIC", link=None, hooks=False)
    return f"LD_PRELOAD={shim} ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0"


@contextlib.contextmanager
def holding(kind):
    Path("held").unlink(missing_ok=True)
    Path(f"hold-{kind}").touch()
    yield
    Path(f"hold-{kind}").unlink()


@pytest.mark.parametrize(
    "hold, before, keys, doing, result",
    [
        ("read", "1", "3", "Reading", "deflate"),
        ("sort", "1", "3", "Reading", "deflate"),
        ("sort", "3 p", ">", "Reading", "Δown"),
        ("read", "3", "w", "Searching", "The slowest: "),
        ("read", "3", "W", "Searching", "show it in the chart"),
        ("sort", "1", "c", "Searching", "returned -22"),
        ("read", "1", "x Enter", "Reading", "Wrote measured_Summary.xml"),
    ],
)
def test_a_profile_is_given_up_while_its_work_is_stuck(terminal, hold, before, keys, doing, result):
    tui = terminal(120, 30).start(fixture_trace("measured"), env=preloaded())
    was = tui.press(before).screen().splitlines()[:-1]
    with holding(hold):
        tui.send(keys).see(f"^{doing} .*Esc cancel")
        assert tui.press("Escape").see("^Cancelled").splitlines()[:-1] == was
        # The next work waits for that to wind down, and Esc ends the wait too.
        tui.send(keys).see(f"^{doing} .*Esc cancel")
        tui.press("Escape").see("^Cancelled")
    tui.press(keys).see(result)
    tui.press("Escape q").ends()


def test_progress_is_shown_and_an_esc_that_is_typed_ahead_keeps_the_slice(terminal):
    tui = terminal().start(fixture_trace("measured"), env=preloaded() + " VSPERF_JOBS=1")
    with holding("sort"):
        tui.send("3").see(r"^Reading +100% .*Esc cancel")
    tui.see("deflate", "q quit")
    with holding("read"):
        tui.press("T").type("1ns-", then="Enter Escape").see("^Cancelled")
    tui.header("whole run").press("q").ends()


def test_quitting_does_not_wait_for_work_that_is_stuck(terminal):
    tui = terminal().start(fixture_trace("measured"), env=preloaded())
    with holding("sort"):
        tui.send("3").see("Esc cancel")
        tui.send("q").ends()


@pytest.mark.parametrize("words", ["pipe.vsp", "measured.vsp /baseline:pipe.vsp"])
def test_opening_is_given_up_though_the_file_never_comes(terminal, words):
    fixture_trace("measured")
    os.mkfifo("pipe.vsp")
    tui = terminal()
    with open("pipe.vsp", "r+b", buffering=0):
        tui.type(f"clear; vsperftui {words} 2>stderr; echo status=$?").see("^Opening.*Esc cancel")
        tui.send("Escape").ends()


def test_an_export_is_given_up_though_its_file_blocks(terminal):
    os.mkfifo("pipe.csv")
    tui = terminal().start(fixture_trace("measured"))
    tui.press("3 x C-u").type("pipe.csv").send("y").see("^Writing.*Esc cancel")
    tui.press("Escape").see("^Cancelled")


@pytest.mark.parametrize(
    "before, keys, unchanged",
    [
        ("1", "8", "^slice"),
        ("1", "F", "not read"),
        ("F", "i", "^main +level 0"),
        ("F / d e f l", "Enter", "^main +level 0"),
    ],
)
def test_the_time_line_and_the_chart_stop_after_a_chunk(terminal, before, keys, unchanged):
    tui = terminal().start(
        fixture_trace("measured"), "/thread:db", "/thread:flusher", env=preloaded()
    )
    tui.press(before)
    with holding("read"):
        tui.send(f"{keys} Escape")
        wait_until(Path("held").exists)
        time.sleep(QUIET_S)
    tui.see("^Cancelled", unchanged)
    tui.press("q").ends()
