// The page's values, to take elsewhere.
import { download } from './dom.js';
import { paramOf } from './knobs.js';
import { ask, bodyOf, post } from './server.js';

/** @param {string} word */
function quoted(word) {
  return /^[\w./=:,+-]+$/.test(word)
    ? word
    : /["$`\\!]/.test(word)
      ? `'${word.replaceAll("'", "'\\''")}'`
      : `"${word}"`;
}

/**
 * The file, and then every flag in force.
 * @param {Work} work
 */
export async function wordsOf(work, asked = '') {
  return (await ask('flags', work, { asked })).split('\n').filter(Boolean);
}

/** @param {Work} work */
export async function commandFor(work) {
  const [file, ...flags] = await wordsOf(work);
  const words = flags.flatMap((flag) => /^(.*?)=(.*)/.exec(flag)?.slice(1) ?? flag);
  return ['poise', 'check', file, ...words].map(quoted).join(' ');
}

/**
 * @param {Work} work
 * @param {View} view
 * @param {string} name Of the file.
 * @returns {Promise<string>} What to tell the user.
 */
export async function downloadValues(work, view, name) {
  const flags = await wordsOf(work, 'to store');
  const [, stem, ending] = /^(.*?)(\.\w+)?$/.exec(name) ?? [];
  const told = [];
  if (view.workbook) {
    const copy = `${stem}-tuned${/^\.(xlsx|xlsm|ods)$/i.test(ending) ? ending : '.xlsx'}`;
    download(copy, await (await post('workbook', bodyOf(work))).blob());
    told.push('a copy of the workbook, with these inputs');
  }
  if (!view.workbook || flags.length) {
    // A param that was left alone is left out, since it may follow another.
    const shipped = view.knobs.flatMap(({ key, value }) =>
      paramOf(key) ? [[paramOf(key), value]] : [],
    );
    const values =
      Object.keys(view.settings ?? {}).length || flags.length
        ? view.settings
        : Object.fromEntries(shipped);
    const stored = {
      ...values,
      ...(flags.length || !view.settings ? { 'poise flags': flags } : {}),
    };
    const text = `${JSON.stringify(stored, null, 2)}\n`;
    download(`${stem}.json`, new Blob([text], { type: 'application/json' }));
    told.push(`a file for --params${view.workbook ? ', with what a workbook cannot hold' : ''}`);
  }
  const unsaved = work.edited === undefined ? '' : ' The text has changes too: save them.';
  return `Downloaded: ${told.join(', and ')}.${unsaved}`;
}
