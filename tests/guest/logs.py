#!/usr/bin/env python3
"""Logs of a game that Python plays, folders and JUnit:  logs.py POISE"""

import json
import math
import random
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

POISE = Path(sys.argv[1]).resolve()
SPRING = "state x = 1\nstate v = 0\nx' = v\nv' = -90 * x - 3 * v\nstep semi_implicit 1/60"


def spring(lengths, patched_from=math.inf):
    t, x, v = 0, 1, 0
    yield t, x, v
    for frame, dt in enumerate(lengths):
        v += dt * (-(99 if frame >= patched_from else 90) * x - 3 * v)
        t, x = t + dt, x + dt * v
        yield t, x, v


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def poise(self, files, *words):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)
        return json.loads(subprocess.run([POISE, *words, "--json"], cwd=self.folder,
                                         stdout=subprocess.PIPE).stdout)

    def parts(self, model, head, rows, form="{:.4f}", *words):
        log = "\n".join([head, *(",".join("" if v is None else form.format(v) for v in row)
                                 for row in rows)])
        return self.poise({"m.poise": model, "log.csv": log}, "compare", "m.poise", "--against",
                          "log.csv", *words)["parts"]


class Logs(Case):
    def test_rounding_is_allowed_and_a_patch_is_found(self):
        dice = random.Random(1)
        for lengths in [1 / 60] * 60, [dice.uniform(0.008, 0.04) for _ in range(60)]:
            for form in "{:.5f}", "{:.6g}", "{!r}":
                self.assertIsNone(self.parts(SPRING, "t,x,v", spring(lengths), form))
                parts = self.parts(SPRING, "t,x,v", spring(lengths, 20), form)
                self.assertAlmostEqual(parts["t"], sum(lengths[:21]), 4)

    def test_gaps_and_missing_columns(self):
        for patched, expected in (math.inf, None), (20, "x"):
            rows = list(spring([1 / 60] * 60, patched))
            holed = [(t, x, v if k % 4 else None) for k, (t, x, v) in enumerate(rows) if k % 7 < 4]
            for head, some in ("t,x,v", holed), ("t,x", [row[:2] for row in rows[3::2]]):
                parts = self.parts(SPRING, head, some, "{:.6f}")
                self.assertEqual(parts and parts["name"], expected)

    def test_a_tolerance_replaces_the_rounding(self):
        rows = list(spring([1 / 60] * 60, 20))
        self.assertIsNone(self.parts(SPRING, "t,x,v", rows, "{:.5f}", "--tolerance", "0.2"))

    def test_rates_with_no_step(self):
        rows = [(t, 5 * math.exp(-0.3 * t)) for t in (0, 0.7, 1.15, 4, 9.5)]
        self.assertIsNone(self.parts("state x = 5\nx' = -0.3 * x", "t,x", rows))
        self.assertEqual(self.parts("state x = 5\nx' = -0.31 * x", "t,x", rows)["t"], 0.7)

    def test_integers_have_no_rounding_and_timers_go_on(self):
        model = "state g = 0 as int32\nupdate { g += 7 }\nevery 5 { g = div(g, 2) }"
        rows, gold = [(0, 0)], 0
        for day in range(1, 30):
            gold = (gold + 7) // (1 if day % 5 else 2)
            rows.append((day, gold))
        self.assertIsNone(self.parts(model, "t,g", rows, "{}"))
        rows[12] = 12, rows[12][1] + 1
        self.assertEqual(self.parts(model, "t,g", rows, "{}")["t"], 12)

    def test_dice_are_held_to_their_range(self):
        model, dice = "state g = 0\nupdate { g += randint(1, 6) }", random.Random(2)
        rolls = [dice.randint(1, 6) for _ in range(30)]
        self.assertIsNone(self.parts(model, "t,g", [(t, sum(rolls[:t])) for t in range(30)], "{}"))
        rolls[9] = 12
        self.assertEqual(self.parts(
            model, "t,g", [(t, sum(rolls[:t])) for t in range(30)], "{}")["t"], 10)


class Folders(Case):
    def test_every_model_and_none_of_their_parts(self):
        found = self.poise({
            "d/a.poise": 'include "parts/tax.poise"\nstate x = 0\nx\' = 1 - tax * x\n'
                         "require final(x) < 1\nrequire final(x) > 1",
            "d/parts/tax.poise": "param tax = 0.1", "d/notes.csv": "a,b\n1,2",
            "d/junit.xml": "<a/>",
            "d/deep/b & c.poise": "state x = 1\nx' = -x", "d/broken.poise": "state x =",
            "d/arm.csv": (Path(__file__).parents[1] / "cli/rigs/arm.csv").read_text(),
        }, "check", "d", "--junit", "out.xml")
        names = ["d/a.poise", "d/arm.csv", "d/broken.poise", "d/deep/b & c.poise"]
        self.assertEqual([result["file"] for result in found["results"]], names)
        suites = ElementTree.parse(self.folder / "out.xml").getroot()
        self.assertEqual([suite.get("name") for suite in suites], names)
        self.assertEqual([(case.get("name"), len(case)) for case in suites[0]],
                         [("final(x) < 1", 1), ("final(x) > 1", 0), ("the whole check", 1)])
        self.assertIn("line 1", suites[2].find("testcase/error").get("message"))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
