"""Compiling, running and timing, and the rows that a benchmark returns."""

import json
import math
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional, Sequence

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
PEERS = HERE / "peers"

ENVIRONMENT = {**os.environ, "OPENBLAS_NUM_THREADS": "1", "LC_ALL": "C"}
# `auto-07p` runs the first python3 that it finds, and needs Debian's, which has NumPy.
PEER_ENVIRONMENT = {**ENVIRONMENT, "OMP_NUM_THREADS": "1",
                    "PATH": os.pathsep.join(["/usr/bin", os.environ["PATH"]])}
COMPILE = ["cc", "-std=c11", "-D_GNU_SOURCE", "-O3", "-march=native", "-fopenmp-simd",
           "-Wall", "-Wextra"]
NUMERIC_LIBRARIES = ["-lopenblas", "-llapacke", "-lgsl", "-lm"]
POISE_LIBRARIES = ["-fopenmp", "-lgsl", "-lgslcblas", "-lcsv", "-ljansson", "-lasmjit", "-lstdc++",
                   "-lm"]

MOST_REPEATS = 7
REPEAT_SECONDS = 1.5  # No repeat starts once a measurement has taken this long.


class Failure(Exception):
    """A program failed, or two answers differ."""


@dataclass(frozen=True)
class Row:
    work: str
    against: str
    ours: str
    theirs: str
    ratio: str
    target: str
    met: Optional[bool]
    note: str = ""


@dataclass(frozen=True)
class Run:
    seconds: float
    output: str

    def json(self) -> Any:
        return json.loads(self.output)


def model(name: str) -> Path:
    return HERE / "models" / f"{name}.poise"


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.1f} ms"


def speed(per_second: float, unit: str) -> str:
    size, prefix = (1e6, "M") if per_second >= 1e6 else (1e3, "k")
    return f"{per_second / size:.3g}{prefix} {unit}/s"


def faster(work: str, against: str, figures: tuple[str, str], ratio: float, target: float,
           note: str = "") -> Row:
    """A row whose target is to be `target` times as fast as the peer."""
    return Row(work, against, *figures, f"{ratio:.2f}x", f"{target:g}x", ratio >= target, note)


def require_close(what: str, ours: Sequence[float], theirs: Sequence[float],
                  tolerance: float) -> None:
    if not ours or len(ours) != len(theirs):
        raise Failure(f"{what}: Poise has {len(ours)}, the peer {len(theirs)}")
    for a, b in zip(ours, theirs):
        if not math.isclose(a, b, rel_tol=tolerance):
            raise Failure(f"{what}: Poise has {a!r}, the peer {b!r}")


class Bench:
    """A build of Poise, and a scratch folder in which everything is compiled and run."""

    def __init__(self, build: Path, scratch: Path, quick: bool) -> None:
        self.build = build
        self.scratch = scratch
        self.quick = quick
        self.tool = build / "tools" / "poise"

    def size(self, full: int, quick: int) -> int:
        return quick if self.quick else full

    def once(self, *command: object, given: str = "", statuses: Sequence[int] = (0,)) -> Run:
        words = [str(word) for word in command]
        environment = ENVIRONMENT if command[0] == self.tool else PEER_ENVIRONMENT
        start = time.perf_counter()
        done = subprocess.run(words, input=given, capture_output=True, text=True,
                              cwd=self.scratch, env=environment)
        seconds = time.perf_counter() - start
        # AUTO ends with 0 even when its script has failed.
        if done.returncode not in statuses or "Traceback" in done.stderr:
            raise Failure(f"{words[0]} exited with {done.returncode}: {done.stderr.strip()}")
        return Run(seconds, done.stdout)

    def best(self, *command: object, given: str = "", statuses: Sequence[int] = (0,)) -> Run:
        """The fastest of a few runs of a whole process."""
        runs: list[Run] = []
        while len(runs) < self.size(MOST_REPEATS, 1):
            runs.append(self.once(*command, given=given, statuses=statuses))
            if sum(run.seconds for run in runs) > REPEAT_SECONDS:
                break
        return min(runs, key=lambda run: run.seconds)

    def poise(self, *arguments: object, threads: int = 1, statuses: Sequence[int] = (0,)) -> Run:
        return self.best(self.tool, *arguments, "--json", "--threads", threads, statuses=statuses)

    def peer(self, name: str, *libraries: str) -> Path:
        return self._compiled(PEERS / f"{name}.c", "-ffp-contract=fast", *libraries)

    def driver(self, name: str) -> Path:
        """A program on the library's internals."""
        return self._compiled(HERE / "drivers" / f"{name}.c", f"-I{ROOT}/platform",
                              f"-I{ROOT}/lib", f"-I{ROOT}/lib/include",
                              self.build / "lib" / "libpoise.a", *POISE_LIBRARIES)

    def _compiled(self, source: Path, *flags: object) -> Path:
        program = self.scratch / source.stem
        if not program.exists():
            self.once(*COMPILE, source, "-o", program, *flags)
        return program
