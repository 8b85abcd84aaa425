"""Integer loops against C, and exact odds."""

import math
from typing import Iterator

from harness import ROOT, Bench, Failure, Row, duration, model, require_close, speed

PITY = ROOT / "tests" / "cli" / "models" / "soft-pity.poise"


def integers(bench: Bench) -> Iterator[Row]:
    runs, frames = bench.size(2048, 128), bench.size(100_000, 1_000)
    ours = bench.poise("simulate", model("ledger-int"), "--runs", runs, "--until", frames)
    theirs = bench.best(bench.peer("int_loop"), runs, frames, 3)
    require_close("the mean gold", [ours.json()["spread"]["gold"]["mean"]], [float(theirs.output)],
                  0.03)
    ratio = ours.seconds / theirs.seconds
    yield Row(f"{runs:,} runs of {frames:,} frames in `int32`", "a plain C loop",
              speed(runs * frames / ours.seconds, "frames"),
              speed(runs * frames / theirs.seconds, "frames"), f"{ratio:.2f}x the time",
              "within 1.5x", ratio <= 1.5)


def exact(bench: Bench) -> Iterator[Row]:
    size = bench.size(1_000_003, 1_009)
    run = bench.poise("check", model("lottery"), "--set", f"size={size}")
    if not run.json()["requirements"][0]["exact"]:
        raise Failure("the lottery was sampled")
    yield Row(f"`check` with exact odds, {size:,} states by 1,000 frames", "",
              duration(run.seconds), "", "", "under 10 s", run.seconds < 10)
    pity = bench.best(bench.driver("odds"), PITY.read_text()).json()
    require_close("the pity counter", [pity["value"] * pity["exact"]],
                  [math.prod(0.994 - 0.06 * max(0, miss - 72) for miss in range(80))], 1e-10)
    yield Row("exact odds of a pity counter of 90, from its text", "", duration(pity["seconds"]),
              "", "", "under 10 ms", pity["seconds"] < 0.01)
