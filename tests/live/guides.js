// Usage: guides.js POISE [PICTURES_DIR]. Follows each guide in Chromium, and runs its commands.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { test } from 'node:test';
import { settled } from './browser.js';
import {
  figure,
  fitsScreen,
  folder,
  open,
  poise,
  press,
  root,
  run,
  saved,
  sees,
  write,
} from './common.js';

const pictures = process.argv[3];
for (const name of ['models', 'adapters'])
  cpSync(join(root, name), join(folder, name), { recursive: true });

async function show(page, name, height) {
  if (pictures) {
    await page.evaluate(() => scrollTo(0, 0));
    await page.screenshot({
      path: join(pictures, name),
      fullPage: true,
      clip: { x: 0, y: 0, width: 1280, height },
    });
  }
  await page.setViewportSize({ width: 400, height: 800 });
  await page.waitForFunction(() =>
    [...document.querySelectorAll('svg[role=img]')].every((svg) => svg.width.baseVal.value < 400),
  );
  assert.ok(await fitsScreen(page));
  await page.setViewportSize({ width: 1280, height: 800 });
}

for (const guide of readdirSync(join(root, 'docs/guides')))
  test(`the commands of ${guide}`, () => {
    const [, block] = /```sh\n(.*?)\n```/s.exec(
      readFileSync(join(root, 'docs/guides', guide), 'utf8'),
    );
    const env = { ...process.env, PATH: dirname(poise) + delimiter + process.env.PATH };
    for (const line of block.split('\n')) {
      const { status, stdout, stderr } = spawnSync(line, { shell: true, cwd: folder, env });
      assert.equal(
        status,
        Number(/# exit (\d)/.exec(line)?.[1] ?? 0),
        `${line}\n${stdout}${stderr}`,
      );
    }
  });

test('a designer with a workbook', async (t) => {
  const page = await open(t, []);
  await page
    .locator('.card svg[role]')
    .nth(pictures ? 11 : 0)
    .waitFor();
  await show(page, 'start.png', 500);
  await page.locator('#pick').setInputFiles(join(folder, 'models/economy/season.xlsx'));
  await sees(page, '#verdict', 'PASS');
  await press(page, 'Add a goal');
  await page.getByLabel('what it must do').selectOption('ends at or below');
  await page.getByLabel("the goal's bound").fill('1000');
  await press(page, 'Add it');
  // 1600 - 1400 * 0.95 ** 30
  await sees(page, '#goals', 'final(gold) is 1299.5');
  await settled(page, true);
  await show(page, 'workbook.png', 700);
  await press(page, /^tax_rate up to/);
  await sees(page, '#verdict', 'PASS');
  const downloads = [];
  page.on('download', (file) => downloads.push(file));
  await press(page, 'Download the values');
  await sees(page, '#status', 'Downloaded');
  const picture = readFileSync(await saved(page, 'Save SVG'), 'utf8');
  assert.match(picture, /goal: final\(gold\) &lt;= 1000/);
  for (const file of downloads) write(file.suggestedFilename(), readFileSync(await file.path()));
  const rate = Number(await page.getByLabel('tax_rate, as a number').inputValue());
  const { rest } = JSON.parse(run('check', 'season-tuned.xlsx', '--json').stdout);
  assert.ok(Math.abs(rest.gold - 80 / rate) < 1e-6);
  assert.match(run('check', 'season-tuned.xlsx', '--params', 'season.json').stdout, /<= 1000: met/);
});

test('a physics programmer with a ragdoll', async (t) => {
  const page = await open(t, []);
  await page.locator('#pick').setInputFiles(join(folder, 'models/ragdoll/knight.csv'));
  await page.getByLabel('engine').selectOption('bullet');
  await sees(page, '#verdict', /FAIL.*Bullet/);
  await figure(page, 'The same trial with').waitFor();
  await show(page, 'ragdoll.png', 760);
  const bones = () =>
    page
      .locator('figure g svg path')
      .evaluateAll((all) => all.map((path) => path.getAttribute('d')).join());
  const landed = await bones();
  await page.getByLabel('time in the replay').first().press('Home');
  await sees(page, 'output', '0.00 s');
  assert.notEqual(await bones(), landed);
  await press(page, 'Play');
  await sees(page, 'output', /^0\.[1-9]/);
  await press(page, /^no bone lighter/);
  await sees(page, '#verdict', 'PASS');
  const values = await saved(page, 'Download the values');
  assert.match(
    run('check', 'models/ragdoll/knight.csv', '--params', values).stdout,
    /^PASS.*Bullet/,
  );
  assert.match(readFileSync(await saved(page, 'Save SVG'), 'utf8'), />floor<.*>height \(m\)</);
});

test('a programmer with code and CI', async (t) => {
  const model = join(folder, 'adapters/python/shop.poise');
  const page = await open(t, [model, '--allow-run']);
  await page.getByRole('link', { name: 'Open another' }).click();
  await page.locator('#pick').setInputFiles(model);
  await sees(page, '#mistake', '--allow-run');
  await page.getByRole('link', { name: 'Open another' }).click();
  await page.getByRole('link', { name: 'Back to shop.poise' }).click();
  await sees(page, '#verdict', 'PASS');
  await page.locator('.CodeMirror').click();
  await page.keyboard.press('Control+End');
  await page.keyboard.type('require highest(price) < 5');
  await page.getByRole('button', { name: /^tax up to/ }).waitFor();
  await show(page, 'code.png', 620);
  await press(page, /^tax up to/);
  await sees(page, '#verdict', 'PASS');
  await page.getByRole('button', { name: 'Save', exact: true }).click();
  await sees(page, '#status', /^Saved: shop.poise.$/);
  const tax = /param tax += (\S+) in/.exec(readFileSync(model, 'utf8'))[1];
  // The price rests where price * (10 + 25 * price) is 100 / tax.
  assert.ok(100 / tax < 5 * (10 + 25 * 5));
  assert.match(run('check', model, '--allow-run').stdout, /highest\(price\) < 5: met/);
  assert.match(readFileSync(await saved(page, 'Save SVG'), 'utf8'), /^<svg/);
});
