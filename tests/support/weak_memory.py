"""Builds tests/ordering around the collector's own sources, and weakens their atomic accesses."""

import functools
import itertools
import linecache
import os
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import pytest

from .commands import TIMEOUT_S, needs, run
from .objects import compiled
from .places import BUILD, SOURCE

# All that touches what the scenes share. The rest of the monitor comes from the build.
WATCHED = """
    protocol/arena protocol/blocks protocol/controls protocol/function_table protocol/slots
    protocol/waiting
    runtime/api runtime/functions runtime/hooks runtime/core/control runtime/core/counters
    runtime/core/function_cache runtime/core/identity runtime/core/memory runtime/core/probe
    runtime/core/process runtime/core/ring runtime/core/runtime runtime/core/text
    runtime/core/thread runtime/core/timer runtime/core/triggers runtime/core/usage
    monitor/drain/messages monitor/drain/probes monitor/drain/ring monitor/os/loop
    monitor/pass/controls monitor/pass/pass monitor/sampling/sampler monitor/stacks/nesting
    monitor/tasks/counts monitor/tasks/slots monitor/tasks/threads
"""
UNWATCHED = "ordering/fibers ordering/kernel ordering/main ordering/memory fuzz/fuzz fuzz/scenery"
LIBRARIES = ["libmonitor.la", "libsymbols.la", "libvsp-internal.la", "libcommon.la"]
OPERATIONS = """
    load store exchange fetch_add fetch_sub fetch_or compare_exchange_strong compare_exchange_weak
"""
SANITIZER = "halt_on_error=1 detect_deadlocks=0 atexit_sleep_ms=0"

_products = tempfile.TemporaryDirectory(prefix="vsperf-ordering-")


class Access(NamedTuple):
    address: str
    kind: str  # load, store or change
    function: str
    line: str


@functools.cache
def program():
    needs("vsperf")
    tests, product = SOURCE / "tests", Path(_products.name, "ordering")
    gcc = ["gcc", "-O1", "-g1", "-std=gnu11", "-D_GNU_SOURCE", f"-I{SOURCE}", f"-I{BUILD}"]
    gcc += ["-DVSPERF_PORTABLE"] * (os.environ["VSPERF_TEST_MACHINE"] == "portable")
    watching = [
        *gcc,
        "-fsanitize=thread",
        "-fno-builtin",
        "--param=tsan-instrument-func-entry-exit=0",
    ]
    watched = [SOURCE / "collector" / f"{name}.c" for name in WATCHED.split()]
    objects = [
        *(compiled([*watching, f"-include{tests}/ordering/prelude.h"], path) for path in watched),
        *(compiled(watching, tests / "ordering" / name) for name in ("scenes.c", "swap.c")),
        *(compiled(gcc, tests / f"{name}.c") for name in UNWATCHED.split()),
    ]
    wraps = [
        f"-Wl,--wrap=__tsan_atomic{bits}_{operation}"
        for bits, operation in itertools.product((8, 32, 64), OPERATIONS.split())
    ]
    link = [BUILD / "libtool", "--tag=CC", "--mode=link", "gcc", "-no-pie", "-fsanitize=thread"]
    run(*link, *objects, *wraps, *(BUILD / name for name in LIBRARIES), "-o", product)
    return product


def record(scene, seeds, *options, symbolize=True):
    """Returns the finished process. Its status is 1 if something was found."""
    done = subprocess.run(
        [program(), scene, str(seeds), *options],
        env={**os.environ, "TSAN_OPTIONS": f"{SANITIZER} symbolize={symbolize:d}"},
        capture_output=True,
        text=True,
        timeout=5 * TIMEOUT_S,
        check=False,
    )
    if "unexpected memory mapping" in done.stderr:
        pytest.skip("this ThreadSanitizer cannot start under the kernel's vm.mmap_rnd_bits")
    return done


@functools.cache
def accesses(scene):
    """The atomic accesses that a scene makes, each with the source that it comes from."""
    kinds = dict(line.split()[:2] for line in record(scene, 2, "list").stdout.splitlines())
    calls = [f"{int(address, 16) - 1:x}" for address in kinds]
    words = run("addr2line", "-f", "-e", program(), *calls).stdout.splitlines()
    found = []
    for (address, kind), function, place in zip(kinds.items(), words[::2], words[1::2]):
        path, line = place.split(" (")[0].rsplit(":", 1)
        found.append(Access(address, kind, function, linecache.getline(path, int(line)).strip()))
    return found
