// Measures the viewer at 5,000 boundaries. After a build: npx tsx test/viewer/speed.ts [DIST] [FOLDER]
// A FOLDER that is named keeps the run for the next time.
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { loadavg, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { diligent } from '../support/diligent.ts';
import { launch } from './chromium.ts';
import { createStopwatch } from './stopwatch.ts';

const [dist = 'dist', kept] = process.argv.slice(2);
const built = (file) => import(pathToFileURL(resolve(dist, file)).href);
const [{ run, exportRun }, { scriptedModel }, { startViewer }] = await Promise.all(
  ['index.js', 'testing.js', 'viewer/server.js'].map(built),
);
const home = kept ?? mkdtempSync(join(tmpdir(), 'brieftree-speed-'));

if (!existsSync(join(home, 'journal.db'))) {
  mkdirSync(home, { recursive: true });
  const itemOf = (n) => {
    const name = `Firm${n.toString(26).replace(/\d/g, (digit) => 'qrstuvwxyz'[digit])}`;
    const page = `${name} reported revenue of $${101 + n}.5 million.\n\nThe price of its Team plan is $${21 + (n % 70)} a month.`;
    writeFileSync(join(home, `${name}.txt`), page);
    return name;
  };
  const groups = Array.from({ length: 50 }, (_, g) => [
    `group-${g}`,
    Array.from({ length: 99 }, (_, i) => itemOf(g * 99 + i)),
  ]);
  const questions = { revenue: 'What was revenue?', price: 'What is the price of the Team plan?' };
  const job = { name: 'large', task: 'Write.', scope: Object.fromEntries(groups), questions, sources: ['{item}.txt'] };
  await run({ ...job, baseDir: home, model: scriptedModel(diligent) }, { home, env: {} });
}

const viewer = await startViewer({ port: 0, home });
const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1360, height: 860 } });
page.setDefaultTimeout(300_000);
const { rows, measure } = await createStopwatch(page);

const until = (test, value) => page.waitForFunction(test, value, { polling: 20 });
const click = (selector, n) => page.evaluate(`document.querySelectorAll('${selector}')[${n}].click()`);
const opens = (selector, n) => async () => {
  const title = await page.title();
  await click(selector, n);
  await until((old) => document.title !== old, title);
};
const FRAMES = 200;
const scroll = () =>
  page.evaluate(`(async () => {
    for (let i = 0; i < ${FRAMES}; i++) { scrollBy(0, 120); await new Promise(requestAnimationFrame); }
  })()`);

await page.goto(viewer.url);
for (const tab of ['tree', 'timeline', 'report']) {
  await measure(`${tab}: first view`, async () => {
    await (tab === 'tree'
      ? page.goto(`${viewer.url}runs/latest/tree`)
      : page.keyboard.press(tab === 'timeline' ? '2' : '3'));
    await until((end) => location.pathname.endsWith(end), tab);
  });
  await measure(`${tab}: a frame of scrolling, 120 px`, scroll, FRAMES);
  await measure(`${tab}: open a row`, opens('#main [data-row]', 2500));
  await measure(`${tab}: open another`, opens('#main [data-row]', 2502));
}
await measure('export the file', async () =>
  console.log(`${(await exportRun('latest', { home, format: 'html' })).length} characters`),
);
console.table(rows);
console.log(`Load average: ${loadavg()[0].toFixed(1)}`);
await browser.close();
await viewer.close();
if (!kept) rmSync(home, { recursive: true });
