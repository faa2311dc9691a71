"""Timing a command, and judging a figure against its target."""

from __future__ import annotations

import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[object]

# Before a report, so that it reads the events however large its trace is.
UNCACHED: Command = ["env", "VSPERF_CACHE_CALLS=0"]


@dataclass(frozen=True)
class Usage:
    wall_s: float
    cpu_s: float
    peak_mb: float
    output: str
    ended_s: float  # by CLOCK_MONOTONIC


@dataclass(frozen=True)
class Figure:
    name: str
    values: list[float]
    at_most: float | None = None
    at_least: float | None = None

    def is_met(self) -> bool:
        median = statistics.median(self.values)
        return median <= (self.at_most or median) and median >= (self.at_least or median)

    def __str__(self) -> str:
        line = f"{self.name:<50}{statistics.median(self.values):8.2f}"
        line += f"  {min(self.values):.2f} to {max(self.values):.2f}".ljust(20)
        if self.at_most or self.at_least:
            limits = ((">=", self.at_least), ("<=", self.at_most))
            line += ", ".join(f"{sign} {limit}" for sign, limit in limits if limit)
            line += " met" if self.is_met() else " MISSED"
        return line.rstrip()


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(command: Command, work: Path) -> Usage:
    """GNU time gives the peak, which wait4 would take from this interpreter."""
    os.sync()
    peak = work / "peak"
    words = [str(word) for word in ("/usr/bin/time", "-f", "%M", "-o", peak, *command)]
    start, cpu_start = time.monotonic(), children_cpu_s()
    done = subprocess.run(words, cwd=work, capture_output=True, text=True, check=False)
    ended_s = time.monotonic()
    if done.returncode:
        sys.exit(f"{' '.join(words)} failed:\n{done.stderr}")
    return Usage(
        ended_s - start,
        children_cpu_s() - cpu_start,
        int(peak.read_text()) / 1000,
        done.stdout + done.stderr,
        ended_s,
    )
