"""Usage: pity.py RUNS. The mean number of pulls to a first win, and how long that took."""

import json
import sys
import time

import numba
import numpy


def pulls(runs: int) -> float:
    firsts = numpy.zeros(runs)
    for run in range(runs):
        misses = 0
        for pull in range(1, 101):
            if numpy.random.random() < min(1.0, 0.006 + 0.06 * max(0, misses - 72)):
                firsts[run] = firsts[run] or pull
                misses = 0
            else:
                misses += 1
    return float(firsts.mean())


def main() -> None:
    run = numba.njit(pulls)
    run(1)
    start = time.perf_counter()
    mean = run(int(sys.argv[1]))
    print(json.dumps({"mean": mean, "seconds": time.perf_counter() - start}))


if __name__ == "__main__":
    main()
