// Runs an exported loop, and keeps enough of it to draw.
import { brief } from './dom.js';

const MOST_FRAMES = 2e6;
const BUCKETS = 400;
const MOST_CHARTS = 6;
const MOST_LINES = 12;
/** As in lib/report/plots/series.c: factors of growth for a log ruler, for a blow-up, and shown of one. */
const [MANY_DECADES, BLOWN, SHOWN] = [1e3, 1e4, 30];
const COLOURS = ['blue', 'bad', 'green', 'orange', 'ink', 'good', 'pink'];

/**
 * @param {Loop} loop
 * @returns {[string, string[]][]} The fields of each chart. An array's elements share one.
 */
function groupsOf(loop) {
  /** @type {Map<string, string[]>} */
  const groups = new Map();
  for (const [field, name] of Object.entries(loop.states)) {
    const stem = name.replace(/\[.*\]/, '');
    groups.set(stem, [...(groups.get(stem) ?? []), field].slice(0, MOST_LINES));
  }
  return [...groups].slice(0, MOST_CHARTS);
}

/**
 * Of each bucket of frames, the lowest and the highest are kept.
 * @param {Loop} loop
 * @param {Fields} changes
 * @param {string[]} fields
 * @param {number} frames
 */
function trace(loop, changes, fields, frames) {
  const params = loop.defaults(changes);
  /** @type {Fields} */
  const state = {};
  loop.start(state, params);
  const lines = fields.map((field) => ({
    field,
    x: [0],
    y: [Number(state[field])],
    early: Math.abs(Number(state[field])),
    low: [0, Infinity],
    high: [0, -Infinity],
  }));
  const size = Math.ceil(frames / BUCKETS);
  for (let frame = 1; frame <= frames; frame++) {
    loop.step(state, params);
    for (const line of lines) {
      const value = Number(state[line.field]);
      if (frame <= 4 || !line.early) line.early = Math.max(line.early, Math.abs(value));
      if (value < line.low[1]) line.low = [frame, value];
      if (value > line.high[1]) line.high = [frame, value];
      if (frame % size && frame < frames) continue;
      for (const [at, kept] of [line.low, line.high, [frame, value]]
        .filter((p) => isFinite(p[1]))
        .sort((a, b) => a[0] - b[0])) {
        line.x.push(at * loop.dt);
        line.y.push(kept);
      }
      Object.assign(line, { low: [0, Infinity], high: [0, -Infinity] });
    }
  }
  return new Map(lines.map((line) => [line.field, { ...line, last: Number(state[line.field]) }]));
}

/**
 * @param {Loop} loop
 * @param {Fields} changes
 * @param {{x: string, unit: number, end: number}} time
 * @returns {Panel[]}
 */
export function plotsOf(loop, changes, time) {
  const frames = Math.min(Math.max(Math.round(time.end / loop.dt), 1), MOST_FRAMES);
  const groups = groupsOf(loop);
  const lines = trace(
    loop,
    changes,
    groups.flatMap(([, fields]) => fields),
    frames,
  );
  return groups.map(([stem, fields]) => {
    const own = fields.flatMap((field) => lines.get(field) ?? []);
    const values = own.flatMap(({ y }) => y).sort((a, b) => a - b);
    const early = Math.max(...own.map((line) => line.early));
    const [least, most] = [values[0], values[values.length - 1]];
    const blows = least < -BLOWN * early;
    const log =
      least >= 0 && most > MANY_DECADES * early && values[values.length >> 1] < 0.02 * most;
    const lift = (/** @type {number} */ y) => (log ? Math.log10(Math.max(y, early / 10)) : y);
    const [low, high] = blows ? [-SHOWN * early, SHOWN * early] : [lift(least), lift(most)];
    const room = 0.06 * (high - low) || 0.1 * Math.abs(high) || 1;
    const kept = own.map(
      ({ y }) => (blows ? y.findIndex((v) => Math.abs(v) > high) + 1 : 0) || y.length,
    );
    const { x, y, last, field } = own[0];
    const leaves = x[kept[0] - 1] / time.unit;
    const finding =
      blows || !isFinite(last)
        ? `off the scale at ${brief(leaves)}`
        : `between ${brief(Math.min(...y))} and ${brief(Math.max(...y))}, ending at ${brief(last)}`;
    return {
      title: `${loop.states[field]}: ${finding}`,
      subject: loop.states[field],
      x: {
        label: time.x,
        low: 0,
        high: (frames * loop.dt) / time.unit,
        unit: time.unit,
        log: false,
        names: [],
      },
      y: { label: stem, low: low - room, high: high + room, unit: 1, log, names: [] },
      height: 190,
      moments: [],
      captions: blows ? [{ text: 'off the scale', x: leaves, y: high, side: -1 }] : [],
      marks: own.map((line, k) => ({
        stroke: 'lines',
        label: own.length > 1 ? loop.states[line.field] : null,
        colour: THEME[COLOURS[k % COLOURS.length]],
        width: 2,
        main: true,
        numbers: line.y
          .slice(0, kept[k])
          .flatMap((value, row) => [
            line.x[row] / time.unit,
            Math.min(Math.max(lift(value), low - 2 * room), high + 2 * room),
          ]),
      })),
    };
  });
}
