"""common/symbols, against llvm-symbolizer on real programs and against assembled symbols."""

import json
import os
import re
import shutil

import pytest
from support.commands import run
from support.places import BUILD, PROGRAMS

SYMBOLIZE = BUILD / "tests/support/symbolize"
ADDRESSES = 4000
CXX = """
namespace outer { namespace {
struct box { __attribute__((always_inline)) void fill(int n) { value = n; } volatile int value; };
} }
static outer::box box;
int main(int argc, char **) { box.fill(argc); return box.value; }
"""


def describe(program, addresses):
    text = "".join(f"{address:x}\n" for address in addresses)
    lines = run(SYMBOLIZE, program, input=text.encode()).stdout.splitlines()
    assert len(lines) == len(addresses)
    return [line.split("\t") for line in lines]


def code_of(program):
    sections = run("readelf", "-SW", program).stdout
    start, size = re.search(r" \.text +PROGBITS +(\w+) \w+ (\w+)", sections).groups()
    return range(int(start, 16), int(start, 16) + int(size, 16))


def place(frame):
    return os.path.normpath(f"{frame['FileName']}:{frame['Line']}")


def is_named(ours, linkage, demangled):
    """We leave out return types and Rust's hashes, and qualify a name that is not mangled."""
    if linkage.startswith(("_Z", "_R")):
        return ours in demangled
    return ours == linkage or ours.endswith(f"::{linkage}")


@pytest.mark.ci_once
@pytest.mark.parametrize(
    "command",
    [
        "g++ -O2 -gdwarf-4 sorts.cc",
        "g++ -O2 -gdwarf-5 -flto sorts.cc",
        "clang++ -O2 -gdwarf-4 -no-pie sorts.cc",
        "clang++ -O2 -gdwarf-5 -flto -fuse-ld=lld sorts.cc",
        "rustc -O -g panics.rs",
    ],
)
def test_lines_and_inlined_functions_are_those_of_llvm_symbolizer(command, tmp_path):
    *compiler, source = command.split()
    if not shutil.which(compiler[0]) or not shutil.which("llvm-symbolizer"):
        pytest.skip(f"needs {compiler[0]} and llvm-symbolizer")
    program = tmp_path / "program"
    run(*compiler, PROGRAMS / source, "-o", program)
    code = code_of(program)
    addresses = code[:: len(code) // ADDRESSES | 1]
    asked = "".join(f"{address:#x}\n" for address in addresses).encode()
    answers = run(
        "llvm-symbolizer", "--output-style=JSON", "--no-demangle", "-e", program, input=asked
    )
    stacks = [json.loads(line)["Symbol"][::-1] for line in answers.stdout.splitlines()]
    linkages = sorted({frame["FunctionName"] for stack in stacks for frame in stack[1:]})
    plain = run("c++filt", "--no-verbose", input="\n".join(linkages).encode()).stdout.splitlines()
    demangled = dict(zip(linkages, plain))

    assert sum(len(stack) > 2 for stack in stacks) > len(stacks) / 10
    for address, stack, ours in zip(addresses, stacks, describe(program, addresses)):
        _, _, line, own_line, *inlined = ours
        names = [frame["FunctionName"] for frame in stack[1:]]
        assert len(inlined) == len(names), hex(address)
        for name, linkage in zip(inlined, names):
            assert is_named(name, linkage, demangled[linkage]), hex(address)
        is_known = stack[-1]["Line"] > 0
        assert os.path.normpath(line) == (place(stack[-1]) if is_known else ":0"), hex(address)
        assert os.path.normpath(own_line) == (place(stack[0]) if is_known and names else ":0")


@pytest.mark.parametrize("flags", ["-O1", "-O1 -flto"])
def test_function_without_a_linkage_name_is_qualified(flags, tmp_path):
    program = tmp_path / "program"
    run("g++", "-g", *flags.split(), "-xc++", "-", "-o", program, input=CXX.encode())
    names = {name for row in describe(program, code_of(program)) for name in row[4:]}
    assert names == {"outer::(anonymous namespace)::box::fill"}


def assemble(tmp_path, *files):
    """Each file lists (name, size); a symbol starts every 16 bytes, from 0x10000."""
    sources = []
    for number, symbols in enumerate(files):
        sources.append(tmp_path / f"{number}.s")
        sources[-1].write_text(
            f'.file "{number}.c"\n.text\n'
            + "".join(
                f".type {name}, %function\n{name}: .size {name}, {size}\n.skip 16\n"
                for name, size in symbols
            )
        )
    run("gcc", "-nostdlib", "-shared", "-Wl,-Ttext=0x10000", *sources, "-o", tmp_path / "module")
    return tmp_path / "module"


def test_an_address_is_held_by_the_innermost_symbol_that_covers_it(tmp_path):
    module = assemble(tmp_path, [("outer", 50), ("label", 0), ("inner", 4), ("short", 1)])
    holders = {-1: "", 0: "outer", 16: "outer", 32: "inner", 35: "inner", 36: "outer"}
    holders |= {48: "short", 49: "outer", 50: ""}
    rows = describe(module, [0x10000 + offset for offset in holders])
    assert [row[0] for row in rows] == list(holders.values())


def test_clones_and_cold_parts_lead_to_their_function(tmp_path):
    first = {
        "f.cold": "f",
        "f.part.0.cold": "f",
        "f.part.0": "f",
        "f": "f",
        "g.isra.1.cold": "g.isra.0",
        "g.isra.0": "g.isra.0",
        "g.isra.1": "g.isra.0",
        "h.lto_priv.0": "h.lto_priv.0",
        "h.lto_priv.1.cold": "h.lto_priv.1",
        "h.lto_priv.1": "h.lto_priv.1",
        "i.llvm.7.cold.1": "i.llvm.7",
        "i.llvm.7": "i.llvm.7",
    }
    second = {"f.isra.0.cold": "f.isra.0", "f.isra.0": "f.isra.0", "last": "last"}
    files = [first, second, {"other": "other"}]
    module = assemble(tmp_path, *([(name, 16) for name in file] for file in files))
    wanted = [pair for file in files for pair in file.items()]
    rows = describe(module, range(0x10000, 0x10000 + 16 * len(wanted), 16))
    assert [(row[0], row[1]) for row in rows] == wanted
