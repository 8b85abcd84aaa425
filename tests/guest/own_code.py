#!/usr/bin/env python3
"""Programs and libraries as the loop:  own_code.py POISE [TEST...]"""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

POISE = Path(sys.argv[1]).resolve()
ROOT = Path(__file__).parents[2]
CC = ["cc", "-O2", "-ffp-contract=off", "-shared", "-fPIC", f"-I{ROOT}/lib/include"]
MCS = ["mcs", "-r:System.Runtime.Serialization", "-r:System.Xml.Linq"]
RAW = """import json, sys
for line in sys.stdin:
    ask = json.loads(line)
    x, frames = ask["state"]["x"], []
    {start}
    for k in range(ask["frames"]):
        x = x / 2 + 1
        {frame}
        frames.append({{"x": x}})
    {end}
    print(json.dumps(frames), flush=True)
"""
# Declarations; a frame in Poise's own words; the same in JavaScript; and a command's words.
TWINS = [
    ("param k = 400 in [10, 20000]\nstate x = 1\nstate v = 0\nstep 1/60",
     "v += dt * (-k * x - 4 * v)\nx += dt * v",
     "s.v += dt * (-p.k * s.x - 4 * s.v); s.x += dt * s.v",
     [(["timestep"], "limits"), (["check", "--set", "k=15000", "--no-remedies"], "fate"),
      (["sweep", "k=10:20000"], "bifurcations/0/at"),
      (["map", "k=100:20000:6", "dt=0.005:0.03:5"], "counts")]),
    ("time day\nparam bonus = 50\nstate gold = 0\nrequire steady and highest(gold) < 300",
     "gold += 10 - 0.1 * gold + if(mod(t, 7) == 6, bonus, 0)",
     "s.gold += 10 - 0.1 * s.gold + (t % 7 == 6 ? p.bonus : 0)",
     [(["check"], "period"), (["check"], "pass")]),
    ("param k[i in 1..2] = [0.1, 0.2]\n"
     "state h[i in 1..2, j in 1..2] = i + 2 * j in [1, 9] clamped\n"
     "every 10 { h[1, 1] += 4 }\nuntil 25", "h[i in 1..2, j in 1..2] *= 1 - k[i] / j",
     "for (const i of [0, 1]) for (const j of [0, 1]) s.h[i][j] *= 1 - p.k[i] / (j + 1)",
     [(["simulate"], "hash"), (["levers", "final(h[1,1])"], "value")]),
    ("state x = 5", "x = if(t >= 500, 1.1 * x, x / 2 + 1)",
     "s.x = t >= 500 ? 1.1 * s.x : s.x / 2 + 1",
     [(["check"], "fate")]),
]


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name) / "a game"
        self.folder.mkdir()
        for file in ROOT.glob("adapters/*/*.*"):
            shutil.copy(file, self.folder)

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name

    def build(self, *words):
        subprocess.run(words, cwd=self.folder, check=True)

    def start(self, command, model, *words, **more):
        return subprocess.run([POISE, command, model, *words], capture_output=True, text=True,
                              env=os.environ | more)

    def found(self, command, model, *words, key=""):
        done = self.start(command, model, *words, "--allow-run", "--json")
        self.assertTrue(done.stdout, done.stderr)
        value = json.loads(done.stdout)
        for part in filter(None, key.split("/")):
            value = value[int(part) if part.isdigit() else part]
        return value

    def assert_close(self, ours, theirs):
        if isinstance(theirs, dict):
            for key in theirs:
                self.assert_close(ours[key], theirs[key])
        elif isinstance(theirs, float):
            self.assertAlmostEqual(ours, theirs, delta=1e-5 * abs(theirs))
        else:
            self.assertEqual(ours, theirs)


