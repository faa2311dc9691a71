"""Makes seeds and runs the fuzz targets, in a build that was configured with --enable-fuzzers."""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Callable, NamedTuple

SOURCE = Path(__file__).resolve().parents[2]
FIXTURES = SOURCE / "fixtures"
WORK = Path("fuzz-work")


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"cannot make a seed with {command[0]}:\n{done.stderr}")


def seed_options(directory):
    lines = (SOURCE / "tests/fuzz/command_lines.txt").read_text().splitlines()
    for number, line in enumerate(lines):
        (directory / str(number)).write_text("\0".join(shlex.split(line)))
    for encoding in ("utf-8-sig", "utf-16", "utf-16-be"):
        text = "# caf\xe9 \U0001f600\r\n /include:'f;g' \r\n\"/exclude:h\"\n".encode(encoding)
        (directory / encoding).write_bytes(b"@file\0\1" + text)


def seed_elf(directory):
    small = "-Os -D_GNU_SOURCE -DPLUGIN_NAME=red -Wl,-z,noseparate-code,-z,norelro"
    places = [f"-ffile-prefix-map={place}=." for place in (SOURCE, Path.cwd())]
    builds = {
        "shapes": "clang shapes.c",
        "plugin": "clang plugin.c -shared -fPIC -fcf-protection -s",
        "opener": "clang opener.c -g -fno-pie -no-pie -fno-plt",
        "names": "clang++ names.cc names_other.cc -gline-tables-only -gdwarf-4",
        "exceptions": "g++ exceptions.cc -O2",
    }
    for name, command in builds.items():
        words = [
            FIXTURES / "programs" / word if word.endswith((".c", ".cc")) else word
            for word in command.split()
        ]
        run(words[0], *small.split(), *places, *words[1:], "-o", directory / name)
    choices = ["/include:op*;main", "/exclude:opener!main", "/start:inside,opens", "/libcalls"]
    run("./vsinstr", directory / "opener", *choices)


def seed_ring(directory):
    shutil.copytree(FIXTURES / "rings", directory, dirs_exist_ok=True)


def seed_traces(directory):
    """Each fixture and its summary, in binary and in the text form."""
    for fixture in sorted((FIXTURES / "traces").glob("*.txt")):
        stem = directory / fixture.stem
        shutil.copyfile(fixture, f"{stem}.txt")
        run("./vsptool", "assemble", fixture, f"/output:{stem}.vsp")
        cut = ["/startmark:1", "/endmark:2"] if fixture.stem == "server" else []
        run("./vsperfreport", f"{stem}.vsp", "/summaryfile", *cut, f"/output:{stem}.vsps")
        run("./vsptool", "dump", f"{stem}.vsps", f"/output:{stem}.vsps.txt")


def seed_text(directory):
    seed_traces(directory)
    for binary in [*directory.glob("*.vsp"), *directory.glob("*.vsps")]:
        binary.unlink()


def csharp_compilers():
    """A command for each kind of symbols that a compiler here can write."""
    commands = {"mdb": ["mcs", "-debug"]} if shutil.which("mcs") else {}
    root = Path(os.environ.get("VSPERF_TEST_RUNTIMES") or "runtimes") / "dotnet/lib/dotnet"
    for compiler in root.glob("sdk/*/Roslyn/bincore/csc.dll"):
        libraries = [
            f"-r:{max(root.glob(f'packs/Microsoft.NETCore.App.Ref/*/ref/*/System.{name}.dll'))}"
            for name in ("Runtime", "Collections", "Console")
        ]
        csc = [root / "dotnet", compiler, "-noconfig", "-nostdlib", "-d:ROSLYN", *libraries]
        commands["portable"] = [*csc, "-debug:portable", "-platform:x64"]
        commands["embedded"] = [*csc, "-debug:embedded", "-optimize"]
    return commands


def seed_assembly(directory):
    """Each is the size of an assembly, that assembly, and the file of its lines."""
    commands = csharp_compilers()
    if not commands:
        print("assembly: there is no C# compiler, and so no seed", flush=True)
    for name, command in commands.items():
        source, built = FIXTURES / "programs/method_names.cs", directory / f"{name}.exe"
        run(*command, "-unsafe", f"-out:{built}", source)
        parts = sorted(directory.glob(f"{name}.*"))
        size = built.stat().st_size.to_bytes(4, "little")
        (directory / name).write_bytes(size + b"".join(part.read_bytes() for part in parts))
        for part in parts:
            part.unlink()


