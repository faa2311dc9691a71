"""Takes a trace file apart into its chunks, puts it together again, and damages it."""

import struct
import zlib
from pathlib import Path

RECORDS, EVENTS, COPY, INDEX, END = 1, 2, 3, 4, 5


def read_chunks(path):
    """The header, and each chunk's [type, flags, summary, payload], as docs/format.md says."""
    data, chunks, at = Path(path).read_bytes(), [], 64
    while at < len(data):
        _, kind, flags, _, summary, payload = struct.unpack_from("<4sHHQII", data, at)
        at += 32 + summary + payload
        chunks.append(
            [kind, flags, data[at - payload - summary : at - payload], data[at - payload : at]]
        )
    return data[:64], chunks


def write_chunks(path, header, chunks):
    data = header[:60] + struct.pack("<I", zlib.crc32(header[:60]))
    for sequence, (kind, flags, summary, payload) in enumerate(chunks):
        fields = (
            b"\xc3VSC",
            kind,
            flags,
            sequence,
            len(summary),
            len(payload),
            zlib.crc32(payload),
        )
        head = struct.pack("<4sHHQIII", *fields)
        crc = zlib.crc32(header[16:32] + head + summary)
        data += head + struct.pack("<I", crc) + summary + payload
    Path(path).write_bytes(data)


def damage(path, index, offset):
    header, chunks = read_chunks(path)
    data = bytearray(path.read_bytes())
    data[len(header) + sum(32 + len(c[2]) + len(c[3]) for c in chunks[:index]) + offset] ^= 0xFF
    path.write_bytes(data)
