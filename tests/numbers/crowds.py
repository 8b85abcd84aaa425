#!/usr/bin/env python3
"""Usage: crowds.py POISE. Arrays of very many members, against Python's own arithmetic, and against
the same model with each member written out."""
import csv
import json
import math
import statistics
import subprocess
import sys
import unittest

GOAL = "\nrequire final(t) >= 0\n"


def run(model, *args):
    return subprocess.run([POISE, args[0], "-", *args[1:]], input=model, capture_output=True,
                          text=True)


def answer(model, *args):
    done = run(model, *args, "--json")
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


def rows(model, *args):
    done = run(model, "simulate", *args)
    assert done.returncode == 0, done.stderr
    return [[float(cell or "nan") for cell in row]
            for row in list(csv.reader(done.stdout.splitlines()))[1:]]


def quantile(values, share):
    return sorted(values)[max(math.ceil(round(share * len(values), 6)), 1) - 1]


def gini(values):
    n = len(values)
    return sum((2 * k - n - 1) * x for k, x in enumerate(sorted(values), 1)) / (n * sum(values))


# Each has `gold`, for members 1 to n.
TWINS = {
    "dice in the start and in the frame": """
        state gold[p in 1..n] = randint(0, 50)
        var luck[p in 1..n] = random()
        update { gold[p in 1..n] += poisson(3 * luck[p]^1.5) + randint(0, 2) - chance(0.3) }""",
    "joining and leaving": """
        state on[p in 1..n] = p <= 300
        state gold[p in 1..n] = 0
        update {
            on[p in 1..n] = if(on[p], 1 - chance(0.1), chance(0.05))
            gold[p in 1..n where on[p]] += normal(5, 1)
            let average_gold = mean(p in 1..n where on[p], gold[p])
            gold[p in 1..n where on[p] and gold[p] > average_gold] -= 0.1 * average_gold
        }""",
    "a loop that pays into a shared pot": """
        state gold[p in 1..n] = p
        state pot = 0
        update {
            repeat p in 1..n {
                let tax = floor(gold[p] * random() / 4)
                if tax > 3 { gold[p] -= tax; pot += tax } else { gold[p] += 1 }
            }
            let share = floor(pot / n)
            gold[p in 1..n] += share
            pot -= n * share
        }""",
    "the best offer": """
        state gold[p in 1..n] = mod(p * 37, 101)
        update {
            let poorest = argmin(p in 1..n, gold[p])
            let richest = argmax(p in 1..n, gold[p])
            gold[poorest] += gold[richest] / 2
            gold[richest] /= 2
            gold[7] += 1
        }""",
    "jumps and a part of the range": """
        state gold[p in 1..n] = 10
        var resets = 0
        update { gold[p in 5..n] += p / n }
        every 4 { gold[p in 1..n where p > 600] *= 0.9 }
        when max(p in 1..n, gold[p]) > 13 { gold[p in 1..n] -= 2; resets += 1 }""",
    "types that wrap, round and are wide": """
        state gold[p in 1..n] = p as int32
        state seed[p in 1..n] = p as uint64 wrapping
        state mood[p in 1..n] = 0 as float32
        update {
            seed[p in 1..n] = seed[p] * 6364136223846793005 + 1442695040888963407
            mood[p in 1..n] += 0.1 * gold[p]
            gold[p in 1..n] += gold[p] / 7 + mod(seed[p], 5) + floor(mood[p] / 100)
        }""",
    "clamps, a delay and a smooth": """
        state gold[p in 1..n] = p / 10 in [0, 90] clamped
        let seen = smooth(mean(p in 1..n, gold[p]), 3)
        let late = delay(max(p in 1..n, gold[p]), 2)
        update { gold[p in 1..n] += 0.2 * (gold[p] - seen) + late / 100 }""",
    "two goods each, and a kind": """
        set goods = [ore, fish]
        param price[g in goods] = [2, 3]
        state stock[p in 1..n, g in goods] = 1
        state gold[p in 1..n] = 0
        let whale[p in 1..n] = mod(p, 100) == 0
        update {
            stock[p in 1..n, g in goods] += if(whale[p], 5, 1) * random()
            gold[p in 1..n] += sum(g in goods, stock[p, g] * price[g])
        }""",
    "kinds that are drawn, and change": """
        set kinds = [casual, regular, whale]
        param share[k in kinds] = [0.7, 0.25, 0.05]
        param income[k in kinds] = [1, 5, 90]
        var kind[p in 1..n] = pick(share)
        state gold[p in 1..n] = 0
        update {
            gold[p in 1..n] += income[kind[p]]
            kind[p in 1..n where kind[p] == casual and chance(0.1)] = regular
        }""",
    "rates": """
        state gold[p in 1..n] = p
        state bank = 5
        gold[p in 1..n]' = bank / 100 - 0.1 * gold[p] + sin(t)
        bank' = 0.01 * mean(p in 1..n, gold[p]) - 0.2 * bank
        step euler 0.5""",
    "a stop": """
        state gold[p in 1..n] = p
        update {
            gold[p in 1..n] *= 1.1
            repeat p in 1..n { if gold[p] > 2000 { stop } }
        }""",
}


