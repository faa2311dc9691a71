"""vsperfreport /diff."""

import csv
import io
import os
import re
import shutil
from pathlib import Path

import pytest
from support.chunks import damage
from support.commands import run
from support.reports import xml_report
from support.samples import build
from support.sketches import sketch
from support.traces import fixture_trace

pytestmark = pytest.mark.ci_skip_portable

OWN = "Elapsed Exclusive Time"


@pytest.fixture(autouse=True)
def pair(isolated):
    """The new build has another path, other ids and addresses, and another pid."""
    sketch("old.vsp", "main(100 !1 parse(200 lex(10)*4) !2 legacy(50) emit(1000~600))")
    sketch(
        "newer.vsp",
        "main(100 cache(5) !1 parse(204 lex(10)*9) !2 emit(700~600))",
        program="/new/app2",
    )


def rows(*options, files=("old.vsp", "newer.vsp")):
    done = run("vsperfreport", "/diff", *files, "/output:-", *options)
    return list(csv.DictReader(io.StringIO(done.stdout, newline="")))


def changes(column, *options, name="Function Name", **more):
    keys = (f"Baseline {column}", column, f"Delta {column}")
    return [(r[name], r["Status"], *(int(r[k]) for k in keys)) for r in rows(*options, **more)]


BY_OWN_TIME = [
    ("emit", "Both", 1000, 700, -300),
    ("lex", "Both", 40, 90, 50),
    ("legacy", "Vanished", 50, 0, -50),
    ("cache", "New", 0, 5, 5),
    ("parse", "Both", 200, 204, 4),
    ("main", "Both", 100, 100, 0),
]


def test_functions_match_by_name_and_the_largest_change_comes_first():
    assert changes(OWN) == BY_OWN_TIME


def test_either_side_may_be_a_summary():
    for name in "old", "newer":
        run("vsperfreport", f"{name}.vsp", "/summaryfile")
    for files in ("old.vsps", "newer.vsp"), ("old.vsp", "newer.vsps"), ("old.vsps", "newer.vsps"):
        assert changes(OWN, files=files) == BY_OWN_TIME


@pytest.mark.parametrize("column", ["calls", "NumCalls", "number of calls"])
def test_the_column_decides_the_order(column):
    assert changes("Number of Calls", f"/diffcolumn:{column}")[0] == ("lex", "Both", 4, 9, 5)


@pytest.mark.parametrize(
    "percent, names",
    [
        ("0.4", "emit lex legacy cache parse"),  # cache is 5 of 1,099
        ("2", "emit lex legacy parse"),
        ("2.01", "emit lex legacy"),  # legacy was 50 of 1,390
        ("30", "emit lex"),
        ("125", "lex"),
    ],
)
def test_the_threshold_is_of_a_rows_baseline_or_else_of_the_total(percent, names):
    assert [row[0] for row in changes(OWN, f"/diffthreshold:{percent}")] == names.split()


def test_each_side_is_sliced_by_its_own_marks():
    assert changes(OWN, "/startmark:1", "/endmark:2")[:2] == [BY_OWN_TIME[1], BY_OWN_TIME[4]]
    by_phase = {(r["Slice"], r["Function Name"]): int(r[f"Delta {OWN}"]) for r in rows("/bymark")}
    assert by_phase.items() >= {("1 -> 2", "lex"): 50, ("2 -> end", "emit"): -300}.items()
    assert "old.vsp: there is no mark 3" in run(
        "vsperfreport", "/diff", "old.vsp", "newer.vsp", "/startmark:3", status=2
    ).stderr  # fmt: skip


def test_modules_and_call_trees_are_compared_too():
    assert changes(OWN, "/difftable:ModuleSummary", name="Module Name") == [
        ("app2", "Both", 1390, 1099, -291)
    ]
    tree = rows("/difftable:calltree", "/diffthreshold:100")
    assert [(row["Level"], row["Function Name"]) for row in tree] == [
        ("0", "app2"), ("1", "main"), ("2", "parse"), ("3", "lex"),
    ]  # fmt: skip
    assert tree[2]["Delta Elapsed Inclusive Time"] == "54"


def test_groups_and_static_functions_stay_apart_and_unnamed_processes_merge():
    sketch("a.vsp", "web=f@a(10) f@b(20)", "db=f@a(30)", "g(1)", "g(2)")
    sketch("bb.vsp", "db=f@a(33)", "g(7)", "web=f@b(22) f@a(11)")
    found = [(r["Process Name"], int(r[f"Delta {OWN}"])) for r in rows(files=("a.vsp", "bb.vsp"))]
    assert found == [("app", 4), ("db", 3), ("web", 2), ("web", 1)]


@pytest.mark.parametrize(
    "old, new, statuses",
    [
        ("libz.so.1.2", "libz.so.2", ["Both"]),
        ("libz-1.2.so", "libz-1.3.so.0", ["Both"]),
        ("plugin-1.so", "plugin-2.so", ["New", "Vanished"]),
    ],
)
def test_a_library_matches_across_its_versions(old, new, statuses):
    function = "function id={next} module=2 name=z\nevents thread=1\n50 enter {next}\n"
    for name, library, end in ("a.vsp", old, 60), ("b.vsp", new, 65):
        sketch(name, "f(1)", more=f"module id=2 path=/lib/{library}\n{function}{end} exit")
    found = changes(OWN, files=("a.vsp", "b.vsp"))
    assert [row[1] for row in found if row[0] == "z"] == statuses


