import { expect, it } from 'vitest';
import { correct, run } from '../../src/index.ts';
import { folder, write } from '../support/folder.ts';
import { findingsJob, isolated } from '../support/jobs.ts';
import { createTypedModel, findings, pointing, RIGHT, runTyped, typedJob } from '../support/typed.ts';
import { COMPANIES, runReports, writeReport, writeReports } from './annual-reports.ts';
import { exported, inChromium, overflowOf, soon, textsOf } from './browser.ts';
import { openGrid, press } from './grid-page.ts';
import { except } from './runs.ts';

const chartOf = (page, title) =>
  page.locator('.chart', { has: page.getByRole('heading', { name: title, exact: true }) });

/** Each axis as its heading and its bars, with where each bar is drawn. */
function readChart(page, title) {
  return chartOf(page, title).evaluate((chart) => {
    const axes = [{ bars: [] }];
    for (const part of chart.querySelectorAll('h4, .bar-row:has(rect), .ticks')) {
      const axis = axes.at(-1);
      if (part.matches('h4')) axis.heading = part.textContent;
      else if (part.matches('.ticks')) {
        axis.ticks = Object.fromEntries([...part.children].map((tick) => [tick.textContent, tick.x.baseVal[0].value]));
        axes.push({ bars: [] });
      } else {
        const { x, width } = part.querySelector('rect').getBBox();
        const [name, value] = [...part.querySelectorAll(':scope > span')].map((one) => one.textContent.trim());
        axis.bars.push({ name, value, x, width });
      }
    }
    return axes.slice(0, -1);
  });
}

const namesOf = (axes) => axes.map(({ bars }) => bars.map(({ name }) => name));

async function reports() {
  const [where, dir] = [isolated(), await writeReports(folder())];
  await runReports(dir, where);
  return { where, dir };
}

