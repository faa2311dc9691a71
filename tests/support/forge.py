r"""Writes .vsp files from docs/format.md alone, and breaks its rules on request.

    python3 -m tests.support.forge DIRECTORY FILE.txt...

makes DIRECTORY/FILE.vsp of each. The input is the specification's text form, taken literally:
nothing is checked, chunks are cut only where the text says, and a file with no `end` is left
unfinished. These lines are added to it:

    records             begins a new chunk of records
    copies              the copies go here: of the records that follow, or else of all so far
    index               the index goes here: of the `raw` lines that follow, or else the true one
    raw bytes=          stands for one record or index entry
    raw codes= times=   stands for one event, which changes no total but the count
    bytes HEX           goes into the file, between chunks
    cut N               takes the last N bytes off the file

So are overrides, each of which replaces what would have been worked out:

    on `vsp`            magic, needs (the least version), crc
    on `end`            offset; copies=0 or index=0 leaves that part out
    on `events`         any field of the summary, step, stack (ids, with commas)
    on other blocks     ordinal, count (on `records`, `copies` and `index`)
    for a block         codec, size, stored, stored-size. On `events`, codec is for every block,
                        and the others are for the codes.
    for any chunk       sync, flags, sequence, crc, payload-crc, session (the one in its CRC),
                        summary, summary-extra (appended), payload, payload-extra (appended), and
                        length, to which the payload is padded, in place of what the limits need

In hexadecimal, `01+00*300` is one byte and then 300 zeros. Files too large for text are built with
the class Forge, whose methods take the same overrides with `_` for `-`.
"""

import re
import struct
import sys
import zlib
from collections import Counter, defaultdict, namedtuple
from pathlib import Path

from .second_reader import (
    COPIES,
    CRITICAL,
    END,
    ENTER,
    EVENT_NAMES,
    EVENTS,
    FORMS,
    FRAME,
    HEADER,
    INDEX,
    MAGIC,
    MAX_EXPANSION,
    NAMES,
    RECORDS,
    SYNC,
    Event,
    Record,
    Summary,
)

STORED, DEFLATE = 0, 1
TYPES = {name: number for number, name in NAMES.items()}
WORDS = {
    "source": ("none", "hooks", "tokens", "binary", "dotnet", "mono", "python"),
    "ending": ("unknown", "exited", "killed", "running"),
    "state": ("probed", "skipped", "unprobed", "counted", "sampled", "inlined"),
    "origin": ("program", "program-at", "command", "timer"),
    "kind": ("warning", "loss", "marks-reserved", "marks-off"),
    "measure": ("none", "allocated", "peak", "leaked", "lock-wait", "lock-held", "idle-wait",
                "counted"),
}  # fmt: skip
SUBJECT_KINDS = ("mutex", "rwlock", "semaphore", "condition", "counter")
HEXADECIMAL = {
    *("magic", "session", "boot", "build-id", "extra", "bytes", "codes", "times", "stored"),
    *("sync", "summary", "summary-extra", "payload", "payload-extra"),
}
SECTIONS = ("vsp", "records", "events", "copies", "index", "chunk", "end", "bytes", "cut")
ESCAPES = ("sample", "calls", "ready", "measures", "arguments", "result")
TEXT_ESCAPES = ESCAPES[-2:]
TOKEN = re.compile(rb'#.*|(?:([\w-]+)=)?(?:"((?:[^"\\]|\\.)*)"|(\S*))')

Block = namedtuple("Block", "size data")
Line = namedtuple("Line", "words fields")


def varints(*values):
    data = bytearray()
    for value in values:
        while value >= 0x80:
            data.append(value & 0x7F | 0x80)
            value >>= 7
        data.append(value)
    return bytes(data)


def text(data):
    return varints(len(data)) + data


def block(data, codec=STORED, size=None, stored=None, stored_size=None):
    if stored is None and codec == DEFLATE:
        stream = zlib.compressobj(wbits=-zlib.MAX_WBITS)
        stored = stream.compress(data) + stream.flush()
    stored = data if stored is None else stored
    size = len(data) if size is None else size
    stored_size = len(stored) if stored_size is None else stored_size
    return Block(len(data), varints(codec, size, stored_size) + stored)


def make_record(name, /, extra=b"", **given):
    if name == "record":
        return Record(given["type"], {}, extra)
    fields = {
        key: given.pop(key.replace("-", "_"), b"" if form == "text" else 0)
        for key, form in FORMS[name].items()
    }
    if given:
        raise ValueError(f"a {name} has no {', '.join(given)}")
    return Record(TYPES[name], fields, extra)


def encode_record(record):
    if not isinstance(record, Record):
        return record
    data = b""
    for key, value in record.fields.items():
        form = FORMS[NAMES[record.type]][key]
        if form == "signed":
            value = (value << 1) ^ (value >> 63)
        data += text(value) if form == "text" else varints(value)
    return varints(record.type) + text(data + record.extra)


