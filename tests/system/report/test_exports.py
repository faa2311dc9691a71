"""Each export is given to a real consumer, which must arrive at the totals of our own tables."""

import html
import json
import os
import re
import xml.etree.ElementTree as ElementTree
from collections import Counter
from pathlib import Path

import pytest
from support.chromium import Chromium
from support.commands import run
from support.places import TRACES
from support.recordings import record
from support.reference import random_trace
from support.reports import Trace, table
from support.samples import build
from support.sketches import sketch
from support.traces import assemble, fixture_trace

pytestmark = [pytest.mark.ci_skip_portable, pytest.mark.ci_skip_coverage]

FLAMEGRAPH_PL = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"
TOTAL, OWN, CPU = "Elapsed Inclusive Time", "Elapsed Exclusive Time", "Application Exclusive Time"
ODD_NAMES = [
    "a;b",
    "size 12",
    "k_[k]",
    "(7) {lambda()#1}",
    "</text><script>alert(1)</script>",
    "\\",
]


@pytest.fixture(params=["whole", "slice", "filter", "recording"])
def case(request):
    """A trace, and the options that choose a part of it."""
    if request.param == "recording":
        return record(build("processes.c"), "threaded_fork"), []
    options = {"slice": ["/startmark:1", "/endmark:2"], "filter": ["/thread:same", "/justmycode"]}
    return Trace(assemble(random_trace(5).text)), options.get(request.param, [])


@pytest.fixture(scope="module")
def chromium():
    browser = Chromium()
    yield browser
    browser.close()


def export(trace, name, *options):
    return Path(run("vsperfreport", trace.path, f"/export:{name}", *options).stdout.strip())


def expected(trace, column, options):
    return {name: ns for name, ns in trace.functions(column, *options).items() if ns}


def hostile():
    """The usual hostile names, and those that mean something in one of these formats."""
    text = (TRACES / "hostile.txt").read_text().removesuffix("end\n")
    for number, name in enumerate(ODD_NAMES, 5):
        text += f"function id={number} module=1 name={json.dumps(name)}\n"
        text += f"events thread=2\n{10 * number} enter {number}\n{10 * number + 10} exit\n"
    return Trace(assemble(text + "end\n"))


def drawn_by_flamegraph_pl(path):
    """It passes over a line that it cannot read, and only says so."""
    done = run("perl", FLAMEGRAPH_PL, "--minwidth=0", "--countname=ns", path)
    assert not done.stderr
    titles = re.findall(r"<title>(.*) \(([\d,]+) ns, [\d.]+%\)</title>", done.stdout)
    return Counter((html.unescape(name), int(ns.replace(",", ""))) for name, ns in titles)


def tree_totals(trace, options, column=TOTAL):
    rows = table(trace.path, "calltree", "/groupby:exe", *options)
    totals = [(row["Function Name"], int(row[column])) for row in rows if int(row[column])]
    return Counter([*totals, ("all", sum(int(row[column]) for row in rows if row["Level"] == "0"))])


def test_flamegraph_pl_draws_our_call_tree(case):
    trace, options = case
    folded = export(trace, "folded", "/groupby:exe", *options)
    assert folded.suffix == ".folded"
    assert drawn_by_flamegraph_pl(folded) == tree_totals(trace, options)


def test_folded_stacks_take_another_weight_and_threads_and_phases_as_frames():
    trace = Trace(sketch("in.vsp", "main(5 !1 f(30~20)*2)"))
    assert export(trace, "folded").read_text() == "app;main 5\napp;main;f 60\n"
    assert (
        export(trace, "folded", "/weight:cpu", "/bythread").read_text()
        == "app;t1;main 5\napp;t1;main;f 20\n"
    )
    assert (
        export(trace, "folded", "/weight:calls", "/bymark").read_text()
        == "app: start ->\\x201;main 1\napp: 1 -> end;main;f 2\n"
    )


def test_hostile_names_are_one_frame_each_for_flamegraph_pl():
    trace = hostile()
    drawn = drawn_by_flamegraph_pl(export(trace, "folded"))
    assert sorted(ns for _, ns in drawn.elements()) == sorted(
        ns for _, ns in tree_totals(trace, []).elements()
    )
    assert {name for name, _ in drawn} >= {
        "a\\x3bb",
        "size\\x2012",
        "k\\x5f[k]",
        ODD_NAMES[3],
        "\\",
    }


