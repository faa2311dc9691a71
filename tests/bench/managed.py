"""What /managed adds to a call: Python's against cProfile's, and C#'s against a native one's."""

from __future__ import annotations

import os
import sys
from functools import partial
from pathlib import Path

from figures import Command, Figure, measure
from programs import FIB, calls_in, record, reported_s
from recording import Round, rounds_of

CONFIG = """{"runtimeOptions": {"framework": {"name": "Microsoft.NETCore.App", "version": "8.0.0"},
    "rollForward": "Major"}}"""
SYSTEM_PYTHON = "/usr/bin/python3"
PYTHON_WORKLOADS = {
    "fib": "def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)\nfib(33)\n",
    "generators": "def count(n):\n for i in range(n): yield i\nsum(count(5000000))\n",
    "Pygments": (
        "import argparse, pygments, pygments.formatters as f, pygments.lexers as l\n"
        "text = open(argparse.__file__).read()\n"
        "for _ in range(5): pygments.highlight(text, l.PythonLexer(), f.HtmlFormatter())\n"
    ),
}


def python_round(build: Path, work: Path, python: str, script: str) -> Round:
    plain = measure([python, script], work).wall_s
    peer = measure([python, "-m", "cProfile", "-o", "peer.prof", script], work).wall_s
    ours = record(build, work, ["/managed", python, script])
    return {
        "ns": (ours.wall_s - plain) / calls_in(ours) * 1e9,
        "peer": (ours.wall_s - plain) / (peer - plain),
        "reported": reported_s(build, work) / plain,
    }


def python_figures(build: Path, work: Path, count: int, python: str) -> list[Figure]:
    version = measure([python, "-V"], work).output.strip()
    figures = []
    for name, source in PYTHON_WORKLOADS.items():
        (work / f"bench_{name}.py").write_text(source)
        got = rounds_of(count, partial(python_round, build, work, python, f"bench_{name}.py"))
        figures.append(Figure(f"{version}, {name}: added time, x cProfile's", got["peer"], 1))
        if name == "fib":
            figures.append(Figure("  ns a call", got["ns"]))
        figures.append(Figure("  reported time, x the plain run's", got["reported"]))
    return figures


def added_ns(build: Path, work: Path, options: Command, command: Command) -> tuple[float, float]:
    """To a call by recording, and by the report after its subtraction."""
    plain = measure(command, work).wall_s
    ours = record(build, work, [*options, *command])
    scale = 1e9 / calls_in(ours)
    return (ours.wall_s - plain) * scale, (reported_s(build, work) - plain) * scale


def dotnet_round(build: Path, work: Path, runtime: str) -> Round:
    native, _ = added_ns(build, work, [], FIB.plain())
    added, left = added_ns(build, work, ["/managed"], [runtime, "Fib.exe", 36])
    return {"ns": added, "native": added / native, "left": left}


def managed_figures(build: Path, work: Path, count: int) -> list[Figure]:
    runtimes = Path(os.environ.get("VSPERF_TEST_RUNTIMES") or build / "runtimes")
    if not runtimes.exists():
        sys.exit(f"{runtimes} is missing: run ./bootstrap.sh deps")
    (work / "pygments").unlink(missing_ok=True)
    where = measure([SYSTEM_PYTHON, "-c", "import pygments; print(*pygments.__path__)"], work)
    (work / "pygments").symlink_to(where.output.strip())
    measure(["mcs", "-optimize", "-out:Fib.exe", Path(__file__).with_name("Fib.cs")], work)
    (work / "Fib.runtimeconfig.json").write_text(CONFIG)
    figures = []
    for python in (SYSTEM_PYTHON, *(runtimes / f"py{v}/bin/python3" for v in ("3.12", "3.14"))):
        figures += python_figures(build, work, count, str(python))
    for name, runtime in ((".NET", str(runtimes / "dotnet/lib/dotnet/dotnet")), ("Mono", "mono")):
        got = rounds_of(count, partial(dotnet_round, build, work, runtime))
        most = 2 if name == ".NET" else None
        figures += [
            Figure(f"{name}, fib: added time a call, x a native one's", got["native"], most),
            Figure("  ns a call", got["ns"]),
            Figure("  reported less true, ns a call", got["left"]),
        ]
    return figures
