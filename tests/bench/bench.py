#!/usr/bin/python3
"""Measures Poise beside its peers, checks that their answers agree, and prints a Markdown table.

Exits with 1 if answers differ or a program fails. A missed target is only reported.
Needs cc and Debian's auto-07p, gfortran and python3-numba.
"""

import argparse
import os
import platform
import sys
import tempfile
import time
from pathlib import Path
from typing import Callable, Iterator

import balancing
import budgets
import chance
import continuation
import counting
import guests
import maps
import proof
import rigs
import stepping
import workbooks
from harness import Bench, Failure, Row

BENCHMARKS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "map": maps.small,
    "numba": maps.numba,
    "map8": maps.large,
    "exp": maps.transcendental,
    "ceiling": maps.ceiling,
    "threads": maps.threads,
    "run": stepping.one_run,
    "runs": stepping.many_runs,
    "sweep": continuation.sweep,
    "points": continuation.points,
    "cycles": continuation.cycles,
    "plane": continuation.plane,
    "species": budgets.species,
    "crowd": budgets.crowd,
    "check": budgets.gallery,
    "live": budgets.live,
    "schedule": budgets.schedule,
    "proof": proof.gallery,
    "needle": proof.needle,
    "timestep": stepping.timestep,
    "grid": stepping.grid,
    "herd": chance.herd,
    "pity": chance.pity,
    "players": chance.players,
    "integers": counting.integers,
    "exact": counting.exact,
    "memory": budgets.memory,
    "parse": budgets.scaling,
    "table": budgets.table,
    "workbook": workbooks.workbook,
    "xmile": budgets.xmile,
    "exploits": balancing.exploits,
    "levers": balancing.levers,
    "jolt": rigs.jolt,
    "trials": rigs.trials,
    "library": guests.library,
    "programs": guests.programs,
    "rope": rigs.memory,
}
COLUMNS = "Work", "Against", "Poise", "Peer", "Ratio", "Target", "Met"
VERDICTS = {True: "yes", False: "**no**", None: ""}


def cpu_name() -> str:
    info = Path("/proc/cpuinfo")
    for line in info.read_text().splitlines() if info.exists() else []:
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.machine()


def print_cells(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def report(bench: Bench, names: list[str]) -> bool:
    """Prints each row as it is measured. Returns whether all ran and agreed."""
    start = time.perf_counter()
    notes = ["Times are of the whole process on one thread, the best of a few runs, unless a row "
             "says otherwise. C peers are built with `-O3 -march=native`."]
    if bench.quick:
        notes.append("`--quick` only checks the answers: at these sizes the figures mean nothing.")
    failures = []
    print(f"CPU: {cpu_name()}, {os.cpu_count()} cores\n")
    print_cells(*COLUMNS)
    print_cells(*["---"] * len(COLUMNS))
    for name in names:
        try:
            for row in BENCHMARKS[name](bench):
                print_cells(row.work, row.against, row.ours, row.theirs, row.ratio, row.target,
                            VERDICTS[row.met])
                notes.append(row.note)
        except (Failure, OSError) as failure:
            failures.append(f"**{name} failed:** {failure}")
    notes += failures or ["Every answer agrees with its peer's."]
    notes.append(f"The run took {time.perf_counter() - start:.0f} s.")
    print("", *(f"- {note}" for note in dict.fromkeys(notes) if note), sep="\n")
    return not failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", metavar="BUILD_DIR", type=Path, help="an optimised meson build")
    parser.add_argument("rows", metavar="ROW", nargs="*", help=", ".join(BENCHMARKS))
    parser.add_argument("--quick", action="store_true", help="small sizes, to check the answers")
    arguments = parser.parse_intermixed_args()
    for name in arguments.rows:
        if name not in BENCHMARKS:
            parser.error(f"no row is called {name}; there are {', '.join(BENCHMARKS)}")
    with tempfile.TemporaryDirectory(prefix="poise-bench-") as scratch:
        bench = Bench(arguments.build.resolve(), Path(scratch), arguments.quick)
        if not bench.tool.exists():
            parser.error(f"{bench.tool} is not built")
        return 0 if report(bench, arguments.rows or list(BENCHMARKS)) else 1


if __name__ == "__main__":
    sys.exit(main())
