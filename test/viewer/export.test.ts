import { expect, it } from 'vitest';
import { run } from '../../src/index.ts';
import { scriptedModel } from '../../src/testing.ts';
import { texts } from '../sources/documents.ts';
import { passagesOf } from '../support/diligent.ts';
import { folder } from '../support/folder.ts';
import { isolated } from '../support/jobs.ts';
import { exported, inChromium, overflowOf, textsOf } from './browser.ts';
import { stored, writing } from './runs.ts';

const TEXT = { type: 'string' };
const object = (properties) => ({ type: 'object', required: Object.keys(properties), properties });
const listOf = (items) => ({ type: 'array', items });

/** Two companies with the same price, under a custom contract with claims, and a root that writes free text. */
async function priced(brief) {
  const where = isolated();
  const statement = 'The Team plan costs $20 a month.';
  const job = {
    name: 'prices',
    task: 'Compare.',
    scope: ['Acme', 'Bolt'],
    baseDir: folder({ 'Acme.txt': `Acme pricing. ${statement}`, 'Bolt.txt': `Bolt pricing. ${statement}` }),
    sources: [{ path: '{item}.txt', url: 'https://prices.example/{item}' }],
    worker: { returns: object({ claims: listOf(object({ statement: TEXT, source_url: TEXT })) }), claims: 'claims[]' },
    root: { returns: object({ brief: TEXT }) },
    model: scriptedModel(({ brief: { boundaryId, scope } }) => {
      const claims = [{ statement, source_url: `https://prices.example/${scope[0]}` }];
      return { returns: { ...(boundaryId === 'root' ? { brief } : { claims }), unresolved: [] } };
    }),
  };
  expect((await run(job, where)).claims).toHaveLength(2);
  return where;
}

inChromium('the exported file', () => {
  it('opens offline on the brief, and leads from a figure to its passage without any script', async () => {
    const root = writing('Corveil made about $103 million and Northbeam $101.5 million, $204 million in total.');
    const page = await exported(await stored({ root }));
    expect(await page.locator('script, link[rel=stylesheet], img, iframe').count()).toBe(0);
    expect(await textsOf(page, 'h1')).toEqual(['Weekly']);
    // The total is in no passage.
    expect(await textsOf(page, '.prose .figure')).toEqual(['$103 million', '$101.5 million']);
    expect(await page.locator('mark:visible').count()).toBe(0);

    await page.locator('.prose .figure').first().click();
    expect(await textsOf(page, 'mark:visible')).toEqual(['$102.5 million']);
    expect(await textsOf(page, '.origin:visible')).toEqual(['Corveil.txt']);
    expect(await textsOf(page, '.crossings code:visible')).toEqual(['infra>corveil', 'root>infra', 'root']);
    await page.keyboard.press('Escape');
    expect(await page.locator('mark:visible').count()).toBe(0);
    expect(await page.locator('.node').count()).toBe(9);
  });

  it('says first that an item failed, and prints every quotation as an endnote', async () => {
    const page = await exported(await stored({ 'apps>marlowe': () => 'No.' }), { colorScheme: 'dark' });
    expect(await page.locator('.masthead + .notice').textContent()).toContain('Marlowe failed');
    expect(await textsOf(page, 'tr:has-text("Marlowe") td')).toEqual([
      expect.stringMatching(/^Failed Its worker failed/),
      'Failed',
    ]);
    expect(await textsOf(page, '.node.failed b')).toEqual(['Marlowe']);

    const text = (await texts('report.pdf', await page.pdf())).join('\n');
    expect(text.slice(text.indexOf('Evidence'))).toMatch(/Aventine reported revenue of \$106\.5 million/);
    await page.emulateMedia({ media: 'print' });
    expect(await page.locator('.endnotes li:visible').count()).toBe(10);
    expect(await page.evaluate(() => getComputedStyle(document.body).backgroundColor)).toBe('rgb(255, 255, 255)');
  });

  it('highlights the right cell of a table, and fits a phone', async () => {
    const table =
      '(in millions)\n\n| | 2025 | 2026 |\n|---|---|---|\n| Costs | 412 | 380 |\n| Revenue | $398 | $412 |\n';
    const claim = {
      question: 'revenue',
      statement: 'Revenue was $412 million in 2026.',
      value: 412e6,
      unit: 'USD',
      asOf: '2026',
    };
    const worker = (call) => ({
      returns: {
        claims: [{ ...claim, passage: passagesOf(call).at(-1).id }],
        unresolved: ['price: none'],
        summary: 'Read.',
      },
    });
    const job = { scope: ['Acme'], baseDir: folder({ 'a.md': table }), sources: ['a.md'] };
    const page = await exported(await stored({ 'root>acme': worker }, job), { viewport: { width: 360, height: 700 } });
    expect(await overflowOf(page)).toBe(0);
    await page.locator('td .figure').click();
    expect(await textsOf(page, '.passage tr:has(mark) td')).toEqual(['Revenue', '$398', '$412']);
    expect(await page.locator('.passage td:last-child mark').count()).toBe(1);
  });

  it("never ties a figure in free text to another item's claim", async () => {
    const brief =
      '## Prices\n\n- **Bolt** charges $20, and Acme $20.\n- Acme once charged $25.\n- A rival charges $20.';
    const page = await exported(await priced(brief));
    expect(await textsOf(page, '.prose h3')).toEqual(['Prices']);
    const opened = (selector) =>
      page
        .locator(selector)
        .evaluateAll((all) => all.map((one) => one.popoverTargetElement.querySelector('.origin').textContent));
    const [acme, bolt] = ['https://prices.example/Acme', 'https://prices.example/Bolt'];
    expect(await opened('.prose .figure')).toEqual([bolt, acme]);
    expect(await opened('.entry .figure')).toEqual([acme, bolt]);
  });

  it('lays out a custom return by its shape, loses no field, and says that nothing was checked', async () => {
    const where = isolated();
    const worker = { riskLevel: 'low', staff: 12000, founded: 1998, audited: false, notes: null, debt: 0 };
    const root = {
      verdict: 'Renew.',
      next_steps: ['Call.', 'Sign.'],
      detail: { deep: [[1, 2], { key: 'inner' }], none: [] },
    };
    const open = { returns: { type: 'object', additionalProperties: true } };
    const model = scriptedModel(({ brief }) => ({
      returns: { ...(brief.boundaryId === 'root' ? root : worker), unresolved: [] },
    }));
    await run(
      { name: 'vendor-review', task: 'Review.', scope: ['Acme', 'Bolt'], worker: open, root: open, model },
      where,
    );
    const page = await exported(where);
    expect((await textsOf(page, 'h1, h2')).slice(0, 4)).toEqual(['Vendor review', 'Verdict', 'Next steps', 'Detail']);
    expect((await page.locator('.value').last().innerText()).split(/\s+/).join(' ')).toBe(
      'Deep 1 2 Key inner None None',
    );
    expect(await textsOf(page, 'thead th')).toEqual([
      'Item',
      'Risk level',
      'Staff',
      'Founded',
      'Audited',
      'Notes',
      'Debt',
    ]);
    expect(await textsOf(page, 'tbody tr:first-child > *')).toEqual([
      'Acme',
      'low',
      '12,000',
      '1998',
      'No',
      'None',
      '0',
    ]);
    expect(await page.locator('.method').textContent()).toContain('No figure was checked against a source.');
  });
});
