"""Each view of vsperftui, in tmux. The figures of server.txt follow from its times."""

import csv
import io
import re

import pytest
from support.commands import run
from support.places import BUILD, TRACES
from support.recordings import record
from support.reports import table
from support.terminals import readable, rows
from support.traces import assemble, fixture_trace

pytestmark = pytest.mark.ci_skip_portable

BY_OWN_TIME = "deflate|even|serve|Odd|main"


def report(command):
    return run("bash", "-c", command).stdout


def agree(shown, printed):
    """In every column that both have."""
    assert len(shown) == len(printed) > 0
    for one, other in zip(shown, printed):
        common = one.keys() & other.keys()
        assert common >= {"name", "calls", "total", "own"}
        assert {key: one[key] for key in common} == {key: other[key] for key in common}


def agree_with_csv(shown, text, name, kind):
    printed = list(csv.DictReader(io.StringIO(text)))
    assert sorted(
        (row["name"].split(" ")[0], row["total"].lstrip("~"), row["own"].lstrip("~"))
        for row in shown
    ) == sorted(
        (row[name], *(readable(row[f"{kind} {part}clusive Time"]) for part in ("In", "Ex")))
        for row in printed
    )


@pytest.fixture
def server(terminal):
    return terminal().start(fixture_trace("server")).press("t")


@pytest.mark.parametrize(
    "options",
    [
        "",
        "/startmark:2 /endmark:3 /thread:indexer",
        "/bythread /process:worker /raw",
        "/groupby:none /justmycode /starttime:1ms /thread:writer",
    ],
)
def test_every_view_of_a_real_run_has_the_numbers_of_its_command(terminal, options):
    path = record(BUILD / "wordindex").path
    tui = terminal(120, 90).start(path, *options.split())
    screen = tui.see("Hot path", "q quit")
    (command,) = tui.commands()
    assert set(options.replace("1ms", "1000000ns").split()) <= set(command.split())
    for line in report(command).splitlines():
        if re.search(r"\d%", line):
            assert " ".join(line.split()) in " ".join(screen.split())

    tui.press("t 2 E").see("call tree")
    command = tui.commands()[0]
    printed = rows(report(command))
    if "idle thread" in printed[-1]["name"]:
        idle = printed.pop()
        tui.see(f"{idle['name'].split(';')[0]}: {idle['total']} elapsed")
    agree(rows(tui.screen()), printed)
    tui.press("t").header("CPU time")
    shown = [row for row in rows(tui.screen()) if row["own"] != "~0 ns"]
    text = report(tui.commands()[0])
    assert {(row["total"].lstrip("~"), row["own"].lstrip("~")) for row in shown} <= {
        tuple(readable(row[f"Application {part}clusive Time"]) for part in ("In", "Ex"))
        for row in csv.DictReader(io.StringIO(text))
    }

    # Waiting is one column or two, as the run has had to wait for a core or not.
    has_two_waits = "▾blocked" in tui.press("t 3 s").see("▾(waiting|blocked)")
    to_median = "s s s" if has_two_waits else "s s"
    for keys, heading in (to_median, "▾median"), ("s s s s s s s", "▾own"):
        tui.press(keys).see(heading)
        command = tui.commands()[0]
        agree(rows(tui.screen().split("──")[0]), rows(report(command)))

    tui.press("4").see(" module$")
    command = tui.commands()[0]
    agree_with_csv(rows(tui.screen().split("──")[0]), report(command), "Module Name", "Elapsed")

    tui.press("7 E").see("Processes", "Each of the" if not options else "Threads")
    printed = report(tui.commands()[0])
    screen = " ".join(tui.screen().split())
    groups = re.findall(
        r"^ *([\d,]+) +(\S+ \S+) +(\S+ \S+) +(?!least|mean|most)(\S.*)$", printed, re.M
    )
    assert len(groups) > 2
    for calls, elapsed, on_cpu, name in groups:
        assert f"{name} {calls} {elapsed} {on_cpu}" in screen
    tui.press("q").ends()


def test_the_tree_folds_and_opens_its_hot_path(server):
    whole = "worker x2|serve|deflate|server (10)|main|even|Odd|even|Odd|even"
    server.press("2").lists("worker x2|serve|deflate|server (10)|main|even|Odd")
    server.press("E").lists(whole)
    server.press("End").selects("50 ns.*even")
    server.press("C").lists("worker x2|serve|server (10)|main").selects("main")
    server.press("+").lists("worker x2|serve|server (10)|main|even|Odd")
    server.press("- H").lists("worker x2|serve|server (10)|main|even|Odd|even|Odd")
    server.selects("300 ns.*even")
    server.press("Left").selects("600 ns.*Odd")
    server.press("Home Left").lists("worker x2|server (10)|main|even|Odd|even|Odd")
    server.press("H").selects("deflate")
    server.press("E S").lists("server (10)|main|Odd|even|even|Odd|even|worker x2|serve|deflate")


