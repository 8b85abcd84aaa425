// Usage: page.js POISE. The live page of a model, in Chromium.
// Gold rests at income / (tax + fee), so most expected values are that quotient.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { settled } from './browser.js';
import {
  BLUE,
  box,
  figure,
  fitsScreen,
  folder,
  gallery,
  open,
  PINK,
  pointsOf,
  press,
  run,
  runCopied,
  saved,
  sees,
  type,
  write,
} from './common.js';

const MARKUP = '<img src=x onerror=alert(1)></script>';
const PURSE = `title "Purse ${MARKUP}"
time day
table fees = "fees.csv"
param income = 100 in [0, 400] # A day's.
param tax = 0.1 in [0.05, 1]
param drain = tax + fees.rate[mail]
state gold = 10
flow wages to gold = income
flow costs from gold = drain * gold
step euler 1
require final(gold) < 1000
`;
const DEER = join(gallery, 'ecosystem/deer-wolves.poise');

function purse(text = PURSE) {
  write('fees.csv', 'Fee,Rate\nMail,0.1\n');
  return write('purse.poise', text);
}

async function append(page, text) {
  await page.locator('.CodeMirror').click();
  await page.keyboard.press('Control+End');
  await page.keyboard.type(text);
}

test('the verdict, a goal, the run and the ledger follow a value', async (t) => {
  const page = await open(t, [purse()]);
  await sees(page, '#verdict', `PASS Purse ${MARKUP}`);
  await sees(page, '#goals', 'final(gold) is 500: 500 to spare');
  await sees(page, 'figcaption', 'most comes from wages, and most goes to costs');
  const gold = figure(page, 'gold: up from 10');
  const points = await pointsOf(gold, BLUE);
  assert.ok(points.length > 10);
  for (const [x, y] of points) assert.ok(Math.abs(y - (500 - 490 * 0.8 ** Math.round(x))) < 1);
  assert.match(
    await gold.getByRole('img').getAttribute('aria-label'),
    /Across: time \(days\).*goal: final\(gold\) < 1000/,
  );
  await press(page, 'Pin');
  await type(page, 'income', 300);
  await sees(page, '#goals', 'misses by 500. Pinned: final(gold) is 500');
  assert.ok(Math.abs((await pointsOf(gold, PINK)).at(-1)[1] - 500) < 5);
  await page.getByRole('button', { name: /^income down to/ }).press('Enter');
  await sees(page, '#verdict', 'PASS');
  assert.ok((await box(page, 'income').inputValue()) < 200);
  await sees(page, ':focus', 'Undo: income down to');
  await page.keyboard.press('Enter');
  await sees(page, '#goals', 'is 1500');
  await press(page, 'Reset');
  await sees(page, '#goals', 'is 500: 500 to spare');
  assert.equal(await box(page, 'income').inputValue(), '100');
  assert.equal(await page.locator('img').count(), 0);
});

test('a track follows the other sliders, and a slider works by keyboard', async (t) => {
  const page = await open(t, [purse()], 400);
  const slider = page.getByRole('slider', { name: 'income' });
  for (const tax of [0.2, 0.1]) {
    await type(page, 'tax', tax);
    await settled(page, true);
    const title = await slider.getAttribute('title');
    const edge = Number(/^Passes at 0 to ([\d.]+) \(proved\)$/.exec(title)[1]);
    assert.ok(Math.abs(edge - 1000 * (tax + 0.1)) <= 0.1, `${edge} at ${tax}`);
  }
  await slider.press('ArrowRight');
  await sees(page, '#goals', 'is 510');
  await page.keyboard.press('End');
  await sees(page, '#goals', 'is 2000');
  assert.ok(await fitsScreen(page));
});

test('a reload and a link keep the values and the pin, which has a way back', async (t) => {
  const page = await open(t, [purse()]);
  await type(page, 'income', 120);
  await sees(page, '#goals', 'is 600');
  await press(page, 'Pin');
  await type(page, 'income', 300);
  await sees(page, '#goals', 'is 1500');
  for (const forget of [false, true]) {
    await press(page, 'Copy a link');
    if (forget) await page.addInitScript(() => sessionStorage.clear());
    await page.reload();
    await sees(page, '#goals', 'misses by 500. Pinned: final(gold) is 600');
    await sees(page, '#pinned', 'with income 120');
  }
  await press(page, 'Back to the pinned values');
  await sees(page, '#goals', 'is 600: 400 to spare');
});

