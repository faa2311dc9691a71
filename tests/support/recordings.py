"""Records a sample program, and spells out the call paths to expect of it."""

from pathlib import Path

from .commands import run
from .reports import Trace
from .samples import unprobed_in


def record(program, *arguments, options=(), status=0, same_output=True, env=None):
    """Record a program, and check that it behaves as it does on its own."""
    options = [*options, *unprobed_in(program)]
    done = run("vsperf", "/output:out.vsp", *options, program, *arguments, status=status, env=env)
    if same_output:
        assert run(program, *arguments, status=status).stdout == done.stdout
    return Trace(run_result=done)


def verdict(trace, allowances=""):
    """The exit status of a budget that asks only for a whole run."""
    Path("whole.xml").write_text(f'<Budgets {allowances}><Budget MaxCalls="1000000000"/></Budgets>')
    return run("vsperfreport", trace.path, "/budget:whole.xml", status=None).returncode


def skipped(trace):
    """The reason for each function that could not be given a probe."""
    functions = trace.records("function")
    return {f["name"]: f["reason"] for f in functions if f.get("state") == "skipped"}


def under(prefix, paths):
    """paths, below a chain of functions that are each called once."""
    names = prefix.split(">")
    chain = {">".join(names[: depth + 1]): 1 for depth in range(len(names))}
    return {**chain, **{f"{prefix}>{path}": calls for path, calls in paths.items()}}


def unwinding_paths():
    """The calls of the scenario "unwinding" of fixtures/programs/exceptions.cc."""
    rethrows = [
        "",
        ">guarded()",
        ">guarded()>passes_on(int)",
        ">guarded()>passes_on(int)>thrower(int)",
        ">guarded()>Guard::~Guard()",
        ">guarded()>Guard::~Guard()>leaf()",
        ">thrower(int)",
        ">leaf()",
    ]
    return under("main>unwinding()", {"leaf()": 3, **{f"rethrows(){p}": 3 for p in rethrows}})
