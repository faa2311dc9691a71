"""vsperfreport /budget: each limit at its edge, and every way to pass by accident."""

import csv
import os
import re
import shutil
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import junitparser
import pytest
from support.chunks import EVENTS, damage, read_chunks
from support.commands import run
from support.markers import both_sources, needs_hidden_probes
from support.places import SOURCE, STAGE
from support.recordings import record
from support.samples import build
from support.sketches import sketch
from support.traces import assemble, fixture_trace

pytestmark = pytest.mark.ci_skip_portable

# 1,000 ns, 200 of them off the CPU. parse_term takes 10 five times, 20 three times, 30 and 60.
RUN = (
    "main(100 !1 parse_expr(100~50 parse_term(10)*5 parse_term(20)*3) !2"
    " parse_term(30) parse_term(20~10 parse_term(40)) emit(600~140))"
)


@pytest.fixture(autouse=True)
def trace(isolated):
    return sketch("new.vsp", RUN)


def gate(rules, *words, status=0, root="", files=("new.vsp",)):
    """rules are attributes, with a bar between rules. The schema must agree that they are right."""
    text = "".join(f"<Budget {rule}/>\n" for rule in rules.split(" | "))
    Path("perf.xml").write_text(f"<Budgets {root}>\n{text}</Budgets>\n")
    run("xmllint", "--noout", "--schema", *STAGE.rglob("vsperf-budget.xsd"), "perf.xml")
    done = run("vsperfreport", *files, "/budget:perf.xml", *words, status=status)
    return done.stdout + done.stderr


def test_a_breach_says_which_by_how_much_and_through_which_callers():
    said = gate(
        'Function="parse_*" MaxCalls="8" | Name="output" Function="emit" MaxTime="1us"', status=1
    )
    assert said == (
        "perf.xml, on new.vsp\n\n"
        "pass  the run is whole, and ended well\n"
        "FAIL  parse_*: MaxCalls (line 2)\n"
        '      parse_term: calls 11, which is 3 (37.5%) over MaxCalls="8"\n'
        "        8 from parse_expr\n"
        "        2 from main\n"
        "        1 from parse_term\n"
        "pass  output (line 3)\n"
        '      emit: total time 600 ns, within MaxTime="1us"\n\n'
        "1 of 3 checks failed\n"
    )


@pytest.mark.parametrize(
    "rule, most, less",
    [
        ('Function="parse_term" MaxCalls', "11", "10"),
        ('Function="parse_term" MinCalls', "11", "12"),
        ('Function="parse_*" Sum="true" MaxCalls', "12", "11"),
        ('Function="parse_*" Except="*term" MaxCalls', "1", "0"),
        ('Function="emit; app!main" Sum="1" MaxCalls', "2", "1"),
        ("MaxCalls", "14", "13"),
        ("MaxCpuTime", "0.8us", "799ns"),
        ('Function="parse_expr" MaxTime', "210ns", "209ns"),
        ('Function="parse_expr" MaxOwnTime', "100ns", "99ns"),
        ('Function="parse_expr" MaxCpuTime', "160ns", "159ns"),
        ('Function="parse_expr" MaxOwnCpuTime', "0.00005ms", "49 ns"),
        ('Function="parse_term" MaxTime', "200ns", "199ns"),
        ('Function="parse_*" Sum="true" MaxTime', "300ns", "299ns"),
        ('Function="parse_expr" MaxShare', "21%", "20.999%"),
        ('Function="parse_expr" MaxOwnShare', "10%", "9.999%"),
        ('Function="parse_expr" MaxCpuShare', "20%", "19.999%"),
        ('Function="parse_expr" MaxOwnCpuShare', "6.25%", "6.249%"),
        ('Function="parse_term" MaxMeanTime', "20ns", "19ns"),
        ('Function="parse_term" MaxMedianTime', "10ns", "9ns"),
        ('Function="parse_term" MaxP90Time', "30ns", "29ns"),
        ('Function="parse_term" MaxP95Time', "60ns", "59ns"),
        ('Function="parse_term" MaxP99Time', "60ns", "59ns"),
        ('Function="parse_term" MaxCallTime', "60ns", "59ns"),
        ('Function="parse_term" StartMark="1" EndMark="2" MaxCalls', "8", "7"),
        ('Function="parse_term" StartMark="2" MarkScope="thread" MaxCalls', "3", "2"),
        ('Function="emit" StartTime="500ns" EndTime="0.6us" MaxTime', "100ns", "99ns"),
    ],
)
def test_a_limit_holds_at_its_figure_and_not_beyond(rule, most, less):
    assert "All 2 checks passed" in gate(f'{rule}="{most}"')
    assert re.search(
        f'(over|under) {rule.split()[-1]}="{less}"', gate(f'{rule}="{less}"', status=1)
    )


