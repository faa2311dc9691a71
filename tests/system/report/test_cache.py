"""The cache of sums: later questions are answered from it, and it never changes an answer."""

import os
import random
import resource
import shutil
from pathlib import Path

import pytest
from support.commands import run, spawn, wait_until
from support.measured_reference import MeasuredTrace
from support.reference import random_query, random_trace
from support.sampled_reference import random_run
from support.traces import assemble

CACHE = Path("cache/vsperf")
FLAT = ["/summary:function,callercallee,module,thread,process", "/xml", "/output:-"]
TABLES = ["/summary:all", "/xml", "/output:-"]
QUESTIONS = [[], ["/functions", "/slowest:*"], ["/tree"], FLAT, TABLES]
LONG_AGO = 1000


@pytest.fixture(autouse=True)
def cache_everything(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("VSPERF_CACHE_CALLS", "1")


def answer(*words, **options):
    done = run("vsperfreport", *words, status=None, **options)
    return done.returncode, done.stdout, done.stderr


def full_read(*words):
    return answer(*words, env={"VSPERF_CACHE_CALLS": "0"})


def entries():
    return sorted(CACHE.glob("*.sums*"))


def cached(text=None):
    """A file is not cached within the clock's tick in which it was written."""
    path = assemble(text or random_trace(1).text)
    wait_until(lambda: answer(path) and entries())
    (entry,) = entries()
    return path, entry


def is_answered_by(entry, *words):
    """An entry is touched when it is used, and replaced when it is not good enough."""
    os.utime(entry, (LONG_AGO, LONG_AGO))
    inode, before = entry.stat().st_ino, entries()
    assert answer(*words) == full_read(*words)
    return entries() == before and entry.stat().st_ino == inode and entry.stat().st_mtime > LONG_AGO


def check_in_turn(seed, words, questions):
    turn = seed % len(questions)
    for question in questions[turn:] + questions[:turn]:
        assert answer(*words, *question) == full_read(*words, *question), question


@pytest.mark.ci_skip_portable
@pytest.mark.parametrize("seed", range(20))
def test_any_slice_of_any_files_has_the_answers_of_a_full_read(seed):
    trace = random_trace(seed, files=1 + 2 * (seed % 4 == 3))
    paths = [assemble(text, f"in{number}.vsp") for number, text in enumerate(trace.texts)]
    wait_until(lambda: answer(*paths) and len(entries()) == len(paths))
    check_in_turn(seed, [*paths, *random_query(seed, trace).options()], QUESTIONS)


@pytest.mark.parametrize("mode", ["trace", "count", "sample"])
def test_samples_and_counts_come_back(mode):
    path, entry = cached(random_run(1, mode).texts[0])
    for question in ["/functions", "/lines"], TABLES:
        assert is_answered_by(entry, path, *question)


def test_measures_and_captured_values_come_back():
    path, entry = cached(MeasuredTrace(random.Random(1)).text)
    assert is_answered_by(entry, path, "/locks", "/allocs", "/counter", "/slowest:*")
    for _ in range(2):
        check_in_turn(0, [path], [["/capture"], ["/capture", "/top:2"], TABLES])


def test_the_first_question_serves_the_others():
    path, entry = cached()
    others = [["/thread:1"], ["/tree", "/bythread"], ["/groupby:exe"], ["/export:folded"]]
    for question in QUESTIONS + others:
        assert is_answered_by(entry, path, *question), question


@pytest.mark.parametrize(
    "question",
    ["/raw", "/justmycode", "/startmark:2", "/slowest:* /top:101", "/slowest:* /thread:1"],
)
def test_a_question_that_needs_other_sums_gets_an_entry_of_its_own(question):
    path, entry = cached()
    assert not is_answered_by(entry, path, *question.split())
    (own,) = set(entries()) - {entry}
    assert is_answered_by(own, path, *question.split())


def test_a_large_tree_gets_the_extremes_of_its_paths_once_they_are_asked_for():
    lines = ["vsp", "process id=1", "thread id=1 process=1"]
    lines += [f"function id={n} name=f{n}" for n in range(1, 261)] + ["events thread=1"]
    for outer in range(260):
        start = outer * 3000
        lines.append(f"{start} enter {outer + 1}")
        for inner in range(260):
            at = start + 10 * inner + 1
            lines += [f"{at} enter {inner + 1}", f"{at + 1 + (outer + inner) % 7} exit"]
        lines.append(f"{start + 2700} exit")
    path, entry = cached("\n".join([*lines, "end\n"]))
    by_longest = ["/tree", "/sort:max", "/top:2", "/threshold:0"]
    assert is_answered_by(entry, path, "/functions", "/sort:max")
    assert not is_answered_by(entry, path, *by_longest)
    assert is_answered_by(entry, path, *by_longest)


def test_a_file_that_is_damaged_in_place_is_read_again():
    path, _ = cached()
    before, data = path.stat(), bytearray(path.read_bytes())
    for offset in range(len(data) // 2, len(data) // 2 + 400, 40):
        data[offset] ^= 1
    with path.open("r+b") as file:
        file.write(data)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    for _ in range(2):
        assert answer(path) == full_read(path) and answer(path)[0] == 3


def test_a_file_that_grows_is_read_again():
    data, path = assemble(random_trace(1).text).read_bytes(), Path("growing.vsp")
    answers = set()
    for start in range(0, len(data), len(data) // 3 + 1):
        with path.open("ab") as file:
            file.write(data[start : start + len(data) // 3 + 1])
        answers.add(full_read(path))
        assert answer(path) == answer(path) == full_read(path)
    assert len(answers) == 3


def test_a_damaged_entry_is_replaced():
    path, entry = cached()
    good, expected = entry.read_bytes(), full_read(path, *TABLES)
    places = [*range(0, 104, 8), 23, len(good) // 3, len(good) // 2, len(good) - 1]
    flipped = [good[:at] + bytes([good[at] ^ 64]) + good[at + 1 :] for at in places]
    for bad in b"", good[:50], good[:-1], good + b"x", *flipped:
        entry.write_bytes(bad)
        assert answer(path, *TABLES) == expected
        assert entry.read_bytes() != bad
    assert is_answered_by(entry, path)


@pytest.mark.ci_skip_coverage  # Its limit on files would kill gcov's own writing.
def test_a_cache_that_cannot_be_used_is_no_error():
    path, entry = cached()
    expected = full_read(path)
    entry.unlink()
    entry.mkdir()
    assert answer(path) == expected and entries() == [entry]
    entry.rmdir()

    def allow_little():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    assert answer(path, preexec_fn=allow_little) == expected and not entries()
    CACHE.chmod(0o777)
    assert answer(path) == expected and not entries()
    shutil.rmtree(CACHE)
    CACHE.write_text("")
    assert answer(path) == expected


def test_readers_at_once_agree():
    path, entry = cached()
    entry.unlink()
    readers = [spawn("vsperfreport", path, *TABLES) for _ in range(6)]
    outputs = {reader.communicate()[0] for reader in readers}
    assert {o if isinstance(o, str) else o.decode() for o in outputs} == {
        full_read(path, *TABLES)[1]
    }
    assert entries() == [entry]


def test_the_entries_that_have_gone_unused_longest_make_room():
    path, entry = cached()
    entry.unlink()
    for age, name in enumerate(["new.sums", "old.sums", "other.plan"]):
        with (CACHE / name).open("wb") as file:
            file.truncate(300 << 20)
        os.utime(CACHE / name, (LONG_AGO - age, LONG_AGO - age))
    answer(path)
    assert {file.name for file in CACHE.iterdir()} == {entry.name, "new.sums", "other.plan"}


def test_small_files_and_pipes_are_not_cached(monkeypatch):
    path, entry = cached()
    entry.unlink()
    run("vsperfreport", "-", input=path.read_bytes())
    full_read(path)
    monkeypatch.delenv("VSPERF_CACHE_CALLS")
    answer(path)
    assert not entries()
