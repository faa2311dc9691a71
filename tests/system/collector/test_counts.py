"""/mode:count: the calls of each function, and of each caller and function, are exact."""

import shutil
import signal
from collections import Counter
from pathlib import Path

import pytest
from support.commands import run, spawn, wait_until
from support.counted import (
    both_samplers,
    calls,
    choose,
    count,
    losses,
    needs_samples,
    pairs,
    pairs_of_paths,
)
from support.cpus import (
    BRANCH_PROTECTION,
    IS_EMULATED,
    for_cpu,
    needs_native,
    needs_real,
    on_x86_64,
)
from support.markers import both_sources, needs_root
from support.places import PROGRAMS
from support.recordings import record
from support.reports import Trace
from support.samples import build

pytestmark = needs_samples

# Each compiler, each source of calls and each sampler is in two of these.
BUILDS = [
    ("gcc -O2 binary", "timer" if IS_EMULATED else "perf"),
    ("clang -O2 binary", "timer"),
    ("gcc -O2", "timer"),
    pytest.param("clang -O0", "perf", marks=pytest.mark.ci_once),
]
every_build = pytest.mark.parametrize("compiler, sampler", BUILDS)


def check_against_a_trace(program, *arguments, sampler=None, **more):
    """A trace's parent is the nearest function with a probe; a counter has the true caller."""
    trace = record(program, *arguments, **more)
    traced, functions = pairs_of_paths(trace.paths()), trace.functions()
    counted = count(program, *arguments, sampler=sampler, **more)
    assert calls(counted) == {name: number for name, number in functions.items() if number}
    for pair, number in pairs(counted).items():
        assert number <= traced.get(pair, 0) or pair.split(">")[0] not in functions, pair
    called_back = {pair[1:] for pair in pairs(counted) if pair[0] == ">" and pair not in traced}
    assert called_back <= {"handler", "main"}
    assert not losses(counted)


@every_build
@pytest.mark.parametrize(
    "source, arguments",
    [
        ("exceptions.cc", "unwinding"),
        ("jumps.c", "every_kind"),
        ("jumps.c", "into_recursion"),
        ("jumps.c", "thread_endings"),
        ("fibers.c", "on_heap"),
        ("fibers.c", "copied"),
        ("fibers.c", "between_threads by_hand"),
        ("fibers.c", "forked_on_fiber"),
        ("signals.c", "escapes_signal_stack"),
        ("signals.c", "traces_back"),
        ("threads.c", "last_words"),
        ("processes.c", "threaded_fork"),
        pytest.param("processes.c", "every_way", marks=needs_real("vfork")),
    ],
)
def test_counts_equal_a_traces(compiler, sampler, source, arguments):
    check_against_a_trace(build(source, compiler), *arguments.split(), sampler=sampler)


@pytest.mark.parametrize("compiler", ["gcc -O2 binary", "clang -O2 binary"])
@pytest.mark.parametrize("scenario", ["first_bytes", "registers", "tail_calls", "callers", "ifunc"])
def test_odd_code_is_counted_as_it_is_traced(compiler, scenario):
    check_against_a_trace(build("shapes.c", compiler), scenario, same_output=False)


@pytest.mark.parametrize(
    "flags",
    [
        "-no-pie -fno-pie",
        BRANCH_PROTECTION,
        "-fsanitize=address",
        "-static-libstdc++ -static-libgcc",
    ],
)
def test_exceptions_pass_through_counters_however_the_program_is_linked(flags):
    program = build("exceptions.cc", "gcc -O2 binary", flags, link=None)
    counted = pairs(count(program, "unwinding", sampler="timer"))
    assert counted["passes_on(int)>thrower(int)"] == counted["guarded()>Guard::~Guard()"] == 3


