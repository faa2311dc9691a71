"""Runs the cmocka programs of tests/unit."""

import pytest
from support import BUILD, SOURCE, run


@pytest.mark.parametrize("name", sorted(p.stem for p in (SOURCE / "tests/unit").glob("*.c")))
def test_unit_program_passes(name):
    program = BUILD / "tests" / "unit" / name
    assert program.exists(), "cmocka was missing when configure ran; see ./bootstrap.sh deps"
    assert "[  PASSED  ]" in run(program).stderr
