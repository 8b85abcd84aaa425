"""Usage: agreement.py POISE [--models N] [--first SEED] [--slow]

Every command asks one judge, so on generated models they must agree. An answer may be undecided
where another is not; two that are decided may not differ.
"""
import argparse
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from models import TABLE, generate, inert_forms

# As a share of a param's range: under chance, an edge is found only this closely.
NEAR_EDGE = 0.02


class Disagreement(Exception):
    pass


def expect(holds, words):
    if not holds:
        raise Disagreement(words)


def verdict_of(check):
    return 'pass' if check['pass'] else 'fail' if check['decided'] else 'undecided'


def expect_same(ours, theirs, words):
    expect(ours == theirs or {ours, theirs} & {'undecided', 'open'},
           f'{words}: {theirs}, not {ours}')


class Trial:
    def __init__(self, poise, folder, seed):
        self.poise, self.folder, self.model = poise, Path(folder), generate(seed)
        (self.folder / 'shop.csv').write_text(TABLE)
        self.check = self.ask('check', '--no-rivals')

    def ask(self, command, *args, text=None):
        (self.folder / 'm.poise').write_text(text or self.model.text())
        done = subprocess.run([self.poise, command, 'm.poise', *args, '--json', '--threads', '1'],
                              cwd=self.folder, capture_output=True, text=True, check=False)
        expect(done.stdout, f'{command} {args} exits with {done.returncode}: {done.stderr}')
        answer = json.loads(done.stdout)
        expect(answer.get('left_out') is None, f'{command} leaves out {answer.get("left_out")}')
        return answer

    def check_with(self, *args, text=None):
        return self.ask('check', '--no-rivals', '--no-remedies', *args, text=text)

    def cell(self, *flags):
        a, b = self.model.a, self.model.b
        answer = self.ask('map', f'a={a}:{a}:1', f'b={b}:{b}:1', *flags)
        return next(name for name, count in answer['counts'].items() if count), answer

    def maps(self):
        expect_same(verdict_of(self.check), self.cell('--verdict')[0], 'map --verdict')
        fate, answer = self.cell('--fate')
        expect_same(self.check['fate'], fate, 'map --fate')
        rulings = self.check['rulings']
        missed = 'missed' in (rulings['step'], rulings['uneven'])
        expect(missed or not answer['step_unstable'], 'map --fate blames a step that check passes')

    def sweep(self):
        a = self.model.a
        regions = self.ask('sweep', 'a=0.2:6')['regions']
        near = [r['fate'] for r in regions
                if r['from'] - 6 * NEAR_EDGE < a < r['to'] + 6 * NEAR_EDGE]
        # A sweep samples its fates, so among cycles and chaos it can miss a band.
        moving = {'cycles', 'chaotic', 'neutral'}
        fate = self.check['fate']
        expect(fate in near or 'undecided' in (fate, *near)
               or (fate in moving and moving & set(near)),
               f'sweep: {near}, not {fate}')

    def margins(self):
        margins = self.ask('margins')['margins']
        expect_same(self.check['pass'] or verdict_of(self.check),
                    bool(margins and margins['a']['goals']) or 'fail', 'margins')
        for name, margin in margins.items():
            for end in 'low', 'high':
                if not margin['goals'] or end not in margin['goals']:
                    continue
                inside = margin['goals'][end] + 1e-3 * (margin['value'] - margin['goals'][end])
                verdict = verdict_of(self.check_with('--set', f'{name}={inside!r}'))
                expect(verdict != 'fail', f'margins holds {name} = {inside!r}, which fails')

    def remedies(self):
        for remedy in self.check['remedies']:
            if remedy.get('param'):
                change = ['--set', f'{remedy["param"]}={remedy["value"]!r}']
            elif remedy.get('method'):
                change = ['--method', remedy['method']]
            elif 'uneven' not in self.model.features:
                change = ['--dt', repr(self.check['step']['dt'] / remedy['substeps'])]
            else:
                continue
            expect(self.check_with(*change)['pass'], f'the remedy "{remedy["text"]}" does not pass')

    def inert(self):
        for words, text in inert_forms(self.model).items():
            # One more draw renumbers the others, so runs with chance are other runs.
            if 'dice' in self.model.features and 'die' in words:
                continue
            rulings = self.check_with(text=text)['rulings']
            for aspect, ruling in self.check['rulings'].items():
                expect_same(ruling, rulings[aspect], f'{aspect}, with {words}')


def try_seed(poise, seed, slow):
    with tempfile.TemporaryDirectory() as folder:
        try:
            trial = Trial(poise, folder, seed)
            for part in trial.maps, trial.sweep, trial.margins, trial.remedies, trial.inert:
                # Margins under chance and a delay at once take minutes.
                dear = part == trial.margins and {'dice', 'delay'} <= set(trial.model.features)
                if slow or not dear:
                    part()
            return verdict_of(trial.check)
        except Disagreement as fault:
            print(f'Seed {seed}: {fault}\n{generate(seed).text()}', flush=True)
            return 'disagree'


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument('poise', type=os.path.abspath)
    parser.add_argument('--models', type=int, default=16)
    parser.add_argument('--first', type=int, default=int(os.environ.get('POISE_TEST_SEED', 0)))
    parser.add_argument('--slow', action='store_true')
    args = parser.parse_args()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda seed: try_seed(args.poise, seed, args.slow),
                                range(args.first, args.first + args.models)))
    print({name: results.count(name) for name in sorted(set(results))})
    # Nothing can disagree with an answer that is never given.
    return 'disagree' in results or results.count('undecided') > len(results) / 5


if __name__ == '__main__':
    sys.exit(main())
