"""What the text of the trees and of the summary leads to. Every figure is a sum of a sketch's."""

import re

import pytest
from support.commands import run
from support.idle import idle_server, pool
from support.reports import table
from support.sketches import sketch
from support.traces import assemble, fixture_trace

pytestmark = pytest.mark.ci_skip_portable

CALLERS = "main(10 parse(20 copy(100)*2) emit(copy(50) flush(620~600)) 100)"


def lines(path, options=""):
    text = run("vsperfreport", path, *options.split()).stdout
    return [" ".join(re.sub("[█▉▊▋▌▍▎▏#]", "", line).split()) for line in text.splitlines()]


def names(path, options):
    heading, *rows = run("vsperfreport", path, *options.split()).stdout.splitlines()
    start = re.search("call tree|function", heading).start()
    return "|".join(row[start:] for row in rows if row.startswith(" ")).split("|", 1)[1]


def hot_path(path, *options):
    text = run("vsperfreport", path, *options).stdout
    rows = text.split("Hot path")[1].split("\n\n")[0].splitlines()[1:]
    return [re.match(r"  ( *(?:\(\d+ more\)|\w+))", row)[1] for row in rows]


def test_bottom_up_leads_from_the_hottest_functions_to_their_callers():
    assert lines(sketch("a.vsp", CALLERS), "/bottomup /top:2") == [
        "calls cpu% own cpu function < callers",
        "100.0% 1.00 us 400 ns app (105)",
        "3 62.5% 250 ns 250 ns copy",
        "2 50.0% 200 ns 200 ns parse",
        "2 50.0% 200 ns 200 ns main",
        "1 12.5% 50 ns 50 ns emit",
        "1 12.5% 50 ns 50 ns main",
        "1 27.5% 110 ns 110 ns main",
        "6 more rows are left out; see /threshold and /top",
    ]


@pytest.mark.parametrize(
    "options, expected",
    [
        ("/bottomup /weight:elapsed /threshold:15", " flush|  emit|   main| copy|  parse|   main"),
        ("/bottomup /weight:calls /depth:1 /top:1", " copy"),
        ("/bottomup:flush", " flush|  emit|   main"),
        ("/bottomup /depth:1 /sort:name", " copy| flush| main| parse"),
        ("/tree /depth:2", " main|  emit|  parse"),
        ("/tree /depth:2 /sort:totalcpu", " main|  parse|  emit"),
        ("/tree /weight:cpu /threshold:20", " main|  parse|   copy"),
    ],
)
def test_a_weight_orders_and_limits_either_tree(options, expected):
    assert names(sketch("a.vsp", CALLERS), options) == expected


def test_a_small_function_still_leads_to_its_main_callers():
    path = sketch("a.vsp", "main(980 a(f(10)) b(f(9)) c(f(1)))")
    assert names(path, "/bottomup /depth:2") == " main| f|  a|  b"
    assert names(path, "/bottomup /depth:2 /threshold:1") == " main| f|  a"


def test_total_cpu_time_is_shown_with_its_share():
    path = sketch("a.vsp", CALLERS)
    assert "1 670 ns 70 ns 17.5% - - emit" in lines(path, "/tree /sort:totalcpu")
    assert lines(path, "/functions /sort:totalcpu")[2].startswith("3 250 ns 250 ns 62.5%")


def test_measures_weigh_both_trees():
    path = fixture_trace("measured")
    assert names(path, "/bottomup /weight:bytes /top:1") == " deflate|  flush|   flusher"
    assert lines(path, "/bottomup /weight:bytes")[2] == "1 92.4% 65.5 kB deflate"
    assert lines(path, "/tree /weight:bytes")[2] == "1 65.5 kB 92.4% - flusher"
    assert names(path, "/bottomup /weight:locktime /depth:1") == " query| parse"


@pytest.mark.parametrize(
    "options, message",
    [
        ("/tree /weight:calls", "use /sort:calls"),
        ("/bottomup /weight:bytes", "/allocs"),
        ("/bottomup /sort:max", "no figures of single calls"),
        ("/bottomup:nothing", "nothing"),
        ("/functions /weight:cpu", "/weight goes with"),
        ("/export:callgrind /foldrecursion", "/foldrecursion goes with"),
        ("/summaryfile /foldrecursion", "/foldrecursion goes with"),
        ("/budget:b.xml /foldrecursion", "cannot be used with"),
    ],
)
def test_what_could_have_no_effect_is_refused(options, message):
    done = run("vsperfreport", sketch("a.vsp", CALLERS), *options.split(), status=2)
    assert message in done.stderr


