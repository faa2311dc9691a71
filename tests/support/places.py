"""Where the sources, the build and the staged installation are. `make check` says."""

import functools
import os
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
PROGRAMS = SOURCE / "fixtures" / "programs"
TRACES = SOURCE / "fixtures" / "traces"
RELEASED = SOURCE / "fixtures" / "released"
BUILD = Path(os.environ["VSPERF_TEST_BUILD"])
STAGE = BUILD / "stage"
BINDIR = STAGE / os.environ["VSPERF_TEST_BINDIR"].lstrip("/")
LIBDIR = STAGE / os.environ["VSPERF_TEST_LIBDIR"].lstrip("/")
# Under emulation: the programs of a build for the real CPU, and a folder with only its readers.
NATIVE_BINDIR = os.environ.get("VSPERF_TEST_NATIVE")
NATIVE_READERS = os.environ.get("VSPERF_TEST_READERS")
ASSEMBLY = LIBDIR / "vsperf" / "Microsoft.VisualStudio.Profiler.dll"


@functools.cache
def installed(name):
    (path,) = STAGE.rglob(name)
    return path