def test_a_function_is_summed_over_the_processes_and_threads_shown():
    sketch("new.vsp", "web=f(1)*2", "web=f(1)*3", "db=f(1)*4 f@other(1)*20")
    rule = 'Function="f" MaxCalls="1"'
    assert "f in app: calls 9," in gate(rule, status=1)
    assert "f in app, other: calls 20," in gate(rule, status=1)
    assert ": calls 5," in gate(f'Process="web" {rule}', status=1)
    assert ": calls 3," in gate(f'Thread="t2" {rule}', status=1)
    assert ": calls 2," in gate(rule, "/thread:t1", status=1)
    assert ": calls 3," in gate(f'Thread="t2" {rule}', "/thread:t1", status=1)


@pytest.mark.parametrize(
    "limit, status",
    [
        ('MaxCallsGrowth="25%"', 0),
        ('MaxCallsGrowth="24.9%"', 1),
        ('MaxCallsGrowth="2"', 0),
        ('MaxCallsGrowth="1"', 1),
        ('MaxCallsGrowth="0% 2"', 0),
        ('MaxTimeGrowth="10% 19ns"', 1),
        ('MaxTimeGrowth="20ns 10%"', 0),
        ('MaxTimeGrowth="25% 1ns"', 0),
        ('MaxP99TimeGrowth="0% 0ns"', 0),
    ],
)
def test_growth_is_a_breach_only_past_both_of_its_limits(limit, status):
    sketch("the_old.vsp", "main(a(f(10)*5) b(f(10)*3))", program="/old/app-1")
    sketch("new.vsp", "main(b(f(10)*6) a(f(10)*4))")
    run("vsperfreport", "the_old.vsp", "/summaryfile")
    for baseline in "the_old.vsp", "the_old.vsps":
        said = gate(f'Function="f" {limit}', f"/baseline:{baseline}", status=status)
        assert not status or re.search(
            r"up (2|20 ns) \(25.0%\) from .*\n +(3|30 ns) more from b\n\n", said
        )


WORKER = """module id=2 path=/bin/worker source=binary
process id=2 pid=2 path=/bin/worker
thread id=2 process=2 tid=2
function id={next} module=2 source=binary name=serve
events thread=2
0 enter {next}
900 exit
process-end process=2 ending=exited"""


@pytest.mark.parametrize("name", ["", "web="], ids=["unnamed", "named"])
@pytest.mark.parametrize("baseline", ["old.vsp", "old.vsps"])
def test_a_renamed_program_with_a_busier_worker_is_matched_as_diff_matches_it(name, baseline):
    rules = 'Function="parse" MaxCallsGrowth="0" | Function="serve" MaxCallsGrowth="0"'
    sketch("old.vsp", f"{name}main(parse(1)*2)", program="/bin/app-old", more=WORKER)
    run("vsperfreport", "old.vsp", "/summaryfile")

    sketch("new.vsp", f"{name}main(parse(1)*2)", program="/bin/app-new", more=WORKER)
    said = gate(rules, f"/baseline:{baseline}")
    assert "parse: calls 2, from 2" in said and "serve: calls 1, from 1" in said

    sketch("new.vsp", f"{name}main(parse(1)*5)", program="/bin/app-new", more=WORKER)
    said = gate(rules, f"/baseline:{baseline}", status=1)
    assert "parse: calls 5, up 3 (150%) from 2," in said and "3 more from main" in said
    table = run("vsperfreport", "/diff", baseline, "new.vsp", "/output:-").stdout
    assert {
        row["Function Name"]: (row["Baseline Number of Calls"], row["Number of Calls"])
        for row in csv.DictReader(table.splitlines())
    } == {"main": ("1", "1"), "parse": ("2", "5"), "serve": ("1", "1")}


