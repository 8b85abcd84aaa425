// Usage: screenshot.js POISE PNG WIDTH MODEL [OPTION...]
import { launch, serve, settled } from './browser.js';

const [poise, path, width, ...args] = process.argv.slice(2);
const [browser, server] = await Promise.all([launch(), serve(poise, ...args)]);
try {
  const page = await browser.newPage({ viewport: { width: Number(width), height: 560 } });
  page.on('pageerror', console.error);
  await page.goto(server.url.href);
  await (args.length ? settled(page, true) : page.locator('.card svg[role]').nth(7).waitFor());
  await page.screenshot({ path, fullPage: args.length > 0 });
} finally {
  server.stop();
  await browser.close();
}
