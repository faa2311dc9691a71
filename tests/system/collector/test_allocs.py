"""/allocs, against arithmetic and against valgrind."""

import re
from pathlib import Path

import pytest
from support.attached import attached, changed_code_bytes, running
from support.commands import run
from support.counted import losses
from support.markers import every_compiler, needs_hidden_probes
from support.measured import LEAKED, PEAK, all_blocks, blocks
from support.recordings import record, verdict
from support.reports import Trace
from support.samples import build
from support.servers import redis

pytestmark = needs_hidden_probes

ALLOCATORS = {"glibc": "", "jemalloc": "-ljemalloc", "linked-in": "-l:libjemalloc_pic.a -lm -ldl"}
every_allocator = pytest.mark.parametrize("allocator", ALLOCATORS)
FAMILY = {
    "churn;take": (1000, 24000),
    "zeroed": (1, 300),
    "grown": (3, 302100),
    "grown_array": (1, 77),
    "aligned": (4, 1315),
    "copied": (1, 13),
    "refused;take": (1, 5),
}


def program(allocator="glibc", compiler="gcc -O2 binary", source="allocating.c", flags=""):
    return build(source, compiler, f"{flags} -Wl,--no-as-needed {ALLOCATORS[allocator]}")


def allocs(path, *arguments, options=()):
    return record(path, *arguments, options=["/allocs", *options])


@every_compiler
def test_each_function_of_the_family_is_counted_under_its_caller(compiler):
    trace = allocs(program(compiler=compiler), "family")
    assert blocks(trace, below="family") == FAMILY
    assert blocks(trace, LEAKED, "family") == {"refused;take": (1, 5)} and verdict(trace) == 0


@pytest.mark.parametrize("allocator", ["jemalloc", "linked-in"])
def test_jemallocs_blocks_are_the_same_and_under_the_same_callers(allocator):
    trace = allocs(program(allocator), "family")
    assert blocks(trace, below="family") == FAMILY
    assert blocks(trace, LEAKED, "family") == {"refused;take": (1, 5)} and verdict(trace) == 0


@every_allocator
def test_each_form_of_new_is_counted_once(allocator):
    # Where they are linked in, the operators would have probes, and so places in the paths.
    unprobed = ["/exclude:operator*"] * (allocator == "linked-in")
    trace = allocs(program(allocator, source="allocating.cc"), "forms", options=unprobed)
    assert blocks(trace, below="forms()") == {
        "single()": (1, 8),
        "several()": (1, 100),
        "wide()": (1, 512),
        "quiet()": (1, 33),
        "kept()": (1, 16),
    }
    assert blocks(trace, LEAKED, "forms()") == {"kept()": (1, 16)}


@every_allocator
def test_a_new_that_fails_throws_through_the_watch(allocator):
    trace = allocs(program(allocator, source="allocating.cc"), "failure")
    assert blocks(trace, below="failure()")["single()"] == (1, 8)
    assert trace.paths()["main>failure()>too_large()>leaf()"] == 1
    assert blocks(trace, LEAKED, "failure()") == {}


def test_the_peak_is_when_most_was_live():
    trace = allocs(program(), "peak")
    assert blocks(trace, PEAK, "peak") == {"at_peak": (2, 1000000), "never_freed": (1, 70)}
    assert blocks(trace, LEAKED, "peak") == {"never_freed": (2, 100)}


@every_allocator
def test_blocks_that_other_threads_free_are_not_leaks(allocator):
    trace = allocs(program(allocator), "threads")
    assert blocks(trace, below="trades") == {"take": (200000, 8000000)}
    assert blocks(trace, LEAKED, "trades") == {"take": (3, 120)}
    assert 64 <= blocks(trace, PEAK, "trades")["take"][0] <= 68


def test_a_forked_child_has_only_its_own_blocks():
    trace = allocs(program(), "forks")
    wanted = {"take": (1, 1000), "never_freed": (1, 11)}
    assert blocks(trace, below="forks") == blocks(trace, LEAKED, "forks") == wanted


