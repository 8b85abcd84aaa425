#!/usr/bin/env python3
"""Generated typed models, against Python's own integers:  typed.py PATH/TO/poise [MODELS]

`simulate`, and the exports in C, C# and JavaScript, must all end with the bits that the rules in
docs/numbers.md give.
"""
import json
import math
import os
import random
import re
import shutil
import struct
import subprocess
import sys
import tempfile
from fractions import Fraction
from pathlib import Path

FRAMES = 40
WHOLES = [f"{sign}int{bits}" for bits in (8, 16, 32, 64) for sign in ("", "u")]
FIXED = [f"fixed({whole}, {part})" for whole, part in
         [(16, 16), (8, 8), (4, 28), (12, 8), (32, 32), (40, 24), (20, 30)]]
BIG = """
state gold = 3 as big
state root = 0 as big
state rank = 0
param lift = 1e400 as big
update {
    gold = gold * 1e30 + gold / 7 - 5
    root = max(floor(sqrt(gold)), -lift)
    if gold > lift { rank += 1 }
}
"""


class Type:
    def __init__(self, name, saturates=False):
        numbers = [int(word) for word in re.findall(r"\d+", name)]
        self.name, self.saturates = name, saturates
        self.real = name.startswith("float")
        self.bits, self.unit = sum(numbers), 2 ** numbers[1] if len(numbers) > 1 else 1
        self.low = 0 if name[0] == "u" else -2 ** (self.bits - 1)
        self.high = self.low + 2 ** self.bits - 1

    def fit(self, value, cut=math.trunc):
        if self.real:
            return struct.unpack("f", struct.pack("f", value))[
                0] if self.bits == 32 else float(value)
        steps = cut(Fraction(value) * self.unit)
        steps = (min(max(steps, self.low), self.high) if self.saturates
                 else (steps - self.low) % 2 ** self.bits + self.low)
        return Fraction(steps, self.unit)


def term(dice, kind, work, names, depth):
    """Its text, and a function of the values."""
    if depth == 0:
        name = dice.choice(names)
        return name, lambda values: values[name]
    left, of_left = term(dice, kind, work, names, depth - 1)
    right, of_right = term(dice, kind, work, names, dice.randrange(depth))
    whole = not kind.real and kind.unit == 1
    verb = dice.choice(["+", "-", "*", "*", "min", "max", "if"] + ["div", "mod"] * whole)
    if verb in ("div", "mod") or dice.random() < 0.3:
        number = dice.randint(2, 100) if whole else dice.randint(1, 700) / 100
        nearest = number if whole else work.fit(number, round)
        right, of_right = repr(number), lambda values: nearest
    rules = {"+": lambda a, b: a + b, "-": lambda a, b: a - b, "*": lambda a, b: a * b,
             "min": min, "max": max, "if": max, "mod": lambda a, b: a % b,
             "div": lambda a, b: math.trunc(Fraction(a) / b)}
    text = (f"if({left} < {right}, {right}, {left})" if verb == "if"
            else f"{verb}({left}, {right})" if verb.isalpha() else f"({left} {verb} {right})")
    return text, lambda values: work.fit(rules[verb](of_left(values), of_right(values)), math.floor)


def make_model(dice):
    """Its text, and the type and last value of each state."""
    name = dice.choice(WHOLES + FIXED + ["float32"] * 2)
    kind = Type(name, name != "float32" and dice.random() < 0.4)
    work = Type("int32", kind.saturates) if name in WHOLES[:4] else kind
    other = Type(dice.choice(WHOLES + FIXED + ["float32", "float64"]))
    types, values = {"a": kind, "b": kind, "c": kind, "copy": other}, {"copy": 0}
    lines = []
    for key in "abck":
        values[key] = (dice.randint(kind.low, kind.high) >> dice.randrange(kind.bits)
                       if name in WHOLES else dice.randint(-28, 28) / 4)
        lines.append(f"{'param' if key == 'k' else 'state'} {key} = {values[key]} as {name}"
                     + " saturating" * kind.saturates)
        values[key] = kind.fit(values[key])
    rules = {key: term(dice, kind, work, "abck", 2) for key in "abc"}
    hold = "clamp({}, -9, 9) + 0.25" if kind.real else "{}"
    lines += [f"state copy = 0 as {other.name}", "update {"]
    lines += [f"    {key} = {hold.format(text)}" for key, (text, _) in rules.items()]
    lines += [f"    let held = a as {other.name}", "    copy = held", "}", f"until {FRAMES}"]
    for _ in range(FRAMES):
        for key, (_, rule) in rules.items():
            value = rule(values)
            values[key] = kind.fit(min(max(value, -9), 9) + 0.25 if kind.real else value)
        values["copy"] = other.fit(float(values["a"]) if other.real else values["a"])
    return "\n".join(lines) + "\n", {key: (types[key], values[key]) for key in types}


