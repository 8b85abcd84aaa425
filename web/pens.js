// How each style of series is drawn, on the screen and in a saved picture.

/** @type {Record<Series['style'], {width: number, dash?: number[], opacity?: number, colour?: string}>} */
const PENS = {
  line: { width: 2 },
  dashed: { width: 1.5, dash: [6, 4], colour: THEME.ink },
  thin: { width: 0.7, colour: THEME.ink },
  wide: { width: 7, colour: '#DDDDDD' },
  pinned: { width: 3, colour: THEME.faint },
  band: { width: 0, opacity: 0.2 },
  area: { width: 0, opacity: 0.75 },
};

/** @param {Series} series */
export function penOf(series) {
  const palette = series.style === 'area' ? THEME.fill : THEME.colour;
  return {
    dash: [],
    opacity: 1,
    colour: palette[series.colour % palette.length],
    ...PENS[series.style],
  };
}

/**
 * The outline of a band goes out along one edge, and back along the other.
 * @param {Series} series
 * @param {number} unit
 */
export function pointsOf(series, unit) {
  const along = (/** @type {(number | null)[]} */ ys) =>
    series.x.map((x, k) => ({ x: (x ?? NaN) / unit, y: ys[k] ?? NaN }));
  return series.base ? [...along(series.y), ...along(series.base).reverse()] : along(series.y);
}
