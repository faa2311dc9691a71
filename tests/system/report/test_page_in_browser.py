"""The page of /export:html, used in Chromium. Closing one checks for errors and for requests."""

from pathlib import Path

import pytest
from support.chromium import Chromium
from support.pages import HOSTILE_NAMES, OpenPage, export_page, hostile_trace, idle_trace
from support.reports import table
from support.sketches import sketch
from support.traces import fixture_trace

pytestmark = pytest.mark.ci_once

# On the CPU: 200 in lex, 100 in parse, 60 in emit, 40 in main. emit waits for 400 more.
PROGRAM = "main(40 !1 parse(50 lex(25)*3)*2 !2 emit(460~400 lex(50)))"


@pytest.fixture(scope="module")
def chromium():
    browser = Chromium()
    yield browser
    browser.close()


@pytest.fixture
def visit(chromium):
    """Opens a page, in place of the one before."""
    pages = []

    def open_page(path, state=""):
        if pages:
            pages.pop().close()
        pages.append(OpenPage(chromium, path, state))
        return pages[0]

    yield open_page
    pages.pop().close()


def program():
    return export_page(sketch("in.vsp", PROGRAM))


def look_at_every_view(page):
    tabs = page.texts("#tabs a")
    for title in tabs:
        page.click("#tabs a", title)
        assert page.texts("[aria-current=page]") == [title] and page.texts("main .panel")
        assert page.each("html", "element.scrollWidth <= element.clientWidth") == [True], title
    return tabs


def test_functions_have_the_csv_figures_and_sort_and_lead_to_their_callers(visit):
    page = visit(program())
    page.click("#tabs a", "Functions")
    for clock in "Application", "Elapsed":
        assert {row["Function"]: (row["Own"], row["Total"], row["Calls"], row["Max"])
                for row in page.rows()} == {
            row["Function Name"]: (f"{row[f'{clock} Exclusive Time']} ns",
                                   f"{row[f'{clock} Inclusive Time']} ns", row["Number of Calls"],
                                   f"{row['Max Elapsed Inclusive Time']} ns")
            for row in table("in.vsp", "function")
        }  # fmt: skip
        page.press("e")
    assert page.column("Function") == ["lex", "parse", "emit", "main"]
    assert page.column("Own %") == ["50.0%", "25.0%", "15.0%", "10.0%"]
    page.click("th button", "Total")
    assert page.column("Function") == ["main", "parse", "lex", "emit"]
    page.press("Enter")
    assert page.column("Function") == ["emit", "lex", "parse", "main"]

    page.click("td a", "lex")
    callers = [(row["Function"], row["Total"], row["Calls"]) for row in page.rows()]
    assert callers == [("parse", "150 ns", "6"), ("emit", "50 ns", "1")]
    page.click("td a", "emit")
    assert page.column("Function", ".pair > :last-child") == ["lex"]
    page.press("Escape", "/", "P", "a")
    assert page.column("Function") == ["parse"]


def test_the_flame_graph_zooms_and_the_address_keeps_the_state(visit):
    path = program()
    page = visit(path)
    page.press("2")
    assert (page.frames()["parse"], page.frames()["emit"]) == (0.625, 0.275)
    page.click("#weights button", "Elapsed")
    assert page.frames()["emit"] == pytest.approx(510 / 800, abs=0.001)
    page.click(".frame", "emit")
    zoomed = {"all": 1, "app": 1, "main": 1, "emit": 1, "lex": 0.098}
    assert page.frames() == zoomed
    assert page.texts(".readout span")[0] == "510 ns (63.8%), own 460 ns, 1 call"
    page.travel(-2)
    assert page.frames()["emit"] == 0.275
    page.travel(2)
    assert page.frames() == zoomed

    page = visit(path, page.state())
    assert page.frames() == zoomed
    page.press("Escape", "ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight")
    assert page.focused() == "parse"
    page.press("Enter")
    assert page.frames()["lex"] == 0.6
    page.press("/", "l", "e", "Enter")
    assert page.texts(".frame.match") == ["lex"]
    page.press("f")
    assert page.texts("main h2")[0] == "lex"


