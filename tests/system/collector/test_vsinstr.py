"""vsinstr, and the classic sequence in which a program is run directly."""

import os
import shutil
import stat
import struct
from pathlib import Path

import pytest
from support.commands import run
from support.cpus import for_cpu
from support.markers import needs_hidden_probes, needs_root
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


@needs_root
def test_a_device_in_the_backups_place_keeps_its_owner_and_mode():
    program = plain()
    os.chown(program, 65534, 65534)
    os.mknod("sink", stat.S_IFCHR | 0o600, os.stat("/dev/null").st_rdev)
    os.symlink("sink", "app.orig")
    run("vsinstr", program, status=None)
    assert (os.stat("sink").st_mode & 0o777, os.stat("sink").st_uid) == (0o600, 0)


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


@pytest.mark.parametrize(
    "flags",
    ["", "-fuse-ld=mold", "-fuse-ld=lld", "-fuse-ld=lld -fno-pie -no-pie", "-shared -fPIC"],
)
def test_a_module_still_finds_its_dynamic_section_and_its_headers(flags):
    module = plain("introspects.c", f"{flags} -Wl,-z,relro,-z,now")
    command = [plain("loader.c", name="loader"), module] if "-shared" in flags else [module]
    before = run(*command).stdout
    run("vsinstr", module)
    assert not run("readelf", "--all", "--wide", module).stderr
    assert run(*command).stdout == before == "its dynamic section is read-only\n"
    assert record(*command).functions()["introspect"] == 1


def access_list(user):
    """An ACL as the kernel takes it, by which one more user may read and run a file."""
    entries = [(0x01, 7, -1), (0x02, 5, user), (0x04, 0, -1), (0x10, 5, -1), (0x20, 0, -1)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


def set_attribute(path, name, value):
    try:
        os.setxattr(path, name, value)
    except OSError as error:
        pytest.skip(f"{name} cannot be set here: {error}")


def attributes(path):
    info = os.stat(path)
    extended = {name: os.getxattr(path, name) for name in os.listxattr(path)}
    return info.st_uid, info.st_gid, info.st_mode, extended


@pytest.mark.parametrize("has_access_list", [False, True])
def test_both_files_keep_the_owner_and_the_attributes(has_access_list):
    program = plain()
    set_attribute(program, "user.built-by", b"night\0ly")
    if has_access_list:
        set_attribute(program, "system.posix_acl_access", access_list(77))
    set_attribute(".", "system.posix_acl_default", access_list(88))
    if os.geteuid() == 0:
        os.chown(program, 1001, 2002)
    os.utime(program, (5000, 6000))
    before = attributes(program)
    for option in "/include:main", "/include:leaf":
        assert "warning" not in run("vsinstr", program, option).stderr
        assert attributes(program) == attributes("app.orig") == before
    assert os.stat("app.orig").st_mtime == 6000


@needs_root
def test_an_owner_that_cannot_be_kept_gets_a_warning():
    os.chown(plain(), 1001, 0)
    said = run("setpriv", "--bounding-set=-chown", "--inh-caps=-chown", "vsinstr", "app").stderr
    assert "app could not keep its owner, 1001" in said and "group" not in said


@needs_root
def test_a_file_with_capabilities_is_refused_but_can_be_copied():
    program = plain()
    net_bind_service = struct.pack("<5I", 0x02000000, 1 << 10, 0, 0, 0)
    set_attribute(program, "security.capability", net_bind_service)
    before = attributes(program)
    assert "has capabilities" in run("vsinstr", program, status=2).stderr
    assert os.listdir() == ["app"]
    assert "does not get the capabilities" in run("vsinstr", program, "/outputpath:out").stderr
    assert attributes(program) == before and "security.capability" not in os.listxattr("out/app")


def other_cpu(path):
    data = bytearray(Path(path).read_bytes())
    data[18] = for_cpu(x86_64=183, aarch64=62)
    Path(path).write_bytes(data)


@pytest.mark.parametrize(
    "flags, spoil, message",
    [
        ("", lambda path: Path(path).write_text("#!/bin/sh\n"), "not an ELF program"),
        ("", lambda path: os.truncate(path, 3000), "app"),
        ("", other_cpu, for_cpu(x86_64="x86-64 only", aarch64="aarch64 only")),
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