def test_each_run_of_a_median_may_have_its_own_name_for_the_program():
    new = [sketch(f"new{n}.vsp", f"f(1)*{n}", program=f"/app-{n}", more=WORKER) for n in (5, 6, 9)]
    old = [sketch(f"old{n}.vsp", f"f(1)*{n}", program=f"/app-{n}", more=WORKER) for n in (1, 4, 5)]
    baselines = [f"/baseline:{path}" for path in old]
    said = gate('Function="f" MaxCallsGrowth="1"', "/median", *baselines, files=new, status=1)
    assert "f: calls 6, up 2 (50.0%) from 4," in said


def test_a_program_is_not_taken_for_one_that_the_other_run_has_too():
    sketch("old.vsp", "serve(1)*3", program="/bin/worker")
    sketch("new.vsp", "serve(1)*3", more=WORKER)
    said = gate('Function="serve" MaxCallsGrowth="0"', "/baseline:old.vsp", status=1)
    assert "serve in app: calls 3, up 3 from 0" in said


def test_a_new_function_grows_from_nothing_and_growth_needs_a_baseline():
    sketch("old.vsp", "main(1)")
    rule = 'Function="emit" MaxCallsGrowth="500%"'
    assert "emit: calls 1, up 1 from 0" in gate(rule, "/baseline:old.vsp", status=1)
    assert "perf.xml:2: a limit on growth needs /baseline" in gate(rule, status=2)


def test_a_baseline_keeps_the_slices_that_the_budget_names():
    rules = " | ".join(
        f'Function="parse_term" {cut} MaxCallsGrowth="0"'
        for cut in ('StartMark="1" EndMark="2"', 'StartMark="2"', 'StartMark="2" Name="again"', "")
    )
    run("vsperfreport", "new.vsp", "/summaryfile", "/output:old.vsps")
    assert "write the .vsps with /slices" in gate(rules, "/baseline:old.vsps", status=2)
    run("vsperfreport", "new.vsp", "/summaryfile", "/slices:perf.xml", "/output:old.vsps")
    assert re.findall(r"calls (\d+), from \1", gate(rules, "/baseline:old.vsps")) == [
        "8",
        "3",
        "3",
        "11",
    ]
    sketch("bare.vsp", "main(1)")
    done = run("vsperfreport", "bare.vsp", "/summaryfile", "/slices:perf.xml", status=2)
    assert "perf.xml:2: there is no mark 1" in done.stderr
    assert "in the baseline bare.vsp: there is no mark 1" in gate(
        rules, "/baseline:bare.vsp", status=1
    )


def test_several_runs_give_their_median_and_are_never_summed_by_mistake():
    new = [sketch(f"new{ns}.vsp", f"f({ns})") for ns in (900, 110, 120)]
    old = [f"/baseline:{sketch(f'old{ns}.vsp', f'f({ns})')}" for ns in (1, 90, 110, 5000)]
    said = gate('Function="f" MaxTimeGrowth="19% 1ns"', "/median", *old, files=new, status=1)
    assert "median of 3 runs, against the median of 4 runs" in said
    assert "total time 120 ns, up 20 ns (20.0%) from 100 ns" in said
    gate('Function="f" MaxTimeGrowth="20% 1ns" MaxTime="120ns"', "/median", *old, files=new)
    assert "add /median" in gate('Function="f" MaxTimeGrowth="1% 1ns"', *old, files=new, status=2)
    assert "total time 1.13 us" in gate('Function="f" MaxTime="1us"', files=new, status=1)


@pytest.mark.parametrize(
    "rule, message",
    [
        ('Function="prase_expr"', "matches no function that was called; "),
        ('Function="emit;gone"', "gone matches no function"),
        ('Function="libz!emit"', "matches no function"),
        ('Function="emit" Except="*"', "Except leaves out all"),
        ('Function="emit" EndMark="1"', "nothing that emit matches ran in this part"),
        ('Function="emit" StartMark="7"', "there is no mark 7"),
        ('Function="emit" StartMark="2" EndMark="1"', "no end mark follows"),
        ('Function="emit" Process="db"', "there is no process db"),
        ('Function="emit" Thread="io"', "there is no thread io"),
        ('Function="emit" EndTime="500ns" MaxMeanTime="1s"', "not seen whole"),
        ('StartTime="1s"', "nothing was recorded"),
        ('Function="emit" EndTime="500ns" MaxP99Time="1s"', "not seen whole"),
        ('Function="emit" StartTime="500ns" MaxMeanTime="1s"', "not seen whole"),
    ],
)
def test_a_rule_that_measures_nothing_fails(rule, message):
    assert message in gate(f'{rule} MaxCalls="1000"', status=1)


