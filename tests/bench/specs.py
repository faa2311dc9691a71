"""What thousands of FuncSpecs cost, on a real program of 50,000 functions: gcc's cc1plus."""

from __future__ import annotations

import csv
import io
import subprocess
from pathlib import Path
from xml.sax.saxutils import quoteattr

from figures import Command, Figure, measure

HEADERS = ["map"]


def cc1plus_commands(work: Path) -> tuple[Command, Command]:
    """One that compiles nothing, and one that has work to do."""
    asked = ["g++", "-print-prog-name=cc1plus"]
    cc1plus = subprocess.check_output(asked, text=True).strip()
    source = "".join(f"#include <{name}>\n" for name in HEADERS) + "std::map<int, int> m{{}};\n"
    subprocess.run(
        ["g++", "-E", "-xc++", "-", "-o", work / "busy.ii"], input=source, text=True, check=True
    )
    (work / "empty.ii").write_text("")
    flags = ["-fpreprocessed", "-quiet", "-O2", "-o", "/dev/null"]
    return [cc1plus, "empty.ii", *flags], [cc1plus, "busy.ii", *flags]


def write_budget(path: Path, specs: list[str]) -> None:
    rules = "".join(f'<Budget Function={quoteattr(spec)} MaxTime="1000s"/>\n' for spec in specs)
    path.write_text(f'<Budgets AllowLoss="true">\n{rules}</Budgets>\n')


def plain_names(table: str) -> list[str]:
    """Those that are FuncSpecs once they have lost their parameters."""
    rows = csv.DictReader(io.StringIO(table))
    names = {row["Function Name"].split("(")[0] for row in rows if row["Number of Calls"]}
    return sorted(name for name in names if name.replace("::", "").isidentifier())


def spec_figures(build: Path, work: Path, count: int) -> list[Figure]:
    vsperf, report = build / "vsperf", build / "vsperfreport"
    idle, busy = cc1plus_commands(work)

    def ratios(many: Command, few: Command) -> list[float]:
        return [measure(many, work).cpu_s / measure(few, work).cpu_s for _ in range(count)]

    measure([vsperf, "/output:limited.vsp", "/maxoverhead:10", *busy], work)
    measure([report, "limited.vsp", "/excludefile"], work)
    lines = (work / "limited.exclude").read_text().count("\n/exclude:")
    measure([vsperf, "/output:counted.vsp", "/mode:count", *busy], work)
    table = measure([report, "counted.vsp", "/summary:function", "/output:-"], work).output
    names = plain_names(table)
    write_budget(work / "many.xml", names)
    write_budget(work / "one.xml", names[:1])
    start: Command = [vsperf, "/output:start.vsp"]
    listing: Command = [build / "vsinstr", idle[0], "/dumpfuncs"]
    return [
        Figure(
            f"starting with {lines:,} exclusions: x with none",
            ratios([*start, "@limited.exclude", *idle], [*start, *idle]),
            at_most=2,
        ),
        Figure("  vsinstr likewise", ratios([*listing, "@limited.exclude"], listing), at_most=2),
        Figure(
            f"a budget of {len(names):,} rules: x one of 1",
            ratios(*([report, "counted.vsp", f"/budget:{size}.xml"] for size in ("many", "one"))),
            at_most=5,
        ),
    ]
