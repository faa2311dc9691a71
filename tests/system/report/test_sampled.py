"""Reports on runs with samples and counters. Every figure follows from a fixture's text."""

import json
import os
import re
from pathlib import Path

import pytest
from support.chunks import EVENTS, RECORDS, damage, read_chunks, write_chunks
from support.commands import run
from support.places import TRACES
from support.reports import Trace, rows_of, table, xml_report
from support.sketches import sketch
from support.traces import HEAD, assemble, fixture_trace

pytestmark = pytest.mark.ci_skip_portable

COUNTED = (TRACES / "counted.txt").read_text()
SOURCE = (
    "int main(void)\n{\n\twork();\n}\n"
    "void work(void)\n{\n\tfor (;;)\r\n\t\tmix(\033[m);\n}\nint x;\n"
)


@pytest.fixture(autouse=True)
def files(isolated):
    fixture_trace("counted")
    fixture_trace("limited")
    assemble(re.sub(r"\n\d+ calls .*", "", COUNTED.replace("=count\n", "=sample\n")), "sampled.vsp")


def said(*words, status=0):
    done = run("vsperfreport", *words, status=status, env={"LC_ALL": "C"})
    return " ".join((done.stdout + done.stderr).split())


def cells(path, name, key, *columns):
    return {row[key]: [row[column] for column in columns] for row in table(path, name)}


def test_what_is_not_known_is_empty_and_inlined_code_is_its_callers():
    columns = ("Number of Calls", "Application Exclusive Time", "Exclusive Samples %")
    columns += ("Avg Elapsed Inclusive Time", "Max Elapsed Inclusive Time")
    assert cells("counted.vsp", "function", "Function Name", *columns) == {
        "main": ["1", "1000", "14.29", "11000", ""],
        "work": ["15", "4000", "57.14", "333", ""],
        "tiny": ["100", "0", "0.00", "0", ""],
        "script": ["3", "", "", "", ""],
        "read": ["", "0", "0.00", "", ""],
        "memcpy": ["", "1000", "14.29", "", ""],
        "[kernel]": ["", "1000", "14.29", "", ""],
    }
    modules = cells("counted.vsp", "module", "Module Name", "Number of Calls")
    assert (modules["app"], modules["libc.so.6"]) == (["116"], [""])
    columns = ("Number of Calls", "Samples", "Ready Time")
    assert cells("counted.vsp", "thread", "Name", *columns) == {"app": ["119", "7", "1000"]}
    assert cells("sampled.vsp", "thread", "Name", *columns) == {"app": ["", "7", "1000"]}


def test_xml_leaves_out_what_is_not_known():
    root = xml_report("sampled.vsp", "/summary")
    names = {name for element in root.iter() for name in element.attrib}
    assert root.get("Mode") == "sample" and not {n for n in names if re.search("Calls|^P50", n)}
    work = root.find("*/Function[@FunctionName='work']")
    assert [work.get(f"{kind}clSamples") for kind in ("In", "Ex")] == ["5", "4"]
    assert root.find("LineSummary/Line[@InlinedFunction='mix']").get("SourceFile") == "mix.h"
    assert len(root.findall("IPSummary/IP")) == 6


