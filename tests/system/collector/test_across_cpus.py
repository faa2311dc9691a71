"""An emulated CPU and the real one count the same calls, and give the same reports of any file."""

import functools
import os
import platform
import tempfile
from pathlib import Path

import pytest
from support.commands import run
from support.counted import losses, pairs
from support.cpus import CPU, IS_EMULATED
from support.objects import compiled
from support.places import BINDIR, NATIVE_BINDIR, PROGRAMS, RELEASED, TRACES
from support.recordings import skipped
from support.reports import Trace
from support.traces import fixture_trace

if not IS_EMULATED:
    pytest.skip("only one CPU is at hand; .ci/aarch64 has two", allow_module_level=True)

BINDIRS = {platform.machine(): Path(NATIVE_BINDIR), CPU: BINDIR}
LUA = Path(os.environ["VSPERF_TEST_LUA"])
# Each CPU's compiler would inline and clone other functions. Lua would seed itself from the time
# and from addresses, and cache strings by their addresses.
LUA_FLAGS = """-O2 -fno-inline -fno-partial-inlining -fno-ipa-cp -fno-ipa-sra -DLUA_USE_POSIX
    -Dluai_makeseed(L)=0 -Dl_randomizePivot()=0 -DSTRCACHE_N=1 -DSTRCACHE_M=1""".split()  # noqa: SIM905

_folder = tempfile.TemporaryDirectory(prefix="vsperf-cpus-")


@functools.cache
def lua(cpu):
    compiler, program = f"{cpu}-linux-gnu-gcc", Path(_folder.name, cpu, "lua")
    sources = [path for path in sorted(LUA.glob("*.c")) if path.stem not in ("lua", "luac")]
    objects = [compiled([compiler, *LUA_FLAGS], s) for s in [*sources, PROGRAMS / "lua_main.c"]]
    program.parent.mkdir()
    run(compiler, *objects, "-lm", "-o", program)
    return program


@functools.cache
def lua_trace(cpu, mode):
    path = lua(cpu).with_name(f"{mode}.vsp")
    return Trace(
        path, run(BINDIRS[cpu] / "vsperf", f"/mode:{mode}", f"/output:{path}", lua(cpu), 5)
    )


@pytest.mark.parametrize("mode, counts", [("trace", Trace.paths), ("count", pairs)])
def test_every_count_for_lua_is_the_same_on_both_cpus(mode, counts):
    real, emulated = (lua_trace(cpu, mode) for cpu in BINDIRS)
    assert emulated.run.stdout == real.run.stdout != ""
    assert counts(emulated) == counts(real)
    assert sum(counts(real).values()) > 200000 and len(counts(real)) > 500
    assert not losses(emulated) and not [name for name in skipped(emulated) if "lua" in name]


MAIN_JOBS = ["/summary /tree /bottomup /functions /groups /printmarks /pstree", "/summary /xml"]
JOBS = [*MAIN_JOBS, "/summary:all", "/export:flamegraph", "/export:html"]


def outputs(cpu, *words):
    """All that a job prints and writes."""
    with tempfile.TemporaryDirectory(dir=".") as folder:
        done = run(BINDIRS[cpu] / "vsperfreport", *words, cwd=folder, status=None)
        files = {path.name: path.read_bytes() for path in Path(folder).iterdir()}
    assert done.returncode in (0, 3) and (files or done.stdout), done.stderr
    return done.returncode, done.stdout, done.stderr, files


def check_reports_are_the_same(*words):
    real, emulated = (outputs(cpu, *words) for cpu in BINDIRS)
    assert emulated == real, words


@pytest.mark.parametrize("cpu", BINDIRS)
@pytest.mark.parametrize(
    "mode, jobs", [("trace", JOBS), ("count", MAIN_JOBS)], ids=["trace", "count"]
)
def test_a_file_from_either_cpu_gives_the_same_reports_on_both(cpu, mode, jobs):
    for job in jobs:
        check_reports_are_the_same(lua_trace(cpu, mode).path, *job.split())


@pytest.mark.parametrize("cpu", BINDIRS)
def test_a_summary_file_from_either_cpu_gives_the_same_tables_on_both(cpu):
    """Its own bytes may differ, since each CPU has a compressor of its own."""
    path, summary = lua_trace(cpu, "trace").path, Path("lua.vsps").resolve()
    run(BINDIRS[cpu] / "vsperfreport", path, "/summaryfile", f"/output:{summary}")
    check_reports_are_the_same(summary, "/summary:function,calltree")


def test_files_from_the_two_cpus_compare_the_same_on_both():
    files = [lua_trace(cpu, "trace").path for cpu in BINDIRS]
    check_reports_are_the_same(*files, "/diff")
    check_reports_are_the_same(*files, "/diff", "/difftable:calltree", "/xml")


@pytest.mark.parametrize("name", sorted(path.stem for path in TRACES.glob("*.txt")))
def test_odd_names_and_every_kind_of_record_give_the_same_reports_on_both(name):
    path = fixture_trace(name).resolve()
    for job in MAIN_JOBS:
        check_reports_are_the_same(path, *job.split())


@pytest.mark.parametrize("name", ["version1.vsp", "version1.vsps"])
def test_released_files_give_the_same_reports_on_both(name):
    check_reports_are_the_same(RELEASED / name, "/summary", "/xml")
