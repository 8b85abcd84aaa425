#!/usr/bin/env python3
"""Usage: aggregates.py POISE. What is worked out over many members, against Python's own."""
import json
import math
import random
import statistics
import subprocess
import sys
import unittest
from fractions import Fraction


def run(model, *args):
    return subprocess.run([POISE, *args, "-", "--json"], input=model, capture_output=True,
                          text=True)


def answer(model, *args):
    done = run(model, *args)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


def quantile(values, share):
    return sorted(values)[max(math.ceil(Fraction(share) * len(values)), 1) - 1]


def gini(values):
    return sum(abs(a - b) for a in values for b in values) / (2 * len(values) * sum(values))


class Aggregates(unittest.TestCase):
    def test_each_of_any_size_with_any_mask(self):
        dice = random.Random(1)
        for n in [*range(1, 19), 33, 100]:
            x = [dice.randint(1, 30) for _ in range(n)]
            on = [int(dice.random() < 0.7) for _ in range(n - 1)] + [1]
            for where, kind in ("", ""), (" where on[p]", ""), (" where on[p]", " as int32"):
                places = [p for p in range(n) if on[p] or not where]
                kept = [x[p] for p in places]
                wanted = {
                    "sum(@)": sum(kept), "count(@ > 9)": sum(value > 9 for value in kept),
                    "mean(@)": statistics.mean(kept), "median(@)": statistics.median(kept),
                    "min(@)": min(kept), "max(@)": max(kept), "gini(@)": gini(kept),
                    "argmin(@)": 1 + min(places, key=x.__getitem__),
                    "argmax(@)": 1 + max(places, key=x.__getitem__),
                    **{f"quantile(@, {q})": quantile(kept, q) for q in ("0", "0.07", "0.3", "1")}}
                rules = "\n".join(f"out[{k}] = " + text.replace("@", f"p in 1..{n}{where}, x[p]")
                                  for k, text in enumerate(wanted, 1))
                state = answer(f"state x[p in 1..{n}] = {x}{kind}\nstate on[p in 1..{n}] = {on}\n"
                               f"state out[k in 1..{len(wanted)}] = 0\nupdate {{\n{rules}\n}}\n"
                               "until 1", "simulate")["final"]["state"]
                for k, (text, value) in enumerate(wanted.items(), 1):
                    self.assertAlmostEqual(state[f"out[{k}]"], value, 12, (text, n, where, kind))

    def test_a_shared_market(self):
        n, gold = 200, [0] * 200
        for _ in range(60):
            price = 0.05 * statistics.mean(gold)
            gold = [g + 10 + 1000 * (p / n) ** 8 - min(g, price) - 0.02 * g
                    for p, g in enumerate(gold, 1)]
        found = answer("""const n = 200
            state gold[p in 1..n] = 0
            update {
                let price = 0.05 * mean(p in 1..n, gold[p])
                gold[p in 1..n] += 10 + 1000 * (p / n)^8 - min(gold[p], price) - 0.02 * gold[p]
            }
            until 60
            require final(gini(p in 1..n, gold[p])) < 1
            require final(quantile(p in 1..n, gold[p], 0.9)) > 0""", "check")
        for goal, value in zip(found["requirements"], [gini(gold), quantile(gold, "0.9")]):
            self.assertAlmostEqual(goal["value"] / value, 1, 10)

    def test_each_member_has_dice_of_its_own(self):
        found = answer("""state active[p in 1..40] = 1
            update { active[p in 1..40 where active[p]] = 1 - chance(0.05) }
            until 10
            require average(final(count(p in 1..40, active[p]))) > 1""", "check", "--runs", "4000")
        stays = 0.95 ** 10
        error = math.sqrt(40 * stays * (1 - stays) / 4000)
        self.assertAlmostEqual(found["requirements"][0]["value"], 40 * stays, delta=4 * error)

    def test_a_rule_buys_the_best_offer(self):
        state = answer("""set shops = [north, mill, port]
            state price[k in shops] = [5, 2, 4]
            update { price[argmin(k in shops, price[k])] += 2 }
            until 3""", "simulate")["final"]["state"]
        self.assertEqual(state, {"price[north]": 5, "price[mill]": 6, "price[port]": 6})

    def test_a_var_holds_a_kind(self):
        state = answer("""set kinds = [casual, regular, whale]
            param income[k in kinds] = [1, 5, 90]
            var kind = casual
            state gold = 0
            update { gold += income[kind]; if gold > 2 { kind = whale } }
            until 4""", "simulate")["final"]["state"]
        self.assertEqual(state, {"gold": 93, "kind": 3})

    def test_a_member_that_is_left_out_stands_still(self):
        state = answer("state x[p in 1..3] = p\nx[p in 2..3 where t < 2]' = 1\n"
                       "x[1]' = 0\nuntil 5", "simulate")["final"]["state"]
        for p, value in enumerate([1, 4, 5], 1):
            self.assertAlmostEqual(state[f"x[{p}]"], value, 6)
        self.assertTrue(answer("state x[p in 1..2] = [5, 0] as uint8\nuntil 20\n"
                               "update { x[p in 1..2 where x[p] > 0] -= 1 }\n"
                               "require final(x[1]) == 0", "check")["pass"])

    def test_mistakes_are_named(self):
        for rule, words in [("y = quantile(p in 1..3, y)", "term, share"),
                            ("y = quantile(p in 1..3, y, 90)", "from 0 to 1, not 90"),
                            ("y = median(p in 1..2001, y)", "the limit is 2000"),
                            ("repeat p in 1..3 where y > 0 { y += 1 }", "fixed on loading")]:
            done = run(f"state y = 1\nupdate {{ {rule} }}", "check")
            self.assertEqual(done.returncode, 2)
            self.assertRegex(done.stderr, f":2:.*{words}")


if __name__ == "__main__":
    POISE = sys.argv.pop(1)
    unittest.main()
