"""The .NET assembly, under Mono."""

import ctypes.util
import shutil
from pathlib import Path

import pytest
from support.commands import run
from support.markers import needs_assembly
from support.places import ASSEMBLY, LIBDIR, PROGRAMS, SOURCE
from support.recordings import under
from support.reports import Trace, table

CLEF = "\U0001d11e"
ROUNDS = 200

pytestmark = needs_assembly

IN_ANY_CASE = {
    "level 0": ["ErrorLevelDoesNotExist"] * 4,
    "level 4": ["ErrorLevelDoesNotExist"] * 4,
    "marker 0": ["ErrorMarkerReserved"] * 3,
    f"marker {-(2**31)}": ["ErrorMarkerReserved"] * 3,
    "level first": ["ErrorLevelDoesNotExist"],
    "invalid": ["ErrorInvalidName"],
}
IN_A_SESSION = {
    **IN_ANY_CASE,
    **{f"level {level}": ["OK"] * 4 for level in (1, 2, 3)},
    "no id": ["ErrorIdDoesNotExist"] * 4,
    "marker 1": ["OK"] * 3,
    "long text": ["OK", "ErrorTextTooLong", "ErrorTextTooLong"],
    "off": ["ErrorModeOff"] * 3,
    "names": ["ErrorIdDoesNotExist", "OK", "ErrorRedefinition", "OK", "ErrorTextTruncated"],
    "loaded": ["True"],
}
WITH_NO_SESSION = {
    **IN_ANY_CASE,
    **{case: ["ErrorModeNever"] * 4 for case in ("level 1", "level 2", "level 3", "no id")},
    **{case: ["ErrorModeNever"] * 3 for case in ("marker 1", "long text", "off")},
    "names": ["ErrorNoSupport"] * 5,
}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    path = tmp_path_factory.mktemp("dotnet") / "managed.exe"
    run("mcs", "-warnaserror", f"-r:{ASSEMBLY}", f"-out:{path}", PROGRAMS / "managed.cs")
    return path


@pytest.fixture(autouse=True)
def finds_the_assembly(monkeypatch):
    monkeypatch.setenv("MONO_PATH", str(ASSEMBLY.parent))


def use_a_copy_built_for(libdir, monkeypatch):
    """As an application has, away from the library."""
    info = f'[assembly: System.Reflection.AssemblyMetadata("VSPerfLibDir", "{libdir}")]'
    Path("info.cs").write_text(info)
    sources = (SOURCE / "collector" / "dotnet").glob("*.cs")
    run("mcs", "-target:library", f"-out:{ASSEMBLY.name}", "info.cs", *sources)
    monkeypatch.setenv("MONO_PATH", str(Path.cwd()))


def answers(done):
    lines = (line.partition(":") for line in done.stdout.splitlines())
    return {case: words.split() for case, _, words in lines}


def recorded(client, scenario, *options):
    return Trace(run_result=run("vsperf", "/output:out.vsp", *options, "mono", client, scenario))


def test_the_public_types_and_their_values_are_visual_studios(client):
    def counted(names, first=0):
        return [f"{name}={value}" for value, name in enumerate(names.split(), first)]

    types = {
        "DataCollection": [],
        "ProfileScope": [],
        "ProfileLevel": counted("Global Process Thread", 1),
        "ProfileOperationResult": counted(
            "OK ErrorNotYetImplemented ErrorModeNever ErrorLevelDoesNotExist ErrorIdDoesNotExist"
        ),
        "MarkOperationResult": counted(
            "OK ErrorModeNever ErrorModeOff ErrorMarkerReserved ErrorTextTooLong ErrorNoSupport "
            "ErrorOutOfMemory"
        ),
        "NameOperationResult": counted(
            "OK ErrorTextTruncated ErrorRedefinition ErrorLevelDoesNotExist ErrorIdDoesNotExist "
            "ErrorInvalidName ErrorOutOfMemory ErrorNoSupport"
        ),
    }
    assert answers(run("mono", client, "Enums")) == {
        "CurrentId": [str(2**32 - 1)],
        **{f"Microsoft.VisualStudio.Profiler.{name}": values for name, values in types.items()},
    }


def test_under_vsperf_a_copy_of_the_assembly_gets_every_status_and_gives_names(client):
    shutil.copy(ASSEMBLY, ".")
    done = run("vsperf", "/output:out.vsp", "mono", client, "Statuses", env={"MONO_PATH": "."})
    assert answers(done) == IN_A_SESSION
    assert [row["Name"] for row in table("out.vsp", "process")] == [CLEF * 31]
    assert CLEF * 31 in [row["Name"] for row in table("out.vsp", "thread")]
    assert Trace().paths() == under("Statuses", {"leaf": 3})


def test_with_no_session_calls_say_so(client):
    assert answers(run("mono", client, "Statuses")) == {**WITH_NO_SESSION, "loaded": ["True"]}


