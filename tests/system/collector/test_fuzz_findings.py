"""Input that once broke a parser or the monitor. tests/fuzz looks for more."""

import struct
from pathlib import Path

import pytest
from support.commands import run
from support.counted import losses, needs_samples, pairs
from support.cpus import only_on
from support.markers import needs_hidden_probes
from support.measured import LEAKED, PEAK, all_blocks, events, lock_rows
from support.places import BUILD, SOURCE
from support.reports import Trace, table


def play(name):
    """The trace that the monitor makes of a script of fixtures/rings."""
    with open(SOURCE / "fixtures/rings" / f"{name}.txt") as script, open("out.vsp", "wb") as out:
        run(BUILD / "tests/fuzz/play", stdin=script, stdout=out)
    return Trace()


@pytest.mark.parametrize(
    "script, calls", [("ended_fiber", 3), ("exec_on_fiber", 2), ("cpu_time", 1)]
)
def test_the_monitor_counts_every_call_of_a_ring_that_no_runtime_would_write(script, calls):
    assert play(script).functions() == {"unknown+0x1000": calls}


def test_a_sleeper_has_no_cpu_time_when_the_kernel_counts_less_than_it_has_read():
    (row,) = table(play("slept_to_the_end").path, "function")
    assert (
        int(row["Elapsed Exclusive Time"]) > 99e6 and int(row["Application Exclusive Time"]) < 1e3
    )


def test_scripted_measures_add_up():
    trace = play("measured")
    assert all_blocks(trace) == all_blocks(trace, PEAK) == (2, 107)
    assert all_blocks(trace, LEAKED) == (1, 7)
    assert sorted((kind, n) for (_, kind, _), n in lock_rows(trace).items()) == [
        ("Holder", 1),
        ("Idle", 1),
        ("Waiter", 2),
    ]
    assert sum(events(trace, "page-faults").values()) == 3


@needs_samples
def test_scripted_counters_add_up_but_for_the_time_that_collection_is_off():
    assert sorted(pairs(play("counted")).values()) == [1, 1, 500 + 70 + 1 + 4]


@needs_samples
@pytest.mark.parametrize("script", ["sampled", "thinned"])
def test_scripted_samples_make_a_valid_file(script):
    assert " sample " in play(script).dump()


@needs_hidden_probes
def test_each_scripted_obstacle_and_stray_child_is_a_loss():
    said = " ".join(losses(play("audited")))
    for words in "(next)", "forbids socket", "strict mode", "process 901":
        assert words in said


def test_a_frame_larger_than_its_address_stays_on_one_stack():
    trace = play("low_frame")
    assert trace.paths() == {"unknown+0x1000": 100}
    assert not trace.records("notice")


def compile_program(text):
    Path("app.c").write_text(text)
    run("gcc", "-O1", "app.c", "-o", "app")
    return Path("app")


def listed(program):
    return run("vsinstr", "/dumpfuncs", program).stdout.split("\n")


@needs_hidden_probes
@only_on("x86_64", "this instruction")
def test_a_move_of_a_control_register_is_not_taken_for_an_access_to_memory():
    # mov %cr0, %rbp, with the ModRM byte that otherwise means an address relative to %rip.
    program = compile_program(r"""
        __asm__(".type odd, @function; odd: .cfi_startproc; nop; nop; .byte 0x0f, 0x20, 0x05;"
                "ret; .cfi_endproc; .size odd, . - odd");
        int main(void) { return 0; }
    """)
    run("vsperf", "/output:out.vsp", f"./{program}")
    assert Trace().paths() == {"main": 1}


@needs_hidden_probes
def test_a_name_that_would_demangle_to_terabytes_is_shown_as_it_is():
    # Each parameter is B<P, P>, where P is the one before it.
    digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    name = "_Z1f1BIiiE" + "".join(f"S_IS{digit}_S{digit}_E" for digit in digits)
    program = compile_program(f"""
        void {name}(void) {{}}
        void _Z1f1BIiiES_IS0_S0_E(void) {{}}
        int main(void) {{ return 0; }}
    """)
    assert {name, "f(B<int, int>, B<B<int, int>, B<int, int> >)"} <= set(listed(program))


@needs_hidden_probes
def test_a_name_that_runs_past_its_string_table_is_dropped():
    program = compile_program("void overlong(void) {} int main(void) { return 0; }")
    data = bytearray(program.read_bytes())
    (headers,) = struct.unpack_from("<Q", data, 0x28)
    (count,) = struct.unpack_from("<H", data, 0x3C)
    sections = [struct.unpack_from("<IIQQQQI", data, headers + 64 * i) for i in range(count)]
    (strings,) = (link for _, kind, *_, link in sections if kind == 2)
    start = sections[strings][4]
    size = data.index(b"overlong\0", start) + len("over") - start
    struct.pack_into("<Q", data, headers + 64 * strings + 0x20, size)
    program.write_bytes(data)
    assert not [name for name in listed(program) if name.startswith("over")]


def test_a_compressed_program_is_not_inflated():
    run("gzip", compile_program("int main(void) { return 0; }"))
    assert "not an ELF program" in run("vsinstr", "/dumpfuncs", "app.gz", status=2).stderr


@needs_hidden_probes
def test_source_lines_are_not_read_from_a_string_section_without_an_end():
    compile_program("int main(void) { return 0; }")
    run("gcc", "-g", "-gz", "app.c", "-o", "packed")
    run("gcc", "-g", "app.c", "-o", "app")
    run("objcopy", "--dump-section", ".debug_line_str=strings", "app")
    Path("strings").write_bytes(Path("strings").read_bytes()[:-1])
    run("objcopy", "--update-section", ".debug_line_str=strings", "app", "open")
    for name, line in ("app", 1), ("packed", 1), ("open", 0):
        run("vsperf", "/output:out.vsp", f"./{name}")
        assert Trace().functions("Function Line Number") == {"main": line}
