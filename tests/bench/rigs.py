"""A verdict on a ragdoll, beside real Jolt stepping it."""

import csv
import os
from typing import Iterator

from budgets import peak_memory
from harness import PEERS, ROOT, Bench, Failure, Row, duration, require_close

HUMANOID = ROOT / "models/ragdoll/humanoid.csv"
IN_JOLT = "--engine", "jolt", "--root", "fixed", "--gravity", 9.81
# As conda-forge's library was built.
JOLT_FLAGS = ["-DNDEBUG", "-mavx2", "-mbmi", "-mpopcnt", "-mlzcnt", "-mf16c", "-fno-rtti",
              *(f"-DJPH_{name}" for name in (
                  "SHARED_LIBRARY", "CROSS_PLATFORM_DETERMINISTIC", "OBJECT_STREAM", "USE_AVX2",
                  "USE_AVX", "USE_SSE4_1", "USE_SSE4_2", "USE_LZCNT", "USE_TZCNT", "USE_F16C"))]


def jolt(bench: Bench) -> Iterator[Row]:
    home, program = ROOT / "build-jolt", bench.scratch / "rig"
    if not (home / "include").exists():
        raise Failure("real Jolt comes from conda-forge, which needs micromamba or conda")
    bench.once("c++", "-std=c++17", "-O2", *JOLT_FLAGS, PEERS / "rig_jolt.cpp", f"-I{home}/include",
               f"-L{home}/lib", f"-Wl,-rpath,{home}/lib", "-lJolt", "-o", program)
    bones = list(csv.reader(HUMANOID.read_text().splitlines()))[1:]
    places = {"": -1} | {bone[0]: place for place, bone in enumerate(bones)}
    given = "\n".join(" ".join([str(places[bone[1]]), bone[2].replace("free", "fixed"), *bone[3:]])
                      for bone in bones)
    seconds, drop = map(float, bench.best(program, given=given).output.split())
    run = bench.poise("check", HUMANOID, *IN_JOLT)
    require_close("the largest drop", [max(bone["drop"] for bone in run.json()["bones"].values())],
                  [drop], 0.02)
    ratio = run.seconds / seconds
    yield Row("a verdict on the humanoid in Jolt", "real Jolt's 1,800 steps alone",
              duration(run.seconds), duration(seconds), f"{ratio:.1f}x the time", "within 5x",
              ratio <= 5)


def trials(bench: Bench) -> Iterator[Row]:
    sound, broken = (ROOT / f"tests/cli/rigs/limp-{name}.csv"
                     for name in ("humanoid", "light-spine"))
    cores = os.cpu_count() or 1
    run = bench.poise("check", sound, threads=cores)
    yield Row("trials of a 15-bone humanoid in Jolt, all cores", "", duration(run.seconds), "", "",
              "under 2 s", run.seconds < 2)
    run = bench.poise("check", sound)
    own = run.json()["trials"]["engine_seconds"]
    yield Row("the same on one thread", "the time inside Jolt's steps", duration(run.seconds),
              duration(own), f"{run.seconds / own:.2f}x the time", "within 1.2x",
              run.seconds <= 1.2 * own)
    if not bench.quick:
        run = bench.poise("check", broken, threads=cores, statuses=[1])
        yield Row("remedies for a light spine, all cores", "", duration(run.seconds), "", "",
                  "under 20 s", run.seconds < 20)


def memory(bench: Bench) -> Iterator[Row]:
    count = bench.size(120, 12)
    rope = bench.scratch / "rope.csv"
    rope.write_text(HUMANOID.read_text().splitlines()[0] + "\n" + "".join(
        f"b{k},{f'b{k - 1}' if k else ''},ball,0,0,{-k / 10},0,0,{-(k + 1) / 10},0.03,1,1,0.1\n"
        for k in range(count)))
    yield peak_memory(bench, f"a rope of {count} balls in Jolt", "timestep", rope, *IN_JOLT,
                      most=200)
