// Usage: latency.js POISE MODEL... Prints, for each model with a slider, the median milliseconds
// from a move of its first to the frame that shows the new verdict and charts, and from a keystroke
// to the frame that shows its error.
import { launch, serve, settled } from './browser.js';

const MOVES = 5;

function timeMove() {
  const slider = document.querySelector('input[type=range]');
  return (
    slider &&
    new Promise((resolve) => {
      const start = performance.now();
      new MutationObserver((_, observer) => {
        if (document.body.dataset.doing === 'verdict') return;
        observer.disconnect();
        requestAnimationFrame(() => resolve(performance.now() - start));
      }).observe(document.body, { attributeFilter: ['data-doing'] });
      slider.valueAsNumber += slider.valueAsNumber < 190 ? 1 : -1;
      slider.dispatchEvent(new Event('input'));
    })
  );
}

function timeKey() {
  const editor = document.querySelector('.CodeMirror').CodeMirror;
  return new Promise((resolve) => {
    const start = performance.now();
    new MutationObserver((_, observer) => {
      if (!document.querySelector('.remark.error')) return;
      observer.disconnect();
      requestAnimationFrame(() => resolve(performance.now() - start));
    }).observe(editor.getWrapperElement(), { childList: true, subtree: true });
    editor.replaceRange('$', { line: 0, ch: 0 }, undefined, '+input');
  });
}

const [poise, ...models] = process.argv.slice(2);
const browser = await launch();
const medians = { moves: {}, keys: {} };
for (const model of models) {
  const server = await serve(poise, model);
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  await page.goto(server.url.href);
  await settled(page);
  const times = [];
  for (let move = 0; move < MOVES; move++) {
    // By now the tracks are being worked out, as they are in use.
    await page.waitForTimeout(200);
    times.push(await page.evaluate(timeMove));
  }
  if (times[0]) medians.moves[model] = times.sort((a, b) => a - b)[(MOVES - 1) / 2];
  await page.locator('.CodeMirror').scrollIntoViewIfNeeded();
  medians.keys[model] = await page.evaluate(timeKey);
  await page.close();
  server.stop();
}
await browser.close();
console.log(JSON.stringify(medians));
