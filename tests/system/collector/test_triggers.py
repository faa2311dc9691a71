"""Control without editing source: /start, /suspend, /startonly and their like, and /mark."""

import shutil

import pytest
from support.commands import run
from support.markers import both_sources, every_compiler, needs_hidden_probes
from support.recordings import record, under
from support.reports import Trace
from support.samples import build

# triggered.cc's ways for region to run, with its calls of region and of inner in each of 3 rounds.
WAYS = {
    "returns": (0, 1, 2),
    "recurses": (1, 3, 6),
    "throws": (2, 3, 3),
    "jumps": (3, 3, 3),
    "catches": (4, 5, 6),
    "switches": (5, 1, 3),
    "is_signalled": (6, 1, 3),
}
ENDS_THREAD, FORKS, EXITS, OVERLAPS, TIMES_OUT = range(7, 12)


def counts(trace, *options):
    by_name = trace.functions("Number of Calls", *options)
    calls = {name.split("(")[0]: count for name, count in by_name.items()}
    return [calls.get(name, 0) for name in ("early", "region", "inner", "late")]


def recorded(compiler, way, *options):
    return record(build("triggered.cc", compiler, link=None), way, options=options)


@needs_hidden_probes
@every_compiler
@pytest.mark.parametrize("name", WAYS)
def test_only_the_outermost_activation_acts_however_it_ends(compiler, name):
    way, regions, inners = WAYS[name]
    assert counts(recorded(compiler, way, "/start:outside,region")) == [
        0,
        3 * regions,
        3 * inners,
        0,
    ]
    assert counts(recorded(compiler, way, "/suspend:inside,region")) == [3, 3, 0, 3]


@both_sources
@pytest.mark.parametrize(
    "options, expected",
    [
        ("/start:inside,region", [0, 6, 18, 0]),
        ("/START:Inside,reg* /control:process", [0, 6, 18, 0]),
        ("/start:inside,region /control:global", [0, 6, 18, 0]),
        ("/suspend:outside,region", [3, 0, 0, 3]),
        ("/startonly:before,region", [2, 9, 18, 3]),
        ("/startonly:top,region", [2, 8, 18, 3]),
        ("/startonly:after,region", [2, 6, 12, 3]),
        ("/stoponly:before,region", [1, 0, 0, 0]),
        ("/stoponly:top,region", [1, 1, 0, 0]),
        ("/stoponly:bottom,region", [1, 3, 6, 0]),
        ("/suspendonly:after,early /resumeonly:before,late", [3, 0, 0, 3]),
        ("/start:outside,once /suspend:inside,inner", [3, 9, 18, 3]),
        ("/start:outside,region /exclude:region", [0, 0, 18, 0]),
        ("/start:outside,main /include:inner", [0, 0, 18, 0]),
    ],
)
def test_each_option_acts_at_its_place(compiler, options, expected):
    assert counts(recorded(compiler, WAYS["recurses"][0], *options.split())) == expected


@both_sources
def test_marks_fall_on_either_side_of_the_functions_own_events(compiler):
    places = ["before", "top", "bottom", "after"]
    options = [f"/mark:{place},region,{n}" for n, place in enumerate(places, 1)]
    trace = recorded(compiler, WAYS["recurses"][0], *options, "/start:outside,region")
    assert [mark["marker"] for mark in trace.records("mark")] == list("1234") * 3
    assert counts(trace, "/startmark:1", "/endmark:2") == [0, 3, 0, 0]
    assert counts(trace, "/startmark:2", "/endmark:3") == [0, 6, 18, 0]
    assert counts(trace, "/startmark:3", "/endmark:4") == [0, 0, 0, 0]


@both_sources
@pytest.mark.parametrize("level, inners", [("thread", 6), ("process", 6), ("global", 9)])
def test_a_forked_child_begins_off_unless_the_level_is_global(compiler, level, inners):
    options = ["/start:outside,once", f"/control:{level}"]
    assert counts(recorded(compiler, FORKS, *options)) == [3, 3, inners, 3]


@both_sources
def test_a_thread_that_ends_inside_the_function_stops_what_it_started(compiler):
    trace = recorded(compiler, ENDS_THREAD, "/start:outside,region", "/control:process")
    assert counts(trace) == [0, 3, 3, 0]
    assert counts(recorded(compiler, ENDS_THREAD, "/start:outside,once")) == [3, 0, 0, 3]


