"""/budget under /spread and /paired, on forged runs whose times are known."""

import functools
import math
import re
from fractions import Fraction
from pathlib import Path

import junitparser
import pytest
from support.commands import run
from support.places import SOURCE
from support.sketches import sketch
from support.traces import assemble

pytestmark = pytest.mark.ci_skip_portable

GROWTH = 'Function="f" MaxCpuTimeGrowth="15% 5ns"'
# A machine whose speed swings by far more than the limit.
SWINGS = [100, 180, 120, 200, 140, 110, 190, 130, 170, 150]


def forged(each):
    """A number is the time of one call of f, and a text is a sketch."""
    text = each if isinstance(each, str) else f"f({each})"
    path = Path(re.sub(r"\W", "_", text) + ".vsp")
    return path if path.exists() else sketch(path.name, text)


def gate(rules, new, old, *words, status=0):
    text = "".join(f"<Budget {rule}/>\n" for rule in rules.split(" | "))
    Path("perf.xml").write_text(f"<Budgets>\n{text}</Budgets>\n")
    files = [*map(forged, new), *(f"/baseline:{forged(each)}" for each in old)]
    done = run("vsperfreport", *files, "/budget:perf.xml", *words, status=status)
    return done.stdout + done.stderr


def sign_majority(count, risk):
    tails = (sum(math.comb(count, i) for i in range(k, count + 1)) for k in range(count + 2))
    return next(k for k, tail in enumerate(tails) if tail <= risk * 2**count)


@functools.cache
def orders(runs, baselines, over):
    """Those with so many runs above baselines. The highest is either a run or a baseline."""
    if not 0 <= over <= runs * baselines:
        return 0
    if not runs or not baselines:
        return 1
    return orders(runs - 1, baselines, over - baselines) + orders(runs, baselines - 1, over)


def crossing_majority(runs, baselines, risk):
    allowed, over = risk * math.comb(runs + baselines, runs), runs * baselines
    while (allowed := allowed - orders(runs, baselines, over)) >= 0:
        over -= 1
    return over + 1


def needed(said):
    return int(re.search(r"where ([\d,]+) must agree", said)[1].replace(",", ""))


