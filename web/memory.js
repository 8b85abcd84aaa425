// What outlives a reload. The address holds the file, the values and the pin, so a link has them too.
// Unsaved text and the pinned pictures are too large for it, and stay with the tab.

/** @typedef {{changes: Changes, view?: View}} Pin */
/** @typedef {{work: Work, stamp?: string, pin?: Pin}} Memory */

/** @param {Memory} memory */
export function remember({ work, stamp, pin }) {
  const address = new URLSearchParams({ file: work.file });
  if (Object.keys(work.changes).length) address.set('values', JSON.stringify(work.changes));
  if (pin) address.set('pin', JSON.stringify(pin.changes));
  history.replaceState(null, '', `#${address}`);
  try {
    sessionStorage.setItem(`text ${work.file}`, JSON.stringify({ edited: work.edited, stamp }));
    sessionStorage.setItem(`pin ${work.file}`, JSON.stringify(pin ?? {}));
  } catch (error) {
    console.warn(error);
  }
}

/** @returns {Memory | undefined} Nothing if the address names no file. */
export function recall() {
  const address = new URLSearchParams(location.hash.slice(1));
  const file = address.get('file');
  if (file === null) return undefined;
  const read = (/** @type {string | null} */ text) => {
    try {
      return JSON.parse(text ?? '{}');
    } catch {
      return {};
    }
  };
  const { edited, stamp } = read(sessionStorage.getItem(`text ${file}`));
  const kept = read(sessionStorage.getItem(`pin ${file}`));
  const pin =
    JSON.stringify(kept.changes) === address.get('pin')
      ? kept
      : { changes: read(address.get('pin')) };
  return {
    work: { file, changes: read(address.get('values')), edited },
    stamp,
    pin: address.has('pin') ? pin : undefined,
  };
}
