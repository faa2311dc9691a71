#!/usr/bin/env python3
"""Fails if a folder of C code uses one that is not below it in the picture of docs/design.md.

A use is an include, or a symbol that an object of one folder needs and one of another defines.
"""

import argparse
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

Layers = dict[str, set[str]]
Use = tuple[Path, str, set[str]]

NOT_THE_PRODUCT = ("tests", "fixtures", "docs")
CPUS = {"x86_64", "aarch64", "portable"}


def read_layers(page: str) -> Layers:
    """What each folder may use: the lower lines of its column, and those under the rule."""
    picture = page.partition("```text layers\n")[2].partition("```")[0]
    columns, _, base = re.split(r"^ *(─+)$", picture, flags=re.MULTILINE)
    layers: Layers = {}

    def stack(lines: list[str], below: set[str]) -> set[str]:
        for line in reversed(lines):
            folders = re.findall(r"([\w/]+)/(?!\S)", line)
            layers.update({folder: below | {folder} for folder in folders})
            below = below | set(folders)
        return below

    shared = stack(base.splitlines(), set())
    for side in range(2):
        stack([(line.split("│") + [""])[side] for line in columns.splitlines()], shared)
    return layers


def find_sources(top: Path) -> list[Path]:
    roots = {path.parent for path in top.glob("*/Makefile.inc")}
    return sorted(
        path.relative_to(top)
        for root in roots
        if root.name not in NOT_THE_PRODUCT
        for path in root.rglob("*.[chS]")
    )


def includes(top: Path, sources: list[Path]) -> Iterator[Use]:
    for source in sources:
        for name in re.findall(r'^#\s*include ["<](.*)[">]', (top / source).read_text(), re.M):
            for header in (top / source.parent / name, top / name):
                if header.exists():
                    yield source, name, {str(header.resolve().parent.relative_to(top))}
                    break


def objects_of(source: Path, builds: list[Path]) -> list[Path]:
    """Automake puts the target's name in front when a target has flags of its own."""
    return [
        found
        for build in builds
        for name in (f"{source.stem}.o", f"*-{source.stem}.o")
        for folder in (build / source.parent, build / source.parent / ".libs")
        for found in folder.glob(name)
    ]


def symbols(objects: dict[Path, list[Path]]) -> Iterator[Use]:
    """Programs may each define one name, so a use comes with every folder that could serve it."""
    definers, needs = defaultdict(set), set()
    for source, built in objects.items():
        listing = subprocess.check_output(["nm", "-gP", *built], text=True) if built else ""
        for name, kind in re.findall(r"^(\S+) (\w) ", listing, re.MULTILINE):
            if kind in "Uwv":
                needs.add((source, name))
            else:
                definers[name].add(str(source.parent))
    return ((source, name, definers[name]) for source, name in sorted(needs) if name in definers)


def bypasses_interface(source: Path, folder: Path) -> bool:
    """A CPU's headers are for that CPU's folders, and for the header above that chooses one."""
    is_own = source.parent.name == folder.name or source.parent == folder.parent
    return folder.name in CPUS and not is_own


def faults(top: Path, builds: list[Path], layers: Layers) -> Iterator[str]:
    sources = find_sources(top)
    folders = {str(source.parent) for source in sources}
    objects = {source: objects_of(source, builds) for source in sources if source.suffix != ".h"}

    yield from (f"{name}/ is not in the picture" for name in sorted(folders - set(layers)))
    yield from (f"{name}/ has no code" for name in sorted(set(layers) - folders))
    yield from (f"{source} is in none of the builds" for source in objects if not objects[source])
    for source, what, owners in [*includes(top, sources), *symbols(objects)]:
        # The code that all CPUs share calls what each CPU's folder, within its own, defines.
        cpus = {str(source.parent / cpu) for cpu in CPUS}
        if not owners & (layers.get(str(source.parent), folders) | cpus):
            yield f"{source} uses {what}, of {min(owners)}/, which is not below it"
    for source, name, owners in includes(top, sources):
        if bypasses_interface(source, Path(min(owners))):
            yield f"{source} includes {name}, which is for one CPU only"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("builds", nargs="+", type=Path, help="together they compile every file")
    parser.add_argument("--top", type=Path, default=Path(__file__).parent.parent)
    arguments = parser.parse_args()
    top = arguments.top.resolve()
    layers = read_layers((top / "docs/design.md").read_text())
    found = list(faults(top, arguments.builds, layers))
    print("\n".join(found) or f"Each of {len(layers)} folders uses only those below it.")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