def test_trees_fold_by_key_and_by_click(visit):
    path = export_page(sketch("in.vsp", "main(a(500 b(a(300))) c(leaf(200)) x(1) y(leaf(1)))"))
    page = visit(path, "view=tree")
    assert page.column("Function") == ["app", "main", "a", "b", "a", "c", "leaf", "2 smaller"]
    page.press("ArrowDown", "ArrowDown", "ArrowDown", "ArrowLeft")
    assert page.column("Function") == ["app", "main", "a", "c", "leaf", "2 smaller"]
    page.press("End", "Enter", "ArrowDown", "ArrowRight", "ArrowRight")
    assert page.column("Function")[-3:] == ["x", "y", "leaf"]

    page = visit(path, page.state())
    assert page.texts("[aria-selected] .name") == ["leaf"]
    page.click("#fold")
    assert [(row["Function"], row["Own"], row["Calls"]) for row in page.rows()[2:4]] == [
        ("a", "800 ns", "2"),
        ("b", "0", "1"),
    ]
    page.press("]")
    assert [(row["Function"], row["Own"]) for row in page.rows()[1:7]] == [
        ("a", "800 ns"), ("main", "500 ns"), ("b", "300 ns"),
        ("leaf", "201 ns"), ("c", "200 ns"), ("y", "1 ns"),
    ]  # fmt: skip
    page.click("tr[aria-level='2'] .twist")
    assert page.column("Function")[:3] == ["app", "a", "leaf"]
    page.press("Enter")
    assert "is recursive" in page.texts(".note")[0]


def test_a_phase_and_a_thread_group_are_chosen_on_the_time_line_or_from_lists(visit):
    page = visit(export_page(fixture_trace("server")), "view=time")
    assert page.column("Text") == ["open", "", "flush"]
    page.click(".track a", '2 → 3 "flush"')
    page.click("a.label", "io")
    page.click("#tabs a", "Functions")
    # From 1300 to 3000, deflate has 200 less 50 of waiting in one worker, and 800 in the other.
    assert page.rows()[0]["Own"] == "950 ns" and page.column("Function") == ["deflate", "serve"]
    page.press("Tab", "Tab", "Tab", "Tab", "Tab")
    assert page.each(":focus", "element.id") == ["threads"]
    page.press("ArrowUp")
    assert "deflate" not in page.texts("main")[0]


def test_idle_threads_are_left_out_of_elapsed_time_until_they_are_asked_for(visit):
    page = visit(export_page(idle_trace()), "view=flame")
    assert page.frames()["work"] == 1 and not page.texts(".note")
    page.press("e")
    assert page.frames()["work"] == 1
    assert "2 threads that only wait, with 18.0 µs" in page.texts(".note")[0]
    page.click("#show-idle")
    assert page.frames()["nap"] == 0.947


def test_a_breach_leads_to_its_function_and_changes_have_their_colours(visit):
    old = sketch("old.vsp", "main(grew(20)*2 fell(50) gone(10))")
    new = sketch("new.vsp", "main(grew(20)*4 fell(20))")
    rule = '<Budget Function="*" MaxCallsGrowth="1"/>'
    Path("budget.xml").write_text(f"<Budgets>{rule}</Budgets>")
    page = visit(export_page(new, f"/baseline:{old}", "/budget:budget.xml", status=1))
    assert page.texts(".badge") == ["Budget not met"]
    page.click(".printed a", "grew: calls 4")
    assert page.texts("main h2")[0] == "grew" and page.column("Function") == ["main"]

    page.click("#tabs a", "Changes")
    assert [(row["Function"], row["Own change"]) for row in page.rows()[:3]] == [
        ("grew", "+40 ns (+100.0%)"), ("fell", "−30 ns (−60.0%)"),
        ("gone (gone)", "−10 ns (−100.0%)"),
    ]  # fmt: skip
    channels = "getComputedStyle(element).backgroundColor.match(/[\\d.]+/g).map(Number)"
    colours = dict(page.each(".frame", f"[element.ariaLabel, {channels}]"))
    assert colours["grew"][0] > colours["grew"][2] + 0.3
    assert colours["fell"][2] > colours["fell"][0] + 0.3
    assert "gone" not in page.frames()
    page.click("#by-old")
    assert page.frames()["gone"] == 0.1


