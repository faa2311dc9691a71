"""Drives vsperftui in tmux, and reads its screens and vsperfreport's text alike."""

import os
import re
import select
import shlex
import signal
import time
import uuid
from pathlib import Path

from .commands import needs, run, status_of, wait_until

PATIENCE_S = 60
RIGHT_BUTTON, WITH_CONTROL, WHEEL_UP, WHEEL_DOWN = 2, 16, 64, 65
FIGURE = r"(?:[~+>-]?[\d,.]+(?: [num]?s|%)?|-)"


def has_left(pid):
    """Whether it has ended or is suspended, so that keys go to the shell."""
    return status_of(pid)["State"] in "XZT"


def awaits_key(pid, tty):
    """The browser lets SIGWINCH in only while it waits for a key, or for the editor."""
    if select.select([tty], [], [], 0)[0]:
        return False
    status = status_of(pid)
    return status["State"] == "S" and not int(status["SigBlk"], 16) >> signal.SIGWINCH - 1 & 1


class Terminal:
    """An interactive shell, so that there is job control and a prompt to come back to.

    Keys sent to a browser that start() began are handled and drawn by the time that press() or
    type() returns. A pattern therefore never matches an earlier screen, or half of a new one.
    """

    def __init__(self, columns, lines):
        self.browser = None
        self.server = ["tmux", "-u", "-f", "/dev/null", "-L", f"vsperf-{uuid.uuid4().hex}"]
        shell = ["env", "PS1=ready>", "TERM=tmux-256color", "HISTFILE=/dev/null", "bash", "--norc"]
        self.tmux("new-session", "-d", "-x", columns, "-y", lines, *shell)
        self.see("ready>")

    def tmux(self, *words):
        return run(*self.server, *words, env={"TMUX": ""}).stdout

    def close(self):
        socket = Path(self.state("socket_path"))
        self.tmux("kill-server")
        socket.unlink(missing_ok=True)

    def state(self, name):
        return self.tmux("display-message", "-p", f"#{{{name}}}").strip()

    def start(self, *words, env=""):
        needs("vsperftui")
        command = f"{env} vsperftui {shlex.join(map(str, words))} 2>stderr"
        Path("start.sh").write_text(f"echo $$ >pid; exec env {command}\n")
        self.type("clear; sh start.sh; echo status=$?")
        self.see(r"q quit|^The slowest|^status=\d")
        self.browser = self.pid()
        return self.settle()

    def pid(self):
        return int(Path("pid").read_text())

    def settle(self):
        """Waits until the browser wants another key, and tmux shows all that it has drawn."""
        if not self.browser:
            return self
        # By the time that tmux answers, it has passed on the keys of earlier commands.
        tty = os.open(self.state("pane_tty"), os.O_RDWR | os.O_NOCTTY)
        try:
            wait_until(lambda: has_left(self.browser) or awaits_key(self.browser, tty))
            if not has_left(self.browser):
                # tmux reads this title after the drawing.
                title = uuid.uuid4().hex
                os.write(tty, f"\x1b]2;{title}\x1b\\".encode())
                self.until(lambda: self.state("pane_title"), title.__eq__)
        finally:
            os.close(tty)
        return self

    def send(self, keys):
        """Does not wait, for a test of what is shown while the browser works."""
        self.tmux("send-keys", "--", *keys.split())
        return self

    def press(self, keys):
        return self.send(keys).settle()

    def type(self, text, then="Enter"):
        self.tmux("send-keys", "-l", "--", text)
        return self.press(then) if then else self.settle()

    def find(self, pattern):
        """The column and the line, from 0, at which a pattern first matches; or its group does."""
        lines = self.see(pattern).splitlines()
        found = ((re.search(pattern, text), line) for line, text in enumerate(lines))
        return next((match.start(match.lastindex or 0), line) for match, line in found if match)

    def mouse(self, button, column, line):
        """A press and a release, as xterm reports them."""
        report = f"\x1b[<{button};{column + 1};{line + 1}"
        return self.type(f"{report}M" + f"{report}m" * (button < WHEEL_UP), then=None)

    def click(self, pattern, button=0):
        return self.mouse(button, *self.find(pattern))

    def has_mouse(self, has=True):
        flags = "mouse_any_flag}#{mouse_sgr_flag"
        self.until(lambda: self.state(flags), ("11" if has else "00").__eq__)
        return self

    def resize(self, columns, lines):
        self.tmux("resize-window", "-x", columns, "-y", lines)
        # tmux may put a resize off, or merge it with the next.
        with open(self.state("pane_tty")) as tty:
            wait_until(lambda: os.get_terminal_size(tty.fileno()) == (columns, lines))
        self.settle()

    def screen(self, *options):
        return self.tmux("capture-pane", "-p", *options)

    def until(self, read, is_right):
        """What read gives, once it is right."""
        deadline = time.monotonic() + PATIENCE_S
        while not is_right(value := read()):
            assert time.monotonic() < deadline, f"{value!r} on:\n{self.screen()}"
            time.sleep(0.01)
        return value

    def see(self, *patterns):
        def has_all(screen):
            return all(re.search(pattern, screen, re.MULTILINE) for pattern in patterns)

        return self.until(self.screen, has_all)

    def header(self, text):
        self.until(lambda: self.screen().splitlines()[0], lambda line: text in line)
        return self

    def lists(self, names):
        self.until(lambda: [row["name"] for row in rows(self.screen())], names.split("|").__eq__)
        return self

    def styled(self, code):
        """The stretches of each line that are drawn with an attribute or a colour."""
        lines, active = [], set()
        for line in self.screen("-e").splitlines():
            lines.append("")
            for codes, text in re.findall(r"\x1b\[([\d;]*)m|([^\x1b]+)", line):
                for each in re.findall(r"[34]8;5;\d+|\d+", codes):
                    if each.startswith("4") and each != "4":
                        active = {old for old in active if not old.startswith("48")}
                    active = set() if each == "0" else active | {each}
                lines[-1] += text * (code in active)
        return [line for line in lines[2:] if line.strip()]

    def selects(self, pattern):
        self.until(lambda: "\n".join(self.styled("7")), lambda text: re.search(pattern, text))
        return self

    def commands(self):
        """The commands that r shows, as they would be copied from the screen."""
        screen = self.press("r").see("same numbers", "Esc close")
        self.press("Escape").see(r"q quit")
        return re.findall(r"vsperfreport (?:.*\\\n)*.*", screen)

    def ends(self, status=0):
        self.see(rf"status={status}$")
        said = Path("stderr").read_text()
        assert "Sanitizer" not in said and "runtime error" not in said, said
        self.is_restored()
        return said

    def is_restored(self):
        wait_until(lambda: self.state("alternate_on") == "0")
        assert (self.state("cursor_flag"), self.state("keypad_cursor_flag")) == ("1", "0")
        assert (self.state("mouse_any_flag"), self.state("mouse_sgr_flag")) == ("0", "0")


