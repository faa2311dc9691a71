"""/export:html: the figures that a page holds, its bounds and its options."""

import re
from pathlib import Path

import pytest
from support.commands import run
from support.pages import HOSTILE_NAMES, TIMES, PageData, export_page, hostile_trace, idle_trace
from support.places import TRACES
from support.reports import table
from support.sketches import sketch
from support.traces import assemble, fixture_trace


def page(*words, **options):
    return PageData(export_page(*words, **options))


def figures(row):
    calls = row["Number of Calls"]
    return (int(calls) if calls else None, [int(row[t]) if row[t] else None for t in TIMES])


def paths_in_csv(rows):
    found, stack = {}, []
    for row in rows:
        stack[int(row["Level"]) :] = [row["Function Name"]]
        found[">".join(stack)] = figures(row)
    return found


def budget(*rules):
    lines = "".join(f"<Budget {rule}/>\n" for rule in rules)
    Path("budget.xml").write_text(f"<Budgets>\n{lines}</Budgets>")
    return "/budget:budget.xml"


def printed(lines):
    return ["".join(text for _, text in line["runs"]) for line in lines]


@pytest.mark.parametrize(
    ("name", "threads"),
    [
        ("server", {"server (10)": "10", "io x2": "io"}),
        ("measured", {"db (100)": "100", "flusher (101)": "101"}),
        ("counted", {}),
        ("limited", {}),
    ],
)
def test_each_phase_of_each_thread_group_has_the_figures_of_the_csv_tables(name, threads):
    trace = fixture_trace(name)
    data = page(trace)
    assert threads.keys() <= set(data.report["groups"])
    for title, only in {"All threads": "*", **threads}.items():
        options, group = ("/groupby:exe", f"/thread:{only}"), data.report["groups"].index(title)
        tables = {
            (kind, by): table(trace, kind, *options, *by)
            for kind in ("calltree", "function")
            for by in ((), ("/bymark",))
        }
        for number, phase in enumerate(data.report["phases"]):
            tree, functions = (
                [row for row in tables[kind, ("/bymark",) * bool(number)]
                 if not number or row["Slice"] == phase["name"].replace("→", "->")]
                for kind in ("calltree", "function")
            )  # fmt: skip
            scope = data.blocks[f"scope-{number}-{group}"]
            assert tree or number
            found = {path: (row[0], row[1][:4]) for path, row in data.paths(scope["tree"]).items()}
            assert found == paths_in_csv(tree)
            assert {
                (data.name(row[2]), data.name(row[0])): (row[5], row[6][:4])
                for row in scope["functions"]["rows"]
            } == {(row["Process Name"], row["Function Name"]): figures(row) for row in functions}


def test_measures_are_weights_and_locks_have_their_paths():
    trace = fixture_trace("measured")
    data = page(trace, "/weight:bytes")
    words = [weight["word"] for weight in data.report["weights"]]
    scope = data.blocks["scope-0-0"]
    own = {data.name(row[0]): dict(zip(words, row[6][1::2])) for row in scope["functions"]["rows"]}
    assert data.report["weight"] == "bytes"
    assert (own["parse"]["bytes"], own["parse"]["page-faults"]) == (100 + 200 + 1000, 5 + 30)
    assert own["query"]["locktime"] == 3_000_000
    lock = scope["locks"]["rows"][0]
    assert (lock["name"], lock["ns"]) == ("server.stats_lock", 3_000_000)
    assert [(use["holds"], [*map(data.name, use["path"])]) for use in lock["uses"]["rows"]] == [
        (False, ["query", "main"]),
        (True, ["flush", "flusher"]),
    ]
    by_bytes = data.paths(data.blocks[f"bottomup{words.index('bytes')}-0-0"]["tree"])
    assert by_bytes["db>parse>parse"][1] == [200, 200]


def test_captured_values_stay_out():
    path = export_page(fixture_trace("measured"))
    assert "SELECT" not in path.read_text()
    assert "Captured arguments" in PageData(path).report["omissions"][0]


