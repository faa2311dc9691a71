"""A reader of .vsp files that follows docs/format.md and shares nothing with libvsp.

It stops at the first rule that a file breaks, and repairs nothing. As a script, it prints a
verdict on each file that is named.
"""

import struct
import sys
import zlib
from collections import Counter, namedtuple
from dataclasses import dataclass, field
from pathlib import Path

MAGIC, SYNC = b"\x89VSP\r\n\x1a\n", b"\xc3VSC"
HEADER, FRAME = struct.Struct("<8sHHI16s16sQII"), struct.Struct("<4sHHQIIII")
RECORDS, EVENTS, COPIES, INDEX, END = 1, 2, 3, 4, 5
CRITICAL = 1
UNSUPPORTED = ("version", "critical", "codec")

MAX_SUMMARY_BYTES, MAX_PAYLOAD_BYTES, MAX_BLOCK_BYTES = 256, 128 << 20, 64 << 20
MAX_TEXT_BYTES, MAX_EXTRA_BYTES = 1 << 20, 16 << 20
MAX_EXPANSION, MAX_COUNT, MAX_DEPTH, MAX_IDS = 256, 1 << 20, 1 << 24, 1 << 24
MAX_TIME_NS, MAX_STEP_NS, MAX_SPAN_NS = 1 << 60, 1000, 10**9

# A field is a varint, or has its form after a colon: text, signed, time, or the kind that it names.
LAYOUTS = {
    1: "property key:text value:text",
    2: "clock time:time monotonic realtime",
    3: "calibration time:time source inner outer error",
    4: "process id time:time pid parent:process path:text command:text",
    5: "process-end process:process time:time ending code cpu peak",
    6: "thread id time:time process:process tid kernel-name:text",
    7: "thread-end thread:thread time:time unwound",
    8: "module id path:text build-id:text source functions selected",
    9: "function id module:module address source name:text symbol:text file:text line state"
    " since:time reason:text",
    10: "alias function:function name:text",
    11: "mark time:time marker:signed text:text thread:thread origin external:signed",
    12: "name process:process thread:thread text:text",
    13: "control time:time process:process thread:thread on",
    14: "notice time:time kind process:process count text:text",
    15: "view raw justmycode bymark scope startmark:text endmark:text start end duration spans"
    " left-open overlaps",
    16: "piece from to count duration",
    17: "root thread:thread piece",
    18: "node level function:function calls elapsed offcpu stall probes error whole"
    " least-inclusive least-exclusive least-cpu-inclusive least-cpu-exclusive"
    " range-inclusive range-exclusive range-cpu-inclusive range-cpu-exclusive",
    19: "bin function:function bucket count",
    20: "total thread:thread piece root:thread calls elapsed cpu overhead error stall top:function"
    " samples sampled ready",
    21: "line function:function address file:text line inlined:text own-file:text own-line",
    22: "tally kind function:function other:function offset:signed count amount measure"
    " subject:subject",
    23: "subject id kind name:text file:text line",
    24: "charge time:time thread:thread measure subject:subject count amount frames:text",
}
NAMES = {number: layout.split()[0] for number, layout in LAYOUTS.items()}
FORMS = {
    NAMES[number]: dict(word.partition(":")[::2] for word in layout.split()[1:])
    for number, layout in LAYOUTS.items()
}
NUMBERED = ("process", "thread", "module", "function", "subject")
EVENT_NAMES = ("exit", "leave", "resume", "offcpu", "stall", "escape", "enter")
ENTER = EVENT_NAMES.index("enter")
SAMPLE, CALLS, READY, MEASURES, ARGUMENTS, RESULT = range(1, 7)

Header = namedtuple("Header", "magic version needs content session boot origin zero crc")
Summary = namedtuple("Summary", "ordinal count thread start duration calls cpu depth key")
Record = namedtuple("Record", "type fields extra")
Event = namedtuple("Event", "time name argument")


class Broken(Exception):
    def __init__(self, rule):
        super().__init__(rule)
        self.rule = rule


