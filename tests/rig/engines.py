#!/usr/bin/env python3
"""A studio's own engine, and engines that misbehave:  engines.py POISE TOY_ENGINE"""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

POISE, TOY = (Path(name).resolve() for name in sys.argv[1:3])
ROD = """name,parent,joint,x0,y0,z0,x1,y1,z1,radius,mass,stiffness,damping,lower,upper,swing,twist
a,,free,0,0,0,1,0,0,0.1,1,0,0,,,,
b,a,{},1,0,0,2,0,0,0.1,1,0,0,{}
"""


def check(toy, *flags, joint=("x", "-10,40,,")):
    with tempfile.TemporaryDirectory() as folder:
        rig = Path(folder) / "rod.csv"
        rig.write_text(ROD.format(*joint))
        patience = {"POISE_PATIENCE": "2"} if toy == "hang" else {}
        done = subprocess.run(
            [POISE, "check", rig, "--engine", "toy", "--json", "--no-remedies", *flags],
            env=os.environ | {"TOY": toy, "POISE_ENGINES": str(TOY.parent)} | patience,
            capture_output=True)
    return done.returncode, json.loads(done.stdout)


class Engines(unittest.TestCase):
    def test_a_start_is_whole_and_inside_its_limits(self):
        for joint in ("x", "-10,40,,"), ("y", "20,90,,"), ("ball", ",,30,5"):
            status, found = check("", joint=joint)
            self.assertEqual((status, found["trials"]["version"]), (0, "Toy 1"))
            for kind in "drop", "hit", "hang":
                self.assertLess(found["trials"][kind]["worst"]["gap"], 1e-12)
                self.assertLess(found["trials"][kind]["worst"]["past_limit"], 1e-6)

    def test_a_rest_outside_the_limits_is_named(self):
        causes = check("", joint=("y", "20,90,,"))[1]["trials"]["causes"]
        self.assertIn("b starts 20° outside", causes[0])

    def test_a_gap_is_measured(self):
        status, found = check("gap")
        self.assertEqual((status, found["culprit"], found["causes"]["trials"]), (1, "b", "gap"))
        self.assertAlmostEqual(found["trials"]["drop"]["gap"], 0.03)
        self.assertEqual(check("gap", "--max-gap", "0.031")[0], 0)

    def test_only_an_angle_that_lasts_counts(self):
        for joint, past in (("x", "-10,40,,"), 60), (("ball", ",,30,5"), 95):
            status, found = check("bend", joint=joint)
            self.assertEqual((status, found["causes"]["trials"]), (1, "past_limit"))
            self.assertAlmostEqual(found["trials"]["hit"]["past_limit"], past)
        self.assertEqual(check("flick")[0], 0)

    def test_a_broken_engine_fails_the_trial(self):
        for toy, words in (("crash", "toy.c:7"), ("hang", "2 s"), ("refuse", "would not take"),
                           ("nan", "")):
            status, found = check(toy, "--trials", "4")
            self.assertEqual((status, found["trials"]["drop"]["exploded"]), (1, 1))
            self.assertIn(words, found["trials"]["drop"]["worst"]["trouble"] or "")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
