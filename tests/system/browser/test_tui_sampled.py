"""vsperftui on counted and sampled runs. The figures follow from the times in the fixtures."""

import csv
import re
from pathlib import Path

import pytest
from support.commands import run
from support.terminals import rows
from support.traces import fixture_trace

pytestmark = pytest.mark.ci_skip_portable

HOT_C = """\
/* before */
void hot(void)
{
\tprepare();
\t/* cold \x1b[2J\x1b]0;title\x07 */
\tspin();

\tmix();
}
/* after */
"""


def figures(screen, *headings):
    table = rows(screen.split("\n── ")[0] if "the function" not in screen else screen, True)
    return {row["name"]: tuple(row[each].lstrip("~") for each in headings) for row in table}


def headings(screen):
    return re.findall(r"[^\s▾]+", next(line for line in screen.splitlines() if " total" in line
                                        or "▾total" in line))  # fmt: skip


def words(text):
    return " ".join(text.split())


def says(tui, text):
    tui.until(lambda: words(tui.screen()), lambda screen: text in screen)


def printed(tui):
    return run("bash", "-c", tui.commands()[0]).stdout


@pytest.fixture
def counted(terminal):
    return terminal(130, 30).start(fixture_trace("counted")).header("count (perf)").press("t")


@pytest.fixture
def sampled(terminal):
    Path("hot.c").write_text(HOT_C)
    Path("edit").write_text('echo "$@" >edited\n')
    return (
        terminal()
        .start(fixture_trace("lines"), env="VISUAL='sh edit'")
        .header("sample (timer)")
        .press("t")
    )


def test_counted_calls_are_exact_and_unknown_ones_are_blank(counted):
    screen = counted.press("3").see("▾own", "q quit")
    assert not {"median", "p90", "p99", "max", "waiting"} & set(headings(screen))
    expected = {
        "work": ("15", "4.00 us", "4", "-", "-"),
        "read": ("", "4.00 us", "-", "3.00 us", "1.00 us"),
        "main": ("1", "1.00 us", "1", "-", "-"),
        "memcpy": ("", "1.00 us", "1", "-", "-"),
        "[kernel]": ("", "1.00 us", "1", "-", "-"),
        "tiny": ("100", "-", "-", "-", "-"),
        "script": ("3", "", "", "", ""),
    }
    assert figures(screen, "calls", "own", "samples", "blocked", "ready") == expected
    for heading in "samples", "blocked", "ready":
        shown = figures(counted.press("s").see(f"▾{heading}"), "calls", "own", heading)
        assert list(figures(printed(counted), "calls", "own", heading).items()) == [*shown.items()]

    counted.press("/ w o r k Enter")
    says(counted, "Calls 15 Samples 5 in total, and 4 in its own code")
    screen = counted.press("Enter").see("the function", "q quit")
    assert figures(screen, "calls") == {
        "main": ("15",), "work": ("15",), "memcpy": ("",), "tiny": ("100",)
    }  # fmt: skip
    assert figures(counted.press("4").see(" module$", "q quit"), "calls") == {
        "app": ("116",), "libc.so.6": ("",), "(no module)": ("3",)
    }  # fmt: skip
    counted.press("/ C-u n o Space Enter Enter").see(r"\[kernel\]$", "script$")
    counted.press("7")
    says(counted, "app (100) 119 11.0 us 7.00 us 3.00 us 1.00 us")
    counted.press("8")
    says(counted, "119 calls, 7.00 us on the CPU 7 samples; 3.00 us blocked, 1.00 us waiting for")
    counted.press(">").see("In the slice: 114 calls")
    counted.press(">").see("In the slice: 5 calls")


def test_a_key_that_needs_an_unknown_figure_says_why(counted):
    assert "slowest call" not in counted.press("3").see("▾own", "q quit")
    counted.press("w")
    says(counted, "/mode:count does not time single calls; /mode:trace does")
    counted.press("2 / w o r k Enter i")
    says(counted, "counts functions and their callers, not paths; /mode:trace has those")
    counted.press("Escape").see("q quit")
    counted.press("3 T").type("1us-4us")
    says(counted, "a window of time has no count; slice by marks")
    assert "calls" not in headings(counted.screen())
    assert "call" not in counted.press("8").see("In the slice: 3.00 us").split("slice:")[1][:30]


def test_an_inlined_frame_is_marked_and_stands_for_the_function_that_holds_it(counted):
    screen = counted.press("2 E").see("mix", "q quit")
    assert not {"calls", "mean", "max"} & set(headings(screen))
    shown = figures(screen, "total", "own", "samples")
    assert shown["mix (inlined)"] == ("2.00 us", "2.00 us", "2")
    assert shown == figures(printed(counted), "total", "own", "samples")
    counted.press("/ m i x Enter 6").see(r"┊mix \(inlined\)")
    counted.selects("mix").press("i").see("Inlined into work")
    counted.press("Escape").see("q quit")
    counted.press("3").selects("work$|work ")
    counted.press("2").selects("mix")
    counted.press("Enter").see("the function .*\n.* work$")