class Crowds(unittest.TestCase):
    def test_a_crowd_does_what_its_members_would_one_by_one(self):
        shown = ["--as-shipped", "--every", "1", "--show", "gold[1], gold[7], gold[650], gold[n],"
                 "sum(p in 1..n, gold[p] * p), count(p in 1..n, gold[p] > 12)"]
        for name, rules in TWINS.items():
            with self.subTest(name):
                model = f"const n = {2600 if name == 'rates' else 1030}\n{rules}\nuntil 12{GOAL}"
                self.assertNotIn("gold[1]", answer(model, "simulate")["final"]["state"])
                together, apart = rows(model, *shown), rows(model, *shown, "--each-member")
                self.assertEqual(len(together), len(apart))
                for a, b in zip(sum(together, []), sum(apart, [])):
                    self.assertAlmostEqual(a, b, delta=1e-11 * abs(b))

    def test_numbers_of_all_with_ties_and_masks(self):
        for n, top in (1001, 7), (4100, 1000003), (20000, 3), (70001, 1000003):
            x = [p * 7919 % top - 1 for p in range(1, n + 1)]
            for where, places in ("", range(n)), (" where mod(p, 3) > 0", [
                    p for p in range(n) if (p + 1) % 3]):
                kept = [x[p] for p in places]
                wanted = {
                    "sum(@)": sum(kept), "count(@ > 1)": sum(value > 1 for value in kept),
                    "mean(@)": statistics.mean(kept), "median(@)": statistics.median(kept),
                    "min(@)": min(kept), "max(@)": max(kept),
                    "gini(@ + 1)": gini([value + 1 for value in kept]),
                    "argmin(@)": 1 + min(places, key=x.__getitem__),
                    "argmax(@)": 1 + max(places, key=x.__getitem__),
                    **{f"quantile(@, {q})": quantile(kept, q) for q in (0, 0.07, 0.3, 0.999, 1)}}
                shown = ",".join(wanted).replace("@", f"p in 1..{n}{where}, x[p]")
                row = rows(f"state x[p in 1..{n}] = mod(p * 7919, {top}) - 1\n"
                           f"update {{ x[p in 1..{n}] += 1 }}\nuntil 1{GOAL}", "--show", shown)[0]
                for (text, value), found in zip(wanted.items(), row[1:]):
                    self.assertAlmostEqual(found, value, delta=1e-12 * abs(value),
                                           msg=(text, n, where))

    def test_large_arrays_are_summarised(self):
        wanted = {"mean": 1001.5, "p5": 101, "p50": 1001, "p95": 1901}
        model = "state x[p in 1..2000] = p\nupdate { x[p in 1..2000] += 1 }\nuntil 1" + GOAL
        for flags in [], ["--each-member"]:
            self.assertEqual(answer(model, "simulate", *flags)["final"]["state"]["x"], wanted)
            self.assertIn("x (mean 1002, p5 101, p50 1001, p95 1901)",
                          run(model, "simulate", "--text", *flags).stdout)

    def test_each_members_extremes_are_seen(self):
        found = answer("state x[p in 1..5000] = p in [0, 9000]\nuntil 30\n"
                       "update { x[p in 1..5000] += if(p == 17, -1, 1) }" + GOAL, "check")
        self.assertAlmostEqual(found["lowest"]["x"]["mean"], 2500.5 - 30 / 5000)
        self.assertEqual(found["highest"]["x"]["p95"], 4780)
        self.assertIn("reaches -13", found["warnings"][0])

    def test_a_pot_that_is_shared_out_settles(self):
        found = answer("""const n = 40000
            state gold[p in 1..n] = 100 + p / 100
            state pot = 0
            update {
                repeat p in 1..n { pot += 0.02 * gold[p]; gold[p] *= 0.98 }
                let pay = pot / n
                gold[p in 1..n] += pay
                pot -= pay * n
            }
            until 200""", "check")
        self.assertTrue(found["pass"])
        self.assertAlmostEqual(found["rest"]["gold"]["p5"], 300.005, 5)

    def test_fates(self):
        for start, rule, fate, verdict in [
                ("0", "x[p] += p / n - 0.1 * x[p] + 0.01 * m", "settles", 0),
                ("0", "x[p] += 0.2 * x[p] * (1 - x[p])", "settles", 1),
                ("p", "x[p] *= 10", "runaway", 1),
                ("p", "x[p] += 1", "undecided", 3),
                ("random()", "x[p] = (x[p] + m) / 2", "settles", 0)]:
            done = run(f"const n = 30000\nstate x[p in 1..n] = {start}\nuntil 10\nupdate {{\n"
                       f"let m = mean(p in 1..n, x[p])\nrepeat p in 1..n {{ {rule} }}\n}}",
                       "check", "--json", "--no-remedies", *["--runs", "2"] * ("(" in start))
            self.assertEqual((json.loads(done.stdout)["fate"], done.returncode), (fate, verdict),
                             rule)

    def test_a_step_is_too_long_if_it_is_for_one_member(self):
        model = ("const n = 30000\nparam fastest = 1\nstate x[p in 1..n] = 1\nstep euler 0.1\n"
                 "x[p in 1..n]' = 0.5 - if(p == 77, fastest, 1) * x[p]\nuntil 5" + GOAL)
        for fastest, verdict in (19, 0), (21, 1):
            self.assertEqual(run(model, "check", "--no-remedies", "--set",
                                 f"fastest={fastest}").returncode, verdict)

    def test_one_member_breaks_its_type(self):
        model = "state x[p in 1..5000] = {} as int16\nupdate {{ x[p in 1..5000] += {} }}\nuntil 20"
        for start, gain, breaks in [("p", "p", [("overflow", 6)]),
                                    ("7 * p", "1", [("overflow", 0)]),
                                    ("p", "x[p] / 100", [("stall", 11)]), ("p", "1", [])]:
            found = answer(model.format(start, gain) + GOAL, "check", "--no-remedies")
            self.assertEqual([(b["kind"], round(b["at"])) for b in found["breaks"]
                              if b["at"] <= 20][:1], breaks)
            self.assertEqual(found["pass"], not breaks)

    def test_a_fault_names_the_member(self):
        for rule in ["x[p in 1..9000] = sqrt(8000 - x[p])",
                     "y = mean(p in 1..9000, sqrt(8000 - x[p]))"]:
            done = run(f"state x[p in 1..9000] = p\nstate y = 0\nupdate {{\n{rule}\nx[1] += y\n"
                       f"y += 1 }}\nuntil 3{GOAL}", "simulate")
            self.assertRegex(done.stderr, r":4:.*for member 8001, sqrt\(-1\) is not a number")

    def test_a_margin_is_where_the_poorest_fall_short(self):
        found = answer("""param wage = 10 in [1, 20]
            state gold[p in 1..5000] = 0
            update { gold[p in 1..5000] += wage * p / 5000 }
            until 10
            require final(quantile(p in 1..5000, gold[p], 0.1)) > 4""", "margins")
        self.assertAlmostEqual(found["margins"]["wage"]["goals"]["low"], 4, 2)

    def test_columns_over_many_runs(self):
        for n in 3, 3000:
            spread = answer(f"state x[p in 1..{n}] = 0\nupdate {{ x[p in 1..{n}] += chance(0.25) }}"
                            f"\nuntil 8{GOAL}", "simulate", "--runs", "400", "--show",
                            f"sum(p in 1..{n}, x[p]) + t")["spread"]
            band, = spread.values()
            sd = math.sqrt(8 * n * 0.25 * 0.75)
            self.assertAlmostEqual(band["mean"], 2 * n + 8, delta=4 * sd / 20)
            self.assertAlmostEqual(band["sd"] / sd, 1, delta=0.15)

    def test_what_a_crowd_cannot_do_is_named(self):
        for rule, words in [
                ("x[p in 2..n] = x[p - 1]", "only its own place"),
                ("x[p in 1..n] -= mean(q in 1..n, x[q])", "while it changes"),
                ("repeat p in 1..n { x[p] += y; y += 1 }", "can only add")]:
            done = run(f"const n = 900000\nstate x[p in 1..n] = p\nstate y = 0\n"
                       f"update {{ {rule}; y += 1 }}\nuntil 3", "check")
            self.assertEqual(done.returncode, 2)
            self.assertRegex(done.stderr, f":4:.*{words}")


if __name__ == "__main__":
    POISE = sys.argv.pop(1)
    unittest.main()
