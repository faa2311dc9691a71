"""Functions that depend on their caller see the true one, however a tail call reaches them."""

import pytest
from support.counted import calls
from support.markers import needs_hidden_probes
from support.recordings import record
from support.samples import build

pytestmark = needs_hidden_probes

both_modes = pytest.mark.parametrize("mode", ["trace", "count"])
PLUGIN = "-shared -fPIC -DPLUGIN_NAME=red -Wl,--default-symver,-soname,libred.so"


def plugin():
    return build("plugin.c", "gcc -O2 binary", PLUGIN, "libred.so", link=None)


def asker(compiler="gcc -O2 binary", flags=""):
    library = build("middleman.c", compiler, f"-shared -fPIC {flags}", "libmiddle.so", link=None)
    run_path = f"-Wl,--enable-new-dtags,-rpath,{plugin().parent}"
    return build("asker.c", compiler, f"{flags} {library} {run_path}", link=None)


@both_modes
@pytest.mark.parametrize(
    "compiler, flags",
    [
        ("gcc -O2 binary", ""),
        ("gcc -O2 binary", "-fno-plt"),
        ("gcc -O2 binary", "-fuse-ld=mold"),
        ("clang -O2 binary", "-fuse-ld=lld"),
    ],
)
def test_dlopen_searches_its_callers_run_path_after_any_chain_of_tail_calls(compiler, flags, mode):
    trace = record(asker(compiler, flags), "opens", options=[f"/mode:{mode}"])
    expected = {"by_library": 1, "by_pointer": 2, "by_long_chain": 1, "by_dlmopen": 1, "on_load": 4}
    assert calls(trace).items() >= expected.items() and "Warnings" not in trace.summary()
    if mode == "trace":
        assert trace.paths()["main>opens>by_library>on_load"] == 1


def test_triggers_alone_do_not_hide_the_caller():
    record(asker(), "opens", options=["/mode:sample", "/startonly:top,by_pointer"])


@both_modes
def test_rtld_next_begins_after_the_caller(mode):
    env = {"LD_PRELOAD": str(plugin()), "ASAN_OPTIONS": "verify_asan_link_order=0"}
    options = [f"/mode:{mode}"]
    trace = record(asker(), "looks_up", options=options, env=env, same_output=False)
    assert calls(trace).items() >= {"by_dlsym": 1, "by_dlvsym": 1}.items()


@both_modes
def test_a_librarys_own_function_reads_the_true_return_address(mode):
    trace = record(asker(), "reads", options=[f"/mode:{mode}"])
    assert len(set(trace.run.stdout.split())) == 2 and calls(trace)["hands_over"] == 6
