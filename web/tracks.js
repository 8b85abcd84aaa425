// Where along each slider the whole check passes, with the others as they stand. A model's tracks
// are the server's surveys: full colour where a pass is proved, and pale where it was only tried.
import { brief } from './dom.js';
import { ask, Mistake } from './server.js';

const RIG_SAMPLES = 16;
/** A band that fails is drawn at least this share of the track wide. */
const LEAST_WIDTH = 0.008;
const UNSEEN = 0.001;
const AS_GOOD_AS_PROVED = 0.999;

/** @typedef {import('./knobs.js').Row} Row */
/** @typedef {{low: number, high: number, proved: number}} Band */
/** @typedef {{passing: Band[], failing: Band[], proofs: Band[]}} Survey */

/**
 * There may be thousands, with cracks between them that no screen could show.
 * @param {Row} row
 * @param {Band[]} bands
 */
function joined(row, bands) {
  const out = /** @type {Band[]} */ ([]);
  for (const band of [...bands].sort((a, b) => a.low - b.low)) {
    const last = out.at(-1);
    if (last && row.shareOf(band.low) - row.shareOf(last.high) < UNSEEN) last.high = band.high;
    else out.push({ ...band });
  }
  return out;
}

/**
 * @param {Row} row
 * @param {Survey} survey
 */
function paint(row, { passing, failing, proofs }) {
  const layer = (/** @type {Band[]} */ bands, /** @type {string} */ colour, least = 0) =>
    bands.map(({ low, high }) => {
      const [from, to] = [row.shareOf(low), row.shareOf(high)];
      const more = Math.max(0, least - (to - from)) / 2;
      const stops = `${100 * (from - more)}% ${100 * (to + more)}%`;
      return `linear-gradient(to right, transparent 0 ${100 * (from - more)}%, ${colour} ${stops}, transparent 0)`;
    });
  row.track.style.background = [
    ...layer(failing, THEME.bad, LEAST_WIDTH),
    ...layer(joined(row, proofs), THEME.good),
    ...layer(passing, `color-mix(in srgb, ${THEME.good} 45%, white)`),
    THEME.faint,
  ].join();
  const words = passing.map(
    ({ low, high, proved }) =>
      (low < high ? `${brief(low)} to ${brief(high)}` : brief(low)) +
      (proved > AS_GOOD_AS_PROVED ? ' (proved)' : ' (where tried)'),
  );
  row.slider.title = words.length
    ? `Passes at ${words.join(', ')}`
    : 'No value that was tried passes';
  row.track.classList.remove('stale');
}

/**
 * @param {Row} row
 * @param {Work} work
 * @param {AbortSignal} signal
 * @returns {Promise<Survey>}
 */
async function surveyModel(row, work, signal) {
  // A slider of frames a second turns the step.
  const inverse = row.knob.key.endsWith('1/');
  const turn = (/** @type {Omit<Band, 'proved'>} */ band) =>
    inverse ? { ...band, low: 1 / band.high, high: 1 / band.low } : band;
  const { low, high } = turn({ low: row.low, high: row.high });
  const survey = JSON.parse(
    await ask('track', work, { asked: `${low} ${high} ${row.knob.axis}`, signal }),
  );
  for (const key of ['passing', 'failing', 'proofs']) survey[key] = survey[key].map(turn);
  return survey;
}

/**
 * @param {Row} row
 * @param {Work} work
 * @param {AbortSignal} signal
 */
async function sampleRig(row, work, signal) {
  const survey = /** @type {Survey} */ ({ passing: [], failing: [], proofs: [] });
  const valueAt = (/** @type {number} */ k) => row.valueAt(k / RIG_SAMPLES);
  for (let k = 0, last = ''; k <= RIG_SAMPLES; k++) {
    const changes = { ...work.changes, [row.knob.key]: String(valueAt(k)) };
    const verdict = (await ask('verdict', { ...work, changes }, { signal })).split(' ')[0];
    const bands = verdict === 'PASS' ? survey.passing : verdict === 'FAIL' ? survey.failing : [];
    const low = (verdict === last && bands.pop()?.low) || valueAt(k);
    bands.push({ low, high: valueAt(k), proved: 0 });
    last = verdict;
  }
  return survey;
}

/**
 * @param {Row[]} rows
 * @param {Work} work
 * @param {AbortSignal} signal
 */
export async function followTracks(rows, work, signal) {
  for (const row of rows.filter(({ knob }) => !knob.choices)) {
    try {
      paint(row, await (row.knob.axis ? surveyModel : sampleRig)(row, work, signal));
    } catch (error) {
      if (!(error instanceof Mistake)) throw error;
      paint(row, { passing: [], failing: [], proofs: [] });
    }
  }
}