def rows(text, with_blanks=False):
    """The lines of the first table of figures: each figure by its heading, and the name."""
    lines = text.splitlines()
    start = next((n for n, line in enumerate(lines) if re.search(r"total\b.*own\b", line)), None)
    if start is None:
        return []
    title = re.search(r"[▾▴]?(call tree|function|module|in .*)|$", lines[start]).start()
    headings = list(re.finditer(r"(?:old )?Δ?[a-z\d%]+", lines[start][:title]))
    found = []
    for line in lines[start + 1 :]:
        line = re.sub("[█▉▊▋▌▍▎▏▾▸]", " ", line)
        cells = [re.search(rf"(?:^| )({FIGURE})$", line[: each.end()]) for each in headings]
        if (any if with_blanks else all)(cells) and line[title:].strip():
            name = re.sub(r" in \S+( x\d+| \(\d+\))?$", "", line[title:].strip())
            figures = {h[0]: c[1] if c else "" for h, c in zip(headings, cells)}
            found.append({"name": name, **figures})
    return found


def readable(ns):
    """A time with three significant digits, as the screen shows it."""
    value, unit = float(ns), 0
    while value >= 999.5 and unit < 3:
        value, unit = value / 1000, unit + 1
    decimals = 0 if not unit or value >= 99.95 else 2 if value < 9.995 else 1
    return f"{value:.{decimals}f} {['ns', 'us', 'ms', 's'][unit]}" if int(ns) else "-"