test('a download holds every value in force', async (t) => {
  const given = write('given.json', '{"growth": 0.12}');
  const page = await open(t, [
    DEER,
    '--set',
    'room=350',
    '--set',
    'deer=40',
    '--params',
    given,
    '--dt',
    '3',
  ]);
  await type(page, 'death', 0.07);
  await sees(page, '#verdict', 'FAIL');
  const values = await saved(page, 'Download the values');
  assert.deepEqual(JSON.parse(readFileSync(values)), {
    growth: 0.12,
    room: 350,
    death: 0.07,
    deer: 40,
    'poise flags': ['--dt=3'],
  });
  const typed = ['room=350', 'deer=40', 'growth=0.12', 'death=0.07'].flatMap((set) => [
    '--set',
    set,
  ]);
  const { stdout } = run('check', DEER, ...typed, '--dt', '3');
  assert.match(stdout, /^FAIL/);
  assert.equal(run('check', DEER, '--params', values).stdout, stdout);
  assert.equal((await runCopied(page)).stdout, stdout);
});

test('a cell is found, and leaves in a file; a figure leaves as a picture', async (t) => {
  const model = purse();
  const page = await open(t, [model, '--port', '0', '--set', 'income=120']);
  await page.getByRole('searchbox').fill('MAIL');
  await type(page, 'fees.rate[mail]', 0.3);
  await sees(page, '#goals', 'is 300');
  assert.match(
    run('check', model, '--params', await saved(page, 'Download')).stdout,
    /final\(gold\) is 300/,
  );
  const picture = await saved(page, 'Save SVG');
  assert.match(picture, /purse-gold\.svg$/);
  assert.match(readFileSync(picture, 'utf8'), /^<svg.*>gold: up from 10.*>time \(days\)/);
  await press(page, 'Copy as PNG');
  await sees(page, 'figure', 'Copied');
  assert.deepEqual(await page.evaluate(async () => (await navigator.clipboard.read())[0].types), [
    'image/png',
  ]);
});

test('a param that is worked out follows, and arrows step to scale', async (t) => {
  const camera = await open(t, [join(gallery, 'physics/camera.poise')]);
  await camera.getByRole('searchbox').fill('damping');
  await type(camera, 'stiffness', 400);
  await settled(camera, true);
  assert.equal(await box(camera, 'damping').inputValue(), '40');
  const deer = await open(t, [DEER]);
  await box(deer, 'predation').press('ArrowUp');
  assert.equal(await box(deer, 'predation').inputValue(), '0.016');
  const ladder = await open(t, [join(gallery, 'combat/enchanting.poise')]);
  await ladder.getByRole('searchbox').fill('ladder.setback[3]');
  const before = Number(await box(ladder, 'ladder.setback[3]').inputValue());
  await ladder.getByRole('slider', { name: 'ladder.setback[3]' }).press('End');
  assert.equal(await box(ladder, 'ladder.setback[3]').inputValue(), String(2 * before));
  await ladder.keyboard.press('PageDown');
  assert.ok(Number.isInteger(Number(await box(ladder, 'ladder.setback[3]').inputValue())));
});

test('cells are found by their labels, and closers are buttons', async (t) => {
  const page = await open(t, [join(gallery, 'economy/live-service.poise')]);
  await page.getByRole('searchbox').fill('Whale churn');
  await sees(page, '.knob', 'tiers.churn[whale]');
  await page.getByRole('searchbox').fill('Gold / hour');
  await sees(page, '.knob', 'play.gold_hour[dungeons]');
  await type(page, 'brewing_fee', 1);
  await press(page, /^shop.sell\[potion\] down to 23/);
  await sees(page, '#verdict', 'PASS');
});

test('a change on disk reloads in place, and a mistake loses nothing', async (t) => {
  const page = await open(t, [purse()]);
  await type(page, 'income', 150);
  await sees(page, '#goals', 'is 750');
  write('purse.poise', PURSE.replace('drain * gold', 'drain * glod'));
  await sees(page, '#mistake', /purse.poise:9:32: error.*\n.*glod\n +\^/);
  await sees(page, 'figcaption', 'up from 10');
  write('purse.poise', PURSE.replace('income = 100', 'income = 80'));
  write('fees.csv', 'Fee,Rate\nMail,0.4\n');
  await sees(page, '#goals', 'is 300');
  await sees(page, '.knob.changed', 'Back to 80');
  assert.equal(await box(page, 'income').inputValue(), '150');
  assert.ok(await page.locator('#mistake').isHidden());
  write('purse.poise', PURSE.replaceAll('income', 'pay'));
  await sees(page, '#goals', 'is 200');
});