def test_only_the_source_near_samples_is_in_it_and_none_under_nosource():
    Path("hot.c").write_text("".join(f"text of line {n}\n" for n in range(1, 30)))
    trace = fixture_trace("lines")
    data = page(trace)
    files = {file["path"]: file for file in data.report["files"]}
    assert files["hot.c"]["lines"] == {str(n): f"text of line {n}" for n in range(2, 9)}
    assert "cannot read" in files["lost.c"]["problem"]
    hottest = data.blocks["scope-0-0"]["lines"]["rows"][0]
    assert (hottest["line"], hottest["samples"], hottest["ns"]) == (6, 8, 8000)
    assert "text of line" not in export_page(trace, "/nosource").read_text()


def test_the_process_tree_is_there_for_a_build():
    rows = page(fixture_trace("build")).report["processes"]["rows"]
    assert [(row["level"], row["name"], row["members"]) for row in rows[:3]] == [
        (0, "make", 1),
        (1, "cc", 2),
        (2, "cc1", 2),
    ]


def test_the_time_line_folds_idle_threads_into_one_lane():
    report = page(idle_trace()).report
    work, idle = report["timeline"]["lanes"]
    assert work["busy"] == work["open"] == [100] * 80 + [0] * 720
    assert (idle["name"], idle["threads"]) == ("2 threads that only wait", 2)
    assert idle["open"] == [100] * 720 + [0] * 80 and not any(idle["busy"])
    assert report["idle"] == {"group": 1, "threads": 2, "ns": 18000}


def test_a_huge_tree_keeps_its_heaviest_paths_and_counts_the_rest():
    leaves = " ".join(f"f{n}({n + 1})" for n in range(130))
    wide = " ".join(f"g{n}({leaves})" for n in range(100))
    data = page(sketch("in.vsp", f"main({wide} {'deep(' * 400} 100000 {')' * 400})"))
    tree = data.blocks["scope-0-0"]["tree"]
    paths = data.paths(tree)
    assert (len(paths), tree["all"]) == (12000, 2 + 100 * 131 + 400)
    assert paths["app>main"][1][0] == 100 * sum(range(131)) + 100000
    assert "app>main>g99>f20" in paths and "app>main>g0>f5" not in paths
    assert max(path.count(">") for path in paths) == 249
    assert data.paths(data.blocks["folded-0-0"]["tree"])["app>main>deep"][0] == 400


def test_many_phases_and_threads_are_bounded_and_the_page_says_so():
    marks = " ".join(f"!{n} work({n})" for n in range(1, 21))
    report = page(sketch("in.vsp", f"main({marks})", *[f"f({n})" for n in range(1, 50)])).report
    assert [phase["wall"] for phase in report["phases"][1:]] == list(range(9, 21))
    assert report["groups"][1:] == ["t1 (1)"] + [f"t{n} ({n})" for n in range(44, 51)]
    assert [lane["name"] for lane in report["timeline"]["lanes"][40:]] == ["10 other threads"]
    assert [re.findall(r"\d+", text) for text in report["omissions"]] == [["21", "9"], ["50", "8"]]

    marks = " ".join(f"!{n} 1" for n in range(1, 1501))
    report = page(sketch("in.vsp", f"main({marks})")).report
    assert len(report["phases"]) == 1 and "1,501 phases" in report["omissions"][0]
    marks = report["timeline"]["marks"]
    assert (marks["all"], len(marks["rows"]), marks["rows"][-1]["id"]) == (1500, 750, "1499")


def test_threads_that_no_filter_tells_apart_are_not_offered():
    lines = ["vsp", "process id=1 pid=1", "function id=1 name=f"]
    for n, tid in enumerate([7, 7, 8], 1):
        lines.append(f"thread id={n} process=1 tid={tid} kernel-name=t")
        lines.append(f"events thread={n}\n0 enter 1\n9 exit")
    report = page(assemble("\n".join([*lines, "end\n"]))).report
    assert report["groups"] == ["All threads", "t (8)"]
    assert "t (7) cannot be chosen" in report["omissions"][0]


