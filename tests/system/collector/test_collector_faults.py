"""Kills, full disks and damaged rings at random moments; other users; sessions that are stale.

What is asserted holds at whatever moment a fault lands. Timing decides only what gets covered.
"""

import contextlib
import functools
import mmap
import os
import re
import select
import shutil
import signal
import socket
import struct
import tempfile
import time
from pathlib import Path

import pytest
from support.commands import TIMEOUT_S, run, spawn, wait_until
from support.markers import both_sources, needs_root
from support.places import BINDIR, LIBDIR, SOURCE
from support.reports import Trace
from support.samples import build, unprobed_in
from support.seeds import rounds

NOBODY = 65534
STEPS = 30000
OUTPUT = "child done\nparent done\n"
# Where each worker of victims.c runs, in the order of its board.
WORKERS = ["main>work", "parent_thread>work", "main>child>work", "child_thread>work"]
PARENT_PID, CHILD_PID, DAMAGES = range(len(WORKERS), len(WORKERS) + 3)


def victims(compiler="gcc -O2"):
    return build("victims.c", compiler, f"-I{SOURCE} -fno-ipa-cp")


@functools.cache
def words_for(program):
    return [*unprobed_in(program), program, "board", STEPS]


def all_paths(workers, steps):
    paths = {}
    for worker in workers:
        names = worker.split(">")
        paths.update({">".join(names[: n + 1]): 1 for n in range(len(names))})
        paths.update({f"{worker}>step": steps, f"{worker}>step>leaf": 2 * steps})
    return paths


class Board:
    """The counters that victims.c keeps in a file."""

    def __init__(self, path="board"):
        Path(path).write_bytes(bytes(mmap.PAGESIZE))
        with open(path, "r+b") as file:
            self.words = memoryview(mmap.mmap(file.fileno(), 0)).cast("Q")

    def __getitem__(self, index):
        return self.words[8 * index]


@pytest.fixture
def start():
    """Starts a command in a process group of its own, and leaves none of that group running."""
    leaders = []

    def start_one(*command):
        leaders.append(spawn(*command, start_new_session=True))
        return leaders[-1]

    yield start_one
    for leader in leaders:
        if leader.returncode is None:
            os.killpg(leader.pid, signal.SIGKILL)
            leader.communicate()


def await_end(leader):
    """It is not reaped, so its pid goes on naming its own group and no other."""
    os.waitid(os.P_PID, leader.pid, os.WEXITED | os.WNOWAIT)


def kill_in_group(leader, pid):
    """Does nothing if the process has ended, even if another has its pid by now."""
    with contextlib.suppress(ProcessLookupError, FileNotFoundError):
        pidfd = os.pidfd_open(pid)
        try:
            if os.getpgid(pid) == leader.pid:
                signal.pidfd_send_signal(pidfd, signal.SIGKILL)
        finally:
            os.close(pidfd)


def session():
    return os.environ["VSPERF_SESSION"]


def address():
    return f"\0vsperf/{os.geteuid():08x}/{session()}"


def traces():
    return list(Path().glob("*.vsp"))


def watch_for(condition):
    """As wait_until, but quick enough to catch a start-up."""
    deadline = time.monotonic() + TIMEOUT_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.00002)


