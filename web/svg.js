// Chart.js draws only pixels, so a chart is drawn again from its axes for a design doc.
import { penOf, pointsOf } from './pens.js';

const WIDTH = 720;
const HEIGHT = 400;
const BOX = { left: 84, right: 696, top: 72, bottom: 348 };

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {...(Node | string)} children
 */
function shape(tag, attributes, ...children) {
  const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/**
 * @param {Series} series
 * @param {string} d
 */
function stroke(series, d) {
  const pen = penOf(series);
  return shape(
    'path',
    series.base
      ? { d, fill: pen.colour, 'fill-opacity': pen.opacity }
      : {
          d,
          fill: 'none',
          stroke: pen.colour,
          'stroke-width': pen.width,
          'stroke-dasharray': pen.dash.join(' ') || 'none',
        },
  );
}

/** @param {Series[]} all */
function keyOf(all) {
  const named = all.filter((series) => series.label);
  const letters = named.reduce((sum, series) => sum + series.label.length + 5, 0);
  const size = Math.min(13, (WIDTH - 32) / (0.6 * letters));
  let x = 16;
  return named.flatMap((series) => {
    const parts = [
      stroke(
        series,
        series.base ? `M${x} 44h${1.5 * size}v10h${-1.5 * size}` : `M${x} 49h${1.5 * size}`,
      ),
      shape('text', { x: x + 2 * size, y: 54, 'font-size': size }, series.label),
    ];
    x += 0.6 * size * (series.label.length + 5);
    return parts;
  });
}

/**
 * @param {Plot} plot
 * @param {Record<string, import('chart.js').Scale>} scales
 */
export function svgOf(plot, { x, y }) {
  const across = (/** @type {number} */ v) =>
    BOX.left + ((v - x.min) / (x.max - x.min)) * (BOX.right - BOX.left);
  const up = (/** @type {number} */ v) =>
    BOX.bottom - ((v - y.min) / (y.max - y.min)) * (BOX.bottom - BOX.top);
  const grid = (/** @type {string} */ d) => shape('path', { d, stroke: '#E4E4E4' });
  const curves = plot.series.map((series) =>
    stroke(
      series,
      pointsOf(series, plot.unit)
        .map((p, k, all) =>
          isNaN(p.y)
            ? ''
            : `${k && !isNaN(all[k - 1].y) ? 'L' : 'M'}${across(p.x).toFixed(1)} ${up(p.y).toFixed(1)}`,
        )
        .join(''),
    ),
  );
  const frame = {
    x: BOX.left,
    y: BOX.top,
    width: BOX.right - BOX.left,
    height: BOX.bottom - BOX.top,
  };
  const middle = { 'text-anchor': 'middle' };
  return new XMLSerializer().serializeToString(
    shape(
      'svg',
      {
        width: WIDTH,
        height: HEIGHT,
        viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
        'font-family': 'sans-serif',
        'font-size': 13,
        fill: THEME.ink,
      },
      shape('rect', { width: WIDTH, height: HEIGHT, fill: 'white' }),
      shape(
        'text',
        {
          x: 16,
          y: 26,
          'font-size': Math.min(16, 1100 / plot.title.length),
          'font-weight': 'bold',
        },
        plot.title,
      ),
      ...keyOf(plot.series),
      ...x.ticks.flatMap(({ value, label }) => [
        grid(`M${across(value)} ${BOX.top}V${BOX.bottom}`),
        shape('text', { x: across(value), y: BOX.bottom + 18, ...middle }, String(label)),
      ]),
      ...y.ticks.flatMap(({ value, label }) => [
        grid(`M${BOX.left} ${up(value)}H${BOX.right}`),
        shape('text', { x: BOX.left - 6, y: up(value) + 4, 'text-anchor': 'end' }, String(label)),
      ]),
      shape('text', { x: (BOX.left + BOX.right) / 2, y: HEIGHT - 12, ...middle }, plot.x),
      shape(
        'text',
        { transform: `translate(18 ${(BOX.top + BOX.bottom) / 2}) rotate(-90)`, ...middle },
        plot.y,
      ),
      shape('clipPath', { id: 'frame' }, shape('rect', frame)),
      shape('g', { 'clip-path': 'url(#frame)' }, ...curves),
    ),
  );
}

/**
 * @param {string} svg
 * @returns {Promise<Blob | null>}
 */
export async function pngOf(svg) {
  const image = Object.assign(new Image(), {
    src: `data:image/svg+xml,${encodeURIComponent(svg)}`,
  });
  await image.decode();
  const canvas = Object.assign(document.createElement('canvas'), {
    width: 2 * WIDTH,
    height: 2 * HEIGHT,
  });
  canvas.getContext('2d')?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob(resolve));
}
