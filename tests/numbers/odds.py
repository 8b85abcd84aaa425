#!/usr/bin/env python3
"""Exact odds, against closed forms and against sampling:  odds.py PATH/TO/poise [MODELS]"""
import json
import math
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

RUIN = """state purse = 30
update { purse += if(chance(0.48), 1, -1); if purse == 0 or purse == 400 { stop } }
"""
ODDS_OF_RUIN = 0.52 / 0.48
WINS = (1 - ODDS_OF_RUIN ** 30) / (1 - ODDS_OF_RUIN ** 400)
STREAK = "state run = 0\nupdate { run = if(chance(0.25), run + 1, 0) }\n"
WAIT = "state got = 0\nupdate { got += chance(0.01) }\n"
DICE = "state sum = 0\nupdate { sum += randint(1, 6) }\nuntil 3\n"
KNOWN = [
    (RUIN, "odds(final(purse) == 400)", WINS),
    (RUIN, "average(first(purse == 0 or purse == 400))", (30 - 400 * WINS) / 0.04),
    (RUIN, "odds(highest(purse) >= 40)", (1 - ODDS_OF_RUIN ** 30) / (1 - ODDS_OF_RUIN ** 40)),
    (STREAK, "average(first(run >= 19))", (4 ** 19 - 1) / 0.75),
    (STREAK + "until 19\n", "odds(ever(run >= 19))", 0.25 ** 19),
    (WAIT, "percentile(first(got > 0), 99)", math.ceil(math.log(0.01) / math.log(0.99))),
    (WAIT, "odds(first(got > 0) <= 50)", 1 - 0.99 ** 50),
    (DICE, "odds(final(sum) == 10)", 27 / 216),
    (DICE, "percentile(final(sum), 50)", 10),
    (DICE, "average(mean(sum))", 7),
    ("state n = 0\nupdate { n += poisson(0.5) }\nuntil 8\n", "odds(final(n) == 0)", math.exp(-4)),
    ("state n = 40\nupdate { n = binomial(n, 0.9) }\nuntil 9\n", "average(final(n))",
     40 * 0.9 ** 9),
    ("state n = 250 as uint8 wrapping\nupdate { n += int32(random(0, 4)) }\nuntil 2\n",
     "odds(final(n) == 0)", 1 / 16),
    ("state x = 0\nvar n = 0\nx' = 1\nstep euler 0.5\nevery 2 { n += chance(0.5) }\nuntil 6\n",
     "odds(final(n) == 3)", 1 / 8),
]
DRAWS = [
    "chance(0.3)",
    "randint(-1, 2)",
    "poisson(0.7)",
    "binomial(3, 0.4)",
    "round(random(-1, 2))",
    "if(random() < 0.1 + 0.05 * a, 2, -1)",
    "(pick(w) - 2)"]
EXTRAS = ["", "when a >= 6 { a = randint(0, 2); b += 1 }", "every 3 { b = max(0, b - 1) }",
          "when b > 7 { stop }"]
GOALS = ["odds(ever(a >= 5))", "average(final(a + b))", "odds(lowest(a) > 0 and final(b) < 4)",
         "average(highest(b))", "odds(first(a > 3) < 5 or first(b > 2) > 6)",
         "percentile(final(b), 71)", "average(mean(a))", "odds(ever(a > t / 2 + 2))"]


def goal_of(poise, path, text, goal, *flags):
    path.write_text(f"{text}require {goal} > -1\n")
    done = subprocess.run([poise, "check", path, "--json", *flags], capture_output=True, text=True)
    return json.loads(
        done.stdout)["requirements"][0] if done.stdout else sys.exit(
        text + done.stderr)


def main():
    poise, count = sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 40
    dice, faults = random.Random(int(os.environ.get("POISE_TEST_SEED", 0))), []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "m.poise"
        for text, goal, wanted in KNOWN:
            got = goal_of(poise, path, text, goal)
            if not got["exact"] or not math.isclose(got["value"], wanted, rel_tol=1e-10):
                faults.append(f"{text}wanted {wanted}, got {got}")
        for number in range(count):
            text = (
                f"const w[i in 1..3] = [5, 1, 3]\nstate a = randint(1, 3)\nstate b = 0\nupdate {{\n"
                f"a = clamp(a + {dice.choice(DRAWS)}, 0, 8)\n"
                f"if a > 2 {{ b = clamp(b + {dice.choice(DRAWS)}, 0, 9) }}\n}}\n"
                f"{dice.choice(EXTRAS)}\nuntil {dice.randint(3, 12)}\n")
            goal = GOALS[number % len(GOALS)]
            exact = goal_of(poise, path, text, goal)
            sampled = goal_of(poise, path, text, goal, "--runs", "100000")
            if (not exact["exact"] or sampled["exact"]
                    or not sampled["low"] - 1e-9 <= exact["value"] <= sampled["high"] + 1e-9):
                faults.append(f"{text}{exact}\n{sampled}")
        if goal_of(
            poise,
            path,
            "state x = 0\nupdate { x += random() }\nuntil 3\n",
                "average(final(x))")["exact"]:
            faults.append("a sum of uniform draws is called exact")
    print(*faults, f"{len(KNOWN) + count} goals, {len(faults)} faults", sep="\n")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
