"""Attaching across users and namespaces, to hardened services, and where it is not allowed."""

import os
import re
import shlex
import shutil
import struct
import tempfile
from pathlib import Path

import pytest
from support.attached import (
    AS_NOBODY,
    attach_briefly,
    attached,
    changed_code_bytes,
    exact_modes,
    refusal,
    running,
    serving,
    tracer_faults,
)
from support.commands import run
from support.counted import losses, stacks, total
from support.markers import needs_hidden_probes, needs_root
from support.places import LIBDIR, SOURCE

pytestmark = [needs_hidden_probes, needs_root]

UNPRIVILEGED = ["setpriv", "--bounding-set=-all"]
HIDING_VSPERF = f"bwrap --dev-bind / / --unshare-all --proc /proc --tmpfs {LIBDIR}"

WITH_NO_EXEC = f"""unshare --mount sh -c 'mount --bind -o noexec {LIBDIR} {LIBDIR} && exec "$0"'"""


@pytest.fixture
def public_server():
    """A copy that any user may run."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield shutil.copy(serving(), folder)


def is_recorded_twice(server, mode):
    for _ in range(2):
        with attached(server, mode=mode) as trace:
            server.ask("handle 1000", "fork 20", "spawn 3")
        assert trace.calls() == {"handle": 3, "leaf": 1023, "in_child": 1, "main": 1}
        assert not losses(trace)
    return True


@exact_modes
@pytest.mark.parametrize("wrapper", ["", HIDING_VSPERF], ids=["plainly", "in a container"])
def test_another_users_service(public_server, wrapper, mode):
    with running(*AS_NOBODY, *wrapper.split(), public_server) as server:
        server.descend()
        assert is_recorded_twice(server, mode)


@exact_modes
@pytest.mark.parametrize(
    "wrapper",
    [
        "unshare --pid --fork",
        "unshare --pid --fork --mount-proc --net --ipc --uts",
        "unshare --map-user=123 --time --monotonic=5000 --fork",
        HIDING_VSPERF,
        pytest.param(WITH_NO_EXEC, id="noexec"),
    ],
)
def test_from_the_host_into_other_namespaces(wrapper, mode):
    with running(*shlex.split(wrapper), serving()) as server:
        server.descend()
        assert is_recorded_twice(server, mode)


@pytest.mark.parametrize("mode", ["trace", "sample"])
def test_a_program_whose_file_only_its_container_has(mode):
    words = f"bwrap --dev-bind / / --tmpfs /mnt --ro-bind {serving()} /mnt/inside /mnt/inside"
    with running(*words.split()) as server:
        server.descend()
        with attached(server, mode=mode, program_file=serving()) as trace:
            server.ask("compute")
    assert trace.functions("Application Exclusive Time")["compute"] > 0


def protocol_version():
    header = (SOURCE / "collector/protocol/arena.h").read_text()
    return int(re.search(r"PROTOCOL_VERSION = (\d+)", header)[1])


def test_the_attached_user_can_give_the_session_no_commands(public_server):
    ask = """if True:
        import socket, sys
        for request in sys.argv[2:]:
            with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as peer:
                peer.connect("\\0" + sys.argv[1])
                peer.send(bytes.fromhex(request))
                print(len(peer.recv(1 << 16)))"""
    with running(*AS_NOBODY, public_server) as server, attached(server) as trace:
        folder = Path(f"/proc/{trace.monitor.pid}/fd")
        own = {os.readlink(link).strip("socket:[]") for link in folder.iterdir()}
        sockets = [line.split() for line in Path("/proc/net/unix").read_text().splitlines()]
        (name,) = {row[7][1:] for row in sockets if row[6] in own and "attached-" in row[-1]}
        heads = [struct.pack("II", protocol_version(), request).hex() for request in range(14)]
        assert run(*AS_NOBODY, "/usr/bin/python3", "-Sc", ask, name, *heads).stdout == "0\n" * 14
        server.ask("handle 5")
    assert trace.calls() == {"handle": 1, "leaf": 5}


@pytest.mark.parametrize("mode", ["trace", "count", "count-timer"])
@pytest.mark.parametrize("hardening", ["deny-new-code", "filter-new-code", "forbid ptrace"])
@pytest.mark.ci_skip_sanitizers
def test_a_hardened_service_is_probed_and_gets_its_code_back(hardening, mode):
    with running(serving()) as server:
        server.ask(hardening, "spin", "join")
        for _ in range(2):
            with attached(server, mode=mode) as trace:
                server.ask("handle 1000", "fork 20")
            assert trace.calls() == {"handle": 2, "leaf": 1020, "in_child": 1} and not losses(trace)
            server.ask("handle 1000000")
            assert changed_code_bytes(server.pid) == 0


@pytest.mark.parametrize("call", ["socket", "mremap", "ppoll"])
def test_a_filter_that_would_kill_is_named_and_sampling_still_works(call):
    with running(serving()) as server:
        server.ask("deny-new-code", f"forbid {call}")
        before = Path(f"/proc/{server.pid}/maps").read_text()
        assert f"add SystemCallFilter={call} to its unit" in refusal(server.pid)
        with attached(server, mode="sample") as trace:
            server.ask("compute")
        assert Path(f"/proc/{server.pid}/maps").read_text() == before
    assert total(stacks(trace), "main>serve>compute") > 100


def test_a_filter_that_cannot_be_read_is_not_risked():
    with running(*UNPRIVILEGED, serving()) as server:
        attach = ["vsperf", f"/attach:{server.pid}", "/duration:1ms"]
        run(*UNPRIVILEGED, *attach)
        server.ask("forbid socket")
        assert "only root outside any container may read" in refusal(
            server.pid, wrapper=UNPRIVILEGED
        )


def test_a_process_with_little_address_space():
    with running("prlimit", "--as=40000000", serving()) as server:
        with attached(server) as trace:
            server.ask("handle 1000")
        assert trace.calls() == {"handle": 1, "leaf": 1000}


def test_a_process_with_no_free_descriptor_is_left_alone():
    with running(serving()) as server:
        run("prlimit", f"--pid={server.pid}", "--nofile=3:")
        assert "it needs a free descriptor" in refusal(server.pid)
        server.ask("handle 1")
        run("prlimit", f"--pid={server.pid}", "--nofile=100:")
        attach_briefly(server.pid)


@pytest.mark.parametrize("mode", ["trace", "sample"])
def test_another_users_process_takes_a_privilege(public_server, mode):
    with running(*AS_NOBODY, public_server) as server:
        said = refusal(server.pid, f"/mode:{mode}", wrapper=UNPRIVILEGED)
    assert "it runs as nobody" in said and "CAP_SYS_PTRACE" in said


@pytest.mark.parametrize(
    "scope, message",
    [
        (0, "ptrace is denied by a seccomp filter or a security module"),
        (1, "ptrace_scope is 1; run vsperf with sudo, allow ptrace with sysctl kernel.yama"),
        (2, "ptrace_scope is 2; run vsperf with sudo"),
        (3, "ptrace_scope is 3, which forbids ptrace until the next boot"),
    ],
)
def test_a_denial_names_the_setting(scope, message):
    """Not every kernel has Yama, so its file and its refusal are stood in for."""
    env = tracer_faults(DENY_PTRACE="1")
    shim = env.pop("LD_PRELOAD")
    script = f"""mount -t tmpfs none /proc/sys/kernel && mkdir /proc/sys/kernel/yama &&
        echo {scope} >/proc/sys/kernel/yama/ptrace_scope && LD_PRELOAD={shim} exec "$@" """
    wrapper = ["unshare", "--mount", "sh", "-c", script, "sh", *UNPRIVILEGED]
    with running(*UNPRIVILEGED, serving()) as server:
        assert message in refusal(server.pid, wrapper=wrapper, env=env)
