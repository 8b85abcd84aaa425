// The live page. Each change asks for the verdict first, and drops all that was still to come.
import { Charts } from './charts.js';
import { changeWords, Controls, merged } from './controls.js';
import { part } from './dom.js';
import { beginGoal, offerGoals, watchGoals } from './goals.js';
import { recall, remember } from './memory.js';
import { withGoal, writtenIn } from './rewrite.js';
import { Mistake, post, viewOf } from './server.js';
import { commandFor, downloadValues, wordsOf } from './share.js';
import { fillShelf, linkTo, takeFiles } from './start.js';
import { FileText } from './text.js';
import { followTracks } from './tracks.js';
import { showMistake, showRemedies, showVerdict } from './verdict.js';

/** In milliseconds: between looks at the files, and after a change before the slower work starts. */
const WATCH_EVERY = 300;
const LULL = 120;

const charts = new Charts(part('charts'), '');
const text = new FileText(edit);
let controls = new Controls(change, drop);
/** @type {Work} */
let work = { file: '', changes: {} };
/** @type {View | undefined} */
let view;
/** @type {import('./memory.js').Pin | undefined} */
let pin;
/** @type {{what: string, work: Work}[]} */
let undoable = [];
let asking = new AbortController();
/** @type {string | null} The name of the file that `serve` was given. */
let served = null;

/** @param {string} words */
function say(words) {
  part('status').textContent = words;
}

/** @param {unknown} error */
function report(error) {
  if (error instanceof Mistake) showMistake(error.message);
  else if (error instanceof TypeError && /fetch|load/i.test(error.message))
    showMistake("Poise does not answer. Start 'poise serve' again, and open its new address.");
  else if (!(error instanceof DOMException)) throw error;
}

function showView() {
  part('pin').ariaPressed = String(!!pin);
  part('unpin').hidden = !pin;
  part('undo').hidden = !undoable.length;
  part('undo').textContent = `Undo: ${undoable.at(-1)?.what}`;
  part('unsaved').hidden = work.edited === undefined;
  if (!view) return;
  const values = changeWords(pin?.changes ?? {}).map(({ text }) => text);
  showVerdict(view, pin?.view, values.join(', ') || "the file's own values");
  offerGoals(view);
  const differs = pin?.view && JSON.stringify(pin.view.panels) !== JSON.stringify(view.panels);
  charts.show(view, differs ? pin?.view?.panels : [], 'pinned');
}

/** @param {AbortSignal} signal */
async function followUp(signal) {
  const pause = new Promise((resolve) => setTimeout(resolve, LULL));
  await controls.search(work, signal);
  const shown = controls.show(view, work.changes);
  await pause;
  remember({ work, stamp: text.stamp, pin });
  if (pin && !pin.view) {
    pin.view = await viewOf({ ...work, changes: pin.changes }, signal);
    showView();
  }
  if (view && (view.verdict === 'fail' || !view.subjects)) {
    view = await viewOf(work, signal, 'remedies');
    showView();
    showRemedies(
      view,
      view.verdict === 'fail' ? 'No single change that was tried mends it.' : '',
      apply,
    );
  }
  await followTracks(shown, work, signal);
}

async function refresh(wait = 0) {
  asking.abort();
  const { signal } = (asking = new AbortController());
  document.body.dataset.doing = 'verdict';
  for (const row of controls.rows.values()) row.track.classList.add('stale');
  showRemedies(undefined, '', apply);
  try {
    if (wait) await new Promise((resolve) => setTimeout(resolve, wait));
    await controls.readFile(work, signal);
    view = await viewOf(work, signal);
    showMistake('');
    showView();
    controls.show(view, work.changes);
    document.body.dataset.doing = 'more';
    showRemedies(view, view.verdict === 'fail' ? 'Looking for remedies…' : '', apply);
    await followUp(signal);
  } catch (error) {
    report(error);
    if (!signal.aborted) controls.show(view, work.changes);
  }
  if (!signal.aborted) document.body.dataset.doing = '';
}

/** @param {Work} next */
function become(next, wait = 0) {
  if (next.edited !== work.edited) {
    controls.own.clear();
    text.editor.text = next.edited ?? text.saved ?? '';
    text.lint(next).catch(report);
  }
  work = next;
  say('');
  refresh(wait);
}

/** @param {Changes} more */
function change(more) {
  become({ ...work, changes: merged(work.changes, more) });
}

/** @param {string} key */
function drop(key) {
  const changes = { ...work.changes };
  delete changes[key];
  become({ ...work, changes });
}

function edit() {
  become({ ...work, edited: text.edited }, LULL);
}

/**
 * The button that was pressed may go, so the focus moves to the way back.
 * @param {string} what
 * @param {Work} next
 */
function step(what, next) {
  undoable.push({ what, work });
  become(next);
  showView();
  part('undo').focus();
}

/** @param {Remedy} remedy */
function apply(remedy) {
  step(remedy.text, { ...work, changes: merged(work.changes, remedy.changes) });
}

