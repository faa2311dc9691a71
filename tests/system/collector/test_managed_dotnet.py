"""/managed on .NET and on Mono."""

import os
import re
import shutil
from pathlib import Path

import pytest
from support.commands import run
from support.compilers_dotnet import DOTNET, RUNTIMES, csc, mcs, needs_dotnet, newest
from support.counted import calls, losses, needs_samples
from support.cpus import needs_real
from support.managed import COLLECTION, JIT, line_of, native_library, paths, row_of, traced
from support.markers import needs_assembly, needs_hidden_probes
from support.places import ASSEMBLY, PROGRAMS, SOURCE
from support.recordings import verdict
from support.reports import Trace

SCENARIOS = PROGRAMS / "traced.cs"
DOTNET8 = RUNTIMES / "dotnet8/lib/dotnet/dotnet"
CALLS = {"Leaf": 1000, "Fib": 1, "Fib > Fib": 2, "Fib > Fib > Fib": 2}
CONFIG = """{"runtimeOptions": {"framework": {"name": "Microsoft.NETCore.App", "version": "8.0.0"},
    "rollForward": "Major"}}"""

pytestmark = needs_assembly
on_dotnet = [needs_dotnet, needs_hidden_probes]
MONO = pytest.param("mono", id="mono")
NEWEST = pytest.param(DOTNET, id="dotnet", marks=on_dotnet)
OLDEST = pytest.param(
    DOTNET8,
    id="dotnet8",
    marks=[*on_dotnet, pytest.mark.skipif(not DOTNET8.exists(), reason=f"{DOTNET8} is missing")],
)
every_runtime = pytest.mark.parametrize("runtime", [MONO, NEWEST, OLDEST])
both_runtimes = pytest.mark.parametrize("runtime", [MONO, NEWEST])
dotnet_alone = pytest.mark.parametrize("runtime", [NEWEST])


def program(runtime):
    """A copy in the test's folder. What mcs builds runs on any .NET."""
    if runtime == DOTNET:
        control = csc(
            sorted((SOURCE / "collector/dotnet").glob("*.cs")), "-t:library", name=ASSEMBLY.name
        )
        built = csc(SCENARIOS, "-optimize", "-debug:portable", f"-r:{control}")
    else:
        control = mcs(
            sorted((SOURCE / "collector/dotnet").glob("*.cs")), "-t:library", name=ASSEMBLY.name
        )
        built = mcs(SCENARIOS, "-optimize", "-debug", f"-r:{control}")
    for path in [control, *built.parent.glob("traced.*")]:
        shutil.copy(path, ".")
    Path("traced.runtimeconfig.json").write_text(CONFIG)
    return Path(built.name).resolve()


def scenario(runtime, name, *arguments, **more):
    return traced(runtime, program(runtime), name, *arguments, **more)


def below(trace, name):
    """Main finds its scenario by reflection, and .NET 10 may fold none of that away."""
    return paths(trace, "App.P.", name)


@every_runtime
def test_the_users_calls_are_recorded_and_nothing_else(runtime):
    trace = scenario(runtime, "Calls")
    inner = {f"Main > Calls > {path}": count for path, count in CALLS.items()}
    assert paths(trace, "App.P.") == {"Main": 1, "Main > Calls": 1, **inner}
    assert verdict(trace) == 0 and "/managed" not in trace.run.stderr
    assert trace.paths()[f"App.P.Main>App.P.Calls>{JIT}"] >= 2


@every_runtime
def test_counts_and_parents_are_the_same_in_each_tier_of_the_compiler(runtime):
    trace = scenario(runtime, "Tiers")
    assert below(trace, "Tiers") == {"Forward": 600000, "Forward > Leaf": 600000}


@every_runtime
def test_the_users_own_choice_about_tail_calls_stands(runtime):
    trace = scenario(runtime, "TailCallChoice", env={"DOTNET_TailCallOpt": "1"})
    assert trace.run.stdout == "1\n"


@every_runtime
def test_arguments_and_results_in_every_register_pass_the_probes(runtime):
    assert below(scenario(runtime, "Registers"), "Registers") == {"Mix": 300000}


@both_runtimes
def test_names_and_lines_are_the_sources(runtime):
    trace = scenario(runtime, "Names")
    assert below(trace, "Names") == {
        "App.Box<T>.Box": 2,
        "App.Box<T>.Get": 2,
        "Names.<lambda>": 1,
        "Names.<lambda> > Leaf": 1,
        "Add(int, int)": 1,
        "Add(string, string)": 1,
    }
    row = row_of(trace, "App.Box<T>.Get")
    assert (row["Source File"], int(row["Function Line Number"])) == (
        str(SCENARIOS),
        line_of(SCENARIOS, "Get"),
    )


@every_runtime
def test_resuming_an_iterator_is_no_call(runtime):
    assert below(scenario(runtime, "Iterators"), "Iterators") == {
        "Squares": 2,
        "Squares > Leaf": 10 + 1 + 1 + 1,
        "Relay": 1,
        "Relay > Squares": 1,
        "Relay > Squares > Leaf": 5 + 1,
    }


