"""make bench: vsperf beside uftrace and the floor, in interleaved runs.

Each figure is a ratio within one round, and the median over the rounds, since a machine's speed
drifts. The exit status is 1 if a target is missed.
"""

from __future__ import annotations

import argparse
import os
import shutil
import sys
from pathlib import Path

from browsing import browser_figures
from files import files_figures
from programs import DUKTAPE, compile_programs
from recording import billion_figures, cost_figures, edge_figures, limited_figures
from reporting import scale_figures


def main() -> int:
    parts = {
        "cost": cost_figures,
        "edges": edge_figures,
        "billion": billion_figures,
        "maxoverhead": limited_figures,
        "scale": scale_figures,
        "files": files_figures,
        "browser": browser_figures,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the directory that holds vsperf")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--only", choices=parts)
    arguments = parser.parse_args()
    if not shutil.which("uftrace") or not DUKTAPE.exists():
        sys.exit("uftrace and duktape-dev are needed: run ./bootstrap.sh deps")
    build = arguments.build.resolve()
    work = build / "bench-work"
    work.mkdir(exist_ok=True)
    os.environ["XDG_CACHE_HOME"] = str(work / "cache")
    compile_programs(work)
    figures = [
        figure
        for name, part in parts.items()
        if arguments.only in (None, name)
        for figure in part(build, work, arguments.rounds)
    ]
    print(f"{'':<50}{'median':>8}  {'range':<18}target")
    print(*figures, sep="\n")
    return 0 if all(figure.is_met() for figure in figures) else 1


if __name__ == "__main__":
    sys.exit(main())
