"""/libcalls, with each kind of linker's stub and with none."""

import re

import pytest
from support.counted import count, pairs
from support.cpus import BRANCH_PROTECTION, CPU, for_cpu, on_x86_64, only_on
from support.markers import needs_hidden_probes
from support.recordings import record
from support.samples import build

pytestmark = needs_hidden_probes

LIBCALLS = ["/libcalls"]
IN_A_LOOP = ["memset", "memcpy", "strlen", "strcmp", "only_jumps", "calls_first"]
PAIRS = [*(f"in_a_loop>{name}" for name in IN_A_LOOP), "only_jumps>getppid", "calls_first>getuid"]


def sample(compiler="gcc", flags=""):
    flags = f"-fno-builtin -U_FORTIFY_SOURCE {flags}"
    return build("library_calls.c", f"{compiler} -O2 binary", flags, link=None)


@pytest.mark.parametrize(
    "compiler, flags",
    [
        ("gcc", ""),
        ("gcc", "-fno-plt"),
        ("gcc", f"-fno-plt -fno-pie -no-pie {BRANCH_PROTECTION}"),
        on_x86_64("IBT", "gcc", "-fcf-protection -fuse-ld=bfd -Wl,-z,ibtplt"),
        ("gcc", "-fuse-ld=gold"),
        ("gcc", "-fuse-ld=mold"),
        ("gcc", "-fuse-ld=mold -Wl,-z,now"),
        ("clang", "-fno-plt"),
        ("clang", "-fuse-ld=lld " + for_cpu(x86_64="-fcf-protection -Wl,-z,force-ibt", aarch64="")),
    ],
)
def test_each_call_is_recorded_by_the_name_that_the_program_uses(compiler, flags):
    program = sample(compiler, flags)
    trace = record(program, "every_way", options=LIBCALLS)
    paths = {path: n for path, n in trace.paths().items() if "in_a_loop>" in path}
    assert {">".join(p.split(">")[-2:]): n for p, n in paths.items()} == dict.fromkeys(PAIRS, 1000)
    assert "Warnings" not in trace.summary() and not trace.records("alias")
    counted = pairs(count(program, "every_way", options=LIBCALLS))
    assert counted.items() >= dict.fromkeys(PAIRS, 1000).items()


@pytest.mark.parametrize("linker", ["bfd", "mold"])
def test_an_import_whose_address_is_taken_too_is_recorded(linker):
    """Its stub is in .plt.got."""
    program = sample(flags=f"-fuse-ld={linker} -DBY_HAND")
    assert record(program, "every_way", options=LIBCALLS).functions()["getuid"] == 1000


def test_a_pointer_leads_to_a_probe_only_if_the_program_cannot_tell():
    trace = record(sample(flags="-DBY_HAND"), "pointers", options=LIBCALLS)
    assert trace.paths()["main>pointers>copies_pointer>getuid"] == 2
    # On aarch64 it is the call that is patched, so the pointer stays as it is.
    assert trace.functions().get("geteuid") == for_cpu(x86_64=None, aarch64=1)
    assert ("/libcalls misses the calls from 1 place" in trace.summary()) == (CPU == "x86_64")


@only_on("x86_64", "retpolines")
def test_stubs_with_retpolines_get_a_warning():
    program = sample("clang", "-fuse-ld=lld -Wl,-z,retpolineplt")
    assert "or a retpoline" in record(program, "every_way", options=LIBCALLS).summary()


def test_a_call_without_a_stub_can_be_left_out():
    options = [*LIBCALLS, "/exclude:getppid;memset"]
    functions = record(sample(flags="-fno-plt"), "every_way", options=options).functions()
    assert functions["only_jumps"] == functions["memcpy"] == 1000
    assert not {"getppid", "memset"} & set(functions)


def test_a_busy_call_without_a_stub_loses_its_probe():
    trace = record(sample(flags="-fno-plt"), "busily", options=[*LIBCALLS, "/maxoverhead:10"])
    made = int(re.search(r"(\d+) calls\n", trace.run.stderr)[1])
    assert "labs" in trace.summary("/removed") and 0 < trace.functions()["labs"] <= made
