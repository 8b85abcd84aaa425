"""Many runs with draws, and many players, against numba."""

import math
import sys
from typing import Iterator

from budgets import peak_memory
from harness import PEERS, ROOT, Bench, Row, duration, faster, model, require_close

HERD = ROOT / "models" / "ecosystem" / "small-herd.poise"
MARKET = ROOT / "tests" / "cli" / "models" / "shared-market.poise"
PITY = ROOT / "tests" / "cli" / "models" / "pity.poise"


def herd(bench: Bench) -> Iterator[Row]:
    runs = bench.size(200_000, 5_000)
    work = f"{runs:,} runs of a small herd"
    one, two = (bench.best(bench.tool, "check", HERD, "--runs", runs, "--no-remedies", "--json",
                           "--threads", threads, statuses=(1,)) for threads in (1, 2))
    theirs = bench.best(sys.executable, PEERS / "herd.py", runs).json()
    require_close("the odds", [one.json()["requirements"][0]["value"]], [theirs["odds"]],
                  12 / math.sqrt(runs))
    yield faster(work, "numba", (duration(one.seconds), duration(theirs["seconds"])),
                 theirs["seconds"] / one.seconds, 2)
    yield faster(f"{work}, two threads", "one thread",
                 (duration(two.seconds), duration(one.seconds)), one.seconds / two.seconds, 1.8)
    yield peak_memory(bench, f"`simulate --csv` of {5 * runs:,} runs", "simulate", HERD, "--runs",
                      5 * runs, "--csv", most=200)


def pity(bench: Bench) -> Iterator[Row]:
    runs = bench.size(200_000, 5_000)
    ours = bench.poise("check", PITY, "--runs", runs, "--no-remedies", statuses=(0, 1))
    theirs = bench.best(sys.executable, PEERS / "pity.py", runs).json()
    require_close("the mean wait", [ours.json()["requirements"][0]["value"]], [theirs["mean"]],
                  4 / math.sqrt(runs))
    yield faster(f"{runs:,} runs of a pity timer", "numba",
                 (duration(ours.seconds), duration(theirs["seconds"])),
                 theirs["seconds"] / ours.seconds, 4)


def players(bench: Bench) -> Iterator[Row]:
    count = bench.size(100_000, 2_000)
    for name, path, words, tolerance in [("market", MARKET, "in one market", 1e-9),
                                         ("churn", model("comers"), "who come and go", 0.02)]:
        ours = bench.poise("simulate", path, "--set", f"n={count}",
                           "--every", 365, "--show", "mean(p in 1..n, gold[p])")
        theirs = bench.best(sys.executable, PEERS / "players.py", name, count).json()
        require_close("the mean gold", list(ours.json()["final"]["shown"].values()),
                      [theirs["mean"]], tolerance)
        work = f"{count:,} players for 365 days, {words}"
        yield faster(work, "numba", (duration(ours.seconds), duration(theirs["seconds"])),
                     theirs["seconds"] / ours.seconds, 2)
        yield Row(work, "", duration(ours.seconds), "", "", "under 0.5 s", ours.seconds < 0.5)
    yield peak_memory(bench, f"`check` of {10 * count:,} players", "check", MARKET, "--set",
                      f"n={10 * count}", most=200)