def test_deep_recursion_bounds_the_bottom_up_tree_and_says_so():
    depth = 20000
    calls = [f"{n} enter 1" for n in range(depth)] + [f"{depth} exit"] * depth
    head = "vsp\nfunction id=1 name=f\nprocess id=1\nthread id=1 process=1\nevents thread=1\n"
    path = assemble(head + "\n".join(calls) + "\nend\n")
    assert lines(path, "/bottomup")[-1] == "Only 5 levels are shown; see /depth:N"
    done = run("vsperfreport", path, "/summary:bottomup", "/output:-")
    assert "too large to list whole" in done.stderr and done.stdout.count("\n") < depth
    assert "too large" in " ".join(lines(path, f"/bottomup /depth:{depth}")[-3:])
    assert lines(path, "/bottomup /foldrecursion")[2:] == ["20,000 100.0% 20.0 us 20.0 us f"]


def parser(depth):
    return "main(" + "expr(1 term(2 factor(3 " * depth + "number(40)" + ")))" * depth + ")"


def test_a_parser_folds_to_its_grammar_in_text_and_in_exports():
    path = sketch("a.vsp", parser(10))
    assert lines(path, "/tree /foldrecursion")[2:] == [
        "1 100 ns 100.0% - - main",
        "10 100 ns 100.0% 10 ns 10 ns expr (recursive)",
        "10 90 ns 90.0% 20 ns 20 ns term",
        "10 70 ns 70.0% 30 ns 30 ns factor",
        "1 40 ns 40.0% 40 ns 40 ns number",
    ]
    assert lines(path, "/export:folded /foldrecursion /output:-") == [
        "app;main;expr 10",
        "app;main;expr;term 20",
        "app;main;expr;term;factor 30",
        "app;main;expr;term;factor;number 40",
    ]
    drawn = run("vsperfreport", path, "/export:flamegraph", "/foldrecursion", "/output:-").stdout
    assert drawn.count("<title>term: ") == 1


def test_a_folded_row_has_figures_of_single_calls_only_if_it_keeps_their_whole_time():
    rows = table(sketch("a.vsp", "a(1 b(2 a(4)))*2"), "calltree", "/foldrecursion")[1:]
    kinds = [f"{kind}Elapsed Inclusive Time" for kind in ("", "Avg ", "Max ")]
    assert [[row[kind] for kind in kinds] for row in rows] == [["14", "7", "7"], ["4", "", ""]]


def test_percentiles_say_how_few_calls_of_a_recursive_function_they_rest_on():
    text = " ".join(lines(sketch("a.vsp", parser(10)), "/functions"))
    assert "outermost calls alone: 1 of 10 for expr; 1 of 10 for term; 1 of 10 for factor." in text
    assert "outermost" not in " ".join(lines(sketch("a.vsp", CALLERS), "/functions"))


def test_the_hot_path_has_every_branch_of_five_percent():
    path = sketch("a.vsp", "main(a(x(30) y(16) z(4)) b(w(41)) c(5) d(4))")
    assert hot_path(path) == ["main", " a", "  x", "  y", " b", "  w", " c"]


def test_long_stretches_of_the_hot_path_give_way_to_its_branches():
    chains = ["".join(f"{c}{n}(" for n in range(20)) + "10" + ")" * 20 for c in "abc"]
    rows = hot_path(sketch("a.vsp", f"main({' '.join(chains)})"))
    assert len(rows) <= 24
    for chain in "abc":
        assert {f" {chain}0", f"       {chain}19"} <= set(rows)


def test_idle_threads_are_one_line_of_the_summary():
    text = lines(idle_server())
    assert "poll 1 8.00 us 21.1%" in text
    assert "3 idle threads; see /showidle 30.0 us 78.9%" in text
    assert "3 idle threads 9 12 ns 30.0 us" in text
    assert "cond_wait 3 30.0 us" not in "".join(text)
    text = lines(idle_server(), "/showidle")
    assert "cond_wait 3 30.0 us 78.9%" in text and "idle" not in "".join(text)


