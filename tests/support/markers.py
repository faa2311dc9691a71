"""Decorators that repeat a test for each compiler, or skip it where it cannot run."""

import os

import pytest

from .places import ASSEMBLY

COMPILERS = ["gcc -O0", "gcc -O2", "clang -O0", "clang -O2"]
WITHOUT_HOOKS = [pytest.param(f"{c} binary", marks=pytest.mark.hidden_probes) for c in COMPILERS]
every_compiler = pytest.mark.parametrize("compiler", COMPILERS + WITHOUT_HOOKS)
every_compiler_without_hooks = pytest.mark.parametrize("compiler", WITHOUT_HOOKS)
both_sources = pytest.mark.parametrize("compiler", ["gcc -O2", WITHOUT_HOOKS[1]])
needs_hidden_probes = pytest.mark.hidden_probes
needs_assembly = pytest.mark.skipif(not ASSEMBLY.exists(), reason="configure found no C# compiler")
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can change user or mount")
needs_no_sanitizers = pytest.mark.skipif(
    bool(os.environ["VSPERF_TEST_SANITIZERS"]),
    reason="AddressSanitizer cannot start under a limit on address space",
)