@pytest.mark.skipif(bool(ctypes.util.find_library("vsperf")), reason="libvsperf is installed")
def test_with_no_library_calls_answer_as_with_no_session(client, monkeypatch):
    use_a_copy_built_for(Path.cwd() / "missing", monkeypatch)
    assert answers(run("mono", client, "Statuses")) == {**WITH_NO_SESSION, "loaded": ["False"]}


@pytest.mark.parametrize("copied", [False, True])
def test_a_standing_session_is_joined_from_a_private_prefix(client, standing, monkeypatch, copied):
    if copied:
        use_a_copy_built_for(LIBDIR, monkeypatch)
    run("vsperfcmd", "/start:trace", "/output:out.vsp")
    assert answers(run("mono", client, "Statuses")) == IN_A_SESSION
    run("vsperfcmd", "/shutdown")
    assert Trace().paths() == under("Statuses", {"leaf": 3})


def test_numbers_and_texts_arrive_whole(client):
    trace = recorded(client, "Texts")
    columns = ("Mark ID", "Mark Name")
    marks = table(trace.path, "mark")
    assert [tuple(row[column] for column in columns) for row in marks] == [
        (str(2**31 - 1), ""),
        ("2", ""),
        ("3", f"é{CLEF}\ufffd|\ufffd\ufffd|\ufffd"),
        ("4", CLEF * 255),
    ]
    assert marks[3]["External Timestamp"] == str(-(2**63))
    assert trace.paths() == {f"a\ufffd{CLEF}": 1, "(unnamed)": 1}


def test_marks_slice_scopes_and_controls_hide_them(client):
    trace = recorded(client, "Phases")
    assert "Warnings" not in trace.summary()
    assert trace.paths() == under("Phases", {"step": 1 + 10 + 100, "unseen": 0, "unseen>step": 5})
    assert trace.paths("/startmark:parse", "/endmark:2") == {"Phases": 0, "Phases>step": 10}


def test_threads_have_exact_counts_parents_and_source_lines(client):
    trace = recorded(client, "Threads")
    calls = 1000 * (1 + 2 + 3 + 4)
    nested = {"work" + ">Descend" * depth: calls for depth in (1, 2, 3)}
    assert trace.paths("/thread:worker") == trace.paths() == {"work": 4, **nested}
    source = PROGRAMS / "managed.cs"
    line = source.read_text().partition("The line of Descend")[0].count("\n") + 1
    (row,) = (row for row in table(trace.path, "function") if row["Function Name"] == "Descend")
    place = row["Module Name"], row["Source File"], row["Function Line Number"]
    assert place == ("managed", str(source), str(line))


def test_an_exception_ends_the_scopes_that_it_leaves(client):
    paths = ["catches", "catches>passes", "catches>passes>throws", "catches>handles"]
    assert recorded(client, "Exceptions").paths() == dict.fromkeys(paths, ROUNDS)


def test_a_scope_that_ends_twice_early_or_elsewhere_is_no_parent_afterwards(client):
    once = "again again>again again>after_twice outer outer>inner inner>after_outer after_inner"
    paths = dict.fromkeys([*once.split(), "handed", "after_handed"], 1)
    assert recorded(client, "Disorder").paths() == under("root", {**paths, "inner": 0})


def test_scopes_follow_their_tasks_across_awaits(client):
    below = ["", ">before", ">middle", ">middle>within", ">pooled", ">after"]
    requests = {verb + path: ROUNDS for verb in ("get", "put") for path in below}
    others = {"meanwhile": 1, "release": 1, "release>released": 1}
    trace = recorded(client, "Awaits")
    assert trace.paths() == {**requests, **others}
    assert not trace.records("control")


def test_an_excluded_scope_is_passed_over_across_awaits(client):
    paths = recorded(client, "Awaits", "/exclude:get;put").paths()
    assert paths["middle"] == paths["middle>within"] == paths["after"] == 2 * ROUNDS


def test_a_scope_has_time_only_while_its_task_runs(client):
    trace = recorded(client, "Suspended")
    assert trace.paths() == {"waits": 1}
    assert trace.paths("/startmark:1", "/endmark:2") == {}
    assert trace.paths("/startmark:3", "/endmark:4") == {"waits": 0}


def test_a_thread_that_uses_no_scope_adds_nothing_to_the_one_that_started_it(client):
    lines = run("vsperfreport", recorded(client, "Background").path, "/calltrace", "/output:-")
    assert [line.split(",")[0] for line in lines.stdout.splitlines()[1:]] == ['"Enter"', '"Exit"']


def test_tasks_that_start_each_other_do_not_nest_for_ever(client):
    paths = recorded(client, "Chain").paths()
    assert sum(paths.values()) == ROUNDS and set(paths) <= {"link", "link>link"}
