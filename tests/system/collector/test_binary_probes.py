"""Programs that were built with no thought of profiling."""

import re
import shutil
import sys
from collections import Counter
from pathlib import Path

import pytest
from support.commands import run
from support.cpus import BRANCH_PROTECTION, CPU, for_cpu, needs_native, needs_real, only_on
from support.markers import every_compiler_without_hooks, needs_hidden_probes
from support.places import BUILD, PROGRAMS
from support.recordings import record, skipped, under, unwinding_paths
from support.reports import Trace, table
from support.samples import build

pytestmark = needs_hidden_probes


@every_compiler_without_hooks
def test_odd_first_bytes_are_moved_rightly_or_skipped_with_the_reason(compiler):
    trace = record(build("shapes.c", compiler), "first_bytes")
    assert trace.paths() == under(
        "main>first_bytes",
        {
            **dict.fromkeys(("one_instruction", "after_landing", "stores_first"), 1),
            "branches_first": 2,
            "frames_by_lea": 1,
            **under("calls_first>after_landing", {}),
            **under("only_jumps>after_landing", {}),
            **under("calls_pointer>leaf", {}),
        },
    )
    reasons = skipped(trace)
    assert "loops back" in reasons["loops_to_start"]
    # A patch of one instruction can be reached only at its start.
    leads_in = for_cpu(x86_64="into its first bytes", aarch64="loops back")
    assert leads_in in reasons["loops_into_start"] and leads_in in reasons["table_into_start"]
    assert "return address" in reasons["points_at_return"]
    assert "holds data" in reasons["holds_data"]
    assert re.search(r"Skipped \d+ of \d+ functions", trace.summary())


@every_compiler_without_hooks
@pytest.mark.parametrize("clock", ["", "monotonic"])
def test_every_register_and_stack_slot_is_untouched(compiler, clock):
    trace = record(build("shapes.c", compiler), "registers", env={"VSPERF_CLOCK": clock})
    calls = trace.functions()
    assert [calls[f] for f in ("keeps_registers", "in_long_double", "on_stack", "variadic")] == [
        200000
    ] * 4


@every_compiler_without_hooks
def test_a_tail_call_is_a_child_up_to_a_depth(compiler):
    program = build("shapes.c", compiler)
    assert record(program, "tail_calls").paths() == under(
        "main>tail_calls", {"leaf": 1, **under("ping>pong>ping", {})}
    )
    trace = record(program, "endless_tail_calls")
    assert trace.functions() == {
        "main": 1,
        "endless_tail_calls": 1,
        "ping": 2000000,
        "pong": 2000000,
    }
    assert max(path.count(">") for path in trace.paths()) <= 2 + 32


@every_compiler_without_hooks
def test_functions_that_depend_on_their_caller_are_skipped(compiler):
    trace = record(build("shapes.c", compiler), "callers", same_output=False)
    assert trace.paths() == under("main>callers>leaf", {})
    for name in ("caller_of", "hands_over", "finds_next"):
        assert skipped(trace)[name] == "it depends on its return address"


@pytest.mark.parametrize("compiler", ["gcc -O2 binary", "clang -O2 binary", "gcc -O2"])
def test_an_ifunc_is_resolved(compiler):
    assert record(build("shapes.c", compiler), "ifunc").paths()["main>ifunc>leaf"] == 1


@every_compiler_without_hooks
@pytest.mark.ci_once
def test_a_conservative_collector_frees_nothing_that_is_live(compiler):
    trace = record(build("collected.c", compiler, "-lgc"), options=["/module:libgc.*"])
    assert trace.run.stdout == f"{20 * 2000 * 2001 // 2}\n"
    assert trace.functions()["chain"] == 20 * 2001 and trace.functions()["GC_gcollect"] >= 100


@pytest.mark.parametrize(
    "flags",
    [
        "-fno-pie -no-pie",
        "-fuse-ld=gold",
        "-fuse-ld=lld",
        "-fuse-ld=mold",
        BRANCH_PROTECTION,
        "-fsanitize=address",
        "-static-libstdc++ -static-libgcc",
        "-Wl,--no-as-needed -lunwind",
        "-Wl,--no-as-needed -l:libunwind.so.1",  # LLVM's
    ],
)
def test_exceptions_pass_through_probes_however_the_program_is_linked(flags):
    trace = record(build("exceptions.cc", "gcc -O2 binary", flags, link=None), "unwinding")
    assert trace.paths().items() >= unwinding_paths().items()