inChromium('charts', () => {
  it('draws each numeric question to scale and in order, with an axis for each currency', async () => {
    const page = await exported((await reports()).where);
    expect(await textsOf(page, '.chart h3')).toEqual(['Revenue', 'Net income', 'Net margin', 'Growth', 'Employees']);
    const [dollars, euros] = await readChart(page, 'Net income');
    expect([dollars.heading, euros.heading]).toEqual(['In USD', 'In EUR']);
    expect(namesOf([dollars, euros])).toEqual([
      ['Marlowe', 'Northbeam', 'Corveil', 'Aventine', 'Quillon', 'Tessera', 'Palisade'],
      ['Halden'],
    ]);
    const perThousand = (dollars.ticks.$400M - dollars.ticks['0']) / 400_000;
    for (const { name, x, width } of dollars.bars.filter(({ name }) => name !== 'Corveil')) {
      const income = COMPANIES[name][3];
      expect(width).toBeCloseTo(Math.abs(income) * perThousand, 0);
      expect(income < 0 ? x + width : x).toBeCloseTo(dollars.ticks['0'], 0);
    }
    // The analyst took Corveil's from the wrong year and Tessera's revenue from the wrong row, so they have no margin.
    expect(dollars.bars[2].value).toBe('$51.40 million to review · 2025');
    expect(await chartOf(page, 'Net margin').innerText()).toContain('No single figure to draw for Corveil, Tessera.');
    expect(await readChart(page, 'Growth')).toHaveLength(1);

    await chartOf(page, 'Net income').getByRole('button', { name: '€48.12 million' }).click();
    expect((await textsOf(page, 'mark:visible'))[0]).toBe('48,115');
  });

  it("follows the grid's filter and a correction, also in a formula, and leads to the cell", async () => {
    const page = await openGrid((await reports()).where, '?group=Infrastructure', {
      viewport: { width: 1280, height: 600 },
    });
    await press(page, 'b');
    await soon(async () => (await page.locator('.chart').first().boundingBox()).y).toBeLessThan(200);
    expect(namesOf(await readChart(page, 'Net margin'))).toEqual([['Northbeam', 'Halden', 'Palisade']]);
    await chartOf(page, 'Net income').getByRole('link', { name: '$51.40 million' }).click();
    await soon(() => textsOf(page, '#panel h3')).toEqual(['Corveil · Net income']);
    await page.locator('#right-answer').fill('200 million');
    await press(page, 'Enter');
    await soon(async () => namesOf(await readChart(page, 'Net margin'))).toEqual([
      ['Corveil', 'Northbeam', 'Halden', 'Palisade'],
    ]);
    const [{ bars }] = await readChart(page, 'Net income');
    expect(bars[0]).toMatchObject({ name: 'Corveil', value: expect.stringMatching(/^\$200 million corrected/) });
    expect(bars[0].width / bars[1].width).toBeCloseTo(200_000 / 188_420, 2);
  });

  it('draws each answer of a list, and never puts a corrected one on the axis of another currency', async () => {
    const questions = { segments: { ask: "What was each segment's revenue?", type: 'money', many: true } };
    const claims = ['Cloud', 'Devices'].map((name) => pointing('segments', name, '2026', { name }));
    const { options } = await runTyped(typedJob({ questions }), { worker: () => findings(claims) });
    const page = await openGrid(options);
    expect(namesOf(await readChart(page, 'Segments'))).toEqual([
      ['Acme · Cloud', 'Brix · Cloud', 'Acme · Devices', 'Brix · Devices'],
    ]);
    await correct('Brix', 'segments', 'Cloud: $40 million; Devices: €90 million', options);
    await soon(async () => namesOf(await readChart(page, 'Segments'))).toEqual([
      ['Brix · Cloud', 'Acme · Cloud', 'Acme · Devices'],
    ]);
    expect(await chartOf(page, 'Segments').innerText()).toContain('No single figure to draw for Brix · Devices.');
  });

  it('shows the two ends of a long column, and keeps long names whole on a phone', async () => {
    const long = 'Compagnie Internationale des Wagons-Lits et des Grands Express Européens';
    const scope = [
      ...Array.from({ length: 39 }, (_, i) => `Firm${'abcdefghij'[i % 10]}${'klmn'[Math.floor(i / 10)]}`),
      long,
    ];
    const where = isolated();
    await run(findingsJob({ scope, model: except() }), where);
    const page = await exported(where, { viewport: { width: 360, height: 700 } });
    const [names] = namesOf(await readChart(page, 'Revenue'));
    expect(names).toEqual([...scope.toReversed().slice(0, 15), ...scope.toReversed().slice(-4)]);
    expect(await chartOf(page, 'Revenue').innerText()).toContain('21 more in between');
    expect(await overflowOf(page)).toBe(0);
  });

  it("gives a cell's history over the runs of its own job, with a correction and a change of currency", async () => {
    const { where, dir } = await reports();
    const restate = (revenue, currency) => {
      const [sector, , ...rest] = COMPANIES.Palisade;
      write(dir, { 'Palisade.html': writeReport('Palisade', [sector, revenue, ...rest, currency]) });
      return runReports(dir, where);
    };
    await restate(398_000);
    const { runId } = await restate(399_000);
    await correct('Palisade', 'revenue', '420 million', where);
    await run({ ...typedJob(), model: createTypedModel({ worker: () => findings(RIGHT) }) }, where);
    await restate(5000, 'euros');

    const page = await openGrid(where, '?item=Palisade&question=revenue');
    const answers = ['€5 million', '$420 million corrected', '$398 million', '$412.5 million'];
    const listed = async (within) =>
      (await textsOf(within, '.history li > :last-child')).map((text) =>
        text.replace(/( to review)?( ·)? as of 2026/, ''),
      );
    expect(await listed(page)).toEqual(answers);
    expect(await textsOf(page, '.earlier b')).toEqual(['$420 million']);
    const heights = await page.locator('#panel circle').evaluateAll((all) => all.map((dot) => -dot.cy.baseVal.value));
    expect(heights).toHaveLength(3);
    expect((heights[2] - heights[1]) / (heights[0] - heights[1])).toBeCloseTo((420 - 398) / (412.5 - 398), 1);
    await page.locator('#panel .history a').first().click();
    await soon(() => page.url()).toContain(`${runId}/grid?item=Palisade&question=revenue`);
    await soon(() => listed(page)).toEqual(answers.slice(1));

    const file = await exported(where);
    expect(await listed(chartOf(file, 'Palisade · Revenue'))).toEqual(answers);
    expect(await chartOf(file, 'Marlowe · Revenue').count()).toBe(0);
    await file.locator('tr:has-text("Marlowe") .figure').first().click();
    expect(await textsOf(file, ':popover-open .history')).toEqual([
      expect.stringMatching(/^The same in all 4 runs since/),
    ]);
  });

  it('starts a new history for a question that was reworded', async () => {
    const { options } = await runTyped(typedJob());
    const job = typedJob();
    const questions = { ...job.questions, revenue: { ask: 'What was total revenue?', type: 'money' } };
    await run({ ...job, questions, model: createTypedModel() }, options);
    const page = await openGrid(options, '?item=Acme&question=income');
    expect(await textsOf(page, '#panel .history')).toEqual([expect.stringMatching(/^The same in both runs/)]);
    await page.goto(page.url().replace('income', 'revenue'));
    expect(await page.locator('#panel .history').count()).toBe(0);
  });
});
