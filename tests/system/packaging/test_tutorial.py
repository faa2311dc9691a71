"""Follows the installed tutorial, and holds what it shows to arithmetic."""

import re
import shutil
from pathlib import Path

from support.commands import needs, run
from support.markers import needs_hidden_probes
from support.places import STAGE
from support.recordings import under
from support.reports import Trace

PAYMENTS = 2000


def counts(text):
    return set(re.findall(r"\d{1,3}(?:,\d{3})+", text))


def calls(in_post):
    return under(
        "main",
        {
            "post": PAYMENTS,
            "post>parse_cents": PAYMENTS,
            "add_up": 1,
            "add_up>parse_cents": PAYMENTS,
            **in_post,
        },
    )


@needs_hidden_probes
def test_the_tutorials_commands_give_the_counts_that_it_shows(terminal):
    needs("vsperf")
    (page,) = STAGE.rglob("tutorial.md")
    text = page.read_text()
    shutil.copy(page.parent / "examples" / "ledger.c", ".")
    Path("perf.xml").write_text(re.search(r"```xml\n(.*?)```", text, re.DOTALL)[1])
    quadratic = PAYMENTS * (PAYMENTS + 1) // 2

    for command, shown in re.findall(r"^\$ (.*)\n((?:[^$`\n].*\n|\n)*)", text, re.MULTILINE):
        done = run("sh", "-c", command, status=int("FAIL" in shown))
        # Which rows reach the hot path depends on their times.
        assert counts(shown) - {f"{quadratic:,}"} <= counts(done.stdout + done.stderr), command
        if "/budget" in command or command.startswith("vsperf "):
            lines = [line for line in shown.splitlines() if not re.match(r"\.\.\.|vsperf:", line)]
            assert set(lines) <= set(done.stdout.splitlines())

    slow = {"post>add_up": PAYMENTS, "post>add_up>parse_cents": quadratic}
    assert Trace("before.vsp").paths() == calls(slow)
    assert Trace("after.vsp").paths() == calls({})
    browser = terminal().start("before.vsp").press("2 t H")
    browser.see("application$", "call tree$", r"^ +2,000 .* post$")
