import { expect, it, onTestFinished } from 'vitest';
import { correct, run } from '../../src/index.ts';
import { folder } from '../support/folder.ts';
import { gate } from '../support/gate.ts';
import { customJob, isolated } from '../support/jobs.ts';
import { createTypedModel, findings, pointing } from '../support/typed.ts';
import { analyst, runReports, writeReports } from './annual-reports.ts';
import { inChromium, overflowOf, soon, textsOf, visit } from './browser.ts';
import { cellOf, columnOf, focusedCell, itemsOf, openGrid, press } from './grid-page.ts';
import { except, viewing } from './runs.ts';

async function reports(worker) {
  const where = isolated();
  await runReports(await writeReports(folder()), where, worker);
  return where;
}

const failing = (name) => (call) => (call.brief.scope[0] === name ? 'No.' : analyst(call));

inChromium('the grid', () => {
  it('is the first view of a run with questions, and sorts and filters by an address that can be shared', async () => {
    const where = await reports();
    const page = await visit((await viewing(where)).url);
    await page.getByRole('link', { name: /annual-reports/ }).click();
    await soon(() => textsOf(page, '[data-item=Palisade] a')).toEqual([
      '$412.5 million',
      '−$23.81 million',
      '−5.77%',
      '8.55%',
      '1,925',
      'Hale & Morrow LLP',
    ]);

    // Billions come before millions, euros are not ranked among dollars, and an empty cell is last either way.
    await page.getByRole('columnheader', { name: /^Revenue/ }).click();
    await soon(() => itemsOf(page)).toEqual([
      'Marlowe',
      'Northbeam',
      'Corveil',
      'Palisade',
      'Aventine',
      'Quillon',
      'Tessera',
      'Halden',
    ]);
    await page.getByRole('columnheader', { name: /^Auditor/ }).click();
    await soon(async () => (await columnOf(page, 6)).slice(-2)).toEqual(['Pembury Kane', 'Missing']);
    await press(page, 'Enter');
    await soon(async () => (await columnOf(page, 6)).slice(-2)).toEqual(['Ashgrove Audit', 'Missing']);

    await page.getByRole('link', { name: 'Review 2' }).click();
    await soon(() => itemsOf(page)).toEqual(['Corveil', 'Tessera']);
    await page.getByLabel('Group').selectOption('Applications');
    await soon(() => itemsOf(page)).toEqual(['Tessera']);
    await page.getByRole('link', { name: 'Review 1' }).click();
    await soon(() => textsOf(page, '.row-count')).toEqual(['4 of 8 items']);
    await press(page, '/');
    await page.keyboard.type('PEMBURY');
    await soon(() => itemsOf(page)).toEqual(['Marlowe', 'Quillon']);
    expect(await itemsOf(await visit(page.url(), { javaScriptEnabled: false }))).toEqual(['Marlowe', 'Quillon']);
    await page.keyboard.type('?');
    await soon(() => textsOf(page, '.empty h2')).toEqual(['No row matches']);

    await run(customJob({ model: except() }), where);
    await page.goto(new URL('/runs/latest', page.url()).href);
    expect(await textsOf(page, '.tabs > a')).toEqual(['Tree', 'Timeline', 'Report', 'Costs']);
    expect(page.url()).toMatch(/\/tree$/);
  });

  it('moves with the arrow keys, and takes the open panel along', async () => {
    const page = await openGrid(await reports());
    await press(page, 'ArrowDown', 'ArrowDown', 'ArrowRight');
    expect(await focusedCell(page)).toBe('Corveil income');
    await press(page, 'End', 'ArrowRight', 'Control+ArrowDown');
    expect(await focusedCell(page)).toBe('Quillon auditor');
    await press(page, 'Enter');
    await soon(() => textsOf(page, '#panel h3')).toEqual(['Quillon · Auditor']);
    await press(page, 'ArrowUp', 'ArrowLeft', 'ArrowUp');
    await soon(() => textsOf(page, '#panel h3')).toEqual(['Marlowe · Employees']);
    await press(page, 'Escape');
    await soon(() => page.locator('#panel').isVisible()).toBe(false);
    expect(await focusedCell(page)).toBe('Marlowe staff');

    for (const [key, cell] of [
      ['n', 'Corveil income'],
      ['n', 'Tessera revenue'],
      ['p', 'Corveil income'],
    ]) {
      await press(page, key);
      await soon(() => focusedCell(page)).toBe(cell);
    }
  });

  it('gives each status a shape and a name, fills in live, and follows a decision made elsewhere', async () => {
    const [where, held] = [isolated(), gate()];
    onTestFinished(held.open);
    const worker = (call) =>
      call.brief.scope[0] === 'Marlowe' ? held.opened.then(() => analyst(call)) : failing('Quillon')(call);
    const page = await visit((await viewing(where)).url);
    const running = runReports(await writeReports(folder()), where, worker);
    await page.getByRole('link', { name: /annual-reports/ }).click();
    await soon(() => textsOf(page, '.statuses a')).toEqual([
      'Found 21',
      'Calculated 10',
      'Review 2',
      'Missing 4',
      'Failed 5',
      'Under way 6',
    ]);
    expect(await textsOf(page, '[data-item=Marlowe] a')).toEqual(Array(6).fill('Under way'));

    await cellOf(page, 'Tessera', 'revenue').click();
    await page.getByRole('button', { name: 'Confirm' }).click();
    await correct('Corveil', 'income', '61.93 million', where);
    await soon(() => cellOf(page, 'Corveil', 'margin').textContent()).toBe('7.35%');
    await soon(() => page.getByRole('gridcell', { name: /^Confirmed/ }).count()).toBe(1);
    const shapes = await page
      .locator('.statuses i')
      .evaluateAll((all) => all.map((one) => getComputedStyle(one).maskImage));
    expect(new Set(shapes).size).toBe(7);

    await page.getByLabel('The right answer').fill('half-typed');
    held.open();
    await running;
    await soon(() => cellOf(page, 'Marlowe', 'revenue').textContent()).toBe('$2.311 billion');
    expect(await page.locator('#right-answer:focus').inputValue()).toBe('half-typed');
    await cellOf(page, 'Quillon', 'staff').click();
    await soon(() => textsOf(page, '.reason')).toEqual([expect.stringMatching(/^Its worker failed/)]);
  });

  it('holds few rows of a long table, with its header and first column fixed, and reaches every row', async () => {
    const where = isolated();
    const scope = Array.from({ length: 300 }, (_, i) => `Shop ${i + 1}`);
    const fruit = 'Apples Pears Plums Figs Limes Lemons Grapes Melons Cherries Peaches'.split(' ');
    const questions = Object.fromEntries(
      fruit.map((name) => [name, { ask: `What were sales of ${name} in 2026?`, type: 'money' }]),
    );
    const table = (i) =>
      `| | 2026 | 2025 |\n|---|---|---|\n${fruit.map((name) => `| ${name} | $${i + 101} | $7 |\n`).join('')}`;
    const baseDir = folder(Object.fromEntries(scope.map((item, i) => [`${item}.md`, table(i)])));
    const worker = ({ brief }) =>
      findings(
        fruit.map((name) =>
          pointing(name, name, brief.scope[0] === 'Shop 222' && name === 'Peaches' ? '2025' : '2026'),
        ),
      );
    await run(
      {
        name: 'shops',
        task: 'Read.',
        scope,
        questions,
        sources: ['{item}.md'],
        baseDir,
        root: false,
        model: createTypedModel({ worker }),
      },
      where,
    );
    const page = await openGrid(where, '', { viewport: { width: 1100, height: 700 } });
    expect((await itemsOf(page)).length).toBeLessThan(150);

    await page.locator('#grid').evaluate((grid) => grid.scrollTo(grid.scrollWidth, grid.scrollHeight / 2));
    const nameAt = (down) =>
      page.locator('#grid').evaluate((grid, down) => {
        const { left, top } = grid.getBoundingClientRect();
        return document.elementFromPoint(left + 30, top + down).textContent;
      }, down);
    await soon(() => nameAt(200)).toMatch(/^Shop 15\d$/);
    expect(await nameAt(22)).toBe('Item');

    await press(page, 'n');
    await soon(() => focusedCell(page)).toBe('Shop 222 Peaches');
    const [box, panel] = await Promise.all(
      [cellOf(page, 'Shop 222', 'Peaches'), page.locator('#panel')].map((one) => one.boundingBox()),
    );
    expect([box.y > 0, box.y + box.height <= 700, box.x + box.width <= panel.x]).toEqual([true, true, true]);
    await press(page, 'Control+End');
    await soon(() => textsOf(page, '#panel .value')).toEqual(['$400']);
    await press(page, 'Control+Home');
    await soon(() => textsOf(page, '#panel h3')).toEqual(['Shop 1 · Apples']);
    expect(await overflowOf(page)).toBe(0);
  });

  it('fits a phone, where a button leads to the next cell to review', async () => {
    const page = await openGrid(await reports(failing('Quillon')), '', { viewport: { width: 360, height: 700 } });
    expect(await overflowOf(page)).toBe(0);
    await page.getByRole('link', { name: 'Next to review' }).click();
    await soon(() => textsOf(page, '#panel h3')).toEqual(['Corveil · Net income']);
    await page.locator('#panel').getByRole('link', { name: 'Next to review' }).click();
    await soon(() => textsOf(page, '#panel h3')).toEqual(['Tessera · Revenue']);
    expect(await page.locator('#panel').evaluate((panel) => panel.scrollWidth - panel.clientWidth)).toBe(0);
  });
});
