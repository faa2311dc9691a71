"""/locks, on waits whose lock, waiter and holder are known."""

import signal
from pathlib import Path

import pytest
from support.attached import attached, running
from support.commands import run
from support.cpus import only_on
from support.managed import line_of
from support.markers import both_sources, needs_hidden_probes
from support.measured import lock_rows
from support.places import PROGRAMS
from support.recordings import record
from support.reports import Trace
from support.samples import build
from support.servers import redis, redis_release

pytestmark = needs_hidden_probes

HOLD_NS = 40_000_000


def locks(scenario, compiler="gcc -O2 binary", **more):
    return record(build("locking.c", compiler), scenario, options=["/locks"], **more)


def contention(lock, waiter, holder, count=1):
    return {(lock, "Waiter", waiter): count, (lock, "Holder", holder): count}


def assert_contention(trace, lock, waiter, holder, count=1):
    """All of the wait goes to the holder, and lies within the waiter's call."""
    assert contention(lock, waiter, holder, count).items() <= lock_rows(trace).items()
    times = lock_rows(trace, "Wait Time")
    waited_ns, held_ns = times[lock, "Waiter", waiter], times[lock, "Holder", holder]
    call_ns = sum(
        trace.functions(column)[waiter]
        for column in ("Elapsed Inclusive Time", "Time Inclusive Probe Overhead")
    )
    assert count * HOLD_NS <= held_ns <= waited_ns + 1000 and waited_ns <= call_ns
    assert held_ns >= 0.5 * waited_ns


@both_sources
def test_a_mutex_is_named_with_its_waiter_and_its_holder(compiler):
    trace = locks("plain", compiler)
    assert lock_rows(trace) == contention("table_lock", "look_up", "rebuild", 3)
    assert_contention(trace, "table_lock", "look_up", "rebuild", 3)
    assert "held by main > plain > rebuild" in trace.summary("/locks")
    assert "table_lock" in trace.summary()


def test_a_lock_on_the_heap_is_named_by_its_first_use():
    trace = locks("on_heap")
    assert_contention(trace, "mutex first used in open_cache", "look_up", "rebuild", 3)
    line = line_of(PROGRAMS / "locking.c", r"first use \*/")
    assert {row["Lock Line Number"] for row in trace.table("lock")} == {str(line)}


def test_readers_and_writers_hold_each_other_up():
    trace = locks("shared")
    assert_contention(trace, "index_lock", "read_index", "slow_writer")
    assert_contention(trace, "index_lock", "write_index", "slow_reader")


def test_a_semaphore_is_a_lock_only_if_its_taker_posts_it():
    assert_contention(locks("semaphore_as_lock"), "slots", "take_slot", "use_slot")
    assert lock_rows(locks("semaphore_as_signal")) == {("slots", "Idle", "take_slot"): 1}


def test_waiting_for_work_is_no_contention():
    trace = locks("idle")
    assert lock_rows(trace) == {("queues[1].has_work", "Idle", "next_job"): 1}
    assert sum(lock_rows(trace, "Wait Time").values()) >= HOLD_NS


def test_a_woken_thread_that_waits_for_the_mutex_is_held_up():
    trace = locks("woken_early")
    assert_contention(trace, "queues[1].lock", "next_job", "submit")
    assert lock_rows(trace, "Wait Time")["queues[1].has_work", "Idle", "next_job"] >= HOLD_NS


def test_a_thread_that_times_out_and_waits_for_the_mutex_is_held_up():
    times = lock_rows(locks("timed_out"), "Wait Time")
    assert times["queues[1].lock", "Waiter", "ticks"] >= HOLD_NS
    assert times["queues[1].lock", "Holder", "timed_out"] >= HOLD_NS
    assert times["queues[1].has_work", "Idle", "ticks"] >= HOLD_NS / 2


@only_on("x86_64", "that layout")
def test_the_first_layout_of_conditions_is_left_alone():
    trace = record(build("old_condition.c", "gcc -O2 binary"), options=["/locks"])
    assert trace.run.stdout == "done\n" and lock_rows(trace) == {}


def test_a_cancelled_wait_ends_with_its_thread():
    assert [(lock, kind) for lock, kind, _ in lock_rows(locks("cancelled"))] == [
        ("queues[1].has_work", "Idle")
    ]


def test_c11s_mutex():
    assert_contention(locks("c11"), "c11_lock", "c11_waiter", "c11")


@pytest.mark.parametrize("compiler", ["gcc -O0 binary", "clang -O2 binary"])
def test_the_standard_librarys_mutex_is_named_after_the_users_function(compiler):
    trace = record(build("locking.cc", compiler), options=["/locks"])
    rows = {row["Type"]: row for row in trace.table("lock")}
    assert sorted(rows) == ["Holder", "Idle", "Waiter"]
    assert rows["Waiter"]["Lock Name"].startswith("mutex first used in Store::")
    assert "Store::get()" in rows["Waiter"]["Call Path"]
    assert "Store::compact()" in rows["Holder"]["Call Path"]
    assert "Store::await()" in rows["Idle"]["Call Path"]


def test_a_holder_that_never_lets_go_is_named():
    trace = locks("never_lets_go", status=-signal.SIGKILL)
    assert lock_rows(trace) == contention("table_lock", "look_up", "never_lets_go")


def test_errors_and_errno_are_as_they_are_alone():
    assert locks("errors").run.stdout == "done\n"


def test_uncontended_locks_write_nothing():
    trace = locks("uncontended")
    assert lock_rows(trace) == {} and Path(trace.path).stat().st_size < 8000


def test_a_crowd_keeps_its_exclusion_and_its_waits_have_holders():
    trace = locks("crowd")
    times = lock_rows(trace, "Wait Time")
    assert {(lock, function) for lock, _, function in times} == {("table_lock", "add")}
    assert trace.functions()["add"] == 400000
    assert 0.5 < times["table_lock", "Holder", "add"] / times["table_lock", "Waiter", "add"] < 1.01


def test_a_real_servers_lock_and_holder_are_named():
    """Redis parks its I/O threads on a mutex, until enough clients wait for replies."""
    if redis_release() >= 8:
        pytest.skip("from version 8, Redis has no such mutex")
    with redis("vsperf", "/locks", "/output:out.vsp", options=("--io-threads", "2")) as server:
        server.load(500)
        assert server.stop() == 0
    rows = [row for row in Trace().table("lock") if row["Lock Name"].startswith("io_threads_mutex")]
    assert {(row["Type"], row["Call Path"].split(";")[0]) for row in rows} == {
        ("Waiter", "IOThreadMain"),
        ("Holder", "main"),
    }


def test_a_budget_limits_lock_waits():
    trace = locks("plain")
    for limit, status in (3, 0), (2, 1):
        rule = f'<Budget Function="look_up" MaxLockWaits="{limit}"/>'
        Path("budget.xml").write_text(f"<Budgets>{rule}</Budgets>")
        run("vsperfreport", trace.path, "/budget:budget.xml", status=status)


def test_an_attach_has_them_whatever_the_last_one_asked_for():
    with running(build("locking.c", "gcc -O2 binary", "-DON_REQUEST", link=None), "plain") as one:
        for options in [], ["/locks"], ["/locks"]:
            with attached(one, *options) as trace:
                one.send("1")
                one.await_ready()
            if options:
                assert lock_rows(trace) == contention("table_lock", "look_up", "rebuild", 3)