def test_a_filter_keeps_the_paths_to_its_matches_and_leaves_the_folds_alone(server):
    server.press("2 C \\").type("odd", then=None).lists("server (10)|main|even|Odd|Odd")
    server.press("Enter 3").header("\\odd").lists("Odd")
    server.press("Escape").lists("worker x2|serve|server (10)|main")
    server.press("3 \\").type("libz!").lists("deflate")
    server.press("\\ C-u").type("e*n").lists("even")
    server.press("\\").type("zz").see("Nothing matches the filter e\\*nzz")


def test_a_search_is_incremental_and_wraps_and_can_be_abandoned(server):
    server.press("2 C /").type("ev", then=None).selects("900 ns.*even")
    server.press("Enter n").selects(r"300 ns +\d.*even")
    server.press("n").selects("50 ns.*even")
    server.press("n").selects("900 ns.*even")
    server.press("N").selects("50 ns.*even")
    assert [text.strip() for text in server.styled("48;5;213")] == ["even", "even"]
    server.press("/").type("defl", then=None).selects("deflate")
    server.type("x", then=None).see("no match")
    server.press("Escape").selects("50 ns.*even")


def test_functions_sort_and_have_percentiles_and_a_histogram(terminal):
    # 90 calls of 10 ns, 9 of 30 ns and one of 60 ns.
    lengths = [10] * 90 + [30] * 9 + [60]
    calls = "".join(f"{n * 100} enter 1\n{n * 100 + ns} exit\n" for n, ns in enumerate(lengths))
    path = assemble(
        "vsp\nfunction id=1 name=f file=f.c line=7\nfunction id=2 name=g\nprocess id=1\n"
        f"thread id=1 process=1\nevents thread=1\n{calls}20000 enter 2\n21000 exit\nend\n"
    )
    tui = terminal().start(path)
    tui.press("t 3").lists("f|g")
    screen = tui.see(
        "f.c:7", "100 calls", "min +10 ns", "median +10 ns", "p99 +30 ns", "max +60 ns"
    )
    # A bar for each nanosecond, of 32 eighths for the 90, and so of 4 and of 1 for the others.
    assert re.search(r"p99 +30 ns +█ {19}▄ {29}▁$", screen, re.MULTILINE)
    tui.press("s s").see("▾mean")
    tui.lists("g|f").see("── g ", "max +1.00 us")
    tui.press("S").lists("f|g")


def test_a_module_opens_to_its_functions(server):
    server.press("4").lists("libz.so|server|server")
    server.see("2 calls of its functions", "/usr/lib/libz.so")
    server.see("min +400 ns", "max +1.00 us")
    server.press("End Enter").selects("serve in worker")
    server.press("Escape Home Enter").lists("deflate")
    server.press("BSpace").lists("libz.so|server|server")


def test_callers_and_callees_are_walked_with_history(server):
    server.press("3").lists(BY_OWN_TIME).press("j Enter").lists("main|Odd|even|Odd")
    shown, printed = rows(server.screen()), rows(report(server.commands()[0]))
    agree(shown, [*printed[1:3], printed[0], printed[3]])
    assert [row["total"] for row in shown] == ["900 ns", "50 ns", "950 ns", "600 ns"]
    server.press("Left").lists("main|even|Odd").see("no callers")
    server.press("End Enter").lists("even|main|Odd|even")
    server.press("Escape").lists("main|even|Odd").selects("Odd")
    server.press("Escape").lists("main|Odd|even|Odd")
    server.press("Escape").lists(BY_OWN_TIME).selects("even")


def frames(tui, depth):
    line = tui.screen().splitlines()[2 + depth]
    return {found[1]: found.start() for found in re.finditer(r"▏([^▏ ]*)", line)}


