"""/managed on CPython."""

import json
import os
import shutil
from pathlib import Path

import pytest
from support.commands import TIMEOUT_S, run, spawn
from support.counted import calls, losses, needs_samples, pairs
from support.cpus import needs_real
from support.managed import (
    COLLECTION,
    SYSTEM_PYTHON,
    both_pythons,
    every_python,
    line_of,
    native_library,
    paths,
    pythons,
    row_of,
    traced,
)
from support.markers import needs_hidden_probes
from support.places import LIBDIR, PROGRAMS
from support.recordings import verdict
from support.reports import Trace, xml_report

SCRIPT = PROGRAMS / "traced.py"
WITH_MODULE = {"PYTHONPATH": str(LIBDIR / "vsperf" / "python")}
CALLS = {"leaf": 1000, "fib": 1, "fib > fib": 2, "fib > fib > fib": 2}
needs_3_11 = pytest.mark.skipif(
    "3.11" not in os.path.realpath(SYSTEM_PYTHON), reason="the system's Python is not 3.11"
)


def scenario(interpreter, name, *arguments, **more):
    return traced(interpreter, SCRIPT, name, *arguments, **more)


def below(trace, name):
    return paths(trace, "traced.", name)


def counts(trace, *names):
    found = calls(trace)
    return [found.get(f"traced.{name}", 0) for name in names]


@every_python
def test_the_users_calls_are_recorded_and_nothing_else(interpreter):
    trace = scenario(interpreter, "calls")
    top = {"<module>": 1, "<module> > Shelf": 1, "<module> > Shelf > Shelf.Slot": 1}
    inner = {f"<module> > calls > {path}": count for path, count in CALLS.items()}
    assert paths(trace, "traced.") == {**top, "<module> > calls": 1, **inner}
    assert verdict(trace) == 0 and "/managed" not in trace.run.stderr


@both_pythons
def test_names_and_lines_are_the_sources(interpreter):
    trace = scenario(interpreter, "names")
    assert below(trace, "names") == {
        "names.inner": 1,
        "names.inner > leaf": 1,
        "names.<lambda>": 2,
        "names.<lambda> > leaf": 2,
        "Shelf.__init__": 1,
        "Shelf.__init__ > Shelf.Slot.fill": 1,
        "Shelf.__init__ > Shelf.Slot.fill > leaf": 1,
        "Shelf.size": 1,
        "Shelf.size > leaf": 1,
        "größe": 1,
        "resume": 1,
    }
    row = row_of(trace, "traced.names.<lambda>")
    assert (row["Source File"], int(row["Function Line Number"])) == (
        str(SCRIPT),
        line_of(SCRIPT, "lambda"),
    )
    assert row["Module Name"] == "traced.py"


@both_pythons
def test_a_package_is_named_whole_also_as_the_program(interpreter):
    os.makedirs("shop/till")
    Path("shop/till/__init__.py").write_text("def total(): pass\n")
    Path("shop/__main__.py").write_text("from . import till\ndef run(): till.total()\nrun()\n")
    assert set(calls(traced(interpreter, "-B", "-m", "shop"))) - {COLLECTION} == {
        "shop.__main__.<module>",
        "shop.__main__.run",
        "shop.till.<module>",
        "shop.till.total",
    }
    command = traced(interpreter, "-c", "def f(): pass\nf(); exec('f()')")
    assert paths(command, "__main__.") == {"<module>": 1, "<module> > f": 2}


@every_python
def test_code_that_the_standard_library_generates_is_left_out(interpreter):
    assert below(scenario(interpreter, "generated"), "generated") == {"made.made_up": 1, "leaf": 1}


@every_python
def test_resuming_a_generator_is_no_call(interpreter):
    trace = scenario(interpreter, "generators")
    assert below(trace, "generators") == {
        "squares": 1,
        "squares > leaf": 10,
        "relay": 1,
        "relay > squares": 1,
        "relay > squares > leaf": 5,
        "generators.<genexpr>": 1,
        "generators.<genexpr> > leaf": 3,
        "stubborn": 1,
        "stubborn > leaf": 2,
    }
    assert row_of(trace, "traced.squares")["Max Elapsed Inclusive Time"] == "0"


@every_python
def test_resuming_a_coroutine_is_no_call(interpreter):
    assert below(scenario(interpreter, "coroutines"), "coroutines") == {
        "coroutines.both": 1,
        "serve": 2,
        "serve > fetch": 4,
        "serve > fetch > leaf": 12,
    }


