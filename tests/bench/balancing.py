"""Exploits beside GLPK alone, and levers beside one check."""

import random
from typing import Iterator

from harness import Bench, Failure, Row, duration, require_close

BAZAAR = """table goods = "goods.csv"
table recipes = "recipes.csv"
state gold = 1000
state bag[g in goods] = 0
action buy[g in goods] { gold -= goods.buy[g]; bag[g] += 1 }
action sell[g in goods] { bag[g] -= 1; gold += goods.sell[g] }
action craft[r in recipes] {
    bag[recipes.first[r]] -= recipes.count[r]
    bag[recipes.second[r]] -= 1
    bag[recipes.output[r]] += 1
}
"""


def bazaar(bench: Bench, goods: int, farmable: bool) -> str:
    """Writes a market in which every trade loses, but for one if it is farmable.

    Returns the same market for the peer: a line for each effect, as action, state and amount.
    """
    dice = random.Random(goods)
    worth = [dice.randint(100, 1000) for _ in range(goods)]
    recipes: list[tuple[int, int, int, int]] = []
    while len(recipes) < 3 * goods:
        first, second, output = dice.sample(range(goods), 3)
        count = dice.randint(1, 4)
        if count * worth[first] + worth[second] > worth[output]:
            recipes.append((first, count, second, output))
    buy, sell = [w + w // 10 for w in worth], [w - w // 10 for w in worth]
    if farmable:
        first, count, second, output = recipes[0]
        sell[output] = count * buy[first] + buy[second] + 1
        buy[output] = sell[output] + 1
    (bench.scratch / "goods.csv").write_text(
        "item,buy,sell\n" + "".join(f"g{g},{buy[g]},{sell[g]}\n" for g in range(goods)))
    (bench.scratch / "recipes.csv").write_text(
        "recipe,first,count,second,output\n"
        + "".join(f"r{k},g{a},{n},g{b},g{c}\n" for k, (a, n, b, c) in enumerate(recipes)))
    (bench.scratch / "bazaar.poise").write_text(BAZAAR)
    actions = [{goods: -buy[g], g: 1} for g in range(goods)]
    actions += [{goods: sell[g], g: -1} for g in range(goods)]
    actions += [{a: -n, b: -1, c: 1} for a, n, b, c in recipes]
    return f"{len(actions)} {goods + 1}\n" + "".join(
        f"{k + 1} {state + 1} {amount}\n"
        for k, effects in enumerate(actions) for state, amount in effects.items())


def exploits(bench: Bench) -> Iterator[Row]:
    goods = bench.size(1000, 40)
    for farmable in False, True:
        market = bazaar(bench, goods, farmable)
        peer = bench.best(bench.peer("exploit_glpk", "-lglpk"), given=market)
        run = bench.best(bench.tool, "check", "bazaar.poise", "--json", "--no-remedies",
                         "--threads", 1, statuses=(0, 1))
        loading = bench.poise("simulate", "bazaar.poise", "--until", 1)
        if not (float(peer.output) > 0) == bool(run.json()["exploit"]) == farmable:
            raise Failure("Poise, GLPK and the market's design differ on whether it can be farmed")
        ratio = (run.seconds - loading.seconds) / peer.seconds
        yield Row(f"{'an' if farmable else 'no'} exploit among {5 * goods:,} actions, less loading",
                  "GLPK, simplex then exact", duration(run.seconds - loading.seconds),
                  duration(peer.seconds), f"{ratio:.1f}x the time", "under 3x", ratio < 3)


def levers(bench: Bench) -> Iterator[Row]:
    """A line of workshops. Each passes on what it gets, so stock i rests at feed / rate i."""
    count = bench.size(99, 9)
    rates = [1 + k / count for k in range(count)]
    path = bench.scratch / "workshops.poise"
    passed = ["feed", *(f"rate{k}*stock{k}" for k in range(count))]
    path.write_text(
        "param feed = 5\n"
        + "".join(f"param rate{k} = {rate!r}\nstate stock{k} = 1\n"
                  f"stock{k}' = {passed[k]} - {passed[k + 1]}\n" for k, rate in enumerate(rates))
        + "let all = " + " + ".join(f"stock{k}" for k in range(count)) + "\n")
    check = bench.poise("check", path)
    for measure in "final(all)", "highest(all)":
        run = bench.poise("levers", path, measure)
        if measure == "final(all)":
            require_close("the levers",
                          [run.json()["levers"][f"rate{k}"]["effect"] for k in range(count)],
                          [-1 / rate / sum(1 / each for each in rates) for rate in rates], 1e-4)
        ratio = run.seconds / check.seconds
        yield Row(f"`levers` of `{measure}`, {count + 1} params, {count} states", "one `check`",
                  duration(run.seconds), duration(check.seconds), f"{ratio:.1f}x the time",
                  "under 30x", ratio < 30)