def test_the_text_has_the_totals_and_what_is_changed_new_and_gone():
    text = run("vsperfreport", "/diff", "old.vsp", "newer.vsp").stdout
    lines = [" ".join(line.split()) for line in text.splitlines()]
    assert lines[:4] == [
        "old.vsp → newer.vsp",
        "Calls 8 → 13 +62.5%",
        "On CPU 790 ns → 499 ns -36.8%",
        "Elapsed 1.39 us → 1.10 us -20.9%",
    ]
    assert [line for line in lines[4:] if line and not line.startswith("old")] == [
        "Changed, by own time",
        "1.00 us 700 ns -300 ns -30.0% 1 - emit",
        "40 ns 90 ns +50 ns +125.0% 9 +5 lex",
        "200 ns 204 ns +4 ns +2.0% 1 - parse",
        "New, by own time",
        "- 5 ns +5 ns 1 +1 cache",
        "Vanished, by own time",
        "50 ns - -50 ns - -1 legacy",
    ]
    assert (
        "2 more; see /top" in run("vsperfreport", "/diff", "old.vsp", "newer.vsp", "/top:1").stdout
    )
    assert "Nothing has changed." in run("vsperfreport", "/diff", "old.vsp", "old.vsp").stdout
    tree = run(
        "vsperfreport", "/diff", "old.vsp", "newer.vsp", "/difftable:calltree", "/depth:2"
    ).stdout
    assert "legacy (vanished)" in tree and "lex" not in tree


def test_a_change_that_is_mostly_waiting_is_pointed_out():
    sketch("waits.vsp", "main(100 !1 parse(200 lex(10)*4) !2 legacy(50) emit(9000~8500))")
    words = ["vsperfreport", "/diff", "old.vsp", "waits.vsp"]
    assert "waiting, which /diffcolumn:cpu leaves out" in run(*words).stdout
    assert "leaves out" not in run(*words, "/diffcolumn:cpu").stdout


@pytest.mark.parametrize("table", ["function", "module", "calltree"])
def test_hostile_names_stay_text(table):
    words = ["/diff", "old.vsp", fixture_trace("hostile"), f"/difftable:{table}"]
    text = run("vsperfreport", *words, env={"COLUMNS": "80"}).stdout
    assert "\x1b" not in text and max(map(len, text.splitlines())) <= 80
    assert list(xml_report(*words).iter("Change"))


def test_tables_go_to_files_and_times_may_be_milliseconds():
    assert run("vsperfreport", "/diff", "old.vsp", "newer.vsp", "/xml").stdout == "old_Diff.xml\n"
    sketch("slow.vsp", "f(2500000000)")
    sketch("fast.vsp", "f(1000000000)")
    (row,) = rows("/csv:ide", files=("slow.vsp", "fast.vsp"))
    assert (row[OWN], row[f"Delta {OWN}"]) == ("1,000.00", "-1,500.00")


def test_damage_or_another_selection_is_told_and_never_exits_1():
    sketch("other.vsp", "main(1)", more="property key=exclude value=lex")
    assert (
        "other.vsp was recorded with /exclude:lex"
        in run("vsperfreport", "/diff", "old.vsp", "other.vsp").stderr
    )
    damage(Path(shutil.copy("old.vsp", "bad.vsp")), 0, 50)
    assert xml_report("/diff", "bad.vsp", "newer.vsp", status=3).get("Complete") == "false"


def test_several_files_make_a_side_with_baseline():
    shutil.copy("old.vsp", "again.vsp")
    found = changes(OWN, "/baseline:old.vsp", "/baseline:again.vsp", files=["newer.vsp"])
    assert found[0] == ("emit", "Both", 2000, 700, -1300)


def test_every_listed_table_and_column_works():
    text = run("vsperfreport", "/querydifftables", "old.vsp", "newer.vsp").stdout
    parts = text.split("\n\n")[:2]
    tables, columns = (re.findall(r"^  (\w+) +(\w+)", part, re.M) for part in parts)
    assert (len(tables), len(columns)) == (3, 5)
    for option, listed in ("difftable", tables), ("diffcolumn", columns):
        for word, name in listed:
            assert rows(f"/{option}:{word}") == rows(f"/{option}:{name}")


def test_a_rebuild_with_other_addresses_has_the_same_counts():
    for name, compiler in ("one", "gcc -O0"), ("two", "clang -O2"):
        shutil.copy(build("processes.c", compiler), name)
        run("vsperf", f"./{name}", "again")
    found = changes("Number of Calls", files=("one.vsp", "two.vsp"))
    assert sorted(found) == [(name, "Both", 1, 1, 0) for name in ("again", "leaf", "main")]


@pytest.mark.parametrize(
    "words, message",
    [
        ("/diff old.vsp", "takes two files"),
        ("/diff old.vsp newer.vsp /tree", "/tree cannot be used with /diff"),
        ("/diff old.vsp newer.vsp /groupby:none", "/groupby cannot be used with /diff"),
        ("/diff old.vsp newer.vsp /difftable:lines", "the tables are"),
        ("/diff old.vsp newer.vsp /diffcolumn:samples", "the columns are"),
        ("/diff old.vsp newer.vsp /depth:2", "/difftable:calltree"),
        ("/diff old.vsp newer.vsp /top:2 /xml", "a table has every row"),
        ("old.vsp /diffthreshold:5", "/diffthreshold goes with /diff"),
        ("old.vsp /baseline:newer.vsp", "goes with /budget or /diff"),
    ],
)
def test_what_makes_no_sense_is_refused(words, message):
    assert message in run("vsperfreport", *words.split(), status=2).stderr
    assert sorted(os.listdir()) == ["newer.vsp", "old.vsp"]
