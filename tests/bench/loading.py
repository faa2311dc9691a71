"""What the runtime adds to a program's address space, and to the loading of many libraries."""

from __future__ import annotations

import re
import shutil
import subprocess
from pathlib import Path

from figures import Command, Figure, measure

FEW, MANY = 300, 3000
LIBRARY = "volatile int calls; void extension(void) { calls++; }"
LOADER = """
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	char text[256];
	FILE *status;

	for (int i = 0; i < atoi(argv[1]); i++) {
		sprintf(text, "./libraries/%d.so", i);
		((void (*)(void))dlsym(dlopen(text, RTLD_NOW), "extension"))();
	}
	for (status = fopen("/proc/self/status", "r"); fgets(text, sizeof(text), status);)
		fputs(text, stdout);
	return 0;
}
"""


def compile_text(text: str, product: Path, *flags: str) -> None:
    words = ["gcc", "-O2", *flags, "-xc", "-", "-o", str(product)]
    subprocess.run(words, input=text, text=True, check=True)


def loading_figures(build: Path, work: Path, count: int) -> list[Figure]:
    (work / "libraries").mkdir(exist_ok=True)
    compile_text(LOADER, work / "loader")
    compile_text(LIBRARY, work / "extension.so", "-shared", "-fPIC")
    for number in range(MANY):
        shutil.copy(work / "extension.so", work / "libraries" / f"{number}.so")

    def both(libraries: int) -> tuple[Command, Command]:
        alone = ["./loader", libraries]
        return [build / "vsperf", "/output:loading.vsp", *alone], alone

    def added_s(libraries: int) -> tuple[float, float]:
        recorded_s, alone_s = (measure(command, work).cpu_s for command in both(libraries))
        return (recorded_s - alone_s) / libraries, recorded_s / alone_s

    def mapped_mb(command: Command) -> float:
        return int(re.findall(r"VmSize:\s*(\d+)", measure(command, work).output)[0]) / 1000

    rounds = [(added_s(FEW), added_s(MANY)) for _ in range(count)]
    recorded, alone = both(1)
    return [
        Figure(f"loading {MANY:,} libraries: x alone", [many[1] for _, many in rounds], at_most=4),
        Figure(
            f"  added to each: x among {FEW}", [many[0] / few[0] for few, many in rounds], at_most=2
        ),
        Figure("address space added, MB", [mapped_mb(recorded) - mapped_mb(alone)], at_most=4),
    ]