@needs_hidden_probes
@both_sources
def test_a_process_that_exits_inside_the_function_resumes_what_it_suspended(compiler):
    assert counts(recorded(compiler, EXITS, "/suspend:inside,region", "/control:global")) == [
        3,
        3,
        0,
        3,
    ]


@both_sources
def test_overlapping_activations_stop_collection_when_the_last_ends(compiler):
    options = ["/start:outside,overlap", "/start:outside,region", "/control:process"]
    assert counts(recorded(compiler, OVERLAPS, *options)) == [0, 3, 9, 0]
    options = ["/start:outside,once", "/start:outside,region"]
    assert counts(recorded(compiler, WAYS["returns"][0], *options)) == [3, 3, 6, 3]


@needs_hidden_probes
@both_sources
@pytest.mark.parametrize("side", ["inside", "outside"])
def test_a_handler_that_jumps_out_cannot_part_the_halves_of_a_trigger(compiler, side):
    early, _, inner, late = counts(recorded(compiler, TIMES_OUT, f"/suspend:{side},region"))
    assert (early, inner, late) == (3, 0, 3)


@needs_hidden_probes
@pytest.mark.parametrize("compiler", ["gcc -O2", "clang -O2"])
def test_a_jump_ends_an_inlined_function_in_the_frame_that_it_lands_in(compiler):
    trace = record(build("jumps.c", compiler), "over_inlined", options=["/suspend:outside,inlined"])
    assert trace.paths() == under("main>over_inlined", {"large": 2, "large>leaf": 2})


@needs_hidden_probes
def test_an_exception_that_no_hidden_probe_sees_still_ends_the_activation():
    program = build("triggered.cc", "gcc -O2 binary", "-static-libstdc++ -static-libgcc", link=None)
    trace = record(program, WAYS["throws"][0], options=["/start:outside,region"])
    assert counts(trace) == [0, 9, 9, 0]


@needs_hidden_probes
@both_sources
@pytest.mark.parametrize("level", ["thread", "process", "global"])
def test_a_binary_carries_its_control_options(compiler, level, standing):
    program = shutil.copy(build("triggered.cc", compiler, link=None), "./app")
    run("vsinstr", program, "/start:outside,region", "/mark:top,region,7", f"/control:{level}")
    run("vsperfcmd", "/start:trace", "/output:out.vsp")
    run(program, 0)
    run(program, 0)
    run("vsperfcmd", "/shutdown")
    assert counts(Trace()) == [0, 6, 12, 0] and len(Trace().records("mark")) == 6


@both_sources
def test_a_function_that_is_never_found_is_named_as_the_cause(compiler):
    said = recorded(compiler, 0, "/start:inside,regoin").run.stderr
    assert "/start:inside,regoin matches no function; the nearest names are region" in said
    assert "no function that was to start it was called" in said


@needs_hidden_probes
def test_a_function_that_cannot_be_probed_gets_a_warning():
    program, option = build("shapes.c", "gcc -O2 binary"), "/mark:top,caller_of,1"
    warning = "at caller_of, which cannot be probed: it depends on its return address"
    assert warning in record(program, "tail_calls", options=[option]).run.stderr
    assert warning in run("vsinstr", program, option, "/outputpath:out").stderr


@pytest.mark.parametrize(
    "options, message",
    [
        (["/start:top,f"], "inside or outside"),
        (["/start:trace"], "an option of vsperfcmd"),
        (["/stoponly:f"], "before, top, bottom or after"),
        (["/startonly:top"], "names no function"),
        (["/startonly:top,f;g"], "one FuncSpec"),
        (["/mark:top,f"], "no id"),
        (["/mark:top,f,0"], "above 0"),
        (["/mark:top,f<a,b>"], "above 0"),
        (["/control:machine", "/start:inside,f"], "no such level"),
        (["/control:global"], "none is given"),
        (["/mark:top,f,1"] * 33, "no more than 32"),
    ],
)
def test_a_malformed_option_is_refused_with_the_right_form(options, message):
    assert message in run("vsperf", *options, "true", status=125).stderr
    assert message in run("vsinstr", *options, "app", status=2).stderr