def test_a_vsps_gives_the_same_figures_without_a_time_line():
    trace = fixture_trace("server")
    run("vsperfreport", trace, "/summaryfile")
    whole, summary = page(trace), page("server.vsps")
    for block in "scope-0-0", "scope-2-0", "scope-0-2":
        trees = [data.paths(data.blocks[block]["tree"]) for data in (whole, summary)]
        assert trees[0] == trees[1] != {}
    assert "timeline" not in summary.report and ".vsps" in summary.report["omissions"][0]


def test_a_slice_and_a_filter_hold_for_the_whole_page():
    trace = sketch("in.vsp", "main(5 !1 a(10) !2 b(20) !3 7)", "other(100)")
    data = page(trace, "/startmark:1", "/endmark:3", "/thread:t1")
    assert [phase["wall"] for phase in data.report["phases"]] == [30, 10, 20]
    assert [*data.paths(data.blocks["scope-2-0"]["tree"])] == ["app", "app>main", "app>main>b"]
    timeline = data.report["timeline"]
    assert (timeline["start"], timeline["end"], len(timeline["lanes"])) == (5, 35, 1)
    assert timeline["spans"]["rows"] == [[5, 15, 1], [15, 35, 2]]


def test_names_stay_text_in_any_locale():
    names = [*HOSTILE_NAMES, b"bad\xff\x1b", "é" * 5000]
    data = page(hostile_trace(names), env={"LC_ALL": "C"})
    found = [data.name(row[0]) for row in data.blocks["scope-0-0"]["functions"]["rows"]]
    assert found == [*HOSTILE_NAMES, "bad\\xff\\x1b", "é" * 500 + "…"]
    assert any("日本語" in line for line in printed(data.report["summary"]))


def test_a_comparison_has_both_sides_of_each_path():
    old = sketch("old.vsp", "main(same(10) gone(5) grew(20)*2)")
    new = sketch("new.vsp", "main(same(10) added(7) grew(20)*3)")
    data = page("/diff", old, new)
    changes = data.report["changes"]
    assert (changes["totalsBefore"], changes["totals"]) == ([55, 55], [77, 77])
    assert {
        path.removeprefix("app>main>"): (more[0], more[3], calls, values[0])
        for path, (calls, values, more) in data.paths(changes["tree"]).items()
        if path.count(">") == 2
    } == {
        "same": (1, 10, 1, 10),
        "gone": (1, 5, 0, 0),
        "added": (0, 0, 1, 7),
        "grew": (2, 40, 3, 60),
    }


@pytest.mark.parametrize(("most", "status", "outcome"), [(2, 1, "failed"), (3, 0, "passed")])
def test_the_verdict_and_the_status_are_the_gates(most, status, outcome):
    trace = sketch("in.vsp", "main(f@a(9)*3 g(f@b(1)))")
    rules = budget(f'Function="f" MaxCalls="{most}"')
    alone = run("vsperfreport", trace, rules, status=status).stdout
    both = run("vsperfreport", trace, rules, "/export:html", "/junit:j.xml", status=status).stdout
    data = PageData("in.html")
    verdict = data.report["verdict"]
    assert both == "in.html\n" + alone and Path("j.xml").exists()
    assert (verdict["outcome"], printed(verdict["lines"])) == (outcome, alone.splitlines())
    (line,) = [line for line in verdict["lines"] if "calls 3" in printed([line])[0]]
    assert data.report["frames"][line["frame"]]["file"] == "a"
    piped = run("vsperfreport", trace, rules, "/export:html", "/output:-", status=status).stdout
    assert piped == Path("in.html").read_text()


def test_a_page_that_folds_recursion_has_the_verdict_on_the_calls_as_they_ran():
    trace = sketch("in.vsp", "main(a(b(a(c(100)))))")
    rules = budget('Function="b" MaxTime="99ns"')
    assert page(trace, rules, "/foldrecursion", status=1).report["verdict"]["outcome"] == "failed"


