#!/usr/bin/python3
"""Measures sound and broken ragdolls in each engine, for the table of bounds in docs/rigs.md.

Usage: bounds.py POISE [ENGINE...]
"""

import csv
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

RIGS = Path(__file__).parent.parent / "cli" / "rigs"
LENGTHS = "x0 y0 z0 x1 y1 z1 radius".split()


def rows_of(name):
    return list(csv.DictReader((RIGS / f"limp-{name}.csv").read_text().splitlines()))


def sound(size, seed):
    """The humanoid at that size, with each mass moved by up to a third."""
    dice = random.Random(seed)
    return [row | {key: float(row[key]) * size for key in LENGTHS}
            | {"mass": float(row["mass"]) * size ** 3 * dice.uniform(0.75, 1.33)}
            for row in rows_of("humanoid")]


def overlapping():
    return [row | {"radius": 0.14} if "thigh" in row["name"] else row
            for row in rows_of("humanoid")]


def measure(poise, engine, rows, seed):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "rig.csv"
        with path.open("w") as out:
            writer = csv.DictWriter(out, rows[0].keys())
            writer.writeheader()
            writer.writerows(rows)
        # MuJoCo has no drag of its own, and its rigs always have dampers.
        damping = ["--damping", "0.5"] if engine == "mujoco" else []
        trials = json.loads(subprocess.run(
            [poise, "check", path, "--engine", engine, "--seed", str(seed), "--trials", "32",
             "--no-remedies", "--json", *damping], capture_output=True).stdout)["trials"]
    sets = trials["drop"], trials["hit"]
    return (max(1000 * s["gap"] if s["gap"] is not None else 1000 for s in sets),
            max(s["past_limit"] for s in sets), sum(32 * s["exploded"] for s in sets))


def main():
    groups = {"sound": [sound(size, seed) for size in (0.7, 1, 1.3) for seed in (1, 2)],
              "light spine": [rows_of("light-spine")], "overlap": [overlapping()],
              "fingers": [rows_of("fingers")]}
    for engine in sys.argv[2:] or ["jolt", "bullet", "mujoco"]:
        for name, rigs in groups.items():
            gaps, angles, lost = zip(*(measure(sys.argv[1], engine, rows, seed)
                                       for seed, rows in enumerate(rigs)))
            print(f"{engine}, {name}: gap {min(gaps):.1f} to {max(gaps):.1f} mm, "
                  f"{min(angles):.0f} to {max(angles):.0f} degrees, "
                  f"{sum(lost):.0f} of {64 * len(rigs)} exploded", flush=True)


if __name__ == "__main__":
    main()
