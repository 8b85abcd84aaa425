// Figures on a page: each follows its width, replays if it moves, and can be copied or saved.
import { download, make, setChildren } from './dom.js';
import { drawPanel, rowsOf } from './draw.js';

const SAVED_WIDTH = 720;
const PNG_SCALE = 2;
const MOMENT_MS = 50;
/** An earlier run that is this many times as wide would flatten the present one. */
const FLATTENS = 8;

/** @typedef {(subject: string, value?: number) => void} GoalAdder */

/** @param {Blob} svg */
async function pngOf(svg) {
  const image = make('img', { src: URL.createObjectURL(svg) });
  await image.decode();
  const canvas = new OffscreenCanvas(PNG_SCALE * image.width, PNG_SCALE * image.height);
  canvas.getContext('2d')?.drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  return canvas.convertToBlob();
}

/**
 * @param {Panel} panel
 * @param {Panel} earlier Its main lines go behind,
 * @param {string} label under this name.
 * @returns {Panel}
 */
function withEarlier(panel, earlier, label) {
  const lift = (/** @type {number} */ y) =>
    earlier.y.log === panel.y.log ? y : panel.y.log ? Math.log10(y) : 10 ** y;
  const behind = earlier.marks
    .filter((mark) => mark.main)
    .map((mark, k) => ({
      ...mark,
      label: k ? null : label,
      colour: THEME.pink,
      width: 3,
      dash: 0,
      main: false,
      numbers: rowsOf(mark).flatMap(([x, y]) => [(x * earlier.x.unit) / panel.x.unit, lift(y)]),
    }));
  const [low, high] = [lift(earlier.y.low), lift(earlier.y.high)];
  const y = { ...panel.y, low: Math.min(panel.y.low, low), high: Math.max(panel.y.high, high) };
  const fits = behind.length && y.high - y.low < FLATTENS * (panel.y.high - panel.y.low);
  // A goal's band that reached the edge still does.
  const stretch = (/** @type {number | null} */ value, /** @type {number} */ k) =>
    k % 2 && value === panel.y.low ? y.low : k % 2 && value === panel.y.high ? y.high : value;
  const marks = panel.marks.map((mark) =>
    fits && mark.stroke === 'boxes' ? { ...mark, numbers: mark.numbers.map(stretch) } : mark,
  );
  const place = panel.toScale ? 1 : 0;
  return {
    ...panel,
    y: fits ? y : panel.y,
    marks: [...marks.slice(0, place), ...behind, ...marks.slice(place)],
  };
}

class Figure {
  /**
   * @param {Panel} panel
   * @param {Charts} charts
   */
  constructor(panel, charts) {
    const button = (/** @type {string} */ text, /** @type {() => void} */ onclick) =>
      make('button', { type: 'button', onclick }, text);
    this.panel = panel;
    this.charts = charts;
    this.caption = make('figcaption', {});
    this.picture = make('div', {});
    this.valueAt = (/** @type {number} */ y) => y;
    this.time = make('input', { type: 'range', min: '0', ariaLabel: 'time in the replay' });
    this.clock = make('output', {});
    this.player = make(
      'p',
      { className: 'player' },
      button('Play', () => charts.play()),
      this.time,
      this.clock,
    );
    this.goal = button('Add a goal', () => charts.addGoal?.(this.panel.subject ?? ''));
    this.said = make('span', { role: 'status' });
    this.element = make(
      'figure',
      { className: 'chart' },
      this.caption,
      this.picture,
      this.player,
      button('Copy as PNG', () => this.copy()),
      button('Save SVG', () => download(`${this.name}.svg`, this.file())),
      this.goal,
      this.said,
    );
    this.time.oninput = () => charts.showMoment(this.time.valueAsNumber, true);
    this.picture.ondblclick = (event) => {
      const y = event.clientY - this.picture.getBoundingClientRect().top;
      if (!this.goal.hidden) charts.addGoal?.(this.panel.subject ?? '', this.valueAt(y));
    };
    this.width = 0;
    new ResizeObserver(() =>
      requestAnimationFrame(() => this.picture.clientWidth !== this.width && this.draw()),
    ).observe(this.picture);
  }

