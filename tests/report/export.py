#!/usr/bin/env python3
"""Compiles exported steps and compares them with simulate:  export.py PATH/TO/poise

Every gallery model with a shipped step, and the cases in EXTRA, run as C and as C#, in double and
in float. They must give the same bits.
"""
import json
import math
import re
import shutil
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

HOME = Path(__file__).resolve().parent
MODELS = HOME.parents[1] / "models"
FRAMES = 150
FEWER_FRAMES = {"elbow": 20, "fingertip": 20}  # They explode, and soon overflow a float.
OWN_FUNCTION = re.compile(r"\bhypot\(")  # C# has none; all others are this machine's own.
MATHS = re.compile(r"Math\.(?!fround|trunc|abs|floor|sqrt|round)")  # A script has its own.
DRAW = re.compile(r"\b(chance|poisson|pick|binomial)\(")  # Chance is exported in double alone.
TYPED = re.compile(r" as (u?int|float|fixed|big)")  # numbers/typed.py has those.
C_FLAGS = ["-std=c11", "-Wall", "-Wextra", "-Werror", "-ffp-contract=off"]

EXTRA = [
    [HOME / "awkward.poise"],
    [MODELS / "physics/camera.poise", "--method", "exact"],
    [MODELS / "physics/stiff-pair.poise", "--method", "exact", "--dt", "1/60"],
    [MODELS / "ecosystem/forest-fire.poise", "--dt", "1/64"],
    [MODELS / "ecosystem/food-chain.poise", "--method", "rk4", "--dt", "0.1"],
    [MODELS / "economy/production-chain.poise", "--method", "midpoint", "--dt", "0.5"],
    [MODELS / "motion/ball.poise", "--method", "semi_implicit", "--dt", "1/60"],
    [MODELS / "motion/coyote-jump.poise", "--dt", "1/60"],
    [HOME / "keywords.poise"],
    [HOME / "macros.poise", "--set", "small=0.1"],
    [HOME / "draws.poise"],
    [HOME / "delays.poise"],
    [HOME.parent / "cli/models/taxed-drops.poise"],
    [MODELS / "economy/restock.poise", "--method", "rk4", "--dt", "0.25"],
    [MODELS / "economy/live-service.poise", "--method", "backward_euler", "--dt", "0.5"],
    [MODELS / "economy/market.poise", "--method", "backward_euler", "--dt", "0.5"],
    [MODELS / "ecosystem/food-chain.poise", "--method", "backward_euler", "--dt", "0.1"],
    [MODELS / "ragdoll/elbow-clamped.poise", "--method", "implicit_damping"],
    [MODELS / "physics/camera.poise", "--method", "stable_pd"],
    [MODELS / "physics/suspension.poise", "--method", "soft_step"],
    [MODELS / "motion/flapping-bird.poise", "--method", "verlet", "--dt", "1/60"],
]


def run(*command):
    done = subprocess.run([str(part) for part in command], capture_output=True, encoding="utf-8")
    if done.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))}\n{done.stdout}{done.stderr}")
    return done.stdout


def to_float(value):
    return struct.unpack("f", struct.pack("f", value))[0]


class Case:
    """One model in one precision: its two exports, and the state that they should reach."""

    def __init__(self, poise, name, args, single):
        args = args + ["--float32"] * single
        self.name, self.single = name, single
        self.label = " ".join(map(str, args))
        self.c = run(poise, "export", *args, "--lang", "c", "--name", name)
        self.csharp = run(poise, "export", *args, "--lang", "csharp", "--name", name,
                          "--namespace", "Studio.Motion")
        # A script is given its changed params, which must round as a typed field would.
        given = args.index("--set") if "--set" in args else len(args)
        self.changes = "".join(args[given + 1:given + 2]).replace("=", ": ")
        self.js = run(poise, "export", *args[:given], *args[given + 2:], "--lang", "js",
                      "--name", name)
        self.same_bits = not OWN_FUNCTION.search(self.c)
        dt = float(re.search(rf"{name}_dt = (.+?);", self.c)[1])
        frames = FEWER_FRAMES.get(args[0].stem, FRAMES)
        answer = json.loads(run(poise, "simulate", *args, "--as-shipped", "--json",
                                "--until", repr(frames * dt)))
        self.frames = answer["steps"]  # Fewer than asked when it stops.
        self.state = answer["final"]["state"]

    def fields(self, source, pattern):
        """The state's fields as the export spells them. They come first, in the model's order."""
        body = re.search(pattern, source)[1]
        return re.findall(r"^ *(?:public )?(?:double|float) (\S+);", body, re.M)[:len(self.state)]

    def c_driver(self):
        name = self.name
        fields = self.fields(self.c, rf"(?s)struct {{((?:(?!struct).)*)}} {name}_state;")
        prints = "".join(f'printf("%a ", (double)s.{field});' for field in fields)
        return (f"{{ {name}_params p = {name}_defaults(); {name}_state s; {name}_start(&s, &p);\n"
                f"for (int i = 0; i < {self.frames}; i++) {{ {name}_step(&s, &p); }}\n"
                f'{prints} puts(""); }}\n')

    def csharp_driver(self):
        name = self.name
        prints = "".join(f"Print(s.{field});"
                         for field in self.fields(self.csharp, r"struct State {([^}]*)}"))
        return (f"{{ var p = new {name}.Params(); var s = new {name}.State();\n"
                f"{name}.Start(ref s, p);\n"
                f"for (int i = 0; i < {self.frames}; i++) {name}.Step(ref s, p);\n"
                f"{prints} System.Console.WriteLine(); }}\n")

    def js_driver(self):
        name = self.name
        return (f"{{ const s = {{}}, p = {name}.defaults({{{self.changes}}}); {name}.start(s, p);\n"
                f"for (let i = 0; i < {self.frames}; i++) {name}.step(s, p);\n"
                f"console.log(Object.keys({name}.states).map(key => s[key]).join(' ')); }}\n")

    def differences(self, values, compiler):
        same_bits = self.same_bits and not (compiler == "node" and MATHS.search(self.js))
        tolerance = 0 if same_bits else 1e-3 if self.single else 1e-9
        if len(values) != len(self.state):
            yield f"{len(values)} states, not {len(self.state)}"
        for (name, wanted), value in zip(self.state.items(), values):
            wanted = to_float(wanted) if self.single else wanted
            if not math.isclose(value, wanted, rel_tol=tolerance, abs_tol=tolerance):
                yield f"{name} is {value!r}; simulate gives {wanted!r}"


