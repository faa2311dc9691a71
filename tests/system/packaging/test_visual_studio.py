"""Each option in the manuals of Visual Studio's tools works, or is refused with an alternative."""

import re

import pytest
from support.commands import run
from support.sketches import sketch
from support.traces import fixture_trace

pytestmark = pytest.mark.ci_once

MONITOR = """/U /Trace /Sample /Coverage /Concurrency /User:me /WinCounter:path"""
REFUSED = {
    "vsperfcmd": f"""{MONITOR} /Start:Coverage /Start:Concurrency /Start:Concurrency,ThreadOnly
        /Events:On /Detach:12 /Detach:12,app /GC /GC:Lifetime /PF /PF:9
        /Sys:9 /TargetCLR:v4 /Admin:Security /Driver /Driver:start app.psess @app.psess""",
    "vsperf": f"""{MONITOR} /app:name /package:name /js /listapps /launch:app /args:x
        /pause /resume /stop /detach /status App.PSESS""",
    "vsinstr": "/U /Coverage /Logfile:log app.psess",
    "vsperfreport": """/UserRulesDirectory /UserRulesDirectory:rules /ClearPackedSymbols
        /FilterFile:a.vspf /JustMyCode:1,1 /JustMyCode:caller /JustMyCode:,callee
        /Summary:Function,Life /Summary:Type /Summary:Contention /Summary:RuleWarnings /Summary:ETW
        app.psess""",
}
TAKEN = {
    "vsperfcmd": """/Start:Trace /Start:Sample /Output:a.vsp /CrossSession /CS /WaitStart
        /WaitStart:5 /AutoMark:500 /Status /Shutdown /Shutdown:5 /GlobalOn /GlobalOff /ProcessOn:1
        /ProcessOff:1 /ThreadOn:1 /ThreadOff:1 /Mark:1,text /Launch:app /Args:x /Console /Detach
        /Timer /Timer:100 /Counter:cycles /QueryCounters /LineOff /Attach:12 /Attach:12,app""",
    "vsperf": "/attach:12 /noclr /console /file:a.vsp",
    "vsinstr": """/OutputPath:out /Exclude:f /Include:f /DumpFuncs /ExcludeSmallFuncs /Mark:Top,f,1
        /Verbose /NoWarn /NoWarn:2001;2002 /Control:Thread /Start:Inside,f /Suspend:Outside,f
        /StartOnly:Top,f /StopOnly:After,f /SuspendOnly:Before,f /ResumeOnly:Bottom,f""",
    "vsperfreport": """/U /Summary:All /Xml /CallTrace /SymbolPath:p /DebugSymPath /PackSymbols
        /Output:p /SummaryFile /PrintMarks /NoLogo /JustMyCode /StartTime:1 /EndTime:2 /MsFilter:1,2
        /Process:1 /Thread:1,2 /Diff /Diff:5 /DiffTable:t /DiffColumn:c /QueryDiffTables
        /Summary:Counter""",
}


@pytest.mark.parametrize("program", REFUSED)
def test_what_has_no_meaning_here_is_refused_by_name(program):
    files = [fixture_trace("server")] * (program == "vsperfreport")
    for word in REFUSED[program].split():
        said = run(program, *files, word, status=125 if program == "vsperf" else 2).stderr
        name, _, instead = said.partition(" not supported here: ")
        assert re.search(r"\w+", word)[0].lower() in name.lower() and len(instead) > 20, said


@pytest.mark.parametrize("program", TAKEN)
def test_the_rest_are_understood(program):
    assert run(program, *TAKEN[program].split(), "/Help").stdout.startswith("Usage")


def test_a_value_of_diff_is_its_threshold():
    files = sketch("old.vsp", "a(100) b(100)"), sketch("new.vsp", "a(104) b(120)")
    for words, names in ("/Diff:3", "ba"), ("/Diff:5", "b"), ("/diff:50 /diffthreshold:5", "b"):
        rows = run("vsperfreport", *files, *words.split(), "/output:-").stdout.splitlines()[1:]
        assert "".join(row[1] for row in rows) == names


def test_no_levels_of_system_code_is_a_bare_justmycode():
    words = ["vsperfreport", fixture_trace("server"), "/tree"]
    assert run(*words, "/JustMyCode:0,0").stdout == run(*words, "/justmycode").stdout
    assert "deflate" in run(*words).stdout and "deflate" not in run(*words, "/JustMyCode:0").stdout


def test_file_names_the_trace():
    run("vsperf", "/file:mine.vsp", "true")
    run("vsptool", "validate", "mine.vsp")
