// Runs an exported loop, and keeps enough of it to draw.
import { brief } from './dom.js';

const MOST_FRAMES = 2e6;
const BUCKETS = 400;
const MOST_CHARTS = 6;
const MOST_LINES = 12;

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
    y: [state[field]],
    low: [0, Infinity],
    high: [0, -Infinity],
  }));
  const size = Math.ceil(frames / BUCKETS);
  for (let frame = 1; frame <= frames; frame++) {
    loop.step(state, params);
    for (const line of lines) {
      const value = state[line.field];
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
  return new Map(lines.map((line) => [line.field, { ...line, last: state[line.field] }]));
}

/**
 * @param {Loop} loop
 * @param {Fields} changes
 * @param {{x: string, unit: number, end: number}} time
 * @returns {Plot[]}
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
  return groups.map(([stem, fields], place) => {
    const own = fields.flatMap((field) => lines.get(field) ?? []);
    const { y, last, field } = own[0];
    return {
      title: `${loop.states[field]}: ${isFinite(last) ? `between ${brief(Math.min(...y))} and ${brief(Math.max(...y))}, ending at ${brief(last)}` : 'breaks down'}`,
      x: time.x,
      y: stem,
      unit: time.unit,
      end: frames * loop.dt,
      series: own.map((line, k) => ({
        label: loop.states[line.field],
        style: 'line',
        colour: own.length > 1 ? k : place,
        x: line.x,
        y: line.y,
      })),
    };
  });
}