def annotated(path, *options):
    done = run(
        "callgrind_annotate", "--threshold=100", "--auto=no", "--show-percs=no", *options, path
    )
    assert not done.stderr
    elapsed, cpu = Counter(), Counter()
    for first, second, name in re.findall(r"^ *([\d,]+) +([\d,]+) +(.*)$", done.stdout, re.M):
        name = re.sub(r"^[^:]*:| \[[^[]*\]$", "", name)
        elapsed[name] += int(first.replace(",", ""))
        cpu[name] += int(second.replace(",", ""))
    return +elapsed, +cpu


def test_callgrind_annotate_gives_our_own_times(case):
    trace, options = case
    for found, column in zip(annotated(export(trace, "callgrind", *options)), (OWN, CPU)):
        own = expected(trace, column, options)
        assert found == {**own, "PROGRAM TOTALS": sum(own.values())}


def test_callgrind_annotate_gives_our_inclusive_times_and_calls():
    trace = Trace(sketch("in.vsp", "main(1 a(2 f(10)*3) b(4 f(10 f(5))))"))
    path = export(trace, "callgrind", "/output:callgrind.out.1")
    assert annotated(path, "--inclusive=yes")[0] == {
        "main": 52,
        "a": 32,
        "b": 19,
        "f": 45,
        "PROGRAM TOTALS": 52,
    }
    tree = run("callgrind_annotate", "--tree=caller", "--threshold=100", path).stdout
    assert set(re.findall(r"< \S+:(\w+) \((\d+)x\)", tree)) >= {("a", "3"), ("b", "1"), ("f", "1")}


def test_hostile_names_are_one_function_each_for_callgrind_annotate():
    found = annotated(export(hostile(), "callgrind"))[0]
    assert len(found) == 1 + 4 + len(ODD_NAMES) and all(found[name] == 10 for name in ODD_NAMES)


def pprof_top(path, index, *options):
    unit = ["-unit=ns"] * (index not in ("calls", "samples"))
    done = run(
        "go",
        "tool",
        "pprof",
        "-top",
        "-nodefraction=0",
        *unit,
        f"-sample_index={index}",
        *options,
        path,
    )
    assert not done.stderr
    rows = re.findall(r"^ *(\d+)(?:ns)? +\S+% +\S+% +(\d+)(?:ns)? +\S+% +(.*)$", done.stdout, re.M)
    return [{row[2]: int(row[n]) for row in rows if int(row[n])} for n in (0, 1)]


def test_pprof_gives_our_own_and_inclusive_times_and_calls(case):
    trace, options = case
    path = export(trace, "pprof", *options)
    assert pprof_top(path, "elapsed") == [expected(trace, c, options) for c in (OWN, TOTAL)]
    assert pprof_top(path, "cpu")[0] == expected(trace, CPU, options)
    assert pprof_top(path, "calls")[0] == expected(trace, "Number of Calls", options)


def test_pprof_can_choose_by_process_thread_and_phase():
    trace = Trace(sketch("in.vsp", "web=f(1 !1 2)", "db=f(40)"))
    path = export(trace, "pprof", "/bythread", "/bymark")
    for tag, ns in ("process=web", 3), ("thread=t2", 40), ("slice=start", 2):
        assert pprof_top(path, "elapsed", f"-tagfocus={tag}")[0] == {"f": ns}


def test_hostile_names_are_one_function_each_for_pprof():
    found = pprof_top(export(hostile(), "pprof"), "elapsed")[0]
    assert len(found) == 4 + len(ODD_NAMES) and all(found[name] == 10 for name in ODD_NAMES)


def test_pprof_has_samples_lines_and_inlined_frames_and_no_calls_of_a_path():
    path = export(Trace(fixture_trace("counted")), "pprof")
    own = {"work": 2, "mix (inline)": 2, "main": 1, "memcpy": 1, "[kernel]": 1}
    assert pprof_top(path, "samples")[0] == own
    lines = pprof_top(path, "cpu", "-lines")
    assert lines[0].items() >= {"work app.c:7": 2000, "mix mix.h:2 (inline)": 2000}.items()
    assert lines[1]["work app.c:8"] == 2000
    assert "calls/count" not in run("go", "tool", "pprof", "-raw", path).stdout


