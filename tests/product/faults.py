"""Usage: faults.py POISE [--no-caps]. A failing machine or an oversized input ends clearly."""
import os
import resource
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

POISE = os.path.abspath(sys.argv[1])
CAN_CAP_MEMORY = '--no-caps' not in sys.argv
PATIENCE = 300  # Seconds; only there to end a hang.
MB = 1 << 20
BAD_INPUT, UNFINISHED = 2, 3
DECAY = "param a = 1; param b = 1; state x = 1; x' = b - a * x; step euler 0.01\n"
LONG_RUN = 'simulate m.poise --as-shipped --until 9e6'
OLD = 'what was here before\n'


def cap(kind, size):
    return lambda: resource.setrlimit(kind, (size, size))


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.write('m.poise', DECAY)

    def write(self, name, text):
        path = self.folder / name
        path.write_text(text)
        return path

    def start(self, command, stdout=subprocess.DEVNULL, before=None, **env):
        # Each thread takes address space, so a cap would otherwise depend on the number of cores.
        env = dict(os.environ, OPENBLAS_NUM_THREADS='1', OMP_NUM_THREADS='2', **env)
        process = subprocess.Popen([POISE, *command.split()], cwd=self.folder, env=env, text=True,
                                   stdout=stdout, stderr=subprocess.PIPE, preexec_fn=before)
        self.addCleanup(process.kill)
        return process

    def ends(self, process, status, words):
        message = process.communicate(timeout=PATIENCE)[1]
        self.assertEqual(process.returncode, status, message[:500])
        self.assertIn(words, message)

    def untouched(self, path, text=OLD):
        self.assertEqual(path.read_text(), text)
        self.assertEqual(list(self.folder.glob('*.part')), [])


class Faults(Case):
    @unittest.skipUnless(os.path.exists('/dev/full'), 'needs /dev/full')
    def test_full_device(self):
        for command in 'check m.poise', 'equilibria m.poise --json', LONG_RUN:
            with self.subTest(command), open('/dev/full', 'w') as full:
                self.ends(self.start(command, stdout=full), UNFINISHED, 'No space left')

    def test_disk_fills_during_a_write(self):
        for command in LONG_RUN + ' -o', 'export m.poise --lang c -o', 'check m.poise --plot':
            with self.subTest(command):
                out = self.write('out.gp', OLD)
                self.ends(self.start(command + ' out.gp', before=cap(resource.RLIMIT_FSIZE, 200)),
                          UNFINISHED, 'cannot write')
                self.untouched(out)

    def test_closed_pipe(self):
        for command in 'check m.poise', LONG_RUN, 'map m.poise a=1:2:300 b=1:2:300 --csv':
            with self.subTest(command):
                reader, writer = os.pipe()
                os.close(reader)
                process = self.start(command, stdout=writer)
                os.close(writer)
                self.ends(process, UNFINISHED, 'Broken pipe')

    def test_unwritable_path(self):
        for flag in '-o no/out.txt', '-o m.poise/out.txt', '-o .', '--plot no/out.gp':
            with self.subTest(flag):
                self.ends(self.start('check m.poise ' + flag), BAD_INPUT, 'cannot write')

    @unittest.skipIf(os.geteuid() == 0, 'root may write any file')
    def test_read_only_file(self):
        out = self.write('out.txt', OLD)
        out.chmod(0o444)
        self.ends(self.start('check m.poise -o out.txt'), BAD_INPUT, 'cannot write')
        self.untouched(out)

    def draw_without_gnuplot(self):
        out = self.write('out.svg', OLD)
        self.ends(self.start('check m.poise --plot out.svg', PATH=str(self.folder)),
                  UNFINISHED, 'gnuplot')
        self.untouched(out)
        self.assertIn('plot', (self.folder / 'out.gp').read_text())
        self.ends(self.start('report m.poise -o out.md', PATH=str(self.folder)),
                  0, 'left as its script')

    def test_missing_gnuplot(self):
        self.draw_without_gnuplot()

    def test_failing_gnuplot(self):
        self.write('gnuplot', '#!/bin/sh\necho "<svg"\necho broken >&2\nexit 1\n').chmod(0o755)
        self.draw_without_gnuplot()

    @unittest.skipUnless(CAN_CAP_MEMORY, 'a sanitizer needs the address space')
    def test_failed_allocation(self):
        def starts(size):
            process = self.start('--version', before=cap(resource.RLIMIT_AS, size))
            process.communicate(timeout=PATIENCE)
            return process.returncode == 0

        least = next(size for size in range(32 * MB, 2048 * MB, 16 * MB) if starts(size))
        self.write('big.poise', "state x[i in 1..90000] = 1; x[i in 1..90000]' = sin(i * x[i])")
        out = self.write('out.csv', OLD)
        self.ends(self.start('simulate big.poise --until 1 -o out.csv',
                             before=cap(resource.RLIMIT_AS, least)), UNFINISHED, 'out of memory')
        self.untouched(out)

    def test_interrupt(self):
        for number in signal.SIGINT, signal.SIGTERM:
            with self.subTest(number):
                out = self.write('out.csv', OLD)
                process = self.start(LONG_RUN + ' -o out.csv')
                deadline = time.monotonic() + PATIENCE
                while not any(draft.stat().st_size for draft in self.folder.glob('*.part')):
                    self.assertIsNone(process.poll())
                    self.assertLess(time.monotonic(), deadline)
                    time.sleep(0.01)
                process.send_signal(number)
                self.ends(process, -number, 'stopped')
                self.untouched(out)

    def test_output_is_an_input(self):
        inputs = {'m.poise': DECAY, 'p.json': '{"a": 2}', 'page.md': '# Page\n'}
        for name, text in inputs.items():
            self.write(name, text)
        (self.folder / 'link.gp').symlink_to('m.poise')
        for command in ('check m.poise -o ./m.poise', 'check m.poise --plot link.gp',
                        'simulate m.poise -o m.poise', 'export m.poise --lang c -o m.poise',
                        'check m.poise --params p.json -o p.json', 'notebook page.md -o .'):
            with self.subTest(command):
                self.ends(self.start(command), BAD_INPUT, 'input')
                for name, text in inputs.items():
                    self.untouched(self.folder / name, text)


