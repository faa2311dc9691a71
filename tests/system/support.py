"""Runs the installed programs, builds sample programs against them, and reads their reports."""

import csv
import functools
import hashlib
import io
import os
import random
import re
import shlex
import subprocess
import tempfile
import time
import unicodedata
import xml.etree.ElementTree as ElementTree
from collections import Counter
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2]
PROGRAMS = SOURCE / "fixtures" / "programs"
TRACES = SOURCE / "fixtures" / "traces"
BUILD = Path(os.environ["VSPERF_TEST_BUILD"])
STAGE = BUILD / "stage"
BINDIR = STAGE / os.environ["VSPERF_TEST_BINDIR"].lstrip("/")
LIBDIR = STAGE / os.environ["VSPERF_TEST_LIBDIR"].lstrip("/")
LEFT_OUT = os.environ["VSPERF_TEST_LEFT_OUT"].split()
TIMEOUT_S = 120

MEASURES = (
    "Elapsed Inclusive Time,Elapsed Exclusive Time,Application Inclusive Time,"
    "Application Exclusive Time,Elapsed Inclusive Time %,Elapsed Exclusive Time %,"
    "Application Inclusive Time %,Application Exclusive Time %,Time Inclusive Probe Overhead,"
    "Time Exclusive Probe Overhead,Min Elapsed Inclusive Time,Avg Elapsed Inclusive Time,"
    "Max Elapsed Inclusive Time,Min Elapsed Exclusive Time,Avg Elapsed Exclusive Time,"
    "Max Elapsed Exclusive Time,Min Application Inclusive Time,Avg Application Inclusive Time,"
    "Max Application Inclusive Time,Min Application Exclusive Time,"
    "Avg Application Exclusive Time,Max Application Exclusive Time,Number of Calls,"
)

COMPILERS = ["gcc -O0", "gcc -O2", "clang -O0", "clang -O2"]
WITHOUT_HOOKS = [pytest.param(f"{c} binary", marks=pytest.mark.hidden_probes) for c in COMPILERS]
every_compiler = pytest.mark.parametrize("compiler", COMPILERS + WITHOUT_HOOKS)
every_compiler_without_hooks = pytest.mark.parametrize("compiler", WITHOUT_HOOKS)
both_sources = pytest.mark.parametrize("compiler", ["gcc -O2", WITHOUT_HOOKS[1]])
needs_hidden_probes = pytest.mark.hidden_probes
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can change user or mount")
needs_no_sanitizers = pytest.mark.skipif(
    bool(os.environ["VSPERF_TEST_SANITIZERS"]),
    reason="AddressSanitizer cannot start under a limit on address space",
)

_products = tempfile.TemporaryDirectory(prefix="vsperf-programs-")


_unprobed = {}


def needs(*programs):
    for program in LEFT_OUT:
        if program in programs:
            pytest.skip(f"configure was told to leave out {program}")


def words_of(command):
    needs(*command)
    return [word if isinstance(word, bytes) else str(word) for word in command]


def run(*command, status=0, env=None, **options):
    """status is the exit status that is expected, or None for any."""
    options.setdefault("stdout", subprocess.PIPE)
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    done = subprocess.run(
        words_of(command),
        stderr=subprocess.PIPE,
        timeout=TIMEOUT_S,
        env={**os.environ, **(env or {})},
        check=False,
        **options,
    )
    done.stdout = (done.stdout or b"").decode(errors="surrogateescape")
    done.stderr = done.stderr.decode(errors="surrogateescape")
    assert status is None or done.returncode == status, done.stderr + done.stdout[-2000:]
    assert "Sanitizer" not in done.stderr and "runtime error" not in done.stderr, done.stderr
    return done


def spawn(*command, **options):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(words_of(command), text=True, **{**pipes, **options})


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def rounds(count, *seeds):
    """A generator of random numbers for each round. VSPERF_TEST_ROUNDS multiplies the count."""
    for number in range(count * int(os.environ.get("VSPERF_TEST_ROUNDS", "1"))):
        print("round", number)
        yield random.Random(repr((number, *seeds)))


@functools.cache
def link_flags(*options):
    paths = {"PKG_CONFIG_PATH": str(LIBDIR / "pkgconfig"), "PKG_CONFIG_SYSROOT_DIR": str(STAGE)}
    flags = run("pkg-config", "--cflags", "--libs", *options, "vsperf", env=paths).stdout
    return shlex.split(flags)


