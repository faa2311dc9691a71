"""Each allocation, read and write of vsptool and vsperfreport fails in its turn.

tests/unit/failing_*.c do the same to the libraries, and there also look for leaks.
"""

import os
import re
import shlex
import shutil
import tempfile
from pathlib import Path

import pytest
from support.commands import run, wait_until
from support.markers import needs_no_sanitizers
from support.places import TRACES
from support.samples import build
from support.traces import assemble, fixture_trace

pytestmark = [pytest.mark.ci_skip_portable, pytest.mark.ci_skip_coverage]

# Longer than the buffer that a stream in memory begins with.
LONG = "x" * 9000

COMMANDS = [
    "vsptool info ../server.vsp",
    "vsptool validate ../server.vsp",
    "vsptool validate ../cut.vsp",
    "vsptool dump ../everything.vsp",
    "vsptool dump ../cut.vsp /output:out.txt",
    "vsptool assemble ../everything.txt",
    "vsptool validate ../cut.vsp ../hostile.vsp /xml",
    "vsptool recover ../cut.vsp /output:out.vsp",
    "vsptool cut ../server.vsp /startmark:open /endmark:2 /process:worker /output:out.vsp",
    "vsptool pack ../everything.vsp /output:out.vsp",
    "vsperfreport ../server.vsp",
    "vsperfreport ../cut.vsp ../hostile.vsp",
    "vsperfreport ../server.vsp @../options",
    "vsperfreport ../server.vsp /functions /callers:even /slowest:'s*' /groups /printmarks",
    "vsperfreport ../server.vsp /summary:callercallee /bymark /endtime:400ns",
    "vsperfreport ../server.vsp /summary:calltree /csv:ide /u /output:out.csv",
    "vsperfreport ../server.vsp /tree /u",
    "vsperfreport ../server.vsp /calltrace /startmark:open /endmark:2 /output:-",
    "vsperfreport ../hostile.vsp /summary:function,mark /output:out.xml",
    "vsperfreport ../long.vsp /summary:mark /output:out.xml /process:LONG",
    "vsperfreport ../server.vsp /summaryfile",
    "vsperfreport /diff ../server.vsps ../cut.vsp /difftable:calltree",
    "vsperfreport ../server.vsp /budget:../budget.xml /baseline:../server.vsps /markdown:-",
    "vsperfreport ../server.vsps ../server.vsps /budget:../budget.xml /spread /confidence:70 "
    "/baseline:../server.vsps /baseline:../server.vsps",
    "vsperfreport ../server.vsp /export:pprof /output:out.pprof",
    "vsperfreport ../server.vsps /tree /bymark",
    "vsperfreport ../everything.vsp /removed /excludefile",
    "vsperfreport ../server.vsp /summary:function,mark",
    "vsperfreport ../counted.vsp /summary /annotate:work /summaryfile",
    "vsperfreport ../limited.vsp /callers:hot",
]
CASES = [(command, sabotage) for command in COMMANDS for sabotage in ("memory", "transfers")]
# When every later call fails too, a temporary file must still be removed.
CASES += [(command, f"{sabotage}+") for command, sabotage in CASES if "/output:out" in command]


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    return tmp_path_factory.mktemp("originals")


@pytest.fixture
def inputs(originals, monkeypatch):
    """Works in memory if it can, since thousands of small files are slow to remove from a disk."""
    if not os.listdir(originals):
        monkeypatch.chdir(originals)
        make_inputs()
    parent = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    with tempfile.TemporaryDirectory(prefix="vsperf-", dir=parent) as directory:
        monkeypatch.chdir(shutil.copytree(originals, directory, dirs_exist_ok=True))
        yield


