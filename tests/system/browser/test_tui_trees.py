"""The kind of time, idle threads, folded recursion and the bottom-up tree, in the browser."""

import pytest
from support.commands import run
from support.idle import idle_server
from support.sketches import sketch
from support.terminals import rows
from support.traces import assemble, fixture_trace

pytestmark = pytest.mark.ci_skip_portable

IDLE = r"3 idle threads: 30\.0 us elapsed, 12 ns on the CPU\. I unfolds them"


def test_it_opens_on_cpu_time_with_idle_threads_folded(terminal):
    tui = terminal(100, 30).start(idle_server(with_worker=True))
    tui.press("2 E").header("CPU time").see(IDLE, r"2\.00 us +16\.6%.* main")
    tui.lists("app (10)|start_thread|worker|serve|main|serve|poll")
    tui.press("t").header("elapsed").see(IDLE, r"10\.0 us +20\.0%.* main")
    # Two busy threads of one length share the graph.
    screen = tui.press("6").see(IDLE, r"^▏start_thread {37}▏main")
    assert "flusher" not in screen
    assert "idle threads" not in tui.press("I").see("▏flusher", r"^▏start_thread {67}▏main")
    assert "/showidle" in tui.commands()[0]
    tui.press("Escape 2").see(IDLE)
    tui.press("\\").type("reap").lists("app (10)|start_thread|reaper")


def test_a_key_folds_recursion(terminal):
    tui = terminal(100, 30).start(sketch("a.vsp", "a(1 b(2 a(4 b(8 c(16)))))"))
    tui.press("2 E").lists("app (105)|a|b|a|b|c")
    tui.press("R E").header("recursion folded")
    assert [(row["name"], row["calls"], row["own"]) for row in rows(tui.screen(), True)[1:]] == [
        ("a (recursive)", "2", "5 ns"),
        ("b", "2", "10 ns"),
        ("c", "1", "16 ns"),
    ]
    assert "/foldrecursion" in tui.commands()[0]
    tui.press("3 /").type("b").see("1 outermost call, of 2 in recursion")


def test_the_bottom_up_tree_unfolds_to_the_callers(terminal):
    path = sketch("a.vsp", "main(10 parse(20 copy(100)*2) emit(copy(50) flush(620~600)) 100)")
    tui = terminal(100, 30).start(path)
    tui.press("b Down").selects(r"3 +250 ns +62\.5%.* copy")
    assert "parse" in tui.press("Right Down Down").selects(r"1 +50 ns +12\.5%.* emit").screen()
    assert "3 62.5% 250 ns 250 ns copy" in " ".join(
        run("bash", "-c", *tui.commands()).stdout.split()
    )
    tui.press("b").selects("emit").see("call tree")
    tui.press("b t Home Down").selects(r"1 +620 ns +62\.0%.* flush")
    tui.press("Enter").see("emit", "flush")


def test_callers_beyond_the_first_rows_are_found_when_they_are_unfolded(terminal):
    # So many functions leave no room for any caller at first.
    count = 20001
    text = "".join(f"function id={n} name=f{n}\n" for n in range(1, count + 1))
    calls = "".join(f"{n} enter {n}\n{n + 1} exit\n" for n in range(2, count + 1))
    head = "process id=1\nthread id=1 process=1\nevents thread=1\n2 enter 1\n"
    tui = terminal().start(assemble(f"vsp\n{text}{head}{calls}{count + 1} exit\nend\n"))
    tui.press("b Down").selects("▸ f10$")
    tui.press("Right").selects("▾ f10$").press("Down").selects(r"1 +1 ns.* f1$")


def test_measures_weigh_the_bottom_up_tree(terminal):
    tui = terminal(120, 30).start(fixture_trace("measured"))
    tui.press("b m m Home H").header("allocated bytes").selects(r"65\.5 kB +92\.4%.* flusher")
    assert "/bottomup /weight:bytes" in tui.commands()[0]
