"""Usage: recorded.py POISE. Holds verdicts against runs of the real engines.

Each row of recorded.json is a run in Jolt 5.5, Box2D 3, PhysX 5.6 or Bullet 3.24, as docs/rigs.md
describes it. `energy` is what was left of a kick at the end, as a multiple of it.
"""
import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path

HOME = Path(__file__).resolve().parent
HUMANOID = list(csv.DictReader((HOME.parents[1] / "models/ragdoll/humanoid.csv").open()))


def chain(row):
    last = row["links"] - 1
    bones = [dict.fromkeys(HUMANOID[0], 0) | {
        "name": f"link {k}", "parent": f"link {k - 1}" if k else "", "joint": "y", "z0": -k / 4,
        "z1": -(k + 1) / 4, "radius": 0.04, "mass": row["tip"] if k == last else 1,
        "stiffness": row["k"], "damping": row["c"]} for k in range(last + 1)]
    return bones, f"link {last}"


def humanoid(row):
    bones = [bone | {"stiffness": float(bone["stiffness"]) * row["k"],
                     "damping": float(bone["damping"]) * row["c"],
                     "mass": row["tip"] if bone["name"] == "left hand" else bone["mass"]}
             for bone in HUMANOID]
    return bones, "left hand"


def agrees(poise, row, path):
    bones, tip = (chain if row["rig"] == "chain" else humanoid)(row)
    with path.open("w") as file:
        writer = csv.DictWriter(file, HUMANOID[0])
        writer.writeheader()
        writer.writerows(bones)
    engine, _, solver = row["engine"].partition("_")
    answer = json.loads(subprocess.run(
        [poise, "check", path, "--json", "--no-remedies", "--root", "fixed", "--gravity", "9.81",
         "--dt", f"1/{row['hz']}", "--iterations", str(row["iterations"]), "--engine", engine,
         *(["--solver", solver] if solver else [])], capture_output=True).stdout)
    if row["energy"] > 1:
        return answer["decided"] and not answer["pass"]
    found = {"drop": answer["bones"][tip]["drop"], "stretch": answer["stretch"]}
    return answer["pass"] and all(abs(value - row[key]) < 0.02 * abs(row[key]) + 2e-4
                                  for key, value in found.items())


def main(poise):
    with tempfile.TemporaryDirectory() as folder:
        return "\n".join(f"differs: {row}"
                         for row in json.loads((HOME / "recorded.json").read_text())
                         if not agrees(poise, row, Path(folder, "rig.csv"))) or 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
