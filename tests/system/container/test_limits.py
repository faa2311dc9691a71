"""Each limit of the format, at it and one past it, and small files that ask for too much."""

import functools
import resource
import subprocess
from pathlib import Path

import pytest
from support.commands import run
from support.forge import DEFLATE, TYPES, Forge, make_record, text, varints
from support.markers import needs_no_sanitizers
from support.second_reader import COPIES, ENTER, EVENTS, FRAME, INDEX, RECORDS, SYNC

pytestmark = [needs_no_sanitizers, pytest.mark.ci_skip_portable, pytest.mark.ci_skip_coverage]

MIB, CHUNK, MOST = 1 << 20, 1 << 20, 1 << 24
CAPS = {resource.RLIMIT_AS: 1500 * 10**6, resource.RLIMIT_CPU: 60, resource.RLIMIT_FSIZE: 1 << 30}
EXIT, STALL, ESCAPE, ENTER_1 = b"\0", b"\4", b"\5", varints(ENTER + 1)
PATH = Path("in.vsp")


@pytest.fixture(autouse=True)
def no_large_files_left(isolated):
    yield
    for path in Path().iterdir():
        path.unlink()


def capped(*command, **options):
    def apply_caps():
        for limit, most in {**CAPS, resource.RLIMIT_CORE: 0}.items():
            resource.setrlimit(limit, (most, most))

    # Each job's stack and heap take address space, so their number must not go by the machine.
    done = run(*command, status=None, preexec_fn=apply_caps, env={"VSPERF_JOBS": "2"}, **options)
    assert done.returncode >= 0, f"{command} was ended by signal {-done.returncode}"
    assert "out of memory" not in done.stderr and "Cannot allocate" not in done.stderr
    return done


def assert_valid(data):
    PATH.write_bytes(data)
    done = capped("vsptool", "validate", PATH)
    assert (done.returncode, done.stdout) == (0, f"{PATH}: valid\n"), done.stderr


def first_fault():
    done = capped("vsptool", "validate", PATH)
    assert done.returncode == 1, done.stdout + done.stderr
    return done.stdout.splitlines()[0]


def assert_over_limit(data, rule="limit"):
    PATH.write_bytes(data)
    assert first_fault().endswith(f"[{rule}]")
    done = capped("vsperfreport", PATH)
    assert done.returncode in (2, 3)
    assert ("limit" if rule == "limit" else "damaged") in done.stderr + done.stdout


def begin(threads=1, names=(b"f",), **header):
    file = Forge(**header)
    records = [make_record("process", id=1)]
    records += [make_record("thread", id=n + 1, process=1, tid=n + 1) for n in range(threads)]
    records += [make_record("function", id=n + 1, name=name) for n, name in enumerate(names)]
    file.records(records, codec=DEFLATE)
    return file


def move(file, thread, depth, target):
    """Takes a thread's stack from one depth to another, with an event each nanosecond."""
    while depth != target:
        count, down = min(abs(target - depth), CHUNK), target > depth
        file.events(
            thread,
            (ENTER_1 if down else EXIT) * count,
            b"\1" * count,
            count=count,
            duration=count,
            calls=count * down,
            cpu=count - (depth == 0),
            depth=depth,
            key=depth == 0,
            codec=DEFLATE,
        )
        depth += count if down else -count


def with_record(record, **options):
    file = begin()
    file.records([record], codec=DEFLATE, **options)
    return file


