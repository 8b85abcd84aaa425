#!/usr/bin/env python3
"""Usage: embed.py OUTPUT DEPFILE THEME [CHART_JS]. Writes the page's files as C strings."""
import base64
import hashlib
import json
import re
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
IMPORT = re.compile(r"^import .* from '\./(.*)';\n", re.MULTILINE)


def read(name: str) -> str:
    return (HERE / name).read_text(encoding='utf-8')


def joined(name: str, done: set[str]) -> str:
    """A module after all that it imports, in one scope; so top-level names must differ."""
    if name in done:
        return ''
    done.add(name)
    text = read(name)
    own = re.sub(r'^export ', '', IMPORT.sub('', text), flags=re.MULTILINE)
    return ''.join(joined(other, done) for other in IMPORT.findall(text)) + own


def theme_of(gnuplot: str) -> dict[str, object]:
    theme: dict[str, object] = dict(re.findall(r'(\w+) = "(#\w+)"', gnuplot))
    for name, colours in re.findall(r'array (\w+)\[\d+\] = (\[.*\])', gnuplot):
        theme[name] = json.loads(colours)
    return theme


def assets(theme: dict[str, object], library: str) -> dict[str, str]:
    def script(name: str) -> str:
        return (f'{library}\n(function () {{\n"use strict";\nconst THEME = {json.dumps(theme)};\n'
                f'{joined(name, set())}}})();\n')

    colours = ''.join(f'--{key}:{value};' for key, value in theme.items() if isinstance(value, str))
    style = f':root{{{colours}}}\n' + read('parts.css')
    live = script('live.js')
    digest = base64.b64encode(hashlib.sha256(live.encode()).digest()).decode()
    return {
        'live_page': (f'{read("page.html")}<style>{style}{read("page.css")}</style>\n'
                      f'<script>{live}</script>\n'),
        'live_policy': (f"default-src 'none'; script-src 'sha256-{digest}'; connect-src 'self'; "
                        "style-src 'unsafe-inline'; img-src data: blob:; frame-ancestors 'none'"),
        'slider_style': style,
        'slider_script': script('report.js'),
        'drawing_script': script('drawn.js'),
    }


def main(output: str, depfile: str, theme: str, chart_js: str = '') -> None:
    library = Path(chart_js).read_text(encoding='utf-8') if chart_js else ''
    library = re.sub(r'//# sourceMappingURL=.*', '', library)
    with open(output, 'w', encoding='ascii') as out:
        for name, text in assets(theme_of(Path(theme).read_text('utf-8')), library).items():
            data = ''.join(f'\\{byte:03o}' for byte in text.encode()) if library else ''
            out.write(f'const char poise_{name}[] = "{data}";\n')
    inputs = [path for path in HERE.iterdir() if path.suffix in ('.js', '.css', '.html')]
    escaped = ' '.join(str(path).replace(' ', '\\ ') for path in inputs)
    Path(depfile).write_text(f'{output}: {escaped}\n', encoding='utf-8')


if __name__ == '__main__':
    main(*sys.argv[1:])
