import { expect, it } from 'vitest';
import { run } from '../../src/index.ts';
import { renderWebLink } from '../../src/report/html/markup.ts';
import { scriptedModel } from '../../src/testing.ts';
import { diligent } from '../support/diligent.ts';
import { folder } from '../support/folder.ts';
import { isolated } from '../support/jobs.ts';
import { exported, inChromium, soon, textsOf, visit } from './browser.ts';
import { stored, viewing } from './runs.ts';

const MARKUP = `"'></title></pre><img src=x onerror=alert()><script>alert()</script><b data-live>`;
const LINKS = '[click](javascript:alert()) ![pixel](/pixel) <https://other.example> &lt;';

async function expectText(page, words = MARKUP) {
  expect(
    await page
      .locator('img, body script, [data-live], [onerror], a[href^="javascript"], a[href*="other.example"]')
      .count(),
  ).toBe(0);
  expect(await page.locator('body').textContent()).toContain(words);
}

it('makes a link only of an address on the web', () => {
  for (const url of [
    'javascript:alert()',
    ' JAVA\tSCRIPT:alert()',
    'data:text/html,x',
    'file:///notes.txt',
    '//other.example',
  ]) {
    expect(String(renderWebLink(url))).not.toContain('<a');
  }
  expect(String(renderWebLink('https://a.example/"><b>'))).toContain('href="https://a.example/%22%3E%3Cb%3E"');
});

inChromium('markup from models, sources and users', () => {
  it('stays text on every screen and in the file', async () => {
    const job = {
      name: MARKUP,
      task: MARKUP,
      scope: [`Acme ${MARKUP}`, 'Bolt'],
      constraints: [MARKUP],
      questions: { revenue: `What was revenue? ${MARKUP}` },
      baseDir: folder({ 'a.txt': `Its revenue was $5 million ${MARKUP}.` }),
      sources: ['a.txt'],
    };
    const root = (call) => ({ returns: { ...diligent(call).returns, unresolved: [`${MARKUP} \u202egnorw`] } });
    const where = await stored({ root, 'root>bolt': () => MARKUP }, job);
    await stored({}, job, isolated({ home: where.home }));
    const { url } = await viewing(where);
    const page = await visit(url);
    const views = [
      `grid?${new URLSearchParams({ item: job.scope[0], find: MARKUP, sort: MARKUP })}`,
      'tree?boundary=bolt',
      'timeline?boundary=root',
      `report?claim=${where.claims[0].id}`,
      `tree?find=${MARKUP}`,
    ];
    for (const path of [
      '',
      'compare',
      `runs/${encodeURIComponent(MARKUP)}`,
      ...views.map((view) => `runs/${where.runId}/${view}`),
    ]) {
      await page.goto(url + path);
      await expectText(page);
    }
    await page.getByRole('link', { name: 'Report' }).click();
    await soon(() => textsOf(page, '.gaps li')).toContain(`${MARKUP} \ufffdgnorw`);
    await expectText(page);

    const file = await exported(where);
    await expectText(file);
    expect(await file.title()).toContain(MARKUP);
    expect(await file.locator('.passage').first().textContent()).toContain(MARKUP);
  });

  it('stays text in a custom return, whose Markdown gives layout and never a link or an image', async () => {
    const where = isolated();
    const returns = {
      brief: `# Title\n\n**Bold** ${MARKUP}\n\n${LINKS}`,
      [MARKUP]: { isEscaped: true, [MARKUP]: [MARKUP] },
      unresolved: [],
    };
    const root = { returns: { type: 'object', additionalProperties: true } };
    await run({ name: 'custom', task: 'Write.', root, model: scriptedModel(() => ({ returns })) }, where);
    const { url } = await viewing(where);
    for (const page of [await exported(where), await visit(`${url}runs/latest/report?boundary=root`)]) {
      await expectText(page);
      await expectText(page, LINKS);
      expect(await page.locator('.prose strong').first().textContent()).toBe('Bold');
    }
  });
});
