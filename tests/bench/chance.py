"""Many runs of a small herd, against numba and NumPy."""

import math
import sys
from typing import Iterator

from budgets import peak_memory
from harness import PEERS, ROOT, Bench, Row, duration, faster, require_close

HERD = ROOT / "models" / "ecosystem" / "small-herd.poise"


def herd(bench: Bench) -> Iterator[Row]:
    runs = bench.size(200_000, 5_000)
    work = f"{runs:,} runs of a small herd"
    one, two = (bench.best(bench.tool, "check", HERD, "--runs", runs, "--no-remedies", "--json",
                           "--threads", threads, statuses=(1,)) for threads in (1, 2))
    for peer, against in ("numba", "numba, the compiled loop alone"), ("numpy", "vectorised NumPy"):
        theirs = bench.once(sys.executable, PEERS / "herd.py", peer, runs).json()
        require_close("the odds", [one.json()["requirements"][0]["value"]], [theirs["odds"]],
                      12 / math.sqrt(runs))
        yield faster(work, against, (duration(one.seconds), duration(theirs["seconds"])),
                     theirs["seconds"] / one.seconds, 1)
    yield faster(f"{work}, two threads", "one thread",
                 (duration(two.seconds), duration(one.seconds)), one.seconds / two.seconds, 1.7)
    yield peak_memory(bench, f"`simulate --csv` of {5 * runs:,} runs", "simulate", HERD, "--runs",
                      5 * runs, "--csv", most=200)
