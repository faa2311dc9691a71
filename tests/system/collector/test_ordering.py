"""The runtime and the monitor agree on weak memory, and would not with weaker orders.

docs/ordering.md has the reasons. tests/ordering/ordering.h says how the check works.
"""

import os

import pytest
from support.cpus import needs_native
from support.weak_memory import accesses, record

pytestmark = [
    pytest.mark.ci_once,
    needs_native("ThreadSanitizer"),
    pytest.mark.skipif(
        bool(os.environ["VSPERF_TEST_SANITIZERS"]),
        reason="ThreadSanitizer cannot be linked with AddressSanitizer",
    ),
]

SEEDS = {"rings": 8, "controls": 128} | dict.fromkeys(
    ["ids", "slots", "questions", "log", "counters", "samples", "flags"], 24
)
# A search ends at its first finding, which mostly takes one seed.
MOST_SEEDS = 400

RACE = "ThreadSanitizer: data race"
DAMAGE = "wrote over its buffer"
UNORDERED = "nothing orders two stores"
ASLEEP = "a wake-up was lost"
MISCOUNT = "calls were recorded"
WRONG_ANSWER = "vsperf_ring_ask("

# A scene, what is found, and the accesses: a function, a kind, and perhaps a word of the line.
# Where there are several, each alone would keep the order.
WEAKENINGS = [
    ("rings", DAMAGE, "store store"),
    ("rings", DAMAGE, "cell_at load"),
    ("rings", DAMAGE, "vsperf_ring_reopen store"),
    ("rings", DAMAGE, "drain load"),
    ("rings", UNORDERED, "publish store"),
    ("rings", UNORDERED, "tail load"),
    ("ids", RACE, "machine_swap change"),
    ("slots", RACE, "vsperf_function_add change strong"),
    ("slots", RACE, "vsperf_function_add load *bucket"),
    ("slots", RACE, "cache_put store"),
    ("slots", RACE, "cached_id load"),
    ("slots", RACE, "enrol store"),
    ("slots", RACE, "has_ended load"),
    ("slots", RACE, "vsperf_lifeline_broken load"),
    ("slots", RACE, "arena_free_thread store"),
    ("slots", RACE, "name_control store"),
    ("slots", RACE, "control_read_name load"),
    ("questions", WRONG_ANSWER, "take_body store, publish store"),
    ("questions", WRONG_ANSWER, "vsperf_ring_ask_with load, wait_for_backlog load tail, tail load"),
    ("questions", ASLEEP, "wait_for_backlog store, vsperf_ring_doorbell change"),
    ("questions", ASLEEP, "wait_for_backlog store, loop_wait change doorbell"),
    ("controls", MISCOUNT, "log_change change entry"),
    ("controls", MISCOUNT, "controls_log_end load"),
    ("controls", MISCOUNT, "vsperf_control_change change, change change epoch"),
    ("controls", MISCOUNT, "send_sync load epoch, vsperf_thread_off load"),
    ("counters", RACE, "read_counters load"),
    ("counters", MISCOUNT, "vsperf_lifeline_broken load"),
    ("samples", RACE, "take_sample store"),
    ("samples", RACE, "take_sample load"),
    ("samples", RACE, "collect_timer store"),
    ("samples", RACE, "collect_timer load head"),
]


def addresses(scene, function, kind, word=""):
    found = [
        access.address
        for access in accesses(scene)
        if (access.function, access.kind) == (function, kind) and word in access.line
    ]
    assert found, f"{scene} makes no such access in {function}"
    return found


@pytest.mark.seeded
@pytest.mark.parametrize("scene", SEEDS)
@pytest.mark.lengthy
def test_trace_is_exact_on_weak_memory(scene):
    done = record(scene, SEEDS[scene] * int(os.environ.get("VSPERF_TEST_ROUNDS", "1")))
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("scene, finding, names", WEAKENINGS)
def test_relaxed_order_is_found_out(scene, finding, names):
    weakened = [each for name in names.split(", ") for each in addresses(scene, *name.split())]
    done = record(scene, MOST_SEEDS, *(f"relaxed={each}" for each in weakened), symbolize=False)
    assert finding in done.stderr


@pytest.mark.parametrize("kind", ["store", "load"])
def test_a_load_passes_a_store_unless_both_are_sequentially_consistent(kind):
    weakened = addresses("flags", "raise_and_look", kind, "flags")
    done = record("flags", MOST_SEEDS, *(f"one-way={each}" for each in weakened))
    assert "saw[0] || saw[1]" in done.stderr