def run_to_a_random_moment(start, program, chance, stages):
    """Returns the monitor, the board, and whether the program has been allowed to end."""
    for old in Path().iterdir():
        old.unlink()
    board, stage = Board(), chance.choice(stages)
    monitor = start("vsperf", f"/session:{session()}", "/output:%p.vsp", *words_for(program))
    worker, count = chance.randrange(len(WORKERS)), chance.randrange(STEPS // 2)
    if stage == "ending":
        release(monitor)
    conditions = {
        "spawned": lambda: True,
        "opened": traces,
        "in main": lambda: board[PARENT_PID],
        "working": lambda: board[worker] > count,
        "ending": lambda: board[worker] == STEPS,
    }
    watch_for(conditions[stage])
    time.sleep(chance.random() ** 2 * (0.002 if stage == "in main" else 0.012))
    return monitor, board, stage == "ending"


def release(leader):
    if leader.stdin:
        leader.stdin.close()
        leader.stdin = None


def finish(leader):
    release(leader)
    return leader.communicate(timeout=TIMEOUT_S)


def check_is_a_beginning(paths, steps=STEPS):
    """Each call has its right parent, none counts twice, and each thread's are its first ones."""
    whole = all_paths(WORKERS, steps)
    assert not {path: calls for path, calls in paths.items() if calls > whole.get(path, -1)}
    for worker in WORKERS:
        begun = paths.get(f"{worker}>step", 0)
        assert 2 * begun - 2 <= paths.get(f"{worker}>step>leaf", 0) <= 2 * begun


@both_sources
@pytest.mark.seeded
@pytest.mark.ci_skip_sanitizers
@pytest.mark.lengthy
def test_a_killed_program_leaves_every_call_that_it_had_completed(compiler, start):
    for chance in rounds(50, compiler):
        stages = ["opened", "opened", "in main", "working", "ending"]
        monitor, board, may_end = run_to_a_random_moment(start, victims(compiler), chance, stages)
        (path,) = traces()
        parent, child = int(path.stem), board[CHILD_PID]
        chosen = chance.choice([[parent], [child], [parent, child]]) if child else [parent]
        for pid in chosen:
            kill_in_group(monitor, pid)
        _, errors = finish(monitor)
        killed = {-signal.SIGKILL, 0} if may_end else {-signal.SIGKILL}
        assert monitor.returncode in (killed if parent in chosen else {0}), errors
        assert "wrote over" not in errors
        assert "did not load the runtime" not in errors or "killed as it started" in errors

        paths = Trace(path).paths()
        check_is_a_beginning(paths)
        for index, worker in enumerate(WORKERS):
            assert board[index] <= paths.get(f"{worker}>step", 0) <= board[index] + 1
            assert 2 * board[index] <= paths.get(f"{worker}>step>leaf", 0)


def check_unfinished(path, steps=STEPS, was_killed=True):
    """Returns the calls in a file whose writing was cut short."""
    if not path.stat().st_size:
        assert str(path) in run("vsperfreport", path, status=2).stderr
        return {}
    (fault,) = run("vsptool", "validate", path, status=1).stdout.splitlines()
    # A kill may come in the middle of a write.
    word = "truncated" if was_killed and "part of a chunk" in fault else "unfinished"
    trace = Trace(path, status=3)
    assert word in fault and word in trace.summary()
    check_is_a_beginning(paths := trace.paths(), steps)
    return paths


@both_sources
@pytest.mark.seeded
@pytest.mark.ci_skip_sanitizers
@pytest.mark.lengthy
def test_a_killed_monitor_harms_neither_the_program_nor_the_next_session(compiler, start):
    for chance in rounds(50, compiler):
        stages = ["spawned", "opened", "in main", "working", "ending"]
        monitor, board, may_end = run_to_a_random_moment(start, victims(compiler), chance, stages)
        os.kill(monitor.pid, signal.SIGKILL)
        await_end(monitor)
        assert session() not in Path("/proc/net/unix").read_text()
        run("vsperf", f"/session:{session()}", "/output:/dev/null", "/nowait", "true")

        output, errors = finish(monitor)
        assert monitor.returncode == -signal.SIGKILL or may_end
        # A program that the monitor had not let go yet never starts.
        assert output == (OUTPUT if board[PARENT_PID] else ""), errors
        assert [board[n] for n in range(len(WORKERS))] == [STEPS * bool(output)] * len(WORKERS)
        assert bool(output) <= len(traces()) == len(os.listdir()) - 1 <= 1
        for path in traces():
            if run("vsptool", "validate", path, status=None).returncode:
                check_unfinished(path)
            else:
                assert may_end and Trace(path).paths() == all_paths(WORKERS, STEPS)


@needs_root
@both_sources
@pytest.mark.seeded
def test_a_disk_that_fills_at_any_size_costs_only_the_end_of_the_file(compiler):
    program, steps, kept = victims(compiler), 400000, 0
    options = " ".join(["/maxsize:none", "/output:small/out.vsp", *unprobed_in(program)])
    ways = [
        (f"vsperf {options} {program} board {steps}", 125),
        (f"vsperfcmd /start:trace {options} /launch:{program} /args:'board {steps}' /shutdown", 2),
    ]
    Path("small").mkdir()
    cases = [(0, ways[0]), (1, ways[0]), (1, ways[1]), (100, ways[1])]
    cases += [(chance.randrange(2, 100), chance.choice(ways)) for chance in rounds(2, compiler)]
    for pages, (command, status) in cases:
        board = Board()
        script = (
            f"mount -t tmpfs -o nr_blocks={pages + 1} none small && echo earlier >small/out.vsp && "
            f"{command}; status=$?; cp small/* . && ls -A small >listing && exit $status"
        )
        done = run("unshare", "--mount", "sh", "-c", script, status=status)
        assert done.stdout == OUTPUT and board[0] == steps
        assert "cannot write small/out.vsp" in done.stderr and "No space left" in done.stderr
        assert Path("listing").read_text().split() == ["out.vsp", "out.vsp.old"]
        assert Path("out.vsp.old").read_text() == "earlier\n"
        kept += sum(check_unfinished(Path("out.vsp"), steps, was_killed=False).values())
    assert kept


@both_sources
@pytest.mark.parametrize("damage", ["noise", "flips"])
@pytest.mark.seeded
def test_a_damaged_ring_costs_only_the_calls_of_its_own_thread(compiler, damage):
    program, losses = victims(compiler), 0
    for chance in rounds(8, compiler, damage):
        board, seed = Board(), chance.getrandbits(32)
        done = run("vsperf", "/output:out.vsp", *words_for(program), damage, seed)
        assert done.stdout == OUTPUT and board[DAMAGES] >= 2
        trace = Trace()
        assert trace.paths(f"/process:{board[PARENT_PID]}") == all_paths(WORKERS[:2], STEPS)
        # A cell has no checksum, so one with a flipped bit may pass for another event.
        if damage == "noise":
            paths = trace.paths()
            check_is_a_beginning(paths)
            if paths != all_paths(WORKERS, STEPS):
                lost = f"of process {board[CHILD_PID]} was not recorded to its end"
                assert lost in trace.summary() and lost in done.stderr
        losses += "wrote over its buffer" in done.stderr
    assert losses


@pytest.fixture
def as_nobody():
    """Runs copies of vsperfcmd and of a sample as another user, who may not reach the originals."""
    with tempfile.TemporaryDirectory(prefix="vsperf-public-") as public:
        os.chown(public, NOBODY, NOBODY)
        for path in (BINDIR / "vsperfcmd", LIBDIR / "libvsperf.so.0", build("processes.c")):
            shutil.copy(path, public)

        def run_copy(name, *words, **options):
            user = {"user": NOBODY, "group": NOBODY, "extra_groups": [], "cwd": public}
            return run(f"./{name}", *words, env={"LD_LIBRARY_PATH": public}, **user, **options)

        yield run_copy
        run_copy("vsperfcmd", "/detach", "/shutdown", status=None)


@contextlib.contextmanager
def effective_user(uid):
    before = os.geteuid()
    os.seteuid(uid)
    try:
        yield
    finally:
        os.seteuid(before)


def new_socket():
    return socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)