@pytest.mark.parametrize("arguments", [[], ["changed"]])
def test_a_moved_call_returns_and_throws_whether_or_not_the_entry_was_patched(arguments):
    trace = count(build("early_call.cc", "gcc -O2 binary", link=None), *arguments)
    assert trace.run.stdout == "1000 -1\n"
    assert pairs(trace).items() >= {"main>thin": 1001, "thin>inner": 1001}.items()
    assert ("differs from the file" in trace.run.stderr) == bool(arguments)


def test_a_handler_can_unwind_from_a_fault_in_a_moved_instruction():
    trace = count(build("faults.cc", "gcc -O2 binary", "-fnon-call-exceptions", link=None))
    assert trace.run.stdout == "caught 11\n" and pairs(trace)["main>leaf()"] == 1


@every_build
def test_the_runtime_never_calls_the_programs_own_libc_functions(compiler, sampler):
    trace = count(build("own_libc.c", compiler, "-fno-builtin -U_FORTIFY_SOURCE"), sampler=sampler)
    assert trace.run.stderr.splitlines()[0] == "50000 0 50000"
    assert pairs(trace).items() >= {"main>malloc": 50000, "chosen>leaf": 50000}.items()


@every_build
def test_signals_that_interrupt_counters_lose_nothing(compiler, sampler):
    trace = count(build("signals.c", compiler), "storm", sampler=sampler)
    assert pairs(trace)["storm>leaf"] == trace.said("leaves")
    assert calls(trace)["handler"] == pairs(trace)["handler>in_handler"] == trace.said("handled")


@every_build
def test_counters_fit_on_small_stacks(compiler, sampler):
    trace = count(build("signals.c", compiler, "-Wl,-z,now"), "small_stacks", sampler=sampler)
    assert pairs(trace)["handler>in_handler"] == 5000


@pytest.mark.skipif(not shutil.which("rustc"), reason="rustc is not installed")
@pytest.mark.ci_once
@needs_native("rustc")
def test_rust_panics_are_caught_and_counted():
    run("rustc", "-O", PROGRAMS / "panics.rs", "-o", "panics")
    trace = count("./panics", sampler="timer")
    assert pairs(trace)["panics::main>panics::afterwards"] == calls(trace)["panics::fails"] == 5
    assert not losses(trace)


def tails(flags=""):
    library = build("tails.c", "gcc -O2 binary", "-shared -fPIC -DLIBRARY", "libtails.so", None)
    return build("tails.c", "gcc -O2 binary", f"{library} {flags}", link=None)


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "-Wl,-z,now",
        "-fno-pie -no-pie",
        on_x86_64("IBT", "-Wl,-z,ibtplt"),
    ],
)
def test_a_tail_call_of_any_shape_is_a_call_from_the_function_that_jumps(flags):
    conditional = ["short_if", "first_if", "near_if"]
    direct = ["first_short", "short_jump", "first_near", "near_jump", "chilly", *conditional]
    indirect = ["by_register", "by_memory", "first_by_memory", "by_table", "after_frame", "frosty"]
    jumps = {
        **dict.fromkeys([*direct, *indirect, "after_sum", "split", "cloned"], "target"),
        **dict.fromkeys(["by_plt", "by_got"], "in_library"),
        "chain": "by_register",
        "inlines_split": "split",
        "uses_clone": "cloned",
    }
    expected = Counter([">main", "main>shapes", *(f"shapes>{name}" for name in conditional)])
    for name in [*jumps] * 2:
        expected[f"shapes>{name}"] += 1
        while callee := {**jumps, "in_library": "library_end"}.get(name):
            expected[f"{name}>{callee}"] += 1
            name = callee
    assert pairs(count(tails(flags), "shapes")) == expected


def test_endless_chains_of_tail_calls_are_counted_to_their_end():
    counted = pairs(count(tails(), "endless"))
    assert (counted["tick>tock"], counted["tock>tick"]) == (2000000, 1999999)
    counted = pairs(count(build("shapes.c", "gcc -O2 binary"), "endless_tail_calls"))
    assert (counted["ping>pong"], counted["pong>ping"]) == (2000000, 1999999)


