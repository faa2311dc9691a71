"""Parents stay exact through the jumps that bypass the C library's longjmp."""

import pytest
from support.commands import run
from support.counted import calls, count, needs_samples, pairs
from support.cpus import BRANCH_PROTECTION, only_on
from support.markers import COMPILERS, both_sources, every_compiler, needs_hidden_probes
from support.recordings import record, under
from support.samples import build

pytestmark = needs_hidden_probes

CLEAN_UPS = {
    **under("main>clean_ups", {}),
    "outer_guard": 2,
    "outer_guard>leaf": 2,
    "outer_guard>inner_guard": 2,
    "outer_guard>inner_guard>leaf": 2,
    "outer_guard>inner_guard>ends_thread": 2,
}


def words(trace):
    return " ".join(trace.summary().split())


def calls_made(trace):
    return {path: number for path, number in trace.paths().items() if number}


@every_compiler
def test_a_clean_up_handler_runs_under_the_function_that_pushed_it(compiler):
    trace = record(build("jumps.c", compiler), "clean_ups")
    assert trace.paths() == CLEAN_UPS
    assert "Warnings" not in trace.summary()


@pytest.mark.parametrize("compiler", ["clang -O2", "gcc -O2 binary"])
def test_clean_up_handlers_that_the_unwinder_runs_are_followed_too(compiler):
    assert record(build("jumps.c", compiler, "-fexceptions"), "clean_ups").paths() == CLEAN_UPS


def test_clean_up_handlers_are_followed_in_a_static_program():
    trace = record(build("jumps.c", flags="-static", link="static"), "clean_ups")
    assert trace.paths() == CLEAN_UPS
    assert "Warnings" not in trace.summary()


@both_sources
def test_the_jump_to_a_clean_up_handler_ends_a_trigger(compiler):
    trace = record(build("jumps.c", compiler), "clean_ups", options=["/start:outside,ends_thread"])
    assert calls_made(trace) == {"outer_guard>inner_guard>ends_thread": 2}


@pytest.mark.ci_once
def test_more_clean_up_handlers_than_can_be_followed_still_run_and_are_reported():
    trace = record(build("jumps.c", "gcc -O0", "-DCROWDED"), "crowded")
    assert trace.functions()["leaf"] == 2
    assert "2 jumps' targets were not recorded" in trace.summary()


def with_other_cipher(flags=""):
    """Without the start-up files, the library gets no probes of its own."""
    flags += " -shared -nostartfiles"
    library = build("other_cipher.c", flags=flags, name="libother.so", link=None, hooks=False)
    return record(build("jumps.c", flags=str(library)), "through_data")


def test_longjmp_is_followed_whatever_key_the_c_library_hides_its_pointers_with():
    expected = under("main>through_data", {"by_pointer": 1, **under("large>leaf", {})})
    assert with_other_cipher().paths() == expected


def test_a_jump_buffer_of_an_unknown_form_is_reported():
    assert "1 jump's target was not recorded" in with_other_cipher("-DUNKNOWN_FORM").summary()


BUILTIN = under("main>builtin", {**under("middle>by_builtin", {}), "leaf": 1})


def parents_of_leaf(trace, name="leaf"):
    return {path: number for path, number in trace.paths().items() if path.endswith(f">{name}")}


@every_compiler
def test_calls_after_the_compilers_longjmp_get_the_right_parent(compiler):
    trace = record(build("leaps.c", compiler), "builtin")
    assert trace.paths() == BUILTIN
    assert "2 ended by a jump" in trace.summary() and "jumped over" not in words(trace)


@pytest.mark.parametrize(
    "compiler, flags, link",
    [
        ("gcc -O2", "-static", "static"),
        ("clang -O2", "-static-pie", "static"),
        ("gcc -O2 binary", f"{BRANCH_PROTECTION} -fno-pie -no-pie", None),
    ],
)
def test_the_compilers_longjmp_is_followed_however_the_program_is_linked(compiler, flags, link):
    assert record(build("leaps.c", compiler, flags, link=link), "builtin").paths() == BUILTIN


@only_on("x86_64", "retpolines")
def test_a_retpoline_is_not_taken_for_a_function():
    program = build("leaps.c", "gcc -O2 binary", "-fcf-protection=none -mindirect-branch=thunk")
    assert record(program, "builtin").paths() == BUILTIN
    assert record(program, "computed_goto").paths() == under(
        "main>computed_goto>dispatches>fills", {}
    )


@every_compiler
def test_calls_after_each_hand_written_jump_get_the_right_parent(compiler):
    trace = record(build("leaps.c", compiler), "by_hand")
    assert parents_of_leaf(trace) == {"main>by_hand>saves_by_hand>leaf": 7}


