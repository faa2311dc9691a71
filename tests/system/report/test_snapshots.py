"""Reports on a flight recorder's snapshot. The figures follow from the times in the fixture."""

import re
from pathlib import Path

import pytest
from support.commands import run
from support.reports import Trace, xml_report
from support.traces import fixture_trace

pytestmark = pytest.mark.ci_skip_portable

CAUSE = "request took 600 us, over its limit of 500 us"


@pytest.fixture
def snapshot():
    return Trace(fixture_trace("snapshot"))


def test_the_summary_opens_on_the_slow_call_and_follows_its_elapsed_time(snapshot):
    text = snapshot.summary()
    assert text.startswith(f"snapshot.vsp Snapshot 3: {CAUSE} Showing that call alone")
    assert re.search(r"elapsed share main 0 600 us .* request 1 600 us .* fetch 1 500 us", text)
    assert "sweep" not in text and "still running" not in text and "/wholewindow" in text


@pytest.mark.parametrize("option", ["/wholewindow", "/thread:101", "/starttime:1us"])
def test_any_other_choice_shows_the_window(snapshot, option):
    text = snapshot.summary(option)
    assert "sweep" in text and CAUSE in text and "it begins 7.00 s into the session" in text


def test_tables_are_of_the_window_unless_the_call_is_asked_for(snapshot):
    times = "Elapsed Inclusive Time"
    whole = {"main": 1000000, "request": 700000, "parse": 200000, "fetch": 500000, "sweep": 1000000}
    assert snapshot.functions(times) == whole
    call = {"main": 600001, "request": 600000, "parse": 100000, "fetch": 500000}
    assert snapshot.functions(times, "/slowcall") == call


def test_the_header_says_what_the_file_is_in_every_format(snapshot):
    expected = {
        "Keep": "1.00 ms, within 256 MB",
        "Snapshot": "3",
        "Snapshot Cause": CAUSE,
        "Dropped Time": "7000000000",
        "Slow Call": "request",
    }
    assert expected.items() <= {r["Name"]: r["Value"] for r in snapshot.table("header")}.items()
    elements = xml_report(snapshot.path).iter()
    assert expected.items() <= {each.get("Name"): each.get("Value") for each in elements}.items()
    assert f"cause       {CAUSE}\n" in run("vsptool", "info", snapshot.path).stdout


def test_a_budget_can_be_about_the_slow_call(snapshot):
    rule = '<Budget Function="parse" MaxCalls="1"/>'
    Path("b.xml").write_text(f'<Budgets AllowEndings="running" AllowLoss="true">{rule}</Budgets>')
    run("vsperfreport", snapshot.path, "/budget:b.xml", status=1)
    run("vsperfreport", snapshot.path, "/budget:b.xml", "/slowcall")
    Path("b.xml").write_text(f'<Budgets AllowEndings="running">{rule}</Budgets>')
    done = run("vsperfreport", snapshot.path, "/budget:b.xml", "/slowcall", status=1)
    assert "/keep has dropped the earlier part" in done.stdout


def test_files_made_from_a_snapshot_still_open(snapshot):
    run("vsperfreport", snapshot.path, "/summaryfile", "/slowcall", "/output:s.vsps")
    assert "sweep" in Trace("s.vsps").summary()
    assert "sweep" not in Trace("s.vsps").summary("/slowcall")
    run("vsptool", "cut", snapshot.path, "/thread:101", "/output:cut.vsp")
    assert "sweep" in Trace("cut.vsp").summary("/wholewindow")


def test_slowcall_needs_a_slow_call_and_no_other_slice(snapshot):
    plain = fixture_trace("arithmetic")
    assert "there is no slow call" in run("vsperfreport", plain, "/slowcall", status=2).stderr
    for option in "/wholewindow", "/endtime:1", "/startmark:1":
        done = run("vsperfreport", snapshot.path, "/slowcall", option, status=2)
        assert "chooses a slice itself" in done.stderr
