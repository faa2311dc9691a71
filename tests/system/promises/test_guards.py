"""The checks of this folder fail when a promise is broken, and pass when something is added."""

from pathlib import Path

import pytest
from support.interfaces import header_entries, schema_entries
from support.promises import assert_report_kept, hold

pytestmark = pytest.mark.ci_once

REPORTS = {
    ".xml": '<R a="1"><T><F n="f" c="2"/><F n="g" c="3"/></T>'
    '<HeaderSummary><Header Name="Host"/></HeaderSummary></R>',
    ".csv": 'Function,Calls,\r\n"f",2,\r\n"g",3,\r\n',
    ".dump": 'function id=1 name="f g"\n5 enter 1\n',
    ".folded": "main;f 2\n",
}
HEADER = """#include <stdint.h>
#define LIMIT 4
enum kind { FIRST, SECOND };
struct pair { uint32_t a, b, room[2]; };
int take(struct pair *pair);
"""
SCHEMA = """<schema xmlns="http://www.w3.org/2001/XMLSchema">
<element name="R"><complexType><sequence><element name="Row" type="Row"/></sequence></complexType>
</element>
<complexType name="Row"><attributeGroup ref="Shared"/></complexType>
<attributeGroup name="Shared"><attribute name="Kind" type="Kind" use="required"/></attributeGroup>
<simpleType name="Kind"><restriction base="token"><enumeration value="a"/></restriction>
</simpleType></schema>"""


def changed(text, old, new):
    assert old in text
    return text.replace(old, new)


@pytest.mark.parametrize(
    "suffix, old, new",
    [
        (".xml", 'c="2"', 'c="2" more="0"'),
        (".xml", "<T>", "<New/><T><Note/>"),
        (".xml", "<Header ", '<Header Name="New"/><Header '),
        (".csv", ",\r\n", ",more,\r\n"),
        (".dump", "id=1", "id=1 more=2"),
    ],
)
def test_a_report_may_grow(suffix, old, new):
    assert_report_kept(suffix, changed(REPORTS[suffix], old, new), REPORTS[suffix])


@pytest.mark.parametrize(
    "suffix, old, new",
    [
        (".xml", 'c="3"', 'c="4"'),
        (".xml", ' a="1"', ""),
        (".xml", '<F n="g" c="3"/>', ""),
        (".xml", "</T>", '<F n="h" c="1"/></T>'),
        (".xml", "T>", "U>"),
        (".xml", "Host", "Machine"),
        (".csv", "3", "4"),
        (".csv", "Function,Calls", "Calls,Function"),
        (".csv", '"g",3,\r\n', ""),
        (".dump", "f g", "f h"),
        (".dump", "enter 1", "enter 2"),
        (".dump", "5 enter 1\n", ""),
        (".folded", "2", "3"),
    ],
)
def test_a_report_may_not_change(suffix, old, new):
    with pytest.raises(AssertionError):
        assert_report_kept(suffix, changed(REPORTS[suffix], old, new), REPORTS[suffix])


def hold_here(found, append=False):
    hold("list.txt", found, released=Path(), append=append)


def test_a_list_names_what_is_missing_and_what_is_new_and_is_only_appended_to():
    Path("1.0").mkdir()
    Path("1.0/list.txt").write_text("# comment\na\nb\n")
    hold_here(["b", "a"])
    for append in (False, True):
        with pytest.raises(AssertionError, match="gone or changed:\n *b\n"):
            hold_here(["a", "c"], append)
    with pytest.raises(AssertionError, match="make promises.*\n *c\n"):
        hold_here(["a", "b", "c"])
    hold_here(["a", "b", "c"], append=True)
    assert Path("next/list.txt").read_text() == "c\n"
    with pytest.raises(AssertionError, match="gone or changed:\n *c\n"):
        hold_here(["a", "b"])


def entries_lost(describe, path, text, old, new):
    path.write_text(text)
    before = set(describe(path))
    path.write_text(changed(text, old, new))
    return before - set(describe(path))


@pytest.mark.parametrize(
    "old, new, lost",
    [
        ("LIMIT 4", "LIMIT 5", {"#define LIMIT 4"}),
        ("FIRST,", "FIRST, BETWEEN,", {"enum kind SECOND = 1"}),
        ("b, room[2]", "c, b, room[1]", {"struct pair has uint32_t b at 4"}),
        ("room[2]", "room[3]", {"struct pair has size 16"}),
        ("*pair)", "*pair, int more)", {"take: int (struct pair *)"}),
        ("room[2]", "c, room[1]", set()),
        ("*pair)", "*renamed)", set()),
    ],
)
def test_a_header_loses_an_entry_only_if_its_users_would_break(old, new, lost):
    assert entries_lost(header_entries, Path("h.h").resolve(), HEADER, old, new) == lost


@pytest.mark.parametrize(
    "old, new, lost",
    [
        ('value="a"', 'value="b"', {"/R/Row @Kind = a"}),
        (' use="required"', "", {"/R/Row @Kind token required"}),
        ('name="Row" type', 'name="Line" type', {"/R/Row", "/R/Row @Kind = a",
                                                 "/R/Row @Kind token required"}),
        ('"Shared"', '"Renamed"', set()),
    ],
)  # fmt: skip
def test_a_schema_loses_an_entry_only_if_its_documents_change(old, new, lost):
    assert entries_lost(schema_entries, Path("s.xsd"), SCHEMA, old, new) == lost
