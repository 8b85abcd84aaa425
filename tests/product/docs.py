"""Usage: docs.py POISE DOCS_DIR. Runs the examples in every page that has any."""
import re
import subprocess
import sys
import tempfile
from pathlib import Path


def main(poise, folder):
    pages = [page for page in sorted(Path(folder).glob('*.md'))
             if re.search(r'^```+ *poise-run', page.read_text(encoding='utf-8'), re.MULTILINE)]
    if not pages:
        return f'no page in {folder} has examples'
    with tempfile.TemporaryDirectory() as out:
        failed = [page.name for page in pages
                  if subprocess.run([poise, 'notebook', page, '-o', out]).returncode]
    return f'examples fail in {", ".join(failed)}' if failed else 0


if __name__ == '__main__':
    sys.exit(main(*sys.argv[1:]))
