"""Real servers under their own load generators lose no request to attaching."""

import os
import re
import shutil
import signal
import tempfile
from pathlib import Path

import pytest
from support.attached import (
    AS_NOBODY,
    attach_briefly,
    attached,
    changed_code_bytes,
    footprint,
    lost_calls,
)
from support.commands import run, spawn, wait_until
from support.counted import stacks, total
from support.markers import needs_hidden_probes
from support.seeds import rounds
from support.servers import rate_of, redis

pytestmark = [needs_hidden_probes, pytest.mark.ci_once]

# PostgreSQL will not run as root.
AS_OWNER = AS_NOBODY * (os.geteuid() == 0)


@pytest.mark.parametrize("mode", ["trace", "count"])
def test_every_command_of_redis_is_counted_through_a_fork_and_a_lua_error(mode):
    with redis() as server, attached(server, mode=mode) as trace:
        rate_of(server.start_load(5000, "-t", "incr"))
        assert "no such thing" in server.ask("eval", "error('no such thing')", 0)
        server.ask("bgsave")
        wait_until(lambda: server.info("rdb_bgsave_in_progress") == "0")
        rate_of(server.start_load(1000, "-t", "incr"))
    counts = trace.calls()
    assert (counts["incrCommand"], counts["evalCommand"], counts["rdbSave"]) == (6000, 1, 1)
    if mode == "trace":
        (path,) = [path for path in trace.paths() if path.endswith("incrCommand")]
        assert re.fullmatch("main>aeMain>.*>readQueryFromClient>.*>call>incrCommand", path)


@pytest.mark.seeded
def test_redis_serves_on_through_attach_after_attach():
    """`make bench` does so 200 times."""
    with redis() as server, server.start_load(2**31 - 1) as load:
        try:
            sizes = []
            for random in rounds(12):
                trace = attach_briefly(server.pid, mode=random.choice(["trace", "count"]))
                assert not lost_calls(trace)
                wait_until(lambda: changed_code_bytes(server.pid) == 0)
                sizes.append(footprint(server.pid)["mappings"])
            assert load.poll() is None and server.info("total_error_replies") == "0"
        finally:
            load.kill()
    assert max(sizes[6:]) <= max(sizes[:6]) + 4


class Postgres:
    def __init__(self, folder):
        self.programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
        self.client = ["-h", folder, "-U", "tester", "postgres"]
        data = f"{folder}/data"
        run(*AS_OWNER, self.programs / "initdb", "--no-sync", "-U", "tester", data, cwd=folder)
        words = [self.programs / "postgres", "-D", data, "-k", folder, "-h", "", "-F"]
        self.process = spawn(*AS_OWNER, *words, cwd=folder, stderr=None, start_new_session=True)
        self.pid = self.process.pid

    def is_ready(self):
        return run(self.programs / "pg_isready", *self.client[:4], status=None).returncode == 0

    def bench(self, *options):
        return [self.programs / "pgbench", *options, *self.client]


@pytest.fixture(scope="module")
def postgres():
    with tempfile.TemporaryDirectory() as folder:
        if AS_OWNER:
            shutil.chown(folder, 65534)
        server = Postgres(folder)
        try:
            wait_until(server.is_ready)
            run(*server.bench("--initialize", "--quiet"))
            yield server
        finally:
            server.process.send_signal(signal.SIGQUIT)
            server.process.wait()


@pytest.mark.parametrize("mode", ["trace", "count"])
def test_postgresql_with_the_backends_that_it_forks(postgres, mode):
    with attached(postgres, "/include:PortalRun;PostgresMain;PostmasterMain", mode=mode) as trace:
        run(*postgres.bench("--select-only", "--no-vacuum", "--client=2", "--transactions=100"))
    assert not lost_calls(trace) and len(trace.records("process-end")) >= 6 + 3
    # pgbench first asks two things about its tables.
    assert trace.calls() == {"PostgresMain": 3, "PortalRun": 202}
    if mode == "trace":
        assert trace.paths()["PostmasterMain>PostgresMain>PortalRun"] == 202


@pytest.mark.lengthy
def test_postgresql_under_load_in_every_mode(postgres):
    with spawn(*postgres.bench("--no-vacuum", "--client=2", "--time=1000")) as load:
        try:
            wait_until(lambda: "UPDATE" in run("ps", "--ppid", postgres.pid, "-o", "args").stdout)
            for mode in ["trace", "count", "sample", "count-timer"]:
                trace = attach_briefly(postgres.pid, mode=mode, duration="300ms")
                column = "Number of Calls" if mode == "trace" else "Exclusive Samples"
                assert total(stacks(trace, column), ".*PostmasterMain>.*>PostgresMain>") > 0
            assert load.poll() is None
        finally:
            load.kill()
        assert "error" not in load.stderr.read()