def test_callgrind_has_counted_pairs_and_lines_and_says_which_counts_are_not():
    trace = Trace(fixture_trace("counted"))
    done = run("vsperfreport", trace.path, "/export:callgrind")
    assert "one that was not counted shows 1 call" in done.stderr
    assert "7 2000 2000\nfi=(3) mix.h\n2 2000 2000\n" in Path("counted.callgrind").read_text()
    own = {"work": 4000, "main": 1000, "memcpy": 1000, "[kernel]": 1000, "PROGRAM TOTALS": 7000}
    assert annotated("counted.callgrind")[1] == own
    tree = run("callgrind_annotate", "--tree=calling", "--threshold=100", "counted.callgrind")
    assert set(re.findall(r"> +\S+:(\w+) \((\d+)x\)", tree.stdout)) >= {("work", "15")}


def read_by_devtools(chromium, path):
    """The threads as Chrome's Performance panel has them, with each event's own time."""
    if not chromium.session or not chromium.evaluate("location.href").startswith("devtools:"):
        chromium.open("devtools://devtools/bundled/devtools_app.html")
    return chromium.evaluate(f"""(async () => {{
        const engine = await import("./models/trace/trace.js");
        const model = engine.TraceModel.Model.createWithAllHandlers();
        await model.parse(JSON.parse({json.dumps(path.read_text())}).traceEvents);
        const data = model.parsedTrace().data ?? model.parsedTrace();
        return engine.Handlers.Threads.threadsInTrace(data).map((thread) => ({{
            id: [thread.pid, thread.tid],
            names: [data.Meta.processNames.get(thread.pid)?.args.name, thread.name],
            events: thread.entries.map((event) =>
                [event.cat, event.name, event.ts, thread.entryToNode.get(event)?.selfTime]),
        }}));
    }})()""")


def events_of(threads, kind):
    return [(name, round(1000 * ts), round(1000 * (own or 0))) for thread in threads
            for category, name, ts, own in thread["events"] if category == kind]  # fmt: skip


@pytest.mark.parametrize("options", ["", "/startmark:1 /endmark:3", "/process:worker /justmycode"])
def test_chrome_gives_our_raw_times_with_names_and_marks(chromium, options):
    trace, options = Trace(fixture_trace("server")), options.split()
    threads = read_by_devtools(chromium, export(trace, "chrome", *options))
    own = Counter()
    for name, _, ns in events_of(threads, "call"):
        own[name] += ns
    assert +own == expected(trace, OWN, ["/raw", *options])
    named = {(*thread["id"], *thread["names"]) for thread in threads}
    assert named >= {(20, 21, "worker", "io"), (30, 31, "worker", "io")}
    marks = sorted(event[:2] for event in events_of(threads, "mark"))
    assert marks == [("flush", 3000), ("mark 2", 1300), ("open", 500)]


def test_chrome_keeps_hostile_names_and_threads_with_one_id_apart(chromium):
    trace = hostile()
    path = export(trace, "chrome", assemble(run("vsptool", "dump", trace.path).stdout, "twin.vsp"))
    threads = [t for t in read_by_devtools(chromium, path) if events_of([t], "call")]
    assert len({tuple(thread["id"]) for thread in threads}) == 4
    assert (
        Counter(name for name, _, _ in events_of(threads, "call")).items()
        >= dict.fromkeys(ODD_NAMES, 2).items()
    )


def test_a_trace_too_large_for_a_viewer_is_warned_of_and_a_summary_is_refused():
    run("vsperfreport", sketch("in.vsp", "f(1)"), "/summaryfile")
    assert "needs the events" in run("vsperfreport", "in.vsps", "/export:chrome", status=2).stderr
    assert run("vsperfreport", "in.vsps", "/export:folded", "/output:-").stdout == "app;f 1\n"
    trace = record(build("endings.c"), "long_run")
    said = run("vsperfreport", trace.path, "/export:chrome", "/output:/dev/full", status=2).stderr
    assert re.search(r"4,000,00\d calls are too many for a viewer; choose a slice of about", said)
    assert "No space left" in said


