"""vsperftui as a citizen of the terminal: sizes, locales, signals, files, and any keys at all."""

import fcntl
import os
import pty
import random
import re
import select
import signal
import struct
import subprocess
import termios
import time
from pathlib import Path

import pytest
from support.commands import TIMEOUT_S, run, status_of, wait_until
from support.places import BUILD, STAGE, TRACES
from support.recordings import record
from support.reference import random_trace
from support.reports import width
from support.traces import assemble, fixture_trace

pytestmark = [pytest.mark.ci_skip_portable, pytest.mark.ci_skip_coverage]

VIEWS = [
    "Summary",
    "Tree",
    "Functions",
    "Modules",
    "Callers",
    "Flame",
    "Threads",
    "Time",
    "Compare",
]
BODIES = ["Hot path", "call tree", " function$", " module$", "the function", "share", "Processes",
          "^slice", "Nothing is being"]  # fmt: skip


def every_screen(tui):
    """One view's words may stand in the one before it, so each is awaited by its tab first."""
    for digit, (view, body) in enumerate(zip(VIEWS, BODIES), 1):
        lit = re.compile(rf"\x1b\[(\d+;)*7m(\x1b\[[\d;]*m)* ?{digit} ?{view}")
        tui.press(str(digit)).until(lambda: tui.screen("-e"), lit.search)
        yield tui.see(body, "q quit")


def test_without_a_terminal_it_points_to_vsperfreport():
    done = run("vsperftui", fixture_trace("server"), status=2)
    assert "vsperfreport" in done.stderr and not done.stdout


@pytest.mark.parametrize(
    "words, env, message",
    [
        ("missing.vsp", "", "missing.vsp: .*No such file"),
        ("server.vsp /startmark:9", "", "there is no mark 9"),
        ("server.vsp /baseline:missing.vsp", "", "missing.vsp: .*No such file"),
        ("server.vsps /startmark:1", "", "does not hold that slice"),
        ("server.vsp /slowest:nothing", "", "/slowest:nothing"),
        ("server.vsp /slowest:main /starttime:1us", "", "both began and ended"),
        ("server.vsps /slowest:main", "", "holds only sums"),
        ("server.vsp", "TERM=dumb", "cannot draw on a terminal"),
        ("server.vsp", "TERM=no-such-type", "cannot draw on a terminal"),
    ],
)
def test_what_cannot_be_shown_is_an_error_on_a_restored_terminal(terminal, words, env, message):
    run("vsperfreport", fixture_trace("server"), "/summaryfile")
    assert re.search(message, terminal().start(*words.split(), env=env).ends(2))


@pytest.mark.parametrize("columns, lines", [(80, 24), (250, 70)])
def test_every_view_has_its_header_and_footer(terminal, columns, lines):
    tui = terminal(columns, lines).start(fixture_trace("server"), "/endmark:3", "/process:*")
    for screen in every_screen(tui):
        header, tabs, *_, footer = screen.splitlines()
        assert header.removesuffix(" │ CPU time") == "server.vsp │ start → 3, 3.00 us │ process *"
        assert re.findall(r"\d ?(\w+)", tabs) == VIEWS and footer.endswith("? help  q quit")
    tui.press("Tab").see("Hot path")
    tui.press("BTab BTab").see("^slice")
    tui.press("F1").see("search for part of a name")
    tui.press("End").see("counts are exact")
    tui.press("q").see("^slice")
    tui.press("q").ends()


def test_it_survives_a_resize_to_almost_nothing(terminal):
    tui = terminal().start(fixture_trace("server"), env="COLUMNS=80 LINES=24")
    for screen in every_screen(tui):
        for columns, lines in (1, 1), (19, 5), (20, 6), (200, 2):
            tui.resize(columns, lines)
        tui.see("Too small")
        tui.resize(80, 24)
        tui.until(tui.screen, screen.__eq__)
    tui.press("q").ends()