@needs_real("speed")
def test_a_catch_above_a_probed_call_does_not_take_the_slow_path():
    throws = 20000
    trace = record(build("exceptions.cc", "gcc -O2 binary", link=None), "many_throws")
    assert trace.functions()["thrower(int)"] == throws
    # The slow path leaves a stall in the trace. So does a reading of the CPU clock, each 150 us.
    assert len(re.findall(r"^\d+ stall ", trace.dump(), re.MULTILINE)) < throws / 2


def test_folded_functions_are_one_with_aliases():
    flags = "-ffunction-sections -fuse-ld=lld -Wl,--icf=all"
    trace = record(build("own_libc.c", "clang -O2 binary", f"-fno-builtin {flags}"))
    assert trace.functions()["f"] == 2 + 50001
    assert {alias["name"] for alias in trace.records("alias")} >= {"i", "leaf"}


@pytest.mark.parametrize("flags", ["", "-static-libstdc++ -static-libgcc"])
def test_a_handler_can_unwind_from_a_fault_in_a_moved_instruction(flags):
    trace = record(
        build("faults.cc", "gcc -O2 binary", f"-fnon-call-exceptions {flags}", link=None)
    )
    assert trace.run.stdout == "caught 11\n"
    assert trace.paths()["main>load(int const*)>handler(int)"] == trace.paths()["main>leaf()"] == 1


@pytest.mark.parametrize("flags", ["", "-fno-pie -no-pie", "-fno-pie -no-pie -fuse-ld=mold"])
def test_dlopen_sees_its_caller_through_a_tail_call_by_pointer(flags):
    library = build("plugin.c", flags="-shared -fPIC -DPLUGIN_NAME=red", name="libred.so")
    trace = record(build("opener.c", "gcc -O2 binary", f"{flags} -Wl,-rpath,{library.parent}"))
    assert "opens" in skipped(trace)


def test_a_runtime_that_walks_return_addresses_is_left_alone():
    trace = record(build("processes.c", "gcc -O2 binary", "-Wl,--defsym,JNI_OnLoad=main"), "again")
    assert not trace.functions() and "whose runtimes read return addresses" in trace.summary()


@pytest.mark.parametrize(
    "mode, message", [("internal", "Go or 32-bit"), ("external", "written in Go")]
)
@needs_native("go")
def test_a_go_program_runs_unchanged_and_the_report_says_why_it_is_empty(mode, message):
    # One cache for all runs, since it holds the compiled runtime.
    env = {"GOCACHE": str(BUILD / "go-cache"), "GOFLAGS": "-mod=mod"}
    run("go", "build", f"-ldflags=-linkmode={mode}", "-o", "app", PROGRAMS / "collects.go", env=env)
    trace = record("./app")
    assert trace.run.stdout == "100000\n" and message in trace.summary()
    assert "written in Go" in run("vsinstr", "app", status=2).stderr


@only_on("x86_64", "this 32-bit sample")
def test_a_32_bit_program_gets_a_message():
    run("gcc", "-m32", "-nostdlib", "-static", PROGRAMS / "thirty_two.s", "-o", "app")
    assert "x86-64 only" in run("vsinstr", "app", status=2).stderr
    if run("sh", "-c", "./app", status=None).returncode != 3:
        pytest.skip("this kernel runs no 32-bit programs")
    assert "32-bit one cannot be recorded" in record("./app", status=3).summary()


@needs_real("ptrace")
def test_gdb_can_unwind_through_probes():
    program = build("endings.c", "gcc -O0 binary", link=None)
    commands = ["-ex", "set startup-with-shell off", "-ex", "run", "-ex", "backtrace"]
    done = run(
        "vsperf",
        "/output:out.vsp",
        "env",
        "gdb",
        "-batch",
        "-nx",
        *commands,
        "--args",
        program,
        "crashes",
    )
    assert re.findall(r"^#\d+ .*?\b(crashes|main) \(", done.stdout, re.MULTILINE) == [
        "crashes",
        "main",
    ]
    assert Trace().functions()["leaf"] == 100000


