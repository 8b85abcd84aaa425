// Usage: page.js POISE. The live page and a report's sliders, in Chromium.
// Gold rests at income / (tax + fee), so most expected values are that quotient.
import assert from 'node:assert/strict';
import { execFileSync, execSync, spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { after, test } from 'node:test';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { launch, serve, settled } from './browser.js';

const poise = resolve(process.argv[2]);
const gallery = fileURLToPath(new URL('../../models/', import.meta.url));
const folder = mkdtempSync(join(tmpdir(), 'poise live '));
const browser = await launch();
after(() => browser.close().then(() => rmSync(folder, { recursive: true })));

const MARKUP = '<img src=x onerror=alert(1)></script>';
const PURSE = `title "Purse ${MARKUP}"
time day
table fees = "fees.csv"
param income = 100 in [0, 400]
param tax = 0.1 in [0.05, 1]
param drain = tax + fees.rate[mail]
state gold = 10
flow wages to gold = income
flow costs from gold = drain * gold
step euler 1
require final(gold) < 1000
`;

function write(name, text) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

function purse() {
  write('fees.csv', 'Fee,Rate\nMail,0.1\n');
  return write('purse.poise', PURSE);
}

async function open(t, args, width = 1280) {
  const server = typeof args === 'string' ? undefined : await serve(poise, ...args);
  const url = server?.url ?? pathToFileURL(args);
  const page = await browser.newPage({ viewport: { width, height: 800 } });
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('dialog', (dialog) => faults.push(dialog.message()));
  page.on(
    'request',
    (sent) =>
      /^http/.test(sent.url()) && !sent.url().startsWith(url.origin) && faults.push(sent.url()),
  );
  t.after(async () => {
    await page.close();
    server?.stop();
    assert.deepEqual(faults, []);
  });
  await page.goto(url.href);
  if (server) await settled(page);
  return page;
}

const box = (page, name) => page.getByLabel(`${name}, as a number`, { exact: true });
const sees = (page, selector, text) =>
  page.locator(selector).filter({ hasText: text }).first().waitFor({ timeout: 200000 });
const seriesOf = (page) =>
  page.evaluate(() => Chart.getChart(document.querySelector('canvas')).data.datasets);

async function type(page, name, value) {
  await box(page, name).fill(String(value));
  await page.keyboard.press('Enter');
}

async function saved(page, button) {
  const [file] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('button', { name: button }).first().click(),
  ]);
  return readFileSync(await file.path());
}

test('the verdict, a goal, the run and the ledger follow a value', async (t) => {
  const page = await open(t, [purse()]);
  await sees(page, '#verdict', `PASS Purse ${MARKUP}`);
  await sees(page, '#goals', 'final(gold) is 500: 500 to spare');
  await sees(page, 'figcaption', 'most comes from wages, and most goes to costs');
  const [shipped, ideal] = await seriesOf(page);
  for (const { x, y } of shipped.data) assert.ok(Math.abs(y - (500 - 490 * 0.8 ** x)) < 1e-3);
  for (const { x, y } of ideal.data)
    assert.ok(Math.abs(y - (500 - 490 * Math.exp(-0.2 * x))) < 1e-2);
  await page.getByRole('button', { name: 'Pin' }).click();
  await type(page, 'income', 300);
  await sees(page, '#goals', 'misses by 500. Pinned: final(gold) is 500');
  assert.equal((await seriesOf(page))[0].label, 'pinned');
  await page.getByRole('button', { name: /^income down to/ }).click();
  await sees(page, '#verdict', 'PASS');
  assert.ok((await box(page, 'income').inputValue()) < 200);
  await page.getByRole('button', { name: 'Reset' }).click();
  await sees(page, '#goals', 'is 500: 500 to spare');
  assert.equal(await box(page, 'income').inputValue(), '100');
  assert.equal(await page.locator('img').count(), 0);
});

test('a track follows the other sliders, and a slider works by keyboard', async (t) => {
  const page = await open(t, [purse()], 400);
  const slider = page.getByRole('slider', { name: 'income' });
  for (const tax of [0.1, 0.2]) {
    await type(page, 'tax', tax);
    await settled(page, true);
    const title = await slider.getAttribute('title');
    const edge = Number(/^Passes at 0 to ([\d.]+) \(proved\)$/.exec(title)[1]);
    assert.ok(Math.abs(edge - 1000 * (tax + 0.1)) <= 0.1, `${edge} at ${tax}`);
  }
  await page.reload();
  await settled(page);
  await page.keyboard.press('Tab');
  await page.keyboard.press('Tab');
  await page.keyboard.press('ArrowRight');
  await sees(page, '#goals', 'is 510');
  await page.keyboard.press('End');
  await sees(page, '#goals', 'is 2000');
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
});