@every_runtime
def test_a_method_goes_on_after_an_await_as_a_root_and_not_under_the_one_it_awaited(runtime):
    found = paths(scenario(runtime, "Awaits"), "App.P.")
    total = {}
    for path, count in found.items():
        pair = " > ".join(path.split(" > ")[-2:])
        total[pair] = total.get(pair, 0) + count
    assert {pair: count for pair, count in total.items() if count} == {
        "Main": 1,
        "Main > Awaits": 1,
        "Awaits > Serve": 2,
        "Serve > Fetch": 4,
        "Serve > Work": 4,
        "Work > Leaf": 4,
        "Fetch > Leaf": 16,
    }
    assert not any(re.search(r"Fetch > (Serve|Fetch)|Serve > Serve", path) for path in found)


@both_runtimes
def test_a_scope_that_spans_an_await_ends_no_method(runtime):
    found = paths(scenario(runtime, "Scopes", same_output=False), "App.P.")
    assert found["Main > Scopes > Scoped > scope > Leaf"] == 1
    assert sum(n for path, n in found.items() if path.endswith("Scoped > Work > Leaf")) == 1


@every_runtime
def test_eight_kinds_of_throw_keep_parents_exact(runtime):
    once = [
        *["Throw", "Throw > Throw", "Throw > Throw > Throw", "Null", "CatchInCatch"],
        *["Finally", "Finally > Throw", "Finally > Throw > Throw", "Finally > Leaf"],
        *["Rethrow", "Rethrow > Throw", "Rethrow > Leaf"],
        *["ThrowInFinally", "ThrowInFinally > Throw", "ThrowInFinally > ThrowInFinally"],
        *["Reflect", "Reflect > Method", "Reflect > Throw"],
        *["Sort", "Sort > Throw", "Sort > Throw > Throw", "Sort > Throw > Throw > Throw"],
    ]
    twice = [
        "ThrowInFinally > ThrowInFinally > Throw",
        "CatchInCatch > Throw",
        "CatchInCatch > Leaf",
    ]
    expected = {**dict.fromkeys(once, 50), **dict.fromkeys(twice, 100), "Leaf": 7 * 50}
    assert below(scenario(runtime, "Exceptions"), "Exceptions") == expected


@every_runtime
def test_a_static_constructor_that_throws_leaves_nothing_open(runtime):
    found = below(scenario(runtime, "Initializer"), "Initializer")
    assert found["Work > Leaf"] == 1


@every_runtime
def test_threads_and_the_pool_are_recorded(runtime):
    found = paths(scenario(runtime, "Threads"), "App.P.")
    assert (found["Worker > Work > Leaf"], found["Job > Work > Leaf"]) == (4 * 2000, 30 * 100)


@needs_hidden_probes
@every_runtime
def test_native_calls_and_their_callbacks_are_in_the_one_tree(runtime):
    shutil.copy(native_library(), ".")
    trace = scenario(runtime, "Native")
    assert below(trace, "Native") == {
        "call_back": 1,
        "call_back > CalledBack": 5,
        "call_back > CalledBack > Leaf": 5,
        "call_back > note": 5,
        "call_back_in_thread": 1,
    }
    assert paths(trace, "App.P.")["run_job > call_back > CalledBack > Leaf"] == 2


@every_runtime
def test_collections_are_shown_as_such(runtime):
    trace = scenario(runtime, "Collects")
    found = trace.paths()
    assert found[f"App.P.Main>App.P.Collects>{COLLECTION}"] >= 3
    assert int(row_of(trace, COLLECTION)["Elapsed Exclusive Time"]) > 1e6
    if runtime != "mono":
        assert any(re.fullmatch(r"App.P.Spin>(App.P.Leaf>)?\[garbage.*", path) for path in found)


@needs_hidden_probes
@both_runtimes
def test_a_child_with_no_environment_is_recorded(runtime):
    trace = scenario(runtime, "Child", shutil.which(runtime))
    assert below(trace, "Calls") == CALLS and len(trace.table("process")) == 2


@both_runtimes
@needs_real("process_vm_readv")
def test_an_assembly_that_is_loaded_from_bytes_has_its_names(runtime):
    assert below(scenario(runtime, "FromBytes"), "FromBytes")["Worker > Work > Leaf"] == 2000


def test_monos_options_are_the_users_again_when_the_program_runs():
    for own in ({}, {"MONO_ENV_OPTIONS": "--gc=sgen"}):
        assert scenario("mono", "Surroundings", env=own).run.stdout.count("MONO_ENV") == len(own)


@both_runtimes
def test_module_and_include_bring_in_the_framework(runtime):
    library = "System.Core" if runtime == "mono" else "System.Linq"
    repeat = "System.Linq.Enumerable.Repeat<TResult>"
    assert (
        below(scenario(runtime, "Standard", options=[f"/module:{library}"]), "Standard")[repeat]
        == 4
    )
    trace = scenario(
        runtime, "Standard", options=["/include:System::Linq::*::Repeat;App.P.Standard"]
    )
    assert paths(trace, "App.P.") == {"Standard": 1, f"Standard > {repeat}": 4}