class Adapters(Case):
    def test_each_example_rests_where_algebra_says(self):
        self.build(*CC, "shop.c", "-o", "libshop.so")
        self.build(*MCS, "Shop.cs", "Poise.cs")
        price = (-10 + (100 + 4 * 25 * 1000) ** 0.5) / 50
        for example in sorted(ROOT.glob("adapters/*/shop.poise")):
            found = self.found("check", self.write("m.poise", example.read_text()), "--no-rivals")
            self.assertTrue(found["pass"], example)
            self.assert_close(found["rest"], {"gold": 1000.0, "stock": 25 * price, "price": price})

    def test_an_export_gets_the_verdict_of_its_model(self):
        model = ROOT / "models/ecosystem/deer-wolves.poise"
        lines = [line for line in model.read_text().splitlines() if line[:5] in ("param", "state")]
        names = [line.split()[1] for line in lines]
        params, states = names[:-2], names[-2:]
        for step, verdict in ("1", True), ("7", False):
            for language, file in ("c", "deer.h"), ("csharp", "Deer.cs"), ("js", "deer.js"):
                self.start("export", model, "--lang", language, "--name", "deer", "--dt", step,
                           "-o", self.folder / file)
            self.write("game.c", f"""#include "deer.h"\n#include <poise/game.h>
const char *poise_states(void) {{ return "{' '.join(states)}"; }}
const char *poise_params(void) {{ return "{' '.join(params)}"; }}
void poise_update(double *x, const double *p, double t, double dt, uint64_t seed) {{
    deer_state s = {{x[0], x[1]}};
    deer_step(&s, (const deer_params *)p);
    x[0] = s.deer, x[1] = s.wolves;
}}""")
            self.write(
                "Game.cs", f"""class Game {{ static void Main() {{
    Poise.Serve((x, p, t, dt, _) => {{
    var s = new Deer.State {{ deer = x["deer"], wolves = x["wolves"] }};
    Deer.Step(ref s, new Deer.Params {{ {", ".join(f'{n} = p["{n}"]' for n in params)} }});
    x["deer"] = s.deer; x["wolves"] = s.wolves; }}); }} }}""")
            self.write("game.js", (self.folder / "deer.js").read_text() + """
require("./poise-adapter.js").serve((x, p) => {
    const s = { ...x, frame: 0 };
    deer.step(s, p);
    x.deer = s.deer; x.wolves = s.wolves; });""")
            self.build(*CC, "game.c", "-o", "libgame.so")
            self.build(*MCS, "Game.cs", "Deer.cs", "Poise.cs")
            own = self.found("check", model, "--dt", step, "--no-remedies")
            self.assertEqual(own["pass"], verdict)
            for code in "libgame.so", "mono Game.exe", "node game.js":
                game = self.write("m.poise", "\n".join([*lines, f'update from "{code}"']))
                found = self.found("check", game, "--dt", step, "--no-remedies", "--no-rivals")
                self.assertEqual(found["pass"], verdict, code)
                if verdict:
                    self.assert_close(found["rest"], own["rest"])

    def test_a_program_answers_as_its_twin_in_text(self):
        for head, frame, code, questions in TWINS:
            self.write(
                "game.js",
                f'require("./poise-adapter.js").serve((s, p, t, dt) => {{{code}}})')
            text = self.write("text.poise", f"{head}\nupdate {{\n{frame}\n}}")
            game = self.write("game.poise", f'{head}\nupdate from "node game.js"')
            for (command, *words), key in questions:
                with self.subTest(command=command, frame=frame):
                    self.assert_close(self.found(command, game, *words, key=key),
                                      self.found(command, text, *words, key=key))

    def test_dice_replay_whatever_the_threads(self):
        self.write(
            "game.js",
            'require("./poise-adapter.js").serve(s => { s.n += Math.random() < 0.25 })')
        game = self.write(
            "m.poise",
            'state n = 0\nuntil 40\nupdate from "node game.js" with chance')
        one, two = (self.found("simulate", game, "--runs", "512", "--threads", n, key="spread/n")
                    for n in "12")
        self.assertEqual(one, two)
        self.assertAlmostEqual(one["mean"], 10, delta=0.5)
        self.assertAlmostEqual(one["sd"], 7.5 ** 0.5, delta=0.35)