/** @param {string} goal */
function addGoal(goal) {
  step(
    `the goal ${goal}`,
    text.isModel
      ? { ...work, edited: withGoal(text.editor.text, goal) }
      : { ...work, changes: { ...work.changes, [`--require=${goal}`]: '' } },
  );
}

async function save() {
  const before = work;
  const written = text.isModel ? await writtenIn(work, text.editor.text) : work;
  // What was typed or moved meanwhile is not lost.
  if (work.changes === before.changes && work.edited === before.edited) become(written);
  const told = await text.save(work);
  if (!told) return say('Nothing was saved.');
  become({ ...work, edited: text.edited });
  const left = (await wordsOf(work)).slice(1).filter((flag) => flag !== '--allow-run');
  say(left.length ? `${told} It does not hold ${left.join(' ')}: download the values too.` : told);
}

/** @param {string} [recalled] */
async function readFiles(recalled) {
  await text.read(work.file, recalled);
  controls.own.clear();
  work = { ...work, edited: text.edited };
  text.lint(work).catch(report);
  refresh();
}

async function open() {
  const memory =
    recall() ?? (served && !location.hash ? { work: { file: '', changes: {} } } : undefined);
  asking.abort();
  showMistake('');
  document.body.dataset.page = memory ? 'work' : 'start';
  if (!memory) return;
  ({ work, pin } = memory);
  [view, undoable, controls] = [undefined, [], new Controls(change, drop)];
  charts.show({ panels: [] });
  part('verdict').textContent = 'Checking…';
  part('goals').replaceChildren();
  text.name = work.file.replace(/.*\//, '') || (served ?? '');
  text.stamp = memory.stamp ?? '';
  charts.name = text.name.replace(/\.\w+$/, '');
  text.saved = undefined;
  await readFiles(work.edited);
  text.editor.begin(text.isModel);
}

/** @param {string} [last] */
async function watch(last) {
  const stamp = await (await post('stamp', '')).text();
  if (last !== undefined && stamp !== last && document.body.dataset.page === 'work')
    await readFiles().catch(report);
  setTimeout(() => watch(stamp).catch(report), WATCH_EVERY);
}

/** @param {FileList | null | undefined} files */
async function take(files) {
  const file = await takeFiles([...(files ?? [])]);
  // A table that the open model was missing is no file to open.
  const wanted = part('mistake').textContent?.includes(`${file?.replace(/.*\//, '')}'`);
  if (!file) return;
  if (wanted && document.body.dataset.page === 'work') return readFiles();
  sessionStorage.removeItem(`text ${file}`);
  history.pushState(null, '', linkTo(file));
  return open();
}

/** @param {string} words */
async function copy(words) {
  say(
    await navigator.clipboard.writeText(words).then(
      () => `Copied: ${words}`,
      () => words,
    ),
  );
}

/** @type {Record<string, () => unknown>} */
const buttons = {
  reset: () => step('the reset', { ...work, changes: {} }),
  undo() {
    become(undoable.pop()?.work ?? work);
    showView();
    part(undoable.length ? 'undo' : 'reset').focus();
  },
  pin() {
    pin = pin ? undefined : { changes: work.changes, view };
    remember({ work, stamp: text.stamp, pin });
    showView();
  },
  unpin: () => step('going back to the pin', { ...work, changes: pin?.changes ?? {} }),
  link() {
    remember({ work, stamp: text.stamp, pin });
    return copy(location.href);
  },
  copy: async () => copy(await commandFor(work)),
  download: async () => say(await downloadValues(work, await viewOf(work), text.name)),
  save,
  theirs() {
    step('taking the file on disk', { ...work, edited: undefined });
    return readFiles();
  },
};
for (const [id, act] of Object.entries(buttons))
  part(id).onclick = () => Promise.resolve(act()).catch(report);
charts.addGoal = beginGoal;
watchGoals(addGoal);
part('search').oninput = () => refresh();
part('pick').onchange = () =>
  take(/** @type {HTMLInputElement} */ (part('pick')).files).catch(report);
document.ondragover = (event) => event.preventDefault();
document.addEventListener(
  'drop',
  (event) => {
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    event.stopPropagation();
    take(event.dataTransfer.files).catch(report);
  },
  true,
);
document.onkeydown = (event) => {
  if (!(event.ctrlKey || event.metaKey) || event.key !== 's' || part('save').hidden) return;
  event.preventDefault();
  part('save').click();
};
onhashchange = () => open().catch(report);
onbeforeunload = () => {
  if (document.body.dataset.page === 'work') remember({ work, stamp: text.stamp, pin });
};

post('shelf', '')
  .then((response) => response.json())
  .then((shelf) => {
    served = shelf.served;
    part('served').textContent = served ? `Back to ${served}` : '';
    fillShelf(shelf.gallery);
    return watch();
  })
  .then(open)
  .catch(report);
