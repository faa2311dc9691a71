"""The CPU that the programs under test are for, and marks for tests that need a certain one."""

import os
import platform

import pytest

from .places import NATIVE_BINDIR

IS_EMULATED = bool(NATIVE_BINDIR)
MACHINE = os.environ["VSPERF_TEST_MACHINE"]
CPU = platform.machine() if MACHINE == "portable" and not IS_EMULATED else MACHINE

# What qemu-user lacks, and what needs it.
LACKING = {
    "ptrace": "by which debuggers and attaching work",
    "process_vm_readv": "by which the monitor reads a program's memory",
    "robust lists": "by which the kernel tells of a thread's or the monitor's end",
    "vfork": "but forks, with no shared memory and no wait",
    "memory limits": "since they would bind the emulator itself",
    "speed": "and this test holds a time against a limit",
}


def for_cpu(*, x86_64, aarch64):
    return aarch64 if CPU == "aarch64" else x86_64


def only_on(cpu, what):
    return pytest.mark.skipif(cpu != CPU, reason=f"only {cpu} has {what}")


def on_x86_64(what, *values):
    """Parameters of a test, for that CPU alone."""
    return pytest.param(*values, marks=only_on("x86_64", what))


def needs_real(feature):
    return pytest.mark.skipif(
        IS_EMULATED, reason=f"qemu-user has no real {feature}, {LACKING[feature]}"
    )


def process_name(program):
    """As /proc gives it."""
    return f"qemu-{CPU}" if IS_EMULATED else program


def needs_native(tool):
    return pytest.mark.native_only(tool)


# Marks the targets of indirect branches, and on aarch64 signs return addresses.
BRANCH_PROTECTION = for_cpu(x86_64="-fcf-protection", aarch64="-mbranch-protection=standard")
