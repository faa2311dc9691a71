"""The installed manual pages and documents."""

import re
from pathlib import Path

import pytest
from support.commands import needs, run
from support.places import BINDIR, SOURCE, STAGE

TEMPLATES = sorted(path.stem for path in (SOURCE / "docs" / "man").glob("*.in"))
PROGRAMS = sorted(path.name for path in BINDIR.iterdir())


def page(name):
    needs(Path(name).stem.lower())
    (path,) = STAGE.rglob(name)
    return path


def rendered(name):
    done = run("groff", "-man", "-Tascii", "-ww", "-P-cbou", page(name))
    assert not done.stderr
    return done.stdout


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_page_has_every_option_and_command_of_the_help(program):
    usage = run(program, "/?").stdout
    entries = re.findall(r"^  (?:/|[a-z]+  ).*(?:\n   .*)*", usage, re.MULTILINE)
    text = re.sub(r"\s", "", rendered(f"{program}.1"))
    assert len(entries) > 10
    assert [entry for entry in entries if re.sub(r"\s", "", entry) not in text] == []


@pytest.mark.parametrize("name", TEMPLATES)
def test_what_a_page_refers_to_is_there(name):
    text = rendered(name)
    assert not re.search(r"@\w+@", text)
    references = re.findall(r"^\.BR (\w+) \((\d)\)", page(name).read_text(), re.MULTILINE)
    assert references and {".".join(each) for each in references} <= set(TEMPLATES)
    paths = re.findall(r"^ +/(.*)$", text.split("SEE ALSO")[1], re.MULTILINE)
    assert paths and [path for path in paths if not (STAGE / path).is_file()] == []


def test_man_finds_the_api_by_each_functions_name():
    api = page("VSPerf.3")
    (header,) = STAGE.rglob("VSPerf.h")
    names = re.findall(r"PROFILERAPI (\w+)\(|#define (\w+Profile) ", header.read_text())
    names = {function or macro for function, macro in names}
    found = run("man", "-M", api.parents[1], "-w", *names).stdout.splitlines()
    assert len(names) > 10 and found == [str(api)] * len(names)


def test_the_links_of_the_installed_documents_hold():
    (specification,) = STAGE.rglob("format.md")
    links = set()
    for source in (SOURCE / "docs").glob("*.md"):
        text = specification.with_name(source.name).read_text()
        links |= set(re.findall(r"\]\(([\w./-]+)[#)]", re.sub(r"`.*?`", "", text)))
    assert "examples/count_calls.c" in links
    assert [link for link in links if not (specification.parent / link).is_file()] == []
