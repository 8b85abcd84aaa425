// Usage: rigs.js POISE. The live page of a rig, in Chromium.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import {
  figure,
  gallery,
  INK,
  open,
  PINK,
  pointsOf,
  press,
  runCopied,
  sees,
  type,
} from './common.js';

const HANGING = [join(gallery, 'ragdoll/humanoid.csv'), '--root', 'fixed', '--gravity', '9.81'];
const TAIL = join(gallery, 'ragdoll/tail.csv');
const choose = (page, engine) => page.getByLabel('engine').selectOption(engine);

test('each remedy of a rig mends it', async (t) => {
  const page = await open(t, [TAIL, '--engine', 'jolt']);
  await press(page, /^every stiffness/);
  await sees(page, '#verdict', 'PASS');
  await press(page, 'Reset');
  await choose(page, '');
  await sees(page, '#verdict', /FAIL(?!.*jolt)/);
  await press(page, /substeps/);
  await sees(page, '#verdict', 'PASS');
  assert.match((await runCopied(page)).stdout, /^PASS(?!.*jolt)/);
});

test('what one engine was given does not stop the next', async (t) => {
  const page = await open(t, [TAIL, '--engine', 'physx', '--solver', 'tgs', '--iterations', '12']);
  await choose(page, 'mujoco');
  await sees(page, '#verdict', /mujoco/i);
  assert.ok(await page.locator('#mistake').isHidden());
});

test('softened joints show, and go with their engine', async (t) => {
  const page = await open(t, [...HANGING, '--engine', 'mujoco']);
  await type(page, 'ticks a second', 15);
  await press(page, /softer joints/);
  await sees(page, '#others button', /^stiffness /);
  await choose(page, 'jolt');
  await sees(page, '#verdict', 'jolt');
  assert.equal(await page.locator('#others button').count(), 0);
});

test('the front view has both legs, joined on; a failure names its joint', async (t) => {
  const page = await open(t, [...HANGING, '--engine', 'jolt']);
  const front = figure(page, 'from the front');
  const points = await pointsOf(front, INK);
  for (const side of [-1, 1]) assert.ok(points.some(([x, y]) => side * x > 0.05 && y < 0.2));
  // Each bone's line begins at an end of its parent: three points a bone.
  const bones = points.slice(0, 3 * Math.floor(points.length / 4));
  const near = ([x, y], k) =>
    bones.some(([u, v], j) => j % 3 && j !== k && Math.hypot(x - u, y - v) < 0.01);
  assert.ok(bones.every((point, k) => k % 3 || near(point, k)));
  assert.ok((await front.getByRole('img').boundingBox()).height > 340);
  await press(page, 'Pin');
  await type(page, 'stiffness, times', 100);
  await sees(page, 'figcaption', /It fails most at \w+/);
  await sees(page, 'figure text', /%$/);
  assert.ok((await pointsOf(front, PINK)).length);
});

test('an undecided rig says why, and no other solver speaks for it', async (t) => {
  const page = await open(t, [...HANGING, '--engine', 'box2d']);
  await sees(page, '#verdict', 'UNDECIDED');
  await sees(page, '#reason', /Why: .{20}/);
  for (const caption of await page.locator('figcaption').allTextContents())
    assert.doesNotMatch(caption, /^Its bones|^In box2d/);
});
