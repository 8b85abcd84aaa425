// `poise serve` and Chromium, started for a test or a benchmark.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

export function launch() {
  const found = process.env.PATH.split(delimiter)
    .map((folder) => join(folder, 'chromium'))
    .find(existsSync);
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? found,
    args: [
      '--disable-gpu',
      '--disable-quic',
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-sync',
    ],
  });
}

export async function serve(poise, ...args) {
  const child = spawn(poise, ['serve', ...args, '--no-open'], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const [output] = await Promise.race([once(child.stdout, 'data'), once(child, 'exit')]);
  return { url: new URL(/http\S+/.exec(output)[0]), pid: child.pid, stop: () => child.kill() };
}

/** Waits for the verdict and the charts; with `wholly`, for the remedies and the tracks too. */
export function settled(page, wholly = false) {
  return page.waitForSelector(
    wholly ? 'body[data-doing=""]' : 'body[data-doing=""], body[data-doing=more]',
    { timeout: 300000 },
  );
}