def test_outside_utf8_it_is_ascii_and_with_no_color_it_has_none(terminal):
    tui = terminal().start(fixture_trace("hostile"), env="LC_ALL=C NO_COLOR=1")
    for screen in every_screen(tui):
        assert screen.isascii() and "M-" not in screen
        assert not re.search(r"\x1b\[(\d+;)*[34][0-8]", tui.screen("-e"))
    tui.press("2").see("####", "- <b>", "v total")


def test_no_escape_comes_from_the_file_and_wide_characters_line_up(terminal):
    tui = terminal().start(fixture_trace("hostile"))
    tui.tmux("pipe-pane", f"cat >{Path('raw').resolve()}")
    tui.press("2 E / 日本 Enter").selects("日本語")
    for screen in every_screen(tui):
        assert max(map(width, screen.splitlines())) <= 80
        assert screen.splitlines()[1].startswith("1Summary")
    screen = tui.press("1").see(r"\\x1b\[2J")
    ends = {width(line.split("%")[0]) for line in screen.splitlines() if re.search(r"\d%", line)}
    assert len(ends) == 1 and "日本語" in screen
    tui.press("q").ends()
    raw = Path("raw").read_bytes()
    assert rb"\x1b[2J" in raw
    for planted in b"]0;title\x07", b"\xc2\x9b", b"\x1b[5m", "\u202e".encode(), b"\x01", b"\xff":
        assert planted not in raw


def test_damage_is_in_the_header_of_every_view_and_in_the_exit_status(terminal):
    whole = fixture_trace("server").read_bytes()
    Path("cut.vsp").write_bytes(whole[:-30])
    tui = terminal().start("cut.vsp")
    for screen in every_screen(tui):
        assert screen.splitlines()[0].endswith("! damaged")
    tui.press("q").ends(3)


def modes(tui):
    with open(tui.state("pane_tty")) as tty:
        return termios.tcgetattr(tty)[:4]


@pytest.mark.parametrize("way", ["q", "C-c", "SIGTERM", "SIGHUP", "SIGUSR1", "SIGALRM"])
def test_the_terminal_is_restored_on_every_way_out(terminal, way):
    # The shell would hide a failure, by restoring the modes itself after a signal.
    tui = terminal()
    script = f"trap : INT; stty -g >before; vsperftui {fixture_trace('server')} 2>stderr <&3 & "
    script = script.replace("vsperftui", "env --default-signal vsperftui")
    script += "echo $! >pid; wait $!; wait $!; stty -g >after; echo status=0"
    Path("outer.sh").write_text(f"exec 3<&0; {script}")
    tui.type("clear; sh outer.sh").see("q quit")
    assert not modes(tui.has_mouse())[3] & termios.ICANON
    if way.startswith("SIG"):
        os.kill(tui.pid(), getattr(signal, way))
    else:
        tui.press(way)
    tui.ends()
    assert Path("after").read_text() == Path("before").read_text()


def test_it_suspends_and_resumes(terminal):
    tui = terminal().start(fixture_trace("server"))
    screen = tui.press("3 j").see("── even")
    tui.press("C-z").see("Stopped")
    tui.is_restored()
    tui.type("fg").until(tui.screen, screen.__eq__)
    tui.has_mouse()
    tui.press("Down").see("── serve")


def test_an_unknown_escape_sequence_is_not_taken_for_letters(terminal):
    tui = terminal().start(fixture_trace("server"))
    tui.press("3").type("\x1b[9;2Bj", then=None).see("── even", "q quit")


def test_the_editor_gets_the_line_and_the_name_as_they_are(terminal):
    source = Path("-a b'$(touch pwned).c")
    source.touch()
    text = (
        (TRACES / "server.txt")
        .read_text()
        .replace("file=server.c line=2", f'file="{source}" line=2')
    )
    Path("editor").write_text('printf "%s\\n" "$@" >arguments; echo editing; read -r line')
    tui = terminal().start(assemble(text), env="VISUAL= EDITOR='sh editor -x'")
    tui.press("3 e").see("no source line")
    tui.press("j e").see("editing")
    tui.is_restored()
    tui.press("Enter").has_mouse().see("── even")
    assert Path("arguments").read_text().splitlines() == ["-x", "+2", f"./{source}"]
    assert not Path("pwned").exists()
    tui.press("j e").see("Cannot open server.c: No such file")


