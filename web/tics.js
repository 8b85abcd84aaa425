// Where a ruler has its tics, and what they read.

const LETTERS = ['', 'k', 'M', 'G', 'T'];

/**
 * 1, 2 or 5 times a power of ten.
 * @param {number} least
 */
function roundStep(least) {
  const decade = 10 ** Math.floor(Math.log10(least));
  const lead = least / decade;
  return decade * (lead > 5.5 ? 10 : lead > 2.5 ? 5 : lead > 1.2 ? 2 : 1);
}

/**
 * @param {number} value
 * @param {number} size Of the largest on its ruler.
 */
function ticWords(value, size) {
  const rounded = (/** @type {number} */ x) => Number(x.toPrecision(9));
  if (size >= 1e15 && value) return rounded(value).toExponential().replace('+', '');
  const power = size < 1e4 || !value ? 0 : Math.floor(Math.log10(size) / 3);
  return rounded(value / 1000 ** power) + LETTERS[power];
}

/**
 * @param {Ruler} ruler
 * @param {number} most
 * @returns {{at: number, text: string}[]}
 */
export function ticsOf({ low, high, log, names }, most) {
  if (names.length) return names.map((text, at) => ({ at, text }));
  const step = roundStep((high - low) / Math.max(most, 2));
  const apart = log ? Math.max(step, 1) : step;
  // Within a few decades, 2 and 5 get tics too.
  const leads = log && step < 0.5 ? [1, 2, 5] : [1];
  return Array.from(
    { length: Math.ceil((high - low) / apart) + 2 },
    (_, k) => (Math.floor(low / apart) + k) * apart,
  )
    .flatMap((at) =>
      leads.map((lead) => ({
        at: at + Math.log10(lead),
        text: !log
          ? ticWords(at, Math.max(-low, high))
          : at < -4 || at >= 15
            ? `${lead}e${at}`
            : ticWords(lead * 10 ** at, lead * 10 ** at),
      })),
    )
    .filter(({ at }) => at >= low && at <= high);
}
