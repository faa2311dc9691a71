"""The control API: every status that can occur, and the counters against a model."""

import os
import random
import resource
from collections import defaultdict

import pytest
from support.commands import needs, run
from support.cpus import needs_real
from support.places import LIBDIR
from support.puppets import CURRENT, GLOBAL, PROCESS, RESERVED, THREAD, Stage
from support.recordings import record, under
from support.reports import table
from support.samples import build

OK = 0
MODE_NEVER, LEVEL_NOEXIST, ID_NOEXIST = 2, 3, 4
MARK_NEVER, MARK_OFF, MARK_RESERVED, MARK_TOO_LONG, MARK_NO_MEMORY = 1, 2, 3, 4, 6
NAME_TRUNCATED, NAME_REDEFINED, NAME_INVALID, NAME_NO_MEMORY, NAME_NO_SUPPORT = 1, 2, 5, 6, 7
TOKEN_NEVER, TOKEN_TRUNCATED, TOKEN_NO_MEMORY = 1, 2, 3
LINE_NEVER, LINE_NO_MEMORY = 1, 2
CONTROLS = ("start", "stop", "suspend", "resume")


def check_no_session(puppet):
    for control in CONTROLS:
        assert puppet(control, THREAD, 12345) == MODE_NEVER
        assert puppet(control, RESERVED) == LEVEL_NOEXIST
    for mark in ("mark", "comment", "COMMENT", "at", "AT"):
        assert puppet(mark, 1) == MARK_NEVER
        assert puppet(mark, 0) == MARK_RESERVED
    assert puppet("name", THREAD, CURRENT, "a") == NAME_NO_SUPPORT
    assert puppet("name", THREAD, CURRENT, "1") == NAME_INVALID
    assert puppet("name", RESERVED, CURRENT, "1") == LEVEL_NOEXIST
    assert puppet("TOKEN", 1, text="a") == TOKEN_NEVER
    assert puppet("line", 1, 2) == LINE_NEVER
    assert puppet("tick", 1) == OK


def test_with_no_session_valid_calls_say_so():
    stage = Stage(recorded=False)
    check_no_session(stage.puppets[0])
    stage.end()


def test_after_a_detach_it_is_as_with_no_session():
    stage = Stage()
    assert stage.puppets[0]("mark", 1) == OK
    run("vsperfcmd", f"/session:{stage.process.pid}", "/detach")
    check_no_session(stage.puppets[0])
    assert len(stage.trace().records("mark")) == 1


def test_levels_and_ids_that_do_not_exist():
    stage = Stage((2,))
    puppet, other = stage.puppets
    for operation in (*CONTROLS, "name", "NAME"):
        for level in (0, RESERVED, 5):
            assert puppet(operation, level, CURRENT, "a") == LEVEL_NOEXIST
        for stranger in (0, os.getpid(), stage.process.pid, 0xFFFFFFFE):
            assert puppet(operation, PROCESS, stranger, "a") == ID_NOEXIST
            assert puppet(operation, THREAD, stranger, "a") == ID_NOEXIST
        assert puppet(operation, PROCESS, other("tid"), "a") == ID_NOEXIST
    assert puppet("start", GLOBAL, 12345) == OK
    stage.end()


@needs_real("robust lists")
def test_an_id_is_good_from_birth_to_death():
    trace = record(build("controls.c"), "edges_of_life", same_output=False)
    assert trace.paths() == under("main>edges_of_life", {})


def test_marks_are_recorded_cut_or_counted():
    stage = Stage()
    (puppet,) = stage.puppets
    assert puppet("mark", 2**63 - 1) == OK
    assert puppet("comment", 2, text=None) == OK
    assert puppet("comment", 3, text="é" * 255) == OK
    assert puppet("comment", 4, text="日" * 256) == MARK_TOO_LONG
    assert puppet("COMMENT", 5, text="😀" * 300) == MARK_TOO_LONG
    assert puppet("at", 6, -(2**63), b"\xff\n") == OK
    assert puppet("AT", 7, 99, "\ud800") == OK
    assert puppet("mark", 0) == puppet("comment", -1, text="x" * 300) == MARK_RESERVED
    for level in (GLOBAL, PROCESS, THREAD):
        puppet("stop", level, CURRENT)
        assert puppet("comment", 8, text="x" * 300) == MARK_OFF
        puppet("start", level, CURRENT)
    trace = stage.trace()
    assert [
        (int(m["marker"]), m.get("text"), m.get("external")) for m in trace.records("mark")
    ] == [
        (2**63 - 1, None, None),
        (2, None, None),
        (3, "é" * 255, None),
        (4, "日" * 255, None),
        (5, "😀" * 255, None),
        (6, "\udcff\n", str(-(2**63))),
        (7, "\ufffd", "99"),
    ]
    for text in (trace.summary(), run("vsperfreport", "out.vsp", "/startmark:8", status=2).stderr):
        assert "2 marks were not recorded: a marker must be above 0" in text
        assert "3 marks were not recorded: collection was off" in text