@both_pythons
def test_a_generator_has_no_time_while_it_is_suspended(interpreter):
    trace = scenario(interpreter, "sleeps")
    inside = int(row_of(trace, "traced.sleeper")["Elapsed Inclusive Time"])
    outside = int(row_of(trace, "traced.sleeps")["Elapsed Exclusive Time"])
    assert inside >= 39e6 and outside >= 399e6


@every_python
def test_exceptions_keep_parents_exact(interpreter):
    chain = [" > ".join(["thrower"] * depth) for depth in (1, 2, 3)]
    expected = dict.fromkeys([*chain, *(f"{path} > leaf" for path in chain), "leaf"], 100)
    assert below(scenario(interpreter, "exceptions"), "exceptions") == expected


@both_pythons
def test_recursion_goes_as_deep_as_it_does_alone(interpreter):
    assert counts(scenario(interpreter, "deep"), "descend") == [200001]
    assert below(scenario(interpreter, "overflow"), "overflow")["leaf"] == 1


@every_python
def test_every_thread_is_recorded(interpreter):
    found = paths(scenario(interpreter, "threads"), "traced.")
    assert (found["work"], found["work > leaf"]) == (34, 4 * 2000 + 30 * 100)
    assert found["threads.bare > work > leaf"] == 1


@both_pythons
def test_a_forked_child_goes_on_under_its_parents_frames(interpreter):
    trace = scenario(interpreter, "forks")
    assert below(trace, "forks") == {"work": 2, "work > leaf": 10}
    assert counts(trace, "forks") == [1] and len(trace.table("process")) == 2


@both_pythons
@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_multiprocessings_workers_are_recorded_under_the_same_names(interpreter, method):
    trace = scenario(interpreter, "pool", method)
    assert counts(trace, "work", "leaf") == [20, 200]
    assert all(name.startswith("traced.") or name == COLLECTION for name in calls(trace))


@needs_hidden_probes
@both_pythons
def test_an_isolated_child_with_no_environment_is_recorded(interpreter):
    assert below(scenario(interpreter, "child"), "calls") == CALLS


@needs_hidden_probes
@every_python
def test_native_calls_and_their_callbacks_are_in_the_one_tree(interpreter):
    trace = scenario(interpreter, "native", native_library())
    assert below(trace, "native") == {
        "call_back": 1,
        "call_back > called_back": 5,
        "call_back > called_back > leaf": 5,
        "call_back > note": 5,
        "call_back_in_thread": 1,
    }
    assert paths(trace, "traced.")["run_job > call_back > called_back > leaf"] == 2
    modules = {row["Module Name"] for row in trace.table("function")}
    assert modules == {"traced.py", "libcalls_back.so", "Python"}


@both_pythons
def test_collections_are_shown_as_such(interpreter):
    trace = scenario(interpreter, "collects")
    assert trace.paths()[f"traced.<module>>traced.collects>{COLLECTION}"] >= 3
    assert int(row_of(trace, COLLECTION)["Application Exclusive Time"]) > 1e6
    assert COLLECTION not in calls(scenario(interpreter, "collects", options=["/exclude:Python!*"]))


@every_python
@pytest.mark.parametrize("flags", ["-I", "-S", "-X dev"])
def test_the_interpreter_is_as_it_is_alone_whatever_its_options(interpreter, flags):
    trace = traced(interpreter, *flags.split(), SCRIPT, "surroundings")
    assert counts(trace, "surroundings") == [1]


@both_pythons
def test_a_virtual_environments_packages_are_the_users(interpreter):
    run(interpreter, "-m", "venv", "--without-pip", "env")
    (packages,) = Path("env/lib").glob("*/site-packages")
    (packages / "bought.py").write_text("import json\ndef use(): json.dumps(1)\n")
    found = calls(traced("env/bin/python", "-B", "-c", "import bought; bought.use()"))
    assert set(found) - {COLLECTION} == {"__main__.<module>", "bought.<module>", "bought.use"}


@both_pythons
def test_a_path_that_is_not_utf8_is_kept(interpreter):
    folder = Path(os.fsdecode(b"caf\xe9 <b>"))
    folder.mkdir()
    trace = traced(interpreter, shutil.copy(SCRIPT, folder), "calls")
    assert below(trace, "calls") == CALLS
    assert xml_report("out.vsp").find(".//*[@FunctionName='traced.leaf']") is not None


@both_pythons
def test_module_and_include_bring_in_the_standard_library(interpreter):
    found = below(scenario(interpreter, "standard", options=["/module:json"]), "standard")
    assert found["json.loads"] == found["json.loads > json.decoder.JSONDecoder.decode"] == 4
    for spec in ("json.loads;traced.standard", "json::loads;traced::standard"):
        trace = scenario(interpreter, "standard", options=[f"/include:{spec}"])
        assert paths(trace, "traced.") == {"standard": 1, "standard > json.loads": 4}


