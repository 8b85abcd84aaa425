// The sliders of a report, which run the exported loop with no Poise behind them.
import { Charts } from './charts.js';
import { make, part } from './dom.js';
import { paramOf, Row } from './knobs.js';
import { plotsOf } from './run.js';

/** @type {{knobs: Knob[], x: string, unit: number, end: number}} */
const setup = JSON.parse(part('try').dataset.setup ?? '');
const fieldOf = new Map(
  Object.entries(shipped_loop.params).map(([field, name]) => [`--set=${name}=`, field]),
);
const charts = new Charts(make('div', { className: 'charts' }), document.title);
const shipped = plotsOf(shipped_loop, {}, setup);
/** @type {Fields} */
let changes = {};
let asked = 0;

const rows = setup.knobs
  .filter((knob) => paramOf(knob.key))
  .map(
    (knob) =>
      new Row(knob, (key, value) => {
        changes[fieldOf.get(key) ?? ''] = Number(value);
        cancelAnimationFrame(asked);
        asked = requestAnimationFrame(redraw);
      }),
  );

function redraw() {
  const params = shipped_loop.defaults(changes);
  for (const row of rows) row.showValue(params[fieldOf.get(row.knob.key) ?? '']);
  if (Object.keys(changes).length)
    charts.show({ panels: plotsOf(shipped_loop, changes, setup) }, shipped, 'shipped values');
  else charts.show({ panels: shipped });
}

function reset() {
  changes = {};
  redraw();
}

part('try').append(
  make('div', { className: 'knobs' }, ...rows.map((row) => row.element)),
  make('button', { type: 'button', onclick: reset }, 'Back to the shipped values'),
  charts.holder,
);
redraw();
