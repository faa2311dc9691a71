"""Attaching to a running process gives exact counts and right parents, and does it no harm."""

import os
import shutil
import signal
import sys
from pathlib import Path

import pytest
from support.attached import (
    MODES,
    Attachment,
    attach_briefly,
    attached,
    changed_code_bytes,
    every_mode,
    exact_modes,
    footprint,
    lost_calls,
    refusal,
    running,
    serving,
)
from support.commands import run, spawn, status_of, wait_until
from support.counted import calls, losses, pairs, stacks, total
from support.markers import every_compiler_without_hooks, needs_hidden_probes
from support.recordings import verdict
from support.reports import Trace
from support.samples import build, unprobed_in

pytestmark = needs_hidden_probes

OPEN = {"main": 0, "main>serve": 0}
WAITERS = ["in_epoll", "in_poll", "in_timed_recv", "in_sigwaitinfo", "in_sem_wait", "in_sleeps"]


def handled(leaves, requests=1, under="main>serve"):
    return {f"{under}>handle": requests, f"{under}>handle>leaf": leaves}


@every_compiler_without_hooks
def test_calls_that_were_open_are_the_parents_and_end_when_they_return(compiler):
    with running(serving(compiler)) as server:
        server.ask("handle 5")
        with attached(server) as trace:
            server.ask("handle 1000", "return", "handle 20")
        server.ask("handle 7")
    after = {"main>serve": 1, "main>between": 1, "main>between>leaf": 1}
    assert trace.paths() == {**OPEN, **handled(1020, 2), **after}
    assert f"attached to serving (pid {server.pid})" in trace.errors
    assert "calls that were open then have time but no count" in trace.summary()
    assert "Warnings" not in trace.summary()
    assert ["Attached To", str(server.pid)] in [
        [*row.values()][:2] for row in trace.table("header")
    ]


@pytest.mark.parametrize("link", [None, "shared"])
def test_a_program_with_hooks(link):
    with running(serving("gcc -O2", link=link)) as server, attached(server) as trace:
        server.ask("handle 1000", "return", "handle 20")
    after = {"main>serve": 1, "main>between": 1, "main>between>leaf": 1}
    assert trace.paths() == {**OPEN, **handled(1020, 2), **after}


@every_compiler_without_hooks
@pytest.mark.parametrize("mode", ["count", "count-timer"])
def test_counts_are_exact(compiler, mode):
    with running(serving(compiler)) as server, attached(server, mode=mode) as trace:
        server.ask("handle 1000000", "handle 20")
    assert pairs(trace) == {"serve>handle": 2, "handle>leaf": 1000020}


@pytest.mark.parametrize("mode", [mode for mode in MODES if mode != "trace"])
def test_samples_have_whole_stacks(mode):
    with running(serving()) as server:
        server.ask("block")
        with attached(server, mode=mode) as trace:
            server.ask("compute")
    samples = stacks(trace)
    assert total(samples, "main>serve>compute") >= max(0.9 * total(samples, ""), 10)
    assert len(trace.records("thread-end")) == 1 + len(WAITERS)


def test_sampling_by_perf_events_puts_nothing_into_the_process():
    with running(serving(flags="-static")) as server:
        before = Path(f"/proc/{server.pid}/maps").read_text()
        with attached(server, mode="sample") as trace:
            server.ask("compute")
            assert Path(f"/proc/{server.pid}/maps").read_text() == before
        assert "it is static" in refusal(server.pid) and "/mode:sample" in refusal(server.pid)
    assert total(stacks(trace), ".*main>serve>compute") > 100


def test_include_leaves_the_rest_unpatched():
    with running(serving()) as server, attached(server, "/include:handle") as trace:
        server.ask("handle 1000", "handle 20")
        assert 0 < changed_code_bytes(server.pid) <= 5
    assert trace.paths() == {"handle": 2}