def test_a_sampled_run_has_samples_in_place_of_calls(sampled):
    for keys, body in ("2", "call tree"), ("3", "function$"), ("4", "module$"), ("5", "callees"):
        screen = sampled.press(keys).see(f"samples .*{body}" if keys != "5" else body, "q quit")
        assert "samples" in headings(screen) and "calls" not in headings(screen)
        assert screen.splitlines()[1].endswith("9Compare 0Code")
    sampled.press("7")
    says(sampled, "Threads samples ▾elapsed on CPU busiest app (100) 20 20.0 us 20.0 us")
    sampled.press("BTab BTab BTab BTab BTab BTab BTab").see("cpu  share  line")


def test_a_function_that_lost_its_probes_has_no_false_zero(terminal):
    tui = terminal(130, 30).start(fixture_trace("limited"), "/starttime:1us")
    screen = tui.header("trace (timer)").press("2 E").see("lost", "q quit")
    calls = figures(screen, "calls", "mean")
    assert (calls["hot"], calls["lost"], calls["steady"]) == (("", ""), ("", ""), ("1", "700 ns"))


def test_two_modes_are_compared_in_what_both_know(terminal):
    tui = terminal(130, 30).start(fixture_trace("counted"), f"/baseline:{fixture_trace('lines')}")
    says(
        tui.press("t"), "lines.vsp was recorded with /mode:sample, and counted.vsp with /mode:count"
    )
    screen = tui.see("In all  20.0 us → 11.0 us -45.0%$", "q quit")
    assert "old calls" not in screen and "Δcalls" not in screen
    assert figures(screen, "calls", "Δown")["work new"] == ("15", "+4.00 us")
    screen = tui.press("2 E").see("call tree", "q quit")
    assert "mix" not in screen and figures(screen, "own")["work new"] == ("4.00 us",)


def test_source_opens_on_the_hottest_line_and_steps_by_heat(sampled):
    sampled.tmux("pipe-pane", f"cat >{Path('raw').resolve()}")
    sampled.press("3 v").selects(r"8 +~8.00 us +50.0% +6 +spin\(\);")
    screen = sampled.see("16 samples in its own code, 80.0% of all", "q quit")
    assert "before" not in screen and "after" not in screen
    for line in printed(sampled).splitlines():
        if re.match(r" +\d", line):
            assert words(line) in words(screen)
    says(sampled, "1 ~1.00 us 6.2% (with no line in this file)")
    says(sampled, "8 samples at hot.c:6 5 samples at mix.h:1, inlined from mix 2 samples at")
    sampled.press("Right").selects(r"5 +~5.00 us +31.2% +8 +mix").see("Hot line 2 of 4")
    sampled.press("Right").selects(r"2 +~2.00 us +12.5% +4 +prepare")
    sampled.press("Left e").until(lambda: Path("edited").exists(), bool)
    sampled.until(Path("edited").read_text, "+8 ./hot.c\n".__eq__)
    sampled.press("/ c o l d Enter").selects(r"5 +/\* cold \\x1b\[2J")
    sampled.press("v").selects("spin")
    sampled.press(">").selects(r"8 +~8.00 us +80.0% +6 +spin")
    sampled.press(">").selects(r"5 +~5.00 us +83.3% +8 +mix")
    sampled.press("BSpace BSpace BSpace").see("▾own")
    sampled.press("2 / m i x Enter v").selects(r"31.2% +8 +mix")
    assert b"]0;title\x07" not in Path("raw").read_bytes()


def test_the_hottest_lines_are_listed_searched_and_exported(sampled):
    expected = [
        "8 ~8.00 us 40.0% hot.c:6 in hot",
        "5 ~5.00 us 25.0% mix.h:1 in hot",
        "3 ~3.00 us 15.0% (no line) in bare",
        "2 ~2.00 us 10.0% hot.c:4 in hot",
    ]
    sampled.press("0").see(r"6 > +spin\(\);")
    says(sampled, " ".join(expected))
    assert " ".join(expected) in words(printed(sampled))
    sampled.press("x Enter").see("Wrote lines_LineSummary.csv")
    with open("lines_LineSummary.csv") as file:
        assert [row["Exclusive Samples"] for row in csv.DictReader(file)] == [*"853211"]
    sampled.press("/ m i x . h Enter Enter").selects(r"31.2% +8 +mix")
    sampled.press("BSpace").selects("mix.h:1")
    sampled.press("\\ l o s t Enter").selects("lost.c:3")
    assert "hot.c" not in sampled.see("cannot read lost.c", "q quit")


@pytest.mark.parametrize(
    "name, message",
    [
        ("bare", "It has no debug information, so its lines are unknown. Build app with -g"),
        ("lost", "cannot read lost.c: No such file or directory samples cpu share line lost.c 1 "),
        ("main", "No sample fell in its own code"),
    ],
)
def test_source_that_cannot_be_shown_has_its_reason(sampled, name, message):
    sampled.press("3 /").type(name).press("v Right Left")
    says(sampled, message)


def test_a_trace_has_no_source_lines_and_says_which_modes_do(terminal):
    tui = terminal().start(fixture_trace("server"))
    for keys in "3 v", "0":
        assert "hot lines" not in tui.press("3").see("▾own", "q quit")
        tui.press(keys)
        says(tui, "a trace has no samples; /mode:count and /mode:sample take them")
