"""Command lines that worked with a release still do, and so does a program that it prepared."""

import itertools
import re
import shlex
import shutil
from pathlib import Path

import pytest
from support.commands import needs, run
from support.cpus import only_on
from support.markers import needs_hidden_probes
from support.places import LIBDIR, RELEASED
from support.promises import lines_of
from support.recordings import under
from support.reports import Trace
from support.samples import build

pytestmark = pytest.mark.ci_once

NEEDS_A_CPUS_FOLDER = re.compile(r"vsinstr|vsperf(cmd)? .*(sample|/allocs)")
LINES = [
    pytest.param(
        line,
        id=f"{path.parent.name} {line[:70]}",
        marks=[needs_hidden_probes] * bool(NEEDS_A_CPUS_FOLDER.match(line)),
    )
    for path in sorted(RELEASED.glob("*/commands.txt"))
    for line in lines_of(path)
]


def variants(line):
    parts = re.split(r"\{([^{}]*\|[^{}]*)\}", line)
    choices = [part.split("|") if at % 2 else [part] for at, part in enumerate(parts)]
    return map("".join, itertools.product(*choices))


@pytest.mark.parametrize("line", LINES)
def test_a_released_command_line_works(line, request):
    words = line.split()
    needs(*words)
    if "vsperfcmd" in words:
        request.getfixturevalue("standing")
    for command in variants(line):
        print(command)
        for path in [*RELEASED.glob("*/*.vsp*"), *RELEASED.glob("*/*.xml")]:
            shutil.copyfile(path, path.name)
        if re.search(r"\bapp\b", line):
            shutil.copy(build("processes.c", hooks="vsinstr" not in words), "app")
        if words[0] == "vsperftui":
            request.getfixturevalue("terminal")().start(*shlex.split(command)[1:]).press("q").ends()
        else:
            run("sh", "-c", command)


@needs_hidden_probes
@only_on("x86_64", "these programs")
@pytest.mark.parametrize("path", sorted(RELEASED.glob("*/prepared")), ids=lambda p: p.parent.name)
def test_a_program_that_a_release_prepared_joins_a_session_with_its_options(path, standing):
    """It names the runtime where that was installed, so that string alone is replaced."""
    image = path.read_bytes()
    then, now = b"/tmp/release/lib/libvsperf.so.0", b"./libvsperf.so.0"
    assert image.count(then) == 1
    Path("prepared").write_bytes(image.replace(then, now.ljust(len(then), b"\0")))
    Path("prepared").chmod(0o755)
    Path("libvsperf.so.0").symlink_to(LIBDIR / "libvsperf.so.0")

    run("./prepared")
    run("vsperfcmd", "/start:trace", "/output:out.vsp")
    run("./prepared")
    run("vsperfcmd", "/shutdown")
    inner = {"step_kept": 3, "step_kept>abs": 3, "step_suspended": 1}
    assert Trace().paths() == {**under("step_all", inner), "exit": 1}
    assert [mark["marker"] for mark in Trace().records("mark")] == ["5"]