@pytest.mark.parametrize("compiler_cpu_ns, is_advised", [(0, True), (2800000000, False)])
def test_the_page_advises_counting_only_where_the_summary_does(compiler_cpu_ns, is_advised):
    calls = "".join(f"{100 * n} enter 1\n{100 * n + 50} exit\n" for n in range(20000))
    trace = assemble(
        "vsp\nprocess id=1 pid=1 path=/app\nprocess id=2 pid=2 parent=1 path=/usr/bin/cc\n"
        "thread id=1 process=1 tid=1\nmodule id=1 path=/app source=binary\n"
        "function id=1 module=1 address=16 source=binary name=tiny\n"
        "calibration source=binary inner=45000 outer=45000\n"
        f"events thread=1\n{calls}"
        f"process-end process=2 time=3000000000 ending=exited cpu={compiler_cpu_ns} peak=1\n"
        "process-end process=1 time=3000000000 ending=exited cpu=2000000 peak=1\nend\n"
    )
    assert ("Note: the probes cost" in run("vsperfreport", trace).stdout) == is_advised
    assert bool(page(trace).report["advice"]) == is_advised


def test_of_several_runs_the_first_is_shown():
    runs = [sketch(f"{n}.vsp", f"main(f({n}))") for n in (1, 2, 3)]
    data = page(*runs, "/median", "/baseline:2.vsp", budget('Function="f" MaxCallsGrowth="1"'))
    assert data.report["changes"]["totals"] == [1, 1]
    assert "The verdict is on 3 runs" in data.report["omissions"][0]


def test_runs_that_are_too_noisy_have_that_verdict():
    runs = [sketch(f"new{n}.vsp", f"main(f({n}))") for n in (80, 90, 100, 200, 300, 400)]
    olds = [f"/baseline:{sketch(f'old{n}.vsp', f'main(f({n}))')}" for n in range(100, 106)]
    rule = budget('Function="f" MaxCpuTimeGrowth="10% 1ns"')
    data = page(*runs, *olds, "/spread", rule, status=4)
    assert data.report["verdict"]["outcome"] == "noisy"
    assert "f" in [data.name(line["frame"]) for line in data.report["verdict"]["lines"]
                   if line["frame"] >= 0 and "too noisy" in printed([line])[0]]  # fmt: skip


def test_an_unfinished_trace_gives_a_page_with_a_warning():
    data = fixture_trace("server").read_bytes()
    Path("cut.vsp").write_bytes(data[:-20])
    assert page("cut.vsp", status=3).report["warnings"]


@pytest.mark.parametrize("name", [path.stem for path in sorted(TRACES.glob("*.txt"))])
def test_every_kind_of_recording_gives_a_page(name):
    trace = fixture_trace(name)
    assert page("/diff", trace, trace, "/foldrecursion").report["changes"]["tree"]["all"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("/export:html /bymark", "/bymark cannot be used with /export:html"),
        ("/export:html /tree", "/tree cannot be used with /export:html"),
        ("/export:html /weight:calls", "a page shows the calls beside"),
        ("/export:html /baseline:in.vsp", "/baseline goes with /budget or /diff"),
        ("/export:html /median", "/median goes with /budget"),
        ("/export:html /diff", "/diff takes two files"),
        ("/export:html /diff:5 in.vsp", "takes no threshold"),
        ("/export:html /diff in.vsp /budget:b.xml", "needs the old file as /baseline"),
        ("/export:html /budget:b.xml /junit:- /output:-", "cannot share one file"),
        ("/export:html /output:in.vsp", "in.vsp"),
        ("/export:folded /nosource", "/nosource goes with /export:html"),
        ("/export:folded /diff", "/diff cannot be used with /export"),
    ],
)
def test_what_could_have_no_effect_is_refused(options, message):
    trace = sketch("in.vsp", "main(1)")
    assert message in run("vsperfreport", trace, *options.split(), status=2).stderr
    assert not Path("in.html").exists()
