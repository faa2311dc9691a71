"""Processes, threads and libraries are followed from their beginning to their end."""

import re
import shutil
from pathlib import Path

import pytest
from support.commands import run
from support.cpus import needs_real, process_name
from support.markers import both_sources, every_compiler, needs_hidden_probes, needs_root
from support.places import LIBDIR
from support.recordings import record, under
from support.reports import table
from support.samples import build

BUSY = {"busy": 1, "busy>leaf": 300000}


@every_compiler
def test_forked_children_go_on_under_their_parents_frames(compiler):
    trace = record(build("processes.c", compiler), "threaded_fork")
    assert trace.paths() == {
        **under("main>threaded_fork", {"split": 20, "in_child": 20, "in_child>leaf": 40}),
        **BUSY,
    }
    endings = trace.records("process-end")
    assert [(end["ending"], end.get("code")) for end in endings] == [("exited", None)] * 21


@needs_hidden_probes
@both_sources
def test_a_fork_that_runs_no_handlers_does_not_share_the_ring(compiler):
    trace = record(build("processes.c", compiler), "bare_fork")
    assert trace.paths() == under("main>bare_fork", {"leaf": 1, "in_child": 1, "in_child>leaf": 2})


@needs_hidden_probes
@every_compiler
@needs_real("vfork")
def test_vfork_spawn_system_and_exec_are_followed(compiler):
    trace = record(build("processes.c", compiler), "every_way")
    assert trace.paths() == {
        **under(
            "main>every_way",
            {"with_vfork": 1, "with_vfork>become": 1, "with_vfork>leaf": 1, "split": 1, "leaf": 1},
        ),
        "main>every_way>become": 2,
        "main": 6,
        "main>again": 5,
        "main>again>leaf": 5,
    }
    assert "Warnings" not in trace.summary()


@every_compiler
def test_a_daemon_stays_recorded_and_keeps_its_descriptors(compiler):
    trace = record(build("processes.c", compiler), "as_daemon", same_output=False)
    assert trace.paths() == {**under("main>as_daemon", {"split": 2, "serve": 1}), **BUSY}
    assert [Path(f"f{fd}").read_text() for fd in range(8)] == [str(fd) for fd in range(8)]
    assert re.search(rf"waiting for {process_name('processes')} \(pid \d+\)", trace.run.stderr)


@needs_root
@every_compiler
def test_a_worker_in_a_chroot_as_another_user_stays_recorded(compiler):
    trace = record(build("processes.c", compiler), "drops_privileges")
    confined = under("confined", {"split": 1, "in_child": 1, "in_child>leaf": 2})
    assert trace.paths() == {**under("main>drops_privileges", {"split": 1, **confined}), **BUSY}


@needs_hidden_probes
def test_a_child_that_clears_its_environment_stays_recorded():
    trace = record(build("processes.c", link=None), "clears_environment")
    child = {"split": 1, "in_child": 1, "in_child>leaf": 2, "become": 1}
    again = {"main": 2, "main>again": 1, "main>again>leaf": 1}
    assert trace.paths() == {**under("main>clears_environment", child), **again}


def test_children_that_reuse_a_slot_stay_apart():
    trace = record(build("processes.c"), "many_children")
    rows = [row for row in table(trace.path, "function") if row["Function Name"] == "leaf"]
    assert [row["Number of Calls"] for row in rows] == ["2"] * 500


def test_a_script_passes_the_session_on():
    script = Path("script")
    script.write_text(f"#!/bin/sh\n{build('processes.c', link=None)} again | cat\n")
    script.chmod(0o755)
    assert record("./script").paths() == under("main>again>leaf", {})


@both_sources
@pytest.mark.ci_once
@needs_real("robust lists")
@pytest.mark.lengthy
def test_a_hundred_thousand_short_threads_stay_apart(compiler):
    trace = record(build("threads.c", compiler), "churn", same_output=False)
    assert trace.paths() == {**under("main>churn", {}), "brief": 100000, "brief>leaf": 100000}
    assert "100,001 threads" in trace.summary()


@every_compiler
def test_two_thousand_threads_at_once(compiler):
    trace = record(build("threads.c", compiler), "crowd")
    assert trace.paths() == {**under("main>crowd", {}), "brief": 2000, "brief>leaf": 2000}


@both_sources
def test_the_buffers_of_ended_threads_are_unmapped_and_nothing_else(compiler):
    trace = record(build("threads.c", compiler), "waves")
    assert trace.paths() == {**under("main>waves", {}), "brief": 68, "brief>leaf": 68}


@both_sources
@pytest.mark.ci_skip_sanitizers
def test_recursion_a_million_deep(compiler):
    trace = record(build("threads.c", compiler), "deep")
    assert trace.functions() == {"main": 1, "deep": 1, "diver": 1, "descend": 1000000}
    assert "descend x1000000 1,000,000" in trace.summary()