def test_triggers_work():
    with running(serving()) as server, attached(server, "/startonly:top,between") as trace:
        server.ask("handle 1000", "return", "handle 20")
    assert trace.calls() == {"serve": 1, "handle": 1, "leaf": 21}


@every_mode
def test_no_blocked_call_fails_and_each_goes_on_under_its_parent(mode):
    with running(serving()) as server:
        server.ask("block")
        attach_briefly(server.pid, mode=mode)
        with attached(server, mode=mode) as trace:
            server.ask("join")
    if mode == "trace":
        called = {path: count for path, count in trace.paths().items() if count}
        assert called == {f"{name}>leaf": 1 for name in WAITERS}
    elif mode.startswith("count"):
        assert pairs(trace) == {f"{name}>leaf": 1 for name in WAITERS}


@pytest.mark.ci_skip_sanitizers
def test_a_timers_sample_fails_no_call_that_a_stop_has_interrupted():
    with running(build("napping.c", "gcc -O2 binary", link=None)) as program:
        for _ in range(20):
            assert calls(attach_briefly(program.pid, mode="count-timer", duration="30ms"))["work"]


def test_a_blocking_transfer_is_not_cut_short():
    with running(serving()) as server:
        server.ask("transfer")
        for mode in ["trace", "count-timer"] * 12:
            # A sample that is due at the stop must not end the rest of the transfer.
            often = ["/interval:100us"] * (mode != "trace")
            trace = attach_briefly(server.pid, *often, mode=mode)
            assert mode != "trace" or {"in_large_transfers", "receives_all"} <= {*trace.paths()}


@pytest.mark.ci_skip_sanitizers
def test_busy_threads_under_signals_keep_their_registers_through_many_attaches():
    with running(serving()) as server:
        server.ask("spin", "spin", "allocate", "ring")
        paths = set()
        for mode in [*MODES] * 3:
            trace = attach_briefly(server.pid, *unprobed_in(serving()), mode=mode, duration="30ms")
            assert not lost_calls(trace)
            if mode == "trace":
                paths |= {path.partition(">on_alarm")[0] for path in trace.paths()}
    busy = {"outer", "outer>inner", "outer>inner>leaf", "allocates", "allocates>leaf"}
    assert "outer>inner>leaf" in paths <= {*OPEN, *busy}


def test_a_lone_thread_that_is_mostly_in_malloc():
    for _ in range(5):
        with running(serving()) as server:
            server.send("only-allocate\n")
            with attached(server) as trace:
                trace.await_calls()
            assert trace.paths()["main>serve>allocates>leaf"] > 0
            assert server.process.poll() is None
            server.process.kill()
            server.process.wait()


@exact_modes
def test_children_that_it_has_and_those_that_it_starts(mode):
    with running(serving()) as server:
        server.ask("hire")
        with attached(server, mode=mode) as trace:
            server.ask("delegate 100", "fork 30", "spawn 4")
        server.ask("delegate 1", "fork 1", "spawn 1")
    assert trace.calls() == {"handle": 4, "leaf": 234, "in_child": 1, "main": 1}
    assert len(trace.records("process-end")) == 5 and not losses(trace)
    if mode == "trace":
        assert handled(200, 2, "main>serve>hire>worker").items() <= trace.paths().items()
        assert handled(30, 1, "main>serve>in_child").items() <= trace.paths().items()


@pytest.mark.parametrize("mode", ["sample", "sample-timer"])
def test_children_are_sampled(mode):
    with running(serving()) as server:
        server.ask("hire")
        with attached(server, mode=mode) as trace:
            server.ask("delegate 100000000", "fork 100000000")
    samples = stacks(trace)
    assert total(samples, "main>serve>hire>worker>handle") > 5
    assert total(samples, "main>serve>in_child>handle") > 5