def test_marks_slice_them_and_a_free_counts_while_collection_is_off():
    trace = allocs(program(), "phases")
    between = ["/startmark:begin", "/endmark:end"]
    assert blocks(trace, below="phases", options=between) == {
        "churn;take": (3, 72),
        "never_freed": (1, 20),
    }
    assert blocks(trace, LEAKED, "phases", between) == {"never_freed": (1, 20)}
    assert blocks(trace, LEAKED, "phases") == {"never_freed": (3, 321)}


def test_what_an_excluded_function_allocates_goes_to_its_caller():
    trace = allocs(program(), "family", options=["/exclude:take"])
    assert blocks(trace, below="family")["churn"] == (1000, 24000)


def valgrinds_totals(*command):
    keep = ["--run-libc-freeres=no", "--run-cxx-freeres=no", "--undef-value-errors=no"]
    said = run("valgrind", *keep, *command).stderr.replace(",", "")
    count, size = re.search(r"(\d+) allocs \d+ frees (\d+) bytes", said).groups()
    left_bytes, left = re.search(r"at exit: (\d+) bytes in (\d+) blocks", said).groups()
    return (int(count), int(size)), (int(left), int(left_bytes))


@pytest.mark.parametrize("name", ["c++", "sqlite"])
def test_counts_bytes_and_leaks_equal_valgrinds(name):
    if name == "c++":
        command = [build("allocating.cc", link=None, hooks=False), "forms"]
    else:
        command = [
            build("sqlite_main.c", "gcc -O2 binary", "-l:libsqlite3.a -lm", link=None),
            "300",
        ]
    trace = allocs(*command)
    assert (all_blocks(trace), all_blocks(trace, LEAKED)) == valgrinds_totals(*command)


def test_a_budget_on_allocations_is_exact():
    trace = allocs(program(), "family")
    for limit, status in (1000, 0), (999, 1):
        rule = f'<Budget Function="churn" MaxAllocations="{limit}" MaxAllocatedBytes="24000"/>'
        Path("budget.xml").write_text(f"<Budgets>{rule}</Budgets>")
        run("vsperfreport", trace.path, "/budget:budget.xml", status=status)


@every_allocator
def test_each_attach_counts_its_own_and_leaves_the_code_whole(allocator):
    with running(program(allocator, flags="-DON_REQUEST"), "family") as server:
        for _ in range(2):
            with attached(server, "/allocs") as trace:
                server.send("1")
                server.await_ready()
            assert blocks(trace, below="family") == FAMILY
            server.send("1")
            server.await_ready()
            assert changed_code_bytes(server.pid) == 0


def test_a_snapshot_has_its_windows_allocations_and_what_is_live():
    run("vsperf", "/allocs", "/keep:10s", "/output:out.vsp", program(), "peak")
    trace = Trace()
    assert blocks(trace, below="peak")["at_peak"] == (2, 1000000)
    assert blocks(trace, LEAKED, "peak") == {"never_freed": (2, 100)}


def test_a_real_servers_large_value_is_found_by_its_path():
    with redis("vsperf", "/allocs", "/output:out.vsp") as server:
        server.ask("setrange", "large", 30_000_000 - 1, "x")
        assert server.stop() == 0
    path, (count, size) = max(blocks(Trace(), PEAK).items(), key=lambda item: item[1][1])
    assert ";setrangeCommand;" in path and count == 1 and 30_000_000 <= size < 30_000_100


def test_a_mode_with_no_stacks_refuses_it():
    said = run("vsperf", "/mode:count", "/allocs", program(), "peak", status=125).stderr
    assert "/allocs: it needs a trace" in said


def test_a_static_programs_allocations_are_said_to_be_missing():
    static = build("allocating.c", flags="-static", link="static")
    trace = Trace(run_result=run("vsperf", "/allocs", "/output:out.vsp", static, "peak"))
    assert any("static program" in loss for loss in losses(trace)) and verdict(trace) == 1