@pytest.mark.parametrize("operation", ["name", "NAME"])
def test_names_are_checked_whole_and_the_first_stands(operation):
    stage = Stage((2,))
    puppet, other = stage.puppets
    banned = [f"a{c}" for c in ",;.`~!@#$%^&*()=[]{}|\\?/<> \t\x7f\x85"]
    for name in (None, "", "1a", "a" * 40 + "!", *banned):
        assert puppet(operation, THREAD, CURRENT, name) == NAME_INVALID, name
    puppet("tick", 1)
    puppet("stop", GLOBAL)
    assert puppet(operation, THREAD, CURRENT, "é" * 31) == OK
    assert puppet(operation, THREAD, puppet("tid"), "b" * 40) == NAME_REDEFINED
    assert puppet(operation, THREAD, other("tid"), "日" * 32) == NAME_TRUNCATED
    assert other(operation, THREAD, CURRENT, "c") == NAME_REDEFINED
    assert other(operation, PROCESS, CURRENT, "a1_-:+'\"") == OK
    assert other(operation, GLOBAL, 77, "nightly") == OK
    assert puppet(operation, GLOBAL, 0, "weekly") == NAME_REDEFINED
    trace = stage.trace()
    names = {name["text"] for name in trace.records("name")}
    assert names == {"é" * 31, "日" * 31, "a1_-:+'\"", "nightly"}
    assert {row["Process Name"] for row in table(trace.path, "function")} == {"a1_-:+'\""}
    assert trace.summary().startswith("out.vsp: nightly")


def test_a_child_starts_afresh_but_an_exec_keeps_counters_and_name():
    stage = Stage()
    (puppet,) = stage.puppets
    assert puppet("name", PROCESS, CURRENT, "parent") == OK
    puppet("stop", PROCESS, CURRENT)
    puppet("suspend", THREAD, CURRENT)
    assert puppet("fork", 1) == OK
    puppet.tell("exec")
    stage.expect_ready()
    assert puppet("mark", 2) == MARK_OFF
    assert puppet("name", PROCESS, CURRENT, "other") == NAME_REDEFINED
    puppet("start", PROCESS, CURRENT)
    assert puppet("mark", 3) == OK
    assert [mark["marker"] for mark in stage.trace().records("mark")] == ["1", "3"]


def test_a_thread_that_finds_no_room_is_told_and_counted():
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (220000, 220000))

    stage = Stage((8,), preexec_fn=limit)
    statuses = [puppet("mark", 1) for puppet in stage.puppets]
    assert statuses == [OK] * 4 + [MARK_NO_MEMORY] * 4
    last = stage.puppets[-1]
    assert last("name", THREAD, CURRENT, "a") == NAME_NO_MEMORY
    assert last("TOKEN", 1, text="a") == TOKEN_NO_MEMORY
    assert last("line", 1, 2) == LINE_NO_MEMORY
    assert "4 threads were not recorded" in stage.trace().summary()


def test_tokens_make_functions_with_names_modules_and_lines():
    stage = Stage((1, 1))
    for offset, puppet in zip((0, 100), stage.puppets):
        outer, inner, module, file = (offset + token for token in (1, 2, 3, 4))
        assert puppet("TOKEN", outer, text="outer") == OK
        for operation, token in ("enter", outer), ("enter", inner), ("exit", outer), ("exit", 9):
            puppet(operation, token, module)
        assert puppet("line", inner, file) == OK
        assert puppet("TOKEN", inner, text="é" * 1024) == TOKEN_TRUNCATED
        puppet("TOKEN", module, text="script")
        puppet("TOKEN", file, text="script.py")
        puppet("TOKEN", outer, text="reused")
        puppet("enter", outer, module)
        puppet("name", PROCESS, CURRENT, "python")
    trace = stage.trace()
    rows = {row["Function Name"]: row for row in table(trace.path, "function")}
    assert trace.paths() == {"outer": 2, "outer>" + "é" * 1023: 2, "reused": 2}
    late = rows["é" * 1023]
    assert (late["Number of Calls"], late["Module Name"]) == ("2", "script")
    assert (late["Source File"], late["Function Line Number"]) == ("script.py", "42")


