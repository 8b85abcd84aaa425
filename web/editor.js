// Every call to CodeMirror.
import { make } from './dom.js';

const NAME = /[\p{L}_][\p{L}\p{N}_]*/gu;
const MEASURES = ['final', 'lowest', 'highest', 'mean', 'first', 'ever', 'settling', 'swing'];
const OVER_MANY = ['sum', 'count', 'median', 'quantile', 'gini', 'argmin', 'argmax'];
const LINKS = ['in', 'as', 'from', 'to', 'and', 'or', 'not', 'else', 'where'];

const anyOf = (/** @type {string[]} */ names) => new RegExp(`(?:${names.join('|')})\\b`);

export class Editor {
  /**
   * @param {Element} holder
   * @param {() => void} onEdit
   */
  constructor(holder, onEdit) {
    CodeMirror.defineSimpleMode('poise', {
      start: [
        { regex: /#.*/, token: 'comment' },
        { regex: /"[^"]*"?/, token: 'string' },
        { regex: /\d[\d_]*\.?\d*(?:e[+-]?\d+)?|\.\d+/i, token: 'number' },
        { regex: anyOf([...WORDS.keywords, ...LINKS]), token: 'keyword' },
        { regex: anyOf([...WORDS.functions, ...MEASURES, ...OVER_MANY]), token: 'builtin' },
        { regex: /[\w\u0080-\uffff]+/, token: null },
      ],
    });
    this.area = CodeMirror(holder, {
      lineNumbers: true,
      lineWrapping: true,
      screenReaderLabel: 'The text of the file',
      // Tab moves on, as it does everywhere else.
      extraKeys: { Tab: false, 'Shift-Tab': false, 'Ctrl-Space': () => this.complete(0) },
    });
    /** @type {{clear(): void}[]} */
    this.marks = [];
    this.isModel = true;
    this.area.on('change', (_, { origin }) => origin !== 'setValue' && onEdit());
    this.area.on('inputRead', () => this.isModel && this.complete(2));
  }

  get text() {
    return this.area.getValue();
  }

  set text(text) {
    const cursor = this.area.getCursor();
    if (text === this.text) return;
    this.area.setValue(text);
    this.area.setCursor(cursor);
  }

  /** @param {boolean} isModel Other files are shown as plain text. */
  begin(isModel) {
    this.isModel = isModel;
    this.area.setOption('mode', isModel ? 'poise' : null);
    this.area.clearHistory();
    this.area.refresh();
  }

  /** @param {number} least Letters that must have been typed. */
  complete(least) {
    const hint = () => {
      const to = this.area.getCursor();
      const before = this.area.getLine(to.line).slice(0, to.ch);
      const typed = /[\p{L}\p{N}_]*$/u.exec(before)?.[0] ?? '';
      const own = this.text.replace(/#.*|".*?"/g, '').match(NAME) ?? [];
      const known = new Set([
        ...own,
        ...WORDS.keywords,
        ...MEASURES,
        ...OVER_MANY,
        ...WORDS.functions,
      ]);
      // A word that is already whole gets no list, so that Enter ends the line.
      const whole =
        own.filter((name) => name === typed).length > 1 || WORDS.functions.includes(typed);
      const offered = typed.length >= least && !/[#"]/.test(before) && !(least && whole);
      const list = [...known].filter((name) => offered && name.startsWith(typed) && name !== typed);
      return { list, from: { ...to, ch: to.ch - typed.length }, to };
    };
    this.area.showHint({ hint, completeSingle: false });
  }

  /**
   * @param {string} printed As the command prints errors and warnings.
   * @param {string} file Those of other files are left to the page.
   */
  showMistakes(printed, file) {
    for (const mark of this.marks.splice(0)) mark.clear();
    for (const [, path, row, column, kind, text] of printed.matchAll(
      /^(.*):(\d+):(\d+): (error|warning): (.*)/gm,
    )) {
      if (!path.endsWith(file)) continue;
      const line = Math.min(Number(row) - 1, this.area.lastLine());
      const ch = Number(column) - 1;
      const length = /^[\p{L}\p{N}_.]*/u.exec(this.area.getLine(line).slice(ch))?.[0].length || 1;
      this.marks.push(
        this.area.markText({ line, ch }, { line, ch: ch + length }, { className: 'at-fault' }),
        this.area.addLineWidget(line, make('div', { className: `remark ${kind}` }, text)),
      );
    }
  }
}
