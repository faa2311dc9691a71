"""The hazards that only aarch64 has: moved instructions, BTI, signed addresses, SVE and reach."""

import re

import pytest
from support.commands import run
from support.counted import both_probes, calls, check_paths, every_mode
from support.cpus import IS_EMULATED, MACHINE
from support.recordings import record, skipped, under, unwinding_paths
from support.samples import build
from support.spoiler import CLEAR_VECTORS, record_spoiled

if MACHINE != "aarch64":
    pytest.skip("these programs are for aarch64; .ci/aarch64 runs them", allow_module_level=True)

both_compilers = pytest.mark.parametrize("compiler", ["gcc -O2 binary", "clang -O2 binary"])


@both_probes
@pytest.mark.parametrize(
    "compiler, flags",
    [("gcc", ""), ("clang", "-DLANDINGS -fuse-ld=lld"), ("gcc", "-DLANDINGS -fno-pie -no-pie")],
)
def test_each_kind_of_first_instruction_does_the_same_in_a_stub(compiler, flags, mode):
    program = build("aarch64/entries.c", f"{compiler} -O2 binary", flags, link=None)
    addresses = """by_adrp by_adrp_x16 by_adr by_adr_x17 loads_x loads_x16 loads_w loads_signed
        loads_s loads_d loads_q loads_nothing prefetches"""
    branches = "by_b by_b_always by_cbz by_cbnz by_tbz by_tbnz"
    leaving = ["by_br", "by_br>leaf", "by_bl", "by_blr"]
    expected = {
        **under("exclusive", {"adds_exclusively": 100}),
        **under("addresses", dict.fromkeys(addresses.split(), 2)),
        **under("branches", dict.fromkeys(branches.split(), 2)),
        **under("calls", dict.fromkeys(leaving, 1)),
    }
    check_paths(mode, under("main>every_kind", expected), program, "every_kind")


@both_probes
def test_a_function_that_begins_by_testing_the_flags_runs_unchanged(mode):
    program = build("aarch64/entries.c", "gcc -O2 binary", link=None)
    trace = record(program, "flags", options=[f"/mode:{mode}"])
    assert "on_flags" in skipped(trace) or calls(trace)["on_flags"] == 2


def guarded(source, compiler, flags=""):
    flags += " -mbranch-protection=standard -nostartfiles -Wl,-z,force-bti"
    module = build(f"{source} aarch64/guarded_start.c", compiler, flags, link=None)
    assert "BTI" in run("readelf", "--notes", module).stdout
    return module


def guarded_sample(compiler, flags=""):
    program = guarded("aarch64/guarded.c", compiler, flags)
    if not IS_EMULATED and not run(program, "every_way").stdout:
        pytest.skip("this CPU has no BTI")
    return program


@both_probes
@pytest.mark.parametrize(
    "compiler, flags", [("gcc", ""), ("gcc", "-fno-pie -no-pie"), ("clang", "-fuse-ld=lld")]
)
def test_guarded_pages_are_reached_through_pointers_and_stay_guarded(compiler, flags, mode):
    targets = ["lands", "lands_either_way", "signs", "lands_and_signs", "jumps_anyhow"]
    targets.append("jumps_anyhow>lands_either_way")
    expected = {
        **{f"{prefix}{name}": 1 for name in targets for prefix in ("", "passes_on>")},
        **{"passes_on": 5, "dispatches": 2, "dispatches>has_no_landing": 2},
    }
    program = guarded_sample(f"{compiler} -O2 binary", flags)
    paths = under("main>every_way", expected)
    trace = check_paths(mode, paths, program, "every_way", options=["/exclude:compares"])
    assert trace.run.stdout == "guarded\n"


@both_probes
def test_a_guarded_program_and_its_library_call_each_other_under_libcalls(mode):
    options = [f"/mode:{mode}", "/libcalls"]
    trace = record(guarded_sample("gcc -O2 binary"), "every_way", options=options)
    assert calls(trace)["qsort"] == calls(trace)["compares"] == 1
    assert trace.run.stdout == "guarded\n"


def test_a_page_stays_guarded_when_its_probe_is_taken_out():
    trace = record(guarded_sample("gcc -O2 binary"), "busily", options=["/maxoverhead:10"])
    assert "lands" in trace.summary("/removed") and trace.run.stdout == "guarded\n"


@pytest.mark.parametrize("compiler", ["gcc -O2", "gcc -O2 binary", "clang -O2 binary"])
def test_exceptions_land_in_a_guarded_library(compiler):
    library = guarded("exceptions.cc", compiler, "-shared -fPIC")
    trace = record(build("host.c", compiler), library)
    assert trace.paths() == under("main", unwinding_paths())


