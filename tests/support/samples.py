"""Compiles the sample programs of fixtures/programs against the installed runtime."""

import functools
import hashlib
import os
import re
import shlex
import tempfile
from pathlib import Path

from .commands import needs, run
from .cpus import CPU
from .objects import compiled
from .places import LIBDIR, PROGRAMS, STAGE

FOR_THE_LINKER = re.compile(r"-([lL]|Wl,|static|fuse-ld=).*|-shared|-no-pie|[^-].*\.(so|a)")
# A folder with another gcc, g++, clang and clang++ for the samples, in place of those on the path.
TOOLCHAIN = os.environ.get("VSPERF_TEST_TOOLCHAIN", "")

_products = tempfile.TemporaryDirectory(prefix="vsperf-programs-")
_unprobed = {}


@functools.cache
def link_flags(*options):
    paths = {"PKG_CONFIG_PATH": str(LIBDIR / "pkgconfig"), "PKG_CONFIG_SYSROOT_DIR": str(STAGE)}
    flags = run("pkg-config", "--cflags", "--libs", *options, "vsperf", env=paths).stdout
    return shlex.split(flags)


@functools.cache
def build(sources, compiler="gcc -O2", flags="", name=None, link="shared", hooks=True):
    """Build a program from files of fixtures/programs. link is "shared", "static" or None.

    A compiler that ends in " binary" adds no hooks, which leaves the program to binary probes.
    """
    needs("vsperf")
    paths = [PROGRAMS / source for source in sources.split()]
    command = compiler.removesuffix(" binary").split()
    hooks = hooks and not compiler.endswith(" binary")
    is_cxx = paths[0].suffix == ".cc"
    if is_cxx:
        command[0] = {"gcc": "g++", "clang": "clang++"}[command[0]]
    command[0] = os.path.join(TOOLCHAIN, command[0])
    if hooks:
        # clang's plain hooks give exact parents only without exceptions.
        late = is_cxx and "clang" in compiler
        command.append("-finstrument-functions" + "-after-inlining" * late)
    key = repr((sources, compiler, flags, link, hooks)).encode()
    product = Path(_products.name, hashlib.sha256(key).hexdigest()[:12], name or paths[0].stem)
    product.parent.mkdir(exist_ok=True)
    rpath = f"--define-variable=rpath=-Wl,-rpath,{LIBDIR}"
    if {"-static", "-static-pie"} & set(flags.split()):
        rpath = "--define-variable=rpath="
    libraries = link_flags(rpath, *["--static"] * (link == "static")) if link else []
    command += ["-g", "-D_GNU_SOURCE", "-pthread"]
    options = [*flags.split(), *libraries]
    for_compiler = [word for word in options if not FOR_THE_LINKER.fullmatch(word)]
    objects = [compiled([*command, *for_compiler], path) for path in paths]
    linker = [word for word in command if not word.startswith("-x")]
    run(*linker, *objects, *options, "-o", product)
    if compiler.endswith(" binary"):
        headers = [PROGRAMS / "scenario.h", *(PROGRAMS / CPU).glob(f"{paths[0].stem}.h")]
        text = "".join(path.read_text() for path in [*paths, *headers])
        _unprobed[product.name] = re.findall(r"^UNPROBED [^(]*?(\w+)\(", text, re.MULTILINE)
    return product


def unprobed_in(program):
    """Leave out of binary probes what a sample's source leaves out of its hooks."""
    names = _unprobed.get(Path(program).name, [])
    # Without a target, nm takes ten times as long: it first loads the linker's plug-ins.
    present = run("nm", "--target=elf64-little", "--demangle", program).stdout if names else ""
    if not names or "__cyg_profile_func_enter" in present:
        return []
    return [f"/exclude:{n}" for n in (*names, "atexit") if re.search(rf" t {n}\b", present)]