def test_a_stripped_program_is_probed_by_its_unwind_tables():
    program = shutil.copy(build("endings.c", "gcc -O2 binary", link=None), "./bare")
    run("strip", program)
    calls = record(program, "exits", status=3).functions()
    assert sorted(calls.values()) == [1, 1, 1, 100000]


@pytest.mark.parametrize("source", ["sorts.cc", "names.cc names_other.cc"])
@pytest.mark.parametrize("compiler", ["gcc -O0", "gcc -O2", "clang -O2"])
def test_what_stripping_hides_is_listed_as_skipped(source, compiler):
    program = build(source, f"{compiler} binary")
    run("strip", "-o", "bare", program)
    named = table(record(program).path, "function")
    states = {int(f["address"], 16): f.get("state") for f in record("./bare").records("function")}
    for row in named:
        state = states[int(row["Function Address"], 16) & (1 << 48) - 1]
        assert state != "skipped" or row["Function Name"] != "main" or compiler == "gcc -O0"


def test_functions_that_are_left_out_are_not_patched():
    trace = record(
        build("endings.c", "gcc -O2 binary"), "exits", options=["/exclude:work"], status=3
    )
    assert trace.paths() == under("main>exits", {"leaf": 100000})


@pytest.mark.parametrize("flags", ["", "-Wl,-z,now", "-fno-plt"])
def test_library_calls_get_rows_of_their_own(flags):
    program = build("threads.c", "gcc -O2 binary", flags)
    assert "record with /libcalls" in record(program, "waits").summary()
    trace = record(program, "waits", options=["/libcalls"])
    assert trace.paths()["main>waits>sleeps>usleep"] == 1
    rows = {row["Function Name"]: row for row in table(trace.path, "function")}
    assert rows["usleep"]["Module Name"].startswith("libc")
    assert int(rows["usleep"]["Elapsed Exclusive Time"]) > 199e6
    assert "/libcalls." not in trace.summary() and "Warnings" not in trace.summary()
    assert "pthread_create" in record(program, "last_words", options=["/libcalls"]).functions()


@pytest.mark.parametrize(
    "source, scenario",
    [
        ("jumps.c", "every_kind"),
        ("exceptions.cc", "unwinding"),
        ("fibers.c", "on_heap"),
        pytest.param("processes.c", "every_way", marks=needs_real("vfork")),
    ],
)
@pytest.mark.parametrize("flags", ["", "-fno-plt"])
def test_library_calls_only_add_to_the_tree(source, scenario, flags):
    program = build(source, "gcc -O2 binary", flags)
    without, trace = (
        record(program, scenario).paths(),
        record(program, scenario, options=["/libcalls"]),
    )
    assert trace.paths().items() > without.items() and "Warnings" not in trace.summary()


def probed_share(trace, program):
    (module,) = [
        m for m in trace.records("module")[::-1] if m.get("source") and m["path"] == str(program)
    ]
    return 1 - len(skipped(trace)) / int(module["functions"])


def callgrind_counts(program, arguments):
    """Calls of each function of the program, by its symbol without a clone's suffix."""
    options = ["--separate-recs=1", "--demangle=no", "--compress-strings=no"]
    run("valgrind", "--tool=callgrind", *options, "--callgrind-out-file=calls", program, *arguments)
    counts, caller, callee, module, target = Counter(), "", "", "", ""
    for line in Path("calls").read_text().splitlines():
        key, _, value = line.partition("=")
        if key == "fn":
            caller = value
        elif key == "cfn":
            callee = value
        elif key == "ob":
            module = value
        elif key == "cob":
            target = value
        elif key == "calls":
            name, is_own = callee.split(".")[0], (target or module) == str(program)
            target = ""
            if not is_own or ".cold" in callee:
                continue
            if ".part." not in callee or ".part." in caller or caller.split(".")[0] != name:
                counts[name] += int(value.split()[0])
    return counts


