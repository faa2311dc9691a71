"""The conformance corpus: vsptool and a second reader must both read it as the format says."""

import os
import re
import sys
from collections import Counter
from pathlib import Path

import pytest
from support.commands import run
from support.forge import event_of, forge, is_record, item_of, parse
from support.markers import both_sources
from support.places import SOURCE
from support.recordings import record
from support.reports import table
from support.samples import build
from support.second_reader import NAMES, UNSUPPORTED, Reader, verdict
from support.traces import assemble, fixture_trace

CORPUS = SOURCE / "fixtures" / "corpus"
FILES = sorted(path.stem for path in CORPUS.glob("*.txt"))
GOOD, BAD, NEWER = (
    [name for name in FILES if name.startswith(kind)] for kind in ("good-", "bad-", "unsupported-")
)


def specified_rules():
    section = (SOURCE / "docs" / "format.md").read_text().split("\n## Rules\n")[1]
    cells = re.findall(r"^\| (`.*?) \|", section.split("\n## ")[0], re.MULTILINE)
    return re.findall(r"`([\w-]+)`", " ".join(cells))


RULES = specified_rules()


def rule_of(name):
    """The longest rule that the name begins with, after its first word."""
    rest = name.split("-", 1)[1] + "-"
    return max((rule for rule in RULES if rest.startswith(f"{rule}-")), key=len)


def lacks_a_header(name):
    return rule_of(name) in ("magic", "header-crc") or name == "bad-end-cut-file-header"


def forged(name):
    path = Path(f"{name}.vsp")
    path.write_bytes(forge((CORPUS / f"{name}.txt").read_text()))
    return path


def assert_dump_agrees(path):
    """Returns the second reader, having compared all that it found with the text form."""
    reader, records, events = Reader(Path(path).read_bytes()), [], {}
    first, *lines, last = parse(run("vsptool", "dump", path).stdout)
    for line in lines:
        if is_record(line):
            records.append(item_of(line))
        elif line.words == ["events"]:
            thread = events.setdefault(line.fields["thread"], [])
        elif line.words != ["chunk"]:
            thread.append(event_of(line))
    assert records == reader.records
    assert events == reader.events
    assert last.fields.get("time", 0) == reader.end_time
    defaults = {"content": 0, "session": bytes(16), "boot": bytes(16), "origin": 0}
    for key, default in defaults.items():
        assert first.fields.get(key, default) == getattr(reader.header, key)
    return reader


def test_every_rule_has_a_file_and_every_file_a_rule():
    assert sorted(GOOD + BAD + NEWER) == FILES
    assert {rule_of(name) for name in NEWER} == set(UNSUPPORTED)
    assert {rule_of(name) for name in BAD} == set(RULES) - set(UNSUPPORTED)


def test_the_corpus_can_be_generated_with_python_alone():
    bare = ["env", "-i", f"LD_LIBRARY_PATH={os.environ.get('LD_LIBRARY_PATH', '')}"]
    python = [*bare, sys.executable, "-B", "-S", "-m", "tests.support.forge"]
    run(*python, Path("out").resolve(), *CORPUS.glob("*.txt"), cwd=SOURCE)
    assert sorted(path.stem for path in Path("out").iterdir()) == FILES
    assert Path("out/good-empty.vsp").stat().st_size == 64 + 48


@pytest.mark.parametrize("name", FILES)
def test_the_second_reader_agrees_with_the_name(name):
    expected = ("valid", None) if name in GOOD else (name.split("-")[0], rule_of(name))
    assert verdict(forged(name).read_bytes()) == expected


@pytest.mark.parametrize("name", GOOD)
def test_a_good_file_is_valid_and_both_readers_find_the_same(name):
    path = forged(name)
    assert run("vsptool", "validate", path).stdout == f"{path}: valid\n"
    assert_dump_agrees(path)


@pytest.mark.parametrize("name", GOOD)
def test_a_good_file_survives_dump_and_assemble(name):
    text = run("vsptool", "dump", forged(name)).stdout
    again = assemble(text)
    assert run("vsptool", "dump", again).stdout == text
    assert_dump_agrees(again)


@pytest.mark.parametrize("name", BAD)
def test_validate_names_the_rule_that_a_bad_file_breaks(name):
    done = run("vsptool", "validate", forged(name), status=None)
    if done.returncode == 2 and lacks_a_header(name):
        assert f"{name}.vsp" in done.stderr
        return
    assert done.returncode == 1, done.stdout + done.stderr
    rules = [re.fullmatch(r".* \[([\w-]+)\]", line)[1] for line in done.stdout.splitlines()]
    assert rules[0] == rule_of(name) and set(rules) <= set(RULES), done.stdout


@pytest.mark.parametrize("name", NEWER)
def test_an_unsupported_file_is_refused(name):
    path = forged(name)
    for command in ("vsptool validate", "vsptool dump", "vsperfreport"):
        assert "newer" in run(*command.split(), path, status=2).stderr


@pytest.mark.parametrize("name", GOOD + BAD)
def test_every_file_gets_a_report_or_a_refusal(name):
    path = forged(name)
    for options in ("", "/summary /xml /output:-"):
        done = run("vsperfreport", path, *options.split(), status=None)
        assert done.returncode in ((0,) if name in GOOD else (0, 2, 3)), done.stderr
        assert done.stderr if done.returncode == 2 else done.stdout


@pytest.mark.parametrize("name", BAD)
def test_what_is_recovered_from_a_bad_file_is_valid(name):
    done = run("vsptool", "recover", forged(name), "/output:r.vsp", status=None)
    is_summary = "\nvsp content=1" in (CORPUS / f"{name}.txt").read_text()
    if done.returncode == 2 and (lacks_a_header(name) or is_summary):
        assert not Path("r.vsp").exists()
        return
    assert done.returncode in (0, 3), done.stderr
    run("vsptool", "validate", "r.vsp")
    assert_dump_agrees("r.vsp")


@both_sources
def test_the_second_reader_agrees_on_a_recording(compiler):
    trace = record(build("processes.c", compiler), "bare_fork")
    reader = assert_dump_agrees(trace.path)
    functions = [each.fields for each in reader.records if NAMES[each.type] == "function"]
    names = {fields["id"]: fields["name"].decode() for fields in functions}
    events = [event for thread in reader.events.values() for event in thread]
    calls = Counter(names[event.argument] for event in events if event.name == "enter")
    assert len(reader.events) > 1 and calls["main"] == 1
    assert calls == {name: count for name, count in trace.functions().items() if count}


def test_the_second_reader_agrees_on_a_summary_file():
    run("vsperfreport", fixture_trace("server"), "/summaryfile")
    reader = assert_dump_agrees("server.vsps")
    assert reader.header.content == 1 and not reader.events
    views = [at for at, each in enumerate(reader.records) if NAMES[each.type] == "view"]
    whole_run = reader.records[views[0] : views[1]]
    calls = sum(each.fields["calls"] for each in whole_run if NAMES[each.type] == "node")
    assert calls == sum(int(row["Number of Calls"]) for row in table("server.vsp", "function"))
