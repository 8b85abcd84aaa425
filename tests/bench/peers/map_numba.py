"""A stability map as a user of numba writes it: scalar Newton by hand, then Routh-Hurwitz.

Usage: map_numba.py MODEL A_LOW A_HIGH A_COUNT B_LOW B_HIGH B_COUNT
The time that it prints leaves out Python's start and the compilation.
"""

import json
import sys
import time

from numba import njit  # type: ignore

MOST_ITERATIONS = 50
RESIDUAL_TOLERANCE = 1e-10
REPEATS = 3

Axis = tuple[float, float, int]


def plankton(rooms: Axis, deaths: Axis) -> tuple[int, int]:
    stable = unstable = 0
    first = (0.43, 0.92)
    spacing = (deaths[1] - deaths[0]) / (deaths[2] - 1)
    for i in range(rooms[2]):
        crowding = 1 / (rooms[0] + (rooms[1] - rooms[0]) * i / (rooms[2] - 1))
        x, y = first
        for k in range(deaths[2]):
            death = deaths[0] + spacing * k
            for _ in range(MOST_ITERATIONS):
                share = 1 / (0.6 + x)
                appetite, slope = 0.4 * x * share, 0.24 * share * share * y
                a, b, c, d = 0.5 - x * crowding - slope, -appetite, 0.6 * slope, 0.6 * appetite
                d -= death
                f, g = 0.5 * x * (1 - x * crowding) - appetite * y, d * y
                determinant = a * d - b * c
                if abs(f) + abs(g) < RESIDUAL_TOLERANCE:
                    if a + d < 0 and determinant > 0:
                        stable += 1
                    else:
                        unstable += 1
                    break
                x -= (d * f - b * g) / determinant
                y -= (a * g - c * f) / determinant
            if k == 0:
                first = (x, y)
    return stable, unstable


def food_chain(handlings: Axis, deaths: Axis) -> tuple[int, int]:
    stable = unstable = 0
    first = (0.85, 0.068, 14.5)
    spacing = (deaths[1] - deaths[0]) / (deaths[2] - 1)
    for i in range(handlings[2]):
        handling = handlings[0] + (handlings[1] - handlings[0]) * i / (handlings[2] - 1)
        x, y, z = first
        for k in range(deaths[2]):
            death = deaths[0] + spacing * k
            for _ in range(MOST_ITERATIONS):
                p, q = 1 / (1 + handling * x), 1 / (1 + 2 * y)
                grazing, hunting = 5 * x * p, 0.1 * y * q
                # The Jacobian is tridiagonal.
                j21, j32 = 5 * p * p * y, 0.1 * q * q * z
                j11, j22, j33 = 1 - 2 * x - j21, grazing - j32 - 0.4, hunting - death
                j12, j23 = -grazing, -hunting
                f, g, h = x * (1 - x) - grazing * y, (grazing - 0.4) * y - hunting * z, j33 * z
                upper, lower = j11 * j22 - j12 * j21, j22 * j33 - j23 * j32
                determinant = j11 * lower - j12 * j21 * j33
                if abs(f) + abs(g) + abs(h) < RESIDUAL_TOLERANCE:
                    trace, minors = j11 + j22 + j33, upper + lower + j11 * j33
                    if trace < 0 and determinant < 0 and trace * minors < determinant:
                        stable += 1
                    else:
                        unstable += 1
                    break
                inverse = 1 / determinant
                x -= (lower * f - j12 * j33 * g + j12 * j23 * h) * inverse
                y -= (j11 * j33 * g - j21 * j33 * f - j11 * j23 * h) * inverse
                z -= (j21 * j32 * f - j11 * j32 * g + upper * h) * inverse
            if k == 0:
                first = (x, y, z)
    return stable, unstable


def main(name: str, *numbers: str) -> None:
    axes = [(float(numbers[k]), float(numbers[k + 1]), int(numbers[k + 2])) for k in (0, 3)]
    model = {"plankton": plankton, "food-chain": food_chain}[name]
    compiled = njit(model, fastmath=True, error_model="numpy")
    times = []
    for _ in range(1 + REPEATS):
        start = time.perf_counter()
        stable, unstable = compiled(*axes)
        times.append(time.perf_counter() - start)
    print(json.dumps({"counts": {"stable": stable, "unstable": unstable}, "seconds": min(times)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
