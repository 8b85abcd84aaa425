"""Usage: windows.py UNZIPPED_FOLDER. What is particular to Windows, under wine."""
import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
import urllib.request
from pathlib import Path
from unittest import mock

HOME = Path(__file__).resolve().parent
COMPILER = 'x86_64-w64-mingw32-gcc-posix'
SHEETED = ('table mobs = "données\\drops.csv"\nstate gold = 0\n'
           "gold' = sum(m in mobs, mobs.drop[m]) - gold\n")
# Excel holds a sheet open for writing, and lets others read it only.
HOLDER = r'''#include <stdio.h>
#include <windows.h>
int main(int count, char **args)
{
    HANDLE file = CreateFileA(args[1], GENERIC_READ | GENERIC_WRITE | DELETE, FILE_SHARE_READ,
                              NULL, OPEN_EXISTING, 0, NULL);
    puts(file == INVALID_HANDLE_VALUE ? "failed" : "held");
    fflush(stdout);
    return getchar() < count;
}'''


def windows_path(path):
    return 'Z:' + str(path).replace('/', '\\')


class Windows(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(suffix=' Ωμέγα 魚')
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.deer = windows_path(UNZIPPED / 'models/ecosystem/deer-wolves.poise')

    def poise(self, *args, status=0):
        done = subprocess.run(['wine', UNZIPPED / 'poise.exe', *args], cwd=self.folder,
                              capture_output=True, stdin=subprocess.DEVNULL)
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertNotIn(b'\r', done.stdout)
        return (done.stdout + done.stderr * bool(status)).decode()

    def sheeted_model(self):
        (self.folder / 'données').mkdir()
        (self.folder / 'données/drops.csv').write_text('mob,drop\r\nÉlan,3\r\nrat,4\r\n', 'utf-16')
        (self.folder / 'золото.poise').write_text(SHEETED, 'utf-8')
        return windows_path(self.folder / 'золото.poise')

    def test_paths_in_any_letters(self):
        answer = json.loads(self.poise('check', self.sheeted_model(), '--json',
                                       '--set', 'mobs.drop[élan]=5'))
        self.assertEqual((answer['model'], answer['rest']), ('золото', {'gold': 9}))

    def test_wildcards(self):
        for name in 'ab':
            (self.folder / f'{name}.poise').write_text("state x = 1; x' = -x")
        self.assertEqual(self.poise('check', '*.poise').count('PASS'), 2)

    def test_a_sheet_that_is_open(self):
        model = self.sheeted_model()
        subprocess.run([COMPILER, '-xc', '-', '-o', self.folder / 'holder.exe'],
                       input=HOLDER.encode(), check=True)
        with subprocess.Popen(['wine', self.folder / 'holder.exe', 'drops.csv'],
                              cwd=self.folder / 'données', stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE) as holder:
            self.assertEqual(holder.stdout.readline().strip(), b'held')
            self.assertIn('gold 7', self.poise('check', model))
            self.poise('check', self.deer, '-o', 'données\\drops.csv', status=3)
        self.assertEqual(os.listdir(self.folder / 'données'), ['drops.csv'])

    def test_output_replaces_a_file_whole(self):
        out = self.folder / 'résultat.txt'
        out.write_text('old ' * 9999)
        self.poise('check', self.deer, '--set', 'nothing=1', '-o', out.name, status=2)
        self.assertEqual(out.read_text(), 'old ' * 9999)
        self.poise('check', self.deer, '-o', out.name)
        self.assertEqual(out.read_text('utf-8'), self.poise('check', self.deer))
        self.assertEqual(os.listdir(self.folder), [out.name])

    def test_an_input_is_kept(self):
        self.assertIn('an input', self.poise('check', self.sheeted_model(), '-o', 'ЗОЛОТО.poise',
                                             status=2))

    def test_pages_have_charts(self):
        self.poise('report', self.deer, '-o', 'page.html')
        self.poise('notebook', windows_path(UNZIPPED / 'notebooks/ecosystem.md'), '-o', 'a\\b')
        for page in 'page.html', 'a/b/ecosystem.html':
            self.assertIn('<div class="charts" data-charts=', (self.folder / page).read_text())

    def test_workbooks_and_xmile(self):
        wrapper = self.folder / 'poise'
        wrapper.write_text(f'#!/bin/sh\nexec wine "{UNZIPPED}/poise.exe" "$@"\n')
        wrapper.chmod(0o755)
        for test in 'base/workbooks.py', 'xmile/reading.py':
            subprocess.run([sys.executable, HOME.parent / test, wrapper], check=True)

    def test_serve(self):
        with subprocess.Popen(['wine', UNZIPPED / 'poise.exe', 'serve', self.deer, '--no-open'],
                              stdout=subprocess.PIPE, text=True) as server:
            try:
                address = re.search(r'http://\S+', server.stdout.readline())[0]
                fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
                self.assertIn(b'<script>', fetch(address).read())
                view = json.load(fetch(address.replace('/?', '/view?'), b'--dt=7'))
                self.assertEqual(view['verdict'], 'fail')
                port = re.search(r':(\d+)/', address)[1]
                self.assertIn('in use', self.poise('serve', self.deer, '--port', port, status=2))
            finally:
                server.kill()

    def test_a_games_own_dll(self):
        shop = UNZIPPED / 'adapters/c'
        model = (shop / 'shop.poise').read_text().replace('libshop.so', 'shop.dll')
        (self.folder / 'shop.poise').write_text(model)
        subprocess.run([COMPILER, '-shared', shop / 'shop.c', '-I', UNZIPPED / 'include',
                        '-o', self.folder / 'shop.dll'], check=True)
        answer = json.loads(self.poise('check', 'shop.poise', '--allow-run', '--json'))
        self.assertAlmostEqual(answer['rest']['gold'], 100 / 0.1, 3)

    def test_native_code_has_the_interpreters_bits(self):
        hashes = set()
        for native in 'never', 'always':
            with mock.patch.dict(os.environ, POISE_NATIVE=native):
                hashes.add(self.poise('simulate', self.deer, '--as-shipped', '--hash'))
        self.assertEqual(len(hashes), 1)

    def test_the_library(self):
        subprocess.run([COMPILER, UNZIPPED / 'examples/slider.c', '-I', UNZIPPED / 'include',
                        UNZIPPED / 'lib/poise.lib', '-o', self.folder / 'slider.exe'], check=True)
        done = subprocess.run(['wine', self.folder / 'slider.exe'], capture_output=True,
                              env={**os.environ, 'WINEPATH': windows_path(UNZIPPED)})
        self.assertIn(b'follow = 125: fail', done.stdout)


if __name__ == '__main__':
    UNZIPPED = Path(sys.argv.pop(1)).resolve()
    unittest.main()
