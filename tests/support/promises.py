"""Compares what a release promised with what there is now. Things may be added, never changed.

fixtures/released has a folder for each release, and `next` for what has been added since.
"""

import csv
import io
import os
import re
import xml.etree.ElementTree as ElementTree

from .places import RELEASED

APPEND = bool(os.environ.get("VSPERF_TEST_APPEND"))


def lines_of(path):
    return [line for line in path.read_text().splitlines() if line and not line.startswith("#")]


def listed(name, released=RELEASED):
    return [line for path in sorted(released.glob(f"*/{name}")) for line in lines_of(path)]


def hold(name, found, prefix="", released=RELEASED, append=APPEND):
    """Fail unless the entries found are those of every release's list that begin with prefix."""
    promised = dict.fromkeys(entry for entry in listed(name, released) if entry.startswith(prefix))
    found = dict.fromkeys(found)
    assert found and all(entry.startswith(prefix) for entry in found)
    missing = "".join(f"{entry}\n" for entry in promised if entry not in found)
    new = "".join(f"{entry}\n" for entry in found if entry not in promised)
    assert not missing, f"{name} promises these, which are gone or changed:\n{missing}"
    if new and append:
        (released / "next").mkdir(exist_ok=True)
        with (released / "next" / name).open("a") as file:
            file.write(new)
    assert append or not new, f"`make promises` adds these to {name}, for good:\n{new}"


def has_all(new, old):
    return new.items() >= old.items()


def assert_rows_kept(new, old, may_grow):
    """Rows are dictionaries. With may_grow, other rows may stand between the old ones."""
    assert may_grow or len(new) == len(old), f"there were {len(old)} rows, and are {len(new)}"
    rest = iter(new)
    for row in old:
        if may_grow:
            assert any(has_all(each, row) for each in rest), f"this row is gone or changed: {row}"
        else:
            now = next(rest)
            assert {key: now.get(key) for key in row} == row


def assert_xml_kept(new_text, old_text):
    """Attributes may be added, elements with new names, and rows of the header table."""
    pairs = [(ElementTree.fromstring(new_text), ElementTree.fromstring(old_text))]
    for new, old in pairs:
        assert (new.tag, (new.text or "").strip()) == (old.tag, (old.text or "").strip())
        assert_rows_kept([new.attrib], [old.attrib], False)
        known = {child.tag for child in old}
        children = [child for child in new if child.tag in known]
        is_header = old.tag == "HeaderSummary"
        assert_rows_kept([c.attrib for c in children], [c.attrib for c in old], is_header)
        if not is_header:
            pairs += zip(children, old)


def csv_rows(text):
    """Each line ends in a comma, which is no column."""
    rows = csv.reader(io.StringIO(text.removeprefix("\ufeff"), newline=""))
    return [dict(enumerate(row[:-1] if row[-1:] == [""] else row)) for row in rows]


def assert_csv_kept(new_text, old_text):
    """Columns may be appended, and rows added to the header table."""
    assert_rows_kept(csv_rows(new_text), csv_rows(old_text), old_text.startswith("Name,Value,"))


def dump_rows(text):
    words = (re.findall(r'(?:[^\s"]|"(?:[^"\\]|\\.)*")+', line) for line in text.splitlines())
    return [
        dict(word.split("=", 1) if "=" in word else (at, word) for at, word in enumerate(line))
        for line in words
    ]


def assert_dump_kept(new_text, old_text):
    """A line of the text form may gain fields."""
    assert_rows_kept(dump_rows(new_text), dump_rows(old_text), False)


def assert_report_kept(suffix, new_text, old_text):
    compare = {".xml": assert_xml_kept, ".csv": assert_csv_kept, ".dump": assert_dump_kept}
    if suffix in compare:
        compare[suffix](new_text, old_text)
    else:
        assert new_text == old_text
