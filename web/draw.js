// A panel as SVG, at a given width: for the screen, and for a saved picture.
import { ticsOf } from './tics.js';

const FONT = '12px sans-serif';
const LINE = 17;
const SWATCH = 30;
const DASHES = ['none', '7 4', '2 3', '8 3 2 3'];
const ROW_LENGTHS = { lines: 2, dots: 2, area: 3, boxes: 4, arrows: 4 };
const measurer = /** @type {CanvasRenderingContext2D} */ (
  document.createElement('canvas').getContext('2d')
);

/** @typedef {(value: number) => number} Scale */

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

/** @param {string} text */
function widthOf(text, weight = '') {
  measurer.font = `${weight} ${FONT}`;
  return measurer.measureText(text).width;
}

/**
 * @param {string} text
 * @param {number} room
 */
function fitted(text, room) {
  const letters = [...text].slice(0, 200);
  if (widthOf(text) <= room) return text;
  while (letters.length && widthOf(`${letters.join('')}…`) > room) letters.pop();
  return `${letters.join('')}…`;
}

/**
 * @param {string} text
 * @param {number} x
 * @param {number} y Of its middle.
 */
function words(text, x, y, anchor = 'start', more = {}) {
  return shape('text', { x, y: y + 4, 'text-anchor': anchor, fill: THEME.ink, ...more }, text);
}

/** @param {Mark} mark */
export function rowsOf({ numbers, stroke }) {
  const length = ROW_LENGTHS[stroke];
  return Array.from({ length: numbers.length / length }, (_, k) =>
    numbers.slice(k * length, (k + 1) * length).map((value) => value ?? NaN),
  );
}

/**
 * A disc, a ring, a square, a diamond or a cross.
 * @param {number} glyph
 * @param {number} r
 */
