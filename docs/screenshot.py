#!/usr/bin/env python3
"""Draws the README's picture: two real screens of vsperftui, captured with tmux, as one SVG.

With vsperftui on the path, and wordindex.vsp from `make demo` in the current directory:

    python3 ../docs/screenshot.py wordindex.vsp >../docs/browser.svg
"""

import itertools
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from xml.sax.saxutils import escape

COLUMNS = 96
CELL_WIDTH, CELL_HEIGHT, MARGIN = 8, 17, 12
BACKGROUND, FOREGROUND = "#1b1e24", "#d7dae0"
PALETTE = ("#000", "#e06c75", "#98c379", "#e5c07b", "#61afef", "#c678dd", "#56b6c2", FOREGROUND)

# Fonts leave gaps between block characters, so those are drawn as rectangles.
LOWER_EIGHTHS, LEFT_EIGHTHS = "▁▂▃▄▅▆▇█", "▏▎▍▌▋▊▉"


@dataclass(frozen=True)
class Screen:
    rows: int
    rows_drawn: int
    keys: str
    awaited_text: str


SCREENS = (Screen(12, 12, "2 H", "edit_distance"), Screen(24, 11, "8 Down Enter", '"index"'))


@dataclass(frozen=True)
class Style:
    foreground: str = FOREGROUND
    background: str = BACKGROUND
    bold: bool = False
    dim: bool = False
    reverse: bool = False


def capture(trace: str, screen: Screen) -> list[str]:
    """The lines of the screen after its keys, with their colours as escape sequences."""
    with tempfile.TemporaryDirectory() as directory:

        def tmux(*words: str) -> str:
            command = ["tmux", "-u", "-f", "/dev/null", "-S", f"{directory}/socket", *words]
            return subprocess.check_output(command, encoding="utf-8")

        def wait_for(text: str) -> None:
            for _ in range(30):
                time.sleep(1)
                if text in tmux("capture-pane", "-p"):
                    return
            sys.exit(f"screenshot.py: vsperftui never showed {text}; is {trace} the demo's trace?")

        browser = ["env", "-u", "NO_COLOR", "TERM=tmux-256color", "LC_ALL=C.UTF-8", "vsperftui"]
        tmux("new-session", "-d", "-x", str(COLUMNS), "-y", str(screen.rows), *browser, trace)
        try:
            wait_for("whole run")
            tmux("send-keys", *screen.keys.split())
            wait_for(screen.awaited_text)
            return tmux("capture-pane", "-p", "-e", "-N").splitlines()[: screen.rows_drawn]
        finally:
            tmux("kill-server")


def restyle(style: Style, code: int) -> Style:
    """Applies one parameter of an escape sequence. These screens use only the basic ones."""
    if 30 <= code <= 37:
        return replace(style, foreground=PALETTE[code - 30])
    return {
        0: Style(),
        1: replace(style, bold=True),
        2: replace(style, dim=True),
        7: replace(style, reverse=True),
        39: replace(style, foreground=FOREGROUND),
        49: replace(style, background=BACKGROUND),
    }[code]


def runs(lines: list[str]) -> Iterator[tuple[int, int, Style, str]]:
    """The row, column, style and text of each stretch in one style."""
    style = Style()
    for row, line in enumerate(lines):
        column = 0
        for codes, text in re.findall(r"\x1b\[([\d;]+)m|([^\x1b]+)", line):
            for code in re.findall(r"\d+", codes):
                style = restyle(style, int(code))
            if text:
                yield row, column, style, text
                column += len(text)


def rectangle(x: float, y: float, width: float, height: float, fill: str) -> str:
    return f'<rect x="{x:g}" y="{y:g}" width="{width:g}" height="{height:g}" fill="{fill}"/>'


def draw(x: int, y: int, style: Style, text: str) -> Iterator[str]:
    ink, paper = style.foreground, style.background
    if style.reverse:
        ink, paper = paper, ink
    if paper != BACKGROUND:
        yield rectangle(x, y, len(text) * CELL_WIDTH, CELL_HEIGHT, paper)

    letters = {}
    for left, character in zip(itertools.count(x, CELL_WIDTH), text):
        if character in LOWER_EIGHTHS:
            height = CELL_HEIGHT * (LOWER_EIGHTHS.index(character) + 1) / 8
            yield rectangle(left, y + CELL_HEIGHT - height, CELL_WIDTH, height, ink)
        elif character in LEFT_EIGHTHS:
            width = CELL_WIDTH * (LEFT_EIGHTHS.index(character) + 1) / 8
            yield rectangle(left, y, width, CELL_HEIGHT, ink)
        elif character != " ":
            letters[str(left)] = character
    if letters:
        # Each letter has its own x, so the columns line up in any font.
        look = ' font-weight="bold"' * style.bold + ' opacity=".6"' * style.dim
        words = escape("".join(letters.values()))
        yield f'<text x="{" ".join(letters)}" y="{y + 13}" fill="{ink}"{look}>{words}</text>'


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    width = COLUMNS * CELL_WIDTH + 2 * MARGIN
    shapes, top = [], 0
    for screen in SCREENS:
        height = screen.rows_drawn * CELL_HEIGHT + 2 * MARGIN
        shapes.append(rectangle(0, top, width, height, BACKGROUND))
        for row, column, style, text in runs(capture(sys.argv[1], screen)):
            x, y = MARGIN + column * CELL_WIDTH, top + MARGIN + row * CELL_HEIGHT
            shapes += draw(x, y, style, text)
        top += height + MARGIN
    print(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{top - MARGIN}"',
        f'viewBox="0 0 {width} {top - MARGIN}" shape-rendering="crispEdges"',
        'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="13">',
    )
    print(*shapes, "</svg>", sep="\n")


if __name__ == "__main__":
    main()