@pytest.mark.parametrize("edge", ['StartTime="100ns"', 'EndTime="9us"'])
def test_a_long_call_does_not_escape_by_crossing_an_edge(edge):
    sketch("new.vsp", "f(5000) f(10)*200 f(5000)")
    rule = f'Function="f" {edge}'
    sketch("short.vsp", "f(5000) f(10)*2" if "Start" in edge else "f(10)*2 f(9000)")
    for limit in "MaxCallTime", "MaxP99Time":
        assert "not seen whole" in gate(f'{rule} {limit}="1us"', files=["short.vsp"], status=1)
    gate(f'{rule} MaxCallTime="9us"', files=["short.vsp"])
    gate(f'{rule} MaxP90Time="10ns"')


def test_a_star_does_not_pass_over_functions_that_have_no_name():
    nameless = "function id={next} module=1 address=0x40 name=app+0x40\nevents thread=1\n"
    sketch("new.vsp", RUN, more=nameless + "2000 enter {next}\n2001 exit")
    assert "app is stripped" in gate('Function="parse_*" MaxCalls="99"', status=1)
    gate('Function="parse_term" MaxCalls="99" | Function="*" MaxCalls="99"')


def test_a_rules_slice_replaces_the_command_lines_even_if_it_is_the_whole_run():
    rules = 'Function="parse_term" MaxCalls="0" | Function="parse_term" StartTime="0s" MaxCalls="0"'
    assert re.findall(r"calls (\d+), which", gate(rules, "/startmark:2", status=1)) == ["3", "11"]


def test_damage_outside_every_slice_fails_too():
    path = sketch("new.vsp", "f(1)", "g(1)")
    damage(path, [chunk[0] for chunk in read_chunks(path)[1]].index(EVENTS), 44)
    assert "is damaged" in gate('Function="g" Thread="t2" MaxCalls="1"', status=1)


def test_a_function_can_be_forbidden_in_a_slice():
    gate('Function="emit" StartMark="1" EndMark="2" MaxCalls="0"')
    gate('Function="emit" StartMark="2" MaxCalls="0"', status=1)


@pytest.mark.parametrize(
    "state, message",
    [("skipped", "could not be probed safely"), ("unprobed since=5", "is only partly counted")],
)
def test_a_function_that_is_not_counted_in_full_fails_its_rules(state, message):
    sketch("new.vsp", RUN, more=f"function id={{next}} module=1 name=parse_tiny state={state}")
    assert f"parse_tiny {message}" in gate('Function="parse_*" MaxCalls="99"', status=1)
    gate('Function="parse_*" Except="parse_tiny" MaxCalls="99"')
    gate('MaxCalls="99"', status=int(state != "skipped"))


@pytest.mark.parametrize(
    "ending, allowed, other",
    [
        ("exited code=3", "1, 3", "1 SIGQUIT"),
        ("killed code=11", "SIGSEGV", "11 SIGTERM"),
        ("running", "running", "unknown"),
        ("unknown", "unknown", "running 0"),
    ],
)
def test_a_program_that_did_not_end_well_fails_unless_that_is_allowed(ending, allowed, other):
    sketch("new.vsp", RUN, ending=ending)
    run("vsperfreport", "new.vsp", "/summaryfile")
    for files in ["new.vsp"], ["new.vsps"]:
        for root in "", f'AllowEndings="{other}"':
            assert "FAIL  the run is whole" in gate(
                'MaxCalls="99"', root=root, files=files, status=1
            )
        for words in allowed, "any":
            gate('MaxCalls="99"', root=f'AllowEndings="{words}"', files=files)


def test_a_worker_that_crashed_counts_but_a_helper_without_calls_does_not():
    helper = "process id=3 pid=9\nprocess-end process=3 ending=exited code=1"
    sketch("new.vsp", "f(1)", "f(1)", more=helper)
    gate('MaxCalls="9"')
    sketch("new.vsp", "f(1)", "f(1)", more="process-end process=2 ending=killed code=6")
    run("vsperfreport", "new.vsp", "/summaryfile")
    for name in "new.vsp", "new.vsps":
        assert "killed by signal 6" in gate('MaxCalls="9"', files=[name], status=1)


