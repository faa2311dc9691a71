"""vsperf and vsperfcmd as commands: options, files, exit statuses and messages."""

import os
import re
import shlex
import signal
import socket
import sys
from pathlib import Path

import pytest
from support.commands import run, spawn
from support.markers import needs_root
from support.puppets import Stage
from support.recordings import record, under
from support.reports import Trace, table
from support.samples import build

AGAIN = under("main>again>leaf", {})
PROGRAMS = ["vsinstr", "vsperf", "vsperfcmd", "vsperfreport", "vsptool"]


@pytest.mark.parametrize("program", PROGRAMS)
def test_help_and_version_always_work(program):
    text = run(program, "/nologo", "/?").stdout
    assert text.startswith(f"Usage: {program} ") and text == run(program, "--HELP").stdout
    assert max(map(len, text.splitlines())) <= 80
    assert re.fullmatch(rf"{program} \d+\.\d+\.\d+\n", run(program, "--version").stdout)


@pytest.mark.parametrize("program", PROGRAMS)
def test_the_help_has_each_option_once_under_a_heading(program):
    sections = re.findall(r"^(\w.*):\n((?:  .*\n)+)", run(program, "/?").stdout, re.MULTILINE)
    headings = [heading for heading, _ in sections]
    listed = [
        name for _, body in sections for name in re.findall(r"^  /[\w?]+", body, re.MULTILINE)
    ]
    assert len(set(headings)) == len(headings) and headings[-1] == "Other"
    assert listed == re.findall(r"^  /[\w?]+", run(program, "/?").stdout, re.MULTILINE)
    assert len(set(listed)) == len(listed)


def test_the_default_file_is_named_for_the_program_and_an_earlier_one_is_kept():
    Path("processes.vsp").write_text("earlier")
    done = run("vsperf", build("processes.c"), "again")
    assert "recorded 3 calls in processes.vsp" in done.stderr
    assert Path("processes.vsp.old").read_text() == "earlier"
    assert Trace("processes.vsp").paths() == AGAIN


def test_options_stop_at_the_program_and_its_input_and_output_are_its_own():
    script = 'cat; printf "%s\\n" "$@"; ls /proc/$$/fd'
    done = run("vsperf", "--", "sh", "-c", script, "sh", "/?", "@x", "--", input=b"in\n")
    assert done.stdout.split() == ["in", "/?", "@x", "--", "0", "1", "2"]


def test_the_output_name_expands():
    done = run("vsperf", "-OUTPUT:%h.%q{RANK}.%p.%%/", "sh", "-c", "echo $$", env={"RANK": "7"})
    assert os.listdir(f"{socket.gethostname()}.7.{done.stdout.strip()}.%") == ["sh.vsp"]


@pytest.mark.parametrize(
    "words, status, message",
    [
        ("", 125, "no program given"),
        ("/ouptut:x true", 125, "did you mean /output:file?"),
        ("/output true", 125, "/output needs a value: write /output:file"),
        ("/nowait:1 true", 125, "takes no value"),
        ("/output:missing/x.vsp true", 125, "cannot write missing/x.vsp: No such file"),
        ("/output:%q{UNSET_NAME} true", 125, "UNSET_NAME is not set"),
        ("/output:%z true", 125, "only %p"),
        ("/include:app! true", 125, "the function is missing"),
        ("/automark:0 true", 125, "expected a whole number"),
        ("/wincounter:x true", 125, "/wincounter is not supported here"),
        ("no-such-program", 127, "command not found"),
        ("/no/such/program", 127, "No such file"),
        ("/output:script ./script", 125, "script is the input"),
        ("./plain.vsp", 126, "Permission denied"),
        ("/output:plain.vsp ./script", 127, "No such file"),
    ],
)
def test_vsperf_names_what_is_wrong_and_touches_nothing(words, status, message):
    Path("plain.vsp").write_text("earlier")
    Path("script").write_text("#!/no/such/interpreter\n")
    Path("script").chmod(0o755)
    assert message in run("vsperf", *words.split(), status=status).stderr
    assert sorted(os.listdir()) == ["plain.vsp", "script"]
    assert Path("plain.vsp").read_text() == "earlier"


def test_a_file_that_is_being_recorded_is_not_moved_aside():
    stage = Stage()
    done = run("vsperf", "/output:out.vsp", "true", status=125)
    assert "being recorded by another session" in done.stderr
    stage.trace()


