"""An input that never ends is refused, with the limit that it has passed."""

import os
from pathlib import Path

import pytest
from support.commands import run
from support.forge import Forge
from support.traces import fixture_trace

pytestmark = pytest.mark.ci_skip_portable

MIB = 1 << 20


def refusal(script):
    before = os.listdir()
    said = run("sh", "-c", script, status=2).stderr
    assert os.listdir() == before
    return said


@pytest.mark.parametrize(
    "script, message",
    [
        ("vsptool assemble /dev/zero", "/dev/zero:1: this is not UTF-8 text"),
        ("vsperfreport /dev/zero", "not a .vsp file"),
        ("vsperfreport server.vsp /diff /baseline:/dev/zero", "not a .vsp file"),
        ("vsperfreport server.vsp /budget:/dev/zero", "limit of 16 MiB"),
        ("vsperfreport server.vsp /summaryfile /slices:/dev/zero", "limit of 16 MiB"),
        ("yes /raw | vsperfreport server.vsp @/dev/stdin", "limit of 16 MiB"),
        ("cat server.vsp /dev/zero | vsperfreport -", "sound chunk for more than the limit of 160"),
        ("(head -c 64 server.vsp; yes) | vsptool info -", "limit of 160 MiB"),
    ],
)
def test_a_device_or_a_pipe_with_no_end(script, message):
    fixture_trace("server")
    assert message in refusal(script)


@pytest.mark.parametrize(
    "source, message",
    [
        (r"tr '\0' x </dev/zero", "-:4: the line is longer than the limit of 257 MiB"),
        ("yes '# nothing'", "without a record or an event for more than the limit of 16 MiB"),
        ("yes 'events thread=1'", "limit of 16 MiB"),
    ],
)
def test_text_with_no_end(source, message):
    start = r"printf 'vsp\nprocess id=1\nthread id=1 process=1\n'"
    assert message in refusal(f"({start}; {source}) | vsptool assemble - /output:out.vsp")


def test_a_long_sound_stream_is_read_to_its_end_or_to_the_limit_on_its_copy():
    file = Forge()
    for size in 100 * MIB, 80 * MIB, 20 * MIB:
        file.chunk(99, length=size)
    Path("in.vsp").write_bytes(file.end())
    assert run("sh", "-c", "cat in.vsp | vsptool validate -").stdout == "-: valid\n"
    said = refusal(f"ulimit -f {3 * MIB // 512}; cat in.vsp | vsperfreport -")
    assert "limit of 3 MiB on a file's size (ulimit -f)" in said
    os.unlink("in.vsp")
