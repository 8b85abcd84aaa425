"""Usage: layers.py LIB_DIR. Fails if a folder includes one that stands above it."""
import re
import sys
from pathlib import Path

ORDER = ['base', 'expr', 'numeric', 'guest', 'model', 'xmile', 'sheet', 'lang',
         'rig', 'engine', 'frame', 'integrate',
         'analysis/rest', 'analysis/lanes', 'analysis/fate', 'analysis/measure', 'analysis',
         'analysis/chance', 'analysis/exact', 'analysis/breaks', 'analysis/farm',
         'analysis/step', 'analysis/proof', 'analysis/judge',
         'analysis/range', 'analysis/check',
         'analysis/sweep', 'analysis/plane', 'analysis/map', 'analysis/fit',
         'analysis/trial', 'analysis/rig', 'report', 'export', 'live']


def rank(path):
    folder = Path(path).parent.as_posix()
    return max((len(name), place) for place, name in enumerate(ORDER)
               if f'{folder}/'.startswith(f'{name}/'))[1]


def main(lib):
    faults = []
    for file in sorted(Path(lib).rglob('*.[ch]')):
        name = file.relative_to(lib)
        # The sources at the top of analysis/ are commands, which use any subject.
        if name.parts[0] == 'include' or (name.parent.name == 'analysis' and name.suffix == '.c'):
            continue
        for header in re.findall(r'#include "(?!poise/)(.*/.*)"', file.read_text(encoding='utf-8')):
            if rank(header) > rank(name):
                faults.append(f'{name} includes {header}')
    return '\n'.join(faults) or 0


if __name__ == '__main__':
    sys.exit(main(*sys.argv[1:]))
