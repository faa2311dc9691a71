"""A .vsp or .vsps that was stored with a release opens, whole, in every later release."""

import re
import shlex

import pytest
from support.commands import run
from support.counted import calls
from support.places import RELEASED
from support.promises import assert_report_kept, lines_of, listed
from support.reports import Trace, validate_report

FILES = sorted(RELEASED.rglob("*.vsp*"))
REPORTS = [
    pytest.param(path.parent, *line.split(None, 1), id=" ".join(line.split()))
    for path in sorted(RELEASED.rglob("reports.txt"))
    for line in lines_of(path)
]


@pytest.mark.parametrize("path", FILES, ids=lambda path: str(path.relative_to(RELEASED)))
def test_a_released_file_is_valid_and_has_reports(path):
    run("vsptool", "validate", path)
    assert f" {path.name} " in path.with_name("reports.txt").read_text()


def corrected(path):
    text = path.read_bytes().decode()
    for report, pattern, right in map(str.split, listed("corrections.txt")):
        if RELEASED / report == path:
            text, count = re.subn(pattern, right, text)
            assert count, pattern
    return text


@pytest.mark.parametrize("folder, report, command", REPORTS)
def test_a_released_file_reports_as_it_did(folder, report, command):
    now = run(*shlex.split(command), cwd=folder).stdout
    if report.endswith(".xml"):
        validate_report(now)
    assert_report_kept((folder / report).suffix, now, corrected(folder / report))


@pytest.mark.parametrize(
    "name, options, counts",
    [
        ("version1.vsp", "", {"write_line": 6 * 6000}),
        ("version1.vsp", "/startmark:1 /endmark:2", {"write_line": 6 * 6000}),
        ("0.1.0/tour.vsp", "", {"recurse": 2 * 3 + 2, "script_caf\xe9": 3, "on_fiber": 1}),
        ("0.1.0/tour.vsp", "/startmark:1 /endmark:2", {"work": 2, "leaf": 2 * 4 + 1 + 2}),
        ("0.2.0/counted.vsp", "", {"order": 12, "weigh": 12, "pay": 1}),
        ("0.2.0/measured.vsp", "", {"order": 12, "weigh": 12, "pay": 1}),
        ("0.2.0/python.vsp", "", {"shop.Shop.order": 12, "shop.Shop.prices": 12}),
    ],
)
@pytest.mark.parametrize("ending", ["", "s"], ids=["vsp", "vsps"])
def test_the_counts_are_those_of_the_recorded_source(name, options, counts, ending):
    found = calls(Trace(RELEASED / (name + ending)), *options.split())
    assert found.items() >= counts.items()
