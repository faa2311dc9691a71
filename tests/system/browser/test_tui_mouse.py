"""The mouse in each view, sent as the reports that a terminal would make."""

import pytest
from support.sketches import sketch
from support.terminals import RIGHT_BUTTON, WHEEL_DOWN, WHEEL_UP, WITH_CONTROL
from support.traces import fixture_trace

pytestmark = pytest.mark.ci_skip_portable


def test_a_click_chooses_a_tab_a_row_a_fold_a_heading_or_a_hint(terminal):
    tui = terminal().start(fixture_trace("server")).has_mouse()
    tui.click("deflate").selects("deflate")
    tui.click("Tree").press("C").lists("worker x2|serve|server (10)|main")
    tui.click("▸ main").lists("worker x2|serve|server (10)|main|even|Odd").selects("main")
    tui.click("▸ serve$").see("deflate")
    tui.click("▾ serve$")
    tui.lists("worker x2|serve|server (10)|main|even|Odd")
    tui.click("Odd").selects("Odd").click("Odd").see("the function .*\n.* Odd")
    tui.click("main").selects("main").click("what it calls").selects("main")
    tui.mouse(RIGHT_BUTTON, 0, 0).selects("Odd").see("call tree")
    tui.click("Functions").click(" (function)$").lists("deflate|even|main|Odd|serve")
    tui.click("▴function").lists("serve|Odd|main|even|deflate")
    tui.click("Modules").click("libz").selects("libz")
    tui.click("Flame").click("deflate").selects("deflate").click("even").selects("even")
    tui.click("Threads").click("▸ worker").see(" 20 +2 +600 ns")
    tui.click(" 30 ").selects(" 30 ")
    tui.click("Processes").see("▴Processes.*\n.*server")
    tui.click(r"\? help").see("search for part of a name")
    tui.mouse(WHEEL_DOWN, 5, 5).click("Esc close").click("q quit").ends()


def test_a_click_unfolds_callers_and_idle_threads(terminal):
    busy, idle = "main(a(leaf(900000)) b(leaf(100000)))", "sleeper(1000000~1000000)"
    tui = terminal().start(sketch("in.vsp", busy, idle))
    tui.press("2").click("I unfolds").see("sleeper")
    tui.press("b C").click("▸ leaf").click("▸ b$").selects(" b").see(" b\n.* main$")


def test_a_click_chooses_a_hot_line(terminal):
    tui = terminal().start(fixture_trace("lines"))
    tui.click("Code").click("mix.h:1").selects("mix.h:1").click("mix.h:1").see("its hottest lines")
    tui.click("50.0%").selects("50.0% +6")


def test_the_wheel_scrolls_and_a_click_follows_it(terminal):
    calls = " ".join(f"f{n}({200 - n})" for n in range(60))
    tui = terminal().start(sketch("in.vsp", f"main({calls})"))
    screen = (
        tui.press("3").mouse(WHEEL_DOWN, 9, 9).mouse(WHEEL_DOWN, 9, 9).selects(r"f6\b").screen()
    )
    assert " f5\n" not in screen
    tui.click(r"f10\b").selects(r"f10\b").mouse(WHEEL_UP, 9, 9).selects(r"f7\b").see(" f3$")


def test_the_time_line_is_pointed_at_zoomed_and_panned(terminal):
    # 80 columns leave 67 for time: 1 us in each.
    tui = terminal().start(sketch("in.vsp", "main(10000 !1 30000 !2 26999)"))
    tui.press("8").mouse(0, 13 + 20, 4).see("At 0.020000 ms")
    tui.click(r"^ +0\.040000").selects("0.040000").see("At 0.040000 ms")
    tui.mouse(0, 13 + 10, 4).mouse(0, 13 + 10, 4).header("1 → 2, 30.0 us")
    tui.mouse(WHEEL_UP, 13 + 40, 4).mouse(0, 13, 4).see("At 0.020000 ms")
    tui.mouse(WHEEL_DOWN + WITH_CONTROL, 20, 4).mouse(0, 13, 4).see("At 0.024187 ms")


def test_far_columns_and_the_old_form_of_report_work(terminal):
    tui = terminal(300, 24).start(sketch("in.vsp", "main(near(900) far(100))"))
    assert tui.press("6").find("far")[0] > 255
    tui.click("far").selects("far")
    column, line = tui.find("near")
    tui.type(f"\x1b[M {chr(33 + column)}{chr(33 + line)}", then=None).selects("near")


def test_the_mouse_can_be_left_to_the_terminal(terminal):
    tui = terminal().start(fixture_trace("server"), "/nomouse").has_mouse(False)
    tui.press("X").has_mouse().press("r").see("same numbers")
    tui.has_mouse(False).press("Escape").has_mouse()
    tui.press("F2").has_mouse(False).see("selects text")
    tui.press("X q").ends()
    tui.start(fixture_trace("server"), env="TERM=vt100").has_mouse(False)
