// The knobs of the live page, and the changes that no knob shows.
import { brief, make, part, setChildren } from './dom.js';
import { paramOf, Row } from './knobs.js';
import { findParams } from './server.js';

/** What one engine was given means nothing to the next. */
const OF_AN_ENGINE = /^--(dt|iterations|substeps|method|solver|stabilise|stiffness=|damping=)/;

/**
 * @param {Changes} changes
 * @param {Changes} more
 * @returns {Changes}
 */
export function merged(changes, more) {
  const steps = Object.keys(more).some((key) => key.startsWith('--dt='));
  const engine = '--engine=' in more;
  const kept = Object.entries(changes).filter(
    ([key]) => !(steps && key.startsWith('--dt=')) && !(engine && OF_AN_ENGINE.test(key)),
  );
  // An empty value undoes a flag of the command line.
  const cleared = engine ? { '--solver=': '', '--iterations=': '', '--method=': '' } : {};
  return /** @type {Changes} */ ({ ...Object.fromEntries(kept), ...cleared, ...more });
}

/** @param {Changes} changes */
export function changeWords(changes) {
  return Object.entries(changes)
    .filter(([key, value]) => value || !key.endsWith('=') || key === '--engine=')
    .map(([key, value]) => ({
      key,
      text: `${key.replace(/^--(set=)?/, '').replace(/^([\w.[\],-]+)=/u, '$1 ')}${value && !isNaN(Number(value)) ? brief(Number(value)) : value}`,
    }));
}

export class Controls {
  /**
   * @param {(more: Changes) => void} change
   * @param {(key: string) => void} drop
   */
  constructor(change, drop) {
    this.change = change;
    this.drop = drop;
    /** @type {Map<string, Row>} */
    this.rows = new Map();
    /** @type {Knob[]} Found by the search, or changed, and not among the view's. */
    this.extra = [];
    /** @type {Map<string, Knob>} Each changed param, as the file has it. */
    this.own = new Map();
  }

  /**
   * Drops the changes of params that are gone.
   * @param {Work} work
   * @param {AbortSignal} signal
   */
  async readFile(work, signal) {
    for (const key of Object.keys(work.changes).filter(
      (key) => paramOf(key) && !this.own.has(key),
    )) {
      const [knob] = await findParams({ ...work, changes: {} }, paramOf(key) ?? '', signal);
      if (knob?.key === key) this.own.set(key, knob);
      else delete work.changes[key];
    }
  }

  /**
   * A param that was found and changed keeps its row, whatever is searched for next.
   * @param {Work} work
   * @param {AbortSignal} signal
   */
  async search(work, signal) {
    const text = /** @type {HTMLInputElement} */ (part('search')).value.trim();
    const found = text ? await findParams(work, text, signal) : [];
    const kept = [...this.own.values()].filter(
      ({ key }) => key in work.changes && !found.some((knob) => knob.key === key),
    );
    this.extra = [...kept, ...found];
    part('unfound').hidden = !text || found.length > 0;
  }

  /**
   * @param {Knob} knob
   * @param {Changes} changes
   */
  rowFor(knob, changes) {
    const row =
      this.rows.get(knob.key) ?? new Row(knob, (key, value) => this.change({ [key]: value }));
    const changed = !!changes[knob.key];
    const now = changed && !knob.choices ? { ...knob, value: Number(changes[knob.key]) } : knob;
    this.rows.set(knob.key, row);
    // A range that is worked out from the value would slide away under a moving thumb.
    const declared = paramOf(knob.key) && knob.low !== null && knob.high !== null;
    if (declared || !changed || now.value < row.low || now.value > row.high) row.setRange(now);
    row.update(now);
    const own = this.own.get(knob.key)?.value;
    row.showChange(changed, own === undefined ? 'Back' : `Back to ${brief(own)}`, () =>
      this.drop(knob.key),
    );
    return row;
  }

  /**
   * @param {View | undefined} view
   * @param {Changes} changes
   */
  show(view, changes) {
    const knobs = view?.knobs ?? [];
    const main = knobs.map((knob) => this.rowFor(knob, changes));
    const extra = this.extra
      .filter((knob) => !knobs.some(({ key }) => key === knob.key))
      .map((knob) => this.rowFor(knob, changes));
    const all = [...main, ...extra];
    setChildren(
      part('knobs'),
      main.map((row) => row.element),
    );
    setChildren(
      part('found'),
      extra.map((row) => row.element),
    );
    part('finder').hidden =
      (view?.params ?? 0) <= main.filter((row) => paramOf(row.knob.key)).length;
    part('others').replaceChildren(
      ...changeWords(changes)
        .filter(({ key }) => !all.some((row) => row.knob.key === key))
        .map(({ key, text }) =>
          make(
            'button',
            { type: 'button', ariaLabel: `Remove ${text}`, onclick: () => this.drop(key) },
            `${text} ×`,
          ),
        ),
    );
    return all;
  }
}
