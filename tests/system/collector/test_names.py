"""Functions keep their names, whatever compilers and linkers make of their symbols."""

import re
import shutil
from pathlib import Path

import pytest
from support.commands import run
from support.cpus import only_on
from support.markers import needs_hidden_probes
from support.places import PROGRAMS
from support.recordings import record
from support.reports import Trace
from support.samples import build

pytestmark = needs_hidden_probes
FOLDING = "-ffunction-sections -fuse-ld=lld -Wl,--icf=all"


def calls_of(trace, pattern):
    rows = trace.table("function")
    return sum(
        int(row["Number of Calls"] or 0)
        for row in rows
        if re.fullmatch(pattern, row["Function Name"])
    )


def aliases_of(trace, *options):
    rows = trace.table("function", *options)
    return {row["Function Name"]: row["Aliases"] for row in rows if "twin" in row["Function Name"]}


@pytest.mark.parametrize("mode", ["trace", "count", "sample"])
def test_a_folded_function_is_chosen_and_shown_by_either_name(mode):
    program = build("twins.c", "clang -O2 binary", FOLDING, link=None)
    trace = record(program, options=[f"/mode:{mode}", "/include:main;late_twin"])
    assert "matches no function" not in trace.run.stderr
    assert aliases_of(trace) == {"early_twin": "late_twin"}
    assert calls_of(trace, "early_twin") == (0 if mode == "sample" else 101)
    assert "early_twin (or late_twin)" in trace.summary()


def test_a_stripped_program_gets_its_aliases_with_its_names():
    program = build("twins.c", "clang -O2 binary", FOLDING, link=None)
    run("strip", "-o", "bare", program)
    trace = record("./bare")
    assert aliases_of(trace, f"/symbolpath:{program}") == {"early_twin": "late_twin"}
    run("vsptool", "pack", trace.path, f"/symbolpath:{program}")
    assert aliases_of(Trace("out.packed.vsp")) == {"early_twin": "late_twin"}


@pytest.mark.parametrize("mode", ["trace", "count"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@only_on("x86_64", "target_clones in these compilers")
def test_a_name_takes_in_the_versions_of_its_function(compiler, mode):
    program = build("versions.c", f"{compiler} -O1 binary", link=None)
    trace = record(program, options=[f"/mode:{mode}", "/include:add;nested"])
    assert calls_of(trace, r"add\.(sse4|arch|default).*") == 7
    assert calls_of(trace, r"nested\.\d+") == (7 if compiler == "gcc" else 0)
    assert calls_of(trace, "add_more|main") == 0


@pytest.mark.parametrize("flags", ["", "-fno-pie -no-pie", "-fcf-protection -Wl,-z,ibtplt"])
@only_on("x86_64", "target_clones in these compilers")
def test_hooks_name_a_function_that_has_versions(flags):
    trace = record(build("versions.c", "gcc -O1", flags), options=["/include:add"])
    assert list(trace.functions().values()) == [7] == [calls_of(trace, r"add(\..*)?")]


@pytest.mark.parametrize("compiler, body", [("gcc", "actor"), ("clang", "resume")])
def test_a_name_takes_in_the_body_of_its_coroutine(compiler, body):
    program = build("coroutine.cc", f"{compiler} -O0 binary", "-std=c++20")
    trace = record(program, options=["/include:main;steps;leaf"])
    assert trace.paths()[f"main>steps() [clone .{body}]>leaf()"] == 5
    others = record(program, options=["/exclude:steps"]).functions()
    assert others["leaf()"] == 5 and not [name for name in others if name.startswith("steps")]


@pytest.mark.ci_once
@pytest.mark.skipif(not shutil.which("rustc"), reason="rustc is not installed")
def test_rust_functions_have_their_own_source_and_answer_to_their_type():
    source = PROGRAMS / "methods.rs"
    run("rustc", "-g", "-O", "-Csymbol-mangling-version=v0", source, "-o", "methods")
    trace = record("./methods", options=["/include:methods::largest;methods::*::Countdown::next"])
    rows = {row["Number of Calls"]: row for row in trace.table("function", "/justmycode")}
    assert {calls: row["Source File"] for calls, row in rows.items()} == dict.fromkeys(
        ["9", "10"], str(source)
    )
    line = source.read_text().splitlines()[int(rows["9"]["Function Line Number"]) - 1]
    assert "values" in line


def test_many_specs_each_take_their_own_function_and_the_first_misses_get_advice():
    count = 600
    source = "".join(f"int f{n}(int x) {{ return x + {n}; }}\n" for n in range(count))
    source += f"int main(void) {{ {''.join(f'f{n}(0);' for n in range(count))} return 0; }}"
    run("gcc", "-xc", "-", "-o", "many", input=source.encode())
    specs = [f"many!f{n}" for n in range(0, count, 3)] + [f"other!f{n}" for n in range(1, 11)]
    Path("specs").write_text("".join(f"/exclude:'{spec}'\n" for spec in [*specs, "*99"]))
    trace = record("./many", options=["@specs"])
    kept = {f"f{n}" for n in range(count) if n % 3 and n % 100 != 99}
    assert trace.functions() == dict.fromkeys({"main", *kept}, 1)
    said = trace.run.stderr + run("vsinstr", "many", "@specs", "/dumpfuncs").stderr
    assert said.count("/exclude:other!f1 matches no function; the nearest names are f1,") == 2
    assert "/exclude:other!f10 matches no function" in trace.dump()
