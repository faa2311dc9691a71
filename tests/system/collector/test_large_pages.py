"""One build records under kernels with 16 and 64 kB pages, which an emulator stands in for."""

import os
import shutil
from pathlib import Path

import pytest
from support.commands import run
from support.counted import both_probes, calls, check_paths
from support.cpus import IS_EMULATED
from support.places import BINDIR
from support.recordings import record, under, unwinding_paths
from support.samples import build

if not IS_EMULATED:
    pytest.skip("this kernel has one page size; .ci/aarch64 has more", allow_module_level=True)


@pytest.fixture(autouse=True, params=[16384, 65536])
def page_size(request, isolated, monkeypatch):
    """Puts a vsperf on the path that runs with such pages, as does all that it starts."""
    launcher = f"with-page-size {request.param}"
    said = run(*launcher.split(), "env", "LD_SHOW_AUXV=1", "true").stdout
    assert f"AT_PAGESZ: {request.param} " in " ".join(said.split())
    script = Path("bin/vsperf").resolve()
    script.parent.mkdir()
    script.write_text(f'#!/bin/bash\nexec {launcher} {BINDIR}/vsperf "$@"\n')
    script.chmod(0o755)
    monkeypatch.setenv("PATH", str(script.parent), prepend=os.pathsep)


@both_probes
def test_exceptions_pass_through_probes(mode):
    check_paths(mode, unwinding_paths(), build("exceptions.cc", "gcc -O2 binary"), "unwinding")


@both_probes
def test_busy_threads_and_forked_children_keep_their_own_calls(mode):
    program = build("processes.c", "gcc -O2 binary")
    trace = record(program, "threaded_fork", options=[f"/mode:{mode}"])
    assert calls(trace).items() >= {"in_child": 20, "leaf": 300000 + 40}.items()


def test_libraries_are_patched_as_they_come_and_go():
    for name in ("red", "tan"):
        library = build("plugin.c", "gcc -O2 binary", f"-shared -fPIC -DPLUGIN_NAME={name}")
        shutil.copy(library, f"lib{name}.so")
    libraries = ["./libred.so", "./libtan.so", "./libred.so"]
    trace = record(build("loader.c", "gcc -O2 binary"), *libraries, same_output=False)
    assert calls(trace).items() >= {"run": 3, "red": 2, "tan": 1}.items()


def test_a_program_that_vsinstr_has_prepared_still_loads():
    program = shutil.copy(build("processes.c", "gcc -O2 binary", link=None), "./app")
    run("vsinstr", program)
    assert record(program, "again").paths() == under("main>again>leaf", {})
