// What lib/report/view.c and plots/drawing.c write, and what is in scope besides.
// lib/report/plots/figure.h says what the parts of a figure mean.

interface Mark {
  stroke: 'lines' | 'dots' | 'area' | 'boxes' | 'arrows';
  label: string | null;
  colour: string;
  width: number;
  dash?: number;
  opacity?: number;
  glyph?: number;
  hatched?: boolean;
  main?: boolean;
  moves?: boolean;
  /** Row after row. A null lifts the pen. */
  numbers: (number | null)[];
}

interface Ruler {
  label: string;
  low: number;
  high: number;
  unit: number;
  log: boolean;
  names: string[];
}

interface Caption {
  text: string;
  x: number;
  y: number;
  side: number;
  above?: boolean;
}

interface Panel {
  title: string;
  subject?: string | null;
  x: Ruler;
  y: Ruler;
  height: number;
  wide?: boolean;
  toScale?: boolean;
  bare?: boolean;
  moments: string[];
  marks: Mark[];
  captions: Caption[];
}

interface Drawing {
  panels: Panel[];
  footnote?: string | null;
}

/** `key` and a value, joined, are a word of the command line. */
interface Knob {
  key: string;
  label: string;
  value: number;
  low: number | null;
  high: number | null;
  whole: boolean;
  axis: string | null;
  choices?: string[];
  chosen?: string;
}

type Verdict = 'pass' | 'fail' | 'undecided';
type Changes = Record<string, string>;

/** What is judged. */
interface Work {
  /** Empty for the file that `serve` was given. */
  file: string;
  changes: Changes;
  /** The editor's text, where it is not the file's. */
  edited?: string;
}

interface Remedy {
  text: string;
  changes: Changes;
}

interface View extends Drawing {
  name: string;
  headline: string;
  html: string;
  verdict: Verdict;
  reason?: string | null;
  goals: { text: string; verdict: Verdict; measured: string; margin: string }[];
  remedies: Remedy[];
  closers?: Remedy[];
  knobs: Knob[];
  params: number;
  /** Of a model alone. */
  settings?: Fields;
  subjects?: string[];
  dice?: boolean;
  workbook?: boolean;
}

type Fields = Record<string, number>;

/** What `poise export --lang js` gives. */
interface Loop {
  dt: number;
  defaults(changes?: Fields): Fields;
  start(state: Fields, params: Fields): void;
  step(state: Fields, params: Fields): void;
  states: Record<string, string>;
  params: Record<string, string>;
}

declare const shipped_loop: Loop;
/** From lib/report/plots/palette.h. */
declare const THEME: Record<string, string>;
/** Of the model language. */
declare const WORDS: { keywords: string[]; functions: string[] };

interface Place {
  line: number;
  ch: number;
}

/** As much of CodeMirror 5 as is used. */
interface TextEditor {
  getValue(): string;
  setValue(text: string): void;
  getLine(line: number): string;
  lastLine(): number;
  getCursor(): Place;
  setCursor(place: Place): void;
  refresh(): void;
  clearHistory(): void;
  setOption(name: string, value: unknown): void;
  on(event: string, act: (editor: TextEditor, change: { origin: string }) => void): void;
  markText(from: Place, to: Place, options: object): { clear(): void };
  addLineWidget(line: number, element: Element): { clear(): void };
  showHint(options: object): void;
}
declare const CodeMirror: {
  (holder: Element, options: object): TextEditor;
  defineSimpleMode(name: string, states: object): void;
};