@functools.cache
def build(sources, compiler="gcc -O2", flags="", name=None, link="shared", hooks=True):
    """Compile programs of fixtures/programs, once. link is "shared", "static" or None.

    A compiler that ends in " binary" adds no hooks, which leaves the program to binary probes.
    """
    needs("vsperf")
    paths = [PROGRAMS / source for source in sources.split()]
    command = compiler.removesuffix(" binary").split()
    hooks = hooks and not compiler.endswith(" binary")
    is_cxx = paths[0].suffix == ".cc"
    if is_cxx:
        command[0] = {"gcc": "g++", "clang": "clang++"}[command[0]]
    if hooks:
        # clang's plain hooks give exact parents only without exceptions.
        late = is_cxx and "clang" in compiler
        command.append("-finstrument-functions" + "-after-inlining" * late)
    key = repr((sources, compiler, flags, link, hooks)).encode()
    product = Path(_products.name, hashlib.sha256(key).hexdigest()[:12], name or paths[0].stem)
    product.parent.mkdir(exist_ok=True)
    rpath = f"--define-variable=rpath=-Wl,-rpath,{LIBDIR}"
    if "-static" in flags:
        rpath = "--define-variable=rpath="
    libraries = link_flags(rpath, *["--static"] * (link == "static")) if link else []
    run(*command, "-g", "-D_GNU_SOURCE", "-pthread", *paths, *flags.split(), *libraries,
        "-o", product)  # fmt: skip
    if compiler.endswith(" binary"):
        text = "".join(path.read_text() for path in [*paths, PROGRAMS / "scenario.h"])
        _unprobed[product.name] = re.findall(r"^UNPROBED [^(]*?(\w+)\(", text, re.MULTILINE)
    return product


def table(trace, name, *options, status=0):
    done = run("vsperfreport", trace, f"/summary:{name}", "/output:-", *options, status=status)
    return list(csv.DictReader(io.StringIO(done.stdout, newline="")))


class Trace:
    def __init__(self, path="out.vsp", run_result=None, status=0):
        self.path, self.run, self.status = path, run_result, status
        if status == 0:
            run("vsptool", "validate", path)

    def paths(self, *options):
        """The calls of each path from a root, as "main>f>g", over all processes."""
        calls, stack = Counter(), []
        for row in table(self.path, "calltree", *options, status=self.status):
            del stack[max(int(row["Level"]) - 1, 0) :]
            if row["Level"] != "0":
                stack.append(row["Function Name"])
                calls[">".join(stack)] += int(row["Number of Calls"])
        return dict(calls)

    def functions(self, column="Number of Calls", *options):
        totals = Counter()
        for row in table(self.path, "function", *options, status=self.status):
            totals[row["Function Name"]] += int(row[column])
        return dict(totals)

    def summary(self, *options):
        """With its lines joined, so that a phrase is found wherever it was wrapped."""
        text = run("vsperfreport", self.path, *options, status=self.status).stdout
        return " ".join(text.split())

    def records(self, kind):
        """The fields of each record of one kind, from the text form."""
        text = run("vsptool", "dump", self.path, status=self.status).stdout
        lines = re.findall(rf"^{kind} (.*)$", text, re.MULTILINE)
        field = re.compile(r'([\w-]+)=(?:"((?:[^"\\]|\\.)*)"|(\S+))')
        return [
            {key: unescape(text) or bare for key, text, bare in field.findall(line)}
            for line in lines
        ]

    def said(self, name):
        """A number that the program wrote to standard error as name=number."""
        return int(re.search(rf"\b{name}=(\d+)", self.run.stderr)[1])


def unescape(text):
    data = text.encode().decode("unicode_escape").encode("latin-1")
    return data.decode(errors="surrogateescape")


def unprobed_in(program):
    """Leave out of binary probes what a sample's source leaves out of its hooks."""
    names = _unprobed.get(Path(program).name, [])
    if not names or "__cyg_profile_func_enter" in run("nm", program).stdout:
        return []
    present = run("nm", "--demangle", program).stdout
    return [f"/exclude:{n}" for n in (*names, "atexit") if re.search(rf" t {n}\b", present)]


def record(program, *arguments, options=(), status=0, same_output=True, env=None):
    """Record a program, and check that it behaves as it does on its own."""
    options = [*options, *unprobed_in(program)]
    done = run("vsperf", "/output:out.vsp", *options, program, *arguments, status=status, env=env)
    if same_output:
        assert run(program, *arguments, status=status).stdout == done.stdout
    return Trace(run_result=done)


def width(line):
    return sum(1 + (unicodedata.east_asian_width(c) == "W") for c in line)


def under(prefix, paths):
    """paths, below a chain of functions that are each called once."""
    names = prefix.split(">")
    chain = {">".join(names[: depth + 1]): 1 for depth in range(len(names))}
    return {**chain, **{f"{prefix}>{path}": calls for path, calls in paths.items()}}


def assemble(text, path="in.vsp"):
    run("vsptool", "assemble", "-", f"/output:{path}", input=text.encode())
    return Path(path)


def xml_report(*words, status=0):
    """The root of a report, which has been checked against the installed schema."""
    run("vsperfreport", *words, "/xml", "/output:report.xml", status=status)
    (schema,) = STAGE.rglob("vsperf-report.xsd")
    run("xmllint", "--noout", "--schema", schema, "report.xml")
    root = ElementTree.parse("report.xml").getroot()
    listed = set(re.findall(r'attribute name="(\w+)"', schema.read_text()))
    assert {name for element in root.iter() for name in element.attrib} <= listed
    return root


def fixture_trace(name):
    return assemble((TRACES / f"{name}.txt").read_text(), f"{name}.vsp")
