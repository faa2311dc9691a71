"""Jobs of many processes with a file each: a real one under Open MPI, and written ones."""

import re
import resource
import shutil

import pytest
from support.commands import run
from support.markers import both_sources
from support.recordings import under
from support.reports import Trace, rows_of, table
from support.samples import build
from support.traces import assemble

RANKS = 4
SHARE_CELLS = 1000
OWN_MARKS = ("/markscope:process", "/startmark:solve", "/endmark:exchange")
# This host alone, over shared memory and loopback.
MPIRUN = (
    *("mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--host", f"localhost:{RANKS}"),
    *("--mca", "pml", "ob1", "--mca", "btl", "self,vader", "-n", RANKS),
)

needs_mpi = pytest.mark.skipif(
    not shutil.which("mpirun.openmpi") or not shutil.which("mpicc.openmpi"),
    reason="Open MPI is not installed",
)


def mpirun():
    if ") 4." in run(MPIRUN[0], "--version").stdout:
        return (*MPIRUN, "--mca", "plm", "isolated", "--mca", "oob_tcp_if_include", "lo")
    # Open MPI 5 takes loopback only where there is no other network.
    return ("bwrap", "--dev-bind", "/", "/", "--unshare-net", *MPIRUN)


def launch(compiler, *arguments):
    flags = run("mpicc.openmpi", "--showme").stdout.partition(" ")[2]
    output = "/output:run.%q{OMPI_COMM_WORLD_RANK}.vsp"
    done = run(*mpirun(), "vsperf", output, build("ranks.c", compiler, flags), *arguments)
    assert done.stdout == f"{SHARE_CELLS * (1 + 2 + 3 + 4)}\n"
    return [f"run.{rank}.vsp" for rank in range(RANKS)]


def calls_by_file(paths, *options):
    processes = run("vsperfreport", *paths, "/groups", *options).stdout.partition("\n\n")[0]
    rows = re.findall(r"^ *([\d,]+) .* in (\S+)$", processes, re.MULTILINE)
    return {path: int(calls.replace(",", "")) for calls, path in rows}


def solving_calls(paths):
    return {path: 1 + (rank + 1) * SHARE_CELLS for rank, path in enumerate(paths)}


@needs_mpi
@both_sources
def test_named_ranks_are_one_process_sliced_by_the_marks_of_each(compiler):
    first, *others = paths = launch(compiler, "rank")
    cells = SHARE_CELLS * (1 + 2 + 3 + 4)
    (group,) = table(first, "process", *others)
    assert (group["Name"], group["Members"]) == ("rank", str(RANKS))
    assert Trace(first).paths(*others) == {
        "main": RANKS,
        "main>solve": 3 * RANKS,
        "main>solve>relax": cells + 2 * RANKS,
        "main>exchange": RANKS,
    }
    sliced = Trace(first).paths(*others, *OWN_MARKS)
    assert sliced == {**under("main", {"solve": RANKS, "solve>relax": cells}), "main": 0}
    assert calls_by_file(paths, *OWN_MARKS) == solving_calls(paths)


@needs_mpi
def test_unnamed_ranks_are_told_apart_by_their_files():
    first, *others = paths = launch("gcc -O2")
    assert [row["Members"] for row in table(first, "process", *others)] == ["1"] * RANKS
    assert [row["Members"] for row in table(first, "process", *others, "/groupby:exe")] == ["4"]
    assert calls_by_file(paths, *OWN_MARKS) == solving_calls(paths)


def written(number, busy_ns, waiting_ns=0, name="rank", program="app"):
    """On a host of its own, with the same pid as the others. It calls solve between its marks."""
    begin, end = 100 + number, 100 + number + busy_ns + waiting_ns
    lines = [
        f"vsp session={number + 1:032x} boot={number + 1:032x}",
        "function id=1 name=solve\nfunction id=2 name=exchange",
        f"process id=1 pid=7 path=/opt/{program}\nthread id=1 process=1 tid=7",
        *[f"name process=1 text={name}"] * bool(name),
        f"mark time={begin} marker=1 text=solve thread=1",
        f"mark time={end} marker=2 text=exchange thread=1",
        f"events thread=1\n{begin} enter 1",
        *[f"{end} offcpu {waiting_ns}"] * bool(waiting_ns),
        f"{end} exit\n{end} enter 2\n{end + 50} exit\nend\n",
    ]
    return assemble("\n".join(lines), f"{number}.vsp")


def summary(paths, *options):
    return Trace(paths[0]).summary(*paths[1:], *OWN_MARKS, *options)


@pytest.mark.parametrize("name, options", [("rank", []), ("", []), ("", ["/groupby:exe"])])
def test_the_summary_names_the_busiest_rank(name, options):
    times = [100] * 5 + [600] + [100] * 4
    paths = [written(number, ns, name=name) for number, ns in enumerate(times)]
    text = summary([*paths, written(10, 900, name="", program="launcher")], *options)
    assert text.count("each on the CPU") == 1 and "slowest" not in text
    assert ("among the 10 processes of app:" in text) == (not name and not options)
    assert (
        "each on the CPU: least 100 ns, mean 150 ns, most 600 ns "
        "the busiest is 7 in 5.vsp, at 4.00 times the mean"
    ) in text


def test_the_summary_names_a_rank_that_is_slow_because_it_waits():
    text = summary([written(0, 100), written(1, 100, waiting_ns=300), written(2, 100)])
    assert (
        "each on the CPU: least 100 ns, mean 100 ns, most 100 ns "
        "each with its waiting: least 100 ns, mean 200 ns, most 400 ns "
        "the slowest is 7 in 1.vsp, at 2.00 times the mean"
    ) in text


def test_200_files_give_exact_sums_with_64_descriptors():
    def sums(*options):
        command = ("vsperfreport", *paths, "/summary:process", "/output:-", *options)
        done = run(
            *command,
            env={"VSPERF_JOBS": "16"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)),
        )
        (row,) = rows_of(done.stdout)
        columns = ("Members", "Number of Calls", "Elapsed Time", "Application Time")
        return [int(row[column]) for column in columns]

    paths = [written(number, number + 1, waiting_ns=10) for number in range(200)]
    busy = 200 * 201 // 2
    assert sums(*OWN_MARKS) == [200, 200, busy + 200 * 10, busy]
    assert sums() == [200, 2 * 200, busy + 200 * (10 + 50), busy + 200 * 50]