@both_runtimes
def test_triggers_end_with_their_method_also_when_it_throws(runtime):
    options = ["/start:outside,App.P.ThrowInFinally", "/mark:top,App::P::ThrowInFinally,7"]
    trace = scenario(runtime, "Exceptions", options=options)
    found = {name: count for name, count in calls(trace).items() if name not in (JIT, COLLECTION)}
    assert found == {"App.P.ThrowInFinally": 100, "App.P.Throw": 150}
    assert len(trace.records("mark")) == 50


@both_runtimes
def test_data_collection_steers_it(runtime):
    trace = scenario(runtime, "Steered")
    assert below(trace, "Steered") == {"Work": 2, "Work > Leaf": 101}
    assert calls(trace, "/startmark:1")["App.P.Leaf"] == 100


@needs_samples
@both_runtimes
def test_counting_is_exact_and_says_that_it_has_no_times(runtime):
    run(
        "vsperf",
        "/output:out.vsp",
        "/managed",
        "/mode:count",
        runtime,
        program(runtime),
        "Iterators",
    )
    found = calls(Trace())
    assert (found["App.P.Squares"], found["App.P.Leaf"]) == (3, 19)
    assert "are counted, but samples cannot see them" in Trace().summary()


@dotnet_alone
def test_without_the_option_dotnet_needs_no_exclusion_and_vsperf_names_it(runtime):
    shutil.copy(native_library(), ".")
    trace = scenario(runtime, "Native", managed=False, warnings=1)
    assert set(calls(trace)) == {"call_back", "call_back_in_thread", "note", "run_job"}
    assert trace.run.stderr.endswith(".NET was loaded; to record its functions, add /managed\n")
    assert verdict(trace) == 0


@dotnet_alone
@pytest.mark.parametrize(
    ("variables", "why"),
    [
        ({"DOTNET_EnableDiagnostics": "0"}, "DOTNET_EnableDiagnostics=0 turns profilers off"),
        ({"DOTNET_EnableDiagnostics": "00"}, "its runtime did not load the adapter"),
        ({"CORECLR_ENABLE_PROFILING": "1"}, "names another profiler"),
    ],
)
def test_a_runtime_that_cannot_be_traced_runs_unchanged_and_the_report_says_why(
    runtime, variables, why
):
    done = run(
        "vsperf",
        "/output:out.vsp",
        "/managed",
        runtime,
        program(runtime),
        "Calls",
        env=variables,
    )
    assert done.stdout == run(runtime, "traced.dll", "Calls", env=variables).stdout
    assert len(losses(Trace())) == 1 and why in Trace().summary() and verdict(Trace()) == 1


PROJECT = """<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup>
<OutputType>Exe</OutputType><TargetFramework>{}</TargetFramework>
<RestoreSources>.</RestoreSources><NuGetAudit>false</NuGetAudit><DebugType>embedded</DebugType>
<UseSharedCompilation>false</UseSharedCompilation>
</PropertyGroup></Project>"""


@pytest.mark.ci_once
@dotnet_alone
def test_a_published_programs_own_executable_is_traced(runtime):
    framework = newest("packs/Microsoft.NETCore.App.Ref/*/ref/*").name
    Path("app.csproj").write_text(PROJECT.format(framework))
    Path("app.cs").write_text(
        "int Twice(int n) => 2 * n;\nSystem.Console.WriteLine(Twice(Twice(1)));\n"
    )
    quiet = {
        "DOTNET_ROOT": str(runtime.parent),
        "DOTNET_CLI_HOME": os.getcwd(),
        "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
        "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "1",
        "DOTNET_GENERATE_ASPNET_CERTIFICATE": "0",
    }
    run(runtime, "publish", "--disable-build-servers", "-o", "out", env=quiet)
    trace = traced("out/app", env=quiet)
    assert paths(trace, "Program.") == {"Main": 1, "Main > Main.Twice": 2}
    assert row_of(trace, "Program.Main.Twice")["Function Line Number"] == "1"


@pytest.mark.ci_once
@needs_dotnet
@needs_hidden_probes
def test_a_real_compiler_makes_the_same_calls_on_both_runtimes():
    """Two adapters that share no code agree on a program that is not ours."""
    shutil.copy("/usr/lib/mono/4.5/mcs.exe", ".")
    Path("mcs.runtimeconfig.json").write_text(CONFIG)
    words = ["mcs.exe", "--parse", "-noconfig", "-nostdlib", "-codepage:utf8", SCENARIOS]
    found = []
    for runtime in ("mono", DOTNET):
        counted = calls(traced(runtime, *words))
        found.append(
            {n: c for n, c in counted.items() if re.match(r"Mono.CSharp.(Tok|CSharpP)", n)}
        )
    assert len(found[0]) > 100 and sum(found[0].values()) > 20000 and found[0] == found[1]
