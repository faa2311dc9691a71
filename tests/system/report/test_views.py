"""The tables that are read at the terminal."""

import re
import shutil

import pytest
from support.commands import run
from support.places import TRACES
from support.reports import width
from support.traces import assemble, fixture_trace

EVERY_VIEW = ["/tree", "/functions", "/callers:*", "/slowest:*", "/groups", "/printmarks"]


def shown(options, trace="server", **variables):
    text = run("vsperfreport", fixture_trace(trace), *options.split(), env=variables).stdout
    return text.splitlines()


def names(options):
    heading, *rows = shown(options)
    rows = [row for row in rows if not re.match(r"In recursion|\w+\.$|\d of \d for", row)]
    start = re.search("call tree|function", heading).start()
    return [row[start:].split(" in ")[0] for row in rows if "left out" not in row]


def test_the_tree_is_aligned_and_indented():
    assert shown("/tree /process:10") == [
        "calls    total  share      own      cpu  call tree",
        "    -  1.40 us 100.0%        -        -  server (10)",
        "    1  1.40 us 100.0%   300 ns   300 ns   main",
        "    1   900 ns  64.3%   300 ns   300 ns    even",
        "    1   600 ns  42.9%   300 ns   300 ns     Odd",
        "    1   300 ns  21.4%   300 ns   300 ns      even",
        "    -   200 ns  14.3%   150 ns   150 ns    Odd",
        "    1    50 ns   3.6%    50 ns    50 ns     even",
    ]


@pytest.mark.parametrize(
    "options, expected, left_out",
    [
        ("/tree /depth:1", "worker x2| serve|server (10)| main", 6),
        ("/tree /top:1", "worker x2| serve|  deflate", 7),
        ("/tree /threshold:26.4", "worker x2| serve|  deflate|server (10)| main|  even", 4),
        ("/tree /depth:1 /sort:name", "server (10)| main|worker x2| serve", 6),
        ("/tree /depth:1 /bythread /thread:io", "worker x2| io x2|  serve", 1),
        ("/functions", "serve|deflate|main|even|Odd", 0),
        ("/functions /sort:own", "deflate|even|serve|Odd|main", 0),
        ("/functions /sort:NumCalls /top:1", "even", 4),
        ("/functions /sort:waiting /top:1", "deflate", 4),
        ("/functions /sort:max /top:3", "serve|deflate|even", 2),
        ("/functions /sort:name", "deflate|even|main|Odd|serve", 0),
        ("/functions /threshold:40%", "serve|deflate|main", 2),
    ],
)
def test_rows_are_sorted_and_limited_and_the_rest_are_counted(options, expected, left_out):
    assert names(options) == expected.split("|")
    assert re.findall(r"^(\d+) more", shown(options)[-1]) == [str(left_out)] * bool(left_out)


