"""libvsp as a stranger gets it."""

import os
import re
import shlex
from pathlib import Path

import pytest
from support.chunks import damage
from support.commands import run
from support.places import LIBDIR, SOURCE, STAGE, installed
from support.recordings import record
from support.samples import build

pytestmark = pytest.mark.ci_skip_coverage


def declared():
    return set(re.findall(r"VSP_API [^(;]*?(vsp_\w+)\(", installed("vsp.h").read_text()))


def test_the_library_exports_what_its_header_declares_under_a_version():
    lines = run("nm", "-D", "--defined-only", LIBDIR / "libvsp.so").stdout.splitlines()
    exported = {line.split()[-1] for line in lines if " T " in line}
    assert len(exported) > 20 and exported == {f"{name}@@VSP_1" for name in declared()}


def test_the_manual_names_every_function():
    page = run("groff", "-man", "-Tascii", "-ww", "-rHY=0", "-P-cbou", installed("libvsp.3"))
    assert not page.stderr and declared() <= set(re.findall(r"\w+", page.stdout))


def test_vsptool_needs_only_the_public_header():
    sources = "".join(path.read_text() for path in (SOURCE / "libvsp" / "tool").glob("*.[ch]"))
    assert set(re.findall(r'#include "((?:libvsp/(?!tool/)|report|collector).*)"', sources)) == {
        "libvsp/vsp.h"
    }


def test_the_example_builds_against_the_installed_library():
    paths = {"PKG_CONFIG_PATH": str(LIBDIR / "pkgconfig"), "PKG_CONFIG_SYSROOT_DIR": str(STAGE)}
    rpath = f"--define-variable=rpath=-Wl,-rpath,{LIBDIR}"
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", rpath, "vsp", env=paths).stdout)
    flags += [
        "-std=c99",
        "-Wall",
        "-Wextra",
        "-Werror",
        *os.environ["VSPERF_TEST_SANITIZERS"].split(),
    ]
    run("gcc", installed("count_calls.c"), *flags, "-o", "count_calls")
    run("g++", "-fsyntax-only", "-Wall", "-Werror", "-x", "c++", installed("vsp.h"))
    trace = record(build("processes.c"), "again")
    lines = run("./count_calls", trace.path).stdout.splitlines()
    assert sorted(line.split() for line in lines) == [["1", "again"], ["1", "leaf"], ["1", "main"]]
    damage(Path(trace.path), 0, 50)
    assert run("./count_calls", trace.path, status=3).stdout.splitlines() == lines
    assert "not a .vsp" in run("./count_calls", SOURCE / "README.md", status=2).stderr
