// The page's changes, written into a model's text.
import { paramOf } from './knobs.js';
import { Mistake, viewOf } from './server.js';

const START = String.raw`(?:^|;)[ \t]*`;
const END = String.raw`(?=[ \t]+(?:in|as)\b|[ \t]*(?:[#;]|$))`;

/**
 * @param {string} text
 * @param {string} goal
 */
export function withGoal(text, goal) {
  return `${text.replace(/\n?$/, '\n')}require ${goal}\n`;
}

/**
 * @param {string} text
 * @param {string} key
 * @param {string} value
 */
function withChange(text, key, value) {
  const name = paramOf(key)?.replace(/[^\p{L}\p{N}_]/gu, '\\$&');
  const put = (
    /** @type {string} */ before,
    /** @type {string} */ old,
    /** @type {string} */ now,
  ) => text.replace(new RegExp(`(${START}${before})${old}`, 'mu'), (_, kept) => kept + now);
  if (name) return put(String.raw`param[ \t]+${name}[ \t]*=[ \t]*`, `.+?${END}`, value);
  if (key.startsWith('--dt='))
    return put(
      String.raw`step[ \t]+(?:[a-z]\w+[ \t]+(?=[\d.(]))?`,
      `.+?${END}`,
      key.slice('--dt='.length) + value,
    );
  return key === '--method=' ? put(String.raw`step[ \t]+`, String.raw`[a-z]\w+`, value) : text;
}

/**
 * A change moves into the text only if Poise then finds just the same.
 * @param {Work} work
 * @param {string} text
 * @returns {Promise<Work>}
 */
export async function writtenIn(work, text) {
  const findings = async (/** @type {Work} */ tried) => {
    const { headline, html, knobs } = await viewOf(tried);
    return JSON.stringify([headline, html, knobs.map(({ value }) => value)]);
  };
  const orNothing = (/** @type {unknown} */ error) => {
    if (!(error instanceof Mistake)) throw error;
  };
  const wanted = await findings(work).catch(orNothing);
  let best = { ...work, edited: text };
  for (const [key, value] of wanted ? Object.entries(work.changes) : []) {
    const changes = { ...best.changes };
    delete changes[key];
    const tried = { ...best, changes, edited: withChange(best.edited, key, value) };
    if (tried.edited !== best.edited && (await findings(tried).catch(orNothing)) === wanted)
      best = tried;
  }
  return best;
}