def c_runs(cases, folder):
    source, program = folder / "all.c", folder / "all"
    (folder / "all.h").write_text("".join(case.c for case in cases), encoding="utf-8")
    source.write_text('#include "all.h"\n#include <stdio.h>\nint main(void) {\n'
                      + "".join(case.c_driver() for case in cases) + "}\n", encoding="utf-8")
    for compiler in installed("gcc", "clang"):
        for level in "-O0", "-O2":
            run(compiler, level, *C_FLAGS, source, "-o", program, "-lm")
            yield f"{compiler} {level}", run(program), float.fromhex
    for compiler in installed("x86_64-w64-mingw32-gcc"):
        run(compiler, *C_FLAGS, "-include", "windows.h",
            "-fsyntax-only", "-x", "c", folder / "all.h")
    for compiler in installed("g++", "clang++"):
        run(compiler, "-x", "c++", "-std=c++20", *C_FLAGS[1:], source, "-o", program)
        yield compiler, run(program), float.fromhex


def csharp_runs(cases, folder):
    source, program = folder / "all.cs", folder / "all.exe"
    source.write_text("using Studio.Motion;\n" + "".join(case.csharp for case in cases)
                      + "static class Driver {\nstatic void Print(double x) {\n"
                      + 'System.Console.Write("{0:x16} ",\n'
                      + "System.BitConverter.DoubleToInt64Bits(x)); }\nstatic void Main() {\n"
                      + "".join(case.csharp_driver() for case in cases) + "} }\n",
                      encoding="utf-8")
    for compiler in installed("mcs"):
        run(compiler, "-warnaserror", "-checked+", "-codepage:utf8", source, f"-out:{program}")
        # With the second option, Mono works floats out in double, as Unity's may.
        for option in "-O=float32", "-O=-float32":
            yield (f"{compiler} {option}", run("mono", option, program),
                   lambda word: struct.unpack(">d", bytes.fromhex(word))[0])


def js_runs(cases, folder):
    source = folder / "all.js"
    source.write_text("".join(case.js + case.js_driver() for case in cases), encoding="utf-8")
    for engine in installed("node"):
        yield engine, run(engine, source), float


def installed(*programs):
    for program in programs:
        if shutil.which(program):
            yield program
        else:
            print(f"skipped: {program} is not installed")


def main():
    shipped = [[path] for path in sorted(MODELS.glob("*/*.poise"))
               if path.stem != "player-market"  # Its members are too many to write out.
               and re.search(r"^(step|update) ", path.read_text(encoding="utf-8"), re.M)
               and not TYPED.search(path.read_text(encoding="utf-8"))]
    cases, faults, compared = [], [], 0
    for number, args in enumerate(shipped + EXTRA):
        draws = DRAW.search(args[0].read_text(encoding="utf-8"))
        for single in (False,) if draws else (False, True):
            try:
                cases.append(Case(sys.argv[1], f"Model{number}{'df'[single]}", args, single))
            except RuntimeError as error:
                faults.append(str(error))
    with tempfile.TemporaryDirectory() as folder:
        for runs in c_runs, csharp_runs, js_runs:
            try:
                for compiler, output, read in runs(cases, Path(folder)):
                    for case, line in zip(cases, output.splitlines(), strict=True):
                        compared += 1
                        values = [read(word) for word in line.split()]
                        faults += [f"{compiler}: {case.label}: {text}"
                                   for text in case.differences(values, compiler)]
            except RuntimeError as error:
                faults.append(str(error))
    print(*faults, f"{compared} runs compared, {len(faults)} faults", sep="\n")
    return 1 if faults else 0 if compared else 77


if __name__ == "__main__":
    sys.exit(main())
