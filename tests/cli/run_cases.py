#!/usr/bin/env python3
"""Runs the command-line cases:  run_cases.py PATH/TO/poise [GROUP ...]

A group is a file in cases/ that holds a list of cases. Each runs in this script's folder.

    args            the command's arguments; {out} is a fresh, empty folder
    why             where the expected answer comes from
    exit            the exit status (default 0), or a list of those allowed
    stdout, stderr  texts that the stream must contain
    absent          texts that neither stream may contain
    files           names in {out}, each with texts that it must contain
    expect          a pattern for the JSON on standard output
    rel, abs        numbers match within rel * |wanted| + abs (defaults 1e-6 and 1e-9)

In a pattern, an object allows further keys, a list matches in any order, and a pair of numbers
is a complex number. These keys test the value as a whole:

    $between [LO, HI]   $oneof [PATTERN, ...]   $keys [NAME, ...]
    $count N            $starts [PATTERN, ...]  $includes [PATTERN, ...]
"""
import argparse
import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HOME = Path(__file__).resolve().parent
KEYS = {"args", "why", "exit", "stdout", "stderr", "absent", "files", "expect", "rel", "abs"}
HANG_SECONDS = 300  # Only ends a hang: sanitizers on a busy machine must fit well inside it.


def is_number(value):
    return type(value) in (int, float)


def is_complex(value):
    return isinstance(value, list) and len(value) == 2 and all(map(is_number, value))


class Matcher:
    """Compares JSON with a pattern, at one case's tolerances."""

    def __init__(self, case):
        self.relative = case.get("rel", 1e-6)
        self.absolute = case.get("abs", 1e-9)

    def differences(self, pattern, value, path="$"):
        """Yields a line for each place where the value departs from the pattern."""
        if not isinstance(pattern, dict):
            if not self.equal(pattern, value):
                yield self.describe(path, pattern, value)
            return
        if not pattern and not isinstance(value, dict):
            yield self.describe(path, pattern, value)
        for key, part in pattern.items():
            if key.startswith("$"):
                if not self.satisfies(key, part, value):
                    yield self.describe(path, {key: part}, value)
            elif isinstance(value, dict) and key in value:
                yield from self.differences(part, value[key], f"{path}.{key}")
            else:
                yield f"{path}.{key} is missing"

    @staticmethod
    def describe(path, pattern, value):
        return f"{path}: expected {json.dumps(pattern):.400}, got {json.dumps(value):.400}"

    def matches(self, pattern, value):
        return next(self.differences(pattern, value), None) is None

    def near(self, wanted, value):
        return abs(value - wanted) <= self.relative * abs(wanted) + self.absolute

    def equal(self, pattern, value):
        if is_number(pattern):
            return is_number(value) and self.near(pattern, value)
        if is_complex(pattern):
            return is_complex(value) and self.near(complex(*pattern), complex(*value))
        if isinstance(pattern, list):
            return (self.satisfies("$count", len(pattern), value)
                    and self.includes(pattern, value))
        return type(pattern) is type(value) and pattern == value

    def satisfies(self, operator, operand, value):
        is_list = isinstance(value, list)
        if operator == "$between":
            return is_number(value) and operand[0] <= value <= operand[1]
        if operator == "$oneof":
            return any(self.matches(choice, value) for choice in operand)
        if operator == "$keys":
            return isinstance(value, dict) and set(value) == set(operand)
        if operator == "$count":
            return is_list and len(value) == operand
        if operator == "$starts":
            return is_list and len(value) >= len(operand) and all(map(self.matches, operand, value))
        if operator == "$includes":
            return is_list and self.includes(operand, value)
        sys.exit(f"unknown operator {operator}")

    def includes(self, patterns, items):
        """Whether each pattern can have an item to itself.

        A loose pattern may take the only item that fits a strict one, so earlier choices are
        revised along augmenting paths (Kuhn's algorithm).
        """
        candidates = [{i for i, item in enumerate(items) if self.matches(pattern, item)}
                      for pattern in patterns]
        holders = {}

        def assign(pattern, untried):
            while choices := candidates[pattern] & untried:
                item = min(choices)
                untried.remove(item)
                if item not in holders or assign(holders[item], untried):
                    holders[item] = pattern
                    return True
            return False

        return all(assign(pattern, set(range(len(items)))) for pattern in range(len(patterns)))