function outlineOf(glyph, r) {
  if (glyph < 2) return `m${-r} 0a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
  if (glyph === 2) return `m${-r} ${-r}h${2 * r}v${2 * r}h${-2 * r}z`;
  if (glyph === 3) return `m0 ${-r}l${r} ${r}l${-r} ${r}l${-r} ${-r}z`;
  return `m${-r} ${-r}l${2 * r} ${2 * r}m0 ${-2 * r}l${-2 * r} ${2 * r}`;
}

/**
 * @param {Mark} mark
 * @param {number[][]} rows
 * @param {Scale} across
 * @param {Scale} up
 */
function pathOf(mark, rows, across, up) {
  const at = (/** @type {number} */ x, /** @type {number} */ y) =>
    `${across(x).toFixed(1)} ${up(y).toFixed(1)}`;
  const isWhole = (/** @type {number[] | undefined} */ row) => row?.every(isFinite);
  const whole = rows.filter(isWhole);
  switch (mark.stroke) {
    case 'lines':
      return rows.map((row, k) =>
        isWhole(row) ? (isWhole(rows[k - 1]) ? 'L' : 'M') + at(row[0], row[1]) : '',
      );
    case 'area':
      return [
        ...whole.map(([x, y], k) => (k ? 'L' : 'M') + at(x, y)),
        ...whole.reverse().map(([x, , y]) => `L${at(x, y)}`),
      ];
    case 'boxes':
      return whole.map(([x, y, u, v]) => `M${at(x, y)}L${at(u, y)}L${at(u, v)}L${at(x, v)}z`);
    case 'dots':
      return whole.map(([x, y]) => `M${at(x, y)}${outlineOf(mark.glyph ?? 0, mark.width / 2)}`);
    default:
      return whole.map(([x, y, u, v]) => {
        const way = Math.atan2(up(y) - up(v), across(x) - across(u));
        const barbs = [way - 0.45, way + 0.45].map(
          (a) => `M${at(u, v)}l${(5 * Math.cos(a)).toFixed(1)} ${(5 * Math.sin(a)).toFixed(1)}`,
        );
        return `M${at(x, y)}L${at(u, v)}${barbs.join('')}`;
      });
  }
}

/**
 * @param {Mark} mark
 * @param {number[][]} rows
 * @param {Scale} across
 * @param {Scale} up
 */
function drawMark(mark, rows, across, up) {
  const hollow = mark.stroke === 'dots' && [1, 4].includes(mark.glyph ?? 0);
  const stroked = hollow || mark.stroke === 'lines' || mark.stroke === 'arrows';
  const solid = mark.stroke === 'boxes' && !mark.hatched && (mark.opacity ?? 1) === 1;
  return shape('path', {
    d: pathOf(mark, rows, across, up).join(''),
    fill: stroked ? 'none' : mark.hatched ? 'url(#hatch)' : mark.colour,
    // A border of its own colour closes the cracks between boxes.
    stroke: stroked || solid ? mark.colour : 'none',
    'stroke-width': hollow ? 1.6 : solid ? 0.5 : mark.width,
    'stroke-dasharray': DASHES[mark.dash ?? 0],
    'stroke-linejoin': 'round',
    'stroke-linecap': mark.dash ? 'butt' : 'round',
    opacity: mark.opacity ?? 1,
  });
}

/**
 * @param {Element} svg
 * @param {string} title
 * @param {number} width
 * @returns {number} Where it ends.
 */
function drawTitle(svg, title, width) {
  const lines = [''];
  for (const word of title.split(/\s+/))
    if (widthOf(`${lines.at(-1)} ${word}`, 'bold') > width - 16) lines.push(word);
    else lines.push(`${lines.pop()} ${word}`);
  lines.forEach((line, k) =>
    svg.append(words(line.trim(), 6, 14 + LINE * k, 'start', { 'font-weight': 'bold' })),
  );
  return 8 + LINE * lines.length;
}

/**
 * @param {Element} svg
 * @param {Mark[]} marks
 * @param {number} width
 * @param {number} top
 * @returns {number} Where it ends.
 */
function drawKey(svg, marks, width, top) {
  const samples = {
    lines: [
      [0, 0],
      [24, 0],
    ],
    arrows: [[0, 0, 24, 0]],
    dots: [[12, 0]],
    area: [
      [0, -5, 5],
      [24, -5, 5],
    ],
    boxes: [[0, -5, 24, 5]],
  };
  let [x, y] = [width, top - LINE / 2];
  for (const mark of marks.filter(({ label }) => label)) {
    const label = fitted(mark.label ?? '', width - SWATCH - 10);
    if (x + SWATCH + widthOf(label) > width) [x, y] = [6, y + LINE];
    const [left, middle] = [x, y];
    svg.append(
      drawMark(
        mark,
        samples[mark.stroke],
        (u) => left + u,
        (v) => middle + v,
      ),
      words(label, x + SWATCH, y),
    );
    x += SWATCH + widthOf(label) + 14;
  }
  return y + LINE / 2;
}

/**
 * Each moves by a line or two if it would cover an earlier one.
 * @param {Caption[]} captions
 * @param {Scale} across
 * @param {Scale} up
 * @param {number[]} size
 */
function drawCaptions(captions, across, up, [width, height], share = 1) {
  const placed = /** @type {{left: number, right: number, y: number}[]} */ ([]);
  return captions.flatMap((caption) => {
    const text = fitted(caption.text, share * width - 8);
    const length = widthOf(text);
    const wanted = across(caption.x) - ((caption.side + 1) * length) / 2 - 5 * caption.side;
    const left = Math.max(Math.min(wanted, width - length), 2);
    const y = [0, -1, 1, -2, 2]
      .map((shift) => up(caption.y) - (caption.above ? 14 : 0) + 15 * shift)
      .find(
        (y) =>
          y >= 6 &&
          y <= height - 6 &&
          placed.every((o) => o.right < left || o.left > left + length || Math.abs(o.y - y) >= 14),
      );
    if (y === undefined) return [];
    placed.push({ left, right: left + length, y });
    const halo = { stroke: THEME.paper, 'stroke-opacity': 0.6, 'stroke-width': 3 };
    return words(text, left, y, 'start', { ...halo, 'paint-order': 'stroke' });
  });
}

/**
 * @param {Panel} panel
 * @param {number[]} size
 */
function rulersOf({ x, y, toScale }, size) {
  const perPixel = Math.max((x.high - x.low) / size[0], (y.high - y.low) / size[1]);
  return [x, y].map((ruler, k) => {
    const [middle, half] = [(ruler.low + ruler.high) / 2, (perPixel * size[k]) / 2];
    return toScale ? { ...ruler, low: middle - half, high: middle + half } : ruler;
  });
}

/** @param {Panel} panel */
function describe({ title, x, y, bare, marks, captions }) {
  const ruler = (/** @type {Ruler} */ r) => {
    const tics = ticsOf(r, 6).map(({ text }) => text);
    const span = r.names.length ? tics.join(', ') : `from ${tics[0]} to ${tics.at(-1)}`;
    return `${r.label} ${span}${r.log ? ', on a log scale' : ''}`;
  };
  const shown = [...marks.map(({ label }) => label), ...captions.map(({ text }) => text)];
  return [title, ...(bare ? [] : [`Across: ${ruler(x)}`, `Up: ${ruler(y)}`])]
    .concat(shown.some(Boolean) ? `Shown: ${shown.filter(Boolean).join('; ')}` : [])
    .join('. ');
}

/**
 * @param {Panel} panel
 * @param {number} width
 * @param {{moment?: number, titled?: boolean, thumbnail?: boolean}} how
 * @returns {{svg: SVGElement, valueAt: (y: number) => number}}
 */
export function drawPanel(panel, width, { moment, titled, thumbnail } = {}) {
  const svg = shape('svg', { role: 'img', 'aria-label': describe(panel), style: `font:${FONT}` });
  const bare = panel.bare || thumbnail;
  svg.append(shape('rect', { width: '100%', height: '100%', fill: THEME.paper }));
  const above = titled ? drawTitle(svg, panel.title, width) : 0;
  const top = thumbnail ? 0 : drawKey(svg, panel.marks, width, above) + 8;
  const height = thumbnail ? width / 2.4 : panel.height;
  const named = panel.y.label ? LINE + 4 : 0;
  const longest = Math.max(...ticsOf(panel.y, height / 34).map(({ text }) => widthOf(text)), 24);
  const left = bare ? 0 : Math.ceil(named + Math.min(longest, width / 3) + 10);
  const size = [width - left - (bare ? 0 : 16), height];
  const [x, y] = rulersOf(panel, size);
  /** @type {Scale} */
  const across = (value) => ((value - x.low) / (x.high - x.low)) * size[0];
  /** @type {Scale} */
  const up = (value) =>
    (height * (y.names.length ? value - y.low : y.high - value)) / (y.high - y.low);

  const frame = shape('g', { 'aria-hidden': 'true', transform: `translate(${left} ${top})` });
  const rule = (/** @type {string} */ d, stroke = '#E4E4E4') =>
    shape('path', { d, stroke, fill: 'none' });
  let taken = -Infinity;
  for (const { at, text } of bare ? [] : ticsOf(x, size[0] / 80)) {
    if (across(at) - widthOf(text) / 2 < taken) continue;
    taken = across(at) + widthOf(text) / 2 + 6;
    frame.append(
      rule(`M${across(at)} 0v${height + 4}`),
      words(text, across(at), height + 14, 'middle'),
    );
  }
  for (const { at, text } of bare ? [] : ticsOf(y, height / 34))
    frame.append(
      rule(`M-4 ${up(at)}H${size[0]}`),
      words(fitted(text, Math.max(left - named - 8, 48)), -7, up(at), 'end'),
    );
  const marks = panel.marks.map((mark) => {
    const rows = rowsOf(mark);
    const each = rows.length / panel.moments.length;
    const first = (moment ?? panel.moments.length - 1) * each;
    return drawMark(mark, mark.moves ? rows.slice(first, first + each) : rows, across, up);
  });
  const hatch = { id: 'hatch', width: 6, height: 6, patternUnits: 'userSpaceOnUse' };
  const margin = 7;
  frame.append(
    shape('pattern', hatch, rule('M0 0L6 6', THEME.ink)),
    shape(
      'svg',
      { width: size[0], height },
      ...marks.filter((_, k) => panel.marks[k].stroke !== 'dots'),
    ),
    shape(
      'svg',
      {
        x: -margin,
        y: -margin,
        width: size[0] + 2 * margin,
        height: height + 2 * margin,
        viewBox: [-margin, -margin, size[0] + 2 * margin, height + 2 * margin].join(' '),
      },
      ...marks.filter((_, k) => panel.marks[k].stroke === 'dots'),
    ),
  );
  if (!bare) frame.append(rule(`M0 0V${height}H${size[0]}`, '#555555'));
  const foot = thumbnail ? 0 : bare ? 24 : 42;
  if (!thumbnail)
    frame.append(
      ...drawCaptions(panel.captions, across, up, size, panel.bare ? 0.5 : 1),
      words(fitted(x.label, size[0] + 30), size[0] / 2, height + foot - 11, 'middle'),
      words(fitted(y.label, height + 30), -height / 2, 9 - left, 'middle', {
        transform: 'rotate(-90)',
      }),
    );
  svg.append(frame);
  const whole = Math.ceil(top + height + foot);
  for (const [name, value] of Object.entries({
    width,
    height: whole,
    viewBox: `0 0 ${width} ${whole}`,
  }))
    svg.setAttribute(name, String(value));
  return {
    svg,
    valueAt(pixel) {
      const value = y.high - ((pixel - top) / height) * (y.high - y.low);
      return y.log ? 10 ** value : value;
    },
  };
}
