"""The names, roles and lines of an assembly's methods, against the comments in its source."""

import re
import shutil
import struct
from pathlib import Path
from typing import NamedTuple

import pytest
from support.commands import needs, run
from support.compilers_dotnet import DOTNET, csc, mcs, needs_dotnet, needs_mcs
from support.places import BUILD, PROGRAMS

SOURCE = PROGRAMS / "method_names.cs"
BODIES = ("iterator", "async")
BUILDS = {
    "mcs": (mcs, "-debug"),
    "mcs optimized": (mcs, "-debug", "-optimize", "-platform:x64"),
    # The path of its PDB leads nowhere, so that a copy cannot find the original's.
    "csc": (csc, "-d:ROSLYN", "-debug:portable", "-pathmap:/=/nowhere/"),
    "csc optimized": (csc, "-d:ROSLYN", "-debug:portable", "-optimize", "-platform:x64"),
    "csc embedded": (csc, "-d:ROSLYN", "-debug:embedded"),
}


class Method(NamedTuple):
    token: str
    role: str
    written: str
    name: str
    file: str
    line: str


def each_build(*names):
    marks = {name: needs_mcs if name.startswith("mcs") else needs_dotnet for name in names}
    return pytest.mark.parametrize("build", [pytest.param(n, marks=m) for n, m in marks.items()])


def assembly_of(build):
    compiler, *flags = BUILDS[build]
    return compiler([SOURCE], "-unsafe", *flags)


def copy_of(build, folder):
    """A copy of the assembly, and of the file of its lines."""
    original = assembly_of(build)
    shutil.copytree(original.parent, folder, dirs_exist_ok=True)
    ending = ".exe.mdb" if build.startswith("mcs") else ".pdb"
    return folder / original.name, (folder / original.name).with_suffix(ending)


def run_lister(*arguments, status=0):
    needs("vsperf")
    return run(BUILD / "tests/support/list_methods", *arguments, status=status)


def methods_of(*arguments, problem=None):
    done = run_lister(*arguments)
    assert done.stderr == (f"list_methods: {problem}\n" if problem else "")
    return [Method(*line.split("\t")) for line in done.stdout.splitlines()]


def in_comments(source, is_roslyn):
    """The kind, name and line of each method that the compiler sees."""
    found, is_seen = [], True
    for number, line in enumerate(source.read_text().splitlines(), 1):
        is_seen = {"#if ROSLYN": is_roslyn, "#else": not is_roslyn, "#endif": True}.get(
            line, is_seen
        )
        if is_seen and "// = " in line:
            entries = line.partition("// = ")[2].split(" = ")
            found += [(*entry.split(" ", 1), number) for entry in entries]
    return sorted(found)


def as_written(methods):
    """The same from a listing. A starter has the kind of its bodies, which must have its name."""
    kinds = {(m.written, m.name): m.role for m in methods if m.role in BODIES}
    assert set(kinds) == {(m.token, m.name) for m in methods if m.role == "starter"}
    return sorted(
        (kinds.get((m.token, m.name), m.role), m.name, int(m.line))
        for m in methods
        if m.role in ("plain", "starter")
    )


def without_lines(methods):
    return [method._replace(file="", line="0") for method in methods]


def mapped(image):
    """The image with each section at its address."""
    (header,) = struct.unpack_from("<I", image, 60)
    count, optional_bytes = struct.unpack_from("<H12xH", image, header + 6)
    table = header + 24 + optional_bytes
    memory = image[: table + 40 * count]
    for number in range(count):
        address, size, offset = struct.unpack_from("<III", image, table + 40 * number + 12)
        memory = memory.ljust(address, b"\0") + image[offset : offset + size]
    return memory


@each_build(*BUILDS)
def test_methods_have_the_names_and_lines_that_their_author_wrote(build):
    methods = methods_of(assembly_of(build))
    assert as_written(methods) == in_comments(SOURCE, build.startswith("csc"))
    files = {method.file.removeprefix("/nowhere") for method in methods}
    assert files == {"", str(SOURCE)}


@each_build("mcs", "csc")
def test_plumbing_has_readable_names(build):
    names = {m.name for m in methods_of(assembly_of(build)) if m.role == "plumbing"}
    assert not [name for name in names if re.search(r"<>|__|[`$|]", name)]
    assert names >= {
        "<anonymous type>.get_Width",
        "App.Derived.<base call>",
        "App.Program.<closure>.<constructor>",
        "App.Sequences.<state machine>.IEnumerator<int>.get_Current",
    }


@each_build("mcs", "csc")
def test_finally_blocks_belong_to_their_iterator(build):
    roles = [m.role for m in methods_of(assembly_of(build)) if m.name == "App.Sequences.Guarded"]
    # MoveNext and the block's own method; and Dispose, in which mcs may put a block too.
    assert sorted(roles) == ["iterator"] * (3 if build == "mcs" else 2) + ["starter"]


