"""Usage: players.py market|churn COUNT. The mean gold after 365 days, and how long that took."""

import json
import sys
import time

import numba
import numpy


def market(n: int) -> float:
    gold = numpy.zeros(n)
    for _ in range(365):
        price = 0.05 * gold.mean()
        for p in range(n):
            gold[p] += 10 + 1000 * ((p + 1) / n) ** 8 - min(gold[p], price) - 0.02 * gold[p]
    return float(gold.mean())


def churn(n: int) -> float:
    gold, active = numpy.zeros(n), numpy.ones(n)
    for _ in range(365):
        for p in range(n):
            if active[p]:
                gold[p] += numpy.random.randint(0, 21)
            active[p] = numpy.random.random() < (0.95 if active[p] else 0.05)
    return float(gold.mean())


def main() -> None:
    run = numba.njit({"market": market, "churn": churn}[sys.argv[1]])
    run(1)
    start = time.perf_counter()
    mean = run(int(sys.argv[2]))
    print(json.dumps({"mean": mean, "seconds": time.perf_counter() - start}))


if __name__ == "__main__":
    main()
