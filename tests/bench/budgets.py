"""Work that has a budget of time or memory in place of a peer."""

import itertools
import math
import statistics
import subprocess
from dataclasses import replace
from pathlib import Path
from typing import Callable, Iterator

import numpy

from harness import ENVIRONMENT, ROOT, Bench, Failure, Row, duration, model, require_close
from maps import PLANKTON

CHECK_STATUSES = (0, 1, 3)  # Passed, failed and undecided are all answers.
LINEAR_GROWTH = 15  # For ten times the size, with room for the caches.


def species_rests(n: int) -> dict[tuple[int, ...], list[float]]:
    """The rest of each set of survivors that has one in range, by a linear solve."""
    rests: dict[tuple[int, ...], list[float]] = {(): []}
    for count in range(1, n + 1):
        for alive in itertools.combinations(range(1, n + 1), count):
            rivalry = [[1 if i == j else 0.05 + 0.03 * math.sin(i + 2 * j) for j in alive]
                       for i in alive]
            sizes = numpy.linalg.solve(rivalry, [1 + 0.01 * i for i in alive]).tolist()
            if all(0 < size <= 3 for size in sizes):
                rests[alive] = sizes
    return rests


def species(bench: Bench) -> Iterator[Row]:
    n = bench.size(12, 6)
    run = bench.poise("equilibria", model("species"), "--set", f"n={n}")
    answer, expected = run.json(), species_rests(n)
    found = set()
    for rest in answer["equilibria"]:
        sizes = {i: size for i, size in enumerate(rest["state"].values(), 1) if abs(size) > 1e-9}
        alive = tuple(sizes)
        if (alive in found or alive not in expected
                or not numpy.allclose(list(sizes.values()), expected[alive], 1e-9, 0)):
            raise Failure(f"a linear solve does not confirm the rest {rest['state']}")
        found.add(alive)
    if answer["complete"] and len(found) != len(expected):
        raise Failure(f"{len(found)} rests are called complete, but there are {len(expected)}")
    proof = "proved" if answer["complete"] else "not proved"
    yield Row(f"all equilibria of {n} competing species", "",
              f"{duration(run.seconds)}, {len(found):,} of {len(expected):,}, {proof}", "", "",
              "proved in under 2 s", answer["complete"] and run.seconds < 2)


def crowd(bench: Bench) -> Iterator[Row]:
    n = bench.size(100, 20)
    rests, check = (bench.poise(command, model("species"), "--set", f"n={n}")
                    for command in ("equilibria", "check"))
    ends = list(check.json()["rest"].values())
    if not any(numpy.allclose(list(rest["state"].values()), ends, 1e-6, 1e-9)
               for rest in rests.json()["equilibria"]):
        raise Failure("the rest at which the species settle is not listed")
    ratio = rests.seconds / check.seconds
    yield Row(f"`equilibria`, {n} densely coupled species", "one `check`", duration(rests.seconds),
              duration(check.seconds), f"{ratio:.1f}x the time", "under 20x", ratio < 20)


def check_time(bench: Bench, path: Path, *flags: str) -> float:
    seconds: list[float] = []
    while len(seconds) < 5 and sum(seconds) < 0.2:
        seconds.append(bench.once(bench.tool, "check", path, "--threads", 1, *flags,
                                  statuses=CHECK_STATUSES).seconds)
    return min(seconds)


def gallery(bench: Bench) -> Iterator[Row]:
    times, bare = {}, []
    for path in sorted((ROOT / "models").rglob("*.poise"))[::bench.size(1, 5)]:
        times[path.stem] = check_time(bench, path)
        bare.append(check_time(bench, path, "--no-rivals"))
    if not times:
        raise Failure("the gallery has no models")
    median, slowest = statistics.median(times.values()), max(times, key=times.__getitem__)
    work = f"`check` on {len(times)} gallery models"
    idle = bench.best("/bin/true").seconds
    yield Row(f"{work}, median", "`/bin/true`", duration(median), duration(idle),
              f"{median / idle:.1f}x the time", "under 10x", median < 10 * idle)
    yield Row(f"{work}, slowest ({slowest})", "the median", duration(times[slowest]),
              duration(median), f"{times[slowest] / median:.0f}x the time", "under 100x",
              times[slowest] < 100 * median)
    for name, ours, theirs in (("median", median, statistics.median(bare)),
                               ("all together", sum(times.values()), sum(bare))):
        yield Row(f"{work}, {name}", "`--no-rivals`", duration(ours), duration(theirs),
                  f"{ours / theirs:.2f}x the time", "within 1.5x", ours <= 1.5 * theirs)


def schedule(bench: Bench) -> Iterator[Row]:
    weekly = bench.scratch / "weekly.poise"
    weekly.write_text(model("shops").read_text()
                      + "every 7 { stock[i in 1..n] = lerp(stock[i], 50, 0.5) }\n")
    for step in "1", "1/24":
        runs = [bench.poise("margins", path, "--dt", step) for path in (weekly, model("shops"))]
        if any(len(run.json()["margins"]) != 3 for run in runs):
            raise Failure("a param of the shops has no margin")
        ratio = runs[0].seconds / runs[1].seconds
        yield Row(f"`margins`, 12 states, a weekly reset, steps of {step} day", "no reset",
                  duration(runs[0].seconds), duration(runs[1].seconds), f"{ratio:.1f}x the time",
                  "within 20x", ratio <= 20)


