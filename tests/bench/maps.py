"""`map` against GSL with LAPACK, numba, hand-vectorised C and itself on two threads."""

import sys
from dataclasses import dataclass, replace
from typing import Iterator

from harness import (NUMERIC_LIBRARIES, PEERS, Bench, Failure, Row, Run, duration, faster, model,
                     speed)

Axis = tuple[str, float, float]

# A peer calls every cell stable or unstable, even the few that lie on the boundary.
MARGINAL_SHARE = 1e-4


@dataclass(frozen=True)
class Grid:
    name: str
    description: str
    a: Axis
    b: Axis
    columns: int = 2000
    rows: int = 2000

    @property
    def cells(self) -> int:
        return self.columns * self.rows

    @property
    def work(self) -> str:
        return f"`map`, {self.description}, {self.columns}x{self.rows}"

    def sized(self, bench: Bench) -> "Grid":
        return replace(self, columns=100, rows=400) if bench.quick else self

    def for_poise(self) -> list[object]:
        return ["map", model(self.name), "{}={}:{}:{}".format(*self.a, self.columns),
                "{}={}:{}:{}".format(*self.b, self.rows)]

    def for_peer(self) -> list[object]:
        return [*self.a[1:], self.columns, *self.b[1:], self.rows]


PLANKTON = Grid("plankton", "2 states", ("room", 1.5, 4), ("death", 0.1, 0.15))
FOOD_CHAIN = Grid("food-chain", "3 states", ("handling", 1.8, 3), ("death", 0.006, 0.012))
SUPPLY_LINE = Grid("supply-line", "8 states", ("supply", 0.5, 4), ("spoilage", 0.02, 0.2), 250)
GRAZING = Grid("grazing", "`exp` and `pow`", ("room", 1.5, 6), ("death", 0.2, 0.3))


def require_same_counts(grid: Grid, ours: Run, theirs: Run) -> None:
    a, b = ours.json()["counts"], theirs.json()["counts"]
    marginal = a["neutral"] + a["undecided"]
    if (marginal > MARGINAL_SHARE * grid.cells or a["none"] or b.get("none")
            or any(not 0 <= b[kind] - a[kind] <= marginal for kind in ("stable", "unstable"))):
        raise Failure(f"cells of {grid.name}: Poise has {a}, the peer {b}")


def against_gsl(bench: Bench, grid: Grid, peer_columns: int, target: float) -> Row:
    grid = grid.sized(bench)
    # Only columns are dropped, so the peer's warm starts are as near as on the full grid.
    part = replace(grid, columns=min(grid.columns, peer_columns))
    ours = bench.poise(*grid.for_poise())
    theirs = bench.best(bench.peer("map_gsl", *NUMERIC_LIBRARIES), grid.name, *part.for_peer())
    require_same_counts(part, bench.once(bench.tool, *part.for_poise(), "--json"), theirs)
    our_rate, their_rate = grid.cells / ours.seconds, part.cells / theirs.seconds
    return faster(grid.work, f"C with `gsl_multiroot` and `dgeev`, {part.columns}x{part.rows}",
                  (speed(our_rate, "cells"), speed(their_rate, "cells")), our_rate / their_rate,
                  target, "The GSL peer has an exact Jacobian, warm starts and a reused workspace. "
                  "It does fewer columns; the counts are compared on its grid.")


def small(bench: Bench) -> Iterator[Row]:
    yield against_gsl(bench, PLANKTON, 250, 100)
    yield against_gsl(bench, FOOD_CHAIN, 100, 100)


def large(bench: Bench) -> Iterator[Row]:
    yield against_gsl(bench, SUPPLY_LINE, 20, 10)


def transcendental(bench: Bench) -> Iterator[Row]:
    yield against_gsl(bench, GRAZING, 250, 30)


def numba(bench: Bench) -> Iterator[Row]:
    for grid in PLANKTON.sized(bench), FOOD_CHAIN.sized(bench):
        ours = bench.poise(*grid.for_poise())
        theirs = bench.once(sys.executable, PEERS / "map_numba.py", grid.name, *grid.for_peer())
        require_same_counts(grid, ours, theirs)
        seconds = theirs.json()["seconds"]
        yield faster(grid.work, "numba, Jacobian and Routh-Hurwitz by hand",
                     (duration(ours.seconds), duration(seconds)), seconds / ours.seconds, 5,
                     "numba's time is its compiled loop alone, without start-up or compilation.")


def ceiling(bench: Bench) -> Iterator[Row]:
    grid = PLANKTON.sized(bench)
    ours = bench.poise(*grid.for_poise())
    theirs = bench.best(bench.peer("map_ceiling"), *grid.for_peer())
    require_same_counts(grid, ours, theirs)
    yield Row(grid.work, "the ceiling: vectorised by hand, no error bounds",
              duration(ours.seconds), duration(theirs.seconds),
              f"{ours.seconds / theirs.seconds:.2f}x the time", "within 1.3x",
              ours.seconds <= 1.3 * theirs.seconds)


def threads(bench: Bench) -> Iterator[Row]:
    grid = replace(PLANKTON, columns=4000, rows=4000).sized(bench)
    one, two = (bench.poise(*grid.for_poise(), threads=count) for count in (1, 2))
    if one.output != two.output:
        raise Failure("two threads give another map than one")
    yield faster(f"{grid.work}, two threads", "one thread",
                 (duration(two.seconds), duration(one.seconds)), one.seconds / two.seconds, 1.8)
