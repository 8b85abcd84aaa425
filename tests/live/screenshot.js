// Usage: screenshot.js POISE PNG WIDTH MODEL [OPTION...]
import { launch, serve, settled } from './browser.js';

const [poise, path, width, ...args] = process.argv.slice(2);
const [browser, server] = await Promise.all([launch(), serve(poise, ...args)]);
try {
  const page = await browser.newPage({ viewport: { width: Number(width), height: 560 } });
  page.on('pageerror', console.error);
  await page.goto(server.url.href);
  await settled(page, true);
  await page.screenshot({ path, fullPage: true });
} finally {
  server.stop();
  await browser.close();
}
