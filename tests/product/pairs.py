"""Usage: pairs.py POISE [--share S]

Every command with every pair of its flags, on a model of each kind. Any answer or refusal will do,
but not a crash, a sanitizer's report, or JSON that does not parse. The flags come from --help, so
a new one is tried, or asked for here. With --share, only that share of the runs is made.
"""
import argparse
import itertools
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HEAD = 'param a = 1 in [0.9, 1.1]\nparam b = 4 in [3, 5]\nstate x = 2 in [0, 50]\n'
END = 'until 4\nrequire final(x) > 1\n'
FILES = {
    'rates.poise': HEAD + "flow in to x = b\nx' = -a * x\nstep euler 1/4 in [1/8, 1/4]\n" + END,
    'jumps.poise': HEAD + 'update { x += dt * (b - a * x) }\nevery 2 { x += 1 }\nstep 1/4\n' + END,
    'dice.poise': HEAD + 'state y[i in 1..2] = 0\nupdate { x += b * random() - a * x; '
                         'y[i in 1..2] = x }\n' + END,
    'delay.poise': HEAD + "x' = b - a * delay(x, 1/2)\nstep euler 1/4\n" + END,
    'actions.poise': HEAD + 'action gamble { x += b * chance(0.2) - a }\n',
    'rig.csv': (Path(__file__).parents[1] / 'cli/rigs/arm.csv').read_text(encoding='utf-8'),
}
BESIDE = {'seen.csv': 't,x\n1,3\n2,3.5\n3,3.8\n4,3.9\n', 'params.json': '{"b": 4.5}'}
OPERANDS = {'compare': ['params.json'], 'levers': ['final(x)'], 'sweep': ['a=0.9:1.1'],
            'map': ['a=0.9:1.1:2', 'b=3:5:2'], 'report': ['-o', 'r.md'],
            'tune': ['--population', '4', '--generations', '1'],
            'check': [], 'drift': [], 'equilibria': [], 'export': [], 'margins': [],
            'simulate': [], 'timestep': []}
OF_RIGS = {'map': ['hz=30:60:2', 'stiffness_factor=1:2:2'], 'report': ['-o', 'r.md']}
VALUES = {
    'require': 'lowest(x) > 0', 'at': '1', 'hz': '4,8', 'max-jumps': '100', 'show': 'x',
    'every': '1', 'levers': 'final(x)', 'fit': 'seen.csv', 'color': 'final(x)', 'vary': 'a',
    'population': '4', 'generations': '1', 'seed': '3', 'runs': '64', 'run': '1',
    'tolerance': '0.1', 'lang': 'js', 'name': 'n', 'namespace': 'n', 'engine': 'jolt',
    'iterations': '4', 'solver': 'tgs', 'max-stretch': '1', 'max-sag': '9', 'root': 'fixed',
    'up': 'y', 'stiffness': '50', 'damping': '5', 'stiffness-times': '1', 'damping-times': '2',
    'gravity': '5', 'kick': '0.1', 'set': 'b=5', 'params': 'params.json', 'method': 'rk4',
    'substeps': '2', 'trials': '2', 'max-gap': '0.1', 'max-past-limit': '30', 'least-mass': '1',
    'against': 'seen.csv', 'junit': 'out.xml', 'no-collide': 'upper arm,hand',
    'dt': '1/8', 'until': '2', 'jacobian': 'fd', 'plot': 'p.gp', 'o': 'out.md', 'threads': '2'}


def runs_of(poise, command):
    usage = subprocess.run([poise, command, '--help'], capture_output=True, text=True).stdout
    listed = re.findall(r'^  (--?[a-z0-9-]+)( \S+)? +(rig:)?', usage, re.M)
    for name in FILES:
        flags = [[flag, VALUES[flag.lstrip('-')]] if value else [flag]
                 for flag, value, of_rigs in listed
                 if flag != '--help' and (name == 'rig.csv' or not of_rigs)]
        for first, second in itertools.combinations(flags, 2):
            operands = OF_RIGS.get(command, []) if name == 'rig.csv' else OPERANDS[command]
            if name != 'rig.csv' or 'RIG' in usage:
                yield [command, name, *operands, *first, *second]


def is_sound(poise, args):
    with tempfile.TemporaryDirectory() as folder:
        for name, text in {**FILES, **BESIDE}.items():
            Path(folder, name).write_text(text)
        done = subprocess.run([poise, *args], cwd=folder, capture_output=True, text=True)
    sound = 0 <= done.returncode <= 3 and not re.search('Sanitizer|runtime error', done.stderr)
    if sound and '--json' in args and done.stdout:
        try:
            json.loads(done.stdout)
        except ValueError:
            sound = False
    if not sound:
        print(f'poise {" ".join(args)} ends with {done.returncode}: {done.stderr:.3000}',
              flush=True)
    return sound


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument('poise', type=os.path.abspath)
    parser.add_argument('--share', type=float, default=1)
    args = parser.parse_args()
    runs = [run for command in OPERANDS for run in runs_of(args.poise, command)]
    runs = random.Random(os.environ.get('POISE_TEST_SEED', '0')).sample(
        runs, round(args.share * len(runs)))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        sound = list(pool.map(lambda run: is_sound(args.poise, run), runs))
    print(f'{sum(sound)} of {len(sound)} runs are sound')
    return not sound or not all(sound)


if __name__ == '__main__':
    sys.exit(main())