def test_hostile_names_stay_text_in_every_view(visit):
    trace = hostile_trace([*HOSTILE_NAMES, b"bad\xff\x1b", "long" * 5000])
    Path("budget.xml").write_text('<Budgets><Budget Function="*" MaxCalls="0"/></Budgets>')
    page = visit(export_page(trace, f"/baseline:{trace}", "/budget:budget.xml", status=1))
    look_at_every_view(page)
    page.click("#tabs a", "Functions")
    assert page.column("Function")[:-1] == [*HOSTILE_NAMES, "bad\\xff\\x1b"]
    for name in HOSTILE_NAMES[0], HOSTILE_NAMES[-1]:
        page.click("#tabs a", "Budget")
        page.click(".printed a", name)
        assert page.texts("main h2")[0] == name
    page.click("#in-flame")
    assert page.each(".match", "element.ariaLabel") == [HOSTILE_NAMES[-1]]
    assert not page.texts("img")


def test_measures_lines_locks_and_processes_have_their_views(visit):
    page = visit(export_page(fixture_trace("measured"), "/weight:bytes"))
    assert (page.rows()[0]["Function"], page.rows()[0]["Own"]) == ("deflate", "65.5 kB")
    assert look_at_every_view(page)[-1] == "Locks"
    assert page.column("Call path") == ["query ← main", "flush ← flusher"]

    Path("hot.c").write_text("".join(f"<b>line {n}\n" for n in range(1, 30)))
    page = visit(export_page(fixture_trace("lines")), "view=lines")
    hottest = page.rows()[0]
    assert (hottest["Line"], hottest["Samples"], hottest["Source"]) == ("hot.c:6", "8", "<b>line 6")
    page.press("ArrowDown", "Enter")
    assert page.texts(".code")[:7] == [f"<b>line {n}" for n in range(2, 9)]

    page = visit(export_page(fixture_trace("build")), "view=processes")
    assert page.column("Process")[1] == "cc ×2"


def test_an_edited_address_does_no_harm_and_the_theme_follows_the_system(visit, chromium):
    page = visit(program(), "view=x&phase=99&threads=-1&fn=1e9&weight=__proto__&zoom=..&sort=%zz")
    assert page.texts("[aria-current=page]") == ["Summary"]
    assert page.texts(".card b")[:2] == ["800 ns", "400 ns"]
    look_at_every_view(page)

    def is_dark():
        return page.each("html", "getComputedStyle(element).colorScheme") == ["dark"]

    assert not is_dark()
    dark = {"name": "prefers-color-scheme", "value": "dark"}
    chromium.call("Emulation.setEmulatedMedia", features=[dark])
    page.press("1")
    assert is_dark()
    page.press("t", "?")
    assert not is_dark() and page.texts("dialog[open] h2") == ["Keys"]
    page.press("Escape")
    assert not page.texts("dialog[open]")


def test_the_policy_forbids_fetching_and_markup_from_text(visit, chromium):
    page = visit(program())
    assert chromium.evaluate("fetch('data:,text').then(() => 'fetched', () => 'refused')") == (
        "refused"
    )
    assert chromium.evaluate("try { document.body.innerHTML = '' } catch (e) { e.name }") == (
        "TypeError"
    )
    assert page.texts("h1") == ["in.vsp"]
    chromium.events = [event for event in chromium.events if event["method"] != "Log.entryAdded"]
