"""How reports show and find functions that have aliases, parts or long names."""

from pathlib import Path

import pytest
from support.commands import run
from support.reports import table, xml_report
from support.traces import assemble


def trace_of(path, *functions):
    """Each function is its calls, its name and its aliases. main calls each, for 1 us a call."""
    lines = ["vsp", "module id=1 path=/bin/app source=binary", "process id=1 pid=1 path=/bin/app"]
    lines += ["thread id=1 process=1 tid=1", "function id=1 module=1 address=1 name=main"]
    events, time = ["events thread=1", "0 enter 1"], 0
    for number, (calls, name, *aliases) in enumerate(functions, 2):
        lines.append(f'function id={number} module=1 address={number} name="{name}"')
        lines += [f'alias function={number} name="{alias}"' for alias in aliases]
        for _ in range(calls):
            events += [f"{time} enter {number}", f"{time + 1000} exit"]
            time += 1000
    ending = f"process-end process=1 time={time} ending=exited code=0"
    return assemble("\n".join([*lines, *events, f"{time} exit", ending, "end", ""]), path)


def check(trace, rule, *options, status):
    Path("budget.xml").write_text(f"<Budgets><Budget {rule}/></Budgets>")
    done = run("vsperfreport", trace, "/budget:budget.xml", *options, status=status)
    return " ".join(done.stdout.split())


@pytest.fixture(params=[".vsp", ".vsps"])
def folded(request):
    path = trace_of("in.vsp", (3, "check", "hash"), (2, "copy(int)", "move(int)", "<&>"), (1, "f"))
    run("vsperfreport", path, "/summaryfile")
    return path.with_suffix(request.param)


def test_every_view_of_a_folded_function_has_its_aliases(folded):
    for view in "/summary", "/functions", "/tree":
        text = run("vsperfreport", folded, *[view] * (view != "/summary")).stdout
        assert "check (or hash)" in text and "copy(int) (2 aliases)" in text, view
    expected = {"check": "hash", "copy(int)": "<&>; move(int)"}
    rows = table(folded, "function")
    assert {row["Function Name"]: row["Aliases"] for row in rows if row["Aliases"]} == expected
    rows = xml_report(folded, "/summary:function").findall("*/Function[@Aliases]")
    assert {row.get("FunctionName"): row.get("Aliases") for row in rows} == expected


def test_a_spec_finds_a_folded_function_by_any_of_its_names(folded):
    callers = [run("vsperfreport", folded, f"/callers:{name}").stdout for name in ("check", "hash")]
    assert callers[0] == callers[1]
    assert "check (or hash): calls 3," in check(folded, 'Function="hash" MaxCalls="2"', status=1)
    check(folded, 'Function="hash;check;move" Sum="true" MinCalls="5" MaxCalls="5"', status=0)
    check(folded, 'Function="*" Except="hash;move" MaxCalls="1"', status=0)


@pytest.mark.parametrize(
    "before, now",
    [(["hash"], ["check", "hash"]), (["check", "hash"], ["hash"]), (["a", "hash"], ["b", "hash"])],
)
def test_a_function_stays_itself_when_another_twin_lends_it_its_name(before, now):
    baseline = trace_of("old.vsp", (3, *before))
    rule = 'Function="hash" MaxCallsGrowth="1"'
    check(trace_of("new.vsp", (4, *now)), rule, f"/baseline:{baseline}", status=0)
    said = check(trace_of("new.vsp", (5, *now)), rule, f"/baseline:{baseline}", status=1)
    assert "from 3" in said
    assert "(or hash)" in run("vsperfreport", "/diff", baseline, "new.vsp").stdout or now == [
        "hash"
    ]


@pytest.mark.parametrize("part", ["work(int) [clone .resume]", "work._omp_fn.0"])
def test_a_budget_limits_the_time_of_a_part_but_takes_its_runs_for_no_calls(part):
    trace = trace_of("in.vsp", (1, "work(int)"), (9, part))
    check(trace, 'Function="work" MaxCalls="1"', status=0)
    check(trace, 'Function="work" Sum="true" MaxCalls="1"', status=0)
    assert part in check(trace, 'Function="work" MaxCalls="1" MaxTime="2us"', status=1)
    check(trace, f'Function="{part.replace("(int)", "")}" MaxCalls="8"', status=1)


