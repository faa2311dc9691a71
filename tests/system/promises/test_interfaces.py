"""What programs and scripts can depend on is listed in fixtures/released, and can only grow."""

import re

import pytest
from support.commands import needs, run
from support.interfaces import (
    header_entries,
    option_names_in_sources,
    options_of,
    schema_entries,
    symbols_of,
)
from support.markers import needs_assembly
from support.places import ASSEMBLY, BINDIR, LIBDIR, PROGRAMS, RELEASED, STAGE, installed
from support.promises import csv_rows, hold, listed

pytestmark = pytest.mark.ci_skip_sanitizers

TOUR = RELEASED / "0.1.0" / "tour.vsp"


def subjects(name, present):
    """Those that a list has entries for, and those that there are now."""
    return sorted({entry.split()[0] for entry in listed(name)} | {path.name for path in present})


@pytest.mark.parametrize("program", subjects("options.txt", BINDIR.iterdir()))
@pytest.mark.ci_once
def test_options(program):
    promised = re.findall(r" /([a-z]+)", " ".join(listed("options.txt")))
    hold("options.txt", options_of(program, {*promised, *option_names_in_sources()}), f"{program} ")


@pytest.mark.parametrize("library, program", [("libvsp.so", "vsptool"), ("libvsperf.so", "vsperf")])
def test_exported_symbols(library, program):
    needs(program)
    hold("symbols.txt", symbols_of(LIBDIR / library), library)


@pytest.mark.parametrize("name", subjects("headers.txt", set(STAGE.rglob("include/*.h"))))
def test_declarations_and_constants_of_headers(name):
    if name != "vsp.h":
        needs("vsperf")
    header = installed(name)
    plain = header_entries(header)
    entries = [f"{name} {entry}" for entry in plain]
    for switch in ("UNICODE", "VSPERF_TOKENS"):
        if switch in header.read_text():
            more = header_entries(header, f"-D{switch}")
            entries += [f"{name} -D{switch} {entry}" for entry in more if entry not in plain]
    hold("headers.txt", entries, f"{name} ")


def csv_tables():
    usage = " ".join(run("vsperfreport", "/?").stdout.split())
    words = re.search(r"as CSV, any of (.*?) and all", usage)[1].split(", ")
    compared = re.search(r"/difftable:\{(.*?)\}", usage)[1].split("|")
    for word in words:
        yield from ((f"/summary:{word}", *more) for more in ((), ("/bymark",), ("/csv:ide",)))
    yield from [("/summary:calltree", "/bythread"), ("/calltrace",), ("/calltrace", "/csv:ide")]
    yield from (("/diff", f"/difftable:{word}") for word in compared)


def test_csv_columns_keep_their_places():
    entries = []
    for options in csv_tables():
        files = [TOUR] * (1 + ("/diff" in options))
        headings = csv_rows(run("vsperfreport", *files, *options, "/output:-").stdout)[0]
        entries += [f"{' '.join(options)} {at + 1} {name}" for at, name in headings.items()]
    hold("csv.txt", entries)


@pytest.mark.parametrize("name", subjects("schemas.txt", STAGE.rglob("*.xsd")))
def test_elements_and_attributes_of_schemas(name):
    hold("schemas.txt", [f"{name} {entry}" for entry in schema_entries(installed(name))], name)


@pytest.mark.parametrize("path", sorted(RELEASED.glob("*/budget.xml")), ids=lambda p: p.parent.name)
def test_a_released_budget_fits_the_schema(path):
    run("xmllint", "--noout", "--schema", installed("vsperf-budget.xsd"), path)


@needs_assembly
def test_public_members_of_the_assembly():
    run("mcs", "-warnaserror", "-out:members.exe", PROGRAMS / "members.cs")
    hold("dotnet.txt", run("mono", "members.exe", ASSEMBLY).stdout.splitlines())
