/** The server refused, and the message is for the user. */
export class Mistake extends Error {}

/**
 * Aborting the signal stops the server's work too.
 * @param {'view' | 'remedies' | 'verdict' | 'track' | 'search' | 'stamp' | 'command' | 'workbook'} job
 * @param {string} body
 * @param {AbortSignal} [signal]
 */
export async function ask(job, body, signal) {
  const response = await fetch(`/${job}${location.search}`, { method: 'POST', body, signal });
  const text = await response.text();
  if (!response.ok) throw new Mistake(text);
  return text;
}

/** @param {Changes} changes */
export function bodyOf(changes) {
  return Object.entries(changes)
    .map((pair) => pair.join(''))
    .join('\n');
}

/**
 * @param {string} text
 * @param {AbortSignal} [signal]
 * @returns {Promise<Knob[]>}
 */
export async function findParams(text, signal) {
  return JSON.parse(await ask('search', text, signal)).knobs;
}
