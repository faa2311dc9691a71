"""Locks, allocations, counters and captured calls. The figures are the sums of measured.txt."""

import gzip
import re
from pathlib import Path

import pytest
from support.commands import run
from support.places import STAGE, TRACES
from support.reports import rows_of, table, xml_report
from support.traces import assemble, fixture_trace

pytestmark = pytest.mark.ci_skip_portable

TEXT = (TRACES / "measured.txt").read_text()
# parse allocates 36 blocks and 8,000 bytes more, query waits 0.5 ms longer, and 60 more faults.
WORSE = (
    TEXT.replace("allocated:0:4:1000", "allocated:0:40:9000")
    .replace("lock-wait:1:1:3000000", "lock-wait:1:2:3500000")
    .replace("counted:3:0:30", "counted:3:0:90")
    .replace("property key=counter", "property key=counter value=cycles\nproperty key=counter")
)
UNASKED = re.sub(r"property key=(allocs|locks|counter|capture).*\n", "", TEXT)


@pytest.fixture(autouse=True)
def traces(isolated):
    for name, text in ("old", TEXT), ("new", WORSE), ("plain", UNASKED):
        assemble(text, f"{name}.vsp")


def said(*words, status=0, **options):
    done = run("vsperfreport", *words, status=status, **options)
    return " ".join((done.stdout + done.stderr).split())


def test_the_summary_leads_with_what_stands_out():
    text = said("old.vsp")
    for phrase in (
        "server.stats_lock: 3.00 ms in 1 wait, of 3.05 ms for all locks",
        "3.00 ms while held by flusher > flush",
        "70.9 kB allocated, in 11 blocks 65.5 kB from flusher > flush > deflate",
        "69.6 kB live at the peak",
        "580 bytes never freed, in 3 blocks 500 bytes from main > query > parse",
        "37 page-faults, 94.6% of them in parse",
    ):
        assert text.index(phrase) < text.index("Hot path")


def test_locks_have_their_waiters_and_holders_and_idle_waits_stand_apart():
    contended, idle = said("old.vsp", "/locks").split("Waiting for work")
    assert "3.00 ms 1 server.stats_lock (mutex, db.c:5)" in contended
    assert "waited in main > query 3.00 ms 1 held by flusher > flush" in contended
    assert "work_ready" not in contended and "5.00 ms 3 work_ready (condition)" in idle
    assert "1 more; see /top:N" in said("old.vsp", "/locks", "/top:1")
    assert "No thread waited for a lock" in said("old.vsp", "/locks", "/endmark:1")


def test_allocations_are_listed_by_path_and_by_function_for_each_phase():
    text = said("old.vsp", "/allocs")
    assert "6 1.10 kB - 500 bytes main > query > parse " in text
    assert "9 1.30 kB - 580 bytes parse" in text and "10 5.40 kB 4.10 kB 580 bytes main" in text
    phases = said("old.vsp", "/allocs", "/bymark", "/bythread", "/locks")
    assert re.findall(r"Allocated \S+ kB in (\d+)", phases) == ["6", "5"]


def test_a_long_path_keeps_its_innermost_frames():
    assert "> parse > parse" in said("old.vsp", "/allocs", env={"COLUMNS": "64"})


def test_a_counter_is_listed_by_function():
    assert "35 94.6% 35 94.6% parse 2 5.4% 37 100.0% main" in said("old.vsp", "/counter")
    assert "cycles" not in said("new.vsp", "/counter:page-faults")
    assert "only page-faults" in said("old.vsp", "/counter:cycles", status=2)


@pytest.mark.parametrize("option", ["/capture", "/capture:query", "/slowest:query"])
def test_slow_calls_have_their_values_as_harmless_text(option):
    text = said("old.vsp", option)
    slow = text.index(r'sql="SELECT <b>,\x1b[31m\x00\xff", limit=-1 returned -22')
    assert slow < text.index('sql="SELECT 1", limit=10 returned 0')
    assert "SELECT 1" not in said("old.vsp", option, "/top:1")


def test_captured_calls_need_the_trace_and_a_function_that_has_some():
    assert "No captured call" in said("old.vsp", "/capture:parse")
    run("vsperfreport", "old.vsp", "/summaryfile")
    assert "a .vsps does not hold" in said("old.vsps", "/capture", status=2)


@pytest.mark.parametrize(
    ("option", "name"),
    [("locks", "lock"), ("allocs", "allocation"), ("counter", "counter"), ("capture", "capture")],
)
def test_what_was_not_asked_for_is_unknown_and_says_how_to_record_it(option, name):
    assert f"record with vsperf /{option}" in said("plain.vsp", f"/{option}", status=2)
    assert f"the {name} table is empty" in said("plain.vsp", f"/summary:{name}")
    assert not table("plain.vsp", name)


def test_a_measure_that_one_file_lacks_is_unknown_in_their_sum_and_its_summary_file():
    assert "not every file" in said("old.vsp", "plain.vsp", "/allocs", status=2)
    run("vsperfreport", "old.vsp", "plain.vsp", "/summaryfile", "/output:both.vsps")
    assert "were not recorded" in said("both.vsps", "/allocs", status=2)
    assert "Inclusive Allocations" not in table("both.vsps", "function")[0]


def test_every_table_is_valid_xml_and_all_has_only_those_that_were_recorded():
    root = xml_report("old.vsp", "/summary:all,capture", "/calltrace", "/bymark")
    assert len(root.find("LockSummary")) == 4 and len(root.find("CaptureSummary")) == 2
    modules = xml_report("old.vsp", "/summary:module").iter("Module")
    assert [each.get("InclusiveAllocations") for each in modules] == ["11", "1"]
    assert len(xml_report("plain.vsp", "/summary:all")) == 8
    assert "Arguments" not in said("plain.vsp", "/calltrace", "/output:-")