@pytest.mark.parametrize(
    "with_worker, options, expected",
    [
        (False, "/tree", " main|  serve|   poll"),
        (False, "/tree /bythread", " app (1)|  main|   serve|    poll"),
        (True, "/tree", " start_thread|  worker| main|  serve|   poll"),
        (False, "/bottomup /weight:elapsed /depth:1", " poll| serve"),
    ],
)
def test_idle_threads_are_one_line_of_a_tree(with_worker, options, expected):
    path = idle_server(with_worker)
    assert names(path, options) == expected + "|3 idle threads; see /showidle"
    assert re.search(r"30\.0 us .*3 idle threads", "\n".join(lines(path, options)))
    assert "cond_wait" in names(path, f"{options} /showidle")


@pytest.mark.parametrize("sleepers, sleeper_ns", [(200, 10), (32, 10), (16, 3000)])
@pytest.mark.parametrize("option", ["/tree", "/bottomup", "/tree /bythread"])
def test_a_large_pool_folds_and_the_threads_that_work_do_not(sleepers, sleeper_ns, option):
    shown = names(pool(sleepers, sleeper_ns, mains_ns=30000), f"{option} /threshold:0")
    assert "busy" in shown and "main" in shown and "sleeper" not in shown
    assert shown.endswith(f"|{sleepers} idle threads; see /showidle")


def test_threads_that_wait_are_shown_to_whoever_asks_for_them():
    assert "cond_wait" in names(idle_server(), "/tree /sort:waiting")
    assert "cond_wait" in names(idle_server(), "/tree /thread:2")
    assert "cond_wait" in [row["Function Name"] for row in table(idle_server(), "calltree")]


def test_a_process_that_only_waits_is_idle_and_a_server_that_mostly_waits_is_not():
    path = sketch("a.vsp", "main(serve(90000~89900))", "main(wait(90000~90000))")
    assert names(path, "/tree") == " main|  serve|1 idle thread; see /showidle"


def test_time_with_none_of_the_programs_code_is_kept_by_just_my_code():
    events = "0 enter 1\n10 enter 2\n30 enter 1\n70 exit\n70 exit\n100 exit\n"
    path = assemble(
        "vsp\nmodule id=1 path=/usr/lib/libc.so\nmodule id=2 path=/opt/app\n"
        "function id=1 module=1 name=start\nfunction id=2 module=2 name=main\n"
        f"process id=1\nthread id=1 process=1\nevents thread=1\n{events}end\n"
    )
    run("vsperfreport", path, "/justmycode", "/summaryfile", "/output:a.vsps")
    for file in path, "a.vsps":
        assert lines(file, "/tree /justmycode")[2:] == [
            "1 60 ns 60.0% 60 ns 60 ns main",
            "- 40 ns 40.0% 40 ns 40 ns [system code]",
        ]


@pytest.mark.parametrize(
    "places, notes",
    [
        (["file=src/a.c", "file=src/b.c"], ["a.c", "b.c"]),
        (["file=/s/x/u.c", "file=/s/y/u.c", "file=/s/v.c"], ["x/u.c", "y/u.c", "v.c"]),
        (["file=u.h line=3", "file=u.h line=9"], ["u.h:3", "u.h:9"]),
        (["module=2", "module=1"], ["libx.so", "app"]),
        (["module=1", "module=1"], ["0x1000000000001", "0x1000000000002"]),
    ],
)
def test_functions_of_one_name_are_told_apart_in_text_alone(places, notes):
    text = "vsp\nmodule id=1 path=/opt/app\nmodule id=2 path=/opt/libx.so\n"
    events = "process id=1 path=/opt/app\nthread id=1 process=1\nevents thread=1\n"
    for n, place in enumerate(places, 1):
        text += f"function id={n} name=init address={n} {place}\n"
        events += f"{100 * n} enter {n}\n{100 * n + 50 - n} exit\n"
    path = assemble(f"{text}{events}end\n")
    for options in "/tree", "/functions", "/bottomup", "/slowest:init":
        assert re.findall(r"init \((.*)\)", "\n".join(lines(path, options))) == notes
    assert f"init ({notes[0]})" in "".join(lines(path))
    assert f"init ({notes[0]})" in "".join(lines(path, "/export:flamegraph /output:-"))
    assert {row["Function Name"] for row in table(path, "function")} == {"init"}
