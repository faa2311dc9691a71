"""Once recording is over or stays off, the program's code is its own again."""

import os
import signal
from pathlib import Path

import pytest
from support.attached import (
    Attachment,
    attached,
    changed_code_bytes,
    exact_modes,
    running,
    serving,
)
from support.commands import run, wait_until
from support.counted import calls, losses
from support.markers import needs_hidden_probes
from support.reports import Trace
from support.samples import unprobed_in

pytestmark = needs_hidden_probes

BUSY = "handle 1000000"


def await_own_code(server):
    wait_until(lambda: server.ask(BUSY) or changed_code_bytes(server.pid) == 0)


def started(program, mode, *options):
    session = f"/session:{os.environ['VSPERF_SESSION']}"
    words = [f"/mode:{mode}", "/output:out.vsp", session, *unprobed_in(program), *options]
    return running("vsperf", *words, program)


@exact_modes
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL], ids=["detach", "kill"])
def test_an_attached_program_takes_its_probes_out(mode, number):
    with running(serving()) as server:
        server.ask("spin")
        monitor = Attachment(server.pid, f"/mode:{mode}").monitor
        assert changed_code_bytes(server.pid) > 100
        monitor.send_signal(number)
        monitor.communicate()
        await_own_code(server)
        server.ask("join")
        with attached(server, mode=mode) as trace:
            server.ask("handle 1000")
    assert trace.calls() == {"handle": 1, "leaf": 1000}


@exact_modes
def test_so_does_one_that_was_started_in_the_session(mode):
    with started(serving(), mode) as server:
        server.descend()
        server.ask("handle 1000", "spin")
        assert changed_code_bytes(server.pid) > 100
        run("vsperfcmd", "/detach")
        await_own_code(server)
        server.ask("return")
    assert calls(Trace())["handle"] == 1


def test_and_one_whose_monitor_is_killed():
    with started(serving(), "trace") as server:
        monitor = server.pid
        server.descend()
        server.ask("spin")
        os.kill(monitor, signal.SIGKILL)
        server.process.wait()
        await_own_code(server)
        server.ask("return", "join")


def test_what_the_program_has_changed_in_its_code_stays():
    with running(serving()) as server:
        maps = Path(f"/proc/{server.pid}/maps").read_text().splitlines()
        end = next(int(line.split()[0].split("-")[1], 16) for line in maps if "r-xp" in line)
        with open(f"/proc/{server.pid}/mem", "r+b", 0) as memory:
            os.pwrite(memory.fileno(), b"\xcc", end - 1)
            with attached(server):
                server.ask("handle 5")
            server.ask(BUSY)
            assert os.pread(memory.fileno(), 1, end - 1) == b"\xcc"
        with attached(server) as trace:
            server.ask("handle 1000")
    assert trace.calls() == {"handle": 1, "leaf": 1000}


@exact_modes
@pytest.mark.parametrize("by_api", [False, True], ids=["globalon", "StartProfile"])
def test_probes_go_while_collection_stays_off_and_are_back_for_the_next_call(mode, by_api):
    program = serving(flags="-DWITH_API", link="shared")
    with started(program, mode, "/globaloff") as server:
        server.descend()
        for _ in range(2):
            await_own_code(server)
            server.ask("return", "fork 1")
            if not by_api:
                run("vsperfcmd", "/globalon")
            server.ask("restart 1000", "fork 20")
            run("vsperfcmd", "/globaloff")
    trace = Trace()
    entered = {} if by_api else {"restarts": 2}
    assert calls(trace) == {**entered, "handle": 4, "leaf": 2040, "in_child": 2}
    assert not losses(trace)
    if mode == "trace":
        assert trace.paths()["main>serve>restarts>handle>leaf"] == 2000


def test_a_child_that_is_forked_meanwhile_gets_its_probes_too():
    with started(serving(), "trace", "/globaloff") as server:
        server.descend()
        await_own_code(server)
        server.ask("hire")
        run("vsperfcmd", "/globalon")
        server.ask("delegate 100")
    assert Trace().paths()["main>serve>hire>worker>handle>leaf"] == 200


def test_a_trigger_still_starts_collection():
    with started(serving(), "trace", "/control:global", "/startonly:top,between") as server:
        server.descend()
        wait_until(lambda: server.ask(BUSY) or changed_code_bytes(server.pid) < 30)
        server.ask("return", "handle 20")
    called = {"main>between>leaf": 1, "main>serve": 1, "main>serve>handle": 1}
    assert Trace().paths() == {"main": 0, "main>between": 0, "main>serve>handle>leaf": 20, **called}
