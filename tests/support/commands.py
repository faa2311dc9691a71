"""Runs programs, and skips a test that needs one which configure left out."""

import os
import re
import subprocess
import time
from pathlib import Path

import pytest

LEFT_OUT = os.environ["VSPERF_TEST_LEFT_OUT"].split()
TIMEOUT_S = 120


def needs(*programs):
    for program in LEFT_OUT:
        if program in programs:
            pytest.skip(f"configure was told to leave out {program}")


def words_of(command):
    needs(*command)
    return [word if isinstance(word, bytes) else str(word) for word in command]


def run(*command, status=0, env=None, timeout=TIMEOUT_S, **options):
    """status is the exit status that is expected, or None for any."""
    options.setdefault("stdout", subprocess.PIPE)
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    done = subprocess.run(
        words_of(command),
        stderr=subprocess.PIPE,
        timeout=timeout,
        env={**os.environ, **(env or {})},
        check=False,
        **options,
    )
    done.stdout = (done.stdout or b"").decode(errors="surrogateescape")
    done.stderr = done.stderr.decode(errors="surrogateescape")
    assert status is None or done.returncode == status, done.stderr + done.stdout[-2000:]
    assert "Sanitizer" not in done.stderr and "runtime error" not in done.stderr, done.stderr
    return done


def spawn(*command, **options):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(words_of(command), text=True, **{**pipes, **options})


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def status_of(pid):
    """The first word of each line of its /proc status. One that is gone has only the state X."""
    try:
        text = Path(f"/proc/{pid}/status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        text = "State:\tX"
    return dict(re.findall(r"^(\w+):[\t ]+(\w+)", text, re.MULTILINE))
