"""Usage: herd.py RUNS. How often a small herd dies out, and how long that took."""

import json
import sys
import time

import numba
import numpy


def one_by_one(runs: int) -> float:
    lost = 0
    for _ in range(runs):
        herd = 6
        for _ in range(100):
            herd += (numpy.random.poisson(0.3 * herd * max(0.0, 1 - herd / 16))
                     - numpy.random.binomial(herd, 0.15))
        lost += herd < 1
    return lost / runs


def main() -> None:
    run = numba.njit(one_by_one)
    run(1)
    start = time.perf_counter()
    odds = run(int(sys.argv[1]))
    print(json.dumps({"odds": odds, "seconds": time.perf_counter() - start}))


if __name__ == "__main__":
    main()