class Safety(Case):
    def raw(self, start="pass", frame="pass", end="pass"):
        self.write("game.py", RAW.format(start=start, frame=frame, end=end))
        return self.write("m.poise", f'state x = 0\nupdate from "\'{sys.executable}\' game.py"')

    def test_each_misdeed_is_named(self):
        for words, code in {
                "ended with status 1": {"end": "sys.exit('no shop')"},
                "no shop": {"end": "sys.exit('no shop')"},
                "signal 6": {"end": "import os; os.abort()"},
                "hung": {"end": "import time; time.sleep(60)"},
                "other text": {"start": "print('hello')"},
                "NaN for x": {"frame": "x = float('nan')"},
                "wrong count of frames": {"end": "frames.append(frames[0])"},
                "wrong count of numbers": {"end": "frames[0]['x'] = [1, 2]"},
                "no 'x'": {"end": "frames[0] = {}"},
                "not seeded": {"frame": "import random; x += random.random()"},
                "'with chance'": {"frame": "x += ask['seed'] % 2"},
                "hidden state from frame": {"frame": "x += k == 3"}}.items():
            more = {"POISE_PATIENCE": "2"} if words == "hung" else {}
            done = self.start("check", self.raw(**code), "--allow-run", **more)
            self.assertEqual((done.returncode, done.stdout), (3, ""), words)
            self.assertIn(words, done.stderr)

    def test_a_library_cannot_take_poise_down(self):
        game = self.write("m.poise", 'state x = 0\nupdate from "libgame.so"')
        for names, body, words in (("x", "__builtin_trap();", "crashed"),
                                   ("x", "static int n; *x = ++n;", "hidden state"),
                                   ("y", "", "does not declare y"), ("", "", "leaves out x")):
            self.write("game.c", f"""const char *poise_states(void) {{ return "{names}"; }}
const char *poise_params(void) {{ return ""; }}
void poise_update(double *x) {{ {body} }}""")
            self.build(*CC, "game.c", "-o", "libgame.so")
            done = self.start("check", game, "--allow-run")
            self.assertEqual(done.returncode, 3)
            self.assertIn(words, done.stderr)

    def test_nothing_runs_unasked_and_no_shell_runs_at_all(self):
        game = self.raw(start="open('ran', 'w')")
        book = self.write("book.md", "```poise-run\npoise check m.poise --allow-run\n```\n")
        for words in ("check", game), ("check", self.folder), ("notebook",
                                                               book, "-o", self.folder / "o"):
            done = self.start(*words)
            self.assertEqual(done.returncode, 2)
            self.assertIn("--allow-run", done.stdout + done.stderr)
        self.start("check", self.write("s.poise", 'state x = 0\nupdate from "true; touch ran"'),
                   "--allow-run")
        self.assertFalse((self.folder / "ran").exists())
        self.assertEqual(
            self.start(
                "notebook",
                book,
                "-o",
                self.folder / "o",
                "--allow-run").returncode,
            0)

    def test_no_child_outlives_poise(self):
        game = self.raw(
            start="import os, time; os.symlink(str(os.getpid()), 'pid'); time.sleep(60)")
        for way in signal.SIGKILL, signal.SIGTERM:
            with subprocess.Popen([POISE, "check", game, "--allow-run"],
                                  stderr=subprocess.DEVNULL) as poise:
                while not (self.folder / "pid").is_symlink():
                    time.sleep(0.05)
                poise.send_signal(way)
            state = Path("/proc", os.readlink(self.folder / "pid"), "stat")
            (self.folder / "pid").unlink()
            for _ in range(100):
                if gone := not state.exists() or ") Z" in state.read_text():
                    break
                time.sleep(0.05)
            self.assertTrue(gone)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[2:])
