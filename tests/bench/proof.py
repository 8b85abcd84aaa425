"""How much of the gallery's ranges is proved, how fast, and a needle among three knobs."""

import re
import statistics
from typing import Iterator

from harness import ROOT, Bench, Failure, Row, duration, model

ENOUGH = 0.9


def gallery(bench: Bench) -> Iterator[Row]:
    seconds, shares = [], []
    for path in sorted((ROOT / "models").rglob("*.poise"))[::bench.size(1, 12)]:
        goals = re.findall(r"^require (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
        if not goals or re.search(r"odds|average|percentile", " ".join(goals)):
            continue
        run = bench.poise("margins", path, threads=2)
        margins = list(run.json()["margins"].values())
        seconds += [run.seconds] if margins else []
        if margins and margins[0]["goals"]:
            shares.append(min(margin["goals"]["proved"] for margin in margins))
    if not shares:
        return
    median, proved = statistics.median(seconds), sum(share >= ENOUGH for share in shares)
    yield Row(f"`margins` of the gallery's {len(seconds)} models with goals, ranges and no dice",
              "", f"median {duration(median)}, most {duration(max(seconds))}", "", "",
              "median under 0.5 s", median < 0.5)
    yield Row("those that pass, with 90% of each passing range proved", "",
              f"{proved} of {len(shares)}", "", "", "half", 2 * proved >= len(shares))


def needle(bench: Bench) -> Iterator[Row]:
    run = bench.poise("check", model("needle"), "--ranges", statuses=(1,))
    found = run.json()["witness"]
    if not abs(found["tax"] + found["fee"] * found["income"] / 1000 - 0.2371) < 2.5e-7:
        raise Failure(f"the witness {found} is not in the band")
    yield Row("a band a millionth of the range wide, among 3 knobs", "", duration(run.seconds), "",
              "", "under 2 s", run.seconds < 2)
