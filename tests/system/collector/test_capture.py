"""/capture, on calls whose arguments and results are known."""

import json
from pathlib import Path

import pytest
from support.attached import attached, running
from support.commands import run
from support.markers import every_compiler_without_hooks, needs_hidden_probes
from support.measured import captured
from support.recordings import record, unwinding_paths
from support.samples import build

pytestmark = needs_hidden_probes

TYPED = [
    (
        "mixed",
        "number=-8, byte=200, colour=GREEN, flag=true, ratio=1.5, part=0.25, "
        'text="a \\"b\\"\\n<é>", pointer=0x1234',
        "-3",
    ),
    ("many", 'a=1, b=2, c=3, d=4, e=5, f=6, on_stack=-20, last="z"', "0.5"),
    ("name_of", "colour=GREEN", '"green"'),
]


def program(compiler="gcc -O2 binary", flags=""):
    return build("arguments.c", compiler, flags, link=None)


def capture(specs, scenario, *more, **how):
    return record(program(**how), scenario, options=[f"/capture:{specs}", *more])


@every_compiler_without_hooks
def test_values_are_named_and_typed_from_dwarf(compiler):
    assert captured(capture("mixed;many;name_of", "typed", compiler=compiler)) == TYPED


def test_without_dwarf_they_go_by_position():
    trace = capture("many@llllllds=f;name_of@u=s", "typed", flags="-g0")
    assert captured(trace) == [
        ("many", 'arg1=1, arg2=2, arg3=3, arg4=4, arg5=5, arg6=6, arg7=-20, arg8="z"', "0.5"),
        ("name_of", "arg1=5", '"green"'),
    ]
    _, arguments, result = captured(capture("many", "typed", flags="-g0"))[0]
    assert arguments == "arg1=0x1, arg2=0x2, arg3=0x3, arg4=0x4" and result


def test_a_bad_pointer_never_faults_and_a_long_string_is_cut():
    shown = [
        "NULL",
        "0x1",
        "0xffffffffffffffff",
        "0x70010000",
        '"xxx"...',
        f'"{"x" * 512}"...',
        '""',
    ]
    assert captured(capture("show", "bad_pointers")) == [("show", f"text={s}", "0") for s in shown]


@every_compiler_without_hooks
def test_tail_calls_recursion_and_jumps_keep_each_calls_own(compiler):
    trace = capture("inner;outer;factorial;leaves", "flow", compiler=compiler)
    assert captured(trace) == [
        ("outer", "number=4", "41"),
        ("inner", "number=40", "41"),
        ("factorial", "n=3", "6"),
        ("factorial", "n=2", "2"),
        ("factorial", "n=1", "1"),
        ("leaves", "code=7", ""),
        ("inner", "number=1", "2"),
    ]


def test_exceptions_pass_through_captured_calls():
    thrower = build("exceptions.cc", "gcc -O2 binary")
    trace = record(thrower, "unwinding", options=["/capture:*"])
    assert trace.paths() == unwinding_paths()
    assert [result for name, _, result in captured(trace) if name == "thrower(int)"] == [""] * 6


def test_the_slow_query_is_the_one_that_is_shown():
    trace = capture("query", "queries")
    for view in "/slowest:query", "/capture":
        text = trace.summary(view, "/top:1")
        assert 'sql="SELECT * FROM orders", delay_us=300000' in text and "SELECT 1" not in text
    run("vsperfreport", trace.path, "/export:chrome", "/output:out.json")
    calls = json.loads(Path("out.json").read_text())["traceEvents"]
    assert sum("FROM orders" in json.dumps(call.get("args")) for call in calls) == 1


def test_a_library_call_is_captured_by_position():
    trace = capture("access@sd=d", "queries", "/libcalls")
    assert captured(trace) == [("access", 'arg1="/", arg2=0', "0")]


def test_each_attach_captures_what_it_names():
    with running(program(flags="-DON_REQUEST"), "typed") as server:
        for wanted in TYPED[:1], [], TYPED[1:]:
            with attached(server, *(f"/capture:{name}" for name, _, _ in wanted)) as trace:
                server.send("1")
                server.await_ready()
            assert not wanted or captured(trace) == wanted


def test_a_spec_that_matches_nothing_is_named():
    assert "/capture:absent matches no function" in capture("absent", "typed").run.stderr


@pytest.mark.parametrize("spec", ["f@x", "f@d=", "f@d=dd", "@d", ";"])
def test_a_bad_spec_is_refused_before_the_program_runs(spec):
    done = run("vsperf", f"/capture:{spec}", program(), "typed", status=125)
    assert "/capture" in done.stderr and not done.stdout