def test_flames_are_as_wide_as_their_time_and_zoom(terminal):
    # 3,400 ns over 170 columns.
    tui = terminal(170, 24).start(fixture_trace("server"))
    tui.press("t 6").see("▏deflate")
    assert frames(tui, 1) == {"serve": 0, "main": 100}
    assert frames(tui, 2) == {"deflate": 0, "even": 100, "Odd": 145}
    tui.press("Right Down Down").selects("even").see(r"1 +900 ns +26.5%")
    tui.press("Enter").see("^▏even", "^▏Odd")
    assert frames(tui, 1) == {"main": 0}
    tui.press("-").until(lambda: frames(tui, 2), {"even": 0, "Odd": 109}.__eq__)
    tui.press("Escape").see("^▏even +$|^▏even$")
    tui.press("/").type("defl").selects("deflate").see("matches: 1.40 us, 41.2%")
    tui.press("C /").type("odd").see("matches: 800 ns, 23.5%")
    assert [text.split() for text in tui.styled("48;5;213")] == [["▏Odd"]]


def test_a_group_or_a_member_filters_every_view(server):
    server.press("7").selects("worker x2 +4 +2.00 us +1.90 us")
    server.see("least 600 ns, mean 1.00 us, most 1.40 us")
    server.press("Enter").header("process worker")
    server.press("3").lists("deflate|serve")
    server.press("7 + j j").selects(r" 20 +2 +600 ns").press("Enter").header("process 20")
    server.press("2").see(r"600 ns.*serve")
    server.press("7 End Enter").header("thread server")
    server.press("3").lists("even|Odd|main")
    server.press("A").header("all threads").lists(BY_OWN_TIME)


def test_a_group_whose_label_is_shared_is_chosen_by_its_ids(terminal):
    text = re.sub(r"name thread=. text=io\n", "", (TRACES / "server.txt").read_text())
    tui = terminal().start(assemble(text))
    tui.press("t 7 End Enter").header("thread 21,20")
    tui.press("3").see(r"600 ns +200 ns.*serve")


def test_lanes_show_when_each_group_ran_and_waited(terminal):
    # 100 ns a column.
    calls = "1000 enter 1\n2000 enter 1\n3000 offcpu 1000\n3000 exit\n4000 exit\n"
    path = assemble(
        "vsp\nfunction id=1 name=f\nprocess id=1\nthread id=1 process=1 tid=5 kernel-name=one\n"
        f"mark time=500 marker=7\nevents thread=1\n{calls}end time=6699\n"
    )
    tui = terminal(80, 12).start(path)
    tui.press("8").see(r"^marks {13}7$", r"^one \(5\) {11}│ {4}█{10}·{10}█{10}$")
    tui.press("Right " * 5 + "[ " + "Right " * 15 + "]").header("from 1.00 us, 1.50 us")
    tui.see("^slice +┄{10}━{15}┄{42}$", "2 calls, 1.00 us on the CPU")
    assert "/starttime:1000ns /endtime:2500ns" in tui.commands()[0]
    tui.press(">").header("from 2.50 us, 1.50 us").see("0 calls, 1.00 us on the CPU")
    tui.press("E").see(r" ·{24}▄█{35}[▁-▇]$")


def test_marks_are_picked_and_stepped_through(server):
    server.press("8").selects("1 open").see("2.50 us|800 ns")
    server.press("[ End ]").header('1 "open" → 3, 2.50 us')
    server.press("3").see(r"2 +1.20 us +1.20 us.*deflate")
    assert "/startmark:1 /endmark:3" in server.commands()[0]
    server.press("8 Home Enter").header('1 "open" → 2, 800 ns')
    for key, title in (
        (">", "2 → 3, 1.70 us"),
        (">", '3 "flush" → end, 3.00 us'),
        ("< < <", "start → 1, 500 ns"),
        ("a", "whole run, 6.00 us"),
        ("Escape", "start → 1"),
    ):
        server.press(key).header(title)
    server.press("<").see("This is the first slice")
    server.press("T").type("1us - 0.002").header("from 1.00 us, 1.00 us")
    server.press("T").type("soon").see("not two times")


def test_like_spans_are_stepped_through_or_summed(terminal):
    marks = "".join(
        f"mark time={100 * n} marker=1\nmark time={100 * n + 10 * n} marker=2\n" for n in (1, 2, 3)
    )
    path = assemble(
        f"vsp\nfunction id=1 name=f\nprocess id=1\nthread id=1 process=1\n{marks}"
        "events thread=1\n0 enter 1\n400 exit\nend\n"
    )
    tui = terminal().start(path)
    tui.press("8 Enter").header("1#1 → 2#1, 10 ns")
    tui.press("3 } }").header("1#3 → 2#3, 30 ns").see("30 ns +30 ns")
    tui.press("{").header("1#2 → 2#2, 20 ns")
    tui.press("o").header("1 → 2 x3, 60 ns")