@pytest.mark.parametrize("chunk", [0, 1], ids=["records", "events"])
def test_damage_fails_in_whatever_form_it_comes(trace, chunk):
    good = shutil.copy(trace, "good.vsp")
    damage(trace, chunk, 60)
    run("vsperfreport", trace, "/summaryfile", status=3)
    rule = 'MaxCalls="99" MaxCallsGrowth="99"'
    for new, old in (trace, good), (good, trace), (good, "new.vsps"):
        said = gate(
            rule,
            f"/baseline:{old}",
            root='AllowEndings="any" AllowLoss="true"',
            files=[new],
            status=1,
        )
        assert "FAIL  the run is whole" in said


def test_data_that_was_not_recorded_fails_unless_that_is_allowed():
    sketch("new.vsp", RUN, more='notice kind=loss text="2 threads were not recorded"')
    assert "2 threads were not recorded" in gate('MaxCalls="99"', status=1)
    gate('MaxCalls="99"', root='AllowLoss="true"')


@pytest.mark.parametrize(
    "difference, message",
    [
        ({"source": "hooks"}, "app had compiler hooks in old.vsp, but binary probes in new.vsp"),
        ({"source": "hooks", "program": "/other"}, "the program had compiler hooks"),
        ({"more": "property key=exclude value=emit"}, "old.vsp was recorded with /exclude:emit"),
        ({"more": "property key=maxoverhead value=10"}, "/maxoverhead:10"),
    ],
)
def test_a_baseline_that_was_recorded_otherwise_is_refused(difference, message):
    sketch("old.vsp", RUN, **difference)
    run("vsperfreport", "old.vsp", "/summaryfile")
    assert message in gate('MaxCallsGrowth="0"', "/baseline:old.vsp", status=2)
    gate('MaxCallsGrowth="0"', "/baseline:new.vsp", files=["old.vsps"], status=2)


def test_a_cut_file_is_no_match_for_a_whole_baseline():
    run("vsptool", "cut", "new.vsp", "/endmark:2")
    said = gate('MaxCallsGrowth="0"', "/baseline:new.vsp", files=["new.cut.vsp"], status=2)
    assert "vsptool cut /endmark:2" in said
    assert "only a part" in gate('MaxCalls="99"', files=["new.cut.vsp"], status=1)
    gate('MaxCalls="99"', root='AllowLoss="true"', files=["new.cut.vsp"])


@pytest.mark.parametrize("key, said", [("cut", "only a part"), ("dropped", "the earlier part")])
def test_a_summary_file_remembers_that_any_of_its_files_was_only_a_part(key, said):
    parts = [sketch(f"part{n}.vsp", RUN, more=f"property key={key} value={n}") for n in (1, 22)]
    run("vsperfreport", "new.vsp", *parts, "/summaryfile", "/output:all.vsps")
    assert gate('MaxCalls="99"', files=["all.vsps"], status=1).count(said) == 1


@needs_hidden_probes
def test_leaving_out_small_functions_is_another_selection():
    program = build("processes.c", "gcc -O2 binary")
    run("vsperf", "/output:old.vsp", program, "again")
    run("vsperf", "/output:new.vsp", "/excludesmallfuncs", program, "again")
    assert "/excludesmallfuncs" in gate('MaxCallsGrowth="0"', "/baseline:old.vsp", status=2)


@needs_hidden_probes
def test_a_selection_that_vsinstr_put_in_the_binary_counts_too():
    shutil.copy(build("processes.c", "gcc -O2 binary"), "app")
    run("vsperf", "/output:old.vsp", "./app", "again")
    run("vsinstr", "app", "/exclude:leaf")
    run("vsperf", "/output:new.vsp", "./app", "again")
    assert "vsinstr /exclude:leaf" in gate('MaxCallsGrowth="0"', "/baseline:old.vsp", status=2)


@both_sources
def test_real_runs_pass_against_each_other(compiler):
    program = build("processes.c", compiler)
    run("vsperfreport", record(program, "threaded_fork").path, "/summaryfile")
    rule = 'Function="leaf" MaxCallsGrowth="0%"'
    gate(rule, "/baseline:out.vsps", files=[record(program, "threaded_fork").path])


