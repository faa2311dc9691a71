"""Counts and parents stay exact through jumps, exceptions, fibers and signals."""

import pytest
from support.markers import COMPILERS, every_compiler, needs_hidden_probes
from support.recordings import record, under, unwinding_paths
from support.samples import build

pytestmark = needs_hidden_probes

EVERY_KIND = under(
    "main>every_kind", {"middle": 3, "middle>thrower": 3, "large": 3, "large>leaf": 3}
)


@every_compiler
@pytest.mark.parametrize("flags", ["", "-O1 -D_FORTIFY_SOURCE=2", "-fno-plt -Wl,-z,relro,-z,now"])
def test_calls_after_each_kind_of_longjmp_get_the_right_parent(compiler, flags):
    trace = record(build("jumps.c", compiler, flags), "every_kind")
    assert trace.paths() == EVERY_KIND
    assert "6 ended by a jump" in trace.summary()


@pytest.mark.parametrize("flags", ["-static", "-static-pie", ""])
def test_longjmp_is_followed_with_the_flags_for_a_static_link(flags):
    program = build("jumps.c", flags=flags, link="static")
    assert record(program, "every_kind").paths() == EVERY_KIND


@every_compiler
@pytest.mark.ci_once
def test_millions_of_jumps_leave_no_frames_behind(compiler):
    trace = record(build("jumps.c", compiler), "millions")
    assert trace.paths() == under("main>millions", {"middle": 2000000, "middle>thrower": 2000000})


@every_compiler
def test_a_jump_into_the_middle_of_a_recursion(compiler):
    trace = record(build("jumps.c", compiler), "into_recursion")
    assert trace.paths() == under(
        "main>into_recursion>recurse",
        {**under("recurse>recurse>recurse", {}), "recurse>leaf": 1, "large": 1, "large>leaf": 1},
    )


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_jump_ends_inlined_calls_that_share_the_frame_it_lands_in(compiler):
    trace = record(build("jumps.c", compiler), "over_inlined")
    assert trace.paths() == under(
        "main>over_inlined",
        {
            "inlined": 2,
            "inlined>middle": 2,
            "inlined>middle>thrower": 2,
            "large": 2,
            "large>leaf": 2,
        },
    )


@every_compiler
def test_stack_arguments_and_alloca_are_not_taken_for_jumps(compiler):
    trace = record(build("jumps.c", compiler), "moving_stack_pointer")
    assert trace.paths() == under(
        "main>moving_stack_pointer",
        {
            "many": 1,
            **({"leaf": 3} if "binary" in compiler else under("after_arguments", {"leaf": 3})),
            **under("grows>leaf", {}),
            **under("large>leaf", {}),
        },
    )


@every_compiler
def test_frames_close_when_their_thread_exits_or_is_cancelled(compiler):
    trace = record(build("jumps.c", compiler), "thread_endings")
    assert trace.paths() == {
        **under("main>thread_endings>leaf", {}),
        "doomed": 2,
        "destructor": 2,
        "destructor>leaf": 2,
        "doomed>leaves_thread": 1,
        "doomed>waits_for_ever": 1,
    }


def test_a_pointer_to_longjmp_is_followed_and_still_equals_it():
    trace = record(build("jumps.c"), "through_data")
    assert trace.paths() == under("main>through_data", {"by_pointer": 1, **under("large>leaf", {})})


@pytest.mark.parametrize("first", [[], ["libunwind.so.8"]])
def test_a_library_throws_with_its_own_unwinder_whatever_else_is_loaded(first):
    library = build("exceptions.cc", flags="-shared -fPIC")
    trace = record(build("host.c"), *first, library)
    assert trace.paths() == under("main", unwinding_paths())


@every_compiler
def test_a_coroutine_runs_unchanged(compiler):
    flags = "-std=c++20" + " -finstrument-functions" * ("binary" not in compiler)
    program = build("coroutine.cc", compiler, flags, hooks=False)
    assert record(program).functions()["leaf()"] == 5


@every_compiler
def test_destructors_and_handlers_of_exceptions_get_the_right_parent(compiler):
    trace = record(build("exceptions.cc", compiler), "unwinding")
    assert trace.run.stdout == "destroyed\ncaught 1\n" * 3 + "done\n"
    assert trace.paths() == unwinding_paths()


@pytest.mark.parametrize("compiler", ["gcc -O2", "clang -O2"])
def test_exceptions_are_followed_in_a_static_program(compiler):
    program = build("exceptions.cc", compiler, "-static", link="static")
    assert record(program, "unwinding").paths() == unwinding_paths()


FIBERS = {
    path: calls
    for colour in ("red", "blue")
    for path, calls in {
        colour: 1,
        f"{colour}>{colour}_round": 100,
        f"{colour}>{colour}_round>yield": 100,
        f"{colour}>{colour}_round>leaf": 99,
    }.items()
}