def run(*command):
    done = subprocess.run([str(part) for part in command], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))}\n{done.stdout}{done.stderr}")
    return done.stdout


def exported_runs(poise, folder, models):
    """Each model's fields, as each language prints them."""
    code = {lang: "".join(run(poise, "export", path, "--lang", lang, "--name", path.stem)
                          for path, _ in models) for lang in ("c", "csharp", "js")}
    drivers = dict.fromkeys(code, "")
    for path, fields in models:
        m = path.stem
        drivers["c"] += (f"{{ {m}_params p = {m}_defaults(); {m}_state s; {m}_start(&s, &p);\n"
                         f"for (int i = 0; i < {FRAMES}; i++) {{ {m}_step(&s, &p); }}\n"
                         + "".join(f'printf("%.21Lg ", (long double)s.{key});' for key in fields)
                         + 'puts(""); }\n')
        drivers["csharp"] += (f"{{ var p = new {m}.Params(); var s = new {m}.State();\n"
                              f"{m}.Start(ref s, p);\n"
                              f"for (int i = 0; i < {FRAMES}; i++) {m}.Step(ref s, p);\n"
                              + "".join(f"Say(s.{key});" for key in fields)
                              + "System.Console.WriteLine(); }\n")
        drivers["js"] += (f"{{ const s = {{}}, p = {m}.defaults(); {m}.start(s, p);\n"
                          f"for (let i = 0; i < {FRAMES}; i++) {m}.step(s, p);\n"
                          f"console.log([{', '.join('s.' + key for key in fields)}]"
                          ".join(' ')); }\n")
    (folder / "all.h").write_text(code["c"])
    (folder / "all.c").write_text('#include "all.h"\n#include <stdio.h>\n'
                                  f'int main(void) {{\n{drivers["c"]}}}\n')
    (folder / "all.js").write_text(code["js"] + drivers["js"])
    (folder / "all.cs").write_text(
        code["csharp"] + 'static class Driver {\nstatic void Say(object x) { System.Console.Write('
        '(x is float || x is double ? System.Convert.ToDouble(x).ToString("G17") : x) + " "); }\n'
        f'static void Main() {{\n{drivers["csharp"]}}} }}\n')
    for language in ["c", "-std=c11"], ["c++", "-std=c++17"]:
        run("gcc", "-x", *language, "-O1", "-Wall", "-Wextra", "-Werror", "-ffp-contract=off",
            "-fsanitize=undefined", "-fno-sanitize-recover", folder / "all.c", "-o", folder / "all",
            "-lm")
        yield language[0], run(folder / "all")
    if shutil.which("mcs"):
        run("mcs", "-warnaserror", "-checked+", folder / "all.cs", f"-out:{folder}/all.exe")
        yield "C#", run("mono", folder / "all.exe")
    if shutil.which("node"):
        yield "JavaScript", run("node", folder / "all.js")


def big_fields():
    """A double's digits with any exponent, by rounding fractions."""
    def rounded(x):
        shift = x.numerator.bit_length() - x.denominator.bit_length()
        return Fraction(float(x / Fraction(2) ** shift)) * Fraction(2) ** shift

    gold, rank = Fraction(3), 0
    for _ in range(FRAMES):
        gold = rounded(rounded(rounded(gold * Fraction(1e30)) + rounded(gold / 7)) - 5)
        rank += gold > 10 ** 400
    fields = {"rank": rank}
    for name, value in ("gold", gold), ("root", rounded(Fraction(math.isqrt(int(gold))))):
        power = int(value).bit_length()
        fields |= {f"{name}.m": float(value / 2 ** power), f"{name}.e": power}
    return {key: (Type("float64"), value) for key, value in fields.items()}


def main():
    poise, count = sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 60
    dice, faults = random.Random(int(os.environ.get("POISE_TEST_SEED", 0))), []
    with tempfile.TemporaryDirectory() as name:
        folder, models = Path(name), []
        for number in range(count):
            text, fields = make_model(dice)
            models.append((folder / f"M{number}.poise", fields))
            models[-1][0].write_text(text)
            state = json.loads(run(poise, "simulate", models[-1][0], "--json"))["final"]["state"]
            faults += [f"simulate: {key} is {state[key]}, not {value}, in\n{text}"
                       for key, (kind, value) in fields.items()
                       if (state[key] != value if kind.name in WHOLES
                           else float(state[key]) != float(value))]
        models.append((folder / "Idle.poise", big_fields()))
        models[-1][0].write_text(BIG)
        for language, output in exported_runs(poise, folder, models):
            for (path, fields), line in zip(models, output.splitlines(), strict=True):
                faults += [f"{language}: {key} is {word}, not {value}, in\n{path.read_text()}"
                           for (key, (kind, value)), word in zip(
                               fields.items(), line.split(), strict=True)
                           if (float(word) != value if kind.real
                               else int(word) != value * kind.unit)]
    print(*faults[:6], f"{count} models, {len(faults)} faults", sep="\n")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