def make_inputs():
    rule = '<Budget Function="e*" MaxCalls="2" MaxP90TimeGrowth="1% 1ns"/>'
    Path("budget.xml").write_text(f"<Budgets>{rule}</Budgets>")
    for name in ("server", "everything", "hostile", "counted", "limited"):
        fixture_trace(name)
    text = (TRACES / "server.txt").read_text()
    assemble(text.replace("./server", LONG).replace("=worker", f"={LONG}"), "long.vsp")
    Path("everything.txt").write_bytes((TRACES / "everything.txt").read_bytes())
    Path("cut.vsp").write_bytes(Path("server.vsp").read_bytes()[:-30])
    Path("options").write_text("/tree\n/bythread\n/thread:io\n")
    run("vsperfreport", "server.vsp", "/summaryfile")


def outcome(turn):
    files = {path.name: path.read_bytes() for path in Path(str(turn)).iterdir()}
    # The size of a trace is left out, as its bytes are.
    output = re.sub(rb"(calls? in) [\d.]+ \w+,", rb"\1", Path(f"{turn}.out").read_bytes())
    return output, Path(f"{turn}.err").read_text(), files


def content(turn, name):
    """A block is stored as it is if there is no memory to compress it."""
    path = Path(str(turn), name)
    if path.suffix not in (".vsp", ".vsps"):
        return path.read_bytes()
    run("vsptool", "validate", path)
    if path.suffix == ".vsp":
        return run("vsptool", "dump", path).stdout
    return run("vsperfreport", name, "/summary", "/xml", "/output:-", cwd=path.parent).stdout


def output_without_locale(words):
    """glibc does not tell a locale that it had no memory to load from one that is missing."""
    with tempfile.TemporaryDirectory(dir=".") as directory:
        done = run(*words, status=None, cwd=directory, env={"LC_ALL": "C"})
    return done.stdout.encode(errors="surrogateescape")


@needs_no_sanitizers
@pytest.mark.parametrize("command, sabotage", CASES)
@pytest.mark.lengthy
def test_a_failed_call_gives_a_message_or_the_same_output(command, sabotage, inputs):
    words = shlex.split(command.replace("LONG", LONG))
    shim = build("saboteur.c", flags="-shared -fPIC", link=None, hooks=False)
    done = run(*words, env={"LD_PRELOAD": str(shim), "SABOTAGE": sabotage, "VSPERF_JOBS": "1"})
    statuses = [os.waitstatus_to_exitcode(int(line)) for line in done.stdout.split()]
    right_output, right_errors, right_files = outcome(0)
    assert statuses[0] == statuses[-1] != 2 and 2 in statuses, right_errors
    cause = "memory" if "memory" in sabotage else "Input/output error"

    for turn, status in enumerate(statuses):
        output, errors, files = outcome(turn)
        where = f"call {turn} of {len(statuses)}: status {status}: {errors}"
        for name, data in files.items():
            assert name in right_files, where
            assert data == right_files[name] or content(turn, name) == content(0, name), where
        if status == 2:
            last = errors.splitlines()[-1]
            assert last.startswith(f"{words[0]}: ") and cause in last, where
            # Of several files, those that were complete stay, and have been named.
            assert "standard output" in last or all(n.encode() in output for n in files), where
        else:
            assert (status, errors) == (statuses[0], right_errors), where
            assert output == right_output or output == output_without_locale(words), where
            assert files.keys() == right_files.keys(), where


@needs_no_sanitizers
@pytest.mark.parametrize("sabotage", ["memory", "transfers"])
def test_a_failed_call_in_the_cache_gives_a_message_or_the_same_output(
    sabotage, inputs, monkeypatch, tmp_path
):
    """An entry that could not be loaded is worked out and stored again."""
    command = "vsperfreport ../server.vsp /functions /slowest:'s*'"
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("VSPERF_CACHE_CALLS", "1")
    words = shlex.split(command.replace("../", ""))
    wait_until(lambda: run(*words) and list(tmp_path.glob("cache/vsperf/*.sums")))
    test_a_failed_call_gives_a_message_or_the_same_output(command, sabotage, inputs)
