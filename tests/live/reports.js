// Usage: reports.js POISE. Reports and notebooks, in Chromium.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import {
  BLUE,
  figure,
  fitsScreen,
  folder,
  gallery,
  open,
  pointsOf,
  poise,
  root,
  run,
  sees,
  type,
  write,
} from './common.js';

const PURSE = `title "Purse <img src=x onerror=alert(1)></script>"
time day
param tax = 0.1 in [0.05, 1]
param drain = tax + 0.1
state gold = 10
gold' = 100 - drain * gold
step euler 1
`;

function reportOf(t, width, ...args) {
  assert.equal(run('report', ...args, '-o', 'report.html').status, 0);
  return open(t, join(folder, 'report.html'), width);
}

/** Every text of every figure lies inside its picture, and covers no other. */
const clashes = (page) =>
  page.locator('figure svg[role=img]').evaluateAll((pictures) =>
    pictures.flatMap((svg) => {
      const frame = svg.getBoundingClientRect();
      const texts = [...svg.querySelectorAll('text')].filter((text) => text.textContent);
      const boxes = texts.map((text) => text.getBoundingClientRect());
      const covers = (a, b) =>
        a.left < b.right - 1 &&
        b.left < a.right - 1 &&
        a.top < b.bottom - 2 &&
        b.top < a.bottom - 2;
      const strays = (a) =>
        a.left < frame.left - 1 ||
        a.right > frame.right + 1 ||
        a.top < frame.top - 1 ||
        a.bottom > frame.bottom + 1;
      return texts
        .filter(
          (_, k) => strays(boxes[k]) || boxes.slice(0, k).some((other) => covers(boxes[k], other)),
        )
        .map((text) => text.textContent);
    }),
  );

test('a report redraws its run, and a param that is worked out follows', async (t) => {
  const page = await reportOf(t, 400, write('purse.poise', PURSE));
  await sees(page, '#try', 'The verdict is for the shipped values');
  await type(page, 'tax', 0.4);
  const points = await pointsOf(figure(page.locator('#try'), 'ending at 200'), BLUE);
  assert.ok(points.length > 10);
  for (const [x, y] of points) assert.ok(Math.abs(y - (200 - 190 * 0.5 ** Math.round(x))) < 1);
  assert.equal(await page.locator('img').count(), 0);
  assert.ok(await fitsScreen(page));
});

test('a run that explodes leaves the scale, and the mended run has its own', async (t) => {
  const page = await reportOf(t, 1280, join(gallery, 'ragdoll/elbow.poise'));
  await sees(page, 'figure text', 'off the scale');
  assert.doesNotMatch((await page.locator('figure text').allTextContents()).join(' '), /\de\d\d/);
  await type(page, 'stiffness', 300);
  const heights = (await pointsOf(figure(page.locator('#try'), 'angle: between'), BLUE)).map(
    ([, y]) => y,
  );
  // It swings from 0 to past its target, which is near 0.8.
  assert.ok(Math.min(...heights) < 0.05 && Math.max(...heights) > 0.75 && Math.max(...heights) < 2);
});

test('a report has sliders or says why not, and names its options', async (t) => {
  for (const model of ['economy/loot-pity.poise', 'combat/enchanting.poise']) {
    const page = await reportOf(t, 1280, join(gallery, model));
    await page
      .locator('#try input')
      .or(page.getByText('There are no sliders here'))
      .first()
      .waitFor();
  }
  const page = await reportOf(
    t,
    400,
    join(gallery, 'ragdoll/tail.csv'),
    '--engine',
    'physx',
    '--iterations',
    '12',
  );
  await sees(page, 'p', 'Made with --engine=physx --iterations=12');
  assert.deepEqual(await clashes(page), []);
});

test('without gnuplot, a report has all its figures', async (t) => {
  const model = write('purse.poise', PURSE);
  const count = await (await reportOf(t, 1280, model)).locator('figure').count();
  const report = join(folder, 'plain.html');
  assert.equal(
    spawnSync(poise, ['report', model, '-o', report], { env: { PATH: folder } }).status,
    0,
  );
  assert.ok(count > 4);
  assert.equal(await (await open(t, report)).locator('figure svg[role=img]').count(), count);
});

test('the ledger of many tiers keeps its largest flows, and their names apart', async (t) => {
  const tiers = `state gold[i in 1..9] = 10\n${[1, 2, 3, 4].map((k) => `flow sink${k}[i in 1..9] from gold[i] = ${k / 100} * gold[i]\n`).join('')}flow pay[i in 1..9] to gold[i] = 10 * i\n`;
  const page = await reportOf(t, 400, write('tiers.poise', tiers));
  // The last tier rests at 900, and its last sink takes 4% of that.
  await sees(page, 'figure text', 'sink4[9] 36');
  assert.deepEqual(await clashes(page), []);
});

test('notebooks have real tables and titled rulers, and fit the screen', async (t) => {
  let tables = 0;
  // The walker's is slow, and has no figure that the others lack.
  for (const name of readdirSync(join(root, 'notebooks'))) {
    if (!name.endsWith('.md') || name === 'walker.md') continue;
    assert.equal(run('notebook', join(root, 'notebooks', name), '-o', 'pages').status, 0);
    for (const width of [1280, 400]) {
      const page = await open(t, join(folder, 'pages', name.replace('.md', '.html')), width);
      tables += await page.locator('table').count();
      assert.ok(await fitsScreen(page), `${name} at ${width}`);
      assert.deepEqual(await clashes(page), [], `${name} at ${width}`);
      for (const chart of await page.locator('figure svg[role=img]').all())
        assert.match(await chart.locator('g > text').nth(-2).textContent(), /\p{L}/u);
      await page.close();
    }
  }
  assert.ok(tables > 20);
});
