import { expect, it } from 'vitest';
import { run } from '../../src/index.ts';
import { startCli } from '../support/cli.ts';
import { folder } from '../support/folder.ts';
import { customJob, findingsJob, isolated } from '../support/jobs.ts';
import { runReports, writeReports } from './annual-reports.ts';
import { exported, inChromium, soon, textsOf, visit } from './browser.ts';
import { press } from './grid-page.ts';
import { except, firstOutput, stored, viewing } from './runs.ts';

const open = async (where, path, options) => visit(`${(await viewing(where)).url}runs/latest/${path}`, options);
const node = (page, id) => page.locator(`.node[title="${id}"]`);
const topOf = (locator) => locator.evaluate((one) => one.getBoundingClientRect().top);
const isAt = (locator, top) => soon(async () => Math.abs((await topOf(locator)) - top)).toBeLessThan(2);
const indexOf = (page, selector) =>
  page.evaluate(
    (selector) => [...document.querySelectorAll('[data-row]')].findIndex((row) => row.matches(selector)),
    selector,
  );

async function reports() {
  const where = isolated();
  await runReports(await writeReports(folder()), where);
  return where;
}

inChromium("the reader's place", () => {
  it('steps through every figure in turn, though the table repeats those of the prose', async () => {
    const page = await open(await reports(), 'report', { viewport: { width: 1100, height: 600 } });
    const links = await page.locator('[data-row]').evaluateAll((all) => all.slice(0, 9).map(({ href }) => href));
    expect(new Set(links).size).toBeLessThan(9);
    for (const [i, link] of links.entries()) {
      await press(page, 'j', 'Enter');
      await soon(() => indexOf(page, '[aria-current]')).toBe(i);
      await soon(() => page.url()).toBe(link);
    }
    const last = page.locator('[data-row]').nth(8);
    const top = await topOf(last);
    await press(page, 'Escape');
    await soon(() => indexOf(page, ':focus')).toBe(8);
    await isAt(last, top);
    await press(page, 'k');
    expect(await indexOf(page, ':focus')).toBe(7);
  });

  it('holds a figure still while its panel opens and closes, in the viewer and in the file', async () => {
    const [where, size] = [await reports(), { viewport: { width: 1180, height: 600 } }];
    for (const page of [await open(where, 'report', size), await exported(where, size)]) {
      const figure = page.locator('tr:has-text("Quillon") .figure').first();
      await figure.evaluate((one) => one.scrollIntoView({ block: 'center' }));
      const top = await topOf(figure);
      await figure.click();
      await soon(() => page.locator('.panel:visible').count()).toBe(1);
      await isAt(figure, top);
      await page.locator('.close:visible').click();
      await soon(() => page.locator('.panel:visible').count()).toBe(0);
      await isAt(figure, top);
    }
  });

  it('is kept by Back, by Forward and by a change of tabs', async () => {
    const where = isolated();
    await run(customJob({ model: except(), scope: Array.from({ length: 250 }, (_, i) => `Item ${i + 1}`) }), where);
    const page = await open(where, 'tree');
    const [row, entry] = [node(page, 'root>item-180'), page.locator('#main :is(h3, th)', { hasText: 'Item 120' })];
    await row.evaluate((one) => one.scrollIntoView({ block: 'center' }));
    await row.click();
    await soon(() => textsOf(page, '#panel header')).toEqual(['Item 180']);
    const rowTop = await topOf(row);
    // The tabs are in reach without scrolling.
    expect(await topOf(page.locator('.tabs'))).toBeCloseTo(0, -1);

    await page.getByRole('link', { name: 'Report' }).click();
    await entry.evaluate((one) => one.scrollIntoView({ block: 'center' }));
    await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
    const entryTop = await topOf(entry);
    await page.goBack();
    await isAt(row, rowTop);
    await page.goForward();
    await isAt(entry, entryTop);
    await press(page, '1');
    await isAt(row, rowTop);
    expect(await textsOf(page, '.node[aria-current] b')).toEqual(['Item 180']);

    await press(page, '2');
    await soon(() => textsOf(page, '.lane[aria-current] b')).toEqual(['Item 180']);
    const top = await topOf(page.locator('.lane[aria-current]'));
    expect(top > 0 && top < 800).toBe(true);
  });

  it('is kept in a long grid', async () => {
    const where = isolated();
    const scope = Array.from({ length: 200 }, (_, i) => `Firm${i.toString(26).replace(/\d/g, (d) => 'qrstuvwxyz'[d])}`);
    await run(findingsJob({ scope, model: except(), root: false }), where);
    const page = await open(where, 'grid?sort=revenue');
    await page.locator('#grid').evaluate((grid) => grid.scrollTo({ top: grid.scrollHeight * 0.8 }));
    const row = page.locator(`[data-item="${scope[163]}"]`);
    const top = await topOf(row);
    await press(page, '1');
    await soon(() => page.url()).toMatch(/tree$/);
    await press(page, 'g');
    await isAt(row, top);
    expect(page.url()).toMatch(/grid\?sort=revenue$/);
  });

  it('marks the row of an item or a group that the address names', async () => {
    const where = await stored({}, { scope: { 'R&D (Europe)': ['Élan', 'Corveil'], Apps: ['Tessera'] } });
    const { url } = await viewing(where);
    for (const [tab, name, marked] of [
      ['tree', 'élan', 'Élan'],
      ['timeline', 'Tessera', 'Tessera'],
      ['tree', 'R&D (Europe)', 'R&D (Europe)'],
      ['costs', 'Corveil', 'Corveil1 call'],
    ]) {
      const page = await visit(`${url}runs/latest/${tab}?${new URLSearchParams({ boundary: name })}`);
      expect(await textsOf(page, '#main [aria-current] b')).toEqual([marked]);
    }
  });

  it('catches up when the viewer is started again, with what was asked of it meanwhile', async () => {
    const where = await stored();
    const first = await viewing(where);
    const start = async () => {
      const started = startCli(['view', '--port', new URL(first.url).port], {
        cwd: where.home,
        env: { BRIEFTREE_HOME: where.home },
      });
      await firstOutput(started);
      return started;
    };
    const stop = async ({ child, ended }) => {
      child.kill();
      await ended;
      await soon(() => page.locator('#offline').isVisible()).toBe(true);
    };
    const page = await visit(`${first.url}runs/latest/tree`);
    await stop(first);
    await node(page, 'apps>tessera').click();
    const second = await start();
    await soon(() => textsOf(page, '#panel header')).toEqual(['Tessera']);
    expect(await page.locator('#offline').isVisible()).toBe(false);

    await stop(second);
    await page.goBack();
    await start();
    await soon(() => page.locator('#panel').isVisible()).toBe(false);
  });
});
