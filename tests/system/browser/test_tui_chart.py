"""The flame chart of single calls, and the ways that lead to one call in it."""

import re
import shlex

import pytest
from support.commands import run
from support.places import BUILD
from support.recordings import record
from support.sketches import sketch
from support.terminals import WHEEL_DOWN, WHEEL_UP, WITH_CONTROL
from support.traces import fixture_trace

pytestmark = pytest.mark.ci_skip_portable

# On a screen of 80 columns, 67 are for time: 100 ns in each.
TITLES = 13
FIRST = "main(1000 read(parse(1000) 500) !7 write(2000~2000) tick(10) 990 read(1200))"


@pytest.fixture
def chart(terminal):
    return terminal().start(sketch("in.vsp", FIRST, "idle(6700~6700)"), "/chart")


def lines_of(tui):
    return [line[TITLES:] for line in tui.screen().splitlines()[3:]]


def test_calls_waits_and_marks_stand_in_their_columns(chart):
    assert lines_of(chart)[:7] == [
        " " * 25 + "│7",
        "━" * 25 + "·" * 20 + "━" * 22,
        "▏main",
        " " * 10 + "▏read".ljust(15) + "▏write".ljust(20) + "╵".ljust(10) + "▏read",
        " " * 10 + "▏parse",
        "·" * 67,
        "▏idle",
    ]
    chart.selects("main").see("^Took 6.70 us, 4.70 us on the CPU, from 0.000000 ms, with 5 calls")


def test_keys_walk_from_call_to_call_and_zoom(chart):
    chart.press("Down").selects("write").see("Took 2.00 us, 0 ns on the CPU, from 0.002500 ms")
    chart.press("Right").see("^read +level 1", "Took 1.20 us")
    chart.press("Left Left Down").selects("parse").press("Down").selects("idle").see(
        "thread 2 of 2"
    )
    chart.press("PPage Down Right Enter")
    assert "parse" not in chart.screen() and "main" in lines_of(chart)[2]
    chart.press("Escape").see("parse")
    chart.press("[ ]").header("2.00 us").see("parse")
    # A slice ends just after its call, and tick begins in that nanosecond.
    chart.press("3").lists("idle|write|tick|main")


def test_a_search_finds_a_call_that_is_too_short_to_see(chart):
    chart.press("/").type("tick").see("^tick +level 1", "Took 10 ns.* from 0.004500 ms")
    chart.press("Enter")
    assert chart.find("▏tick")[0] == TITLES + (67 - 10) // 2
    chart.press("/").type("read").see("from 0.005500 ms")
    chart.press("n").see("from 0.001000 ms")
    chart.press("N").see("from 0.005500 ms")
    chart.press("/").type("idle").see("thread 2 of 2")
    chart.press("/").type("none").see("Nothing here matches")


def test_the_mouse_selects_zooms_and_pans(chart):
    chart.click("parse").selects("parse").click("idle").selects("idle")
    chart.mouse(0, TITLES + 45, 6).see("shorter than a column")
    # Around 2,550 ns, so that the range begins at 1,275 ns, with 50 ns in a column.
    chart.mouse(WHEEL_UP, TITLES + 25, 6)
    assert chart.find("▏write")[0] == TITLES + 24
    chart.mouse(WHEEL_DOWN + WITH_CONTROL, TITLES, 6)
    assert chart.find("▏write")[0] == TITLES + 16
    chart.press("C").click("parse").click("parse")
    assert chart.find("▏parse")[0] == TITLES + 7


def test_the_time_line_hands_its_range_to_the_chart(terminal):
    tui = terminal().start(sketch("in.vsp", FIRST))
    # The cursor is on the mark, and the range is a quarter of the run around that.
    tui.press("8 + + F").selects("write").see("‹parse", r"╷2\.0 us.*╷3\.0 us$")
    tui.press("F").see("^slice")


def test_deep_stacks_and_many_threads_scroll(terminal):
    deep = "".join(f"f{n}(1 " for n in range(100)) + "5000" + ")" * 100
    tui = terminal().start(
        sketch("in.vsp", deep, *[f"t{n}(900)" for n in range(20)]), "/slowest:f90"
    )
    tui.selects("f90").see("^f90 +level 90", "▏f89", "▏f91")
    tui.press("A" + " NPage" * 20).selects("t19").see("thread 21 of 21")


def test_a_call_shows_its_lock_and_its_values(terminal):
    tui = terminal(120, 30).start(fixture_trace("measured"))
    tui.press("c Down Enter").selects(r'query\(sql="SELECT 1", limit=10\) = 0')
    tui.press("W").click("4.00 ms").selects(r"query.*\\x1b\[31m.* = -22")
    tui.see("Waited 3.05 ms for locks, longest for server.stats_lock", "^db 100 +━+×{55,}━")
    tui.press("i").see("Source +db.c:20", "Result +-22")


def test_a_real_runs_slowest_calls_open_with_the_times_that_the_report_gives(terminal):
    text = run(
        "vsperfreport", record(BUILD / "wordindex").path, "/slowest:edit_distance", "/top:3"
    ).stdout
    calls = re.findall(
        r"^ +(\S+ \w+) +(\S+ \w+) +([\d.]+) .*\n.*\n +vsperftui (.*)", text, re.MULTILINE
    )
    assert len(calls) == 3
    tui = terminal(120, 30)
    for took, on_cpu, start, words in calls:
        tui.start(*shlex.split(words))
        tui.see("^edit_distance +level", f"^Took {took}, {on_cpu} on the CPU, from {start} ms")
        tui.press("q").ends()
    tui.start(shlex.split(words)[0], "/slowest:edit_distance")
    for _, _, start, _ in calls:
        tui.see(f"from {start} ms")
        tui.press("w")
    tui.press("Escape").header("whole run").see("Hot path")


@pytest.mark.parametrize("options, keys", [(["/chart"], "C-l"), ([], "F")])
def test_a_snapshots_call_is_selected(terminal, options, keys):
    tui = terminal().start(fixture_trace("snapshot"), *options)
    tui.press(keys).selects("request").see("Took 600 us, 110 us on the CPU", "▏fetch", "‹sweep")


def test_samples_are_charted_as_what_they_are_and_a_summary_file_says_why_not(terminal):
    tui = terminal().start(fixture_trace("counted"), "/chart")
    tui.click("work").see("Samples show it for 4.00 us", "not single calls", "┊mix")
    tui.press("q").ends()
    assert "/mode:trace" in tui.start("counted.vsp", "/slowest:work").ends(2)
    run("vsperfreport", "counted.vsp", "/summaryfile")
    tui.start("counted.vsps", "/chart").press("Down Enter + i").see("A .vsps holds sums")
