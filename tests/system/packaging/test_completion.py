"""Presses Tab in a real bash, on its own and with the bash-completion package."""

import re
import shlex
from pathlib import Path

import pytest
from support.commands import run
from support.places import BINDIR, STAGE

pytestmark = pytest.mark.ci_once

PACKAGE = "/usr/share/bash-completion/bash_completion"
PROGRAMS = sorted(path.name for path in BINDIR.iterdir())

# What is typed before Tab, and what that adds.
LINES = [
    ("vsperfreport /expo", "rt:"),
    ("vsperfreport -expo", "rt:"),
    ("vsperfreport --expo", "rt="),
    ("vsperfreport /printm", "arks "),
    ("vsperfreport /export:fl", "amegraph "),
    ("vsperfreport -Export:fl", "amegraph "),
    ("vsperfreport --export=fl", "amegraph "),
    ("vsperfreport /csv:", "ide "),
    ("vsperfreport /summary:function,callt", "ree "),
    ("vsperfreport /process:n", ""),
    ("vsperfreport /top:", ""),
    ("vsperfreport /output:tra", "ce.vsp "),
    ("vsperfreport --output=tra", "ce.vsp "),
    ("vsperfreport /output:res", "ults/"),
    ("vsperfreport /baseline:results/", "old.vsps "),
    ("vsperfreport /budget:two", r"\ words.xml "),
    (r"vsperfreport /budget:two\ w", "ords.xml "),
    ("vsperfreport /budget:'two w", "ords.xml' "),
    ("vsperfreport /symbolpath:'a;results/o", "ld.vsps' "),
    ("vsperfreport /xml tra", "ce.vsp "),
    ("vsperfreport at:n", "oon.vsp "),
    ("vsperfreport /pro", "cess:"),
    ("vsperfreport /et", "c/"),
    ("vsperfreport /dev/nul", "l "),
    ("vsperftui /markscope:t", "hread "),
    ("vsptool val", "idate "),
    ("vsptool /output:x.vsp rec", "over "),
    ("vsptool cut res", "ults/"),
    ("vsinstr /outputpath:", "results/"),
    ("vsinstr /mark:bo", "ttom,"),
    ("vsperfcmd /start:t", "race "),
    ("vsperfcmd /start:c", "ount "),
    ("vsperf /mode:s", "ample "),
    ("vsperfcmd /launch:./pro", "gram "),
    ("vsperf /start:o", "utside,"),
    ("vsperf /nowait vsptoo", "l "),
    ("vsperf ./pro", "gram "),
    ("vsperf ./res", "ults/"),
    ("vsperf ./program --nowai", ""),
    ("vsperf ./program tra", "ce.vsp "),
]


@pytest.fixture(params=["alone", "with the package"])
def bash(request, terminal):
    Path("results").mkdir()
    for name in ("trace.vsp", "two words.xml", "at:noon.vsp", "results/old.vsps"):
        Path(name).touch()
    Path("program").touch(0o755)
    (script,) = STAGE.rglob("completions/vsptool")
    if request.param == "alone":
        load = f"source {shlex.quote(str(script))}"
    else:
        load = f"XDG_DATA_DIRS={shlex.quote(str(script.parents[2]))}; source {PACKAGE}"
    shell = terminal(1000, 10)
    shell.type(f"{load}; echo status=$?").see("^status=0")
    return shell


def completed(bash, typed, key="Tab"):
    """The line as bash holds it after the key. A % is typed to show that it has finished."""
    bash.press("C-u C-l").until(bash.screen, lambda screen: screen.strip() == "ready>")
    return (
        bash.type(typed, then=f"{key} %").see("%$").strip().removeprefix("ready>").removesuffix("%")
    )


def offered(bash, typed):
    """M-* puts every completion on the line."""
    return set(completed(bash, typed, "M-*").removeprefix(typed.rsplit(" ", 1)[0]).split())


def test_tab_adds_what_can_follow(bash):
    lines = [(typed, added) for typed, added in LINES if typed.split()[0] in PROGRAMS]
    assert [completed(bash, typed) for typed, _ in lines] == ["".join(line) for line in lines]
    assert completed(bash, "vsptool cut /EXPO") == "vsptool cut /EXPO"
    assert completed(bash, "vsptool cut /MARKS") == "vsptool cut /markscope:"
    words = shlex.split(completed(bash, "vsperfreport @tra"))
    assert words == ["vsperfreport", "@trace.vsp"]


def test_every_option_is_offered_in_each_spelling(bash):
    for program in PROGRAMS:
        options = re.findall(r"^  /(\w+)(:?)", run(program, "/?").stdout, re.MULTILINE)
        for lead, separator in ("/", ":"), ("-", ":"), ("--", "="):
            expected = {lead + name + separator * len(colon) for name, colon in options}
            assert offered(bash, f"{program} {lead}") == expected | {f"{lead}help"}


def test_the_choices_that_the_help_gives_in_prose_are_offered(bash):
    usage = " ".join(run("vsperfreport", "/?").stdout.split())
    for option in "summary", "sort", "diffcolumn":
        prose = re.search(rf" /{option}\[?:.*?(?:any|one|which) of (.*?) /", usage)[1]
        words = offered(bash, f"vsperfreport /{option}:")
        assert {word.split(":")[-1] for word in words} == set(re.split(", | and ", prose))
