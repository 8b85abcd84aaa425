// The words of the live page.
import { make, part } from './dom.js';

const MARKS = { pass: 'met', fail: 'missed', undecided: 'undecided' };

/**
 * @param {View} view
 * @param {View | undefined} pinned
 * @param {string} values Those of the pinned view.
 */
export function showVerdict(view, pinned, values) {
  const [word, ...sentence] = view.headline.split('  ');
  document.title = `${view.name}: Poise`;
  part('verdict').className = view.verdict;
  part('verdict').replaceChildren(make('strong', {}, word), ' ', sentence.join(' '));
  part('pinned').textContent = pinned ? `Pinned, with ${values}: ${pinned.headline}` : '';
  part('reason').textContent = view.reason ? `Why: ${view.reason}.` : '';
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
 * @param {View | undefined} view
 * @param {string} otherwise What to say if it has none.
 * @param {(remedy: Remedy) => void} apply
 */
export function showRemedies(view, otherwise, apply) {
  const list = (/** @type {string} */ heading, /** @type {Remedy[]} */ remedies = []) =>
    remedies.length
      ? [
          make(
            'div',
            {},
            heading,
            ...remedies.map((remedy) =>
              Object.keys(remedy.changes).length
                ? make('button', { type: 'button', onclick: () => apply(remedy) }, remedy.text)
                : make('div', {}, `In the file: ${remedy.text}`),
            ),
          ),
        ]
      : [];
  const lists = [
    ...list('Any one of these mends it: ', view?.remedies),
    ...list('Any one of these closes the loop: ', view?.closers),
  ];
  const focused = part('remedies').querySelector(':focus')?.textContent;
  part('remedies').replaceChildren(...(lists.length ? lists : [otherwise]));
  [...part('remedies').querySelectorAll('button')].find((b) => b.textContent === focused)?.focus();
}

/** @param {string} text Empty if there is none. */
export function showMistake(text) {
  part('mistake').textContent = text;
  document.body.classList.toggle('mistaken', !!text);
}
