import { expect, it } from 'vitest';
import { run } from '../../src/index.ts';
import { lines, pdf } from '../sources/pdf-files.ts';
import { claimsOf } from '../support/diligent.ts';
import { folder } from '../support/folder.ts';
import { isolated } from '../support/jobs.ts';
import { createTypedModel, findings, pointing } from '../support/typed.ts';
import { runReports, writeReports } from './annual-reports.ts';
import { browser, exported, inChromium, soon, textsOf, visit } from './browser.ts';
import { cellOf, isMarkInView, openGrid, press } from './grid-page.ts';
import { stored, viewing } from './runs.ts';

async function reports(asPdf = []) {
  const where = isolated();
  await runReports(await writeReports(folder(), { browser, asPdf }), where);
  return where;
}

async function runOn(files, { worker, root, ...job }) {
  const where = isolated();
  const model = createTypedModel({ worker, root });
  await run(
    {
      name: 'read',
      task: 'Read.',
      scope: ['Acme'],
      sources: Object.keys(files),
      baseDir: folder(files),
      model,
      ...job,
    },
    where,
  );
  return where;
}

/** The share of dark pixels under the mark on a page, which shows that it lies on print and that the picture loaded. */
function inkUnderMark(page) {
  return page.locator('#panel .page').evaluate(async (sheet) => {
    const [image, mark] = [sheet.querySelector('img'), sheet.querySelector('i')];
    await image.decode();
    const context = new OffscreenCanvas(sheet.clientWidth, sheet.clientHeight).getContext('2d');
    context.drawImage(image, 0, 0, sheet.clientWidth, sheet.clientHeight);
    const { data } = context.getImageData(mark.offsetLeft, mark.offsetTop, mark.offsetWidth, mark.offsetHeight);
    return data.filter((value, i) => i % 4 === 0 && value < 160).length / (data.length / 4);
  });
}