@pytest.mark.parametrize(
    "digit, name, options",
    [
        (1, "Summary.xml", "/summary"),
        (2, "CallTreeSummary.csv", "/summary:calltree"),
        (3, "FunctionSummary.csv", "/summary:function"),
        (4, "ModuleSummary.csv", "/summary:module"),
        (5, "CallerCalleeSummary.csv", "/summary:callercallee"),
        (7, "ThreadSummary.csv", "/summary:thread"),
        (8, "MarksSummary.csv", "/summary:mark"),
    ],
)
def test_an_export_is_the_file_that_vsperfreport_writes(terminal, digit, name, options):
    words = [fixture_trace("server"), "/startmark:1"]
    terminal().start(*words).press(f"{digit} x Enter").see(f"Wrote server_{name}")
    run("vsperfreport", *words, options, f"/output:theirs{name[-4:]}")
    assert Path(f"server_{name}").read_bytes() == Path(f"theirs{name[-4:]}").read_bytes()


def test_an_export_asks_before_it_replaces_and_survives_a_failure(terminal):
    Path("old.xml").write_text("precious")
    os.symlink("/dev/full", "full.csv")
    tui = terminal().start(fixture_trace("server"), "/startmark:1", "/endmark:2")
    tui.press("p > 9 x C-u").type("old.xml").see(r"Replace old.xml\?")
    tui.press("n").see("q quit")
    assert Path("old.xml").read_text() == "precious"
    tui.press("x C-u").type("old.xml").press("y").see("Wrote old.xml")
    run("xmllint", "--noout", "--schema", *STAGE.rglob("vsperf-report.xsd"), "old.xml")
    assert re.search(
        '"even" Status="Vanished".* DeltaExclusiveElapsedTime="-400"', Path("old.xml").read_text()
    )
    tui.press("x C-u").type("full.csv").press("y").see("cannot write full.csv: No space left")
    tui.press("x C-u").type("nowhere/a.csv").see("No such file")
    tui.press("x C-u").type("a.txt").see("must end in .csv or .xml")
    tui.press("q").ends()


def test_a_long_command_can_be_copied_from_a_narrow_screen(terminal):
    path = fixture_trace("server").rename("it's a " + "long " * 20 + "$name.vsp")
    tui = terminal(50, 24).start(path, "/startmark:open")
    tui.press("3").see("function")
    assert "deflate" in run("bash", "-c", tui.commands()[0]).stdout


class Pty:
    """Quicker than tmux, for thousands of keys."""

    def __init__(self, *words):
        self.fd, child = pty.openpty()
        self.resize(80, 24)
        with open("stderr", "w") as errors:
            self.process = subprocess.Popen(
                ["setsid", "--ctty", "env", "TERM=xterm-256color", "VISUAL=true", *map(str, words)],
                stdin=child, stdout=child, stderr=errors,
            )  # fmt: skip
        os.close(child)
        self.output = b""
        while b"quit" not in self.output:
            assert self.drain(TIMEOUT_S), Path("stderr").read_text()

    def resize(self, columns, lines):
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("4H", lines, columns, 0, 0))

    def drain(self, seconds):
        size = len(self.output)
        try:
            while select.select([self.fd], [], [], seconds if len(self.output) == size else 0.004)[
                0
            ]:
                self.output += os.read(self.fd, 1 << 16)
        except OSError:
            return False
        return len(self.output) > size

    def send(self, keys):
        os.write(self.fd, keys.encode())
        self.drain(0.03)


PLACES = [(3, 6), (30, 2), (30, 3), (45, 5), (60, 7), (20, 12)]
KEYS = [
    *"1234567890" * 3, *"jkhl" * 4, *"\t\r\r\r\x7f\x7fgG nNsS+-ECH[]<>{}owaAptBJerivv?mmLMcPFFFWX",
    *"bbRI",
    *(f"\x1b{code}" for code in ("OA", "OB", "OC", "OD", "[5~", "[6~", "[Z", "[3~")),
    *(f"{key}{text}\r" for key in "/\\" for text in ("e", "f1", "*", "!", "日", "\x15", "x\x17")),
    *(f"T{text}\r" for text in ("1ns-2ns", "100ns-700ns", "3-", "-1us", "9s-1s")),
    *(f"\x1b[<{button};{x};{y}M" for button in (0, 0, 64, 65, 80, 81) for x, y in PLACES),
    "\x1b[<2;1;1M", "\x1b[M !!", "\x1b[<0;0;99999999999M",
    "x\ry", "/a", "\\i", "\x0c",
]  # fmt: skip