def test_junit_and_markdown_are_read_by_their_consumers():
    rules = 'Function="parse_term" MaxCalls="8"' + ' | Function="emit" MaxCalls="1"' * 2
    text = gate(rules, "/junit:out.xml", "/markdown:out.md", status=1)
    (suite,) = junitparser.JUnitXml.fromfile("out.xml")
    assert (suite.tests, suite.failures) == (4, 1)
    assert len({case.name for case in suite}) == 4
    ((failure,),) = [case.result for case in suite if case.result]
    assert failure.message in text and "  8 from parse_expr\n" in failure.text
    page = markdown()
    assert [cell.findtext("td/strong") for cell in page.iterfind("table/tbody/tr")] == [
        None,
        "FAIL",
        None,
        None,
    ]
    assert page.findtext("pre/code") == failure.text
    assert gate(rules, "/markdown:-", status=1) == Path("out.md").read_text()


def markdown():
    html = run("cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", "out.md").stdout
    return ElementTree.fromstring(f"<body>{html}</body>")


def test_hostile_names_stay_text_in_every_verdict():
    name = "```|\\| [a](http://x.invalid) @all &lt;img/> `"
    rules = f'Name="{name}" Function="*" MaxCalls="0"'
    text = gate(
        rules, "/junit:out.xml", "/markdown:out.md", files=[fixture_trace("hostile")], status=1
    )
    assert "\x1b" not in text + Path("out.md").read_text()
    assert "<b>&amp;" in list(list(junitparser.JUnitXml.fromfile("out.xml"))[0])[1].result[0].text
    page = markdown()
    tags = {
        "body",
        "h2",
        "h3",
        "p",
        "code",
        "pre",
        "strong",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
    }
    assert {element.tag for element in page.iter()} == tags
    shown = name.replace("&lt;", "<").replace("\\|", "\\x5c|")
    assert page.findtext("table/tbody/tr[2]/td[2]/code") == shown


GOOD = (
    '<Budgets>\n  <!-- é -->\n  <Budget Name="é" Function="emit"\n MaxCalls=" 0 " />\n</Budgets>\n'
)


