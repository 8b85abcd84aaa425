// What the tests of pages share: a browser, a folder, and ways to work the page.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { after } from 'node:test';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { launch, serve, settled } from './browser.js';

export const poise = resolve(process.argv[2]);
export const root = fileURLToPath(new URL('../../', import.meta.url));
export const gallery = join(root, 'models');
export const folder = mkdtempSync(join(tmpdir(), 'poise live '));
const browser = await launch();
after(() => browser.close().then(() => rmSync(folder, { recursive: true })));

export function write(name, text) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

export function run(...args) {
  return spawnSync(poise, args, { cwd: folder, encoding: 'utf8' });
}

/** `args` are those of `serve`, or else the path of a page. */
export async function open(t, args, width = 1280) {
  const server = typeof args === 'string' ? undefined : await serve(poise, ...args);
  const url = server?.url ?? pathToFileURL(args);
  const page = await browser.newPage({
    viewport: { width, height: 800 },
    permissions: ['clipboard-read', 'clipboard-write'],
  });
  const faults = [];
  page.setDefaultTimeout(Number(process.env.PATIENCE_MS ?? 120000));
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('dialog', (dialog) => dialog.type() === 'alert' && faults.push(dialog.message()));
  page.on(
    'request',
    (sent) =>
      /^http/.test(sent.url()) && !sent.url().startsWith(url.origin) && faults.push(sent.url()),
  );
  t.after(async () => {
    await page.context().close();
    server?.stop();
    assert.deepEqual(faults, []);
  });
  await page.goto(url.href);
  if (server && args.length) await settled(page);
  return page;
}

export const box = (page, name) => page.getByLabel(`${name}, as a number`, { exact: true });
export const sees = (page, selector, text) =>
  page.locator(selector).filter({ hasText: text }).first().waitFor();
export const press = (page, name) => page.getByRole('button', { name }).first().click();
export const figure = (page, title) => page.locator('figure').filter({ hasText: title }).first();
export const fitsScreen = (page) =>
  page.evaluate(() =>
    [...document.querySelectorAll('html, pre, table, .table, figure, figure > div')].every(
      (part) => part.closest('.CodeMirror') || part.scrollWidth <= part.clientWidth + 1,
    ),
  );

export async function type(page, name, value) {
  await box(page, name).fill(String(value));
  await page.keyboard.press('Enter');
}

/** The path of what that button downloads. */
export async function saved(page, name) {
  const [file] = await Promise.all([page.waitForEvent('download'), press(page, name)]);
  return write(file.suggestedFilename(), readFileSync(await file.path()));
}

/** Runs what "Copy as a command" gives, in a shell. */
export async function runCopied(page) {
  await press(page, 'Copy as a command');
  await sees(page, '#status', 'poise check');
  const command = /poise( check.*)/.exec(await page.textContent('#status'))[1];
  return spawnSync(`"${poise}"${command}`, { shell: true, encoding: 'utf8', cwd: folder });
}

/** The points of a figure's lines in that colour, read off its picture by the tics of its rulers. */
export function pointsOf(chart, colour) {
  return chart.locator('svg[role=img]').evaluate((svg, colour) => {
    const reader = (anchor, along, shift) => {
      const tics = [...svg.querySelectorAll(`g > text[text-anchor=${anchor}]`)]
        .map((tic) => [Number(tic.getAttribute(along)) - shift, Number(tic.textContent)])
        .filter(([, value]) => !isNaN(value));
      const [[a, first], [b, last]] = [tics[0], tics.at(-1)];
      return (pixel) => first + ((pixel - a) / (b - a)) * (last - first);
    };
    const [x, y] = [reader('middle', 'x', 0), reader('end', 'y', 4)];
    return [...svg.querySelectorAll(`g svg path[stroke="${colour}"]`)].flatMap((path) =>
      [...path.getAttribute('d').matchAll(/[ML](\S+) ([^ML]+)/g)].map((p) => [x(p[1]), y(p[2])]),
    );
  }, colour);
}

export const [BLUE, PINK, INK] = ['#0072B2', '#CC79A7', '#222222'];
