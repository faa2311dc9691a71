"""Follows the installed tutorial, and holds what it shows to arithmetic."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from support.commands import needs, run
from support.flights import header, numbered
from support.markers import needs_hidden_probes
from support.places import STAGE
from support.recordings import under
from support.reports import Trace
from support.servers import has_redis, redis, redis_release

PAYMENTS = 2000
SERVER_PART = "## Catching one slow request"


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
    text = page.read_text().partition(SERVER_PART)[0]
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
    browser = terminal().start("before.vsp").press("2 H")
    browser.see("CPU time$", "call tree$", r"^ +2,000 .* post$")


@needs_hidden_probes
@pytest.mark.ci_once
@pytest.mark.skipif(not has_redis(), reason="redis-server and redis-tools are not installed")
def test_one_slow_command_among_a_million_is_caught_and_explained():
    needs("vsperf")
    if redis_release() >= 8:
        pytest.skip("the tutorial shows the functions of Redis 7")
    (page,) = STAGE.rglob("tutorial.md")
    text = page.read_text().partition(SERVER_PART)[2].replace("\\\n", "")
    wrapper = shlex.split(re.search(r"\$ (vsperf .*) redis-server", text)[1])
    load = re.search(r"\$ redis-benchmark -p \d+ -q (.*)", text)[1].split()
    command = shlex.split(re.search(r"\$ redis-cli -p \d+ (keys .*)", text)[1])
    # On a busy machine other calls are slow too, and this one may take many seconds.
    with redis(*wrapper, "/snapshotgap:0", "/maxsnapshots:1000", "/keep:100s") as server:
        server.load(1, *load)
        assert server.info("cmdstat_set").startswith("calls=1000000,")
        server.ask(*command)
        keys = int(server.ask("dbsize"))
        assert server.stop() == 0

    returned = [t for t in map(Trace, numbered()) if "call took" in header(t)["Snapshot Cause"]]
    (trace,) = [t for t in returned if "keysCommand" in t.functions("Number of Calls", "/slowcall")]
    path = "main>aeMain>processCommand>call>keysCommand"
    paths = trace.paths("/slowcall")
    assert (paths[path], paths[f"{path}>stringmatchlen"]) == (1, keys)
    assert re.search(r"elapsed share main 0 .* call 1 .* keysCommand 1 ", trace.summary())