def test_the_slowest_calls_are_shown_in_turn(server):
    server.press("3").selects("deflate").press("w").see("The slowest: 1.00 us, in io")
    server.header("thread 31,30").selects("deflate").see("^Took 1.00 us")
    assert "/starttime:2200ns /endtime:3201ns" in server.commands()[0]
    server.press("w").header("thread 21,20").selects("deflate").see("^Took 400 ns")
    server.press("2").selects(r"1 +400 ns.*deflate")
    server.press("Escape").header("whole run").lists(BY_OWN_TIME)


def test_the_selected_function_stays_selected_across_views_and_slices(server):
    server.press("3 j j j").selects("Odd")
    for keys in "2", "5", "6", "1", "3", "> ", "2":
        server.press(keys).selects("Odd")
    server.press("> >").header("2 → 3").lists("worker x2|serve|deflate")
    server.see("Odd did not run in this part")
    server.press("> 3").header('3 "flush"').selects("Odd")


def changes(tui):
    return [(row["name"], row["Δcalls"], row["Δown"]) for row in rows(tui.screen())]


def test_a_pinned_slice_is_compared_with_the_next(terminal):
    tui = terminal(130, 30).start(fixture_trace("server"), "/startmark:1", "/endmark:2")
    tui.press("t 9").see("Nothing is being compared")
    tui.press("p >").header("2 → 3").header("vs pin").see(r"900 ns → 1.30 us \+44.4%")
    assert changes(tui) == [
        ("deflate", "-", "+800 ns"),
        ("even gone", "-", "-400 ns"),
        ("serve", "-", "+200 ns"),
        ("main gone", "-", "-100 ns"),
        ("Odd gone", "-", "-100 ns"),
    ]
    tui.press("p").see("Nothing is being compared")


@pytest.mark.parametrize("stored", [False, True])
def test_a_baseline_matches_by_name_across_a_rebuild(terminal, stored):
    text = (TRACES / "server.txt").read_text()
    old = text.replace("/opt/server", "/old/server-1").replace("address=0x", "address=0x9")
    old = (
        old.replace("pid=", "pid=9")
        .replace("name=Odd", "name=odd")
        .replace("3200 exit", "2700 exit")
    )
    baseline = assemble(old, "old.vsp")
    if stored:
        run("vsperfreport", baseline, "/summaryfile")
        baseline = "old.vsps"
    tui = terminal(130, 30).start(fixture_trace("server"), f"/baseline:{baseline}")
    tui.press("t").header(f"vs {baseline}").see("In all")
    assert changes(tui) == [
        ("serve", "-", "-500 ns"),
        ("deflate", "-", "+500 ns"),
        ("Odd new", "+1", "+450 ns"),
        ("odd gone", "-1", "-450 ns"),
        ("main", "-", "-"),
        ("even", "-", "-"),
    ]
    tui.press("2 E").lists(
        "worker x2|serve|deflate|server (10)|main|even|Odd new|even new|odd gone|even gone"
        "|Odd new|even new|odd gone|even gone"
    )
    now, before = (rows(report(command))[2]["total"] for command in tui.commands())
    assert (now, before, rows(tui.screen())[2]["Δtotal"]) == ("1.40 us", "900 ns", "+500 ns")
    tui.press("T").type("1us-2us").see("Not compared with old.vsps" if stored else "Δtotal")


def test_pieces_are_kept_apart_under_bymark(terminal):
    path = fixture_trace("server")
    tui = terminal(150, 40).start(path, "/bymark")
    tui.press("t 2 E").see(r'worker x2, 2 → 3 "flush"')
    totals = [readable(row["Elapsed Inclusive Time"]) for row in table(path, "calltree", "/bymark")]
    assert sorted(row["total"] for row in rows(tui.screen())) == sorted(totals)
    assert "/bymark" in tui.commands()[0]


def test_a_name_is_found_as_the_screen_shortens_it_and_can_be_shown_whole(terminal):
    tui = terminal().start(fixture_trace("hostile"))
    tui.press("3 /").type("vector::push").selects("push_back")
    tui.press("i").see("std::allocator<int>", r"std::pair<int, long> const&\)", "Module  /a")


def test_a_folded_function_is_shown_and_found_by_its_alias(terminal):
    text = (TRACES / "server.txt").read_text()
    number = re.search(r"function id=(\d+) .*name=deflate\b", text)[1]
    text = text.replace("\nevents ", f"\nalias function={number} name=squeeze\nevents ", 1)
    tui = terminal().start(assemble(text))
    tui.press("3 \\").type("squee").see(r"deflate \(or squeeze\)")
    tui.press("i").see("Aliases squeeze")