REAL_PROGRAMS = {
    "lua": ("lua_main.c", "-l:liblua5.4.a -lm", ["30"]),
    "lua-c++": ("lua_main_cxx.cc", "-l:liblua5.4-c++.a -lstdc++ -lm", ["30"]),
    "sqlite": ("sqlite_main.c", "-l:libsqlite3.a -lm", ["3000"]),
    "zstd": ("zstd_main.c", "-l:libzstd.a", []),
    "json": ("json_main.cc", "", []),
}


@pytest.mark.parametrize("name", REAL_PROGRAMS)
@pytest.mark.ci_once
@pytest.mark.lengthy
def test_real_programs_are_unchanged_and_nearly_all_probed(name):
    source, flags, arguments = REAL_PROGRAMS[name]
    program = build(source, "gcc -O2 binary", flags, link=None)
    trace = record(program, *arguments)
    assert "Warnings" not in trace.summary()
    assert max(int(row["Level"]) for row in table(trace.path, "calltree")) < 100
    assert probed_share(trace, program) >= 0.98


@pytest.mark.parametrize("name", REAL_PROGRAMS)
@pytest.mark.ci_once
@needs_native("valgrind")
def test_counts_equal_callgrinds(name):
    source, flags, arguments = REAL_PROGRAMS[name]
    if name.startswith("lua"):
        source = f"steady.c {source}"  # first, so that it is compiled as C
        flags += " -no-pie -Wl,--wrap=main,--wrap=time,--wrap=clock,--wrap=free,--wrap=realloc"
    program = build(source, "gcc -O2 binary", flags, link=None)
    trace, expected = record(program, *arguments), callgrind_counts(program, arguments)
    listing = run("nm", "--defined-only", "--print-size", program).stdout.splitlines()
    # The linker's start-up code has no size, and no unwind information.
    sized = {words[3].split(".")[0] for words in map(str.split, listing) if len(words) == 4}
    left_out = set(skipped(trace))
    demangled = run("c++filt", input="\n".join(sorted(sized)).encode()).stdout.splitlines()
    compared = {symbol for symbol, name in zip(sorted(sized), demangled) if name not in left_out}
    symbols = {f["name"]: f.get("symbol", f["name"]) for f in trace.records("function")}
    totals = {symbols[name].split(".")[0]: calls for name, calls in trace.functions().items()}
    recorded = {name: calls for name, calls in totals.items() if name in compared}
    assert len(recorded) > 50
    assert recorded == {name: calls for name, calls in expected.items() if name in compared}


@pytest.mark.skipif(not shutil.which("rustc"), reason="rustc is not installed")
@needs_native("rustc")
def test_rust_panics_are_caught_and_destructors_run():
    run("rustc", "-O", PROGRAMS / "panics.rs", "-o", "panics")
    trace = record("./panics")
    assert trace.run.stdout == "dropped\ntrue\n" * 5
    paths = {p.split("panics::main>")[-1]: calls for p, calls in trace.paths().items()}
    assert paths["panics::afterwards"] == trace.functions()["panics::fails"] == 5
    assert "Warnings" not in trace.summary()


@pytest.mark.parametrize(
    "command",
    [
        pytest.param(
            [sys.executable, "-m", "ast", PROGRAMS.parents[1] / "tests/support/reference.py"],
            marks=needs_native("python3"),
        ),
        ["git", "grep", "--no-index", "-c", "CALLED", "--", "programs"],
        pytest.param(
            [
                "cc1",
                "-quiet",
                "-O2",
                "-imultiarch",
                f"{CPU}-linux-gnu",
                PROGRAMS / "zstd_main.c",
                "-o",
                "-",
            ],
            marks=needs_native("cc1"),
        ),
    ],
    ids=["python3", "git", "cc1"],
)
def test_large_programs_as_debian_ships_them_run_unchanged(command):
    if command[0] == "cc1":
        command = [run("gcc", "-print-prog-name=cc1").stdout.strip(), *command[1:]]
    shutil.copytree(PROGRAMS, "programs")
    trace = record(*command)
    assert len(trace.functions()) > 100 and "matched no open call" not in trace.summary()