test('a cell is found, and the values leave as a command, a file and pictures', async (t) => {
  const model = purse();
  const page = await open(t, [model, '--port', '0', '--set', 'income=120']);
  await page.getByRole('searchbox').fill('MAIL');
  await type(page, 'fees.rate[mail]', 0.3);
  await sees(page, '#goals', 'is 300');
  await page.getByRole('button', { name: 'Copy' }).click();
  await sees(page, '#status', 'poise check');
  const command = /poise( check.*)/.exec(await page.textContent('#status'))[1];
  assert.match(execSync(`"${poise}"${command}`).toString(), /final\(gold\) is 300/);
  const params = write('values.json', await saved(page, 'Download'));
  assert.match(
    execFileSync(poise, ['check', model, '--params', params]).toString(),
    /final\(gold\) is 250/,
  );
  assert.match(
    (await saved(page, 'Save SVG')).toString(),
    /^<svg.*gold: up from 10.*time \(days\)/,
  );
  assert.equal((await saved(page, 'Save PNG')).toString('latin1', 1, 4), 'PNG');
});

test('a workbook downloads as a copy with the inputs of the page', async (t) => {
  const page = await open(t, [join(gallery, 'economy/season.xlsx')]);
  await sees(page, '#verdict', 'PASS');
  await type(page, 'tax_rate', 0.1);
  const copy = write('copy.xlsx', await saved(page, 'Download'));
  assert.match(execFileSync(poise, ['check', copy]).toString(), /rests at gold 800/);
});

test('saving reloads in place, and a mistake loses nothing', async (t) => {
  const page = await open(t, [purse()]);
  await type(page, 'income', 150);
  await sees(page, '#goals', 'is 750');
  write('purse.poise', PURSE.replace('drain * gold', 'drain * glod'));
  await sees(page, '#mistake', /purse.poise:9:32: error.*\n.*glod\n +\^/);
  await sees(page, 'figcaption', 'up from 10');
  write('purse.poise', PURSE);
  write('fees.csv', 'Fee,Rate\nMail,0.4\n');
  await sees(page, '#goals', 'is 300');
  assert.equal(await box(page, 'income').inputValue(), '150');
  assert.ok(await page.locator('#mistake').isHidden());
  write('purse.poise', PURSE.replaceAll('income', 'pay'));
  await sees(page, '#goals', 'is 200');
});

test('chance has a fan', async (t) => {
  const page = await open(t, [join(gallery, 'ecosystem/small-herd.poise')]);
  assert.deepEqual(
    (await seriesOf(page)).map((series) => series.label),
    ['9 runs in 10', 'half of them', 'median', 'one run'],
  );
});

test('each remedy of a rig mends it', async (t) => {
  const page = await open(t, [join(gallery, 'ragdoll/tail.csv'), '--engine', 'jolt']);
  await page.getByRole('button', { name: /^every stiffness/ }).click();
  await sees(page, '#verdict', 'PASS');
  await page.getByRole('button', { name: 'Reset' }).click();
  await page.getByLabel('engine').selectOption('');
  await sees(page, '#verdict', /FAIL(?!.*jolt)/);
  await page.getByRole('button', { name: /substeps/ }).click();
  await sees(page, '#verdict', 'PASS');
  await page.getByLabel('engine').selectOption('physx');
  await sees(page, '#verdict', 'physx pgs at 60 Hz');
});

test('a report redraws its run, and a param that is worked out follows', async (t) => {
  const report = join(folder, 'report.html');
  assert.equal(spawnSync(poise, ['report', purse(), '-o', report]).status, 0);
  const page = await open(t, report, 400);
  await sees(page, '#try', 'The verdict is for the shipped values');
  await type(page, 'tax', 0.4);
  await sees(page, 'figcaption', 'ending at 200');
  for (const { x, y } of (await seriesOf(page))[1].data)
    assert.ok(Math.abs(y - (200 - 190 * 0.5 ** x)) < 1e-9);
  assert.equal(await page.locator('img').count(), 0);
});

test('without gnuplot, a report draws the charts of its verdict', async (t) => {
  const report = join(folder, 'plain.html');
  const done = spawnSync(poise, ['report', purse(), '-o', report], { env: { PATH: folder } });
  assert.equal(done.status, 0);
  const page = await open(t, report);
  const points = await page
    .locator('[data-charts] canvas')
    .first()
    .evaluate((canvas) => globalThis.Chart.getChart(canvas).data.datasets.at(-1).data);
  assert.equal(points[0].y, 10);
  assert.ok(Math.abs(points.at(-1).y - 500) < 10);
  assert.equal(await page.locator('img').count(), 0);
});