SAMPLED_SEEDS = {
    12: "counted.vsp",
    13: "limited.vsp",
    14: "lines.vsp",
    15: "counted.vsp /baseline:limited.vsp /bymark",
    16: "lines.vsp /baseline:counted.vsp /justmycode",
    17: "measured.vsp /baseline:build.vsp /bymark",
    18: "build.vsp",
}


def words_for(seed):
    if seed < 4:
        return [fixture_trace(["server", "hostile", "everything", "arithmetic"][seed])]
    if seed == 4:
        return [assemble("vsp\nend\n"), f"/baseline:{fixture_trace('server')}"]
    if seed == 5:
        run("vsperfreport", fixture_trace("server"), "/summaryfile")
        return ["server.vsps", "/baseline:server.vsp"]
    if seed == 6:
        Path("cut.vsp").write_bytes(Path(record(BUILD / "wordindex").path).read_bytes()[:60000])
        return ["cut.vsp"]
    if seed in SAMPLED_SEEDS:
        for name in "counted", "limited", "lines", "measured", "build":
            fixture_trace(name)
        Path("hot.c").write_text("\tx\x1b[2J\n" * 12)
        return SAMPLED_SEEDS[seed].split()
    trace = random_trace(seed, files=3)
    first, *rest = (assemble(text, f"{n}.vsp") for n, text in enumerate(trace.texts))
    return [*rest, *[[f"/baseline:{first}"], ["/bymark"], ["/groupby:none"]][seed % 3]]


@pytest.mark.parametrize("seed", range(int(os.environ.get("VSPERF_TEST_SEEDS", "19"))))
@pytest.mark.lengthy
def test_random_keys_and_resizes_do_no_harm(seed):
    dice = random.Random(seed)
    tui = Pty("vsperftui", *words_for(seed))
    for _ in range(100):
        tui.send("".join(dice.choices(KEYS, k=12)))
        if dice.random() < 0.3:
            tui.resize(dice.choice([1, 19, 20, 33, 80, 251]), dice.choice([1, 5, 6, 9, 24, 70]))
        assert tui.process.poll() is None, Path("stderr").read_text()
    deadline = time.monotonic() + TIMEOUT_S
    while tui.process.poll() is None and time.monotonic() < deadline:
        tui.send("\x1b")
        tui.send("q")
    os.close(tui.fd)
    assert Path("stderr").read_text() == ""
    assert tui.process.wait(TIMEOUT_S) == (3 if seed == 6 else 0)
    assert len(tui.output) > 20000


def test_a_resize_that_comes_while_it_draws_needs_no_key_to_be_seen():
    tui = Pty("vsperftui", fixture_trace("server"))
    with open(os.readlink(f"/proc/{tui.process.pid}/fd/0")) as tty:
        termios.tcflow(tty, termios.TCOOFF)
        os.write(tui.fd, b"3")
        # It has read the key, and sleeps in the write of the new view.
        wait_until(lambda: not select.select([tty], [], [], 0)[0])
        wait_until(lambda: status_of(tui.process.pid)["State"] == "S")
        tui.resize(19, 5)
        termios.tcflow(tty, termios.TCOON)
    while b"Too small" not in tui.output:
        assert tui.drain(TIMEOUT_S)
    tui.send("q")
    assert tui.process.wait(TIMEOUT_S) == 0
    os.close(tui.fd)


def test_it_ends_when_its_terminal_has_gone_even_under_nohup():
    tui = Pty("env", "--ignore-signal=HUP", "vsperftui", fixture_trace("server"))
    os.close(tui.fd)
    assert tui.process.wait(TIMEOUT_S) == 2
