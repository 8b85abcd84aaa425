/** The server refused, and the message is for the user. */
export class Mistake extends Error {}

/**
 * tools/page/jobs.c has the jobs. Aborting the signal stops the server's work too.
 * @param {string} job
 * @param {string | Blob} body
 * @param {AbortSignal} [signal]
 */
export async function post(job, body, signal) {
  const response = await fetch(`/${job}${location.search}`, { method: 'POST', body, signal });
  if (!response.ok) throw new Mistake(await response.text());
  return response;
}

/**
 * @param {Work} work
 * @param {string} asked
 */
export function bodyOf({ file, changes, edited }, asked = '') {
  const lines = [
    `file=${file}`,
    `ask=${asked}`,
    ...Object.entries(changes).map((pair) => pair.join('')),
  ];
  return lines.join('\n') + (edited === undefined ? '' : `\n\n${edited}`);
}

/**
 * @param {string} job
 * @param {Work} work
 * @param {{asked?: string, signal?: AbortSignal}} more
 */
export async function ask(job, work, { asked, signal } = {}) {
  return (await post(job, bodyOf(work, asked), signal)).text();
}

/**
 * @param {Work} work
 * @param {AbortSignal} [signal]
 * @returns {Promise<View>}
 */
export async function viewOf(work, signal, job = 'view') {
  return JSON.parse(await ask(job, work, { signal }));
}

/**
 * @param {Work} work
 * @param {string} asked
 * @param {AbortSignal} [signal]
 * @returns {Promise<Knob[]>}
 */
export async function findParams(work, asked, signal) {
  return JSON.parse(await ask('search', work, { asked, signal })).knobs;
}