@needs_dotnet
def test_top_level_statements_are_main():
    source = PROGRAMS / "top_level.cs"
    program = csc([source], "-debug:portable", "-optimize")
    methods = methods_of(program)
    statements = [m for m in methods if m.name.startswith("Program.Main")]
    assert as_written(statements) == in_comments(source, True)
    plumbing = {m.name for m in methods if m.role == "plumbing"}
    assert plumbing >= {"Program.<entry point>", "Point.<Clone>"}
    assert run(DOTNET, program).stdout == "2\n"


@each_build("csc")
def test_a_starter_without_an_attribute_is_found_by_name(build, tmp_path):
    assembly, _ = copy_of(build, tmp_path)
    image = assembly.read_bytes()
    assembly.write_bytes(image.replace(b"StateMachineAttribute\0", b"StateMachineAttributX\0"))
    roles = {(method.name, method.role) for method in methods_of(assembly)}
    assert roles >= {
        ("App.Parts.Box<T>.Map<U>", "iterator"),
        ("App.Bag<T>.IEnumerable<T>.GetEnumerator", "iterator"),
        ("App.Program.Locals.Pause", "async"),
        ("App.Sequences.Stream", "async"),
        # Overloads cannot be told apart, but their code is still the user's.
        ("App.Sequences.Count(int)", "plain"),
        ("App.Sequences.<state machine>.MoveNext", "plain"),
    }


@each_build("mcs", "csc embedded", "csc optimized")
def test_a_mapped_image_reads_as_its_file(build, tmp_path):
    assembly, _ = copy_of(build, tmp_path)
    assembly.write_bytes(mapped(assembly.read_bytes()))
    assert methods_of(assembly, "mapped") == methods_of(assembly_of(build))
    run_lister(assembly, status=2)


@needs_dotnet
def test_a_ready_to_run_image_is_read():
    library = min(DOTNET.parent.glob("shared/Microsoft.NETCore.App/*/System.Collections.dll"))
    names = {method.name for method in methods_of(library)}
    assert "System.Collections.Generic.Stack<T>.Push" in names


@each_build("mcs", "csc")
def test_missing_lines_are_no_problem(build, tmp_path):
    assembly, symbols = copy_of(build, tmp_path)
    symbols.unlink()
    assert methods_of(assembly) == without_lines(methods_of(assembly_of(build)))


@each_build("mcs", "csc")
def test_lines_of_another_build_are_refused(build, tmp_path):
    assembly, symbols = copy_of(build, tmp_path / "this")
    shutil.copyfile(copy_of(f"{build} optimized", tmp_path / "other")[1], symbols)
    methods = methods_of(assembly, problem=f"{symbols} is from another build")
    assert methods == without_lines(methods)


@each_build("csc optimized")
def test_a_pdb_is_found_where_the_compiler_wrote_it(build, tmp_path):
    assembly, symbols = copy_of(build, tmp_path)
    symbols.write_bytes(b"")
    assert methods_of(assembly) == methods_of(assembly_of(build))


@each_build("mcs", "csc")
@pytest.mark.parametrize("kept_bytes", [0, 20, 1000])
def test_a_cut_file_of_lines_is_damaged(build, kept_bytes, tmp_path):
    assembly, symbols = copy_of(build, tmp_path)
    symbols.write_bytes(symbols.read_bytes()[:kept_bytes])
    methods = methods_of(assembly, problem=f"{symbols} is damaged")
    assert methods == without_lines(methods)


@each_build("csc")
def test_a_windows_pdb_is_named_as_such(build, tmp_path):
    assembly, symbols = copy_of(build, tmp_path)
    symbols.write_bytes(b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0".ljust(4096, b"\0"))
    methods_of(assembly, problem=f"{symbols} is a Windows PDB, not a portable one")


@each_build("csc embedded")
@pytest.mark.parametrize("size", [0, 100, 2**32 - 1])
def test_an_embedded_pdb_of_the_wrong_size_is_damaged(build, size, tmp_path):
    assembly, _ = copy_of(build, tmp_path)
    image = bytearray(assembly.read_bytes())
    struct.pack_into("<I", image, image.rindex(b"MPDB") + 4, size)
    assembly.write_bytes(image)
    methods_of(assembly, problem="its embedded PDB is damaged")


@each_build("mcs")
def test_what_is_no_whole_assembly_is_refused(build, tmp_path):
    image = assembly_of(build).read_bytes()
    cut = image[: image.index(b"BSJB") + 500]
    for number, data in enumerate((b"", b"MZ", cut, Path("/bin/sh").read_bytes())):
        (tmp_path / str(number)).write_bytes(data)
        assert "is no assembly" in run_lister(tmp_path / str(number), status=2).stderr
