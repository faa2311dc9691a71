"""Each function's share of a program's CPU time, as perf and vsperf see it.

Time in libraries, stubs and the kernel goes to the innermost function of the program that is on
the stack, and time in inlined code to the function that it is part of.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from figures import measure
from programs import table

Shares = dict[str, float]

LINK_ADDRESS_MASK = (1 << 48) - 1


class Functions:
    """A program's functions. Aliases, clones and cold parts all go by one name."""

    def __init__(self, work: Path, program: str) -> None:
        listing = measure(["nm", "--defined-only", "--format=sysv", program], work).output
        found = re.findall(r"^([^\s|]+) *\|(\w+)\|[^|]*\| *FUNC\|", listing, re.MULTILINE)
        symbols = sorted((name, int(address, 16)) for name, address in found)
        first: dict[int, str] = {}
        for name, address in symbols:
            first.setdefault(address, name.partition(".")[0])
        whole = {name: first[address] for name, address in symbols if "." not in name}
        self.path = str(work / program)
        self.by_address = {address: whole.get(stem, stem) for address, stem in first.items()}
        self.by_name = {name: self.by_address[address] for name, address in symbols}

    def first_among(self, names: Iterable[str]) -> str:
        return next((self.by_name[name] for name in names if name in self.by_name), "")


def normalised(weights: Shares) -> Shares:
    """What is outside every function of the program, under the empty name, is left out."""
    total = sum(weight for name, weight in weights.items() if name)
    assert total, "no time was given to any function of the program"
    return {name: weight / total for name, weight in weights.items() if name}


def perf_shares(work: Path, functions: Functions) -> Shares:
    command = ["perf", "script", "-i", "perf.data", "--no-inline", "--no-demangle"]
    command.append("--fields=period,ip,sym,dso")
    weights: Shares = defaultdict(float)
    for sample in measure(command, work).output.split("\n\n"):
        period = re.match(r"\s*(\d+) *\n", sample)
        if period:
            frames = re.findall(r"^\s+\w+ (\S+) \((.*)\)$", sample, re.MULTILINE)
            own = (name for name, path in frames if path == functions.path)
            weights[functions.first_among(own)] += int(period[1])
    return normalised(weights)


def our_shares(build: Path, work: Path, functions: Functions) -> Shares:
    weights: Shares = defaultdict(float)
    owners = [""]
    for row in table(build, work, "calltree"):
        del owners[int(row["Level"]) + 1 :]
        owner = owners[-1]
        if row["Module Path"] == functions.path and row.get("Inlined") != "true":
            address = int(row["Function Address"], 16) & LINK_ADDRESS_MASK
            owner = functions.by_address.get(address, owner)
        owners.append(owner)
        weights[owner] += int(row["Application Exclusive Time"] or 0)
    return normalised(weights)


def differences(ours: Shares, true: Shares) -> Shares:
    """In points."""
    return {name: 100 * (ours.get(name, 0) - true.get(name, 0)) for name in {*ours, *true}}


def wrong_percent(ours: Shares, true: Shares) -> float:
    """The share of time that is given to the wrong function."""
    return sum(abs(points) for points in differences(ours, true).values()) / 2
