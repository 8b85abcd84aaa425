#!/usr/bin/env python3
"""Usage: gallery.py OUTPUT DEPFILE. Writes the gallery as C, with its lines from the docs."""
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LISTING = ROOT / 'docs/gallery.md'
ROW = re.compile(r'^\| \[.*?\]\(\.\./models/(.*?)\) \|.*\| (.*?) \|$', re.MULTILINE)


def literal(data: bytes) -> str:
    return '"' + ''.join(f'\\{byte:03o}' for byte in data) + '"'


def main(output: str, depfile: str) -> None:
    lines = {name: re.sub(r'`|\[|\]\(.*?\)', '', line)
             for name, line in ROW.findall(LISTING.read_text(encoding='utf-8'))}
    found = sorted(path for path in (ROOT / 'models').rglob('*') if path.is_file())
    names = [*lines, *(name for path in found
                       if (name := path.relative_to(ROOT / 'models').as_posix()) not in lines)]
    with open(output, 'w', encoding='ascii') as out:
        out.write('#include "page/page.h"\n\nconst gallery_file gallery[] = {\n')
        for name in names:
            data = (ROOT / 'models' / name).read_bytes()
            line = literal(lines[name].encode()) if name in lines else 'NULL'
            out.write(f'{{{{{literal(name.encode())}, {literal(data)}, {len(data)}}}, {line}}},\n')
        out.write('};\nconst int gallery_count = COUNT(gallery);\n')
    inputs = ' '.join(str(path).replace(' ', '\\ ') for path in [LISTING, *found])
    Path(depfile).write_text(f'{output}: {inputs}\n', encoding='utf-8')


if __name__ == '__main__':
    main(*sys.argv[1:])