class Model:
    def __init__(self):
        self.started, self.suspended = defaultdict(lambda: 1), defaultdict(int)

    def change(self, operation, gate):
        if operation in ("start", "stop"):
            self.started[gate] = operation == "start"
        else:
            self.suspended[gate] += 1 if operation == "suspend" else -1

    def is_on(self, gates):
        return all(self.started[gate] and self.suspended[gate] <= 0 for gate in gates)


@pytest.mark.parametrize("seed", range(5))
def test_counters_across_threads_and_processes_agree_with_a_model(seed):
    draw, model, stage = random.Random(seed), Model(), Stage((3, 2, 1))
    gates = {p: [(GLOBAL, 0), (PROCESS, p("pid")), (THREAD, p("tid"))] for p in stage.puppets}
    ticks, marks = set(), []
    for step in range(1, 3000):
        puppet, target = draw.choice(stage.puppets), draw.choice(stage.puppets)
        operation = draw.choices((*CONTROLS, "tick", "mark"), (6, 1, 2, 2, 8, 3))[0]
        is_on = model.is_on(gates[puppet])
        if operation == "tick":
            puppet("tick", step)
            ticks |= {f"tick>token {step:#x}"} if is_on else set()
        elif operation == "mark":
            assert puppet("mark", step) == (OK if is_on else MARK_OFF)
            marks += [step] * is_on
        else:
            level, id_ = gate = draw.choice(gates[target])
            if operation == "suspend" and model.suspended[gate] > 0:
                operation = "resume"
            elif operation == "resume" and model.suspended[gate] < -1:
                operation = "suspend"
            own = gate in gates[puppet] and draw.random() < 0.5
            assert puppet(operation, level, CURRENT if own else id_) == OK
            model.change(operation, gate)
    trace = stage.trace()
    assert 100 < len(ticks) < 900
    assert trace.paths() == {"tick": len(ticks), **dict.fromkeys(ticks, 1)}
    recorded = sorted(trace.records("mark"), key=lambda mark: int(mark["time"]))
    assert [int(mark["marker"]) for mark in recorded] == marks


@pytest.mark.parametrize("unicode", ["", "-DUNICODE"])
@pytest.mark.parametrize(
    "compiler",
    ["gcc -std=c89 -pedantic -Wno-long-long", "clang -std=c11", "g++ -xc++", "clang++ -xc++"],
)
def test_a_windows_style_client_builds_and_runs(compiler, unicode):
    program = build("windows_client.c", f"{compiler} -Wall -Wextra -Werror", unicode, hooks=False)
    trace = record(program)
    lines = [f"{what:8}|0%" for what in ("name", "suspend", "resume", "mark", "at")]
    assert trace.run.stderr.splitlines()[:5] == lines
    assert [(mark["text"], mark.get("external")) for mark in trace.records("mark")] == [
        ("own narrow 4294967296", None),
        ("abc", "4369"),
    ]


def test_the_runtime_exports_its_api_alone_and_needs_only_libc():
    needs("vsperf")
    library = LIBDIR / "libvsperf.so"
    exported = {
        line.split()[-1] for line in run("nm", "-D", "--defined-only", library).stdout.splitlines()
    }
    assert exported == {
        *(f"{verb}Profile" for verb in ("Start", "Stop", "Suspend", "Resume", "Mark")),
        *(f"{n}Profile{w}" for n in ("CommentMark", "CommentMarkAt", "Name") for w in "AW"),
        *("EnterFunction", "ExitFunction", "NameToken", "SourceLine", "vsperf_tokens_switch"),
        *("__cyg_profile_func_enter", "__cyg_profile_func_exit", "__gmon_start__"),
    }
    needed = [line for line in run("readelf", "-d", library).stdout.split("\n") if "NEEDED" in line]
    assert all("[libc.so" in line or "[ld-" in line for line in needed)


def test_the_compiler_has_added_no_call_of_libc_to_the_runtime():
    """Such a call would spoil vector registers, or enter a function that has a probe."""
    needs("vsperf")
    imports = run("nm", "-D", "--undefined-only", "-j", LIBDIR / "libvsperf.so").stdout.split()
    assert imports and not {"memset", "memcpy", "memmove"} & {n.split("@")[0] for n in imports}