def peak_memory(bench: Bench, work: str, *arguments: object, most: int = 100) -> Row:
    command = bench.driver("peak_memory"), bench.tool, *arguments, "--threads", 1
    done = subprocess.run([str(word) for word in command], stdout=subprocess.DEVNULL,
                          stderr=subprocess.PIPE, text=True, env=ENVIRONMENT)
    if done.returncode:
        raise Failure(f"{work}: {done.stderr.strip()}")
    megabytes = int(done.stderr.split()[-1]) * 1024 / 1e6
    return Row(f"peak memory, {work}", "", f"{megabytes:.1f} MB", "", "", f"under {most} MB",
               megabytes < most)


def memory(bench: Bench) -> Iterator[Row]:
    counted = replace(PLANKTON, columns=10_000, rows=10_000).sized(bench)
    streamed = replace(counted, columns=bench.size(100, 10))
    steps = bench.size(1_000_000, 10_000)
    yield peak_memory(bench, f"`map` counting {counted.cells:,} cells", *counted.for_poise())
    yield peak_memory(bench, f"`map --csv` of {streamed.cells:,} cells", *streamed.for_poise(),
                      "--csv")
    yield peak_memory(bench, f"`simulate` of {20 * steps:,} steps", "simulate", model("plankton"),
                      "--set", "room=3", "--dt", 0.05, "--until", steps, "--json")
    yield peak_memory(bench, f"`simulate --csv` of {steps:,} steps", "simulate", model("plankton"),
                      "--set", "room=3", "--dt", 0.05, "--until", steps // 20, "--csv")


def scaling(bench: Bench) -> Iterator[Row]:
    masses = bench.size(2_000, 200)
    command = bench.driver("parse"), model("lattice").read_text()
    small, large = (min((bench.once(*command, n).json() for _ in range(3)),
                        key=lambda answer: float(answer["seconds"])) for n in (masses, 10 * masses))
    for n, answer in (masses, small), (10 * masses, large):
        if answer["entries"] != 5 * n - 2:
            raise Failure(f"the Jacobian of {n} masses has {answer['entries']} entries")
    figures: list[tuple[str, str, Callable[[float], str]]] = [
        ("parsing", "seconds", duration), ("the Jacobian's tape", "slots", "{:,} slots".format)]
    for work, key, show in figures:
        ratio = large[key] / small[key]
        yield Row(f"{work}, {20 * masses:,} sparse states", f"{2 * masses:,} states",
                  show(large[key]), show(small[key]), f"{ratio:.1f}x",
                  f"linear: under {LINEAR_GROWTH}x", ratio < LINEAR_GROWTH)


def sheet_model(bench: Bench, rows: int) -> tuple[Path, int]:
    """A model that reads every cell of a table with 20 columns, and the sum of those cells."""
    cells = [[row * column % 97 for column in range(20)] for row in range(rows)]
    lines = [["Item", *(f"Stat {column}" for column in range(20))],
             *([f"Item {row}", *map(str, values)] for row, values in enumerate(cells))]
    (bench.scratch / f"{rows}.csv").write_text("".join(",".join(line) + "\n" for line in lines))
    path = bench.scratch / f"{rows}.poise"
    path.write_text(f'table items = "{rows}.csv"\nstate x = 0\nuntil 1\n'
                    "x' = sum(i in items, sum(c in items.columns, items[i, c]))\n")
    return path, sum(sum(values) for values in cells)


def table(bench: Bench) -> Iterator[Row]:
    rows = bench.size(10_000, 1_000)
    seconds = []
    for count in rows // 10, rows:
        path, total = sheet_model(bench, count)
        run = bench.poise("simulate", path)
        require_close("the sum of the cells", [run.json()["final"]["state"]["x"]], [total], 1e-9)
        seconds.append(run.seconds)
    ratio = seconds[1] / seconds[0]
    yield Row(f"a table of {rows:,} rows by 20, every cell used", f"{rows // 10:,} rows",
              duration(seconds[1]), duration(seconds[0]), f"{ratio:.1f}x",
              f"linear: under {LINEAR_GROWTH}x", ratio < LINEAR_GROWTH)
    yield peak_memory(bench, "that table", "simulate", path, "--json", most=20)


def xmile(bench: Bench) -> Iterator[Row]:
    seconds = []
    for stocks in 50, 500, 5000:
        parts = (f'<stock name="tank {k}"><eqn>1</eqn><outflow>leak {k}</outflow>'
                 + (f"<inflow>leak {k - 1}</inflow>" if k else "") + "</stock>\n"
                 f'<flow name="leak {k}"><eqn>tank_{k} / 4</eqn></flow>\n' for k in range(stocks))
        path = bench.scratch / f"tanks-{stocks}.xmile"
        path.write_text("<xmile><sim_specs><stop>9</stop></sim_specs><model><variables>\n"
                        + "".join(parts) + "</variables></model></xmile>")
        run = bench.best(bench.tool, "import", path)
        require_close("the count of flows", [run.output.count("\nflow ")], [stocks], 0)
        seconds.append(run.seconds)
    for count, small, large in zip((1_000, 10_000), seconds, seconds[1:]):
        yield Row(f"`import` of {count:,} XMILE variables", f"{count // 10:,}", duration(large),
                  duration(small), f"{large / small:.1f}x", f"linear: under {LINEAR_GROWTH}x",
                  large / small < LINEAR_GROWTH)


def live(bench: Bench) -> Iterator[Row]:
    paths = sorted((ROOT / "models").rglob("*.poise"))[::bench.size(1, 20)]
    times = bench.once("node", ROOT / "tests/live/latency.js", bench.tool, *paths).json()
    for key, what, most in (("moves", "a slider's move to the new verdict and charts", 50),
                            ("keys", "a keystroke to its error", 100)):
        median = statistics.median(times[key].values())
        yield Row(f"{what}, median of {len(times[key])} models", "", duration(median / 1000), "",
                  "", f"under {most} ms", median < most)
