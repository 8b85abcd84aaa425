#!/usr/bin/env python3
"""Trials against a plain Jolt program, and remedies against new checks:  trials.py POISE REPLAY"""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

POISE, REPLAY = sys.argv[1:3]
RIGS = Path(__file__).parents[1] / "cli" / "rigs"
BELL = RIGS / "bell.csv"


def poise(*words):
    return json.loads(subprocess.run(
        [POISE, *map(str, words), "--json"], capture_output=True).stdout)


def numbers_of(trial):
    yield from [len(trial["bodies"]), *trial["velocity"]]
    for body in trial["bodies"]:
        shape, start = body["shapes"][0], body["start"]
        yield from [body["parent"], shape["half"][0], shape["radius"], *shape["in_body"]["place"],
                    *shape["in_body"]["turn"], *start["place"], *start["turn"], body["mass"],
                    *body["inertia"], body["friction"], *body["impulse"]]
        if joint := body.get("joint"):
            first, second = joint["in_parent"], joint["in_body"]
            yield from [joint["turning"], *first["place"], *second["place"], *joint["low"],
                        *joint["high"], *first["turn"], *second["turn"]]


def flags_of(remedy):
    flags = [word for pair in remedy.get("no_collide", []) for word in ("--no-collide", pair)]
    value = remedy.get("value")
    return flags + {None: [], "hz": ["--dt", f"1/{value}"], "stabilise": ["--stabilise"],
                    "iterations": ["--iterations", value], "substeps": ["--substeps", value],
                    "least_mass": ["--least-mass", value]}[remedy.get("param")]


class Trials(unittest.TestCase):
    def test_plain_jolt_gets_the_same_figures(self):
        for name in "limp-humanoid", "limp-light-spine":
            found = poise("check", RIGS / f"{name}.csv", "--no-remedies")["trials"]
            for trial in found["drop"]["worst"], found["hit"]["worst"]:
                time, gap, held = map(float, subprocess.check_output(
                    REPLAY, input=" ".join(map(repr, numbers_of(trial))), text=True).split())
                self.assertAlmostEqual(time, trial["time"], 4)
                self.assertAlmostEqual(gap, trial["gap"], 5)
                self.assertAlmostEqual(held, trial["past_limit"], 1)

    def test_threads_change_nothing(self):
        one, many = (poise("check", BELL, "--no-remedies", "--threads", n) for n in (1, 3))
        del one["trials"]["engine_seconds"], many["trials"]["engine_seconds"]
        self.assertEqual(one, many)

    def test_each_remedy_passes_a_check(self):
        for rig, wanted in (BELL, "least_mass"), (RIGS / "clash.csv", None):
            found = poise("check", rig)
            self.assertFalse(found["pass"])
            self.assertIn(wanted, [remedy.get("param") for remedy in found["remedies"]])
            for remedy in found["remedies"]:
                self.assertTrue(poise("check", rig, *flags_of(remedy))["pass"], remedy)
                self.assertGreater(remedy["cost"], 0)

    def test_the_commands_agree_with_check(self):
        def passes(*flags):
            return poise("check", BELL, "--no-remedies", *flags)["pass"]

        masses = poise("margins", BELL)["margins"]["least_mass"]
        self.assertTrue(passes("--least-mass", masses["passing"][0]["low"]))
        self.assertFalse(passes("--least-mass", masses["failing"][0]["high"]))
        self.assertTrue(passes("--dt", poise("timestep", BELL)["step"]["limit"]))
        cells = poise("map", BELL, "hz=60:120:2", "least_mass=0.01:5:2")["counts"]
        self.assertEqual(cells["pass"], sum(passes("--dt", f"1/{hz}", "--least-mass", mass)
                                            for hz in (60, 120) for mass in (0.01, 5)))

    def test_tuned_masses_go_to_a_copy(self):
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder) / "copy.csv"
            mass = poise("tune", BELL, "-o", copy)["params"]["least_mass"]
            found = poise("check", copy)
            self.assertEqual((found["pass"], found["bones"]["link"]["mass"]), (True, mass))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
