// Measures the grid at 2,000 items by 30 questions. After a build: npx tsx test/viewer/grid-speed.ts [DIST] [FOLDER]
// A FOLDER that is named keeps the run for the next time.
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { loadavg, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { launch } from './chromium.ts';
import { createStopwatch } from './stopwatch.ts';

const [dist = 'dist', kept] = process.argv.slice(2);
const built = (file) => import(pathToFileURL(resolve(dist, file)).href);
const [{ run }, { scriptedModel }, { startViewer }] = await Promise.all(
  ['index.js', 'testing.js', 'viewer/server.js'].map(built),
);
const home = kept ?? mkdtempSync(join(tmpdir(), 'brieftree-speed-'));

if (!existsSync(join(home, 'journal.db'))) {
  mkdirSync(home, { recursive: true });
  const goods =
    `Apples Pears Plums Figs Limes Lemons Grapes Melons Cherries Peaches Leeks Onions Beans Peas Carrots Beets
    Radishes Turnips Olives Almonds Walnuts Oats Barley Lentils Eggs Herbs Spices`.split(/\s+/);
  const scope = Array.from({ length: 2000 }, (_, i) => `Shop ${i + 1}`);
  for (const [i, item] of scope.entries()) {
    const rows = goods.map(
      (name, j) => `| ${name} | $${(((i + 1) * (j + 7) * 7919) % 90_000) + 3000} | $${j + 2500} |`,
    );
    writeFileSync(join(home, `${item}.md`), `| | 2026 | 2025 |\n|---|---|---|\n${rows.join('\n')}\n`);
  }
  const questions = Object.fromEntries([
    ...goods.map((name) => [name, { ask: `What were sales of ${name} in 2026?`, type: 'money' }]),
    ...goods.slice(1, 4).map((name) => [`${name}Share`, { formula: `${name} / Apples * 100`, type: 'percent' }]),
  ]);
  // One worker in a hundred reads a cell of the wrong year, which leaves it for review.
  const model = scriptedModel(({ brief }) => {
    const getYear = (row) => (row === 'Oats' && brief.scope[0].endsWith('77') ? '2025' : '2026');
    const claims = goods.map((row) => ({ question: row, statement: 'It is as printed.', row, column: getYear(row) }));
    return { returns: { claims, unresolved: [], summary: 'Read.' } };
  });
  const job = { name: 'shops', task: 'Read.', scope, questions, sources: ['{item}.md'], root: false };
  await run({ ...job, baseDir: home, model }, { home, env: {}, flat: true });
}

const viewer = await startViewer({ port: 0, home });
const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1360, height: 860 } });
page.setDefaultTimeout(300_000);
await page.goto(viewer.url);
const { rows, measure } = await createStopwatch(page);

/** Repeats an action, and waits each time until the text of an element has changed. */
function measureChange(what, selector, act, times = 1) {
  const repeat = async () => {
    for (let i = 0; i < times; i++) {
      const read = `document.querySelector('${selector}')?.textContent`;
      const before = await page.evaluate(read);
      await act(i);
      await page.waitForFunction(
        ([selector, old]) => document.querySelector(selector)?.textContent !== old,
        [selector, before],
        { polling: 10 },
      );
    }
  };
  return measure(what, repeat, times);
}

const press = (key) => () => page.keyboard.press(key);
const click = (selector) => page.evaluate(`document.querySelector('${selector}').click()`);
const FRAMES = 200;
const scroll = `(async () => {
  const grid = document.getElementById('grid');
  for (let i = 0; i < ${FRAMES}; i++) { grid.scrollBy(0, 40); await new Promise(requestAnimationFrame); }
})()`;

await measureChange('first view', '[data-item]', () => click('[data-row]'));
await measureChange('sort', '[data-item]', (i) => click(`#sort-${['Apples', 'Figs', 'Oats'][i]}`), 3);
await measureChange('find', '.row-count', (i) => page.fill('[name=find]', ['Shop 12', '$45,', ''][i]), 3);
await page.locator('[name=find]').blur();
await measure('a frame of scrolling, 40 px', () => page.evaluate(scroll), FRAMES);
await measureChange('next to review', '#panel h3', press('n'), 5);
await measureChange('arrow key, with the evidence', '#panel h3', press('ArrowLeft'), 10);
const enter = async (i) => {
  await page.fill('#right-answer', String((Date.now() % 1e6) + i));
  await page.keyboard.press('Enter');
};
await measureChange('correct a cell', '#panel .value', enter, 3);
console.table(rows);
console.log(`Load average: ${loadavg()[0].toFixed(1)}. Memory: ${Math.round(process.memoryUsage().rss / 2 ** 20)} MB.`);
await browser.close();
await viewer.close();
if (!kept) rmSync(home, { recursive: true });
