"""The game's own code as the loop."""

import os
from typing import Iterator

from harness import COMPILE, PEERS, ROOT, Bench, Row, duration, require_close

TOWN = ('param tax = 0.1\nstate gold = 500\nstate people = 100\nstate price = 1\n'
        'update from "libtown.so"')


def library(bench: Bench) -> Iterator[Row]:
    frames = bench.size(20_000_000, 10_000)
    bench.once(*COMPILE, "-shared", "-fPIC", PEERS / "town.c", "-o", "libtown.so", "-lm")
    (bench.scratch / "town.poise").write_text(TOWN)
    ours = bench.poise("simulate", "town.poise", "--allow-run", "--until", frames)
    theirs = bench.best(bench.peer("town", "-lm"), frames)
    require_close("the gold", [ours.json()["final"]["state"]["gold"]],
                  [float(theirs.output)], 1e-9)
    ratio = ours.seconds / theirs.seconds
    yield Row(f"{frames:,} frames of a library, which has a core of its own",
              "a plain C loop that calls it", duration(ours.seconds), duration(theirs.seconds),
              f"{ratio:.2f}x the time", "within 1.2x", ratio <= 1.2)


def programs(bench: Bench) -> Iterator[Row]:
    for folder, language in ("js", "Node"), ("python", "Python"):
        run = bench.poise("check", ROOT / "adapters" / folder / "shop.poise", "--allow-run",
                          threads=os.cpu_count() or 1)
        require_close("the gold", [run.json()["rest"]["gold"]], [1000], 1e-6)
        yield Row(f"`check` of a 3-state economy in {language}, all cores", "",
                  duration(run.seconds), "", "", "under 2 s", run.seconds < 2)