def reject_constant(name):
    raise ValueError(f"it contains {name}")


def missing(texts, content, place):
    return (f"{place} lacks {text!r}: {content[:300]!r}"
            for text in texts if text.encode() not in content)


class Lacking(Exception):
    """The build has refused a case by name, for a part that it does not have."""


def faults(options, case, out):
    """Runs one case, and yields a line for each thing that is wrong."""
    yield from (f"unknown key {key!r}" for key in case.keys() - KEYS)
    command = options.through.split() + [options.poise.resolve()]
    command += [arg.replace("{out}", str(out)) for arg in case["args"]]
    try:
        run = subprocess.run(command, cwd=HOME, stdin=subprocess.DEVNULL, capture_output=True,
                             timeout=HANG_SECONDS)
    except subprocess.TimeoutExpired:
        yield f"still running after {HANG_SECONDS} s"
        return

    if any(words.encode() in run.stderr + run.stdout for words in options.lacking):
        raise Lacking
    status = case.get("exit", 0)
    if run.returncode not in (status if isinstance(status, list) else [status]):
        complaint = run.stderr.decode(errors="replace").strip()
        yield f"exit status {run.returncode}, expected {status}. {complaint:.2000}"
    yield from missing(case.get("stdout", []), run.stdout, "stdout")
    yield from missing(case.get("stderr", []), run.stderr, "stderr")
    yield from (f"the output has {text!r}" for text in case.get("absent", [])
                if text.encode() in run.stdout + run.stderr)
    for name, texts in case.get("files", {}).items():
        if (out / name).is_file():
            yield from missing(texts, (out / name).read_bytes(), name)
        else:
            yield f"{name} was not written"
    if "expect" in case:
        try:
            answer = json.loads(run.stdout, parse_constant=reject_constant)
        except ValueError as error:
            yield f"stdout is not JSON: {error}"
        else:
            yield from Matcher(case).differences(case["expect"], answer)


def main():
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("poise", type=Path, help="the command to test")
    parser.add_argument("groups", nargs="*", help="by default, all of them")
    parser.add_argument("--through", default="", help="a program that runs it, such as wine")
    parser.add_argument("--lacking", action="append", default=[], metavar="WORDS",
                        help="skip a case whose output holds these words")
    parser.add_argument("--without", metavar="GROUP", help="leave that group out")
    parser.add_argument("--jobs", type=int, default=1, help="how many cases run at once")
    options = parser.parse_args()

    def judge(item):
        with tempfile.TemporaryDirectory() as out:
            try:
                return list(faults(options, item[1], Path(out)))
            except Lacking:
                return None

    cases = [(group, case)
             for group in options.groups or sorted(path.stem for path in HOME.glob("cases/*.json"))
             if group != options.without
             for case in json.loads((HOME / "cases" / f"{group}.json").read_text(encoding="utf-8"))]
    passed = failed = skipped = 0
    for (group, case), found in zip(cases, ThreadPoolExecutor(options.jobs).map(judge, cases)):
        if found:
            print(f"FAIL {group}: poise {' '.join(case['args'])}  # {case['why']}",
                  *found, sep="\n    ", flush=True)
        passed += found == []
        failed += bool(found)
        skipped += found is None
    print(f"{passed} passed, {failed} failed" + (f", {skipped} skipped" if skipped else ""))
    return 0 if passed and not failed else 1


if __name__ == "__main__":
    sys.exit(main())
