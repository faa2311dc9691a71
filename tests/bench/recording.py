"""What it costs to record real programs, and to summarise their traces."""

from __future__ import annotations

import re
import shutil
import subprocess
import sys
from pathlib import Path

from figures import Command, Figure, Usage, measure
from reporting import slice_figure

PROGRAMS = Path(__file__).resolve().parents[2] / "fixtures" / "programs"
DUKTAPE = Path("/usr/share/duktape")
SCRIPT_ROUNDS = 34  # a little over 20 million calls

# Each with its library, and the argument that gives about 20 million calls.
UNMODIFIED = {"lua": ("-l:liblua5.4.a", 370), "sqlite": ("-l:libsqlite3.a", 70000)}
MANY_FUNCTIONS = 50000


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
    duktape = [PROGRAMS / "duktape_main.c", DUKTAPE / "duktape.c"]
    common = ["-O2", "-fno-pie", "-no-pie", f"-I{DUKTAPE}", "-lm"]
    wanted: dict[str, tuple[list[Path], list[str]]] = {
        "floor": ([Path(__file__).with_name("floor.c")], ["-O2"]),
        "plain": (duktape, common),
        "hooked": (duktape, [*common, "-finstrument-functions"]),
        "many": ([write_many_functions(work)], []),
        **{
            name: ([PROGRAMS / f"{name}_main.c"], ["-O2", library, "-lm"])
            for name, (library, _) in UNMODIFIED.items()
        },
    }
    jobs = [
        subprocess.Popen(["cc", *map(str, sources), *flags, "-o", str(work / name)])
        for name, (sources, flags) in wanted.items()
        if not (work / name).exists()
        or (work / name).stat().st_mtime < max(source.stat().st_mtime for source in sources)
    ]
    if [job for job in jobs if job.wait()]:
        sys.exit("cannot compile the workload")


def workload(program: str, length: int = 1) -> Command:
    return [f"./{program}", PROGRAMS / "duktape_work.js", SCRIPT_ROUNDS * length]


def calls_in(recording: Usage) -> int:
    found = re.search(r"recorded ([\d,]+) calls", recording.output)
    assert found, recording.output
    return int(found[1].replace(",", ""))


def one_round(build: Path, work: Path) -> dict[str, float]:
    trace, peer_trace = work / "hooked.vsp", work / "uftrace.data"
    floor_ns = float(measure(["./floor"], work).output)
    plain = measure(workload("plain"), work)
    ours = measure([build / "vsperf", *workload("hooked")], work)
    peer = measure(["uftrace", "record", *workload("hooked")], work)
    report = measure([build / "vsperfreport", trace, "/summary"], work)
    peer_report = measure(["uftrace", "report"], work)
    calls = calls_in(ours)
    result = {
        "calls": calls / 1e6,
        "floor": floor_ns,
        "added": (ours.wall_s - plain.wall_s) * 1e9 / calls / floor_ns,
        "peer added": (peer.wall_s - plain.wall_s) * 1e9 / calls / floor_ns,
        "bytes": trace.stat().st_size / calls,
        "peer bytes": sum(file.stat().st_size for file in peer_trace.iterdir()) / calls,
        "speed-up": peer_report.wall_s / report.wall_s,
        "rate": calls / report.wall_s / 1e6,
        "memory": report.peak_mb,
    }
    trace.unlink()
    shutil.rmtree(peer_trace)
    return result


def long_run(build: Path, work: Path, count: int) -> list[Figure]:
    recording = measure([build / "vsperf", *workload("hooked", 10)], work)
    report = measure([build / "vsperfreport", "hooked.vsp", "/summary"], work)
    size = (work / "hooked.vsp").stat().st_size
    sliced = slice_figure(build, work, "hooked.vsp", count)
    (work / "hooked.vsp").unlink()
    return [
        Figure("ten times as long: million calls", [calls_in(recording) / 1e6]),
        Figure("  bytes a call", [size / calls_in(recording)], at_most=1.5),
        Figure("  /summary, peak MB", [report.peak_mb], at_most=100),
        Figure("  monitor, peak MB", [recording.peak_mb]),
        sliced,
    ]


def hook_figures(build: Path, work: Path, count: int) -> list[Figure]:
    rounds = [one_round(build, work) for _ in range(count)]

    def column(key: str) -> list[float]:
        return [result[key] for result in rounds]

    return [
        Figure("hooks, Duktape: million calls", column("calls"), at_least=20),
        Figure("the floor: two clock reads, ns", column("floor")),
        Figure("added wall time a call, x the floor", column("added"), at_most=1.6),
        Figure("  uftrace", column("peer added")),
        Figure("bytes a call", column("bytes"), at_most=1.5),
        Figure("  uftrace", column("peer bytes")),
        Figure("/summary, x as fast as uftrace report", column("speed-up"), at_least=15),
        Figure("  million calls a second", column("rate")),
        Figure("  peak MB", column("memory"), at_most=100),
        *long_run(build, work, count),
    ]


def record_with_both(build: Path, work: Path, command: Command) -> tuple[Usage, Usage]:
    ours = measure([build / "vsperf", "/output:out.vsp", *command], work)
    (work / "out.vsp").unlink()
    peer = measure(["uftrace", "record", "-P.", *command], work)
    shutil.rmtree(work / "uftrace.data")
    return ours, peer


def binary_figures(build: Path, work: Path, count: int) -> list[Figure]:
    figures = []
    for name, (_, argument) in UNMODIFIED.items():
        calls, added, peer_added = [], [], []
        for _ in range(count):
            floor_ns = float(measure(["./floor"], work).output)
            plain = measure([f"./{name}", argument], work)
            ours, peer = record_with_both(build, work, [f"./{name}", argument])
            floors_s = calls_in(ours) * floor_ns / 1e9
            calls.append(calls_in(ours) / 1e6)
            added.append((ours.wall_s - plain.wall_s) / floors_s)
            peer_added.append((peer.wall_s - plain.wall_s) / floors_s)
        figures += [
            Figure(f"binary probes, {name}: million calls", calls),
            Figure("added wall time a call, x the floor", added, at_most=1.4),
            Figure("  uftrace -P.", peer_added),
        ]
    ratios = []
    for _ in range(count):
        shutil.rmtree(work / "cache" / "vsperf")
        ours, peer = record_with_both(build, work, ["./many"])
        ratios.append(ours.wall_s / peer.wall_s)
    return [*figures, Figure("planning 50,000 functions, x uftrace's time", ratios, at_most=1)]