  get name() {
    return `${this.charts.name} ${this.panel.subject ?? this.panel.title.slice(0, 60)}`.trim();
  }

  get moment() {
    return Math.min(this.charts.moment, this.panel.moments.length - 1);
  }

  /** @param {Panel} panel */
  take(panel) {
    this.panel = panel;
    this.caption.textContent = panel.title;
    this.element.classList.toggle('wide', !!panel.wide);
    this.player.hidden = !panel.moments.length;
    this.goal.hidden = !panel.subject || !this.charts.addGoal;
    this.time.max = String(panel.moments.length - 1);
    this.said.textContent = '';
  }

  draw(width = this.picture.clientWidth) {
    if (!(this.width = width)) return;
    const { svg, valueAt } = drawPanel(this.panel, width, { moment: this.moment });
    this.valueAt = valueAt;
    this.picture.replaceChildren(svg);
    this.time.valueAsNumber = this.moment;
    this.clock.value = this.panel.moments[this.moment] ?? '';
  }

  file() {
    const { svg } = drawPanel(this.panel, SAVED_WIDTH, { moment: this.moment, titled: true });
    return new Blob([new XMLSerializer().serializeToString(svg)], { type: 'image/svg+xml' });
  }

  async copy() {
    const png = pngOf(this.file());
    try {
      await navigator.clipboard.write([new ClipboardItem({ 'image/png': png })]);
      this.said.textContent = 'Copied.';
    } catch {
      download(`${this.name}.png`, await png);
      this.said.textContent = 'The clipboard is closed to this page, so it is saved.';
    }
  }
}

export class Charts {
  /**
   * @param {HTMLElement} holder
   * @param {string} name The start of a saved picture's name.
   */
  constructor(holder, name) {
    this.holder = holder;
    this.name = name;
    this.footnote = make('p', { className: 'wide' });
    /** @type {Figure[]} */
    this.figures = [];
    /** @type {GoalAdder | undefined} */
    this.addGoal = undefined;
    this.moment = Infinity;
    this.timer = 0;
  }

  /**
   * Replays that stand side by side keep the same time.
   * @param {number} moment
   */
  showMoment(moment, stop = false) {
    const replays = this.figures.filter(({ panel }) => panel.moments.length);
    this.moment = moment;
    for (const figure of replays) figure.draw();
    if (stop || replays.every(({ panel }) => moment >= panel.moments.length - 1))
      clearInterval(this.timer);
  }

  play() {
    this.showMoment(0, true);
    this.timer = setInterval(() => this.showMoment(this.moment + 1), MOMENT_MS);
  }

  /**
   * @param {Drawing} drawing
   * @param {Panel[]} earlier
   */
  show({ panels, footnote }, earlier = [], label = '') {
    const rival = (/** @type {Panel} */ panel) => {
      const isLike = (/** @type {Panel} */ other) =>
        other.y.label === panel.y.label && (panel.subject || other.x.label === panel.x.label);
      return earlier.filter(isLike)[panels.filter(isLike).indexOf(panel)];
    };
    this.figures.length = Math.min(this.figures.length, panels.length);
    panels.forEach((panel, k) => {
      const twin = rival(panel);
      (this.figures[k] ??= new Figure(panel, this)).take(
        twin ? withEarlier(panel, twin, label) : panel,
      );
    });
    this.footnote.textContent = footnote ?? '';
    setChildren(this.holder, [
      ...this.figures.map((figure) => figure.element),
      ...(footnote ? [this.footnote] : []),
    ]);
    // All are measured before any is drawn, so that the page is laid out once.
    this.figures
      .map((figure) => figure.picture.clientWidth)
      .forEach((width, k) => this.figures[k].draw(width));
  }
}
