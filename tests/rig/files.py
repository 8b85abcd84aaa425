#!/usr/bin/env python3
"""Unity's and Godot's files, their projects, and copies with other masses:  files.py POISE"""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

POISE = Path(sys.argv[1]).resolve()
RIGS = Path(__file__).parents[1] / "cli" / "rigs"
HEAD = "%YAML 1.1\n%TAG !u! tag:unity3d.com,2011:\n"
GLTF = {"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0]}], "nodes": [
    {"name": "Rig", "children": [1]}, {"name": "hip", "children": [2]},
    {"name": "twist", "children": [3]}, {"name": "leg"}]}
BONES = """[gd_scene format=3]
[ext_resource type="PackedScene" path="res://doll.gltf" id="1"]
[sub_resource type="SphereShape3D" id="s"]
radius = 0.2
[node name="Doll" instance=ExtResource("1")]
""" + "".join(f"""[node name="{name}" type="PhysicalBone3D" parent="Rig/Skeleton3D"]
transform = Transform3D(1, 0, 0, 0, 1, 0, 0, 0, 1, 0, {y}, 0)
joint_type = 2
bone_name = "{name}"
[node name="Shape" type="CollisionShape3D" parent="Rig/Skeleton3D/{name}"]
shape = SubResource("s")
""" for name, y in (("leg", 0.5), ("hip", 1)))


class Files(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def poise(self, *words):
        done = subprocess.run([POISE, *words, "--json"], capture_output=True, text=True)
        return json.loads(done.stdout) if done.stdout else done.stderr

    def fixed(self, path, *flags):
        return self.poise("check", path, "--root", "fixed", "--no-remedies", *flags)

    def test_unity_takes_its_projects_settings(self):
        rig = self.write("Assets/dummy.prefab", (RIGS / "dummy.prefab").read_text())
        self.write("ProjectSettings/ProjectVersion.txt", "")
        self.write("ProjectSettings/TimeManager.asset",
                   HEAD + "--- !u!5 &1\nTimeManager:\n  Fixed Timestep: 0.005\n")
        self.write("ProjectSettings/DynamicsManager.asset",
                   HEAD + "--- !u!55 &1\nPhysicsManager:\n  m_DefaultSolverIterations: 17\n"
                   "  m_SolverType: 1\n")
        found = self.fixed(rig, "--engine", "unity")
        self.assertEqual((found["step"]["dt"], found["iterations"], found["solver"]),
                         (0.005, 17, "tgs"))

    def test_a_skeleton_in_another_file_is_read_or_named(self):
        self.write("project.godot", "[physics]\ncommon/physics_ticks_per_second=120\n")
        rig = self.write("doll.tscn", BONES)
        self.assertIn("doll.gltf", self.fixed(rig))
        self.write("doll.gltf", json.dumps(GLTF))
        found = self.fixed(rig)
        if "lacks Assimp" in found:
            self.skipTest(found)
        self.assertEqual({name: (bone["parent"], bone["mass"])
                          for name, bone in found["bones"].items()},
                         {"hip": (None, 1), "leg": ("hip", 1)})
        self.assertAlmostEqual(found["step"]["dt"], 1 / 120)
        self.assertIn("does not select Jolt",
                      self.poise("check", rig, "--engine", "godot3d")["reason"])

    def test_a_binary_prefab_gets_advice(self):
        self.assertIn("Force Text", self.fixed(self.write("a.prefab", b"\0\0\1\x40\0\0\0\x16")))

    def test_a_copy_has_the_masses_and_all_else(self):
        table = (RIGS / "arm.csv").read_text()
        self.write("commas.csv", table.replace(",", ";").replace(".", ",").replace("\n", "\r\n"))
        for rig, flags in ((RIGS / "dummy.prefab", ["--root", "fixed"]),
                           (RIGS / "dummy.tscn", ["--root", "fixed"]),
                           (self.folder / "commas.csv", ["--dt", "1e-4"]),
                           (RIGS / "nunchaku.urdf", []), (RIGS / "chain3_z07_nograv.xml", [])):
            before = self.poise("check", rig, *flags)
            if "this build" in before:
                continue
            copy = self.folder / f"copy{rig.suffix}"
            self.poise("tune", rig, *flags, "--least-mass", "12.5", "-o", copy)
            after = self.poise("check", copy, *flags)
            asked = self.poise("check", rig, *flags, "--least-mass", "12.5")
            for name, bone in before["bones"].items():
                self.assertAlmostEqual(after["bones"][name]["mass"], max(bone["mass"], 12.5))
            for name, joint in asked["joints"].items():
                self.assertAlmostEqual(after["joints"][name]["frequency"], joint["frequency"], 5)
            self.assertEqual(copy.read_bytes().count(b"\r"), rig.read_bytes().count(b"\r"))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
