"""The programs that are measured, and how they are built and run."""

from __future__ import annotations

import csv
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from figures import Command, Usage, measure

HERE = Path(__file__).resolve().parent
PROGRAMS = HERE.parents[1] / "fixtures" / "programs"
DUKTAPE = Path("/usr/share/duktape")
MANY_FUNCTIONS = 50000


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


def write_many_functions(work: Path) -> Path:
    path = work / "many.s"
    body = "push %rbx; .cfi_def_cfa_offset 16\n" + "lea 1(%rdi), %rbx; xor %eax, %eax\n" * 20
    body += "pop %rbx; .cfi_def_cfa_offset 8; ret"
    with path.open("w") as out:
        for name in ("main", *(f"f{number}" for number in range(MANY_FUNCTIONS))):
            out.write(f".p2align 4; .globl {name}; .type {name}, @function\n")
            out.write(f"{name}: .cfi_startproc; {body}; .cfi_endproc; .size {name}, . - {name}\n")
        out.write('.section .note.GNU-stack, "", @progbits\n')
    return path


def compile_programs(work: Path) -> None:
    nothing = work / "nothing.c"
    nothing.write_text("int main(void) { return 0; }\n")
    wanted: dict[str, tuple[list[Path], list[str]]] = {
        "floor": ([HERE / "floor.c"], []),
        "nothing": ([nothing], []),
        "many": ([write_many_functions(work)], []),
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
    jobs = [
        subprocess.Popen(["cc", "-O2", *map(str, sources), *flags, "-o", str(work / name)])
        for name, (sources, flags) in wanted.items()
        if not (work / name).exists()
        or (work / name).stat().st_mtime < max(source.stat().st_mtime for source in sources)
    ]
    if [job for job in jobs if job.wait()]:
        sys.exit("cannot compile the workload")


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


def reported_s(build: Path, work: Path) -> float:
    return sum(int(row["Elapsed Time"]) for row in table(build, work, "process")) / 1e9