def frames(chromium):
    """Those on the screen, with their widths in thousandths."""
    return chromium.evaluate("""[...document.querySelectorAll(".frame rect")].flatMap((rect) => {
        const box = rect.getBoundingClientRect();
        const page = document.documentElement.getBoundingClientRect();
        return box.width ? [{
            name: rect.parentNode.querySelector("text").textContent,
            middle: [box.x + box.width / 2, box.y + box.height / 2],
            width: Math.round(1000 * box.width / page.width),
            lit: getComputedStyle(rect).fill === "rgb(232, 123, 240)",
        }] : [];
    })""")


def widths(chromium):
    return [(frame["name"], frame["width"]) for frame in frames(chromium)]


def text_of(chromium, name):
    return chromium.evaluate(f'document.getElementById("{name}").textContent')


def test_the_flame_graph_has_our_call_tree(case):
    trace, options = case
    root = ElementTree.parse(export(trace, "flamegraph", "/groupby:exe", *options)).getroot()
    drawn = [(f.findtext("{*}text"), int(f.get("data-weight"))) for f in root.iterfind("{*}svg")]
    assert Counter(drawn) == tree_totals(trace, options)


def test_the_flame_graph_zooms_and_searches_in_a_browser(chromium):
    trace = Trace(sketch("in.vsp", "main(100 draw(350 sort(150 sort(100))) load(200 sort(100)))"))
    chromium.open(export(trace, "flamegraph").resolve().as_uri())
    whole = [("all", 1000), ("app", 1000), ("main", 1000), ("draw", 600), ("sort", 250),
             ("sort", 100), ("load", 300), ("sort", 100)]  # fmt: skip
    assert widths(chromium) == whole
    chromium.press("/", *"SOR")
    assert [frame["name"] for frame in frames(chromium) if frame["lit"]] == ["sort"] * 3
    assert text_of(chromium, "found") == "35.0% match"
    chromium.click(*frames(chromium)[6]["middle"])
    assert widths(chromium) == [*whole[:3], ("load", 1000), ("sort", 333)]
    assert text_of(chromium, "found") == "33.3% match"
    chromium.click(*frames(chromium)[4]["middle"])
    assert text_of(chromium, "details") == "sort: 100 ns, 10.00%, in 1 call"
    chromium.press("Escape")
    assert widths(chromium) == whole and not any(frame["lit"] for frame in frames(chromium))
    assert len(chromium.seen("Network.requestWillBeSent")) == 1
    assert not chromium.seen("Runtime.exceptionThrown")


def test_hostile_names_stay_text_in_the_flame_graph(chromium):
    chromium.open(export(hostile(), "flamegraph").resolve().as_uri())
    shown = frames(chromium)
    assert {frame["name"] for frame in shown} >= set(ODD_NAMES)
    chromium.click(*next(frame for frame in shown if "script" in frame["name"])["middle"])
    assert text_of(chromium, "details").startswith(f"{ODD_NAMES[4]}: 10 ns")
    assert chromium.evaluate('document.querySelectorAll("script").length') == 1
    assert not chromium.seen("Runtime.exceptionThrown") + chromium.seen(
        "Page.javascriptDialogOpening"
    )


def test_a_huge_tree_makes_a_flame_graph_of_bounded_size():
    calls = " ".join(f"a{a}({' '.join(f'b{b}({1 + b})' for b in range(160))})" for a in range(160))
    trace = Trace(sketch("in.vsp", f"{calls} {'deep(' * 3000}999999{')' * 3000}"))
    drawn = ElementTree.parse(export(trace, "flamegraph")).getroot().findall("{*}svg")
    assert 10000 < len(drawn) <= 20001 and max(int(f.get("data-level")) for f in drawn) == 1000
    assert int(drawn[0].get("data-weight")) == 160 * 160 * 161 // 2 + 999999


@pytest.mark.parametrize("name", ["folded", "callgrind", "pprof", "chrome", "flamegraph"])
def test_an_empty_slice_is_exported_with_a_warning_and_a_full_disk_is_exit_2(name):
    words = ["vsperfreport", fixture_trace("server"), f"/export:{name}"]
    done = run(*words, "/starttime:1s", "/output:out/")
    assert "nothing was recorded" in done.stderr and os.path.exists(done.stdout.strip())
    assert "No space left" in run(*words, "/output:/dev/full", status=2).stderr
    assert "is the input" in run(*words, "/output:server.vsp", status=2).stderr
