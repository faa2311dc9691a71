"""Gives each test a directory and a session name of its own, and ends on a line of totals."""

import os
import subprocess
import uuid

import pytest

pytest.register_assert_rewrite("support")
from support.commands import needs  # noqa: E402
from support.cpus import IS_EMULATED, MACHINE  # noqa: E402
from support.places import BINDIR, NATIVE_READERS  # noqa: E402
from support.terminals import Terminal  # noqa: E402


@pytest.fixture(autouse=True)
def isolated(request, tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(BINDIR), prepend=os.pathsep)
    if NATIVE_READERS and request.path.parent.name == "collector":
        monkeypatch.setenv("PATH", NATIVE_READERS, prepend=os.pathsep)
    monkeypatch.setenv("VSPERF_SESSION", f"test-{uuid.uuid4().hex}")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    monkeypatch.delenv("DEBUGINFOD_URLS", raising=False)
    monkeypatch.delenv("NO_COLOR", raising=False)
    # A newer pytest-xdist sets these in its workers.
    monkeypatch.delenv("COLUMNS", raising=False)
    monkeypatch.delenv("LINES", raising=False)


@pytest.fixture
def standing():
    """For a test that starts a standing session: ends it, whatever happens."""
    needs("vsperfcmd")
    yield
    subprocess.run(["vsperfcmd", "/detach", "/shutdown"], capture_output=True, check=False)


@pytest.fixture
def terminal():
    """Opens terminals of a size, and closes them whatever happens."""
    opened = []

    def open_one(columns=80, lines=24):
        opened.append(Terminal(columns, lines))
        return opened[-1]

    yield open_one
    for each in opened:
        each.close()


def pytest_runtest_setup(item):
    if item.path.parent.name == "browser":
        needs("vsperftui")
    if item.path.name in ("test_collector_faults.py", "test_fuzz_findings.py"):
        needs("vsperf")
    for marker in item.iter_markers("native_only") if IS_EMULATED else ():
        pytest.skip(f"this machine's {marker.args[0]} is for another CPU")
    if item.get_closest_marker("hidden_probes") and MACHINE == "portable":
        pytest.skip("the portable build has no hidden probes")


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter:
        passed, failed, errors, skipped = (
            len(reporter.stats.get(kind, [])) for kind in ("passed", "failed", "error", "skipped")
        )
        print(f"{passed} passed, {failed + errors} failed" + f", {skipped} skipped" * bool(skipped))