def join_request():
    header = (SOURCE / "collector/protocol/arena.h").read_text()
    return struct.pack("II", int(re.search(r"PROTOCOL_VERSION = (\d+)", header)[1]), 0)


@needs_root
def test_two_users_sessions_of_one_name_stay_apart(standing, as_nobody):
    run("vsperfcmd", "/start:trace", "/output:out.vsp")
    assert as_nobody("processes", "again").stdout == "done\n"
    for words in (["/globaloff"], ["/mark:1"], ["/status"], ["/detach", "/shutdown"]):
        refusal = as_nobody("vsperfcmd", *words, status=2).stderr
        assert "is not running; start one" in refusal

    as_nobody("vsperfcmd", "/start:trace", "/output:theirs.vsp")
    for _ in range(2):
        as_nobody("processes", "again")
    run(build("processes.c"), "again")
    assert "recorded 6 calls" in as_nobody("vsperfcmd", "/shutdown").stderr
    assert "recorded 3 calls" in run("vsperfcmd", "/shutdown").stderr
    assert len(Trace().records("process")) == 1 and not Trace().records("mark")


@needs_root
def test_another_user_cannot_steer_a_running_vsperf_by_pid(start, as_nobody):
    board = Board()
    monitor = start("vsperf", "/output:out.vsp", victims(), "board", STEPS)
    wait_until(lambda: board[PARENT_PID])
    for pid in (monitor.pid, board[PARENT_PID]):
        done = as_nobody("vsperfcmd", f"/session:{pid}", "/globaloff", status=2)
        assert "is not running" in done.stderr
    assert finish(monitor)[0] == OUTPUT
    assert Trace().paths() == all_paths(WORKERS, STEPS)