def take(options, *keys):
    return {key: options.pop(key) for key in keys if key in options}


class Forge:
    """A file in the making, in data. It keeps ordinals, starts, copies and the index right."""

    def __init__(self, magic=MAGIC, version=1, needs=1, content=0, session=bytes(range(16)),
                 boot=bytes(16), origin=0, crc=None):  # fmt: skip
        head = HEADER.pack(magic, version, needs, content, session, boot, origin, 0, 0)[:-4]
        self.data = bytearray(head + struct.pack("<I", zlib.crc32(head) if crc is None else crc))
        self.session, self.is_trace = session, content != 1
        self.sequence, self.trailer_at = 0, None
        self.totals, self.originals, self.entries = Counter(), [], []
        self.ordinals, self.times = Counter(), Counter()

    def chunk(self, type, summary=b"", payload=b"", *, summary_extra=b"", payload_extra=b"",
              length=0, sync=SYNC, flags=None, sequence=None, payload_crc=None, session=None,
              crc=None):  # fmt: skip
        summary += summary_extra
        payload = (payload + payload_extra).ljust(length, b"\0")
        if flags is None:
            flags = CRITICAL if type in (RECORDS, EVENTS, END) else 0
        if sequence is not None:
            self.sequence = sequence
        if payload_crc is None:
            payload_crc = zlib.crc32(payload)
        sizes = len(summary), len(payload)
        head = FRAME.pack(sync, type, flags, self.sequence, *sizes, payload_crc, 0)[:-4]
        if crc is None:
            crc = zlib.crc32((session or self.session) + head + summary)

        if type == EVENTS:
            self.entries.append(varints(len(self.data)) + text(summary))
        elif type in (COPIES, INDEX, END):
            self.trailer_at = self.trailer_at or len(self.data)
        self.sequence += 1
        self.data += head + struct.pack("<I", crc) + summary
        self.data += payload

    def items(self, type, data, items, **options):
        """A chunk of records, copies or index entries: so many, encoded in data."""
        if type == RECORDS:
            self.originals.append((data, items, options.get("codec", STORED)))
        summary = varints(options.pop("ordinal", self.totals[type]), options.pop("count", items))
        packed = block(data, **take(options, "codec", "size", "stored", "stored_size"))
        length = max(items, -(-packed.size // MAX_EXPANSION))
        self.totals[type] += items
        self.chunk(
            type, **{"summary": summary, "payload": packed.data, "length": length, **options}
        )

    def records(self, records, **options):
        """Each is a Record, or its bytes."""
        encoded = []
        for record in records:
            encoded.append(encode_record(record))
            if isinstance(record, Record) and record.type == TYPES["thread"] and record.fields:
                self.times.setdefault(record.fields["id"], record.fields["time"])
        self.items(RECORDS, b"".join(encoded), len(encoded), **options)

    def events(self, thread, codes, times, *, stack=b"", step=1, codec=STORED, **options):
        """codes, times and stack are encoded already. Totals that are not given are 0."""
        known = {"thread": thread, "ordinal": self.ordinals[thread], "start": self.times[thread]}
        fields = {**dict.fromkeys(Summary._fields, 0), "key": 1, **known}
        summary = Summary(**{**fields, **take(options, *Summary._fields)})
        blocks = [block(stack, codec)] if summary.key else []
        blocks.append(block(codes, codec, **take(options, "size", "stored", "stored_size")))
        blocks.append(block(times, codec))
        payload = varints(step) + b"".join(each.data for each in blocks)
        length = -(-sum(each.size for each in blocks) // MAX_EXPANSION)
        self.ordinals[thread] += 1
        self.times[thread] = summary.start + summary.duration
        self.chunk(
            EVENTS,
            **{"summary": varints(*summary), "payload": payload, "length": length, **options},
        )

    def copies(self, **options):
        for data, items, codec in self.originals:
            self.items(COPIES, data, items, **{"codec": codec, **options})

    def index(self, **options):
        self.items(INDEX, b"".join(self.entries), len(self.entries), **options)

    def end(self, time=None, copies=True, index=True, offset=None, **options):
        """Also writes the copies and the index, unless they are there. Returns the file."""
        if copies and self.is_trace and COPIES not in self.totals:
            self.copies()
        if index and self.entries and INDEX not in self.totals:
            self.index()
        offset = (self.trailer_at or len(self.data)) if offset is None else offset
        time = max(self.times.values(), default=0) if time is None else time
        self.chunk(END, **{"summary": struct.pack("<QQ", offset, time), **options})
        return self.data


def from_hexadecimal(word):
    parts = (part.partition("*") for part in word.split("+"))
    return b"".join(bytes.fromhex(digits) * int(times or 1) for digits, _, times in parts)


def parse_value(head, key, value):
    if key in HEXADECIMAL:
        return from_hexadecimal(value.decode())
    if FORMS.get(head, {}).get(key) == "text" and key != "frames":
        return value
    word = value.decode()
    if head == "subject" and word in SUBJECT_KINDS:
        return SUBJECT_KINDS.index(word)
    if key in ("stack", "frames"):
        return varints(*(int(each) for each in word.split(",") if each))
    return WORDS[key].index(word) if word in WORDS.get(key, ()) else int(word, 0)


def parse(source):
    """The lines of a text that are not empty, with `_` for `-` in the names of their fields."""
    for row in source.encode(errors="surrogateescape").split(b"\n"):
        words, fields = [], {}
        for token in TOKEN.finditer(row):
            key, quoted, bare = token.groups(b"")
            value = bare or quoted.decode("unicode_escape").encode("latin-1")
            if key:
                fields[key.decode().replace("-", "_")] = parse_value(words[0], key.decode(), value)
            elif len(words) > 1 and words[1] in TEXT_ESCAPES and (bare or token[2] is not None):
                words.append(value)
            elif value:
                words.append(value.decode())
        if words:
            yield Line(words, fields)


def is_record(line):
    return line.words[0] in (*TYPES, "record")


def item_of(line):
    return make_record(line.words[0], **line.fields) if is_record(line) else line.fields["bytes"]


def event_of(line):
    time, name, *rest = line.words
    if name == "escape":
        return Event(int(time, 0), name, from_hexadecimal("".join(rest)))
    if name in TEXT_ESCAPES:
        data = varints(1 + ESCAPES.index(name)) + b"".join(map(text, rest))
        return Event(int(time, 0), "escape", data)
    if name in ESCAPES:
        words = re.split("[ ,>:]", " ".join(rest))
        numbers = [parse_value(name, "measure", word.encode()) for word in words]
        if name == "sample":
            numbers[2] = 2 * numbers[2] if numbers[2] >= 0 else -2 * numbers[2] - 1
        return Event(int(time, 0), "escape", varints(1 + ESCAPES.index(name), *numbers))
    return Event(int(time, 0), name, int(rest[0], 0) if rest else None)


def sections(source):
    """Pairs of a line that begins a part of the file, and the lines that belong to that part."""
    found = []
    for line in parse(source):
        if line.words[0] in SECTIONS:
            found.append((line, []))
        elif is_record(line) and found[-1][0].words[0] not in ("records", "copies"):
            found.append((Line(["records"], {}), [line]))
        else:
            found[-1][1].append(line)
    return found


def write_events(file, stack, lines, /, thread, step=1, **overrides):
    """stack is the thread's open functions, and is brought up to date."""
    start = now = overrides.get("start", file.times[thread])
    worked_out = {"count": len(lines), "depth": len(stack), "stack": varints(*stack)}
    codes, times, calls, cpu = bytearray(), bytearray(), 0, 0
    for line in lines:
        if line.words[0] == "raw":
            codes += line.fields.get("codes", b"")
            times += line.fields.get("times", b"")
            continue
        time, name, argument = event_of(line)
        steps, remainder = divmod(time - now, step)
        if steps < 0 or remainder:
            raise ValueError(f"no whole number of steps leads from {now} to {time}")
        cpu += time - now if stack else 0
        now = time
        codes += varints(ENTER + argument if name == "enter" else EVENT_NAMES.index(name))
        times += varints(steps)
        if name in ("enter", "resume"):
            codes += varints(argument) if name == "resume" else b""
            calls += name == "enter"
            stack.append(argument)
        elif name in ("offcpu", "stall"):
            times += varints(argument)
            cpu -= argument if stack else 0
        elif name == "escape":
            codes += text(argument)
        else:
            del stack[-1:]
    worked_out.update(duration=now - start, calls=calls, cpu=max(cpu, 0))
    file.events(thread, bytes(codes), bytes(times), step=step, **{**worked_out, **overrides})


def forge(source):
    """The bytes of the file that a text describes."""
    (first, _), *rest = sections(source)
    file, stacks = Forge(**first.fields), defaultdict(list)
    for ((head, *arguments), options), lines in rest:
        if head == "events":
            write_events(file, stacks[options["thread"]], lines, **options)
        elif head == "records":
            file.records(map(item_of, lines), **options)
        elif lines:
            data = b"".join(encode_record(item_of(line)) for line in lines)
            file.items({"copies": COPIES, "index": INDEX}[head], data, len(lines), **options)
        elif head == "bytes":
            file.data += from_hexadecimal(arguments[0])
        elif head == "cut":
            del file.data[-int(arguments[0]) :]
        else:
            getattr(file, head)(**options)
    return bytes(file.data)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit("usage: python3 -m tests.support.forge DIRECTORY FILE.txt...")
    directory = Path(sys.argv[1])
    directory.mkdir(parents=True, exist_ok=True)
    for path in map(Path, sys.argv[2:]):
        (directory / f"{path.stem}.vsp").write_bytes(forge(path.read_text(encoding="utf-8")))
