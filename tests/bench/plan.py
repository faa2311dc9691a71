"""What the command line has asked to measure."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from programs import Repeated


@dataclass(frozen=True)
class Plan:
    build: Path
    work: Path
    rounds: int
    seconds: float
    flight_seconds: float
    # When either of these is empty, each section takes its usual ones.
    workloads: tuple[str, ...]
    modes: tuple[str, ...]
    valgrind: str
    is_quick: bool
    explains: bool

    def chosen(self, workloads: Iterable[Repeated]) -> list[Repeated]:
        return [each for each in workloads if each.key in self.workloads or not self.workloads]
