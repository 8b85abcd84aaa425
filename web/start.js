// The start page: a file of the user's own, or one from the gallery.
import { make, part } from './dom.js';
import { drawPanel } from './draw.js';
import { Mistake, post, viewOf } from './server.js';

const THUMBNAIL_WIDTH = 220;
/** Of several files, the first kind that is there is opened, and the others are what it reads. */
const KINDS = [
  /\.poise$/i,
  /\.(xmile|stmx|itmx)$/i,
  /\.(prefab|unity|tscn|urdf|mjcf|xml)$/i,
  /\.(xlsx|xlsm|ods)$/i,
  /\.[ct]sv$/i,
];

/**
 * @param {File[]} files
 * @returns {Promise<string | undefined>} The one to open.
 */
export async function takeFiles(files) {
  for (const file of files) {
    if (file.size > 9 << 20) throw new Mistake(`'${file.name}' is too large: the limit is 8 MB`);
    await post('drop', new Blob([`${file.name}\n`, file]));
  }
  const main = KINDS.flatMap((kind) => files.filter(({ name }) => kind.test(name)))[0] ?? files[0];
  return main && `dropped/${main.name}`;
}

/** @param {string} file */
export function linkTo(file) {
  return `#${new URLSearchParams({ file })}`;
}

/** Thumbnails are worked out one at a time, for the cards in sight. */
function thumbnailer() {
  let queue = Promise.resolve();
  const paint = async (/** @type {HTMLElement} */ holder) => {
    if (holder.children.length || !holder.checkVisibility()) return;
    const { panels } = await viewOf({ file: holder.dataset.file ?? '', changes: {} });
    if (panels.length)
      holder.replaceChildren(drawPanel(panels[0], THUMBNAIL_WIDTH, { thumbnail: true }).svg);
  };
  return new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries)
      if (isIntersecting && target instanceof HTMLElement)
        queue = queue.then(() => paint(target)).catch(console.warn);
  });
}

/** @param {{file: string, line: string}[]} gallery */
export function fillShelf(gallery) {
  const watcher = thumbnailer();
  const card = (/** @type {{file: string, line: string}} */ { file, line }) => {
    const picture = make('div', { ariaHidden: 'true' });
    picture.dataset.file = file;
    watcher.observe(picture);
    const name = make('strong', {}, file.replace(/.*\//, '').replace('.poise', ''));
    return make(
      'a',
      { href: linkTo(file), className: 'card' },
      picture,
      name,
      make('span', {}, line),
    );
  };
  const subjects = new Set(gallery.map(({ file }) => file.split('/')[0]));
  part('shelf').replaceChildren(
    ...[...subjects].flatMap((subject) => [
      make('h2', {}, subject),
      make(
        'div',
        { className: 'cards' },
        ...gallery.filter(({ file }) => file.startsWith(`${subject}/`)).map(card),
      ),
    ]),
  );
}
