"""Parents stay exact through the jumps that bypass the C library's longjmp."""

import pytest
from support.markers import both_sources, every_compiler, needs_hidden_probes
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


def calls_made(trace):
    return {path: calls for path, calls in trace.paths().items() if calls}


@every_compiler
def test_a_clean_up_handler_runs_under_the_function_that_pushed_it(compiler):
    trace = record(build("jumps.c", compiler), "clean_ups")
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
    library = build("other_cipher.c", flags=flags, link=None, hooks=False)
    return record(build("jumps.c"), "through_data", env={"LD_PRELOAD": str(library)})


def test_longjmp_is_followed_whatever_key_the_c_library_hides_its_pointers_with():
    expected = under("main>through_data", {"by_pointer": 1, **under("large>leaf", {})})
    assert with_other_cipher().paths() == expected


def test_a_jump_buffer_of_an_unknown_form_is_reported():
    assert "1 jump's target was not recorded" in with_other_cipher("-DUNKNOWN_FORM").summary()