class Target(NamedTuple):
    seed: Callable[[Path], None]
    quick_runs: int
    max_bytes: int
    # Each match of the pattern in these sources is a word of the dictionary.
    word_sources: tuple = ()
    word_pattern: str = r'"([a-z][\w-]*)"'


TARGETS = {
    "options": Target(
        seed_options,
        4000,
        512,
        (
            "collector/selection/selection.c",
            "collector/selection/trigger_options.c",
            "collector/cli/settings.c",
            "common/query/cut_options.c",
            "common/query/funcspec.c",
            "report/cli/*.c",
        ),
    ),
    "elf": Target(
        seed_elf,
        4000,
        32768,
        ("collector/instrument/**/*.c", "collector/selection/note.c", "common/symbols/*.c"),
        r'"([._][\w.]+|dl\w+)"',
    ),
    "ring": Target(seed_ring, 2000, 4096, ("tests/fuzz/script.c",)),
    "text": Target(seed_text, 6000, 8192, ("libvsp/assemble.c", "libvsp/record.c")),
    "reader": Target(seed_traces, 1200, 8192, ("libvsp/record.c", "libvsp/properties.h")),
    "assembly": Target(
        seed_assembly, 1000, 65536, ("collector/assemblies/*.c",), r'"([<.#\w][\w<>$#~]+)"'
    ),
}


def write_dictionary(target, path):
    sources = [path for pattern in target.word_sources for path in SOURCE.glob(pattern)]
    words = {w for source in sources for w in re.findall(target.word_pattern, source.read_text())}
    path.write_text("".join(f'"{word}"\n' for word in sorted(words)))


def fuzz(name, seconds):
    """Without seconds, it makes a fixed number of runs from the seeds alone."""
    target, work = TARGETS[name], WORK / name
    seeds, corpus = work / "seeds", work / ("corpus" if seconds else "quick")
    for directory in (seeds, work / "quick"):
        shutil.rmtree(directory, ignore_errors=True)
    for directory in (seeds, corpus):
        directory.mkdir(parents=True, exist_ok=True)
    target.seed(seeds)
    write_dictionary(target, work / "dictionary")
    flags = [
        f"-dict={work}/dictionary",
        f"-artifact_prefix={work}/",
        f"-max_len={target.max_bytes}",
        "-timeout=25",
        "-len_control=0",
        "-close_fd_mask=3",
        # That schedule takes half of the time where every run covers thousands of edges.
        "-entropic=0",
    ]
    if seconds:
        flags += [f"-max_total_time={seconds}"]
    else:
        # The operands of comparisons include addresses, which differ from run to run.
        flags += ["-seed=1", f"-runs={target.quick_runs}", "-reload=0", "-use_cmp=0"]
    with (work / "log").open("w") as log:
        command = [f"tests/fuzz/{name}", *flags, corpus, seeds]
        status = subprocess.run(command, stderr=log, check=False).returncode
    lines = (work / "log").read_text(errors="replace").splitlines()
    if status:
        print(f"{name}: FAILED; see {work}/log", *lines[-60:], sep="\n", flush=True)
    else:
        edges = re.findall(r"cov: (\d+)", "\n".join(lines))[-1]
        print(f"{name}: {lines[-1]}, {edges} edges", flush=True)
    return not status


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, help="for each target")
    parser.add_argument("targets", nargs="*", help=f"of {', '.join(TARGETS)}; by default all")
    options = parser.parse_args()
    for name in options.targets:
        if name not in TARGETS:
            parser.error(f"there is no target {name}")
    if not Path("tests/fuzz/options").exists():
        parser.error("the targets are not built; configure with CC=clang --enable-fuzzers")
    results = [fuzz(name, options.seconds) for name in options.targets or TARGETS]
    print(f"{results.count(True)} passed, {results.count(False)} failed")
    return not all(results)


if __name__ == "__main__":
    sys.exit(main())
