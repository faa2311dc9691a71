"""The tree of processes and its longest chain. The figures follow from the times of build.txt."""

import itertools
import json
import re

import pytest
from support.commands import run
from support.reports import Trace, table, xml_report
from support.seeds import rounds
from support.traces import assemble, fixture_trace

pytestmark = pytest.mark.ci_skip_portable


def chain_of(path, *options):
    text = run("vsperfreport", path, "/pstree", *options).stdout
    return [int(pid) for pid in re.findall(r" \* .*\((\d+)\)$", text, re.MULTILINE)]


def test_the_summary_of_a_build_has_its_real_time_its_tree_and_its_chain():
    run("vsperfreport", fixture_trace("build"), "/summaryfile")
    for path in "build.vsp", "build.vsps":
        text = Trace(path).summary()
        assert "CPU 4.80 s in 7 processes, most of it outside of any recorded call" in text
        assert "4.00 s 5.00 ms 3.00 MB cc x2 3.80 s 3.68 s 300 MB cc1 x2" in text
        assert "Longest chain: 4.60 s, through 5 processes" in text
        # make has what cc, ld and app leave: 4,600 - 3,000 - 1,200 - 10.
        assert "390 ms 10.0 ms 4.00 MB make -j2" in text
        assert text.index("Longest chain") < text.index("Hot path")


def test_the_list_follows_filters_slices_and_limits():
    path = fixture_trace("build")
    assert chain_of(path) == [10, 11, 13, 15, 16]
    assert chain_of(path, "/process:cc1") == [13]
    assert chain_of(path, "/starttime:3.3s", "/endtime:4s") == [10, 15]
    assert chain_of(path, "/depth:2") == [10, 11, 15, 16]
    assert chain_of(path, "/top:2") == [10, 11]


def test_the_process_table_has_cpu_time_and_peak_memory_of_whole_lives():
    path = fixture_trace("build")
    rows = {row["Name"]: row for row in table(path, "process", "/groupby:exe")}
    assert (rows["cc1"]["CPU Time"], rows["cc1"]["Peak Memory"]) == ("3680000000", "300000000")
    assert [row["CPU Time"] for row in table(path, "process", "/starttime:4s")] == [""]
    assert next(xml_report(path, "/summary:process").iter("Process")).get("CpuTime") == "10000000"
    assert "CPU Time" not in table(fixture_trace("server"), "process")[0]


def test_the_chrome_export_has_processes_without_calls_and_the_chain():
    text = run("vsperfreport", fixture_trace("build"), "/export:chrome", "/output:-").stdout
    events = json.loads(text)["traceEvents"]
    assert sorted(each["pid"] for each in events if each["cat"] == "process") == [*range(10, 17)]
    chain = [each["args"]["pid"] for each in events if each["cat"] == "chain"]
    assert chain == [10, 11, 13, 15, 16]


def test_a_child_that_outlives_its_parent_is_not_in_a_row_with_what_ran_beside_it():
    lives = {1: (0, 0, 100), 2: (1, 5, 10), 3: (2, 8, 90), 4: (1, 20, 80)}
    lines = [
        f"process id={pid} pid={pid} parent={parent} time={start}\n"
        f"process-end process={pid} time={end} cpu=1"
        for pid, (parent, start, end) in lives.items()
    ]
    path = assemble("\n".join(["vsp", *lines, "end time=100\n"]))
    assert chain_of(path) == [1, 2, 3]
    assert "Longest chain: 100 ns" in Trace(path).summary()


@pytest.mark.seeded
def test_no_children_in_a_row_take_longer_than_the_chain():
    def total(lives):
        in_a_row = all(a[1] <= b[0] for a, b in itertools.combinations(sorted(lives), 2))
        return sum(end - start for start, end in lives) if in_a_row else -1

    for dice in rounds(10):
        lives = {pid: sorted(dice.sample(range(1, 40), 2)) for pid in range(2, 10)}
        lines = ["vsp", "process id=1 pid=1"]
        for pid, (start, end) in lives.items():
            lines.append(f"process id={pid} pid={pid} parent=1 time={start} path=p{pid % 3}")
            lines.append(f"process-end process={pid} time={end} cpu=1")
        path = assemble("\n".join([*lines, "end time=50\n"]))
        subsets = (each for n in range(9) for each in itertools.combinations(lives.values(), n))
        assert total([lives[pid] for pid in chain_of(path)[1:]]) == max(map(total, subsets))
        assert "Process tree: 9 processes in 50 ns" in run("vsperfreport", path).stdout