def escapes_of(size):
    """Escapes that fill so many bytes of codes, each with 4 of code and length, and their count."""
    count, rest = divmod(size, MIB // 2)
    sizes = [MIB // 2] * (count - 1) + [MIB // 2 + rest]
    return b"".join(ESCAPE + text(bytes(each - 4)) for each in sizes), count


def summary_bytes(size):
    file = begin()
    file.chunk(99, bytes(size))
    return file.end()


def payload_bytes(size):
    file = begin()
    file.records([make_record("mark")], length=size)
    return file.end()


def block_bytes(size):
    file, (codes, count) = begin(), escapes_of(size)
    file.events(1, codes, bytes(count), count=count, codec=DEFLATE)
    return file.end()


def bytes_in_a_payload_of_4096(size):
    """The limit is on the blocks together, and here the times take one byte."""
    file = begin()
    file.events(1, ESCAPE + text(bytes(size - 5)), b"\0", count=1, codec=DEFLATE, length=4096)
    return file.end()


def records_in_a_chunk(count, **options):
    file = begin()
    file.items(RECORDS, b"\x63\0" * count, count, codec=DEFLATE, **options)
    return file.end()


def records_in_a_payload_of_1000(count):
    return records_in_a_chunk(count, length=1000)


def events_in_a_chunk(count):
    file = begin()
    file.events(1, STALL * count, b"\0\0" * count, count=count, codec=DEFLATE)
    return file.end()


def text_bytes(size):
    return with_record(make_record("function", id=2, name=b"x" * size)).end()


def escape_bytes(size):
    file = begin()
    file.events(1, ESCAPE + text(bytes(size)), b"\0", count=1, codec=DEFLATE)
    return file.end()


def unknown_field_bytes(size):
    return with_record(make_record("mark", extra=bytes(size))).end()


def unknown_record_bytes(size):
    return with_record(make_record("record", type=99, extra=bytes(size))).end()


def time_of_a_record(time):
    return with_record(make_record("mark", time=time)).end(time)


def time_of_an_event(time):
    file = begin()
    file.events(1, ENTER_1 + EXIT, varints(time - 1, 1), count=2, duration=time, calls=1, cpu=1)
    return file.end()


def time_of_the_end(time):
    return begin().end(time)


def step_ns(step):
    file = begin()
    file.events(1, ENTER_1 + EXIT, b"\0\1", step=step, count=2, duration=step, calls=1, cpu=step)
    return file.end()


LIMITS = {
    summary_bytes: 256,
    payload_bytes: 128 * MIB,
    block_bytes: 64 * MIB,
    bytes_in_a_payload_of_4096: 256 * 4096,
    records_in_a_chunk: CHUNK,
    records_in_a_payload_of_1000: 1000,
    events_in_a_chunk: CHUNK,
    text_bytes: MIB,
    escape_bytes: MIB,
    unknown_field_bytes: 16 * MIB,
    unknown_record_bytes: 16 * MIB,
    time_of_a_record: 1 << 60,
    time_of_an_event: 1 << 60,
    time_of_the_end: 1 << 60,
    step_ns: 1000,
}


@pytest.mark.parametrize("make", LIMITS)
def test_a_file_at_a_limit_is_valid_and_reported_on(make):
    assert_valid(make(LIMITS[make]))
    assert capped("vsperfreport", PATH).returncode == 0


@pytest.mark.parametrize("make", LIMITS)
def test_a_file_one_past_a_limit_breaks_it(make):
    assert_over_limit(make(LIMITS[make] + 1), "chunk-crc" if make is summary_bytes else "limit")


@pytest.mark.parametrize("count, length", [(CHUNK + 1, CHUNK + 1), (1001, 1000)])
def test_the_entries_in_a_chunk_are_limited(count, length):
    file = begin()
    file.copies()
    file.items(INDEX, b"\x40\0" * count, count, codec=DEFLATE, length=length)
    PATH.write_bytes(file.end())
    assert first_fault().endswith("[limit]")


def deepest(excess):
    """Any excess is closed within its chunk, so the frames open after each are within the limit."""
    file = begin()
    move(file, 1, 0, MOST - 1)
    calls = 1 + excess
    codes = ENTER_1 * calls + EXIT * calls
    file.events(1, codes, bytes(2 * calls), count=2 * calls, calls=calls, depth=MOST - 1, key=0)
    move(file, 1, MOST - 1, 0)
    return file.end()


def most_open_frames(excess):
    file, depths = begin(threads=2), {1: MOST // 2, 2: MOST // 2 + excess}
    for thread, depth in depths.items():
        move(file, thread, 0, depth)
    for thread, depth in depths.items():
        move(file, thread, depth, 0)
    return file.end()


@pytest.mark.parametrize("make", [deepest, most_open_frames])
@pytest.mark.lengthy
def test_open_frames_are_limited(make):
    assert_valid(make(0))
    assert_over_limit(make(1))


def numbered(kind, first, count, rest=b""):
    """Records of rising ids from first, a multiple of count, each in a varint of four bytes."""
    record = varints(TYPES[kind]) + text(bytes(4) + rest)
    data = bytearray(record * count)
    for place in range(4):
        repeat, more = min(128**place, count), 0x80 * (place < 3)
        digits = [(first >> 7 * place) + n & 0x7F for n in range(min(128, count // repeat))]
        cycle = b"".join(bytes([digit | more]) * repeat for digit in digits)
        data[2 + place :: len(record)] = cycle * (count // len(cycle))
    return bytes(data)


@pytest.mark.parametrize("kind", ["process", "thread", "module", "function", "mark"])
@pytest.mark.lengthy
def test_things_of_one_kind_are_limited(kind):
    """The first fault is in the chunk with the one too many, so all before that are allowed.

    A mark takes the number for its time. Threads are in process 1.
    """
    file, rest = Forge(), varints(0, 1) if kind == "thread" else b""
    if kind == "thread":
        file.records([make_record("process", id=1)])
    for first in range(0, MOST, CHUNK):
        data, skipped = numbered(kind, first, CHUNK, rest), first == 0
        file.items(RECORDS, data[skipped * len(data) // CHUNK :], CHUNK - skipped)
    file.items(RECORDS, numbered(kind, MOST, 1, rest), 1)
    offset = len(file.data)
    file.items(RECORDS, numbered(kind, MOST + 1, 1, rest), 1)
    PATH.write_bytes(file.data)
    fault = first_fault()
    assert fault.endswith("[limit]") and f"offset {offset}:" in fault


def many_of(kind, count):
    file, rest = Forge(), varints(0, 1) if kind == "thread" else b""
    for first in range(0, count, CHUNK):
        data, skipped = numbered(kind, first, CHUNK, rest), first == 0
        file.items(RECORDS, data[skipped * len(data) // CHUNK :], CHUNK - skipped)
    return file.data


def many_long_names():
    file = Forge()
    for first in range(1, 400, 20):
        names = {n: str(n).encode().ljust(MIB, b"x") for n in range(first, first + 20)}
        records = [make_record("name", process=n, text=name) for n, name in names.items()]
        file.records(records, codec=DEFLATE)
    return file.data


@pytest.mark.parametrize(
    "kind, command, limit",
    [
        ("process", "vsperfreport", "-v"),
        ("thread", "vsperfreport /summary:all", "-d"),
        ("module", "vsperfreport", "-v"),
        ("function", "vsperfreport", "-v"),
        ("mark", "vsperfreport /bymark", "-v"),
        ("name", "vsperfreport", "-v"),
        ("thread", "vsptool info", "-v"),
        ("function", "vsptool recover", "-v"),
    ],
)
def test_more_definitions_than_memory_holds_are_refused_with_its_limit(kind, command, limit):
    PATH.write_bytes(many_long_names() if kind == "name" else many_of(kind, 4 * CHUNK))
    done = capped("sh", "-c", f"ulimit {limit} 200000; {command} {PATH}")
    assert done.returncode == 2 and f"(ulimit {limit}) leaves" in done.stderr


def recursion(depth, names=(b"f",)):
    file = begin(names=names)
    move(file, 1, 0, depth)
    move(file, 1, depth, 0)
    return file


def test_a_report_has_nodes_in_proportion_to_the_file():
    size = 50_000
    most = (3 << 19) + 4 * size
    # This limit protects the report and is no rule of the format, so it need not be sharp.
    for depth, status in ((most, 0), (most + most // 10, 2)):
        file = recursion(depth)
        file.copies()
        file.index()
        file.chunk(99, length=size - len(file.data) - 32 - 48)
        assert len(file.end()) == size
        assert_valid(file.data)
        done = capped("vsperfreport", PATH)
        assert done.returncode == status, done.stderr
    assert "call tree is over the limit" in done.stderr


def one_deep_stack():
    return recursion(MOST).end()


def deep_stacks_left_open():
    file = begin(threads=32)
    for thread in range(1, 33):
        move(file, thread, 0, CHUNK)
    return file.data


def deep_stacks_in_turn():
    file = begin(threads=16)
    for thread in range(1, 17):
        move(file, thread, 0, CHUNK)
        move(file, thread, CHUNK, 0)
    return file.end()


def deep_keys_in_many_threads():
    """Each thread's earlier chunks seem lost, which leaves a reader only the key to go by."""
    file = begin(threads=4)
    for thread in range(1, 5):
        file.events(thread, EXIT, b"\1", count=1, duration=1, cpu=1, ordinal=1, depth=MOST,
                    stack=b"\1" * MOST, codec=DEFLATE)  # fmt: skip
    return file.end()


def deep_keys_that_disagree():
    file = begin(names=(b"f", b"g"))
    for n in range(64):
        file.events(1, EXIT, b"\1", count=1, duration=1, cpu=1, ordinal=2 * n + 1, depth=CHUNK,
                    stack=varints(1 + n % 2) * CHUNK, codec=DEFLATE)  # fmt: skip
    return file.end()


def deep_keys_that_agree():
    file = begin()
    move(file, 1, 0, CHUNK)
    for _ in range(64):
        file.events(1, STALL, b"\1\0", count=1, duration=1, cpu=1, depth=CHUNK,
                    stack=b"\1" * CHUNK, codec=DEFLATE)  # fmt: skip
    move(file, 1, CHUNK, 0)
    return file.end()


def marks_over_stacks(threads, depth, marks, kinds):
    file = begin(threads=threads)
    records = (make_record("mark", time=depth + n, marker=1 + n % kinds) for n in range(marks))
    file.records(records, codec=DEFLATE)
    for thread in range(1, threads + 1):
        move(file, thread, 0, depth)
        file.events(thread, STALL, varints(marks, 0), count=1, duration=marks, cpu=marks,
                    depth=depth, key=0)  # fmt: skip
        move(file, thread, depth, 0)
    return file.end()


def like_marks_over_a_deep_stack():
    return marks_over_stacks(1, 200_000, 50_000, 2)


def unlike_marks_over_a_deep_stack():
    return marks_over_stacks(1, 200_000, 20_000, 20_000)


def unlike_marks_over_many_threads():
    return marks_over_stacks(700, 1, 15_000, 15_000)


def huge_names():
    parts = (b"<", b">", b"(", b")", b"[abi:", b"::", b"a<b>", b"operator<", b"\xff")
    file = begin(names=[part * (MIB // len(part)) for part in parts])
    count = len(parts)
    codes = varints(*range(ENTER + 1, ENTER + 1 + count)) + EXIT * count
    file.events(1, codes, b"\x64" * 2 * count, count=2 * count, duration=200 * count, calls=count,
                cpu=200 * count - 100)  # fmt: skip
    return file.end()


def a_huge_name_in_every_row():
    return recursion(100_000, names=[b"x" * MIB]).end()


def huge_ids_after_lost_records():
    file = Forge()
    file.records([make_record("process", id=1)], payload_crc=1)
    records = [make_record(kind, id=MOST) for kind in ("process", "module")]
    records += [make_record("thread", id=MOST, process=MOST)]
    records += [make_record("function", id=MOST, module=MOST)]
    file.records(records, ordinal=4 * MOST)
    file.events(MOST, varints(ENTER + MOST, 0), b"\0\1", count=2, duration=1, calls=1, cpu=1)
    return file.end(copies=False)


def huge_ids_with_nothing_defined():
    file = Forge()
    for number in (MOST, MOST - 1, 2**32 - 1, 2**63):
        codes = varints(ENTER + number, 0)
        file.events(number, codes, b"\0\1", count=2, duration=1, calls=1, cpu=1)
    return file.end()


def many_copies():
    file = Forge()
    file.records([make_record("process", id=1)], payload_crc=1)
    data = varints(TYPES["mark"]) + text(varints(0, 1) + text(b"m" * 240))
    for n in range(64):
        ordinal = (0, 4096 * n, 2**40 + 4096 * n)[n % 3]
        file.items(COPIES, data * 4096, 4096, codec=DEFLATE, ordinal=ordinal)
    return file.end()


def false_chunk_headers():
    return begin().data + FRAME.pack(SYNC, EVENTS, 1, 1, 256, 128 * MIB, 0, 0) * 8000


COMMANDS = {
    "plain": "vsperfreport",
    "xml": "vsperfreport /summary /xml /output:-",
    "bymark": "vsperfreport /bymark",
    "calltrace": "vsperfreport /calltrace /output:-",
    "validate": "vsptool validate",
    "recover": "vsptool recover /output:r.vsp",
    "dump": "vsptool dump",
}
EVERY = " ".join(COMMANDS)

# A file that takes seconds at best goes only to the commands that it is aimed at.
GREEDY = {
    one_deep_stack: "xml",
    deep_stacks_left_open: "calltrace validate",
    deep_stacks_in_turn: "xml",
    deep_keys_in_many_threads: "xml recover dump",
    deep_keys_that_disagree: "plain validate",
    deep_keys_that_agree: "plain",
    like_marks_over_a_deep_stack: "plain calltrace validate recover dump",
    unlike_marks_over_a_deep_stack: "bymark",
    unlike_marks_over_many_threads: EVERY,
    huge_names: "plain calltrace validate recover dump",
    a_huge_name_in_every_row: "plain",
    huge_ids_after_lost_records: EVERY,
    huge_ids_with_nothing_defined: EVERY,
    many_copies: EVERY,
    false_chunk_headers: EVERY,
}


@functools.cache
def made(make):
    return make()


@pytest.mark.parametrize(
    "make, command", [(make, word) for make, words in GREEDY.items() for word in words.split()]
)
@pytest.mark.lengthy
def test_a_small_file_costs_little(make, command):
    assert PATH.write_bytes(made(make)) < 300_000
    done = capped(*COMMANDS[command].split(), PATH, stdout=subprocess.DEVNULL)
    assert done.returncode in ((0, 1) if command == "validate" else (0, 2, 3))
    assert done.returncode != 2 or "limit" in done.stderr
