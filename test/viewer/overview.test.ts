import { expect, it, onTestFinished } from 'vitest';
import { exportRun, resume, run } from '../../src/index.ts';
import { scriptedModel } from '../../src/testing.ts';
import { diligent } from '../support/diligent.ts';
import { write } from '../support/folder.ts';
import { gate } from '../support/gate.ts';
import { customJob, findingsJob, isolated, pageOf } from '../support/jobs.ts';
import { exported, inChromium, overflowOf, soon, textsOf, visit } from './browser.ts';
import { press } from './grid-page.ts';
import { except, stored, viewing } from './runs.ts';

const open = async (where, path, options) => visit(`${(await viewing(where)).url}runs/latest/${path}`, options);
const broken = () => 'No.';
const REFUSED = 'failed: its replies did not pass the checks, even after repairs.';

inChromium("a run's state", () => {
  it('shows work under way as running, and not as failed or unresolved', async () => {
    const [where, started, held] = [isolated(), gate(), gate()];
    onTestFinished(held.open);
    const slow = (call) => {
      started.open();
      return held.opened.then(() => diligent(call));
    };
    const running = stored({ 'infra>corveil': slow }, {}, where);
    await started.opened;
    const viewer = await open(where, 'report');
    await soon(() => textsOf(viewer, '.notice')).toEqual(['This run is still under way, with 5 of 6 items done.']);
    for (const page of [viewer, await exported(where)]) {
      expect(await textsOf(page, 'tr:has-text("Corveil") td')).toEqual(['running', 'running']);
      expect(await page.locator('main').innerText()).not.toMatch(/fail|unresolved/i);
    }
    expect(await exportRun('latest', { ...where, format: 'md' })).toContain('| Corveil | *running* | *running* |');
    held.open();
    await running;
    await soon(() => viewer.locator('.notice, td .running').count()).toBe(0);
  });

  it('says which items failed, why, and what to do, and that advice works', async () => {
    const where = isolated();
    const job = findingsJob({ model: except({ 'apps>marlowe': broken, 'apps>tessera': broken }) });
    write(job.baseDir, { 'Corveil.txt': '' });
    const { runId } = await run(job, where);
    const viewer = await open(where, 'report');
    for (const page of [viewer, await exported(where)]) {
      expect(await textsOf(page, '.notice :is(p, li)')).toEqual([
        'This run is not complete: 3 agents failed.',
        expect.stringMatching(/^Corveil failed: .*Corveil\.txt/),
        `Tessera, Marlowe ${REFUSED}`,
        `Check that the sources exist and can be opened. This keeps what is done, and tries the rest again: brieftree resume ${runId}`,
      ]);
    }
    write(job.baseDir, { 'Corveil.txt': pageOf('Corveil', 1) });
    await resume(runId, { ...where, job: { ...job, model: except() } });
    await soon(() => textsOf(viewer, '.title .badge')).toEqual(['complete']);
    expect(await viewer.locator('.notice').count()).toBe(0);
  });

  it('counts on each parent the failures that "Only parents" hides', async () => {
    const page = await open(await stored({ 'apps>marlowe': broken, 'apps>tessera': broken }), 'tree');
    expect(await page.locator('.hidden-failures').count()).toBe(0);
    await page.getByLabel('Only parents').check();
    await soon(() => textsOf(page, '.node:has(.hidden-failures) :is(b, .hidden-failures)')).toEqual([
      'apps',
      '2 failed below',
    ]);
    await page.getByLabel('Only problems').check();
    await soon(() => textsOf(page, '.node b')).toEqual(['root', 'apps']);
    await page.getByRole('link', { name: 'Timeline' }).click();
    await soon(() => textsOf(page, '.lane .hidden-failures')).toEqual(['2 failed below']);
  });

  it('ranks the agents by money and by time, and keeps the queue out of their working time', async () => {
    const where = isolated();
    const model = scriptedModel(async (call) => {
      if (call.brief.boundaryId === 'root>slow') await new Promise((done) => setTimeout(done, 3000));
      return call.brief.boundaryId === 'root>dear' ? broken() : diligent(call);
    });
    const prices = { 'scripted/model': { input: 0.001, output: 0.002 } };
    const job = customJob({ model, prices, scope: ['Slow', 'Queued', 'Dear'], limits: { concurrency: 1 } });
    await run(job, where);
    const page = await open(where, 'tree');
    await press(page, '4');
    await soon(async () => (await textsOf(page, 'a.rank b'))[0]).toBe('Dear3 calls');
    for (const cost of await textsOf(page, 'a.rank .cost')) expect(cost).toMatch(/^\$0\.0000+[1-9]\d?$/);
    const shares = (await textsOf(page, 'a.rank .share')).map(parseFloat);
    expect(Math.abs(shares.reduce((a, b) => a + b) - 100)).toBeLessThan(2.1);

    await page.getByRole('link', { name: 'Working' }).click();
    await soon(async () => (await textsOf(page, 'a.rank b'))[0]).toBe('Slow1 call');
    const toSeconds = (text) => (parseFloat(text) || 0) / (text.endsWith('ms') ? 1000 : 1);
    const [working, waiting] = (await textsOf(page, 'a.rank:has-text("Queued") :is(.working, .waiting)')).map(
      toSeconds,
    );
    expect(waiting).toBeGreaterThan(working);
    await press(page, 'j', 'j', 'Enter');
    await soon(() => page.locator('a.rank[aria-current]').count()).toBe(1);
  });

  it('compares runs of one job, and lists what failed in each', async () => {
    const where = isolated();
    const first = await stored({ 'apps>marlowe': broken }, {}, where);
    const other = await run(customJob({ model: except() }), where);
    const { url } = await viewing(where);
    const page = await visit(url);
    expect(await page.getByRole('link', { name: 'Compare' }).count()).toBe(0);

    const { runId } = await stored({ 'infra>corveil': broken }, {}, where);
    await page.goto(`${url}compare`);
    expect(await page.locator('select').evaluateAll((all) => all.map(({ value }) => value))).toEqual([
      first.runId,
      runId,
    ]);
    expect(await page.locator('option', { hasText: 'sectors' }).count()).toBe(0);
    expect(await textsOf(page, '.failed-agents ul')).toEqual([`Marlowe ${REFUSED}`, `Corveil ${REFUSED}`]);
    await page.locator('.failed-agents').getByRole('link', { name: 'Marlowe' }).click();
    await soon(() => textsOf(page, '.node.failed[aria-current] b')).toEqual(['Marlowe']);

    await page.goto(`${url}compare?a=${other.runId}`);
    expect(await page.locator('.notice').first().textContent()).toContain('different jobs');
  });
});