@both_samplers
def test_busy_threads_lose_nothing_while_a_large_library_is_loaded(sampler):
    names = [f"f{i}" for i in range(3000)]
    call = for_cpu(
        x86_64="call {};",
        aarch64="str x30, [sp, -16]!; .cfi_def_cfa_offset 16; .cfi_offset x30, -16; bl {};"
        "ldr x30, [sp], 16; .cfi_restore x30; .cfi_def_cfa_offset 0;",
    )
    bodies = {**dict.fromkeys(names, "nop;" * 5), "run": "".join(map(call.format, names))}
    Path("large.s").write_text(
        '.section .note.GNU-stack, ""; .text; .globl run\n'
        + "".join(
            f".type {name}, @function; {name}: .cfi_startproc; {body} ret; .cfi_endproc\n"
            f".size {name}, . - {name}\n"
            for name, body in bodies.items()
        )
    )
    run("gcc", "-shared", "large.s", "-o", "liblarge.so")
    trace = count(build("grower.c", "gcc -O2 binary"), "./liblarge.so", sampler=sampler)
    assert pairs(trace) == {
        **{">main": 1, ">busy": 2, "busy>leaf": trace.said("leaves"), "main>run": 1},
        **{f"run>{name}": 1 for name in names},
    }


@every_build
def test_a_library_at_the_address_of_an_unloaded_one_has_its_own_counts(compiler, sampler):
    for name in ("red", "tan"):
        library = build("plugin.c", compiler, f"-shared -fPIC -DPLUGIN_NAME={name}")
        shutil.copy(library, f"lib{name}.so")
    loader = shutil.copy(build("loader.c", compiler, "-Wl,-rpath,$ORIGIN"), "./loader")
    counted = pairs(count(loader, "libred.so", "libtan.so", "libred.so", sampler=sampler))
    assert counted.items() >= {"use>run": 3, "run>red": 2, "run>tan": 1, "run>leaf": 3}.items()


def test_a_caller_at_the_address_of_an_unloaded_one_has_its_own_name():
    for name in ("red", "tan"):
        Path("lib.c").write_text(
            f"int called(void); int {name}(void) {{ return called() + 1; }}"
            f"void *next(void); void *run(void) {{ return {name}() ? next() : 0; }}"
        )
        run("gcc", "-shared", "-fPIC", "lib.c", "-o", f"lib{name}.so")
    Path("more.c").write_text(
        "#include <stdio.h>\nint called(void) { return 0; } void *next(void) { return puts; }"
    )
    sources = [PROGRAMS / "loader.c", "more.c"]
    run("gcc", "-D_GNU_SOURCE", "-rdynamic", *sources, "-o", "loader")
    trace = count("./loader", "./libred.so", "./libtan.so", "./libred.so")
    assert pairs(trace).items() >= {"red>called": 2, "tan>called": 1}.items()


@both_samplers
def test_a_fork_that_runs_no_handlers_does_not_share_the_counters(sampler):
    trace = count(build("processes.c", "gcc -O2 binary"), "bare_fork", sampler=sampler)
    rows = [row for row in trace.table("function") if row["Function Name"] == "leaf"]
    assert sorted(row["Number of Calls"] for row in rows) == ["1", "2"]
    assert pairs(trace)["bare_fork>in_child"] == 1


@both_samplers
def test_a_daemon_stays_counted(sampler):
    program = build("processes.c", "gcc -O2 binary")
    trace = count(program, "as_daemon", sampler=sampler, same_output=False)
    assert pairs(trace).items() >= {"as_daemon>split": 2, "busy>leaf": 300000}.items()


@needs_root
@both_samplers
def test_a_worker_in_a_chroot_as_another_user_stays_counted(sampler):
    trace = count(build("processes.c", "gcc -O2 binary"), "drops_privileges", sampler=sampler)
    assert pairs(trace).items() >= {"in_child>leaf": 2, "busy>leaf": 300000}.items()


