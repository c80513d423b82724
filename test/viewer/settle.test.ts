import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { exportRun } from '../../src/index.ts';
import { isolated } from '../support/jobs.ts';
import { findings, pointing, RIGHT, runTyped, typedJob } from '../support/typed.ts';
import { inChromium, soon, textsOf } from './browser.ts';
import { cellOf, openGrid, press } from './grid-page.ts';
import { reviewWeek } from './review-week.ts';
import { viewing } from './runs.ts';

const CELL = 'runs/latest/grid?item=Acme&question=revenue';

describe("the viewer's route for a decision", () => {
  it('takes a form only from its own origin and with its token', async () => {
    const { options } = await runTyped(typedJob());
    const { url } = await viewing(options);
    const token = /name="token" value="([^"]+)"/.exec(await (await fetch(url + CELL)).text())[1];
    const { origin } = new URL(url);
    const post = async (headers, fields, path = CELL) => {
      const body = new URLSearchParams({ token, decision: 'correct', value: '7 million', ...fields });
      return (await fetch(url + path, { method: 'POST', headers, body, redirect: 'manual' })).status;
    };
    const table = () => exportRun('latest', { ...options, format: 'csv', wide: true });
    const before = await table();
    for (const [status, ...request] of [
      [403, {}],
      [403, { origin: 'null' }],
      [403, { origin: 'https://other.example', 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'document' }],
      [403, { origin, 'sec-fetch-site': 'same-site', 'sec-fetch-dest': 'document' }],
      [403, { origin }, { token: '' }],
      [403, { origin }, { token: `${token}x` }],
      [400, { origin }, { decision: 'confirm' }],
      [400, { origin }, { decision: '' }],
      [400, { origin }, { value: 'plenty' }],
      [404, { origin }, {}, 'runs/latest/grid?item=Nobody&question=revenue'],
      [405, { origin }, {}, 'runs/latest/tree'],
      [413, { origin }, { note: 'x'.repeat(200_000) }],
    ]) {
      expect([request[0], await post(...request)]).toEqual([request[0], status]);
    }
    expect(await table()).toBe(before);
    expect(await post({ origin })).toBe(303);
    expect(await table()).toContain('7000000');
  });

  it('is off with --read-only, and so is its form', async () => {
    const { options } = await runTyped(typedJob());
    const bytes = () => readFileSync(join(options.home, 'journal.db')).toString('base64');
    const before = bytes();
    const { url } = await viewing(options, ['--read-only']);
    const page = await (await fetch(url + CELL)).text();
    expect([page.includes('412,500'), page.includes('method="post"')]).toEqual([true, false]);
    const headers = { origin: new URL(url).origin };
    expect((await fetch(url + CELL, { method: 'POST', headers, body: 'token=&decision=confirm' })).status).toBe(405);
    expect(bytes() === before).toBe(true);
  });
});

inChromium('settling cells in the viewer', () => {
  it('takes a folder of reports to a reviewed table by keyboard, and keeps the correction next week', () =>
    reviewWeek(isolated()));

  it('keeps a value that it cannot read, says why, and shows a note as text', async () => {
    const page = await openGrid((await runTyped(typedJob())).options, '?item=Acme&question=revenue');
    await press(page, 'e');
    await page.keyboard.type('825 milliom');
    await press(page, 'Enter');
    await soon(() => textsOf(page, '#fault')).toEqual([expect.stringContaining('"825 milliom" is not one figure')]);
    await press(page, 'Backspace', 'n', 'Tab');
    await page.keyboard.type('<b>Restated</b> & signed');
    await press(page, 'Enter');
    await soon(() => textsOf(page, '[data-item=Acme] a')).toEqual(['$825 million', '$41.25 million', '5%']);
    expect(await textsOf(page, '.reason, #fault')).toEqual([
      expect.stringMatching(/^Corrected to 825,000,000 on .*answer was \$412\.5 million\.<b>Restated<\/b> & signed$/),
      '',
    ]);
    await cellOf(page, 'Acme', 'margin').click();
    await soon(() => textsOf(page, '.inputs small')).toEqual([expect.stringContaining('Acme.md'), 'Corrected by hand']);
    expect(await page.locator('#right-answer').count()).toBe(0);
  });

  it('shows each of several answers with its evidence, offers no Confirm, and works without a script', async () => {
    const worker = () => findings([...RIGHT, pointing('revenue', 'Revenue', '2025')]);
    const { options } = await runTyped(typedJob(), { worker });
    const page = await openGrid(options, '?item=Acme&question=revenue', { javaScriptEnabled: false });
    expect(await textsOf(page, '.passage mark')).toEqual(['$412,500', '$380,000']);
    expect(await page.locator('#confirm').count()).toBe(0);
    await page.getByLabel('The right answer').fill('412.5 million');
    await page.getByRole('button', { name: 'Correct' }).click();
    await soon(() => textsOf(page, '.facts > *')).toEqual(['Corrected', 'As of 2026']);
  });
});
