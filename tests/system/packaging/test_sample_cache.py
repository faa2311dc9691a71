"""The tests' own cache of compiled samples never serves a stale object."""

from pathlib import Path

import pytest
from support.commands import run
from support.objects import compiled

pytestmark = pytest.mark.ci_once


def test_an_object_is_made_again_only_when_its_options_or_a_file_that_it_read_change():
    source, header = Path("two words.c").resolve(), Path("a header.h")
    source.write_text('#include "a header.h"\nint main(void) { return BASE + MORE; }\n')

    def status_and_age(more):
        product = compiled(["gcc", f"-DMORE={more}"], source, Path("cache").resolve())
        run("gcc", product, "-o", "app")
        return run("./app", status=None).returncode, product.stat().st_mtime_ns

    header.write_text("#define BASE 10\n")
    first = status_and_age(1)
    assert first[0] == 11 and status_and_age(2)[0] == 12
    header.touch()
    assert status_and_age(1) == first
    header.write_text("#define BASE 20\n")
    assert status_and_age(1)[0] == 21