@pytest.mark.parametrize("how", ["nowait", "interrupt"])
def test_the_wait_for_remaining_processes_can_be_cut_short(how):
    monitor = spawn(
        "vsperf", "/output:out.vsp", *["/nowait"] * (how == "nowait"),
        build("processes.c"), "leaves_one_behind",
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )  # fmt: skip
    if how == "interrupt":
        assert "waiting for processes (pid" in monitor.stderr.readline()
        monitor.send_signal(signal.SIGINT)
    assert monitor.wait() == 0
    monitor.communicate()
    trace = Trace()
    assert trace.functions()["leaves_one_behind"] == 1
    assert how == "nowait" or "was still running when recording stopped" in trace.summary()


@pytest.mark.parametrize(
    "how, options, cause",
    [
        ({}, ["/globaloff"], "collection was never on"),
        ({}, ["/exclude:*"], "left no function selected"),
        ({}, ["/include:busy"], "no selected function was called"),
        ({"flags": "-static", "link": None}, [], "a static program must be linked with"),
    ],
)
def test_a_run_with_no_calls_names_the_cause(how, options, cause):
    trace = record(build("processes.c", **how), "again", options=options)
    assert cause in trace.run.stderr and cause in trace.summary()
    assert "Hot path" not in trace.summary()


def test_a_run_of_system_programs_alone_names_the_cause():
    Path("script").write_text("#!/bin/sh\ntrue\n")
    Path("script").chmod(0o755)
    assert "no function was probed; name a system program" in record("./script").summary()


NAMES = "names.cc names_other.cc"
FIB = {"MyNS::Fib(int)": 2}
BOXES = {f"MyNS::Box<{kind}>::get() const": 1 for kind in ("int", "long")}


@pytest.mark.parametrize(
    "options, expected",
    [
        (["/include:MyNS::*"], {**FIB, **BOXES}),
        (["/include:MyNS::Box::get;main"], {"main": 1, **BOXES}),
        (["/include:MyNS::*", "/exclude:*::get"], FIB),
        (["/include:main", "/include:names!MyNS::Fib"], FIB),
        (["/include:elsewhere!main", "/exclude:*r;leaf", "--exclude=main"], {**FIB, **BOXES}),
    ],
)
def test_funcspecs_choose_what_is_recorded(options, expected):
    trace = record(build(NAMES), options=options)
    assert trace.functions() == expected
    assert re.search(r"\d+ of \d+ functions were selected", trace.run.stderr)


def test_what_an_excluded_function_calls_goes_to_its_caller():
    trace = record(build("endings.c"), "exits", options=["/exclude:work"], status=3)
    assert trace.paths() == under("main>exits", {"leaf": 100000})


def test_a_spec_that_matches_nothing_gets_the_nearest_names():
    trace = record(build(NAMES), options=["/exclude:Fib"])
    warning = "/exclude:Fib matches no function; the nearest names are MyNS::Fib,"
    assert warning in trace.run.stderr and warning in trace.summary()


def test_a_spec_with_parameters_is_told_to_leave_them_out():
    errors = record(build(NAMES), options=["/include:MyNS::Box::get()"]).run.stderr
    assert "(leave the parameters out); the nearest names are MyNS::Box::get," in errors


def test_static_functions_of_one_name_stay_apart_even_without_lines():
    rows = table(record(build(NAMES, flags="-g0")).path, "function")
    helpers = [row["Number of Calls"] for row in rows if row["Function Name"] == "helper()"]
    assert sorted(helpers) == ["1", "2"]


def test_programs_join_a_standing_session_by_themselves(standing):
    program = build("processes.c")
    run(program, "again")
    run("vsperfcmd", "/start:trace", "/output:out.vsp")
    run(program, "again")
    run("vsperfcmd", "/globaloff", "/mark:7,while off, with a comma")
    run(program, "again")
    run("vsperfcmd", "/globalon")
    run(program, "again", env={"VSPERF_SESSION": "another-" + os.environ["VSPERF_SESSION"]})
    run(program, "again")
    assert "recorded 6 calls" in run("vsperfcmd", "/shutdown").stderr
    trace = Trace()
    assert trace.functions() == {"main": 2, "again": 2, "leaf": 2}
    assert [(m["marker"], m["text"]) for m in trace.records("mark")] == [
        ("7", "while off, with a comma")
    ]


def test_launch_splits_its_arguments_as_a_shell_would_and_shutdown_waits(standing):
    line = r"""-c 'sleep 0.3; printf "%s|" "$@" >said' sh a\ b "c \"d\" \e" '$HOME' * "" """
    run("vsperfcmd", "/start:trace", "/output:out.vsp", "/launch:sh", f"/args:{line}", "/shutdown")
    assert Path("said").read_text().split("|")[:-1] == shlex.split(line)[3:]


