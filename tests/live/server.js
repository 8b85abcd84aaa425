// Usage: server.js POISE. What the live page's server refuses.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { request } from 'node:http';
import { after, test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { serve } from './browser.js';

const poise = process.argv[2];
const model = fileURLToPath(new URL('../../models/ecosystem/small-herd.poise', import.meta.url));
const server = await serve(poise, model);
const { port, search } = server.url;
after(server.stop);

function send(path, { body, headers, to = port, signal } = {}) {
  return new Promise((resolve) => {
    const method = body === undefined ? 'GET' : 'POST';
    request(
      { host: '127.0.0.1', port: to, path, method, headers, signal, agent: false },
      async (response) => resolve([response.statusCode, (await response.toArray()).join('')]),
    )
      .on('error', () => resolve(['closed']))
      .end(body);
  });
}

const statusOf = async (...args) => (await send(...args))[0];

test('it needs its token, its host and its origin', async () => {
  assert.equal(await statusOf(`/${search}`), 200);
  assert.equal(await statusOf(`/${search}`, { headers: { Host: `localhost:${port}` } }), 200);
  for (const path of ['/', '/?token', `/${search}0`, `/?token=${'0'.repeat(32)}`])
    assert.equal(await statusOf(path), 403);
  for (const headers of [
    { Host: `example.test:${port}` },
    { Origin: 'http://example.test' },
    { Origin: 'null' },
    { Origin: 'http://127.0.0.1:1' },
  ])
    assert.equal(await statusOf(`/view${search}`, { body: '', headers }), 403);
});

test('it listens on loopback alone', () => {
  const listening = readFileSync('/proc/net/tcp', 'utf8')
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .filter((row) => row[3] === '0A' && parseInt(row[1].split(':')[1], 16) === Number(port));
  assert.deepEqual(
    listening.map((row) => row[1].split(':')[0]),
    ['0100007F'],
  );
});

test('no request names a file', async () => {
  for (const path of ['/small-herd.poise', '/../small-herd.poise', model])
    assert.equal(await statusOf(encodeURI(path) + search), 404);
  for (const body of [`--params=${model}`, '-o=out.txt', model])
    assert.deepEqual(await send(`/view${search}`, { body }), [
      400,
      'poise: error: the page may change only values\n',
    ]);
});

test('a large request and a bad value are refused', async () => {
  const body = 'x'.repeat(11 << 20);
  assert.ok([413, 'closed'].includes(await statusOf(`/view${search}`, { body })));
  assert.equal(
    await statusOf(`/view${search}`, { body, headers: { 'Transfer-Encoding': 'chunked' } }),
    'closed',
  );
  assert.match((await send(`/view${search}`, { body: '--set=rom=3' }))[1], /did you mean 'room'/);
  assert.match((await send(`/view${search}`, { body: '--dt=-1' }))[1], /--dt must be above 0/);
});

test('only the served file is ever written, and no edit starts another program', async (t) => {
  for (const file of ['dropped/a.poise', 'ecosystem/pond.poise', '../a.poise'])
    assert.match((await send(`/save${search}`, { body: `file=${file}\n\nx` }))[1], /only the text/);
  const game = fileURLToPath(new URL('../../adapters/python/', import.meta.url));
  const [name] = readdirSync(game).filter((name) => name.endsWith('.poise'));
  const trusting = await serve(poise, game + name, '--allow-run');
  t.after(trusting.stop);
  const view = (text) =>
    send(`/view${trusting.url.search}`, { body: `\n\n${text}`, to: trusting.url.port });
  const text = readFileSync(game + name, 'utf8');
  assert.equal((await view(text))[0], 200);
  assert.match((await view(text.replace(/from ".*"/, 'from "true"')))[1], /not the program/);
});

test('a busy port or a bad one is named', () => {
  for (const [value, words] of [
    [port, /cannot listen on port \d+: it is in use/],
    ['70000', /at most 65535/],
  ]) {
    const { status, stderr } = spawnSync(poise, ['serve', model, '--port', value]);
    assert.equal(status, 2);
    assert.match(stderr.toString(), words);
  }
});

test('work that nobody waits for stops', { timeout: 60000 }, async (t) => {
  // It would take many minutes.
  const slow = await serve(poise, model, '--runs', '1e7', '--until', '10000');
  t.after(slow.stop);
  const ticks = () => readFileSync(`/proc/${slow.pid}/stat`, 'utf8').split(' ')[13];
  await send(`/view${slow.url.search}`, {
    body: '',
    to: slow.url.port,
    signal: AbortSignal.timeout(1000),
  });
  assert.ok(ticks() > 0);
  for (let before; before !== ticks(); await setTimeout(300)) before = ticks();
});