@pytest.mark.parametrize("options", [["/exclude:at_entry"], ["/maxoverhead:50"]])
def test_a_jump_at_an_entry_is_followed_whatever_probe_that_has(options):
    trace = record(build("leaps.c", "gcc -O2 binary"), "by_hand", options=options)
    assert parents_of_leaf(trace) == {"main>by_hand>saves_by_hand>leaf": 7}


@needs_samples
@both_sources
def test_counted_calls_after_a_jump_have_the_right_caller(compiler):
    counted = pairs(count(build("leaps.c", compiler), "by_hand"))
    assert counted["saves_by_hand>middle"] == 7
    assert sum(number for pair, number in counted.items() if pair.endswith(">leaf")) == 7
    assert "middle>leaf" not in counted and "at_entry>leaf" not in counted


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_jump_ends_the_inlined_calls_that_began_after_its_place_was_saved(compiler):
    assert parents_of_leaf(record(build("leaps.c", compiler), "over_inlined")) == {
        "main>over_inlined>saves>leaf": 1,
        "main>over_inlined>saves_around_inlined>leaf": 1,
    }


@both_sources
def test_a_jump_out_of_a_handler_on_a_signal_stack(compiler):
    assert record(build("leaps.c", compiler), "out_of_handler").paths() == under(
        "main>out_of_handler", {**under("raises>handler>by_builtin", {}), "leaf": 1}
    )


@both_sources
def test_a_goto_out_of_a_nested_function(compiler):
    trace = record(build("leaps.c", compiler), "out_of_nested")
    assert parents_of_leaf(trace) == {"main>out_of_nested>leaf": 1}


@both_sources
@pytest.mark.parametrize("mode", ["trace", pytest.param("count", marks=needs_samples)])
def test_a_jump_ends_a_trigger(compiler, mode):
    options = [f"/mode:{mode}", "/suspend:outside,middle"]
    assert calls(record(build("leaps.c", compiler), "by_hand", options=options))["leaf"] == 7


@both_sources
@only_on("x86_64", "instructions that are shorter than a patch")
def test_a_jump_with_no_room_for_a_probe_is_reported(compiler):
    summary = words(record(build("leaps.c", compiler, "-DCRAMPED"), "no_room"))
    assert "1 jump out of functions in" in summary and "the first in cramped" in summary


def test_a_jump_whose_code_differs_from_the_file_is_reported():
    trace = record(build("leaps.c", flags="-DREWRITTEN"), "by_hand")
    assert "1 jump's target was not recorded" in trace.summary()


@pytest.mark.ci_once
@pytest.mark.parametrize("compiler", ["clang -O2", "gcc -O2 binary"])
@pytest.mark.parametrize(
    "flags",
    [
        "-static-libstdc++ -static-libgcc",
        "-Wl,--no-as-needed -l:libunwind.so.8",
        "-Wl,--no-as-needed -l:libunwind.so.1",
        "-fsanitize=address",
    ],
)
def test_exceptions_are_followed_under_any_unwinder(compiler, flags):
    """With no probe in the destructor, addresses alone would put its callee under the thrower."""
    program = build("exceptions.cc", compiler, flags)
    trace = record(program, "unwinding", options=["/exclude:Guard::*"])
    assert parents_of_leaf(trace, "leaf()") == {
        "main>unwinding()>leaf()": 3,
        "main>unwinding()>rethrows()>leaf()": 3,
        "main>unwinding()>rethrows()>guarded()>leaf()": 3,
    }
    assert "jumped over" not in words(trace)


@pytest.mark.ci_once
@pytest.mark.parametrize("compiler", ["clang -O2", "clang -O2 binary"])
def test_longjmp_is_followed_through_a_sanitizer_that_is_linked_in(compiler):
    program = build("jumps.c", compiler, "-fsanitize=address")
    trace = record(program, "every_kind", options=["/exclude:large"])
    assert parents_of_leaf(trace) == {"main>every_kind>leaf": 3}


def fixed_addresses():
    """With some kernels, ThreadSanitizer starts only so. Some containers forbid it."""
    return [] if run("setarch", "-R", "true", status=None).returncode else ["setarch", "-R"]


@pytest.mark.ci_once
@pytest.mark.parametrize("compiler", ["clang -O2", "clang -O2 binary"])
def test_longjmp_is_followed_through_thread_sanitizer(compiler):
    """The functions that it instruments read their return address, so they get no binary probes."""
    program = build("jumps.c", compiler, "-fsanitize=thread")
    trace = record(*fixed_addresses(), program, "every_kind", options=["/exclude:large"])
    assert "jumped over" not in words(trace)
    assert "binary" in compiler or parents_of_leaf(trace) == {"main>every_kind>leaf": 3}