def test_a_diff_compares_the_measures_that_both_have():
    text = said("/diff", "old.vsp", "new.vsp")
    assert "Allocations 11 " in text and "9 45 +36 +400.0% 3 - parse" in text
    assert "3.00 ms 3.50 ms +500 us +16.7% 2 - query" in text and "cycles" not in text
    assert "Allocations" not in said("/diff", "plain.vsp", "new.vsp")
    words = "/diff", "old.vsp", "new.vsp", "/diffthreshold:150"
    text = run("vsperfreport", *words, "/diffcolumn:totalpage-faults", "/output:-").stdout
    assert {row["Function Name"]: row["Delta Inclusive Events"] for row in rows_of(text)} == {
        "main": "60",
        "query": "60",
        "parse": "60",
    }
    (change,) = xml_report(*words, "/diffcolumn:bytes").iter("Change")
    assert change.get("DeltaExclusiveAllocatedBytes") == "8000"
    assert (change.get("CounterName"), change.get("DeltaExclusiveEvents")) == ("page-faults", "60")
    assert "/allocs" in said("/diff", "plain.vsp", "new.vsp", "/diffcolumn:bytes", status=2)
    assert "both files" in said("/diff", "old.vsp", "new.vsp", "/diffcolumn:cycles", status=2)


def test_every_listed_measure_can_be_compared():
    listed = run("vsperfreport", "/querydifftables").stdout.split("\n\n")[2]
    words = re.findall(r"^  (\w+)  ", listed, re.MULTILINE)
    assert len(words) == 12
    for word in words:
        assert "Calls 9" in said("/diff", "old.vsp", "new.vsp", f"/diffcolumn:own{word}")


def gate(rule, *words, status):
    Path("perf.xml").write_text(f"<Budgets><Budget {rule}/></Budgets>")
    if status != 2:
        run("xmllint", "--noout", "--schema", *STAGE.rglob("vsperf-budget.xsd"), "perf.xml")
    return said(*words, "/budget:perf.xml", status=status)


@pytest.mark.parametrize(
    ("rule", "figure"),
    [
        ('Function="parse" MaxAllocations="{}"', 45),
        ('Function="query;parse" Sum="true" MaxAllocatedBytes="{}"', 9300),
        ('MaxLeakedBytes="{}"', 580),
        ('MaxPeakBytes="{}"', 69632),
        ('EndMark="1" MaxAllocations="{}"', 6),
        ('Function="main" MaxLockWaits="{}"', 4),
        ('Function="main" MaxLockWaitTime="{}ns"', 3550000),
        ('Function="query" Counter="page-faults" MaxEvents="{}"', 95),
        ('Counter="page-faults" MaxEventsGrowth="{}"', 60),
        ('Function="parse" MaxAllocationsGrowth="{}%"', 400),
        ('MaxAllocatedBytesGrowth="1% {}kB"', 8),
        ('MaxLockWaitTimeGrowth="1% {}us"', 500),
    ],
)
def test_a_limit_on_a_measure_holds_at_its_figure_and_fails_below(rule, figure):
    gate(rule.format(figure), "new.vsp", "/baseline:old.vsp", status=0)
    gate(rule.format(figure - 1), "new.vsp", "/baseline:old.vsp", status=1)


def test_a_budget_names_the_caller_and_fails_on_what_is_unknown():
    assert "45 from query" in gate('Function="parse" MaxAllocations="1"', "new.vsp", status=1)
    assert "record with vsperf /locks" in gate('MaxLockWaits="9"', "plain.vsp", status=1)
    growth = 'MaxAllocationsGrowth="900"'
    assert "in the baseline" in gate(growth, "new.vsp", "/baseline:plain.vsp", status=1)
    assert "/counter:cycles" in gate('Counter="cycles" MaxEvents="9"', "old.vsp", status=1)
    assert "needs a Counter" in gate('MaxEvents="9"', "old.vsp", status=2)
    assert "Counter needs" in gate('Counter="cycles" MaxCalls="9"', "old.vsp", status=2)
    assert "a size with kB" in gate('MaxLeakedBytes="9ms"', "old.vsp", status=2)
    assemble(TEXT.replace("name=parse", "state=counted since=5 name=parse"), "cut.vsp")
    assert "its callers'" in gate('Function="parse" MaxAllocations="99"', "cut.vsp", status=1)


def test_exports_can_be_weighed_by_a_measure():
    folded = run("vsperfreport", "old.vsp", "/export:folded", "/weight:leaked", "/output:-").stdout
    assert folded == "db;main;query;parse 500\ndb;main;query;parse;parse 80\n"
    graph = said("old.vsp", "/export:flamegraph", "/weight:page-faults", "/output:-")
    assert "query: 35 page-faults, 94.59%" in graph
    run("vsperfreport", "old.vsp", "/export:pprof", "/weight:bytes")
    assert b"locktime" in gzip.decompress(Path("old.pprof").read_bytes())
    assert "/allocs" in said("plain.vsp", "/export:folded", "/weight:bytes", status=2)


def test_a_later_subject_replaces_the_earlier_and_later_measures_are_skipped():
    more = "subject id=1 name=renamed\ncharge thread=1 measure=99 count=1\nend"
    text = TEXT.replace("\nend", f"\n{more}").replace("idle-wait:2", "99:2")
    assert {row["Lock Name"] for row in table(assemble(text), "lock")} == {
        "renamed",
        "rwlock first used in parse",
    }
    assert "Heap" not in said(fixture_trace("server"))
