"""Fixed steps against a compiled loop, and `timestep` against the eigenvalues that it needs."""

from typing import Iterator

from harness import NUMERIC_LIBRARIES, Bench, Row, duration, faster, model, require_close, speed

DT = 0.005  # Short enough that the runs end far apart, long before they settle.
TOLERANCE = 1e-9  # The two sides differ only in rounding.


def rk4(bench: Bench) -> Iterator[Row]:
    runs, steps = bench.size(10_000, 640), bench.size(10_000, 1_000)
    peer_runs = runs // 10
    ours = bench.best(bench.driver("rk4_batch"), model("plankton").read_text(), runs, steps, DT)
    theirs = bench.best(bench.peer("rk4_loop"), peer_runs, steps, DT)
    a, b = ([float(word) for word in run.output.split()] for run in (ours, theirs))
    require_close("final states", a[:2 * peer_runs], b, TOLERANCE)
    our_rate, their_rate = runs * steps / ours.seconds, peer_runs * steps / theirs.seconds
    yield faster(f"{runs:,} runs of {steps:,} RK4 steps, the library's batched stepper",
                 f"a plain C loop, the first {peer_runs:,} runs",
                 (speed(our_rate, "steps"), speed(their_rate, "steps")), our_rate / their_rate, 5)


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