class Limits(Case):
    def refused(self, command, words, status=BAD_INPUT):
        before = cap(resource.RLIMIT_AS, 2048 * MB) if CAN_CAP_MEMORY else None
        with self.subTest(command=command, words=words):
            self.ends(self.start(command, before=before), status, words)

    @unittest.skipUnless(CAN_CAP_MEMORY, 'sanitizers take minutes to reach these limits')
    def test_model_text(self):
        doubling = ''.join(f'fn f{k + 1}(a) = f{k}(a) + f{k}(a + {k})\n' for k in range(60))
        chain = ''.join(f'let a{k} = a{k + 1} + 1\n' for k in range(5000))
        for text, words in (
            ("x' = " + '(' * 300 + 'x' + ')' * 300, 'limit is 200 levels'),
            ('update {' + 'if x > 0 {' * 300 + '}' * 301, 'limit is 200 levels'),
            (chain + "let a5000 = x; x' = a0", 'limit is 4000 levels'),
            ('param p[i in 1..2, j in 1..2, k in 1..2, l in 1..2] = 0', 'at most 3 indices'),
            ("param p[i in 1..1000000] = 0; x' = 0", 'limit is 500000'),
            ("x' = sum(i in 1..100000, sum(j in 1..100000, 0))", 'limit is 50000000 terms'),
            ('update { repeat 100000 { repeat 100000 { x = x } } }', 'limit is 50000000 terms'),
            ('update { repeat 990000 { x = ' + 'sin(' * 11 + 'x' + ')' * 11 + ' } }',
             '10000000 op'),
            (doubling + "fn f0(a) = a; x' = f60(x)", 'the limit is'),
        ):
            self.write('m.poise', 'state x = 1\n' + text)
            self.refused('check m.poise', words)

    def test_file_size(self):
        for name in 'big.poise', 'big.csv':
            self.write(name, '#' * (8 * MB + 1))
        for command in ('check big.poise', 'check big.csv', 'check m.poise --params big.csv',
                        'notebook big.poise -o pages', 'check /dev/zero'):
            self.refused(command, 'limit is 8 MB')

    def test_data(self):
        self.write('p.json', '{"a":' * 30 + '1' + '}' * 30)
        self.refused('check m.poise --params p.json', 'limit is 24 keys')
        self.write('rig.csv', 'name,parent,joint,x0,y0,z0,x1,y1,z1,radius,mass,stiffness,damping\n'
                   + ''.join(f'b{k},,x,0,0,0,0,0,1,0.1,1,1,1\n' for k in range(501)))
        self.refused('check rig.csv', 'limit is 500')

    def test_work(self):
        self.refused('map m.poise a=1:2:100000 b=1:2:100000', 'limit is 1000000000')
        self.refused('map m.poise a=1:2:2000000 b=1:2:2', '1000000')
        self.refused('simulate m.poise --as-shipped --until 1e12', 'limit is 1000000000')
        self.write('m.poise', "state x[i in 1..3000] = 1; let all = sum(j in 1..3000, x[j])\n"
                   "x[i in 1..3000]' = -x[i] * all")
        self.refused('equilibria m.poise', '2500')

    def test_jumps(self):
        self.write('m.poise', DECAY + 'every 0.001 { x += 1 }')
        self.refused('simulate m.poise --until 10 --max-jumps 77', '77', UNFINISHED)
        self.write('m.poise', DECAY + 'var v = 0; when v < 1 { v = 1 }; when v > 0 { v = 0 }')
        self.refused('simulate m.poise --until 10', '1000', UNFINISHED)


if __name__ == '__main__':
    unittest.main(argv=sys.argv[:1])
