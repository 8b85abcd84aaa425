// The form that adds a goal.
import { brief, make, part } from './dom.js';

/** @param {string} id */
const field = (id) => /** @type {HTMLInputElement} */ (part(`goal-${id}`));

/** @param {View} view */
export function offerGoals({ subjects, dice }) {
  part('goal').hidden = !subjects;
  part('goal-dice').hidden = !dice;
  if (part('subjects').textContent === subjects?.join('')) return;
  part('subjects').replaceChildren(...(subjects ?? []).map((name) => make('option', {}, name)));
  field('subject').value = subjects?.[0] ?? '';
}

/**
 * @param {string} subject
 * @param {number} [value]
 */
export function beginGoal(subject, value) {
  part('goal').setAttribute('open', '');
  field('subject').value = subject;
  field('bound').value = value === undefined ? '' : brief(Number(value.toPrecision(2)));
  field('bound').focus();
}

/** @param {(goal: string) => void} add */
export function watchGoals(add) {
  part('goal-form').onsubmit = (event) => {
    event.preventDefault();
    const [measure, comparison] = field('kind').value.split(' ');
    const goal = `${measure}(${field('subject').value}) ${comparison} ${field('bound').value}`;
    const share = Number((field('share').valueAsNumber / 100).toPrecision(12));
    add(part('goal-dice').hidden ? goal : `odds(${goal}) >= ${share}`);
  };
}
