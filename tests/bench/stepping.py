"""Fixed steps against compiled loops, and step limits against the eigenvalues that they need."""

import sys
from typing import Iterator

from budgets import peak_memory
from harness import (NUMERIC_LIBRARIES, PEERS, ROOT, Bench, Row, duration, faster, model,
                     require_close, speed)

DT = 2 ** -8  # Short enough that many runs end far apart, long before they settle.
TOLERANCE = 1e-9  # The two sides differ only in rounding.
MEADOW = ROOT / "tests/cli/models/meadow.poise"
EXPORT_MAIN = """
#include <stdio.h>
int main(void) {
    web_state s;
    web_params p = web_defaults();
    web_start(&s, &p);
    for (long i = 0; i < STEPS; i++)
        web_step(&s, &p);
    printf("%.17g %.17g %.17g\\n", s.plant, s.grazer, s.hunter);
}
"""


def food_chain(bench: Bench, steps: int, plant: str) -> str:
    text = model("food-chain").read_text().replace("plant = 0.75", f"plant = {plant}")
    (bench.scratch / "web.poise").write_text(f"{text}step rk4 {DT}\nuntil {steps * DT}\n")
    return "web.poise"


def one_run(bench: Bench) -> Iterator[Row]:
    steps = bench.size(100_000_000, 100_000)
    path = food_chain(bench, steps, "0.75")
    code = bench.once(bench.tool, "export", path, "--lang", "c").output
    (bench.scratch / "web.c").write_text(code + EXPORT_MAIN)
    bench.once("gcc", "-O2", "-ffp-contract=off", f"-DSTEPS={steps}", "web.c", "-o", "web", "-lm")
    ours, theirs = bench.poise("simulate", path, "--as-shipped"), bench.best("./web")
    require_close("the final state", list(ours.json()["final"]["state"].values()),
                  [float(word) for word in theirs.output.split()], 0)
    yield faster(f"one shipped run of {steps:,} RK4 steps", "its exported C, `gcc -O2`",
                 (speed(steps / ours.seconds, "steps"), speed(steps / theirs.seconds, "steps")),
                 theirs.seconds / ours.seconds, 0.95)


def many_runs(bench: Bench) -> Iterator[Row]:
    runs, steps = bench.size(10_000, 640), bench.size(10_000, 1_000)
    peer_runs = runs // 10
    path = food_chain(bench, steps, "random(0.7, 0.8)")
    ours = bench.poise("simulate", path, "--as-shipped", "--runs", runs)
    theirs = bench.best(bench.peer("rk4_loop"), peer_runs, steps, DT)
    hunters = ours.json()["spread"]["hunter"]
    require_close("the mean of the hunters", [hunters["mean"]], [float(theirs.output)],
                  5 * hunters["sd"] / hunters["mean"] / runs ** 0.5)
    our_rate, their_rate = runs * steps / ours.seconds, peer_runs * steps / theirs.seconds
    yield faster(f"`simulate --runs`, {runs:,} runs of {steps:,} RK4 steps",
                 f"a plain C loop, {peer_runs:,} runs",
                 (speed(our_rate, "steps"), speed(their_rate, "steps")), our_rate / their_rate, 3)


def timestep(bench: Bench) -> Iterator[Row]:
    masses = bench.size(500, 20)
    ours = bench.poise("timestep", model("lattice"), "--set", f"n={masses}")
    theirs = bench.best(bench.peer("lattice_dgeev", *NUMERIC_LIBRARIES), masses)
    require_close("Euler's limit", [ours.json()["limits"]["euler"]], [float(theirs.output)],
                  TOLERANCE)
    ratio = ours.seconds / theirs.seconds
    yield Row(f"`timestep`, {2 * masses:,} coupled states", "one `dgeev`, without vectors",
              duration(ours.seconds), duration(theirs.seconds), f"{ratio:.2f}x the time",
              "within 3x", ratio <= 3)


def grid(bench: Bench) -> Iterator[Row]:
    side, wide = bench.size(100, 20), bench.size(316, 30)
    peer = bench.best(sys.executable, PEERS / "grid_scipy.py", side).json()
    for command in "check", "timestep":
        small, large = (bench.poise(command, MEADOW, "--set", f"n={n}") for n in (side, wide))
        answer = small.json()
        require_close("the meadow", [answer["eigenvalues"][0][0] if command == "check"
                                     else answer["limits"]["euler"]],
                      [peer["rightmost" if command == "check" else "limit"]], 1e-6)
        yield faster(f"`{command}`, a {side} by {side} grid", "SciPy's `splu` and `eigs`",
                     (duration(small.seconds), duration(peer["seconds"])),
                     peer["seconds"] / small.seconds, 3,
                     "SciPy is given the Jacobian and a start beside the rest, and its time leaves "
                     "out start-up.")
        ratio = large.seconds / small.seconds
        yield Row(f"`{command}`, {wide} by {wide}", f"{side} by {side}", duration(large.seconds),
                  duration(small.seconds), f"{ratio:.1f}x the time", "within 12x", ratio <= 12)
    yield peak_memory(bench, f"`check`, {wide} by {wide}", "check", MEADOW, "--set", f"n={wide}",
                      most=400)
