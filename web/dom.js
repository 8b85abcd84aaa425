/**
 * Strings among the children become text, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, unknown>} properties
 * @param {...(Node | string)} children
 */
export function make(tag, properties, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, properties).append(...children);
  return element;
}

/** @param {string} id */
export function part(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Leaves the children alone if they are those already, since moving one takes its focus away.
 * @param {Element} parent
 * @param {Element[]} children
 */
export function setChildren(parent, children) {
  if (
    children.length === parent.children.length &&
    children.every((c, k) => c === parent.children[k])
  )
    return;
  const focused = document.activeElement;
  parent.replaceChildren(...children);
  if (focused instanceof HTMLElement && focused.isConnected) focused.focus();
}

/**
 * @param {string} name
 * @param {Blob} blob
 */
export function download(name, blob) {
  const href = URL.createObjectURL(blob);
  make('a', {
    href,
    download: name.replace(/[^\p{L}\p{N}._]+/gu, '-').replace(/-\./g, '.'),
  }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

/** @param {number} value */
export function brief(value) {
  return String(Number(value.toPrecision(Math.abs(value) < 1e4 ? 4 : 6)));
}
