"""The control API, triggers and standing sessions, where calls are counted or stacks sampled."""

import random
import shutil
import signal
from collections import Counter

import pytest
from support.commands import run
from support.counted import (
    both_modes,
    both_samplers,
    calls,
    choose,
    count,
    losses,
    needs_samples,
    pairs,
    sample,
    stacks,
    total,
)
from support.markers import both_sources
from support.puppets import CURRENT, GLOBAL, PROCESS, THREAD, Stage
from support.reports import Trace
from support.samples import build

pytestmark = needs_samples

OK, MARK_OFF = 0, 2
MS = 1e6


def stage_for(shape, mode, sampler, *options, compiler="gcc -O2 binary"):
    return Stage(shape, [f"/mode:{mode}", *choose(sampler), *options], compiler=compiler)


def between(first, last):
    return f"/startmark:{first}", f"/endmark:{last}"


@both_samplers
@both_sources
def test_calls_between_two_marks_are_exact_in_every_waiting_thread(compiler, sampler):
    draw, stage = random.Random(1), stage_for((2, 1), "count", sampler, compiler=compiler)
    expected = [draw.randrange(1, 9) for _ in range(10)]
    for marker, ticks in enumerate([*expected, 1], 1):
        if marker % 3:
            assert draw.choice(stage.puppets)("mark", marker) == OK
        else:
            run("vsperfcmd", f"/session:{stage.process.pid}", f"/mark:{marker}")
        for _ in range(ticks):
            draw.choice(stage.puppets)("tick", 7)
    trace = stage.trace()
    for marker, ticks in enumerate(expected, 1):
        counted = calls(trace, *between(marker, marker + 1))
        assert counted["tick"] == counted["token 0x7"] == ticks


@both_samplers
@both_sources
def test_controls_at_every_level_agree_with_a_model(compiler, sampler):
    draw, stage = random.Random(2), stage_for((2, 2), "count", sampler, compiler=compiler)
    gates = {p: [(GLOBAL, 0), (PROCESS, p("pid")), (THREAD, p("tid"))] for p in stage.puppets}
    stopped, suspended, ticks, marks = {}, Counter(), [], []
    for step in range(1, 600):
        puppet, gate = draw.choice(stage.puppets), draw.choice(gates[draw.choice(stage.puppets)])
        operation = draw.choices(("start", "stop", "suspend", "tick", "mark"), (5, 1, 1, 8, 2))[0]
        is_on = not any(stopped.get(own) or suspended[own] for own in gates[puppet])
        if operation == "tick":
            puppet("tick", step)
            ticks += [f"token {step:#x}"] * is_on
        elif operation == "mark":
            assert puppet("mark", step) == (OK if is_on else MARK_OFF)
            marks += [step] * is_on
        elif suspended[gate] or operation == "suspend":
            assert puppet("resume" if suspended[gate] else "suspend", *gate) == OK
            suspended[gate] ^= 1
        else:
            assert puppet(operation, *gate) == OK
            stopped[gate] = operation == "stop"
    trace = stage.trace()
    counted = {name: n for name, n in calls(trace).items() if name.startswith(("tick", "token"))}
    assert len(ticks) > 20 and counted == {"tick": len(ticks), **dict.fromkeys(ticks, 1)}
    recorded = sorted(trace.records("mark"), key=lambda mark: int(mark["time"]))
    assert [int(mark["marker"]) for mark in recorded] == marks


@both_samplers
@both_modes
def test_samples_obey_controls_marks_and_names(mode, sampler):
    stage = stage_for((2,), mode, sampler, "/globaloff")
    puppet, other = stage.puppets
    other("spin", 20)
    run("vsperfcmd", f"/session:{stage.process.pid}", "/globalon")
    assert puppet("name", THREAD, other("tid"), "burner") == OK
    assert puppet("name", PROCESS, CURRENT, "stage") == OK
    assert puppet("comment", 1, text="first") == OK
    other("spin", 60)
    assert puppet("mark", 2) == OK
    for gate in (GLOBAL, 0), (PROCESS, puppet("pid")), (THREAD, other("tid")):
        for off, on in ("stop", "start"), ("suspend", "resume"):
            assert puppet(off, *gate) == OK
            other("spin", 20)
            assert puppet(on, *gate) == OK
    assert puppet("mark", 3) == OK
    trace = stage.trace()
    assert {name["text"] for name in trace.records("name")} == {"burner", "stage"}

    def cpu_ms(*options):
        return sum(stacks(trace, "Application Exclusive Time", *options).values()) / MS

    assert cpu_ms(*between(1, 2)) == pytest.approx(60, abs=12)
    assert cpu_ms(*between(2, 3)) < 15 and cpu_ms() < 90
    assert total(stacks(trace, "Exclusive Samples", *between(1, 2)), ".*spin") >= 3


