// What lib/report/view.c and charts.c write, and what is in scope besides.

interface Series {
  label: string;
  style: 'line' | 'dashed' | 'thin' | 'wide' | 'band' | 'area' | 'pinned';
  colour: number;
  /** A null breaks the line. */
  x: (number | null)[];
  y: (number | null)[];
  /** The other edge of a band or an area. */
  base?: (number | null)[];
}

interface Plot {
  title: string;
  x: string;
  y: string;
  /** The unit of the x axis, in that of the data. */
  unit: number;
  /** Of time. A plot without one is of space, and keeps its proportions. */
  end?: number;
  /** Of the y axis, where it should not hold everything. */
  low?: number;
  high?: number;
  series: Series[];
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

interface Remedy {
  text: string;
  changes: Changes;
}

interface View {
  name: string;
  headline: string;
  html: string;
  verdict: Verdict;
  goals: { text: string; verdict: Verdict; measured: string; margin: string }[];
  remedies: Remedy[];
  knobs: Knob[];
  params: number;
  workbook?: boolean;
  charts: Plot[];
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
/** From plots/theme.gp. */
declare const THEME: {
  colour: string[];
  fill: string[];
  good: string;
  bad: string;
  faint: string;
  ink: string;
};
declare const Chart: typeof import('chart.js').Chart;