@needs_root
@pytest.mark.parametrize("uid, descriptors", [(0, 1), (NOBODY, 0)])
def test_only_its_own_user_is_given_a_sessions_memory(uid, descriptors, standing):
    run("vsperfcmd", "/start:trace", "/output:out.vsp")
    request, name, received = join_request(), address(), []
    with new_socket() as peer, contextlib.suppress(ConnectionResetError, BrokenPipeError):
        with effective_user(uid):
            peer.connect(name)
        peer.send(request)
        received = socket.recv_fds(peer, 1000, 1)[1]
    for fd in received:
        os.close(fd)
    assert len(received) == descriptors


@needs_root
@pytest.mark.parametrize(
    "state, holder",
    [
        ("listens", "another user"),
        ("has a full queue", "a program that takes no connections"),
        ("only binds", "a program that takes no connections"),
    ],
)
def test_another_user_who_holds_the_name_is_told_nothing(state, holder):
    program, name = build("processes.c"), address()
    with new_socket() as mock, new_socket() as filler:
        with effective_user(NOBODY):
            mock.bind(name)
            if state != "only binds":
                mock.listen(16 if state == "listens" else 0)
        if state == "has a full queue":
            filler.connect(name)

        sample = spawn(program, "again")
        starts = spawn("vsperfcmd", "/start:trace", "/output:out.vsp")
        records = spawn("vsperf", f"/session:{session()}", program, "again")
        steers = spawn("vsperfcmd", "/mark:1,private")
        advice = f"{session()} is held by {holder}; choose another with /session:"
        assert finish(sample) == ("done\n", "")
        assert advice in finish(starts)[1] and starts.returncode == 2
        output, errors = finish(records)
        assert advice in errors and (output, records.returncode) == ("", 125)
        assert ("is not running" if state == "only binds" else advice) in finish(steers)[1]
        assert steers.returncode == 2 and not os.listdir()

        for _ in range(4 * (state == "listens")):
            mock.setblocking(False)
            with mock.accept()[0] as visitor:
                assert visitor.recv(100) == b""