@pytest.mark.parametrize("declared", [None, "utf-8", "UTF-16"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_budget_is_read_as_people_save_it(encoding, declared):
    text = f'<?xml version="1.0" encoding="{declared}"?>' * bool(declared) + GOOD
    Path("perf.xml").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert "FAIL  é (line " in run("vsperfreport", "new.vsp", "/budget:perf.xml", status=1).stdout


def test_a_budget_may_declare_latin_1_and_name_its_schema():
    schema = 'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'
    schema += ' xsi:noNamespaceSchemaLocation="b.xsd"'
    text = '<?xml version="1.0" encoding="ISO-8859-1"?>' + GOOD.replace(
        "<Budgets", f"<Budgets {schema}"
    )
    Path("perf.xml").write_bytes(text.encode("latin-1"))
    assert "FAIL  é" in run("vsperfreport", "new.vsp", "/budget:perf.xml", status=1).stdout


@pytest.mark.parametrize(
    "line, message",
    [
        ('<Budget Function="f" MaxCall="1"/>', "has no attribute MaxCall; did you mean MaxCalls?"),
        ('<Budget function="f" MaxCalls="1"/>', "did you mean Function?"),
        ('<budget Function="f" MaxCalls="1"/>', "expected <Budget>"),
        ('<Budget Function="f"/>', "sets no limit"),
        ('<Budget Function="" MaxCalls="1"/>', "Function is empty"),
        ('<Budget Function="app!" MaxCalls="1"/>', "the function is missing"),
        ('<Budget MaxCalls="1,000"/>', "no separators"),
        ('<Budget MaxCalls="1 000"/>', "no separators"),
        ('<Budget MaxCalls="-1"/>', "whole number"),
        ('<Budget MaxCalls="1.5"/>', "whole number"),
        ('<Budget MaxTime="20"/>', "with ns, us, ms or s"),
        ('<Budget MaxTime="1,5ms"/>', "with ns, us, ms or s"),
        ('<Budget MaxTime="20min"/>', "with ns, us, ms or s"),
        ('<Budget MaxTimeGrowth="10%"/>', "both a percentage and a time"),
        ('<Budget MaxTimeGrowth="1ms 2ms"/>', "both a percentage and a time"),
        ('<Budget Function="f" MaxShare="0.3"/>', "a percentage"),
        ('<Budget Function="f" MaxShare="130%"/>', "at most 100"),
        ('<Budget MaxP99Time="1s"/>', "MaxP99Time needs a Function"),
        ('<Budget Sum="yes" MaxCalls="1"/>', "true or false"),
        ('<Budget MarkScope="thread" MaxCalls="1"/>', "add StartMark"),
        ('<Budget StartTime="2s" EndTime="1s" MaxCalls="1"/>', "must end after"),
        ('<Budget EndTime="5" MaxCalls="1"/>', "with ns, us, ms or s"),
        ("<Budget><MaxCalls>1</MaxCalls></Budget>", "cannot hold <MaxCalls>"),
        ('<Budget MaxCalls="1">text</Budget>', "text has no meaning"),
        ('<Budget Function="a<int>" MaxCalls="1"/>', "'<' not allowed"),
        ('<Budget MaxCalls="1" MaxCalls="2"/>', "redefined"),
    ],
)
def test_a_fault_in_a_budget_is_told_with_its_line(line, message):
    Path("perf.xml").write_text(f'<Budgets>\n<Budget MaxCalls="99"/>\n{line}\n</Budgets>')
    said = run("vsperfreport", "new.vsp", "/budget:perf.xml", "/junit:out.xml", status=2).stderr
    assert (
        said.startswith("vsperfreport: perf.xml:3: ") and message in said and said.count("\n") == 1
    )
    assert not os.path.exists("out.xml")


@pytest.mark.parametrize(
    "text, message",
    [
        ("", "perf.xml:1: "),
        ("<Budgets/>", "nothing would be checked"),
        ('<Budget MaxCalls="1"/>', "expected <Budgets>"),
        ('<Budgets AllowEndings="crash"/>', "crash is not an exit status"),
        (
            '\n<!DOCTYPE b [<!ENTITY e SYSTEM "pipe">]><Budgets>&e;</Budgets>',
            ":2: a DOCTYPE is not",
        ),
        ('<!DOCTYPE b SYSTEM "pipe"><Budgets/>', "a DOCTYPE is not allowed"),
    ],
)
def test_a_file_that_is_no_budget_is_refused_and_nothing_that_it_names_is_opened(text, message):
    os.mkfifo("pipe")
    Path("perf.xml").write_text(text)
    assert message in run("vsperfreport", "new.vsp", "/budget:perf.xml", status=2).stderr


@pytest.mark.parametrize(
    "words, message",
    [
        ("/junit:perf.xml", "is the input"),
        ("/markdown:new.vsp", "is the input"),
        ("/junit:/dev/full", "No space left"),
        ("/junit:x /markdown:x", "cannot share"),
        ("/budget:other.xml", "only one /budget"),
        ("/summary", "/summary cannot be used with /budget"),
        ("/baseline:absent.vsps", "absent.vsps: No such file"),
    ],
)
def test_what_could_not_be_done_is_exit_2_even_beside_a_breach(words, message):
    assert message in gate('MaxCalls="0"', *words.split(), status=2)


def test_the_schema_and_the_manual_have_every_limit():
    (schema,) = STAGE.rglob("vsperf-budget.xsd")
    limits = re.findall(r'name="(M(?:ax|in)\w+)" type="(?:xs:)?(\w+)"', schema.read_text())
    values = {
        "unsignedLong": "1",
        "Time": "1s",
        "Share": "100%",
        "CallsGrowth": "0",
        "TimeGrowth": "0% 0s",
        "Size": "1kB",
        "SizeGrowth": "0% 1MiB",
    }
    rule = " ".join(f'{name}="{values[kind]}"' for name, kind in limits)
    asked = "".join(f"property key={key} value=c\n" for key in ("allocs", "locks", "counter"))
    assemble(run("vsptool", "dump", "new.vsp").stdout.replace("\n", f"\n{asked}", 1), "new.vsp")
    gate(f'Function="emit" Counter="c" {rule}', "/baseline:new.vsp")
    manual = (SOURCE / "docs" / "gate.md").read_text()
    assert len(limits) == 41 and all(
        f"`{name.removesuffix('Growth')}`" in manual for name, _ in limits
    )