@both_samplers
@both_modes
def test_a_child_starts_afresh_but_an_exec_keeps_controls_and_name(mode, sampler):
    stage = stage_for((1,), mode, sampler)
    (puppet,) = stage.puppets
    assert puppet("name", PROCESS, CURRENT, "parent") == OK
    puppet("stop", PROCESS, CURRENT)
    assert puppet("fork", 1) == OK
    puppet.tell("exec")
    stage.expect_ready()
    puppet("tick", 1)
    assert puppet("mark", 2) == MARK_OFF
    puppet("start", PROCESS, CURRENT)
    puppet("tick", 1)
    assert puppet("mark", 3) == OK
    trace = stage.trace()
    assert [mark["marker"] for mark in trace.records("mark")] == ["1", "3"]
    assert calls(trace).get("tick") == {"count": 1, "sample": None}[mode] and not losses(trace)


@both_samplers
def test_a_mark_that_waits_for_the_monitor_goes_on_when_that_is_killed(sampler):
    stage = stage_for((1,), "count", sampler)
    (puppet,) = stage.puppets
    stage.process.send_signal(signal.SIGSTOP)
    puppet.tell("mark", 1)
    stage.process.kill()
    assert stage.process.stdout.readline()
    assert puppet("spin", 20) == puppet("tick", 1) == OK
    puppet.file.close()
    assert stage.process.communicate() == ("", "")


@both_samplers
def test_an_id_is_good_from_birth_to_death(sampler):
    program = build("controls.c", "gcc -O2 binary")
    trace = count(program, "edges_of_life", sampler=sampler, same_output=False)
    assert calls(trace) == {"main": 1, "edges_of_life": 1}


@both_samplers
@both_modes
def test_time_while_off_does_not_count_in_a_thread_that_is_blocked(mode, sampler):
    program = build("controls.c", "gcc -O2 binary")
    trace = sample(program, "while_blocked", mode=mode, sampler=sampler)
    elapsed = total(stacks(trace, "Elapsed Exclusive Time"), "blocked")
    assert 100 * MS < elapsed <= trace.said("on_ns")


def triggered_calls(trace, *options):
    counted = {name.split("(")[0]: number for name, number in calls(trace, *options).items()}
    return [counted.get(name, 0) for name in ("early", "region", "inner", "late")]


@both_sources
@pytest.mark.parametrize(
    "way, options, expected",
    [
        (1, "/start:outside,region", [0, 9, 18, 0]),
        (1, "/start:inside,region /control:global", [0, 6, 18, 0]),
        (1, "/suspend:outside,region /control:process", [3, 0, 0, 3]),
        (1, "/stoponly:bottom,region", [1, 3, 6, 0]),
        (1, "/start:outside,region /exclude:region", [0, 0, 18, 0]),
        (2, "/start:outside,region", [0, 9, 9, 0]),
        (3, "/suspend:inside,region", [3, 3, 0, 3]),
        (5, "/start:outside,region", [0, 3, 9, 0]),
        (8, "/start:outside,once", [3, 3, 6, 3]),
    ],
)
def test_triggers_act_on_counters_as_on_probes(compiler, way, options, expected):
    program = build("triggered.cc", compiler, link=None)
    assert triggered_calls(count(program, way, options=options.split())) == expected


@both_sources
def test_a_triggers_marks_fall_on_either_side_of_the_functions_own_call(compiler):
    places = ["before", "top", "bottom", "after"]
    options = [f"/mark:{place},region,{n}" for n, place in enumerate(places, 1)]
    trace = count(build("triggered.cc", compiler, link=None), 1, options=options)
    slices = [triggered_calls(trace, *between(n, n + 1)) for n in (1, 2, 3)]
    assert slices == [[0, 3, 0, 0], [0, 6, 18, 0], [0, 0, 0, 0]]


@both_samplers
@both_sources
def test_a_trigger_chooses_what_is_sampled(compiler, sampler):
    options = ["/start:outside,three_tenths"]
    trace = sample(build("spenders.c", compiler), "in_kernel", sampler=sampler, options=options)
    cpu = stacks(trace, "Application Exclusive Time")
    assert 120 * MS <= total(cpu, ".*three_tenths") <= 180 * MS + trace.stolen_ns
    assert not total(stacks(trace), ".*reads")


@both_samplers
@both_modes
@pytest.mark.parametrize("joins", ["launched", "linked", "instrumented"])
@pytest.mark.usefixtures("standing")
def test_a_standing_session_takes_programs_however_they_join(mode, sampler, joins):
    if joins == "linked":
        program = build("spenders.c")
    else:
        program = shutil.copy(build("spenders.c", "gcc -O2 binary", link=None), "./app")
    run("vsperfcmd", f"/start:{mode}", *choose(sampler), "/output:out.vsp")
    if joins == "instrumented":
        run("vsinstr", program)
    if joins == "launched":
        run("vsperfcmd", f"/launch:{program}", "/args:in_child")
    else:
        run(program, "in_child")
    run("vsperfcmd", "/shutdown")
    trace = Trace()
    assert total(stacks(trace), "main>in_child") and not losses(trace)
    assert pairs(trace).get("main>in_child") == {"count": 1, "sample": None}[mode]