inChromium('evidence', () => {
  it("shows a PDF's own page with the place marked, and the doubt, beside the grid and in the file", async () => {
    const where = await reports(['Corveil']);
    const page = await openGrid(where, '?item=corveil&question=income');
    expect(await textsOf(page, '.reason, .origin')).toEqual([
      '"51,402 thousand" is for 2025 in the source, not 2026.',
      'Corveil.pdf, p. 2',
    ]);
    expect(await textsOf(page, '.passage :is(.leads, tr:has(mark) td:first-child, mark)')).toEqual([
      '2025',
      'Net income',
      '51,402',
    ]);
    await soon(() => isMarkInView(page)).toBe(true);
    expect(await inkUnderMark(page)).toBeGreaterThan(0.05);
    const wrong = await page.locator('.page i').evaluate((mark) => mark.offsetLeft);
    await page.getByLabel('Enlarge').check();
    await soon(() => isMarkInView(page)).toBe(true);

    await cellOf(page, 'Corveil', 'revenue').click();
    await soon(() => textsOf(page, '.passage mark')).toEqual(['842,100']);
    expect(await page.locator('.page i').evaluate((mark) => mark.offsetLeft)).toBeLessThan(wrong - 40);
    await cellOf(page, 'Corveil', 'staff').click();
    await soon(() => textsOf(page, '.origin, .passage :is(.quoted, mark)')).toEqual([
      'Corveil.pdf, p. 1',
      'At the end of the year Corveil employed',
      '3,480',
      'people',
    ]);

    expect(await textsOf(page, '.quotation')).toEqual([
      expect.stringMatching(/^At the end of the year .* customer service\.$/),
    ]);

    const file = await exported(where, { viewport: { width: 360, height: 640 } });
    await file.getByRole('button', { name: '$51.40 million' }).first().click();
    expect(await textsOf(file, ':popover-open :is(.notice, .origin)')).toEqual([
      expect.stringMatching(/^In doubt.*not 2026/),
      'Corveil.pdf, p. 2',
    ]);
    await soon(() => isMarkInView(file)).toBe(true);
    expect(
      await file
        .locator(':popover-open .picture')
        .evaluate((one) => getComputedStyle(one).backgroundImage.slice(0, 20)),
    ).toBe('url("data:image/png;');
    expect((await file.content()).match(/data:image\/png/g)).toHaveLength(2);
  });

  it('shows a calculation with its figures, and opens each input', async () => {
    const where = await reports();
    const page = await openGrid(where, '?item=Palisade&question=growth');
    expect(await textsOf(page, '.formula')).toEqual(['(412,500 − 380,000) ÷ 380,000 = 8.55%']);
    expect(await textsOf(page, '.passage mark')).toEqual(['412,500', '380,000']);
    await page.locator('.formula a').last().click();
    await soon(() => textsOf(page, '#panel :is(h3, mark)')).toEqual([
      'Palisade · Growth · Total revenue, 2025',
      '380,000',
    ]);
    await press(page, 'Escape');
    await soon(() => textsOf(page, '#panel h3')).toEqual(['Palisade · Growth']);

    // A formula column leads to its cells, even while it cannot be calculated.
    await cellOf(page, 'Corveil', 'margin').click();
    await page.locator('.inputs').getByRole('link', { name: '$51.40 million' }).first().click();
    await soon(() => textsOf(page, '#panel h3')).toEqual(['Corveil · Net income']);

    const report = await visit(page.url().replace(/grid\?.*/, 'report'));
    for (const [shown, panel] of [
      [report, '#panel'],
      [await exported(where), ':popover-open'],
    ]) {
      await shown.locator('.prose .figure').nth(1).click();
      await soon(() => textsOf(shown, `${panel} .formula`)).toEqual([
        '$2.311 billion − $1.284 billion = $1.027 billion',
      ]);
      await shown.locator(`${panel} .formula .figure`).last().click();
      await soon(() => textsOf(shown, `${panel} mark`)).toEqual(['1,284,300']);
    }
  });

  it('opens an input that lies in another source', async () => {
    const files = {
      'sales.md': '| | 2026 |\n|---|---|\n| Revenue | $900 |\n| Costs | $450 |',
      'staff.md': '| | 2026 |\n|---|---|\n| Managers | 5 |\n| Staff | 30 |',
    };
    const inputs = [
      { name: 'a', row: 'Revenue', column: '2026' },
      { name: 'b', row: 'Staff', column: '2026' },
    ];
    const worker = () =>
      findings([{ question: 'each', statement: 'It is revenue over staff.', formula: 'a / b', inputs }]);
    const file = await exported(
      await runOn(files, {
        worker,
        questions: { each: { ask: 'What was revenue for each of the staff?', type: 'money' } },
      }),
    );
    await file.locator('td .figure').first().click();
    await file.locator(':popover-open .inputs .figure').last().click();
    expect(await textsOf(file, ':popover-open .passage tr:has(mark) td')).toEqual(['Staff', '30']);
  });

  it('brings a figure into view in a wide table and in a long passage, and keeps a bar in prose as text', async () => {
    const years = Array.from({ length: 22 }, (_, i) => 2005 + i);
    const row = (label, base) =>
      `| ${label} | ${years.map((year) => `$${(base + year).toLocaleString('en-US')}`).join(' | ')} |`;
    const clauses = Array.from({ length: 19 }, (_, i) => `Note ${i + 1} | see also | the fee of $40.`);
    const files = {
      'wide.md': `| | ${years.join(' | ')} |\n|${'---|'.repeat(23)}\n${row('Costs', 310_000)}\n${row('Revenue', 520_000)}`,
      'long.md': `${clauses.join('\n\n')}\n\nOn leaving, the customer owes a charge of $40.`,
    };
    const questions = {
      revenue: { ask: 'What was revenue in 2024?', type: 'money' },
      exit: { ask: 'What is the charge on leaving?', type: 'money' },
    };
    const worker = () =>
      findings([
        pointing('revenue', 'Revenue', '2024'),
        { question: 'exit', statement: 'Leaving costs $40.', quote: 'the customer owes a charge of $40' },
      ]);
    const where = await runOn(files, { worker, questions });
    const { url } = await viewing(where);
    const viewport = { width: 420, height: 600 };
    const pages = [
      await visit(`${url}runs/latest/grid`, { viewport }),
      await visit(`${url}runs/latest/report`, { viewport }),
      await exported(where, { viewport }),
    ];
    for (const page of pages) {
      for (const [i, line] of [/^Revenue/, /^On leaving/].entries()) {
        await page.locator('[role=gridcell], td .figure').nth(i).click();
        await soon(() => textsOf(page, ':is(#panel, :popover-open) .passage :is(tr, p):has(mark)')).toEqual([
          expect.stringMatching(line),
        ]);
        await soon(() => isMarkInView(page)).toBe(true);
        expect(await page.locator(':is(#panel, :popover-open) table').count()).toBe(1 - i);
        await press(page, 'Escape');
        await soon(() => page.locator('.passage:visible').count()).toBe(0);
      }
    }
  });

  it.each([
    ['with', { type: 'money' }],
    ['without', {}],
  ])("opens each company's own evidence for an equal figure, %s typed questions", async (_, type) => {
    const sentences = [
      'Acme charges $20 and Bolt charges $20.',
      'The price is $20 at Acme and $20 at Bolt.',
      'Acme and Bolt charge $20 and $20 respectively.',
      "Bolt matched Acme's $20 with its own $20.",
    ];
    const root = (call) => ({
      returns: {
        paragraphs: [sentences.map((text) => ({ text, cites: claimsOf(call).map(({ id }) => id) }))],
        unresolved: [],
      },
    });
    const worker = () =>
      findings([{ question: 'price', statement: 'The plan costs $20.', value: '$20', quote: 'costs $20' }]);
    const files = {
      'Acme.txt': 'The plan costs $20 a month.',
      'Bolt.txt': 'The plan costs $20 a month, billed yearly.',
    };
    const job = {
      worker,
      root,
      scope: ['Acme', 'Bolt'],
      sources: ['{item}.txt'],
      questions: { price: { ask: 'What does the plan cost?', ...type } },
    };
    const file = await exported(await runOn(files, job));
    const origins = await file
      .locator('.prose .figure')
      .evaluateAll((all) => all.map((one) => one.popoverTargetElement.querySelector('.origin').textContent));
    expect(origins).toEqual(sentences.flatMap(() => ['Acme.txt', 'Bolt.txt']));
  });

  it('marks a quotation in both of the passages that it runs across, each on its own page', async () => {
    const contract = pdf([
      lines(72, 100, ['The customer may leave at any time.']),
      lines(72, 100, ['No charge is then due from either party.']),
    ]);
    const worker = () =>
      findings([
        {
          question: 'free',
          statement: 'Leaving is free.',
          value: true,
          quote: 'may leave at any time. No charge is then due',
        },
      ]);
    const questions = { free: { ask: 'May the customer leave without a charge?', type: 'boolean' } };
    const page = await openGrid(await runOn({ 'terms.pdf': contract }, { worker, questions }), '?item=Acme');
    expect(await textsOf(page, '.origin, .passage mark')).toEqual([
      'terms.pdf, p. 1',
      'may leave at any time.',
      'terms.pdf, p. 2',
      'No charge is then due',
    ]);
    expect(await page.locator('.page i').count()).toBe(2);
  });

  it("gives the cause of a refusal without the model's instructions", async () => {
    const worker = () => findings([{ question: 'price', statement: 'It costs $30.', quote: 'costs $30 a year' }]);
    const where = await runOn(
      { 'a.txt': 'The plan is $20 a month.' },
      { worker, questions: { price: { ask: 'What does it cost?', type: 'money' } } },
    );
    expect(await textsOf(await openGrid(where, '?item=Acme'), '.reason')).toEqual([
      "The worker's answer was refused: The quotation is not in the source. The worker was shown the whole of its sources.",
    ]);
  });

  it('says in plain words that a rule or a source left a cell empty', async () => {
    const baseDir = folder({
      'Acme/press-release.txt': 'The price of its Team plan is $20 a month.',
      'Bolt/prices.pdf': '%PDF-1.4 and no more',
    });
    const constraints = [{ text: 'Use no press release.', check: { notSources: ['**/press-release.*'] } }];
    const job = {
      scope: ['Acme', 'Bolt'],
      baseDir,
      sources: ['{item}/*'],
      constraints,
      questions: { price: 'What is the price of the Team plan?' },
    };
    const worker = () => findings([{ question: 'price', statement: 'It costs $20.', quote: 'is $20 a month' }]);
    const where = await stored({ 'root>acme': worker }, job);
    const causes = [/the rule "Use no press release\."/i, /^Its sources could not be read: .*prices\.pdf.*damaged/].map(
      (cause) => expect.stringMatching(cause),
    );
    const page = await openGrid(where);
    for (const [i, item] of job.scope.entries()) {
      await cellOf(page, item, 'price').click();
      await soon(() => textsOf(page, '.reason')).toEqual([causes[i]]);
    }
    const file = await exported(where);
    expect(await textsOf(file, '.cause')).toEqual(causes);
    expect(await file.locator('main').innerText()).toContain('Acme/press-release.txt is ruled out');
    expect(await file.locator('main').innerText()).not.toContain('**');
  });
});