@pytest.mark.parametrize("compiler", ["gcc -O2", "gcc -O2 binary"])
@pytest.mark.parametrize(
    "source, scenario, leaves", [("jumps.c", "clean_ups", 4), ("leaps.c", "builtin", 1)]
)
def test_jumps_land_in_a_guarded_program(compiler, source, scenario, leaves):
    trace = record(guarded(source, compiler), scenario)
    assert trace.functions()["leaf"] == leaves and "Warnings" not in trace.summary()


@both_probes
@both_compilers
@pytest.mark.parametrize(
    "protection",
    ["pac-ret", "pac-ret+leaf+b-key", "standard", "bti+pac-ret+leaf -march=armv8.3-a"],
)
def test_signed_return_addresses_serve_returns_jumps_throws_and_backtraces(
    compiler, protection, mode
):
    flags = f"-rdynamic -mbranch-protection={protection}"
    program = build("aarch64/returns.cc", compiler, flags, link=None)
    expected = {
        **under("tail_calls", {"seldom_calls": 2, "seldom_calls>last": 1, "last": 1}),
        **under("hands_on", {"last": 1, "jumps": 1}),
        **{"cleans_up": 2, "cleans_up>last": 2, "cleans_up>throws": 1, "cleans_up>traces_back": 1},
        **under("hands_over>last", {}),
    }
    options = ["/exclude:print_place"]
    trace = check_paths(mode, under("main", expected), program, options=options)
    assert trace.run.stdout == "caught 7 traces_back cleans_up main main main "
    assert skipped(trace)["finds_caller"] == "it depends on its return address"


@every_mode
@pytest.mark.parametrize("compiler, length", [("gcc", 16), ("clang", 48), ("gcc", 256)])
def test_scalable_vectors_and_predicates_survive_the_slow_path(compiler, length, mode):
    program = build("aarch64/scalable.c", f"{compiler} -O2 binary", "-march=armv8-a+sve", link=None)
    if not IS_EMULATED and run(program, length, status=None).returncode:
        pytest.skip(f"this CPU has no vectors of {length} bytes")
    predicates = ".arch_extension sve;" + "".join(f"pfalse p{n}.b;" for n in range(16))
    trace = record_spoiled(program, length, options=mode, instructions=CLEAR_VECTORS + predicates)
    assert calls(trace)["add"] == calls(trace)["keeps_registers"] == 5000


@both_probes
def test_streaming_mode_and_its_registers_survive_the_slow_path(mode):
    program = build("aarch64/scalable.c", "gcc -O2 binary", "-march=armv8-a+sve", link=None)
    if not IS_EMULATED and run(program, "streaming", 128, status=None).returncode:
        pytest.skip("this CPU has no streaming vectors of 128 bytes")
    trace = record(program, "streaming", 128, options=[f"/mode:{mode}"])
    assert calls(trace)["keeps_registers"] == 5000


@both_probes
@pytest.mark.parametrize("flags", ["", "-mbranch-protection=standard"])
def test_outlined_code_runs_unchanged_and_its_callers_are_counted(flags, mode):
    program = build("aarch64/outlined.c", "clang -Oz binary", flags, link=None)
    assert "OUTLINED_FUNCTION" in run("nm", program).stdout
    trace = record(program, options=[f"/mode:{mode}"])
    names = [f"{colour}{kind}" for colour in ("red", "green", "blue") for kind in ("", "_leaf")]
    assert calls(trace).items() >= {**dict.fromkeys(names, 5000), "takes": 15000}.items()
    if mode == "trace":
        paths = {re.sub(r">OUTLINED_\w+", "", path) for path in trace.paths()}
        expected = [*names, *(f"{name}>takes" for name in names[::2])]
        assert paths == set(under("main", dict.fromkeys(expected)))


@both_probes
@pytest.mark.parametrize(
    "compiler, flags", [("gcc", ""), ("gcc", "-fno-pie -no-pie"), ("clang", "-fuse-ld=lld")]
)
def test_code_further_apart_than_a_branch_reaches_is_all_probed(compiler, flags, mode):
    flags += " -Wl,--section-start=.far=0x12000000"
    program = build("aarch64/far.c", f"{compiler} -O2 binary", flags, link=None)
    far_jumps = ["far_jumps", "far_jumps>far_end", "far_jumps>near_end"]
    paths = ["far_end", "far_calls", *(f"far_calls>{name}" for name in ["near_end", *far_jumps])]
    expected = {"near_calls": 10, **{f"near_calls>{path}": 10 for path in paths}}
    check_paths(mode, under("main", expected), program)