@every_compiler
def test_destructors_and_exit_handlers_after_ours_are_recorded(compiler):
    assert record(build("threads.c", compiler), "last_words").paths() == {
        **under("main>last_words", {}),
        **under("exit_handler>leaf", {}),
        "sets_key": 1,
        "key_destructor": 2,
        "key_destructor>leaf": 2,
    }


def plugins(compiler):
    for name in ("red", "tan"):
        shutil.copy(
            build("plugin.c", compiler, f"-shared -fPIC -DPLUGIN_NAME={name}"), f"lib{name}.so"
        )
    return shutil.copy(build("loader.c", compiler, "-Wl,-rpath,$ORIGIN"), "./loader")


@needs_hidden_probes
@every_compiler
def test_a_library_at_the_address_of_an_unloaded_one_has_its_own_names(compiler):
    trace = record(plugins(compiler), "libred.so", "libtan.so", "libred.so")
    assert trace.run.stdout == "same address\n" * 2
    assert trace.paths() == {
        "main": 1,
        **{f"main>use{path}": 3 for path in ("", ">on_load", ">on_load>leaf", ">run", ">run>leaf")},
        "main>use>run>red": 2,
        "main>use>run>tan": 1,
    }


@needs_hidden_probes
def test_a_library_that_comes_back_unseen_gets_its_hidden_probes_again():
    trace = record(plugins("gcc -O2"), "libred.so", "libred.so", env={"CLOSE_UNSEEN": "1"})
    assert trace.paths()["main>use>run>leaf"] == 2


@needs_root
def test_a_program_in_another_pid_namespace_is_not_mistaken_for_other_processes():
    trace = record("unshare", "--pid", "--fork", build("processes.c"), "threaded_fork")
    assert trace.functions()["threaded_fork"] == 1
    assert not {"1", "2"} & {process["pid"] for process in trace.records("process")}


def test_a_library_that_is_deleted_at_once_keeps_its_names():
    loader = plugins("gcc -O2")
    trace = record(loader, "libred.so", env={"REMOVE_LIBRARIES": "1"}, same_output=False)
    assert trace.functions()["red"] == 1


@every_compiler
@pytest.mark.parametrize("clock", ["", "monotonic"])
def test_the_runtime_never_calls_the_programs_own_libc_functions(compiler, clock):
    program = build("own_libc.c", compiler, "-fno-builtin -U_FORTIFY_SOURCE")
    trace = record(program, env={"VSPERF_CLOCK": clock})
    assert trace.run.stderr.splitlines()[0] == run(program).stderr.strip() == "50000 0 50000"
    rounds = dict.fromkeys(("chosen", "chosen>leaf", "malloc", "clock_gettime"), 50000)
    assert trace.paths() == {**under("early>leaf", {}), **under("main", {**rounds, "f": 1, "i": 1})}


@pytest.mark.parametrize(
    "flags, link",
    [
        ("-fno-pie -no-pie", "shared"),
        ("-flto", "shared"),
        ("-fuse-ld=gold", "shared"),
        ("-Wl,--build-id=none", "shared"),
        ("-fsanitize=address", "shared"),
        ("-Wl,-Bstatic -l:libvsperf.a -Wl,-Bdynamic -L{libdir}", None),
    ],
)
def test_however_a_program_is_linked_it_is_recorded_once(flags, link):
    trace = record(build("processes.c", flags=flags.format(libdir=LIBDIR), link=link), "again")
    assert trace.paths() == under("main>again>leaf", {})
    assert len(trace.records("thread-end")) == 1


@pytest.mark.parametrize("compiler", ["gcc -O2", "clang -O2"])
def test_names_and_lines_are_in_the_file(compiler):
    program = shutil.copy(build("processes.c", compiler), "./gone")
    trace = record(program, "again")
    Path(program).unlink()
    (row,) = [row for row in table(trace.path, "function") if row["Function Name"] == "again"]
    line = Path(row["Source File"]).read_text().splitlines().index("CALLED void again(void)") + 1
    assert int(row["Function Line Number"]) in (line, line + 1)
    assert (row["Module Name"], row["Process Name"]) == ("gone", process_name("gone"))


@both_sources
def test_a_stripped_program_is_named_by_its_debug_file_or_by_address(compiler):
    program = shutil.copy(build("processes.c", compiler), "./bare")
    run("objcopy", "--only-keep-debug", program, "bare.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=bare.debug", program)
    assert record(program, "again").paths() == under("main>again>leaf", {})

    run("objcopy", "--only-keep-debug", build("processes.c", "gcc -O0"), "bare.debug")
    trace = record(program, "again")
    assert [re.sub("0x.*", "", name) for name in trace.functions()] == ["bare+"] * 3
    assert "is stripped" in trace.summary()