@exact_modes
def test_it_is_followed_through_an_exec_and_can_be_attached_to_again(mode):
    with running(serving()) as server:
        with attached(server, mode=mode) as trace:
            server.ask("handle 1", "exec", "handle 20")
        assert trace.calls() == {"main": 1, "serve": 1, "handle": 2, "leaf": 21}
        with attached(server, mode=mode) as trace:
            server.ask("handle 300")
        assert trace.calls() == {"handle": 1, "leaf": 300}


@exact_modes
def test_libraries_that_it_has_and_those_that_it_loads(mode):
    red, tan = (
        build("plugin.c", "gcc -O2 binary", f"-shared -fPIC -DPLUGIN_NAME={name}", link=None)
        for name in ("red", "tan")
    )
    with running(serving()) as server:
        server.ask(f"use {red}")
        for is_new in (True, False):
            with attached(server, mode=mode) as trace:
                server.ask(f"use {red}", f"use {tan}")
            wanted = {"use": 2, "run": 2, "red": 1, "tan": 1, "leaf": 2 + is_new}
            assert trace.calls() == {**wanted, **({"on_load": 1} if is_new else {})}


def test_each_session_has_only_its_own_calls_and_memory_stays_flat():
    with running(serving()) as server:
        server.ask("block")
        for turn, mode in enumerate(["trace", "count", "count-timer", "sample-timer"] * 6):
            with attached(server, mode=mode) as trace:
                server.ask(f"handle {turn + 1}")
            server.ask("handle 100000")
            assert trace.calls() == ({} if "sample" in mode else {"handle": 1, "leaf": turn + 1})
            if turn == 7:
                before = footprint(server.pid)
        after = footprint(server.pid)
    assert after["descriptors"] == before["descriptors"]
    assert after["mappings"] <= before["mappings"] + 4 and after["size"] <= before["size"] + 256


def test_a_program_that_vsperf_started_and_let_go_of():
    with running("vsperf", "/session:first", "/output:first.vsp", serving()) as server:
        server.descend()
        assert "another session is recording it" in refusal(server.pid)
        server.ask("handle 5")
        run("vsperfcmd", "/session:first", "/detach")
        with attached(server) as trace:
            server.ask("handle 1000", "return")
    assert Trace("first.vsp").functions()["leaf"] == 5
    after = {"main>serve": 1, "main>between": 1, "main>between>leaf": 1}
    assert trace.paths() == {**OPEN, **handled(1000), **after}


def test_by_name_and_several_at_once():
    name = f"server-with-a-long-name-{os.getpid()}"
    shutil.copy(serving(), name)
    with running(f"./{name}") as one, running(f"./{name}") as two, running(serving()) as three:
        with attached(three, target=f"{name},{three.pid}") as trace:
            for number, server in enumerate((one, two, three)):
                server.ask(f"handle {10**number}")
        assert trace.calls() == {"handle": 3, "leaf": 111}
        run("vsperf", f"/attach:{one.pid}\n{two.pid}", "/duration:1ms")
    assert len(Trace(f"{name}.vsp").records("process-end")) == 2


def test_it_ends_with_the_process_and_keeps_its_status():
    with running(serving()) as server:
        trace = Attachment(server.pid)
        server.ask("handle 3")
        server.finish()
    assert trace.monitor.wait() == 0
    assert Trace().functions()["leaf"] == 3 and verdict(Trace()) == 0


def test_ctrl_c_ends_it(terminal):
    with running(serving()) as server:
        shell = terminal()
        shell.type(f"vsperf /attach:{server.pid}; echo status $?")
        shell.see("Ctrl-C ends the recording")
        server.ask("handle 3")
        shell.press("C-c")
        shell.see("status 0")
        server.ask("handle 5")
    assert Trace("serving.vsp").functions()["leaf"] == 3


