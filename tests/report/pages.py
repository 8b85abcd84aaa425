#!/usr/bin/env python3
"""Tunes the walker, runs every notebook and writes reports:  pages.py PATH/TO/poise"""
import json
import math
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from html import unescape
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WALKER = ROOT / "models/motion/walker.poise"
SMALL_SEARCH = ["--population", "24", "--generations", "12"]
DRAWS = shutil.which("gnuplot") is not None


class PoiseTest(unittest.TestCase):
    program = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.out = Path(folder.name)

    def poise(self, *args):
        done = subprocess.run([self.program, *args], capture_output=True, encoding="utf-8")
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout


class Walker(PoiseTest):
    def tune(self, *args):
        saved = self.out / "tuned.json"
        self.poise("tune", WALKER, *SMALL_SEARCH, "-o", saved, *args)
        return saved

    def walk(self, *args):
        """The last state of a run, and the fastest that a hip turned in it."""
        final = json.loads(self.poise("simulate", WALKER, "--json", *args))["final"]["state"]
        names, *rows = (line.split(",")
                        for line in self.poise("simulate", WALKER, "--csv", *args).splitlines())
        return final, max(abs(float(value)) for row in rows
                          for name, value in zip(names, row) if "swing" in name)

    def test_tuned_goes_further_within_its_limits(self):
        untuned, _ = self.walk()
        tuned, fastest = self.walk("--params", self.tune())
        self.assertGreater(tuned["x"], 3 * untuned["x"])
        self.assertEqual(tuned["fell"], 0)
        self.assertLess(fastest, 3)

    def test_distance_alone_breeds_a_flail(self):
        _, fastest = self.walk("--params", self.tune("--set", "fastest=1000"))
        self.assertGreater(fastest, 6)

    def test_threads_do_not_change_the_result(self):
        self.assertEqual(self.tune("--threads", "1", "--generations", "3").read_text(),
                         self.tune("--threads", "2", "--generations", "3").read_text())

    def test_notebook_has_the_gallery_model(self):
        model = WALKER.read_text(encoding="utf-8")
        self.assertIn(model[model.index("title"):],
                      (ROOT / "notebooks/walker.md").read_text(encoding="utf-8"))