def test_pairs_see_through_swings_that_the_spread_cannot():
    slower = [ns * 12 // 10 for ns in SWINGS]
    # The sixth of the ten, by its excess over a limit that is rounded down to whole nanoseconds.
    old = sorted(SWINGS, key=lambda ns: (ns * 12 // 10 + 1) / (ns * 115 // 100 + 1))[5]
    assert gate(GROWTH, slower, SWINGS, "/paired", status=1) == (
        "perf.xml, on 10 runs, against 10 runs in pairs, with 95% confidence\n\n"
        "pass  the run is whole, and ended well\n"
        "FAIL  f: MaxCpuTimeGrowth (line 2)\n"
        f"      f: CPU time {old * 12 // 10} ns, up {old // 5} ns (20.0%) from {old} ns, over"
        ' MaxCpuTimeGrowth="15% 5ns"'
        " in 10 of 10 pairs (likely +20.0% to +20.0%)\n"
        "        29 ns more with no recorded caller\n\n"
        "1 of 2 checks failed\n"
    )
    assert '5ns" in 10 of 10 pairs (likely +0.0% to' in gate(GROWTH, SWINGS, SWINGS, "/paired")
    over = sum(100 * new > 115 * old for new in slower for old in SWINGS)
    said = gate(GROWTH, slower, SWINGS, "/spread", status=4)
    assert f"in {over} of 100 comparisons, where 73 must agree" in said


def test_noise_that_fails_a_median_is_called_noise_as_the_manual_shows():
    new = [ms * 10**6 for ms in (90, 98, 105, 110, 116, 116, 120, 125, 131, 160)]
    old, rule = [10**8] * 10, 'Function="main" MaxCpuTimeGrowth="15% 5ms"'
    new, old = ([f"main({ns})" for ns in side] for side in (new, old))
    gate(rule, new, old, "/median", status=1)
    said = gate(rule, new, old, "/paired", status=4)
    assert re.search(r"```\n(NOISY.*?)```", manual(), re.DOTALL)[1] in said
    assert said.endswith("1 of 2 checks is too noisy to tell\n")


def manual():
    return (SOURCE / "docs" / "gate.md").read_text()


@pytest.mark.parametrize("over, status", [(0, 0), (1, 0), (2, 4), (8, 4), (9, 1), (10, 1)])
def test_nine_of_ten_decide_however_wild_the_tenth_is(over, status):
    for within, beyond in (115, 116), (1, 10**9):
        new = [beyond] * over + [within] * (10 - over)
        gate(GROWTH, new, [100] * 10, "/paired", status=status)
        gate('Function="f" MaxTime="115ns"', new, [], "/spread", status=status)


@pytest.mark.parametrize("confidence", ["80", "95", "98", "99.9"])
def test_the_pairs_that_must_agree_are_the_sign_tests(confidence):
    for count in 2, 4, 5, 6, 8, 10, 13, 20, 30, 101:
        majority = sign_majority(count, 1 - Fraction(confidence) / 100)
        new, words = ([100, 200] * count)[:count], ["/paired", f"/confidence:{confidence}%"]
        said = gate(GROWTH, new, [100] * count, *words, status=2 if majority > count else 4)
        assert "too few" in said if majority > count else needed(said) == majority


def test_the_manuals_table_is_the_sign_tests():
    table = re.search(r"\| pairs or runs (.*)\n.*\n.*95% (.*)\n.*98% (.*)", manual())
    counts, *rows = (row.strip("| ").split(" | ") for row in table.groups())
    for row, risk in zip(rows, (Fraction(5, 100), Fraction(2, 100))):
        majorities = [(sign_majority(int(count), risk), int(count)) for count in counts]
        assert row == [str(k) if k <= count else "too few" for k, count in majorities]


@pytest.mark.parametrize("runs, baselines", [(3, 3), (19, 1), (2, 9), (7, 5), (20, 20), (30, 12)])
def test_the_comparisons_that_must_agree_are_mann_and_whitneys(runs, baselines):
    said = gate(GROWTH, ([100, 200] * runs)[:runs], [100] * baselines, "/spread", status=4)
    assert needed(said) == crossing_majority(runs, baselines, Fraction(5, 100))


@pytest.mark.parametrize("count", [64, 70])
def test_very_many_runs_follow_the_normal_law(count):
    said = gate(GROWTH, [100, 200] * (count // 2), [100] * count, "/spread", status=4)
    deviation = math.sqrt(count * count * (2 * count + 1) / 12)
    assert abs(needed(said) - (count * count / 2 + 1.64485 * deviation + 1)) <= 1


def test_every_run_meets_every_baseline():
    old = [100, 104, 102]
    said = gate(GROWTH, [130, 120, 125], old, "/spread", status=1)
    assert "on 3 runs, against 3 runs, with 95% confidence" in said
    assert "125 ns, up 23 ns (22.5%) from 102 ns, over" in said
    assert "in 9 of 9 comparisons (likely +15.4% to +30.0%)" in said
    assert "in 8 of 9 comparisons" in gate(GROWTH, [130, 119, 125], old, "/spread", status=4)
    assert "(likely -13.5% to +15.0%)" in gate(GROWTH, [90, 115, 100], old, "/spread")


def test_the_range_is_an_amount_where_that_is_the_limit():
    assert "(likely -2 ns to +5 ns)" in gate(GROWTH, [8, 15, 14, 13, 12], [10] * 5, "/paired")
    said = gate(GROWTH, [6, 7, 8, 9, 10], ["g(1)"] * 5, "/paired", status=1)
    assert "8 ns, up 8 ns from 0 ns" in said and "(likely +6 ns to +10 ns)" in said


def test_limits_of_other_kinds_are_judged_alike():
    runs = [f"f(10)*{count} g(60)" for count in (4, 2, 6, 4, 9)]
    for limit, status, expected in (
        ('MinCalls="10"', 1, 'calls 4, under MinCalls="10" in 5 of 5 runs (likely 2 to 9)'),
        ('MinCalls="2"', 0, 'calls 4, within MinCalls="2" in 5 of 5 runs'),
        ('MaxShare="45%"', 4, "in 2 of 5 runs, where 5 must agree (likely 25% to 60%)"),
        ('MaxP99Time="9ns"', 1, "(likely 10 ns to 10 ns)"),
        ('EndTime="5ns" MaxP99Time="9ns"', 1, "not seen whole"),
    ):
        assert expected in gate(f'Function="f" {limit}', runs, [], "/spread", status=status)


@pytest.mark.parametrize(
    "words, status, kind, totals",
    [
        ([], 4, junitparser.Error, (0, 1, 0)),
        (["/noisy:undecided"], 4, junitparser.Error, (0, 1, 0)),
        (["/noisy:pass"], 0, junitparser.Skipped, (0, 0, 1)),
        (["/noisy:FAIL"], 1, junitparser.Failure, (1, 0, 0)),
    ],
)
def test_the_user_chooses_what_noise_counts_as(words, status, kind, totals):
    words = ["/paired", "/junit:j.xml", "/markdown:m.md", *words]
    assert "\nNOISY f: " in gate(GROWTH, SWINGS, [125] * 10, *words, status=status)
    (suite,) = junitparser.JUnitXml.fromfile("j.xml")
    written = re.search(r"<testsuite (.*)>", Path("j.xml").read_text())[1]
    counts = dict(re.findall(r'(\w+)="(\d+)"', written))
    assert tuple(int(counts.get(key, 0)) for key in ("failures", "errors", "skipped")) == totals
    (result,) = list(suite)[1].result
    assert isinstance(result, kind) and "too noisy to tell" in result.message
    assert result.type == (None if kind is junitparser.Skipped else "noise")
    html = run("cmark-gfm", "-e", "table", "m.md").stdout
    assert "<strong>NOISY</strong>" in html and "1 of 2 checks is too noisy to tell</h2>" in html


def test_a_failure_outweighs_noise_and_comes_first():
    new = [f"f({ns}) g(116)" for ns in (100, 100, 900, 900, 900)]
    rules = f'{GROWTH} | Function="*" MaxCpuTimeGrowth="15% 5ns"'
    for policy in "undecided", "pass":
        said = gate(rules, new, ["f(100) g(100)"] * 5, "/paired", f"/noisy:{policy}", status=1)
        assert re.search(r"FAIL  \*.*\n +g: .*\n.*caller\n +f: .*too noisy", said)
        assert said.endswith("1 of 3 checks failed, and 1 is too noisy to tell\n")


@pytest.mark.parametrize(
    "runs, baselines, words, message",
    [
        (4, 4, "/paired", "perf.xml:2: 4 runs are too few to judge MaxCpuTimeGrowth with 95%"),
        (1, 1, "/paired /confidence:99 /noisy:pass", "99% confidence; give at least 7\n"),
        (18, 1, "/spread", "18 runs and 1 baseline are too few"),
        (3, 2, "/spread", "give at least 3 of each"),
        (6, 5, "/paired", "one /baseline for each run, not 5 for 6"),
        (5, 0, "/spread", "a limit on growth needs /baseline"),
        (5, 5, "/paired /median", "/median cannot be used with"),
        (5, 5, "/median /noisy:pass", "/noisy goes with /spread or /paired"),
        (5, 5, "/confidence:90", "/confidence goes with /spread or /paired"),
        (5, 5, "/paired /confidence:0.95", "from 51 to 99.9999"),
        (5, 5, "/paired /confidence:100", "from 51 to 99.9999"),
        (5, 5, "/paired /noisy:maybe", "no such choice"),
    ],
)
def test_what_could_decide_nothing_is_refused(runs, baselines, words, message):
    assert message in gate(GROWTH, [100] * runs, [100] * baselines, *words.split(), status=2)


@pytest.mark.parametrize(
    "limit, start, warns",
    [
        ("MaxTimeGrowth", 1050, True),
        ("MaxMedianTimeGrowth", 950, True),
        ("MaxTimeGrowth", 1100, False),
        ("MaxTimeGrowth", 900, False),
        ("MaxCpuTimeGrowth", 1050, False),
    ],
)
def test_elapsed_time_of_a_pair_that_ran_at_once_gets_a_warning(limit, start, warns):
    for name, realtime in ("old", 1000), ("new", start):
        head, _, rest = run("vsptool", "dump", forged(100)).stdout.partition("\n")
        assemble(f"{head}\nclock time=0 monotonic=0 realtime={realtime}\n{rest}", f"{name}.vsp")
    said = gate(f'Function="f" {limit}="1% 1ns"', ["new"] * 5, ["old"] * 5, "/paired")
    assert (f"perf.xml:2: warning: {limit} is on elapsed time" in said) == warns