@pythons("3.14")
def test_a_spec_that_matches_nothing_gets_a_suggestion(interpreter):
    trace = scenario(interpreter, "calls", options=["/exclude:traced.leaf;fibb"], warnings=1)
    assert "/exclude:fibb matches no function; the nearest names are traced.fib" in trace.run.stderr
    assert counts(trace, "leaf", "fib") == [0, 5]


@both_pythons
def test_triggers_act_around_the_outermost_call(interpreter):
    options = ["/start:outside,traced.thrower", "/mark:top,traced::thrower,7"]
    trace = scenario(interpreter, "exceptions", options=options)
    assert counts(trace, "thrower", "leaf") == [300, 300]
    assert [mark["marker"] for mark in trace.records("mark")] == ["7"] * 100
    trace = scenario(interpreter, "standard", options=["/mark:after,json.loads,3"])
    assert len(trace.records("mark")) == 4 and "json.loads" not in calls(trace)


@both_pythons
def test_cprofile_works_beside_it(interpreter):
    trace = scenario(interpreter, "profiled")
    assert trace.run.stdout == "10\n" and below(trace, "profiled") == {
        "work": 2,
        "work > leaf": 30,
    }


@both_pythons
def test_a_program_may_set_a_profile_and_a_trace_function_in_turn(interpreter):
    assert counts(scenario(interpreter, "profiled_and_traced_in_turn"), "work", "leaf") == [8, 44]


@pythons("3.13", "3.14")
def test_a_signals_exception_at_the_start_of_a_call_ends_no_other_call(interpreter):
    found = below(scenario(interpreter, "interrupted"), "interrupted")
    assert {path: n for path, n in found.items() if "leaf" in path} == {
        "interrupted.spin > leaf": 100
    }


@needs_3_11
def test_python_3_11_says_when_an_audit_hook_has_refused_a_thread():
    trace = scenario(SYSTEM_PYTHON, "audited", warnings=1)
    assert "would not take the adapter" in losses(trace)[0] and verdict(trace) == 1
    assert "Exception" not in trace.run.stderr


@needs_3_11
def test_python_3_11_says_when_the_program_has_taken_both_of_its_hooks():
    trace = scenario(SYSTEM_PYTHON, "displaced", warnings=1)
    assert "both a profile and a trace function" in losses(trace)[0] and verdict(trace) == 1


@pythons("3.14")
def test_a_second_interpreter_is_said_to_be_missing(interpreter):
    code = "from concurrent import interpreters as i; i.create().exec('print(1)')"
    assert "second interpreter" in losses(traced(interpreter, "-c", code, warnings=1))[0]


@pythons("3.10")
def test_an_older_python_runs_unchanged_and_the_report_says_why(interpreter):
    trace = scenario(interpreter, "calls", warnings=2)
    assert "needs Python 3.11 or later, and this is 3.10." in trace.summary()
    assert verdict(trace) == 1


@needs_hidden_probes
def test_an_embedded_interpreter_is_recorded_each_time_that_it_starts():
    Path("host.c").write_text(
        "#include <Python.h>\n"
        "__attribute__((noinline)) void once(void) { Py_Initialize();\n"
        'PyRun_SimpleString("def f(): pass\\nf(); f()"); Py_Finalize(); }\n'
        "int main(void) { once(); once(); return 0; }\n"
    )
    flags = run(f"{SYSTEM_PYTHON}-config", "--includes", "--ldflags", "--embed").stdout.split()
    run("gcc", "-O1", "host.c", *flags, "-o", "host")
    assert paths(traced("./host"), "__main__.", "main") == {"once": 2, "once > f": 4}


@both_pythons
def test_without_the_option_vsperf_ends_by_naming_it(interpreter):
    done = run("vsperf", "/output:out.vsp", "/exclude:*", interpreter, SCRIPT, "calls")
    assert done.stderr.endswith("Python was loaded; to record its functions, add /managed\n")
    assert not calls(Trace())


@needs_samples
@both_pythons
def test_counting_is_exact_and_says_that_it_has_no_times(interpreter):
    done = run(
        "vsperf", "/output:out.vsp", "/managed", "/mode:count", interpreter, SCRIPT, "generators"
    )
    trace = Trace(run_result=done)
    assert counts(trace, "squares", "leaf") == [2, 20]
    assert pairs(trace)["traced.squares>traced.leaf"] == 15
    assert row_of(trace, "traced.leaf")["Elapsed Inclusive Time"] == ""
    assert "Python's functions are counted, but samples cannot see them" in trace.summary()


