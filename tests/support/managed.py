"""Runs the scenarios of fixtures/programs/traced.py and traced.cs under /managed."""

import re
from collections import Counter
from pathlib import Path

import pytest

from .commands import run
from .compilers_dotnet import RUNTIMES
from .reports import Trace
from .samples import build

SYSTEM_PYTHON = Path("/usr/bin/python3")
COLLECTION, JIT = "[garbage collection]", "[JIT]"


def installed_at(path, name):
    reason = f"{path} is missing; ./bootstrap.sh deps installs it"
    return pytest.param(path, id=name, marks=pytest.mark.skipif(not path.exists(), reason=reason))


def python(version):
    return installed_at(RUNTIMES / f"py{version}/bin/python3", version)


def pythons(*versions):
    chosen = [installed_at(SYSTEM_PYTHON, v) if v == "system" else python(v) for v in versions]
    return pytest.mark.parametrize("interpreter", chosen)


every_python = pythons("system", "3.12", "3.13", "3.14", "3.14t")
# One for each way of listening.
both_pythons = pythons("system", "3.14")


def native_library():
    return build("calls_back.c", "gcc -O2 binary", "-shared -fPIC", "libcalls_back.so", None)


def traced(*command, options=(), env=None, warnings=0, same_output=True, managed=True):
    """Record a command, and check that it behaves as it does alone."""
    words = ["vsperf", "/output:out.vsp", *["/managed"] * managed, *options, *command]
    done = run(*words, env=env)
    assert not same_output or done.stdout == run(*command, env=env).stdout
    assert done.stderr.count("warning:") == warnings, done.stderr
    return Trace(run_result=done)


def paths(trace, prefix, below=None):
    """The calls by path, with a prefix left out of each name, and without the runtime's own work.

    With below, only the paths under the function of that name, from there on.
    """
    found, stack = Counter(), []
    for row in trace.table("calltree"):
        del stack[max(int(row["Level"]) - 1, 0) :]
        if row["Level"] == "0":
            continue
        stack.append(row["Function Name"].removeprefix(prefix))
        names = [name for name in stack if name not in (COLLECTION, JIT)]
        if stack[-1] in (COLLECTION, JIT) or (below and below not in names[:-1]):
            continue
        start = names.index(below) + 1 if below else 0
        found[" > ".join(names[start:])] += int(row["Number of Calls"])
    return dict(found)


def line_of(source, mark):
    lines = source.read_text().splitlines()
    (number,) = (n for n, line in enumerate(lines, 1) if re.search(rf"line of {mark}$", line))
    return number


def row_of(trace, name):
    (row,) = (row for row in trace.table("function") if row["Function Name"] == name)
    return row