@pytest.fixture
def monitor(standing):
    """A standing session's monitor, as its pid and a function that signals it and waits."""
    status = run("vsperfcmd", "/start:trace", "/output:out.vsp", "/status").stdout
    pid = int(re.search(r"monitor pid (\d+)", status)[1])
    pidfd = os.pidfd_open(pid)

    def send(number):
        signal.pidfd_send_signal(pidfd, number)
        if number == signal.SIGKILL:
            assert select.select([pidfd], [], [], TIMEOUT_S)[0]
        if number == signal.SIGSTOP:
            wait_until(lambda: state_of(pid) == "T")

    yield pid, send
    with contextlib.suppress(ProcessLookupError):
        send(signal.SIGKILL)
    os.close(pidfd)


def state_of(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]


def check_a_new_session_works():
    run("vsperfcmd", "/start:trace", "/output:out.vsp")
    run(build("processes.c"), "again")
    run("vsperfcmd", "/shutdown")
    assert Trace().functions() == {"main": 1, "again": 1, "leaf": 1}


@pytest.mark.parametrize("alive", ["nothing", "the program", "only its child"])
def test_a_killed_session_does_not_block_the_next(alive, monitor, start):
    _, send = monitor
    board = Board()
    program = start(victims(), "board", 10**12 if alive == "only its child" else STEPS)
    wait_until(lambda: board[WORKERS.index("child_thread>work")])
    if alive == "nothing":
        finish(program)
    if alive == "only its child":
        os.kill(program.pid, signal.SIGKILL)
        await_end(program)
    send(signal.SIGKILL)
    assert "is not running" in run("vsperfcmd", "/status", status=2).stderr
    check_a_new_session_works()
    check_unfinished(Path("out.vsp.old"), 10**12)
    if alive == "the program":
        assert finish(program)[0] == OUTPUT
    if alive == "only its child":
        before = board[WORKERS.index("child_thread>work")]
        wait_until(lambda: board[WORKERS.index("child_thread>work")] > before + 10**6)


@pytest.mark.parametrize("remedy", [signal.SIGCONT, signal.SIGKILL], ids=["CONT", "KILL"])
def test_a_stopped_monitor_is_named_with_remedies_that_work(remedy, monitor):
    pid, send = monitor
    send(signal.SIGSTOP)
    commands = [
        (spawn("vsperfcmd", "/mark:1"), 2),
        (spawn("vsperfcmd", "/shutdown"), 2),
        (spawn("vsperfcmd", "/start:trace", "/output:other.vsp"), 2),
        (spawn("vsperf", f"/session:{session()}", "true"), 125),
    ]
    for command, status in commands:
        errors = finish(command)[1]
        assert "monitor is stopped" in errors and f"kill -{remedy.name[3:]} {pid}" in errors
        assert command.returncode == status
    assert os.listdir() == ["out.vsp"]
    send(remedy)
    if remedy == signal.SIGCONT:
        run("vsperfcmd", "/shutdown")
        assert not Trace().records("mark")
    check_a_new_session_works()


@pytest.mark.parametrize(
    "number, message",
    [(signal.SIGSTOP, "monitor is stopped"), (signal.SIGKILL, "ended without an answer")],
    ids=["STOP", "KILL"],
)
def test_a_waiting_shutdown_notices_what_happens_to_the_monitor(number, message, monitor, start):
    _, send = monitor
    board = Board()
    start(victims(), "board", STEPS)
    wait_until(lambda: board[PARENT_PID])
    shutdown = start("vsperfcmd", "/shutdown")
    assert "waiting for victims" in shutdown.stderr.readline()
    send(number)
    assert message in finish(shutdown)[1] and shutdown.returncode == 2


def test_a_process_that_gave_up_joining_is_reported_and_not_waited_for(monitor):
    _, send = monitor
    send(signal.SIGSTOP)
    with new_socket() as peer:
        peer.connect(address())
        peer.send(join_request())
    send(signal.SIGCONT)
    lost = f"process {os.getpid()} was not recorded"
    assert lost in run("vsperfcmd", "/shutdown").stderr
    assert lost in Trace().summary()