def need(condition, rule):
    if not condition:
        raise Broken(rule)


class Cursor:
    """Reads bytes in order. To run out of them breaks the given rule."""

    def __init__(self, data, rule):
        self.data, self.rule, self.at = data, rule, 0

    def left(self):
        return len(self.data) - self.at

    def take(self, size):
        need(size <= self.left(), self.rule)
        self.at += size
        return self.data[self.at - size : self.at]

    def varint(self):
        value = 0
        for shift in range(0, 64, 7):
            (byte,) = self.take(1)
            value |= (byte & 0x7F) << shift
            if byte < 0x80:
                break
        need(byte < 0x80 and value < 1 << 64, self.rule)
        return value

    def text(self, most=None):
        text = self.take(self.varint())
        need(most is None or len(text) <= most, "limit")
        return text


class Payload(Cursor):
    def __init__(self, data):
        super().__init__(data, "block")
        self.allowance = MAX_EXPANSION * len(data)

    def block(self, rule):
        codec, size, stored = self.varint(), self.varint(), self.text()
        need(codec in (0, 1), "codec")
        self.allowance -= size
        need(size <= MAX_BLOCK_BYTES and self.allowance >= 0, "limit")
        if codec == 1:
            stream = zlib.decompressobj(-zlib.MAX_WBITS)
            try:
                stored = stream.decompress(stored, size + 1)
            except zlib.error:
                raise Broken("block") from None
            need(stream.eof and not stream.unused_data, "block")
        need(len(stored) == size, "block")
        return Cursor(stored, rule)


def decode_record(number, data):
    cursor, fields = Cursor(data, "record"), {}
    for name, form in FORMS.get(NAMES.get(number), {}).items():
        if form == "text":
            value = cursor.text(MAX_TEXT_BYTES) if cursor.left() else b""
        else:
            value = cursor.varint() if cursor.left() else 0
        need(form != "time" or value <= MAX_TIME_NS, "limit")
        fields[name] = (value >> 1) ^ -(value & 1) if form == "signed" else value
    need(cursor.left() <= MAX_EXTRA_BYTES, "limit")
    return Record(number, fields, cursor.take(cursor.left()))


def all_of(cursor, read):
    items = []
    while cursor.left():
        items.append(read(cursor))
    return items


def subjects_in_escape(data):
    """Checks the form of measures, arguments and results."""
    cursor = Cursor(data, "event")
    try:
        kind = cursor.varint()
    except Broken:
        return []
    if kind in (ARGUMENTS, RESULT):
        texts = all_of(cursor, Cursor.text)
        need(len(texts) % 2 == 0 if kind == ARGUMENTS else len(texts) <= 1, "event")
    numbers = all_of(cursor, Cursor.varint) if kind == MEASURES else []
    need(len(numbers) % 4 == 0 and max(numbers[1::4], default=0) <= MAX_IDS, "event")
    return numbers[1::4]


def functions_in_escape(data):
    """Checks the form of an escape of a known kind. Any other names no function."""
    cursor, numbers = Cursor(data, "event"), []
    try:
        kind = cursor.varint()
    except Broken:
        return []
    while kind in (SAMPLE, CALLS, READY) and cursor.left():
        numbers.append(cursor.varint())
    if not numbers:
        return []
    if kind == CALLS:
        need(len(numbers) % 3 == 0, "event")
        optional, required = numbers[::3], numbers[1::3]
    else:
        need(len(numbers) >= 3 if kind == SAMPLE else len(numbers) == 1, "event")
        need(numbers[0] <= MAX_TIME_NS, "event")
        optional, required = numbers[1:2], numbers[3:]
    need(all(required) and max(optional + required, default=0) <= MAX_IDS, "event")
    return optional + required


@dataclass
class Thread:
    process: int
    time: int
    chunks: int = 0
    ended: bool = False
    stack: list = field(default_factory=list)


