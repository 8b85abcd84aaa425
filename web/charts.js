// Every call to Chart.js.
import { download, make, setChildren } from './dom.js';
import { penOf, pointsOf } from './pens.js';
import { pngOf, svgOf } from './svg.js';

/** The width of a chart's frame over its height, roughly. */
const SHAPE = 2.1;
const COMPACT = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 9 });

/** @param {Plot} plot */
function limitsOf(plot) {
  if (plot.end !== undefined)
    return { x: { min: 0, max: plot.end / plot.unit }, y: { min: plot.low, max: plot.high } };
  const [x, y] = /** @type {const} */ (['x', 'y']).map((axis) => {
    const values = plot.series.flatMap((series) => series[axis]).filter((value) => value !== null);
    return {
      middle: (Math.max(...values) + Math.min(...values)) / 2,
      span: Math.max(...values) - Math.min(...values),
    };
  });
  const half = 0.58 * Math.max(x.span / SHAPE, y.span, 0.01);
  return {
    x: { min: x.middle - SHAPE * half, max: x.middle + SHAPE * half },
    y: { min: y.middle - half, max: y.middle + half },
  };
}

/** @param {number} value */
function tickOf(value) {
  const rounded = Number(value.toPrecision(9));
  if (Math.abs(rounded) >= 1e15) return rounded.toExponential();
  return Math.abs(rounded) < 1e5 ? String(rounded) : COMPACT.format(rounded);
}

/**
 * @param {string} text
 * @param {{min?: number, max?: number}} limits
 * @returns {import('chart.js').ScaleOptions<'linear'>}
 */
function axisOf(text, limits) {
  return {
    type: 'linear',
    ...limits,
    title: { display: true, text, color: THEME.ink },
    grid: { color: '#E4E4E4' },
    ticks: {
      color: THEME.ink,
      includeBounds: false,
      maxRotation: 0,
      maxTicksLimit: 7,
      callback: (v) => tickOf(Number(v)),
    },
  };
}

class Figure {
  /** @param {Plot} plot */
  constructor(plot) {
    this.plot = plot;
    this.caption = make('figcaption', {});
    this.canvas = make('canvas', { role: 'img' });
    this.element = make(
      'figure',
      { className: 'chart' },
      this.caption,
      make('div', {}, this.canvas),
      ...['SVG', 'PNG'].map((type) =>
        make('button', { type: 'button', onclick: () => this.save(type) }, `Save ${type}`),
      ),
    );
    /** @type {import('chart.js').Chart<'line'> | undefined} */
    this.chart = undefined;
  }

  /** @param {Plot} plot */
  draw(plot) {
    this.plot = plot;
    this.caption.textContent = this.canvas.ariaLabel = plot.title;
    const limits = limitsOf(plot);
    /** @type {import('chart.js').ChartOptions<'line'>} */
    const options = {
      animation: false,
      parsing: false,
      events: [],
      maintainAspectRatio: false,
      scales: { x: axisOf(plot.x, limits.x), y: axisOf(plot.y, limits.y) },
      plugins: {
        legend: {
          display: plot.series.length > 1,
          align: 'start',
          reverse: true,
          labels: { color: THEME.ink, boxWidth: 22, boxHeight: 6, filter: (item) => !!item.text },
        },
      },
    };
    const datasets = plot.series.map((series, k) => {
      const pen = penOf(series);
      return {
        label: series.label,
        data: pointsOf(series, plot.unit),
        order: -k,
        pointRadius: 0,
        borderWidth: pen.width,
        borderDash: pen.dash,
        borderJoinStyle: /** @type {const} */ ('round'),
        borderColor: pen.colour,
        backgroundColor: series.base
          ? pen.colour + Math.round(255 * pen.opacity).toString(16)
          : 'transparent',
        fill: series.base ? 'shape' : false,
      };
    });
    if (this.chart) {
      this.chart.options = options;
      this.chart.data.datasets = datasets;
      this.chart.update();
    } else {
      this.chart = new Chart(this.canvas, { type: 'line', data: { datasets }, options });
    }
  }

  /** @param {string} type */
  async save(type) {
    const svg = svgOf(this.plot, this.chart?.scales ?? {});
    const blob = type === 'SVG' ? new Blob([svg], { type: 'image/svg+xml' }) : await pngOf(svg);
    if (blob) download(`${this.plot.y}.${type.toLowerCase()}`, blob);
  }
}

export class Charts {
  /** @param {HTMLElement} holder */
  constructor(holder) {
    this.holder = holder;
    /** @type {Figure[]} */
    this.figures = [];
  }

  /**
   * @param {Plot[]} plots
   * @param {Plot[]} earlier Their lines are drawn behind, in grey,
   * @param {string} label under this name.
   */
  show(plots, earlier, label) {
    for (const figure of this.figures.splice(plots.length)) figure.chart?.destroy();
    plots.forEach((plot, k) => (this.figures[k] ??= new Figure(plot)));
    setChildren(
      this.holder,
      this.figures.map((figure) => figure.element),
    );
    plots.forEach((plot, k) => {
      const twin = earlier.find(
        (other) => other.y === plot.y && (plot.end !== undefined || other.x === plot.x),
      );
      /** @type {Series[]} */
      const behind = (twin?.series ?? [])
        .filter((series) => series.style === 'line')
        .map((series, place) => ({ ...series, style: 'pinned', label: place ? '' : label }));
      const end = behind.length && plot.end && twin?.end ? Math.max(plot.end, twin.end) : plot.end;
      this.figures[k].draw({ ...plot, end, series: [...behind, ...plot.series] });
    });
  }
}