@every_compiler
@pytest.mark.parametrize(
    "arguments", ["on_heap", "on_heap by_hand", "on_own_stack", "on_own_stack by_hand", "copied"]
)
def test_each_fiber_keeps_its_own_parents(compiler, arguments):
    trace = record(build("fibers.c", compiler), *arguments.split())
    scheduler = under(f"main>{arguments.split()[0]}>schedule", {"resume": 200, "resume>leaf": 200})
    assert trace.paths() == {**scheduler, **FIBERS}
    assert "Warnings" not in trace.summary()


@every_compiler
@pytest.mark.parametrize("switch", [[], ["by_hand"]])
def test_fibers_keep_their_parents_when_they_move_between_threads(compiler, switch):
    trace = record(build("fibers.c", compiler), "between_threads", *switch)
    assert trace.paths() == {
        **under("main>between_threads", {}),
        "take_turns": 3,
        "take_turns>resume": 200,
        "take_turns>resume>leaf": 200,
        **FIBERS,
    }


@every_compiler
def test_fibers_that_return_through_their_link(compiler):
    trace = record(build("fibers.c", compiler), "finishing")
    assert trace.paths() == {
        **under("main>finishing", {"leaf": 100}),
        "short_lived": 100,
        "short_lived>leaf": 100,
    }


def test_fibers_that_moved_while_collection_was_off_have_the_right_stacks_after_it():
    trace = record(build("fibers.c"), "moved_while_off")
    assert {path: calls for path, calls in trace.paths().items() if calls} == {
        **under("main>moved_while_off", {"resume": 1, "resume>leaf": 1}),
        "red>red_round": 1,
        "red>red_round>leaf": 1,
        "red>red_round>yield": 1,
    }


def test_a_child_forked_on_a_fiber_has_all_the_stacks():
    trace = record(build("fibers.c"), "forked_on_fiber")
    assert trace.paths() == {**under("main>forked_on_fiber", {"leaf": 2}), "forks": 1}


def test_thousands_of_threads_on_fibers_at_once():
    trace = record(build("fibers.c"), "crowd")
    assert trace.paths() == {**under("main>crowd", {}), "meets": 3000, "meets>leaf": 9000}


def test_a_signal_during_a_switch_does_not_cost_a_new_fiber_its_bounds():
    paths = record(build("fibers.c"), "under_signals").paths()
    assert {path: calls for path, calls in paths.items() if "ticks" not in path} == {
        **under("main>under_signals", {}),
        "grows": 30000,
        "grows>leaf": 30000,
    }


def without_leaf_above_handler(paths):
    """A signal may arrive inside leaf or between two calls of it."""
    merged = {}
    for path, calls in paths.items():
        key = path.replace("leaf>handler", "handler")
        merged[key] = merged.get(key, 0) + calls
    return merged


@every_compiler
def test_signals_that_interrupt_probes_lose_nothing(compiler):
    trace = record(build("signals.c", compiler), "storm")
    handled = trace.said("handled")
    assert without_leaf_above_handler(trace.paths()) == under(
        "main>storm",
        {"leaf": trace.said("leaves"), "handler": handled, "handler>in_handler": handled},
    )


@every_compiler
def test_a_handler_that_fills_the_ring(compiler):
    trace = record(build("signals.c", compiler), "fills_ring")
    assert without_leaf_above_handler(trace.paths()) == under(
        "main>fills_ring",
        {"leaf": trace.said("leaves"), "handler": 5, "handler>in_handler": 2000000},
    )


@every_compiler
def test_a_handler_that_jumps_out_of_probes(compiler):
    paths = without_leaf_above_handler(record(build("signals.c", compiler), "jumps_out").paths())
    assert paths.pop("main>jumps_out>spins>leaf") > 0
    assert paths == under(
        "main>jumps_out",
        {"spins": 2000, "spins>handler": 2000, "spins>handler>in_handler": 2000, "leaf": 1},
    )


@every_compiler
def test_probes_fit_on_small_stacks(compiler):
    trace = record(build("signals.c", compiler, "-Wl,-z,now"), "small_stacks")
    assert trace.paths() == {
        **under("main>small_stacks", {}),
        **under("small_thread>raises", {"leaf": 1, "handler": 1, "handler>in_handler": 5000}),
    }


@every_compiler
def test_probes_fit_on_small_stacks_when_threads_are_preempted(compiler):
    trace = record(build("signals.c", compiler, "-Wl,-z,now"), "crowded_small_stacks")
    assert trace.paths()["small_thread>raises>handler>in_handler"] == 48 * 5000


@every_compiler
def test_a_handler_on_a_signal_stack_is_a_child_of_what_it_interrupted(compiler):
    trace = record(build("signals.c", compiler), "escapes_signal_stack")
    assert trace.paths() == under(
        "main>escapes_signal_stack",
        {
            "raises": 2,
            "raises>handler": 2,
            "raises>handler>in_handler": 2,
            "raises>leaf": 1,
            "leaf": 1,
        },
    )


@every_compiler
def test_a_handler_can_take_a_backtrace(compiler):
    trace = record(build("signals.c", compiler), "traces_back")
    assert trace.paths() == under(
        "main>traces_back>raises", {"leaf": 1, **under("handler>in_handler", {})}
    )