@pytest.mark.parametrize("mode", ["trace", "count"])
def test_vsperfcmd_attaches_marks_and_detaches(standing, mode):
    with running(serving()) as server:
        said = run("vsperfcmd", f"/start:{mode}", f"/attach:{server.pid}", "/globaloff").stderr
        assert f"attached to serving (pid {server.pid})" in said
        server.ask("handle 1")
        run("vsperfcmd", "/globalon", f"/attach:{server.pid}")
        server.ask("handle 20")
        run("vsperfcmd", "/mark:1,half")
        server.ask("handle 300")
        assert f"Process {server.pid}" in run("vsperfcmd", "/status").stdout
        run("vsperfcmd", "/detach")
        server.ask("handle 4000")
        run("vsperfcmd", "/shutdown")
    trace = Trace("serving.vsp")
    assert calls(trace)["leaf"] == 320 and calls(trace, "/startmark:half")["leaf"] == 300


def test_a_refusal_leaves_the_session_open_and_says_so(standing):
    with running(serving(flags="-static")) as server:
        said = run("vsperfcmd", "/start:trace", f"/attach:{server.pid}", status=2).stderr
    assert "it is static" in said and "the session stays open" in said
    run("vsperfcmd", "/shutdown")


def test_a_shutdown_waits_for_a_duration_and_not_for_an_attached_process(standing):
    with running(serving()) as server:
        words = ["vsperfcmd", "/start:trace", f"/attach:{server.pid}", "/output:out.vsp"]
        run(*words, "/shutdown")
        assert "waiting for the end of /duration" in run(*words, "/duration:1s", "/shutdown").stderr
    assert Trace().functions("Elapsed Inclusive Time")["serve"] >= 0.99e9


def test_a_duration_closes_the_file_of_a_program_that_runs_on():
    with running("vsperf", "/output:out.vsp", "/duration:200ms", serving()) as server:
        wait_until(lambda: run("vsptool", "validate", "out.vsp", status=None).returncode == 0)
        server.ask("handle 5")
    assert "leaf" not in Trace().functions()


def test_a_flight_recorder_can_be_attached():
    with running(serving()) as server, attached(server, "/keep:10s", "/snapshoton:compute,50ms"):
        server.ask("handle 10", "compute")
        wait_until(Path("out.1.vsp").exists)
    assert "main>serve>compute" in Trace("out.1.vsp").paths()


def test_a_stopped_or_traced_process_is_left_as_it_is():
    with running(serving()) as server:
        os.kill(server.pid, signal.SIGSTOP)
        wait_until(lambda: status_of(server.pid)["State"] == "T")
        assert f"it is stopped; let it go on with kill -CONT {server.pid}" in refusal(server.pid)
        assert status_of(server.pid)["State"] == "T"
        os.kill(server.pid, signal.SIGCONT)
        seize = f"import ctypes; ctypes.CDLL(None).ptrace(0x4206, {server.pid}, 0, 0); input()"
        tracer = spawn(sys.executable, "-c", seize)
        wait_until(lambda: status_of(server.pid)["TracerPid"] != "0")
        assert f"process {tracer.pid} traces it already" in refusal(server.pid)
        tracer.terminate()
        tracer.wait()


@pytest.mark.parametrize(
    "words, message",
    [
        ("/attach:4194305", "there is no process 4194305"),
        ("/attach:0", "there is no process 0"),
        ("/attach:no-such-server", "no process is named no-such-server"),
        ("/attach:,", "expected a pid or a name"),
        ("/attach:1 2", "several processes go with commas"),
        ("/duration:5 true", "with its unit"),
        ("/duration:0s true", "above 0"),
    ],
)
def test_bad_words_are_refused(words, message):
    assert message in run("vsperf", *words.split(), status=125).stderr
    assert not os.listdir()


def test_a_thread_is_not_taken_for_its_process():
    with running(serving()) as server:
        server.ask("block")
        thread = max(map(int, os.listdir(f"/proc/{server.pid}/task")), key=server.pid.__ne__)
        assert f"is a thread of process {server.pid}" in refusal(thread)
