import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, inject, it, onTestFinished } from 'vitest';
import { resume, run } from '../../src/index.ts';
import { scriptedModel } from '../../src/testing.ts';
import { startNode } from '../support/cli.ts';
import { claimsOf, diligent, quoting } from '../support/diligent.ts';
import { write } from '../support/folder.ts';
import { gate } from '../support/gate.ts';
import { customJob, findingsJob, isolated } from '../support/jobs.ts';
import { inChromium, overflowOf, soon, textsOf, visit } from './browser.ts';
import { except, firstOutput, stored, viewing } from './runs.ts';

const open = async (where, path, options) => visit(`${(await viewing(where)).url}runs/latest/${path}`, options);
const node = (page, id) => page.locator(`.node[title="${id}"]`);
const stateOf = (page, id) => node(page, id).locator('em').textContent();
const focusOf = (page) => page.evaluate(() => document.activeElement.title);
const broken = () => ({ returns: { claims: 'none', unresolved: [], summary: 'Marlowe looks fine.' } });

inChromium('the viewer', () => {
  it('follows a run from before its store exists to its end, and keeps what the reader has open', async () => {
    const where = isolated();
    const page = await visit((await viewing(where)).url);
    const held = gate();
    onTestFinished(held.open);
    const prices = { 'scripted/model': { input: 5, output: 25 } };
    const running = stored({ 'infra>corveil': (call) => held.opened.then(() => diligent(call)) }, { prices }, where);

    await page.getByRole('link', { name: /weekly/ }).click();
    await page.getByRole('link', { name: 'Tree', exact: true }).click();
    await soon(() => stateOf(page, 'root>apps')).toBe('accepted');
    expect(await textsOf(page, '.node.running b')).toEqual(['root', 'infra', 'Corveil']);
    await page.keyboard.press('2');
    const bar = page.locator('.lane[title^="infra>corveil"] .call');
    const { width } = await bar.boundingBox();
    await soon(async () => (await bar.boundingBox()).width).not.toBe(width);
    await page.keyboard.press('1');
    await node(page, 'infra>corveil').click();
    await page.locator('#contract summary').click();
    await node(page, 'apps>marlowe').focus();

    held.open();
    await running;
    await soon(() => textsOf(page, '.title .badge')).toEqual(['complete']);
    expect(await textsOf(page, '#panel .return b')).toEqual(['Return 1 passed']);
    expect(await page.locator('#contract pre').isVisible()).toBe(true);
    expect(await focusOf(page)).toBe('apps>marlowe');
    expect(await node(page, 'infra>corveil').locator('small').textContent()).toMatch(/^\$0\.00\d\d$/);
    expect((await textsOf(page, '.figures dd')).slice(0, 2)).toEqual(['8 of 8', '9']);
  });

  it('shows a run as interrupted when its process dies, and follows its resumption', async () => {
    const where = isolated();
    const script = `
      import { run } from '${inject('built')}/dist/index.js';
      import { scriptedModel } from '${inject('built')}/dist/testing.js';
      const model = scriptedModel(() => new Promise(() => setInterval(() => {}, 1000) && console.log('called')));
      await run({ ...${JSON.stringify(customJob())}, model }, { home: '.' });`;
    const started = startNode(['--input-type=module', '-e', script], { cwd: where.home });
    await firstOutput(started);
    const page = await open(where, 'tree');
    expect(await stateOf(page, 'root')).toBe('running');
    started.child.kill('SIGKILL');
    await soon(() => stateOf(page, 'root')).toBe('interrupted');
    expect(await page.locator('.notice').textContent()).toContain('brieftree resume');
    await resume('latest', { ...where, job: customJob({ model: except() }) });
    await soon(() => textsOf(page, '.node em')).toEqual(Array(9).fill('accepted'));
  });

  it('leads from a figure to its passage, by a link that can be shared, and on to the boundary', async () => {
    const page = await open(await stored(), 'report');
    await page.locator('.prose').getByRole('link', { name: '$102.5 million' }).click();
    await soon(() => textsOf(page, '#panel mark')).toEqual(['$102.5 million']);

    const shared = await visit(page.url(), { javaScriptEnabled: false });
    expect(await shared.locator('.passage').textContent()).toContain('Corveil reported revenue of $102.5 million');
    expect(await shared.locator('.origin').textContent()).toBe('Corveil.txt');
    expect(await shared.locator('.crossings code').allTextContents()).toEqual(['infra>corveil', 'root>infra', 'root']);

    await page.getByRole('link', { name: 'infra>corveil' }).click();
    await soon(() => textsOf(page, '.node[aria-current] b')).toEqual(['Corveil']);
    await page.goBack();
    await soon(() => textsOf(page, '#panel mark')).toEqual(['$102.5 million']);
  });

  it('shows which hand-off broke, with its brief, each refused return, its faults and the transcript', async () => {
    const page = await open(await stored({ 'apps>marlowe': broken }, { constraints: ['Never round.'] }), 'tree');
    expect(await textsOf(page, '.node.failed b')).toEqual(['Marlowe']);
    await page.locator('.failures').getByRole('link', { name: 'Marlowe' }).click();
    await soon(() => textsOf(page, '#panel .faults li')).toEqual(
      Array(3).fill('Schema: claims: must be an array, got "none"'),
    );
    expect(await page.locator('#panel').innerText()).toContain('Never round.');
    await page.getByText('As the model wrote it').first().click();
    expect(await page.locator('#panel details[open] pre').innerText()).toContain('Marlowe looks fine.');
    expect(await textsOf(page, '.speaker')).toEqual(['System', 'User', 'Model', 'User', 'Model', 'User', 'Model']);

    await page.getByRole('link', { name: 'Timeline' }).click();
    await soon(() => page.locator('.lane[title^="apps>marlowe"] .faulty').count()).toBe(3);
    expect(await page.locator('.lanes .call').count()).toBe(8);
    const [worker, root] = await Promise.all(
      ['infra>corveil', 'root:'].map((id) => page.locator(`.lane[title^="${id}"] .call`).boundingBox()),
    );
    expect(root.x).toBeGreaterThan(worker.x);
  });

  it('lists the claims that a supervisor kept and dropped, and the one that a worker had refused', async () => {
    const invented = { statement: 'Revenue was $999 million.', value: '$999 million' };
    const where = await stored({
      'root>infra': (call) => ({ returns: { keep: [claimsOf(call)[0].id], summary: [], unresolved: [] } }),
      'apps>tessera': (call) => ({
        returns: {
          claims: [quoting(call, 'revenue', /revenue/, invented)],
          unresolved: ['price: none'],
          summary: 'Read.',
        },
      }),
    });
    const page = await open(where, 'tree?boundary=infra');
    expect(await textsOf(page, '#panel h4')).toEqual(['Claims kept · 1', 'Claims dropped · 5']);
    await page.locator('#panel .claims').last().getByRole('link').first().click();
    await soon(() => textsOf(page, '.crossings .dropped code')).toContain('root>infra');
    await node(page, 'apps>tessera').click();
    await soon(() => textsOf(page, '#panel s')).toEqual([invented.statement]);
  });

  it('can be used with the keyboard alone', async () => {
    const page = await open(await stored({ 'apps>marlowe': broken }), 'tree');
    for (const key of ['j', 'j', 'ArrowDown', 'j', 'k', 'Enter']) await page.keyboard.press(key);
    await soon(() => textsOf(page, '#panel header')).toEqual(['Northbeam']);
    await page.keyboard.press('Escape');
    await soon(() => focusOf(page)).toBe('infra>northbeam');
    expect(await page.locator('#panel').isVisible()).toBe(false);

    await page.keyboard.press('/');
    await page.keyboard.type('TESS');
    await soon(() => textsOf(page, '.node b')).toEqual(['root', 'apps', 'Tessera']);
    for (let i = 0; i < 4; i++) await page.keyboard.press('Backspace');
    for (const key of ['Tab', 'Space']) await page.keyboard.press(key);
    await soon(() => textsOf(page, '.node b')).toEqual(['root', 'apps', 'Marlowe']);
    for (const key of ['Space', 'Tab', 'Space']) await page.keyboard.press(key);
    await soon(() => textsOf(page, '.node b')).toEqual(['root', 'infra', 'apps']);
    await page.keyboard.press('3');
    await soon(() => page.url()).toMatch(/\/report$/);
  });

  it('sets two runs side by side, with the evidence for both sides of a change', async () => {
    const [where, job] = [isolated(), findingsJob({ model: except() })];
    await run(job, { ...where, flat: true });
    write(job.baseDir, {
      'Corveil.txt': 'Corveil reported revenue of $102.5 million.\n\nThe price of its Team plan is $30 a month.',
    });
    await run(job, where);
    const page = await visit((await viewing(where)).url);
    await page.getByRole('link', { name: 'Compare' }).click();
    await soon(() => textsOf(page, '.change .figure')).toEqual(['$22', '$30']);
    expect(await textsOf(page, '.change small')).toEqual(['Corveil.txt changed']);
    expect(await textsOf(page, '.measure:nth-of-type(2) > *')).toEqual(['boundaries / depth', '6 / 1', '8 / 2']);
    for (const price of ['$22', '$30']) {
      await page.getByRole('link', { name: price }).click();
      await soon(() => textsOf(page, '#panel mark')).toEqual([price]);
    }
    await page.locator('#pick-a').selectOption({ index: 0 });
    await soon(() => page.locator('#main').innerText()).toContain('No answer is new, changed or gone.');
  });

  it('sends only the panel when a boundary of a long tree is opened', async () => {
    const where = isolated();
    const scope = Array.from({ length: 250 }, (_, i) => `Item ${i + 1}`);
    await run(customJob({ model: except(), scope }), where);
    const page = await open(where, 'tree');
    expect(await page.locator('.node').count()).toBe(251);
    const answer = page.waitForResponse(
      (response) => response.url().includes('boundary=') && response.status() === 200,
    );
    await node(page, 'root>item-240').click();
    expect(await (await answer).text()).not.toContain('class="node');
    await soon(() => textsOf(page, '#panel header')).toEqual(['Item 240']);
    const { y } = await node(await visit(page.url()), 'root>item-240').boundingBox();
    expect(y > 0 && y < 800).toBe(true);
  });

  it('holds a long tree still while the rows above the reader change', async () => {
    const [where, started, held] = [isolated(), gate(), gate()];
    onTestFinished(held.open);
    const model = scriptedModel((call) => {
      started.open();
      return held.opened.then(() => diligent(call));
    });
    const scope = Array.from({ length: 250 }, (_, i) => `Item ${i + 1}`);
    const running = run(customJob({ model, scope }), where);
    await started.opened;
    const page = await open(where, 'tree', { viewport: { width: 500, height: 800 } });
    await soon(() => page.locator('.node.running').count()).toBe(251);
    await node(page, 'root>item-150').click({ trial: true });
    await node(page, 'root>item-230').click({ trial: true });
    const topOf = () => node(page, 'root>item-230').evaluate((row) => row.getBoundingClientRect().top);
    const before = await topOf();
    held.open();
    await running;
    await soon(() => page.locator('.node.accepted').count()).toBe(251);
    expect(Math.abs((await topOf()) - before)).toBeLessThan(2);
  });

  it('fits a phone, follows the dark scheme, and says when its server is gone', async () => {
    const where = await stored({ 'apps>marlowe': broken });
    const { url, child } = await viewing(where);
    const page = await visit(url, { viewport: { width: 360, height: 700 }, colorScheme: 'dark' });
    const views = ['tree', 'timeline', 'report', 'tree?boundary=marlowe'].map((view) => `runs/latest/${view}`);
    for (const path of ['', 'compare?a=latest', ...views]) {
      await page.goto(url + path);
      expect([path, await overflowOf(page)]).toEqual([path, 0]);
    }
    expect(await page.evaluate(() => getComputedStyle(document.body).backgroundColor)).toBe('rgb(20, 22, 21)');
    child.kill();
    await soon(() => page.locator('#offline').isVisible()).toBe(true);
  });

  it('cannot be read from another origin, though a link from there opens it', async () => {
    const { url } = await viewing(await stored());
    const other = createServer((_, response) =>
      response.setHeader('Content-Type', 'text/html').end(`<a href="${url}">Look</a>`),
    );
    await once(other.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void other.close());
    const page = await visit(`http://127.0.0.1:${other.address().port}/`);
    // Without the guard this would give an opaque response, and not fail.
    const tryIt = (url) =>
      fetch(url, { mode: 'no-cors' }).then(
        () => 'answered',
        () => 'refused',
      );
    expect(await page.evaluate(tryIt, url)).toBe('refused');
    await page.getByRole('link').click();
    await soon(() => textsOf(page, '.listing b')).toEqual(['weekly']);
  });
});
