#!/usr/bin/env python3
"""Usage: embed.py OUTPUT DEPFILE [CODEMIRROR]. Writes the page's files as C strings."""
import base64
import hashlib
import json
import re
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
PALETTE = HERE.parent / 'lib/report/plots/palette.h'
LANGUAGE = [HERE.parent / 'lib/lang' / name
            for name in ('parse_statement.c', 'builtins.c', 'chance.c')]
IMPORT = re.compile(r"^import [^;]* from '\./(.*)';\n", re.MULTILINE)
EDITOR_SCRIPTS = ['lib/codemirror.js', 'addon/mode/simple.js', 'addon/hint/show-hint.js']
EDITOR_STYLES = ['lib/codemirror.css', 'addon/hint/show-hint.css']


def read(path: Path) -> str:
    return path.read_text(encoding='utf-8')


def joined(name: str, done: set[str]) -> str:
    """A module after all that it imports, in one scope; so top-level names must differ."""
    if name in done:
        return ''
    done.add(name)
    text = read(HERE / name)
    own = re.sub(r'^export ', '', IMPORT.sub('', text), flags=re.MULTILINE)
    return ''.join(joined(other, done) for other in IMPORT.findall(text)) + own


def script(name: str, **constants: object) -> str:
    given = ''.join(f'const {key} = {json.dumps(value)};\n' for key, value in constants.items())
    return f'(function () {{\n"use strict";\n{given}{joined(name, set())}}})();\n'


def words_of_language() -> dict[str, list[str]]:
    """From the compiler's own tables."""
    statements, *tables = map(read, LANGUAGE)
    keywords = statements[statements.index('keywords[]'):].split(';')[0]
    return {'keywords': re.findall(r'"(\w+)"', keywords),
            'functions': re.findall(r'\{"([a-z]\w*)"[,}]', ''.join(tables))}


def assets(editor: Path | None) -> dict[str, str]:
    theme = {name.lower(): value
             for name, value in re.findall(r'POISE_(\w+) "(#\w+)"', read(PALETTE))}
    colours = ''.join(f'--{key}:{value};' for key, value in theme.items())
    style = f':root{{{colours}}}\n' + read(HERE / 'parts.css')
    library, its_style = (''.join(read(editor / name) for name in names) if editor else ''
                          for names in (EDITOR_SCRIPTS, EDITOR_STYLES))
    live = library + script('live.js', THEME=theme, WORDS=words_of_language())
    digest = base64.b64encode(hashlib.sha256(live.encode()).digest()).decode()
    return {
        'live_page': (f'{read(HERE / "page.html")}<style>{its_style}{style}'
                      f'{read(HERE / "page.css")}</style>\n<script>{live}</script>\n'),
        'live_policy': (f"default-src 'none'; script-src 'sha256-{digest}'; connect-src 'self'; "
                        "style-src 'unsafe-inline'; img-src data: blob:; frame-ancestors 'none'"),
        'slider_style': style,
        'slider_script': script('report.js', THEME=theme),
        'drawing_script': script('drawn.js', THEME=theme),
    }


def main(output: str, depfile: str, editor: str = '') -> None:
    with open(output, 'w', encoding='ascii') as out:
        for name, text in assets(Path(editor) if editor else None).items():
            data = ''.join(f'\\{byte:03o}' for byte in text.encode())
            out.write(f'const char poise_{name}[] = "{data}";\n')
    inputs = [path for path in HERE.iterdir() if path.suffix in ('.js', '.css', '.html')]
    escaped = ' '.join(str(path).replace(' ', '\\ ') for path in [*inputs, PALETTE, *LANGUAGE])
    Path(depfile).write_text(f'{output}: {escaped}\n', encoding='utf-8')


if __name__ == '__main__':
    main(*sys.argv[1:])
