"""Children are recorded whatever their environment and namespaces, and see no sign of it."""

import shutil
from pathlib import Path

import pytest
from support.commands import run
from support.counted import calls, every_mode, losses, needs_samples
from support.markers import needs_hidden_probes, needs_root
from support.places import LIBDIR
from support.recordings import record, verdict
from support.reports import Trace
from support.samples import build

pytestmark = needs_hidden_probes
CALLS = 1000
# Eight threads, itself, a fork, and twice two programs.
FAMILY = 14
WAYS = (
    "execve execvpe execle fexecve syscall execveat dlsym execv execlp vfork posix_spawn system "
    "popen"
)


def starter():
    return build("starter.c", "gcc -O2 binary", link=None)


@pytest.mark.parametrize("way", WAYS.split())
def test_a_child_with_an_environment_of_its_own_is_recorded_and_sees_just_that(way):
    trace = record(starter(), way, "JOB=7")
    assert trace.run.stdout.count("JOB=7\n") == 2 and "VSPERF" not in trace.run.stdout
    assert calls(trace)["leaf"] == 2 * CALLS and not losses(trace)


@every_mode
@pytest.mark.parametrize(
    "variables", [[], ["LD_PRELOAD=", "A=1"], ["ASAN_OPTIONS=a=1:b=2", "LD_PRELOAD=libm.so.6"]]
)
def test_variables_that_the_runtime_needs_come_back_as_they_were(mode, variables):
    trace = record(starter(), "execve", *variables, options=mode)
    assert trace.run.stdout.splitlines()[: len(variables) + 1] == [*variables, "descriptor 0"]
    assert calls(trace)["leaf"] == 2 * CALLS


def test_a_child_that_is_given_another_session_is_left_to_it():
    trace = record(starter(), "execve", "VSPERF_SESSION=other")
    (loss,) = losses(trace)
    assert "(starter) was not recorded after its exec: its VSPERF_SESSION" in loss


def test_children_that_are_killed_as_they_start_have_lost_nothing():
    assert not losses(record(starter(), "kills_children_at_once"))


def test_a_static_child_is_named_and_fails_the_budget():
    static = build("limited.c", "gcc -O2 binary", "-static", link=None)
    trace = record("sh", "-c", f"{static} work; true")
    (loss,) = losses(trace)
    assert "(limited) was not recorded after its exec: the new program is static" in loss
    assert verdict(trace) == 1


@needs_root
def test_a_program_of_another_user_is_named_with_that_reason():
    trace = record("setpriv", "--reuid=65534", "true")
    (loss,) = losses(trace)
    assert "(true) was not recorded after its exec: it runs as another user" in loss
    assert "ld.so" not in trace.run.stderr


@needs_samples
def test_a_timer_samples_children_that_are_made_without_fork():
    options = ["/mode:sample", "/sampler:timer"]
    run("vsperf", "/output:out.vsp", *options, starter(), "forks_barely")
    trace = Trace()
    assert len({process["pid"] for process in trace.records("process")}) == 4
    assert trace.functions("Inclusive Samples")["spin"] >= 3


def container(words):
    if run(*words.split(), "true", status=None).returncode:
        pytest.skip(f"this system does not allow {words}")
    return words.split()


def check_family(trace):
    assert calls(trace)["leaf"] == FAMILY * CALLS and not losses(trace)
    assert min(int(thread["tid"]) for thread in trace.records("thread")) > 30
    assert "vsperf?" not in trace.dump()


@every_mode
@pytest.mark.parametrize(
    "words",
    [
        "unshare --map-current-user --fork --pid --mount-proc",
        "unshare --map-user=123 --net",
        "bwrap --dev-bind / / --unshare-all --proc /proc --clearenv",
    ],
    ids=["pid", "net", "bubblewrap"],
)
def test_threads_and_children_in_a_container_are_recorded(mode, words):
    check_family(record(*container(words), starter(), "family", options=mode))


@pytest.mark.parametrize("mode", ["trace", "count"])
@pytest.mark.parametrize("seconds", [100000, -1])
def test_times_are_true_in_a_time_namespace(mode, seconds):
    words = container(f"unshare --map-root-user --fork --time --monotonic={seconds}")
    trace = record(
        *words, starter(), "family", options=[f"/mode:{mode}"], env={"VSPERF_CLOCK": "monotonic"}
    )
    check_family(trace)
    began, ended = (int(trace.records(kind)[-1]["time"]) for kind in ("process", "process-end"))
    assert ended - began > 50e6 and ended < 120e9


def bare_root(*more):
    """bubblewrap with the system and the program, but without the runtime's file."""
    shutil.copy(starter(), "starter")
    words = f"bwrap --dev-bind / / --unshare-all --tmpfs {LIBDIR}"
    return [*container(words), *more, Path("starter").resolve(), "family"]


def test_a_root_that_lacks_the_runtime_is_handed_it():
    trace = record(*bare_root("--proc", "/proc"))
    check_family(trace)
    assert "ld.so" not in trace.run.stderr and not trace.records("notice")


def test_without_proc_there_it_runs_alone_and_is_missed():
    trace = record(*bare_root("--tmpfs", "/proc"))
    (loss,) = losses(trace)
    assert "neither libvsperf nor /proc" in loss and "ld.so" not in trace.run.stderr


@every_mode
def test_children_that_are_all_process_1_stay_apart(mode):
    container("unshare --map-root-user --fork --pid --net")
    trace = record(starter(), "clones_namespaces", options=mode)
    assert calls(trace)["leaf"] == 4 * CALLS and not losses(trace)
    assert len({process["pid"] for process in trace.records("process")}) == 5


def test_the_api_takes_the_ids_that_the_program_knows():
    words = container("unshare --map-root-user --fork --pid")
    program = build("starter.c", "gcc -O2 binary", "-DWITH_API")
    assert calls(record(*words, program, "stops_a_thread", same_output=False))["leaf"] == CALLS
