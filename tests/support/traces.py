"""Makes trace files from their text form."""

from pathlib import Path

from .commands import run
from .places import TRACES

# The text form of a trace, up to the point where events can follow.
HEAD = "vsp\nprocess id=1\nthread id=1 process=1\nfunction id=1\n"


def assemble(text, path="in.vsp"):
    run("vsptool", "assemble", "-", f"/output:{path}", input=text.encode())
    return Path(path)


def fixture_trace(name):
    return assemble((TRACES / f"{name}.txt").read_text(), f"{name}.vsp")