@both_samplers
@pytest.mark.ci_once
def test_threads_and_children_that_reuse_a_slot_start_from_zero(sampler):
    program = build("spenders.c", "gcc -O2 binary")
    trace = count(program, "many_threads", sampler=sampler, same_output=False)
    assert pairs(trace)["brief>leaf"] == 5000 and not losses(trace)
    assert len(trace.records("thread-end")) == 5001
    trace = count(program, "quick_forks", sampler=sampler, same_output=False)
    rows = [row for row in trace.table("function") if row["Function Name"] == "leaf"]
    assert [row["Number of Calls"] for row in rows] == ["1"] * 150
    assert len(trace.records("process-end")) == len(trace.records("thread-end")) == 151


@both_samplers
@both_sources
@pytest.mark.parametrize(
    "scenario, status",
    [("exits_at_once", 4), ("crashes", -signal.SIGSEGV), ("kills_itself", -signal.SIGKILL)],
)
def test_every_call_up_to_a_sudden_end_is_counted(compiler, sampler, scenario, status):
    trace = count(build("endings.c", compiler), scenario, sampler=sampler, status=status)
    assert pairs(trace) == pairs_of_paths(
        {"main": 1, f"main>{scenario}": 1, f"{scenario}>work": 1, "work>leaf": 100000}
    )


@both_samplers
@pytest.mark.parametrize(
    "ending", [pytest.param("killed", marks=needs_real("robust lists")), "detached"]
)
def test_the_program_runs_to_its_end_without_the_monitor(sampler, ending):
    words = [*choose(sampler), build("endings.c", "gcc -O2 binary"), "interactive"]
    monitor = spawn("vsperf", "/mode:count", "/output:out.vsp", *words)
    monitor.stdout.readline()
    if ending == "killed":
        wait_until(lambda: ":100000" in run("vsptool", "dump", "out.vsp", status=None).stdout)
        monitor.kill()
    else:
        run("vsperfcmd", f"/session:{monitor.pid}", "/detach")
    assert monitor.communicate("\n" * 20)[0] == "done\n"
    assert calls(Trace(status=3 if ending == "killed" else 0))["leaf"] == 100000


@both_sources
def test_only_the_selected_functions_are_counted(compiler):
    program = build("endings.c", compiler)
    trace = count(program, "exits", options=["/exclude:work"], status=3)
    assert calls(trace) == {"main": 1, "exits": 1, "leaf": 100000}
    trace = count(program, "exits", options=["/include:work"], status=3)
    assert calls(trace) == {"work": 1}


@pytest.mark.parametrize("flags", ["", "-Wl,-z,now"])
def test_library_calls_are_counted_on_request(flags):
    program = build("threads.c", "gcc -O2 binary", flags)
    counted = pairs(count(program, "waits", options=["/libcalls"]))
    assert counted["sleeps>usleep"] == counted["start>pthread_create"] == 1


@pytest.mark.parametrize(
    "source, scenario",
    [
        ("jumps.c", "every_kind"),
        pytest.param("processes.c", "every_way", marks=needs_real("vfork")),
    ],
)
def test_library_calls_are_counted_as_they_are_traced(source, scenario):
    check_against_a_trace(build(source, "gcc -O2 binary"), scenario, options=["/libcalls"])


@pytest.mark.parametrize(
    "source, flags, argument",
    [
        ("sqlite_main.c", "-l:libsqlite3.a -lm", "300"),
        (
            "lua_main.c steady.c",
            "-l:liblua5.4.a -lm -no-pie -Wl,--wrap=main,--wrap=time,--wrap=clock,--wrap=free"
            " -Wl,--wrap=realloc",
            "10",
        ),
    ],
    ids=["sqlite", "lua"],
)
@pytest.mark.ci_once
def test_real_programs_are_counted_as_they_are_traced(source, flags, argument):
    check_against_a_trace(build(source, "gcc -O2 binary", flags, link=None), argument)