def test_a_limited_trace_keeps_every_figure_and_marks_lower_bounds():
    root = xml_report("limited.vsp", "/summary")
    names = ("NumCalls", "Partial", "ExclusiveApplicationTime", "AvgExclusiveElapsedTime")
    rows = {r.get("FunctionName"): [*map(r.get, names)] for r in root.iter("Function")}
    assert rows == {
        "main": ["1", None, "2000", "3000"],
        "hot": ["41", None, str(200 + 4000), str(4200 // 41)],
        "lost": ["1", "true", str(50 + 2000), "50"],
        "steady": ["1", None, "700", "700"],
    }
    assert root.find("*/CallTree[@FunctionName='hot']").get("Partial") == "true"
    assert "300 ns 41 kept app hot 400 ns 1 lost app lost" in said("limited.vsp", "/removed")
    assert "1 kept a counter, and an exact count; 1 lost it" in said("limited.vsp")
    assert ">1 " in said("limited.vsp", "/callers:hot", "/endtime:9999ns").split("hot")[0]


@pytest.mark.parametrize(
    "state, phrase", [("counted", "their counts are exact"), ("unprobed", "counts are partial")]
)
def test_the_summary_says_whether_removed_functions_keep_their_counts(state, phrase):
    text = re.sub(r"state=\w+", f"state={state}", (TRACES / "limited.txt").read_text())
    assert re.search(f"their time comes from samples; .*{phrase}", said(assemble(text)))


def test_the_summary_of_a_counted_run():
    text = said("counted.vsp")
    for phrase in (
        "times come from 7 samples by perf events, one for each 1.00 us on the CPU",
        "Calls 119 of 4 functions",
        "7.00 us on the CPU, 3.00 us blocked, 1.00 us waiting for a core",
        "mix (inlined) 2 ~2.00 us 28.6%",
        "work 4 15 ~4.00 us 57.1%",
        "app.c:7 in work 2 ~2.00 us 28.6%",
        "Where threads blocked in blocked share main read 3.00 us 100.0%",
        "start -> 1 114 ~5.00 us",
        "~ rests on fewer than 9 samples",
    ):
        assert phrase in text
    assert "call" not in said("sampled.vsp").replace("with what each calls", "")


@pytest.mark.parametrize("samples, mark", [(8, "~"), (9, "")])
def test_a_time_is_uncertain_below_nine_samples(samples, mark):
    events = "".join(f"{10 * n} sample 10 1 0\n" for n in range(1, samples + 1))
    properties = "".join(f"property key=sampler value={each}\n" for each in ("perf", "timer"))
    path = assemble(
        f"{HEAD}property key=mode value=sample\n{properties}events thread=1\n0 resume 1\n"
        f"{events}{10 * samples + 5} stall 5\n{10 * samples + 5} leave\nend\n"
    )
    text = said(path)
    assert f"own time share {samples} {mark}{10 * samples} ns" in text
    assert "by perf events and a CPU-time timer" in text and "5 ns in vsperf's own code" in text


@pytest.mark.parametrize("ready, hint", [(0, "/libcalls"), (900, "waiting for a core, so")])
def test_preemption_gets_no_hint_about_blocking(ready, hint):
    path = assemble(
        f"{HEAD}calibration source=binary inner=1\nevents thread=1\n0 enter 1\n"
        f"910 offcpu 900\n910 ready {ready}\n910 exit\nend\n"
    )
    text = said(path)
    assert hint in text and text.count("Hint:") == 1
    assert ("Most time blocked" in text) == (not ready)


@pytest.mark.parametrize("own_ns, advises", [(19, True), (20, False)])
def test_costly_probes_are_the_first_thing_said(own_ns, advises):
    """Each call's probes cost 10 ns."""
    more = "calibration source=binary inner=10000\nproperty key=command value=\"./app 'a b'\""
    text = said(sketch("in.vsp", f"f({own_ns})*10000", more=more))
    assert text.startswith("Note: the probes cost 100 us") == advises
    assert ("vsperf /mode:count ./app 'a b' in.vsp" in text) == advises


@pytest.mark.parametrize(
    "words, reason",
    [
        ("counted.vsp /slowest:work", "/mode:count does not time single calls; /mode:trace does"),
        ("sampled.vsp /calltrace", "/mode:sample does not time single calls"),
        ("counted.vsp /functions /sort:p90", "does not time single calls"),
        ("sampled.vsp /functions /sort:calls", "/mode:sample counts no calls"),
        ("counted.vsp /tree /sort:calls", "the calls of each path, which only /mode:trace"),
        ("counted.vsp /export:folded /weight:calls", "the calls of each path"),
        ("counted.vsp /callers:mix", "mix was inlined"),
        ("sampled.vsp /annotate:nothing", "matches no function that was sampled"),
        ("server.vsp /lines", "a trace has no samples; /mode:count and /mode:sample take them"),
        ("server.vsp /annotate:main", "a trace has no samples"),
        ("server.vsp counted.vsp", "so they cannot be summed"),
        ("/diff sampled.vsp counted.vsp /diffcolumn:calls", "/mode:sample counts no calls"),
        ("/diff server.vsp counted.vsp /diffcolumn:calls /difftable:calltree", "of each path"),
        ("later.vsp", "/mode:later, which needs a newer vsperfreport"),
    ],
)
def test_a_request_for_what_is_not_known_says_why(words, reason):
    fixture_trace("server")
    assemble(COUNTED.replace("=count\n", "=later\n"), "later.vsp")
    assert reason in said(*words.split(), status=2)


def test_a_trace_has_empty_tables_of_samples_and_only_when_asked():
    done = run("vsperfreport", fixture_trace("server"), "/summary:line", "/output:-")
    assert not rows_of(done.stdout) and "a trace has no samples" in done.stderr
    assert "Line" not in run("vsperfreport", "server.vsp", "/summary:all").stdout


def test_a_window_of_time_has_no_count():
    assert "a window of time has no count" in said("counted.vsp", "/endtime:7us")
    assert {r["Number of Calls"] for r in table("counted.vsp", "function", "/endtime:7us")} == {""}


def test_calls_without_any_sample_are_listed():
    path = assemble(f"{HEAD}property key=mode value=count\nevents thread=1\n5 calls 0>1:7\nend\n")
    assert Trace(path).functions() == {"": 7} and "Calls 7 of 1 function" in said(path)


def test_text_leaves_unknown_figures_blank_and_marks_inlined_frames():
    text = said("counted.vsp", "/tree", "/functions", "/groups")
    assert "~2.00 us 18.2% ~2.00 us ~2.00 us 2 mix (inlined)" in text
    assert " 3 script 100 - - - - - tiny" in text
    assert "processes 11.0 us 7.00 us app" in said("sampled.vsp", "/groups")


def test_the_hottest_lines():
    assert said("counted.vsp", "/lines", "/top:2").startswith(
        "samples cpu share line 2 ~2.00 us 28.6% app.c:7 in work 2 ~2.00 us 28.6% mix.h:2 in work "
        "3 more rows are left out"
    )
    text = said("counted.vsp", "/lines", "/bymark", "/threshold:50")
    assert "1 ~1.00 us 50.0% (no line) in [kernel] 1 ~1.00 us 50.0% app.c:7 in work 4 more" in text
    assert "No sample fell" in said("counted.vsp", "/lines", "/endtime:500ns")


def test_source_has_inlined_code_at_its_call_and_stays_text():
    Path("app.c").write_text(SOURCE)
    assert run("vsperfreport", "counted.vsp", "/annotate:work").stdout.splitlines()[:7] == [
        "work: 4 samples in its own code, 57.1% of all",
        "  samples       cpu  share   line  app.c",
        "                                5  void work(void)",
        "                                6  {",
        "        2  ~2.00 us  50.0%      7      for (;;)",
        "        2  ~2.00 us  50.0%      8          mix(\\x1b[m);",
        "                                9  }",
    ]
    at_brace = assemble(COUNTED.replace("line=5", "line=6"))
    assert "app.c 5 void work(void) 6 {" in said(at_brace, "/annotate:work")
    assert "work: 1 sample " in said("counted.vsp", "/annotate:work", "/startmark:1")
    assert "build it with -g" in said("counted.vsp", "/annotate:memcpy")
    assert "No sample fell" in said("counted.vsp", "/annotate:tiny")


def test_a_long_function_shows_the_lines_near_its_samples():
    Path("app.c").write_text("".join(f"line{n}\n" for n in range(1, 400)))
    text = COUNTED.replace("own-line=8", "own-line=300", 1).replace("own-file=app.c own-line=8", "")
    shown = said(assemble(text), "/annotate:work")
    assert re.findall(r"line(\d+)", shown) == [*map(str, [*range(5, 11), *range(297, 304)])]
    assert "1 ~1.00 us 25.0% (with no line in this file)" in shown


def test_a_source_that_is_missing_or_changed_is_named():
    path = assemble(COUNTED.replace("vsp\n", f"vsp\nclock realtime={2000 * 10**9}\n"))
    text = said(path, "/annotate:work")
    assert "cannot read app.c: No such file" in text and "2 ~2.00 us 50.0% 8" in text
    os.mkfifo("app.c")
    assert "it is not a regular file" in said(path, "/annotate:work")
    os.remove("app.c")
    Path("app.c").write_text("short\n")
    assert "app.c is shorter than the file that was compiled" in said(path, "/annotate:work")
    Path("app.c").write_text(SOURCE)
    for seconds in 1999, 2001:
        os.utime("app.c", (seconds, seconds))
        assert ("is newer than the recording" in said(path, "/annotate:work")) == (seconds > 2000)


def test_two_builds_that_disagree_about_an_address_give_it_no_line():
    other = assemble(COUNTED.replace("line=7", "line=70"))
    rows = table("counted.vsp", "line", other, "/groupby:exe")
    lines = {
        r["Source Line Begin"]: r["Exclusive Samples"] for r in rows if r["Function Name"] == "work"
    }
    assert lines == {"": "4", "2": "4"}


def test_exports_mark_inlined_frames():
    def exported(name):
        return run("vsperfreport", "counted.vsp", f"/export:{name}", "/output:-").stdout

    assert "app;main;work;mix_[i] 2000\n" in exported("folded")
    assert "mix (inlined): 2.00 us, 18.18%, in 2 samples" in exported("flamegraph")
    events = json.loads(exported("chrome"))["traceEvents"]
    marked = {event["name"]: event.get("args") for event in events if event["cat"] == "sample"}
    assert (marked["mix"], marked["work"]) == ({"inlined": True}, None)


def test_a_comparison_across_modes_has_only_what_both_know():
    done = run("vsperfreport", "/diff", "sampled.vsp", "counted.vsp", "/output:-")
    assert "/mode:sample, and counted.vsp with /mode:count" in done.stderr
    (work,) = [row for row in rows_of(done.stdout) if row["Function Name"] == "work"]
    assert [work[f"{side}Number of Calls"] for side in ("Baseline ", "", "Delta ")] == [
        "",
        "15",
        "",
    ]
    assert work["Delta Elapsed Exclusive Time"] == "0"
    assert "Calls" not in said("/diff", "sampled.vsp", "counted.vsp")


@pytest.mark.parametrize("name", ["counted.vsp", "counted.vsps"])
def test_inlining_changes_nothing_in_a_comparison(name):
    run("vsperfreport", "counted.vsp", "/summaryfile")
    other = assemble(COUNTED.replace("1000 resume 3\n", "").replace("3000 leave\n", ""))
    rows = rows_of(
        run("vsperfreport", "/diff", name, other, "/difftable:calltree", "/output:-").stdout
    )
    assert {(r["Status"], r["Delta Elapsed Exclusive Time"]) for r in rows} == {("Both", "0")}


@pytest.mark.parametrize(
    "file, rule, status, phrase",
    [
        ("counted", 'Function="work" MaxCalls="14"', 1, "15 from main"),
        ("counted", 'Function="work" StartMark="1" MaxCalls="5" MinCalls="5"', 0, "calls 5"),
        ("counted", 'Function="tiny" MaxCalls="99"', 1, "100 from work"),
        ("counted", 'Function="*" MinCalls="1"', 0, "calls 1"),
        ("counted", 'Function="*" Sum="true" MaxCalls="118"', 1, "calls 119"),
        ("counted", 'MaxCalls="119" MaxCpuTime="7us"', 0, "passed"),
        ("counted", 'Function="work" MaxOwnCpuTime="3999ns"', 1, "own CPU time 4.00 us"),
        ("counted", 'Function="work" MaxMeanTime="333ns"', 0, "mean call 333 ns"),
        ("counted", 'Function="memcpy" MaxCalls="9"', 1, "seen only in samples"),
        ("counted", 'Function="work;read" MaxCalls="99"', 1, "read: MaxCalls cannot be checked"),
        ("counted", 'Function="mem*" MaxCalls="9"', 1, "seen only in samples"),
        ("counted", 'Function="mix" MaxTime="1s"', 1, "mix was inlined"),
        ("counted", 'Function="script" MaxTime="1s"', 1, "samples never show a token"),
        ("counted", 'Function="work" MaxP99Time="1s"', 1, "does not time single calls"),
        ("counted", 'Function="work" EndTime="7us" MaxCalls="99"', 1, "a window of time"),
        ("skipped", 'Function="work" MaxCalls="99"', 1, "could not be probed safely"),
        ("skipped", 'Function="work" MaxTime="5us"', 0, "total time 5.00 us"),
        ("sampled", 'MaxCalls="999"', 1, "MaxCalls cannot be checked: /mode:sample counts no"),
        ("sampled", 'Function="work" MaxCpuShare="72%"', 0, "CPU share 71.4%"),
        ("limited", 'Function="hot" MaxCalls="40"', 1, "calls 41"),
        ("limited", 'Function="hot" MaxCallTime="1s"', 1, "were not timed one by one"),
        ("limited", 'Function="lost" MaxCalls="40"', 1, "only partly counted"),
        ("counted", 'Function="work" MaxTimeGrowth="0% 0ns"', 0, "their times differ"),
        ("counted", 'Function="work" MaxCallsGrowth="0%"', 1, "in the baseline sampled.vsp: Max"),
    ],
)
def test_a_budget_holds_what_is_known_and_fails_on_the_rest(file, rule, status, phrase):
    assemble(COUNTED.replace("state=counted", "state=skipped"), "skipped.vsp")
    Path("perf.xml").write_text(f"<Budgets><Budget {rule}/></Budgets>")
    baseline = ["/baseline:sampled.vsp"] * ("Growth" in rule)
    assert phrase in said(f"{file}.vsp", "/budget:perf.xml", *baseline, status=status)


def test_vsptool_counts_samples_and_counted_calls():
    assert re.search(r"calls +119\nsamples +7\n", run("vsptool", "info", "counted.vsp").stdout)
    assert "call" not in run("vsptool", "info", "sampled.vsp").stdout
    assert "119 calls in" in run("vsptool", "pack", "counted.vsp").stdout
    assert table("counted.packed.vsp", "function") == table("counted.vsp", "function")


@pytest.mark.parametrize("edge_ns, first", [(5000, 0), (5001, 114)])
def test_two_cuts_share_the_counts_of_a_run(edge_ns, first):
    for option, calls in ("endtime", first), ("starttime", 119 - first):
        done = run("vsptool", "cut", "counted.vsp", f"/{option}:{edge_ns}ns")
        assert f": {calls} calls in" in done.stdout


def test_recovery_renumbers_the_functions_of_escapes_and_lines():
    """The chunk that defines function 1 is lost, with its copy."""
    text = (
        "vsp\nprocess id=1\nthread id=1 process=1\nevents thread=1\n"
        "function id=1\nevents thread=1\n"
        "function id=2 name=f\nproperty key=mode value=count\nline function=2 file=f.c line=4\n"
        "events thread=1\n0 resume 2\n5 sample 5 2 0\n5 calls 1>2:3\n5 leave\nend\n"
    )
    path = assemble(text)
    header, chunks = read_chunks(path)
    write_chunks(path, header, [chunk for chunk in chunks if chunk[0] in (RECORDS, EVENTS)])
    damage(path, 1, 0)
    run("vsptool", "recover", path, "/output:out.vsp", status=3)
    assert Trace(status=3).functions() == {"f": 3, "(name lost)": 0}
    assert table("out.vsp", "line", status=3)[0]["Source Line Begin"] == "4"


@pytest.mark.parametrize(
    "event, fault",
    [
        ("sample 5 1", "sample needs a weight, a function and an offset"),
        ("sample 5 2 0", "function 2 is not defined"),
        ("calls", "calls needs a list"),
        ("calls 0>1", "an escape lacks the form of its kind"),
        ("calls 0:1>5", "is not a valid number"),
        ("ready", "ready needs a number"),
    ],
)
def test_assemble_refuses_a_wrong_escape(event, fault):
    text = f"{HEAD}events thread=1\n5 {event}\nend\n"
    assert (
        fault
        in run("vsptool", "assemble", "-", "/output:x.vsp", input=text.encode(), status=2).stderr
    )


def test_an_escape_in_hexadecimal_is_dumped_in_words():
    path = assemble(f"{HEAD}events thread=1\n5 escape 0107010301\n6 escape 02000109\nend\n")
    assert "5 sample 7 1 -2 1\n6 calls 0>1:9\n" in run("vsptool", "dump", path).stdout