class Reader:
    """Decodes a whole file into header, records, events by thread and end_time, or is Broken."""

    def __init__(self, data):
        self.records, self.events, self.end_time = [], {}, None
        self.counts, self.threads, self.latest = Counter(), {}, 0
        self.items = {RECORDS: [], COPIES: [], INDEX: []}
        self.entries, self.trailer_at = [], None
        file, sequence = Cursor(data, "end"), 0
        self.read_header(file)
        while self.end_time is None:
            self.read_chunk(file, sequence)
            sequence += 1
        need(not file.left(), "end")

    def read_header(self, file):
        need(file.data.startswith(MAGIC), "magic")
        self.header = Header(*HEADER.unpack(file.take(HEADER.size)))
        need(self.header.crc == zlib.crc32(file.data[: HEADER.size - 4]), "header-crc")
        need(self.header.needs <= 1 and self.header.content <= 1, "version")

    def read_chunk(self, file, sequence):
        offset, frame = file.at, file.take(FRAME.size)
        sync, kind, flags, number, summary_size, size, payload_crc, crc = FRAME.unpack(frame)
        need(sync == SYNC and summary_size <= MAX_SUMMARY_BYTES, "chunk-crc")
        summary = file.take(summary_size)
        need(crc == zlib.crc32(self.header.session + frame[:-4] + summary), "chunk-crc")
        need(number == sequence, "sequence")
        need(size <= MAX_PAYLOAD_BYTES, "limit")
        payload = file.take(size)
        need(payload_crc == zlib.crc32(payload), "payload-crc")

        if kind in (COPIES, INDEX, END):
            self.trailer_at = self.trailer_at or offset
        elif kind in (RECORDS, EVENTS):
            need(not self.trailer_at, "index")

        if kind == EVENTS:
            self.entries.append((offset, summary))
            self.read_events(Cursor(summary, "summary"), Payload(payload))
        elif kind in self.items:
            self.read_items(kind, Cursor(summary, "summary"), Payload(payload))
        elif kind == END:
            self.read_end(summary)
        else:
            need(not flags & CRITICAL, "critical")

    def read_items(self, kind, summary, payload):
        """Records, their copies and index entries are all a varint and a text."""
        ordinal, count = summary.varint(), summary.varint()
        need(count <= min(MAX_COUNT, len(payload.data)), "limit")
        need(ordinal == len(self.items[kind]), "ordinal")
        block = payload.block("index" if kind == INDEX else "record")
        for _ in range(count):
            need(block.left(), "totals")
            item = block.varint(), block.text()
            self.items[kind].append(item)
            if kind == RECORDS:
                self.add_record(decode_record(*item))
        need(not block.left(), "totals")

    def add_record(self, record):
        self.records.append(record)
        name, fields = NAMES.get(record.type), record.fields
        for key, form in FORMS.get(name, {}).items():
            if form in NUMBERED:
                need(fields[key] <= self.counts[form], "id-defined")
            elif form == "time":
                self.latest = max(self.latest, fields[key])
        if name in NUMBERED:
            need(1 <= fields["id"] <= self.counts[name] + 1, "id-order")
            self.counts[name] = max(self.counts[name], fields["id"])
        elif name == "mark":
            self.counts[name] += 1
        need(self.counts[name] <= MAX_IDS, "limit")

        if name == "thread":
            first = Thread(fields["process"], fields["time"])
            thread = self.threads.setdefault(fields["id"], first)
            need(thread.process == fields["process"], "thread-life")
        elif name == "charge":
            frames = all_of(Cursor(fields["frames"], "record"), Cursor.varint)
            need(all(0 < frame <= MAX_IDS for frame in frames), "record")
            need(
                fields["thread"] and max(frames, default=0) <= self.counts["function"], "id-defined"
            )
        elif name == "thread-end":
            thread = self.living_thread(fields["thread"])
            need(fields["time"] >= thread.time, "time-order")
            need(not thread.stack, "balance")
            thread.ended = True

    def living_thread(self, number):
        need(number in self.threads, "id-defined")
        need(not self.threads[number].ended, "thread-life")
        return self.threads[number]

    def read_events(self, cursor, payload):
        summary = Summary(*(cursor.varint() for _ in Summary._fields))
        need(summary.key <= 1 and self.header.content == 0, "summary")
        need(summary.count <= MAX_COUNT and summary.depth <= MAX_DEPTH, "limit")
        need(summary.start + summary.duration <= MAX_TIME_NS, "limit")
        thread = self.living_thread(summary.thread)
        need(summary.ordinal == thread.chunks, "ordinal")
        need(summary.start == thread.time, "time-order")
        need(summary.depth == len(thread.stack) and (summary.key or thread.stack), "key")

        step = payload.varint()
        need(step <= MAX_STEP_NS, "limit")
        if summary.key:
            block, stack = payload.block("key"), []
            while block.left():
                stack.append(block.varint())
            need(stack == thread.stack, "key")
        codes, times = payload.block("event"), payload.block("event")

        events, cpu = [], 0
        for _ in range(summary.count):
            need(codes.left() or times.left(), "totals")
            interval = step * times.varint()
            event = self.decode_event(thread.time + interval, codes, times)
            amount = event.argument if event.name in ("offcpu", "stall") else 0
            need(amount <= interval, "amount")
            cpu += interval - amount if thread.stack else 0
            self.follow(thread, event)
            events.append(event)

        need(not codes.left() and not times.left(), "totals")
        calls = sum(event.name == "enter" for event in events)
        found = (thread.time - summary.start, calls, cpu)
        need(found == (summary.duration, summary.calls, summary.cpu), "totals")
        need(not events or events[-1].time - events[0].time <= MAX_SPAN_NS, "span")
        need(sum(len(each.stack) for each in self.threads.values()) <= MAX_DEPTH, "limit")
        thread.chunks += 1
        self.latest = max(self.latest, thread.time)
        self.events.setdefault(summary.thread, []).extend(events)

    @staticmethod
    def decode_event(time, codes, times):
        code = codes.varint()
        name = EVENT_NAMES[min(code, ENTER)]
        if name in ("enter", "resume"):
            function = code - ENTER if name == "enter" else codes.varint()
            need(function, "event")
            return Event(time, name, function)
        if name in ("offcpu", "stall"):
            return Event(time, name, times.varint())
        return Event(time, name, codes.text(MAX_TEXT_BYTES) if name == "escape" else None)

    def follow(self, thread, event):
        thread.time = event.time
        if event.name in ("enter", "resume"):
            need(event.argument <= self.counts["function"], "id-defined")
            need(len(thread.stack) < MAX_DEPTH, "limit")
            thread.stack.append(event.argument)
        elif event.name in ("exit", "leave"):
            need(thread.stack, "balance")
            thread.stack.pop()
        elif event.name == "escape":
            highest = max(functions_in_escape(event.argument), default=0)
            need(highest <= self.counts["function"], "id-defined")
            highest = max(subjects_in_escape(event.argument), default=0)
            need(highest <= self.counts["subject"], "id-defined")

    def read_end(self, summary):
        need(len(summary) == 16, "summary")
        trailer_at, self.end_time = struct.unpack("<QQ", summary)
        need(self.end_time <= MAX_TIME_NS, "limit")
        need(self.end_time >= self.latest, "time-order")
        need(not any(thread.stack for thread in self.threads.values()), "balance")
        need(trailer_at == self.trailer_at and self.items[INDEX] == self.entries, "index")
        need(self.items[COPIES] == ([] if self.header.content else self.items[RECORDS]), "index")


def verdict(data):
    """One of ("valid", None), ("bad", rule) and ("unsupported", rule)."""
    try:
        Reader(data)
    except Broken as broken:
        return "unsupported" if broken.rule in UNSUPPORTED else "bad", broken.rule
    return "valid", None


if __name__ == "__main__":
    for path in sys.argv[1:]:
        outcome, rule = verdict(Path(path).read_bytes())
        print(f"{path}: {outcome}" + (f" [{rule}]" if rule else ""))