class Pages(PoiseTest):
    def assert_pictures_exist(self, page):
        for target in re.findall(r"!\[.*?\]\((.+?)\)", page.read_text(encoding="utf-8")):
            self.assertTrue(target.startswith("data:") or (page.parent / target).is_file(), target)

    def test_notebooks(self):
        for notebook in sorted(ROOT.glob("notebooks/*.md")):
            with self.subTest(notebook.name):
                folder = self.out / notebook.stem
                self.poise("notebook", notebook, "-o", folder)
                source = notebook.read_text(encoding="utf-8")
                page = (folder / notebook.name).read_text(encoding="utf-8")
                html = (folder / f"{notebook.stem}.html").read_text(encoding="utf-8")
                for heading in re.findall(r"^##? .*", source, re.M):
                    self.assertIn(heading, page)
                self.assertNotIn("error:", page)
                self.assert_pictures_exist(folder / notebook.name)
                self.assertEqual(html.count('<div class="charts"'), source.count("--plot"))
                if DRAWS:
                    self.assertEqual(html.count("<noscript><svg"), source.count("--plot"))

    def test_own_pictures_are_copied(self):
        (self.out / "in/art").mkdir(parents=True)
        (self.out / "in/art/the map.png").write_bytes(b"PNG")
        notebook = self.out / "in/note.md"
        notebook.write_text("![map](art/the%20map.png) ![gone](gone.png)\n")
        done = subprocess.run([self.program, "notebook", notebook, "-o", self.out],
                              capture_output=True, encoding="utf-8")
        self.assertIn("'gone.png' cannot be read", done.stderr)
        link = re.search('<img src="(.*?)" alt="map"', (self.out / "note.html").read_text())[1]
        self.assertEqual((self.out / link).read_bytes(), b"PNG")

    def panels(self, model, *args):
        """The figure of one command, as the browser gets it."""
        notebook = self.out / "in.md"
        notebook.write_text(f"```poise\n{model}\n```\n\n```poise-run\n"
                            f"{' '.join(args)} model --plot a.svg\n```\n")
        self.poise("notebook", notebook, "-o", self.out / "made")
        page = (self.out / "made/in.html").read_text(encoding="utf-8")
        return json.loads(unescape(re.search('data-charts="(.*?)"', page, re.S)[1]))["panels"]

    def test_a_goal_has_its_quantity_and_its_band(self):
        panel = self.panels("time try\nstate a = 1\nstate b = 2\na' = -a\nb' = -b\nuntil 5\n"
                            "require 0.01 < final(a + b) and final(a + b) < 2", "check")[0]
        band, _, line = panel["marks"]
        self.assertEqual((panel["y"]["label"], panel["x"]["label"]), ("a + b", "time (tries)"))
        self.assertEqual(band["numbers"][1::2], [0.01, 2])
        for time, value in zip(line["numbers"][::2], line["numbers"][1::2]):
            self.assertAlmostEqual(value, 3 * math.exp(-time), 5)

    def test_every_prestige_falls_the_whole_way(self):
        for restart in 0, 1:
            panel = self.panels("state gold = 1\nuntil 900000\nupdate { gold = "
                                f"if(mod(t + 1, 100000) == 0, {restart}, gold * 1.0002 + 1) }}",
                                "simulate --log")[0]
            powers = panel["marks"][0]["numbers"][1::2]
            self.assertTrue(panel["y"]["log"])
            self.assertEqual(sum(a > 12 and b <= 0 for a, b in zip(powers, powers[1:])), 9)

    def test_big_numbers_have_a_log_ruler(self):
        panel = self.panels("state gold = 1 as big\nupdate { gold = gold * 1e10 }\nuntil 500",
                            "simulate")[0]
        self.assertTrue(panel["y"]["log"])
        self.assertAlmostEqual(panel["marks"][0]["numbers"][-1], 5000, 3)

    def test_links_and_comments_span_blocks(self):
        notebook = self.out / "in" / "note.md"
        notebook.parent.mkdir()
        notebook.write_text("See [the plan][p]. <!-- private --> `<!-- code -->`\n\n"
                            "```poise\nstate x = 1\nx' = -x\n```\n\n"
                            "<!--\n```poise-run\npoise nonsense\n```\n-->\n\n"
                            "```poise-run\ncheck model --plot a.svg\n```\n\n[p]: plan.html\n")
        self.poise("notebook", notebook, "-o", self.out)
        html = (self.out / "note.html").read_text(encoding="utf-8")
        self.assertIn('<a href="plan.html">the plan</a>', html)
        self.assertIn("<code>&lt;!-- code --&gt;</code>", html)
        self.assertNotRegex(html, "private|nonsense")
        self.assertIn("<!-- private -->", (self.out / "note.md").read_text(encoding="utf-8"))

    @unittest.skipUnless(DRAWS, "needs gnuplot")
    def test_a_percent_sign_stays_in_a_tic(self):
        rig = self.out / "rig.csv"
        rig.write_text((ROOT / "models/ragdoll/tail.csv").read_text().replace("tail", "5%s tail"))
        self.poise("timestep", rig, "--plot", self.out / "rig.svg")
        self.assertIn("5%s tail", (self.out / "rig.svg").read_text(encoding="utf-8"))

    def test_reports(self):
        for model, finding in [("ecosystem/deer-wolves.poise", "21.3"),  # death/(0.25*predation)
                               ("motion/ball.poise", "1.9"),  # The bounces end at 3 sqrt(4/9.81).
                               ("ragdoll/elbow.poise", "FAIL")]:
            for suffix in ".html", ".md":
                with self.subTest(model + suffix):
                    page = self.out / (Path(model).stem + suffix)
                    self.poise("report", ROOT / "models" / model, "-o", page)
                    text = re.sub("<script.*?</script>", "", page.read_text(encoding="utf-8"),
                                  flags=re.S)
                    self.assertIn(finding, re.sub("<svg.*?</svg>", "", text, flags=re.S))
                    self.assertNotRegex(text, r'(src|<link[^>]*href)="(?!data:)')
                    self.assert_pictures_exist(page)
                    if DRAWS and suffix == ".html":
                        self.assertRegex(text, "<svg|<img")


if __name__ == "__main__":
    PoiseTest.program = sys.argv.pop(1)
    unittest.main()