def test_a_budget_counts_the_calls_of_a_version():
    trace = trace_of("in.vsp", (9, "work.avx2"))
    assert "work.avx2: calls 9" in check(trace, 'Function="work" MaxCalls="8"', status=1)


SHORTER = {
    "<app::stock::Shelf<u64> as core::iter::traits::iterator::Iterator>::next": [
        "<app::stock::Shelf as core::iter::traits::iterator::Iterator>::next",
        "<Shelf as Iterator>::next",
        "Shelf::next",
    ],
    "core::ptr::drop_in_place::<alloc::boxed::Box<dyn core::ops::Fn() -> app::Error>>": [
        "core::ptr::drop_in_place::<…>",
        "drop_in_place",
    ],
    "<<app::Codec as serde::de::Seed<u8>>::Value as core::fmt::Display>::fmt::{closure#0}": [
        "<<Codec as Seed>::Value as Display>::fmt::{closure#0}",
        "Codec::Value::fmt::{closure#0}",
    ],
    "core::slice::cmp::<impl core::cmp::PartialEq<[B]> for [A]>::eq": ["slice::cmp::[A]::eq"],
    "app::parse(std::string const&, app::Mode)::{lambda(app::Token)#1}::operator()(app::Token)": [
        "{lambda(app::Token)#1}::operator()"
    ],
}


@pytest.mark.parametrize("name", SHORTER)
def test_a_name_is_shortened_by_whole_pieces(name):
    trace = trace_of("in.vsp", (1, name))
    shown = set()
    for columns in range(40, 150, 3):
        text = run("vsperfreport", trace, "/tree", env={"COLUMNS": str(columns)}).stdout
        shown.add(text.rstrip().splitlines()[-1].split("  ")[-1].strip())
    assert shown >= set(SHORTER[name])
    for short in shown:
        assert short.count("<") == short.replace("->", "").count(">"), short
        assert "::::" not in short and not short.startswith("::") and not short.endswith("::")


def python_trace(*events):
    names = ["app.main", "app.resume", "app.Box.get.<lambda>"]
    lines = ["vsp", "calibration source=python inner=100000 outer=200000"]
    lines += ["module id=1 path=/app.py source=python", "process id=1 pid=1 path=/bin/python3"]
    lines += ["thread id=1 process=1 tid=1"]
    lines += [
        f'function id={n} module=1 address={n} source=python name="{name}"'
        for n, name in enumerate(names, 1)
    ]
    ending = "process-end process=1 time=10000 ending=exited code=0"
    return assemble("\n".join([*lines, "events thread=1", *events, ending, "end", ""]))


def test_a_dotted_name_answers_to_dots_and_to_colons_and_has_no_suffix():
    events = ["0 enter 1", "1000 enter 2", "2000 exit", "3000 enter 3", "4000 exit", "9000 exit"]
    trace = python_trace(*events)
    for spec in ("app.resume", "app::resume", "app::*::<lambda>", "app.Box.get.<lambda>"):
        check(trace, f'Function="{spec.replace("<", "&lt;")}" MaxCalls="1"', status=0)
        check(trace, f'Function="{spec.replace("<", "&lt;")}" MaxCalls="0"', status=1)
    for spec in ("app", "app.Box.get."):
        assert (
            "matches no function" in run("vsperfreport", trace, f"/callers:{spec}", status=2).stderr
        )


@pytest.mark.parametrize("options", [[], ["/justmycode"]])
def test_resuming_a_managed_function_costs_the_probes_of_a_call(options):
    events = ["0 enter 1", "1000 enter 2", "2000 leave", "3000 resume 2", "4000 leave", "9000 exit"]
    rows = {row["Function Name"]: row for row in table(python_trace(*events), "function", *options)}
    assert rows["app.resume"]["Number of Calls"] == "1"
    assert int(rows["app.resume"]["Elapsed Exclusive Time"]) == 2000 - 2 * 100
    assert int(rows["app.main"]["Elapsed Exclusive Time"]) == 7000 - 100 - 2 * 200
    assert int(rows["app.main"]["Max Elapsed Inclusive Time"]) == 9000 - 100 - 2 * 300
