"""Plans are kept between sessions, and never used for a binary that they were not made for."""

import os
import shutil
from pathlib import Path

import pytest
from support.commands import run
from support.markers import needs_hidden_probes, needs_root
from support.recordings import record
from support.samples import build

pytestmark = needs_hidden_probes


@pytest.fixture
def program(monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", os.path.abspath("cache"))
    flags = "-l:libsqlite3.a -lm"
    return shutil.copy(build("sqlite_main.c", "gcc -O2 binary", flags, link=None), "./app")


def entry():
    (path,) = Path("cache/vsperf").iterdir()
    return path


def verdicts(program):
    return run("vsinstr", "/dumpfuncs", "/verbose", "/excludesmallfuncs", program).stdout


def test_a_second_session_reads_the_plan_and_records_the_same(program):
    first = record(program, 50, options=["/libcalls"]).paths()
    assert f"Build ID: {entry().stem}" in run("readelf", "-n", program).stdout
    made = entry().stat().st_ino
    os.utime(entry(), (0, 0))
    assert record(program, 50, options=["/libcalls"]).paths() == first
    assert entry().stat().st_ino == made and entry().stat().st_mtime > 0


def test_changed_code_with_the_same_build_id_is_planned_afresh(program):
    assert "probed    sqlite3_exec\n" in verdicts(program)
    listing = run("objdump", "--file-offsets", "--disassemble=sqlite3_exec", program).stdout
    with open(program, "r+b") as file:
        file.seek(int(listing.split("<sqlite3_exec> (File Offset: ")[1].split(")")[0], 16))
        file.write(b"\xeb\xfe")
    assert "skipped   sqlite3_exec  (" in verdicts(program)


@pytest.mark.parametrize("at", [0, 20, 30, 45, 60, 5000, None])
def test_a_damaged_entry_is_replaced(program, at):
    expected = verdicts(program)
    whole = entry().read_bytes()
    damaged = bytearray(whole[:-9] if at is None else whole)
    damaged[at or 0] ^= at is not None
    entry().write_bytes(damaged)
    assert verdicts(program) == expected and entry().read_bytes() == whole


def test_the_entries_unused_longest_make_room(program):
    Path("cache/vsperf").mkdir(parents=True)
    for age, name in enumerate(("oldest", "older", "old")):
        with open(f"cache/vsperf/{name}.plan", "wb") as file:
            file.truncate(30 << 20)
        os.utime(f"cache/vsperf/{name}.plan", (age, age))
    verdicts(program)
    kept = {path.stem for path in Path("cache/vsperf").iterdir()}
    assert len(kept) == 3 and kept > {"old", "older"} and "oldest" not in kept


@needs_root
def test_another_users_directory_is_left_alone(program):
    os.mkdir("cache")
    os.chown("cache", 12345, 12345)
    assert record(program, 50).functions()["sqlite3_exec"] and not os.listdir("cache")
