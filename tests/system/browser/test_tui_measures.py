"""Measures, captured calls and processes in the browser, on measured.txt and build.txt."""

import pytest
from support.traces import fixture_trace

pytestmark = pytest.mark.ci_skip_portable


def test_one_key_weighs_the_tree_and_the_flame_graph_by_each_measure(terminal):
    tui = terminal(120, 30).start(fixture_trace("measured"))
    tui.press("2 E m")
    tui.header("allocations").see(r"2 +9 +81\.8% .* query")
    tui.press("m")
    tui.header("allocated bytes").see(r"65\.5 kB +92\.4% .*65\.5 kB +deflate")
    tui.press("6 m m")
    assert "flusher" not in tui.header("bytes never freed").see("parse", "580 bytes")
    tui.press("t")
    tui.header("CPU time").see("flusher")


def test_locks_allocations_and_captured_calls_are_listed(terminal):
    tui = terminal(120, 40).start(fixture_trace("measured"))
    tui.press("L")
    tui.see("held by +flusher > flush", "Waiting for work")
    tui.press("Enter M")
    tui.see("Call paths, by bytes allocated")
    tui.press("Enter c")
    tui.see(r'with +sql="SELECT 1", limit=10', "returned -22")
    tui.press("Escape 3")
    tui.press("/")
    tui.type("query")
    tui.press("w")
    tui.see(r"The slowest: 4\.00 ms, \(sql=.*limit=-1\) = -22")


def test_the_time_line_has_processes_without_calls_and_their_chain(terminal):
    tui = terminal(120, 30).start(fixture_trace("build"))
    tui.press("8")
    tui.see("^chain .*cc1.*ld", "here +make -j2", "^cc1 x2 ")
    tui.press("P")
    tui.see(r"\* +cc1 big\.c \(13\)")
    tui.press("Enter L")
    tui.see("record with vsperf /locks")