def test_functions_have_percentiles():
    times = [(n * 1000, n * 1000 + n // 2 + 1) for n in range(100)]
    path = assemble(
        "vsp\nfunction id=1 name=f\nprocess id=1\nthread id=1 process=1\nevents thread=1\n"
        + "".join(f"{start} enter 1\n{end} exit\n" for start, end in times)
        + "end\n"
    )
    row = run("vsperfreport", path, "/functions").stdout.splitlines()[1]
    assert row.endswith("    25 ns    45 ns    50 ns    50 ns  f")


def test_callers_come_before_callees():
    assert [" ".join(line.split()) for line in shown("/callers:server!ev*")] == [
        "calls total share own cpu mean in server (10)",
        "3 950 ns 27.9% 650 ns 650 ns 475 ns even",
        "when called by",
        "1 900 ns 26.5% 300 ns 300 ns 900 ns main",
        "2 50 ns 1.5% 350 ns 350 ns 50 ns Odd",
        "it calls",
        "1 600 ns 17.6% 300 ns 300 ns 600 ns Odd",
    ]


def test_a_group_lists_its_spread_and_its_members():
    assert [" ".join(line.split()) for line in shown("/groups")[-6:]] == [
        "4 2.00 us 1.90 us io x2",
        "2 600 ns 500 ns least",
        "2 1.00 us 950 ns mean",
        "2 1.40 us 1.40 us most",
        "2 1.40 us 1.40 us 31,30",
        "2 600 ns 500 ns 21,20",
    ]


def test_marks_are_listed_with_whoever_set_them():
    assert [" ".join(line.split()) for line in shown("/printmarks")[1:]] == [
        "0.000500 server (10) server (10) 1 open",
        "0.001300 worker (20) io (21) 2 at -77",
        "0.003000 - - 3 flush",
    ]


@pytest.mark.parametrize("columns", [40, 60, 80, 120])
def test_long_names_are_shortened_only_where_width_is_short(columns):
    whole = "std::allocator<int> >::push_back(std::pair<int, long> const&)"
    for view in "/tree", "/functions", "/callers:*":
        lines = shown(view, "hostile", COLUMNS=str(columns))
        assert max(map(width, lines)) <= columns
        assert "push_back" in "".join(lines) and whole not in "".join(lines)
        assert whole in "".join(shown(view, "hostile"))


def test_a_rust_method_keeps_its_type_when_it_is_shortened():
    name = "<alloc::vec::Vec<(alloc::string::String, u64), alloc::alloc::Global> as Drop>::drop"
    path = assemble(
        f'vsp\nfunction id=1 name="{name}"\nprocess id=1\nthread id=1 process=1\n'
        "events thread=1\n0 enter 1\n9 exit\nend\n"
    )
    text = run("vsperfreport", path, "/tree", env={"COLUMNS": "80"}).stdout
    assert text.endswith(" <alloc::vec::Vec<…> as Drop>::drop\n")


@pytest.mark.parametrize("locale", ["C.UTF-8", "C"])
@pytest.mark.parametrize("view", EVERY_VIEW)
def test_hostile_text_cannot_reach_the_terminal(view, locale):
    command = ("vsperfreport", fixture_trace("hostile"), view, "/bymark")
    done = run(*command, env={"LC_ALL": locale})
    assert "\\x1b" in done.stdout or view == "/slowest:*"
    assert all(c == "\n" or c.isprintable() for c in done.stdout + done.stderr)


@pytest.mark.parametrize("name", ["a b'c$(touch x);.vsp", "new\nline\x1b.vsp", "-x.vsp", "@x.vsp"])
def test_the_command_of_a_slow_call_survives_any_file_name(name):
    path = shutil.copy(fixture_trace("server"), f"./{name}")
    command = run("vsperfreport", path, "/slowest:serve", "/top:1").stdout.splitlines()[-1]
    assert command.isprintable()
    assert "1  1.40 us 100.0%   400 ns   400 ns   serve" in run("bash", "-c", command).stdout


@pytest.mark.parametrize(
    "options, message",
    [
        ("/callers:evem", "even"),
        ("/process:wroker", "worker"),
        ("/thread:99", "io"),
        ("/depth:2 /functions", "/depth goes with /tree"),
        ("/tree /sort:p99", "only /functions has percentiles"),
        ("/tree /sort:size", "the columns are total, own"),
        ("/tree /threshold:101", "from 0 to 100"),
        ("/functions /top:0", "/top:N"),
        ("/starttime:2 /endtime:1ms", "must end after it begins"),
        ("/starttime:soon", "as in 1.5s"),
    ],
)
def test_what_finds_nothing_or_has_no_effect_is_refused(options, message):
    done = run("vsperfreport", fixture_trace("server"), *options.split(), status=2)
    assert message in done.stderr and not done.stdout


@pytest.mark.parametrize("waiting, hinted", [(850, False), (990, True)])
def test_waiting_for_a_cpu_does_not_suggest_library_calls(waiting, hinted):
    path = assemble(
        "vsp\ncalibration source=binary inner=1\nfunction id=1 name=f\nprocess id=1\n"
        f"thread id=1 process=1\nevents thread=1\n0 enter 1\n1000 offcpu {waiting}\n1000 exit\n"
        "end\n"
    )
    assert ("/libcalls" in run("vsperfreport", path).stdout) == hinted


def test_a_thread_group_under_a_process_has_only_its_threads_there():
    groups = [name.strip() for name in names("/tree /bythread /groupby:name /thread:io")]
    assert groups[:2] == ["worker x2", "io x2"]
    text = (TRACES / "server.txt").read_text().replace("name process=3 text=worker\n", "")
    shown = run("vsperfreport", assemble(text), "/tree", "/bythread", "/thread:io").stdout
    assert re.findall(r"io .*", shown) == ["io (31)", "io (21)"]
