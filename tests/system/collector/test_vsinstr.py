"""vsinstr, and the classic sequence in which a program is run directly."""

import os
import shutil
from pathlib import Path

import pytest
from support.commands import run
from support.markers import needs_hidden_probes
from support.recordings import record, under
from support.reports import Trace
from support.samples import build

pytestmark = needs_hidden_probes

NAMES = "names.cc names_other.cc"
BOXES = {f"MyNS::Box<{kind}>::get() const": 1 for kind in ("int", "long")}
EVERYTHING = {"main": 1, "helper()": 3, "other()": 1, "MyNS::Fib(int)": 2, "leaf()": 2, **BOXES}


def plain(sources=NAMES, flags="", name="app"):
    return shutil.copy(build(sources, "gcc -O2 binary", flags, link=None), f"./{name}")


def run_in_session(*command, options=()):
    run("vsperfcmd", "/start:trace", "/output:out.vsp", *options)
    run(*command)
    run("vsperfcmd", "/shutdown")
    return Trace()


@pytest.mark.parametrize(
    "flags", ["", "-fno-pie -no-pie", "-fuse-ld=gold", "-fuse-ld=lld", "-Wl,-z,now"]
)
def test_the_classic_sequence(flags, standing):
    program = plain(flags=flags)
    os.chmod(program, 0o751)
    before = Path(program).read_bytes()
    assert run_in_session(program).functions() == {}
    assert "functions are selected" in run("vsinstr", program).stderr
    assert Path("app.orig").read_bytes() == before
    assert os.stat(program).st_mode & 0o777 == 0o751
    assert not run("readelf", "--all", "--wide", program).stderr
    run(program)
    assert run_in_session(program).functions() == EVERYTHING
    assert record(program).functions() == EVERYTHING


def test_running_it_again_changes_the_selection_and_keeps_the_original(standing):
    program = plain()
    before = Path(program).read_bytes()
    run("vsinstr", program, "/include:MyNS::*")
    assert run_in_session(program).functions() == {"MyNS::Fib(int)": 2, **BOXES}
    run("vsinstr", program, "/exclude:MyNS::*", "/excludesmallfuncs")
    assert run_in_session(program).functions() == {"main": 1, "helper()": 1, "other()": 1}
    assert Path("app.orig").read_bytes() == before
    os.remove("app.orig")
    assert "build it again" in run("vsinstr", program, status=2).stderr
    assert not Path("app.orig").exists()


def test_a_new_selection_holds_within_a_standing_session(standing):
    program = plain()
    again = "vsinstr app /include:main; ./app; vsinstr app /include:leaf; ./app"
    assert run_in_session("sh", "-ec", again).functions() == {"main": 1, "leaf()": 2}
    assert run_in_session(program).functions() == {"leaf()": 2}


def test_a_binarys_own_includes_replace_the_sessions_and_exclusions_add_up(standing):
    run("vsinstr", plain(), "/include:MyNS::*")
    run("vsinstr", plain("processes.c", name="second"))
    options = ["/include:main;again", "/exclude:*::get"]
    trace = run_in_session("sh", "-c", "./app; ./second again", options=options)
    assert trace.functions() == {"MyNS::Fib(int)": 2, "main": 1, "again": 1}


def test_a_library_alone_can_be_instrumented_into_another_directory(standing):
    library = plain("plugin.c", "-shared -fPIC -DPLUGIN_NAME=red", "libred.so")
    before = Path(library).read_bytes()
    run("vsinstr", library, "/outputpath:out")
    assert Path(library).read_bytes() == before and os.listdir("out") == ["libred.so"]
    trace = run_in_session(plain("loader.c"), "out/libred.so")
    assert trace.paths() == {**under("on_load>leaf", {}), **under("run", {"red": 1, "leaf": 1})}


def test_dumpfuncs_lists_and_changes_nothing():
    program = plain("shapes.c")
    before = Path(program).read_bytes()
    assert {"main", "leaf", "ping"} <= set(run("vsinstr", "/dumpfuncs", program).stdout.split("\n"))
    done = run("vsinstr", "/dumpfuncs", "/verbose", "/exclude:p*ng;lief", program)
    assert {
        "probed    leaf",
        "excluded  ping",
        "skipped   caller_of  (it depends on its return address)",
    } <= set(done.stdout.splitlines())
    assert "lief matches no function; the nearest names are leaf" in done.stderr
    assert os.listdir() == ["app"] and Path(program).read_bytes() == before


def other_cpu(path):
    data = bytearray(Path(path).read_bytes())
    data[18] = 183
    Path(path).write_bytes(data)


@pytest.mark.parametrize(
    "flags, spoil, message",
    [
        ("", lambda path: Path(path).write_text("#!/bin/sh\n"), "not an ELF program"),
        ("", lambda path: os.truncate(path, 3000), "app"),
        ("", other_cpu, "x86-64 only"),
        ("", lambda path: os.chmod(path, 0o4755), "set-uid"),
        ("-static", lambda path: None, "linked statically"),
        ("-static-pie", lambda path: None, "linked statically"),
    ],
)
def test_a_file_that_cannot_be_instrumented_stays_untouched(flags, spoil, message):
    program = plain(flags=flags)
    spoil(program)
    before = Path(program).read_bytes()
    assert message in run("vsinstr", program, status=2).stderr
    assert os.listdir() == ["app"] and Path(program).read_bytes() == before
