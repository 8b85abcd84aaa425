// Where along each slider the model passes, with the others as they stand. Every colour is a whole
// check: a coarse pass over all the sliders, then a finer one, and then the edges.
import { brief } from './dom.js';
import { ask, bodyOf, Mistake } from './server.js';

const PASSES = [4, 8, 16];
const HALVINGS = 3;
/** In milliseconds. A slower check is left unknown, so that the other tracks are not held up. */
const PATIENCE = 3000;

/** @typedef {{share: number, verdict: string}} Sample */

/**
 * @param {import('./knobs.js').Row} row
 * @param {Sample[]} samples In order.
 */
function paint(row, samples) {
  const edge = (/** @type {number} */ k) =>
    k <= 0 ? 0 : k >= samples.length ? 1 : (samples[k - 1].share + samples[k].share) / 2;
  const colours = /** @type {Record<string, string>} */ ({ PASS: THEME.good, FAIL: THEME.bad });
  const stops = samples.map(
    ({ verdict }, k) =>
      `${colours[verdict] ?? THEME.faint} ${100 * edge(k)}% ${100 * edge(k + 1)}%`,
  );
  row.track.style.background = `linear-gradient(to right, ${stops.join()})`;
  const passes = (/** @type {number} */ k) => samples[k]?.verdict === 'PASS';
  const words = samples
    .map(({ share }, k) => {
      const value = brief(row.valueAt(share));
      return !passes(k)
        ? ''
        : (passes(k - 1) ? '' : `, ${value}`) +
            (passes(k + 1) || !passes(k - 1) ? '' : ` to ${value}`);
    })
    .join('');
  row.slider.title = words ? `Passes at about ${words.slice(2)}` : 'No value that was tried passes';
  row.track.classList.remove('stale');
}

/**
 * @param {import('./knobs.js').Row} row
 * @param {number} share
 * @param {Changes} changes
 * @param {AbortSignal} signal
 */
async function verdictAt(row, share, changes, signal) {
  const body = bodyOf({ ...changes, [row.knob.key]: String(row.valueAt(share)) });
  try {
    return (
      await ask('verdict', body, AbortSignal.any([signal, AbortSignal.timeout(PATIENCE)]))
    ).split(' ')[0];
  } catch (error) {
    if (
      error instanceof Mistake ||
      (error instanceof DOMException && error.name === 'TimeoutError')
    )
      return 'UNDECIDED';
    throw error;
  }
}

/**
 * @param {import('./knobs.js').Row[]} rows
 * @param {Changes} changes
 * @param {AbortSignal} signal
 */
export async function followTracks(rows, changes, signal) {
  const tracks = rows
    .filter((row) => !row.knob.choices)
    .map((row) => ({ row, samples: /** @type {Sample[]} */ ([]) }));
  for (let round = 0; round < PASSES.length + HALVINGS; round++) {
    for (const { row, samples } of tracks) {
      const shares =
        round < PASSES.length
          ? Array.from({ length: PASSES[round] + 1 }, (_, k) => k / PASSES[round]).filter(
              (_, k) => !round || k % 2,
            )
          : samples
              .slice(1)
              .flatMap((next, k) =>
                next.verdict === samples[k].verdict ? [] : (next.share + samples[k].share) / 2,
              );
      for (const share of shares)
        samples.push({ share, verdict: await verdictAt(row, share, changes, signal) });
      paint(
        row,
        samples.sort((a, b) => a.share - b.share),
      );
    }
  }
}
