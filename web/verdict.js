// The words of the live page.
import { make, part } from './dom.js';

const MARKS = { pass: 'met', fail: 'missed', undecided: 'undecided' };

/**
 * @param {View} view
 * @param {View | undefined} pinned
 */
export function showVerdict(view, pinned) {
  const [word, ...sentence] = view.headline.split('  ');
  document.title = `${view.name}: Poise`;
  part('verdict').className = view.verdict;
  part('verdict').replaceChildren(make('strong', {}, word), ' ', sentence.join(' '));
  part('pinned').textContent = pinned ? `Pinned: ${pinned.headline}` : '';
  part('goals').replaceChildren(
    ...view.goals.map((goal) => {
      const before = pinned?.goals.find(
        (other) => other.text === goal.text && other.measured !== goal.measured,
      );
      return make(
        'li',
        { className: goal.verdict },
        make('strong', {}, MARKS[goal.verdict]),
        ' ',
        make('code', {}, goal.text),
        ` – ${[goal.measured, goal.margin].filter(Boolean).join(': ')}.${before ? ` Pinned: ${before.measured}.` : ''}`,
      );
    }),
  );
  // The library has escaped all of the model's own text in it.
  part('findings').innerHTML = view.html;
}

/**
 * @param {Remedy[]} remedies
 * @param {string} otherwise What to say if there are none.
 * @param {(changes: Changes) => void} apply
 */
export function showRemedies(remedies, otherwise, apply) {
  part('remedies').replaceChildren(
    remedies.length ? 'Any one of these mends it: ' : otherwise,
    ...remedies.map(({ text, changes }) =>
      Object.keys(changes).length
        ? make('button', { type: 'button', onclick: () => apply(changes) }, text)
        : make('p', {}, `In the file: ${text}`),
    ),
  );
}

/** @param {string} text Empty if there is none. */
export function showMistake(text) {
  part('mistake').textContent = text;
  document.body.classList.toggle('mistaken', !!text);
}