inChromium('finding an item', () => {
  const firms = Array.from({ length: 130 }, (_, i) => `Elm${i.toString(26).replace(/\d/g, (d) => 'qrstuvwxyz'[d])}`);
  const scope = { 'R&D (Europe)': ['Oak', 'Ash'], 'North America': [...firms, 'Elm'] };

  it('opens the best match on Enter, in the report, the tree and the grid, and finds a group as the job writes it', async () => {
    const page = await open(await stored({}, { scope }), 'report');
    const search = async (text) => {
      await page.getByRole('searchbox').fill(text);
      await press(page, 'Enter');
    };
    await search('elm');
    await soon(() => textsOf(page, '#panel h3')).toEqual(['Elm · Revenue']);
    await search('oak');
    await soon(() => textsOf(page, '#panel h3')).toEqual(['Oak · Revenue']);
    expect(await textsOf(page, '#main tbody th')).toEqual(['Oak']);
    await search('birch');
    await soon(() => textsOf(page, '.empty h2')).toEqual(['No item matches']);

    await page.getByRole('link', { name: 'Tree', exact: true }).click();
    await soon(() => page.url()).toMatch(/tree$/);
    await search('elm');
    await soon(() => textsOf(page, '#panel h3')).toEqual(['Elm']);
    expect((await page.locator('.node[aria-current]').boundingBox()).y).toBeLessThan(800);
    await search('R&D (Europe)');
    await soon(() => textsOf(page, '#panel h3')).toEqual(['R&D (Europe)']);
    expect(await textsOf(page, '.node b')).toEqual(['root', 'R&D (Europe)', 'Oak', 'Ash']);

    await page.getByRole('link', { name: 'Grid' }).click();
    await soon(() => page.url()).toMatch(/grid$/);
    await search('ash');
    await soon(() => textsOf(page, '#panel h3')).toEqual(['Ash · Revenue']);
  });

  it('shows a long name whole, on a wide screen and on a phone', async () => {
    const long = 'Compagnie Internationale des Wagons-Lits et des Grands Express Européens Holding';
    const { url } = await viewing(await stored({}, { scope: { [`Group of ${long}`]: [long, 'Oak'], Other: ['Ash'] } }));
    /** Counts the places that show the name, and those of them where an ancestor clips it. */
    const countCuts = (name) => {
      const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
      const counts = { shown: 0, cut: 0 };
      while (walker.nextNode()) {
        const { currentNode: text } = walker;
        if (!text.data.includes(name) || !text.parentElement.checkVisibility() || text.parentElement.closest('details'))
          continue;
        const range = new Range();
        range.selectNode(text);
        const { right, bottom } = range.getBoundingClientRect();
        counts.shown++;
        for (let at = text.parentElement; at.parentElement !== document.body; at = at.parentElement) {
          const box = at.getBoundingClientRect();
          if (getComputedStyle(at).overflow === 'hidden' && (right > box.right + 1 || bottom > box.bottom + 1))
            counts.cut++;
        }
      }
      return counts;
    };
    for (const width of [1280, 360]) {
      const page = await visit(url, { viewport: { width, height: 800 } });
      for (const view of ['tree', 'timeline', 'report', 'costs', `tree?boundary=${long}`]) {
        await page.goto(`${url}runs/latest/${view}`);
        const { shown, cut } = await page.evaluate(countCuts, long);
        expect([view, width, shown > 0, cut, await overflowOf(page)]).toEqual([view, width, true, 0, 0]);
      }
    }
  });
});
