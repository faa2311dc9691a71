"""Code is recorded however it is loaded, and what cannot be is named."""

import resource
import shutil

import pytest
from support.commands import run
from support.counted import calls, every_mode, losses
from support.markers import needs_hidden_probes, needs_root
from support.recordings import record, verdict
from support.reports import Trace
from support.samples import build

pytestmark = needs_hidden_probes
TWICE = {"on_load": 2, "extension": 2, "leaf": 2002}


def extension(compiler="gcc -O2 binary", flags="", link=None):
    return build("extension.c", compiler, f"-shared -fPIC {flags}", "libextension.so", link)


def extended(flags=""):
    return build("extended.c", "gcc -O2 binary", flags, link=None)


def check_whole(trace):
    assert TWICE.items() <= calls(trace).items() and not trace.records("notice")


@every_mode
@pytest.mark.parametrize(
    "scenario, flags",
    [("after_main", ""), ("in_new_namespaces", ""), ("plainly", "-pg -rdynamic")],
)
def test_a_library_is_recorded_from_its_constructor_on(mode, scenario, flags):
    check_whole(record(extended(flags), scenario, extension(), options=mode))


@pytest.mark.parametrize("link", [None, "shared"])
def test_hooks_are_recorded_in_another_namespace(link):
    check_whole(record(extended(), "in_new_namespaces", extension("gcc -O2", link=link)))


@needs_root
def test_a_library_is_found_in_a_process_that_may_not_be_looked_into():
    without_rights = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]
    shutil.copy(extension(), ".")
    words = [extended(), "undumpable", "./libextension.so"]
    run(*without_rights, "vsperf", "/output:out.vsp", *words)
    check_whole(Trace())


@every_mode
@pytest.mark.parametrize("scenario, flags", [("maps_it_itself", ""), ("plainly", "-nostartfiles")])
def test_a_module_that_got_no_probes_fails_the_budget_unless_it_is_left_out(mode, scenario, flags):
    words = [extended(), scenario, extension(flags=flags)]
    trace = record(*words, options=mode)
    (loss,) = losses(trace)
    assert "libextension.so was not probed" in loss and verdict(trace) == 1
    assert "/exclude:'libextension.so!*' accepts that" in loss
    assert verdict(record(*words, options=[*mode, "/exclude:libextension.so!*"])) == 0


def test_generated_code_is_pointed_out_and_is_no_loss():
    trace = record(extended(), "makes_code")
    assert "extended made code as it ran" in trace.summary() and verdict(trace) == 0


def test_a_child_that_the_runtime_never_heard_of_is_named():
    trace = record(extended(), "hides_a_child")
    (loss,) = losses(trace)
    assert "(cat) was not recorded" in loss and verdict(trace) == 1


def test_more_libraries_than_the_monitor_has_descriptors_are_all_recorded():
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

    copies = [shutil.copy(extension(), f"./lib{number}.so") for number in range(200)]
    run("vsperf", "/output:out.vsp", extended(), "loads_all", *copies, preexec_fn=limit)
    assert calls(Trace())["on_load"] == 200 and not losses(Trace())
