"""The programs that are measured, and how they are built and run."""

from __future__ import annotations

import csv
import re
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from figures import Command, Usage, measure

HERE = Path(__file__).resolve().parent
PROGRAMS = HERE.parents[1] / "fixtures" / "programs"
DUKTAPE = Path("/usr/share/duktape")
MANY_FUNCTIONS = 50000

# From a program's name to its sources and flags.
Recipes = dict[str, tuple[list[Path], list[str]]]


@dataclass(frozen=True)
class Workload:
    """About 20 million calls. With hooks, the program is built a second time, with them."""

    name: str
    program: str
    arguments: Command
    has_hooks: bool = False

    def plain(self) -> Command:
        return [f"./{self.program}", *self.arguments]

    def probed(self) -> Command:
        return [f"./{self.program}{'-hooks' * self.has_hooks}", *self.arguments]

    def under_uftrace(self) -> Command:
        return ["uftrace", "record", *["-P."] * (not self.has_hooks), *self.probed()]


FIB = Workload("fib", "fib", [34])
LUA = Workload("Lua", "lua", [370])
SQLITE = Workload("SQLite", "sqlite", [70000])
FIB_HOOKS = Workload("fib", "fib", [34], has_hooks=True)
DUKTAPE_HOOKS = Workload("Duktape", "duktape", [PROGRAMS / "duktape_work.js", 34], has_hooks=True)


@dataclass(frozen=True)
class Repeated:
    """A program whose main repeat.c calls any number of times. One call takes under 0.1 s."""

    name: str
    key: str
    program: str
    source: Path
    flags: tuple[str, ...]
    arguments: tuple[int, ...] = ()

    def compile(self, work: Path) -> None:
        sources = [self.source, HERE / "repeat.c"]
        flags = ["-g", "-pthread", "-Wl,--wrap=main", *self.flags]
        build_stale(work, {self.program: (sources, flags)})

    def command(self, repeats: int, manner: str = "straight") -> Command:
        return [f"./{self.program}", manner, repeats, *self.arguments]


def repeated(name: str, source: Path, flags: str, *arguments: int) -> Repeated:
    key = source.stem.removesuffix("_main")
    return Repeated(name, key, f"repeated-{key}", source, tuple(flags.split()), arguments)


REPEATED_FIB = repeated("fib", HERE / "fib.c", "-fno-optimize-sibling-calls", 30)
REPEATED_LUA = repeated("Lua", PROGRAMS / "lua_main.c", "-l:liblua5.4.a -lm", 100)
REPEATED = [
    REPEATED_LUA,
    repeated("SQLite", PROGRAMS / "sqlite_main.c", "-l:libsqlite3.a -lm", 20000),
    repeated("nlohmann-json", PROGRAMS / "json_main.cc", "-lstdc++ -lm"),
    repeated("zstd", PROGRAMS / "zstd_main.c", "-l:libzstd.a"),
]


def write_functions(path: Path, count: int, *others: str) -> Path:
    body = "push %rbx; .cfi_def_cfa_offset 16\n" + "lea 1(%rdi), %rbx; xor %eax, %eax\n" * 20
    body += "pop %rbx; .cfi_def_cfa_offset 8; ret"
    with path.open("w") as out:
        for name in (*others, *(f"f{number}" for number in range(count))):
            out.write(f".p2align 4; .globl {name}; .type {name}, @function\n")
            out.write(f"{name}: .cfi_startproc; {body}; .cfi_endproc; .size {name}, . - {name}\n")
        out.write('.section .note.GNU-stack, "", @progbits\n')
    return path


def build_stale(work: Path, wanted: Recipes) -> None:
    jobs = [
        subprocess.Popen(["cc", "-O2", *map(str, sources), *flags, "-o", str(work / name)])
        for name, (sources, flags) in wanted.items()
        if not (work / name).exists()
        or (work / name).stat().st_mtime < max(source.stat().st_mtime for source in sources)
    ]
    if [job for job in jobs if job.wait()]:
        sys.exit("cannot compile the workload")


def compile_tool(work: Path, name: str) -> None:
    build_stale(work, {name: ([HERE / f"{name}.c"], ["-D_GNU_SOURCE"])})


@cache
def compile_programs(work: Path) -> None:
    nothing = work / "nothing.c"
    nothing.write_text("int main(void) { return 0; }\n")
    wanted: Recipes = {
        "nothing": ([nothing], []),
        "many": ([write_functions(work / "many.s", MANY_FUNCTIONS, "main")], []),
        "fib": ([HERE / "fib.c"], ["-fno-optimize-sibling-calls", "-pthread"]),
        "known": ([HERE / "known.c"], []),
        "lua": ([PROGRAMS / "lua_main.c"], ["-l:liblua5.4.a", "-lm"]),
        "sqlite": ([PROGRAMS / "sqlite_main.c"], ["-l:libsqlite3.a", "-lm"]),
        "duktape": (
            [PROGRAMS / "duktape_main.c", DUKTAPE / "duktape.c"],
            ["-fno-pie", "-no-pie", f"-I{DUKTAPE}", "-lm"],
        ),
    }
    for name in "fib", "known", "duktape":
        wanted[f"{name}-hooks"] = (wanted[name][0], [*wanted[name][1], "-finstrument-functions"])
    build_stale(work, wanted)


def floor_s(work: Path) -> float:
    return float(measure(["./floor"], work).output) / 1e9


def record(build: Path, work: Path, command: Command, *options: str) -> Usage:
    (work / "out.vsp").unlink(missing_ok=True)
    return measure([build / "vsperf", "/output:out.vsp", *options, *command], work)


def calls_in(recording: Usage) -> int:
    found = re.search(r"recorded ([\d,]+) calls", recording.output)
    assert found, recording.output
    assert "not recorded" not in recording.output, recording.output
    return int(found[1].replace(",", ""))


def table(build: Path, work: Path, name: str) -> list[dict[str, str]]:
    command = [build / "vsperfreport", "out.vsp", f"/summary:{name}", "/output:table.csv"]
    measure(command, work)
    with (work / "table.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def counted_calls(build: Path, work: Path) -> int:
    return sum(int(row["Number of Calls"] or 0) for row in table(build, work, "function"))


def reported_s(build: Path, work: Path) -> float:
    return sum(int(row["Elapsed Time"]) for row in table(build, work, "process")) / 1e9
