"""Runs the cmocka programs that tests/Makefile.inc lists as unit_tests."""

import os

import pytest
from support.commands import run
from support.places import BUILD

UNITS = [BUILD / path for path in os.environ["VSPERF_TEST_UNITS"].split()]


@pytest.mark.parametrize("program", UNITS, ids=lambda path: path.name)
def test_unit_program_passes(program):
    assert program.exists(), "cmocka was missing when configure ran; see ./bootstrap.sh deps"
    assert "[  PASSED  ]" in run(program).stderr