test('a range follows a value that is edited past it', async (t) => {
  const page = await open(t, [purse()]);
  await page.getByRole('searchbox').fill('mail');
  await sees(page, '.knob', 'fees.rate[mail]');
  write('fees.csv', 'Fee,Rate\nMail,0.9\n');
  write('purse.poise', PURSE.replace('euler 1', 'euler 0.01'));
  await sees(page, '#goals', 'is 100:');
  await settled(page, true);
  for (const [name, end] of [
    ['fees.rate[mail]', '1.8'],
    ['step', '0.04'],
  ]) {
    await page.getByRole('slider', { name }).press('End');
    assert.equal(await box(page, name).inputValue(), end);
  }
});

test('the editor highlights, completes, and shows an error at its line', async (t) => {
  const page = await open(t, [purse()]);
  await sees(page, '.cm-keyword', 'param');
  await append(page, 'require lowest(gol');
  await sees(page, '.CodeMirror-hint', 'gold');
  await page.keyboard.press('Enter');
  await page.keyboard.type(') > glod');
  await sees(page, '.remark.error', /glod.*did you mean 'gold'/);
  await sees(page, '.at-fault', 'glod');
  for (let k = 0; k < 4; k++) await page.keyboard.press('Backspace');
  await page.keyboard.type('20');
  await sees(page, '#goals', 'lowest(gold) is 10: misses by 10');
  await page.reload();
  await sees(page, '#goals', 'lowest(gold) is 10: misses by 10');
  assert.equal(readFileSync(join(folder, 'purse.poise'), 'utf8'), PURSE);
});

test('saving writes the values in, and asks before it loses a change made elsewhere', async (t) => {
  const windows = (text) => text.replaceAll('\n', '\r\n');
  const model = purse(windows(PURSE));
  const page = await open(t, [model]);
  await type(page, 'income', 150);
  await type(page, 'step', 0.5);
  await press(page, 'Save');
  await sees(page, '#status', /^Saved: purse.poise.$/);
  const tuned = PURSE.replace('income = 100', 'income = 150').replace('euler 1', 'euler 0.5');
  assert.equal(readFileSync(model, 'utf8'), windows(tuned));
  await append(page, '# mine');
  purse(`${PURSE}# theirs`);
  await page.locator('#changed-elsewhere').waitFor();
  page.once('dialog', (dialog) => dialog.dismiss());
  await press(page, 'Save');
  await sees(page, '#status', 'Nothing was saved');
  assert.equal(readFileSync(model, 'utf8'), `${PURSE}# theirs`);
  page.once('dialog', (dialog) => dialog.accept());
  await press(page, 'Save');
  await sees(page, '#status', 'Saved: ');
  assert.equal(readFileSync(model, 'utf8'), `${tuned}# mine`);
  assert.ok(!readdirSync(folder).some((name) => name.endsWith('.part')));
});

test('a dropped model asks for its table, and reads nothing on disk', async (t) => {
  const page = await open(t, []);
  await page.locator('#pick').setInputFiles(purse());
  await sees(page, '#mistake', /fees.csv.*has not been dropped/);
  const dataTransfer = await page.evaluateHandle(() => {
    const files = new DataTransfer();
    files.items.add(new File(['Fee,Rate\nMail,0.3\n'], 'fees.csv'));
    return files;
  });
  await page.dispatchEvent('body', 'drop', { dataTransfer });
  await sees(page, '#goals', 'final(gold) is 250');
});

test('the gallery has a picture and a line for each, and chance has a fan', async (t) => {
  const page = await open(t, [], 400);
  const card = page.getByRole('link', { name: /small-herd/ });
  await card.scrollIntoViewIfNeeded();
  await card.locator('svg').first().waitFor();
  assert.ok(await fitsScreen(page));
  await card.click();
  const fan = figure(page, 'in 9 runs of 10');
  await fan.waitFor();
  const swatches = await fan
    .locator('svg[role=img] > path[stroke=none]')
    .evaluateAll((all) => all.map((swatch) => swatch.getAttribute('fill')));
  assert.equal(new Set(swatches).size, 2);
  await press(page, 'Add a goal');
  await page.keyboard.type('0');
  await page.keyboard.press('Enter');
  await sees(page, '#goals .pass', 'odds(lowest(deer) >= 0) >= 0.95');
});