def test_a_shutdown_that_times_out_leaves_the_session_open(standing):
    run("vsperfcmd", "/start:trace", "/output:out.vsp")
    stage = Stage(recorded=False)
    done = run("vsperfcmd", "/shutdown:0.3", status=2)
    assert f"puppets (pid {stage.process.pid})" in done.stderr and "stays open" in done.stderr
    stage.end()
    run(build("processes.c"), "again")
    run("vsperfcmd", "/shutdown:60")
    assert Trace().paths() == AGAIN


def test_processes_and_threads_of_a_running_vsperf_can_be_steered():
    stage = Stage((2, 1))
    first, second, apart = stage.puppets
    expected = set()

    def steer(option, token, on):
        run("vsperfcmd", f"/session:{first('pid')}", option)
        for index, puppet in enumerate(stage.puppets):
            puppet("tick", token + index)
            expected.update([f"token {token + index:#x}"] * (puppet in on))

    steer(f"/threadoff:{second('tid')}", 10, [first, apart])
    steer(f"/processoff:{apart('pid')}", 20, [first])
    status = run("vsperfcmd", f"/session:{stage.process.pid}", "/status").stdout
    assert re.search(rf"Thread {second('tid')} +off +Start/Stop 0", status)
    assert re.search(rf"Process {first('pid')} +on ", status)
    steer(f"/threadon:{second('tid')}", 30, [first, second])
    steer(f"/processon:{apart('pid')}", 40, stage.puppets)
    done = run("vsperfcmd", f"/session:{stage.process.pid}", "/processoff:1", status=2)
    assert "no process 1" in done.stderr
    assert set(stage.trace().functions()) == {"tick", *expected}


def test_automark_sets_marks_at_intervals():
    marks = record("sleep", "0.3", options=["/automark:20"]).records("mark")
    assert len(marks) >= 3 and {mark["text"] for mark in marks} == {"automark"}
    for n, mark in enumerate(marks, 1):
        assert int(mark["time"]) >= 20e6 * n


def test_waitstart_waits_for_the_session(standing):
    waiter = spawn("vsperfcmd", "/waitstart", "/mark:5")
    assert "is not running" in run("vsperfcmd", "/waitstart:0.1", status=2).stderr
    assert waiter.poll() is None
    run("vsperfcmd", "/start:trace", "/output:out.vsp")
    assert waiter.wait() == 0
    done = run("vsperfcmd", "/start:trace", "/output:out.vsp", status=2)
    assert "already running" in done.stderr
    assert "no program joined" in run("vsperfcmd", "/shutdown").stderr
    assert len(Trace().records("mark")) == 1


@pytest.mark.parametrize(
    "words, message",
    [
        ("", "nothing to do"),
        ("/status", "is not running"),
        ("/start:coverage /output:x.vsp", "write /start:{trace|count|sample}"),
        ("/start:trace /output:x.vsp /timer", "a plain trace does not take"),
        ("/start:trace", "/output:name.vsp"),
        ("/start:trace /output:missing/x.vsp", "cannot write missing/x.vsp"),
        ("/start:trace /output:/dev/full", "No space left"),
        ("/start:trace /output:x.vsp /mark:0", "write /mark:id[,text]"),
        ("/start:trace /output:x.vsp /launch:no-such-program", "command not found"),
        ("/start:trace /launch:sh /args:'open", "ends inside quotes"),
        ("/output:x.vsp", "goes with /start:trace"),
        ("/shutdown:soon", "number of seconds"),
        ("/attach:4194305", "there is no process 4194305"),
        ("/duration:5", "with its unit"),
        ("./app", "write /launch:program"),
    ],
)
def test_vsperfcmd_names_what_is_wrong_and_starts_nothing(words, message, standing):
    assert message in run("vsperfcmd", *words.split(), status=2).stderr
    assert not os.listdir()
    run("vsperfcmd", "/status", status=2)


@needs_root
def test_a_session_does_not_answer_another_user(standing):
    run("vsperfcmd", "/start:trace", "/output:out.vsp")
    client = """if True:
        import os, socket, struct
        peer = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        os.seteuid(int(os.environ["AS"]))
        peer.connect("\\0vsperf/00000000/" + os.environ["VSPERF_SESSION"])
        try:
            peer.send(struct.pack("II", 0, 1))
            print(bool(peer.recv(100)))
        except ConnectionError:
            print(False)
    """
    assert run(sys.executable, "-c", client, env={"AS": "0"}).stdout == "True\n"
    assert run(sys.executable, "-c", client, env={"AS": "65534"}).stdout == "False\n"