@needs_samples
def test_sampling_says_that_it_cannot_see_python():
    run("vsperf", "/output:out.vsp", "/managed", "/mode:sample", SYSTEM_PYTHON, SCRIPT, "collects")
    assert "samples cannot see Python's functions" in Trace().summary()


@needs_hidden_probes
@pytest.mark.ci_once
@both_pythons
@needs_real("ptrace")
def test_a_program_outlives_its_session_and_an_attach_says_that_it_is_too_late(interpreter):
    def ask():
        process.stdin.write("\n")
        process.stdin.flush()
        assert process.stdout.readline() == "ok\n"

    session = f"/session:{os.environ['VSPERF_SESSION']}"
    with spawn(
        "vsperf", session, "/output:out.vsp", "/managed", interpreter, SCRIPT, "waits"
    ) as process:
        ask()
        run("vsperfcmd", "/detach", "/shutdown")
        ask()
        assert counts(Trace(), "leaf") == [5]
        (pid,) = (record["pid"] for record in Trace().records("process")[:1])
        run("vsperf", "/output:late.vsp", "/managed", f"/attach:{pid}", "/duration:10ms")
        ask()
        process.communicate(timeout=TIMEOUT_S)
    assert process.returncode == 0
    assert "was running before the session came" in losses(Trace("late.vsp"))[0]


@both_pythons
def test_the_module_steers_a_session(interpreter):
    trace = scenario(interpreter, "steered", env=WITH_MODULE, same_output=False, warnings=2)
    assert trace.run.stdout.split() == [
        *["OK", "OK", "ERROR_MODE_OFF", "OK", "OK", "OK", "OK"],
        *["TEXTTOOLONG", "ERROR_MARKER_RESERVED", "ERROR_ID_NOEXIST", "ERROR_INVALID_NAME"],
    ]
    assert below(trace, "steered") == {"work": 2, "work > leaf": 101}
    assert calls(trace, "/startmark:1")["traced.leaf"] == 100
    marks = trace.records("mark")
    assert (marks[0]["text"], marks[1]["external"]) == ("größe", "77")
    assert trace.table("process")[0]["Name"] == "steered"


@pytest.mark.parametrize("library", [{}, {"LD_LIBRARY_PATH": str(LIBDIR)}], ids=["absent", "there"])
def test_the_module_does_nothing_outside_a_session(library):
    words = run(SYSTEM_PYTHON, SCRIPT, "steered", env={**WITH_MODULE, **library}).stdout.split()
    assert words[:9] == ["ERROR_NO_SUPPORT", *["ERROR_MODE_NEVER"] * 7, words[8]]
    assert all(word.startswith("ERROR_") for word in words)


HIGHLIGHT = """
import argparse, sys
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer
print(len(highlight(open(argparse.__file__).read()[:30000], PythonLexer(), HtmlFormatter())))
"""
# It prints the calls by file and line, and which of those are generators.
UNDER_CPROFILE = """
import cProfile, collections, inspect, json, sys
with cProfile.Profile() as profile:
    exec(open("highlight.py").read(), {"__name__": "highlight"})
calls, resumable = collections.Counter(), set()
for entry in profile.getstats():
    if not isinstance(entry.code, str) and "/pygments/" in entry.code.co_filename:
        place = f"{entry.code.co_filename}:{entry.code.co_firstlineno}:{entry.code.co_name}"
        calls[place] += entry.callcount
        if entry.code.co_flags & inspect.CO_GENERATOR:
            resumable.add(place)
print(json.dumps([calls, sorted(resumable)]))
"""


@pytest.mark.ci_once
@pythons("system", "3.13")
def test_a_real_packages_counts_are_cprofiles_but_for_resumptions(interpreter):
    where = run(SYSTEM_PYTHON, "-c", "import pygments; print(pygments.__path__[0])").stdout
    os.symlink(where.strip(), "pygments")
    Path("highlight.py").write_text(HIGHLIGHT)
    Path("oracle.py").write_text(UNDER_CPROFILE)
    seed = {"PYTHONHASHSEED": "1"}
    printed = run(interpreter, "oracle.py", env=seed).stdout
    expected, resumable = json.loads(printed.splitlines()[-1])
    found = {}
    for row in traced(interpreter, "highlight.py", env=seed).table("function"):
        name = row["Function Name"].rpartition(".")[2]
        place = f"{row['Source File']}:{row['Function Line Number']}:{name}"
        if "/pygments/" in place:
            found[place] = found.get(place, 0) + int(row["Number of Calls"])
    assert len(found) > 100 and sum(found.values()) > 5000 and found.keys() == expected.keys()
    assert all(0 < found.pop(place) <= expected.pop(place) for place in resumable)
    assert found == expected
