"""What differs between tool chains: where their libraries lie, and how they mark code."""

import re
import shutil
from pathlib import Path

import pytest
from support.commands import run
from support.cpus import only_on
from support.markers import needs_hidden_probes
from support.places import LIBDIR, PROGRAMS
from support.recordings import record, under, unwinding_paths
from support.samples import build

pytestmark = needs_hidden_probes

TOP = PROGRAMS.parents[1]


def own_copies(program, *names):
    """Put the libraries that program loads here, and return an environment that finds them."""
    found = dict(re.findall(r"(\S+) => (\S+)", run("ldd", program).stdout))
    for name in names:
        shutil.copy(found[name], name)
    paths = " ".join(str(Path(name).resolve()) for name in names)
    return {"LD_PRELOAD": paths, "ASAN_OPTIONS": "verify_asan_link_order=0"}


def test_the_compilers_libraries_are_not_the_users_wherever_they_lie():
    program = build("exceptions.cc", "gcc -O2 binary", link=None)
    env = own_copies(program, "libstdc++.so.6", "libgcc_s.so.1")
    assert record(program, "unwinding", env=env).paths() == unwinding_paths()
    options = ["/module:libstdc++*", "/module:libgcc_s*"]
    named = record(program, "unwinding", env=env, options=options).functions()
    assert named["__cxa_throw"] == 6 and named["_Unwind_GetIPInfo"] and named["leaf()"] == 9


@pytest.mark.parametrize(
    "name, is_probed",
    [
        ("libgomp-a34b3233.so.1.0.0", False),
        ("libc++abi.so.1", False),
        ("libstd-0123456789abcdef.so", False),
        ("libstd.so", True),
        ("libomp-tools.so", True),
        ("libatomics.so", True),
    ],
)
def test_a_run_time_library_is_known_by_its_whole_name(name, is_probed):
    library = build("plugin.c", "gcc -O2 binary", "-shared -fPIC -DPLUGIN_NAME=red", link=None)
    shutil.copy(library, name)
    trace = record(build("loader.c", "gcc -O2 binary", link=None), f"./{name}")
    assert ("red" in trace.functions()) == is_probed


@pytest.mark.parametrize("mode", ["trace", "count"])
def test_a_libgcc_for_an_older_glibc_can_unwind_from_a_moved_instruction(mode):
    flags = "-fnon-call-exceptions -static-libstdc++ -static-libgcc -Wl,--wrap=_dl_find_object"
    program = build("faults.cc old_lookup.cc", "gcc -O2 binary", flags, link=None)
    assert record(program, options=[f"/mode:{mode}"]).run.stdout == "caught 11\n"


def test_a_runtime_that_mold_has_linked_in_is_found():
    """mold puts notes of both alignments in one segment."""
    flags = f"-fuse-ld=mold -Wl,-Bstatic -l:libvsperf.a -Wl,-Bdynamic -L{LIBDIR}"
    trace = record(build("processes.c", flags=flags, link=None), "again")
    assert trace.paths() == under("main>again>leaf", {})


@pytest.mark.parametrize(
    "source", sorted(TOP.glob("collector/**/x86_64/*.S")), ids=lambda path: path.name
)
@pytest.mark.ci_once
@only_on("x86_64", "CET")
def test_assembly_files_claim_cet_only_when_they_are_built_for_it(source):
    for protection, claim in ("none", []), ("full", ["IBT, SHSTK"]):
        run("gcc", f"-fcf-protection={protection}", f"-I{TOP}", "-c", source, "-o", "code.o")
        assert re.findall("x86 feature: (.*)", run("readelf", "-n", "code.o").stdout) == claim


@pytest.mark.ci_once
@only_on("x86_64", "CET")
def test_the_probes_keep_the_rules_of_indirect_branch_tracking():
    source = TOP / "collector/runtime/arch/x86_64/binary_probe.S"
    run("gcc", "-fcf-protection", f"-I{TOP}", "-c", source, "-o", "code.o")
    listing = run("objdump", "--disassemble", "--no-show-raw-insn", "code.o").stdout
    first = dict(re.findall(r"<(\w+)>:\n.*:\t(\w+)", listing))
    makers = [source.with_name("patcher.c"), source.parents[1] / "images.c"]
    in_images = re.findall(r"\bvsperf_\w+", "".join(path.read_text() for path in makers))
    entries = set(in_images) & set(first) - {"vsperf_binary_code"}
    assert len(entries) >= 8 and {first[name] for name in entries} == {"endbr64"}
    to_sites_and_bodies = re.findall(r"(\w*) ?jmp +\*\S*\(%rsp\)", listing)
    assert set(to_sites_and_bodies) == {"notrack"}
