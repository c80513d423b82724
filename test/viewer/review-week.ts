import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { unzipSync } from 'fflate';
import { expect } from 'vitest';
import { parse } from 'yaml';
import { run } from '../../src/index.ts';
import { cli } from '../support/cli.ts';
import { folder, write } from '../support/folder.ts';
import { createAnalystModel, QUESTIONS, writeReport, writeReports } from './annual-reports.ts';
import { browser, soon, textsOf } from './browser.ts';
import { cellOf, focusedCell, isMarkInView, openGrid, press } from './grid-page.ts';

/** An analyst's week, from a folder of reports to the next run, on the store that `where` names. */
export async function reviewWeek(where) {
  const cwd = folder();
  await writeReports(join(cwd, 'reports'), { browser, asPdf: ['Corveil'] });
  expect((await cli(['init', '--from', 'reports', '--ask', QUESTIONS.revenue.ask], { cwd })).status).toBe(0);
  // She adds her other questions to the draft.
  const job = {
    ...parse(readFileSync(join(cwd, 'job.yaml'), 'utf8')),
    questions: QUESTIONS,
    reviewer: false,
    baseDir: cwd,
  };
  await run({ ...job, model: createAnalystModel() }, where);

  const page = await openGrid(where);
  await press(page, 'n');
  await soon(() => textsOf(page, '.origin')).toEqual(['reports/Corveil.pdf, p. 2']);
  await soon(() => isMarkInView(page)).toBe(true);
  await soon(() => page.locator('.page img').evaluate((image) => image.naturalWidth)).toBeGreaterThan(1000);
  await press(page, 'e');
  await page.keyboard.type('61,930 thousand');
  expect(await isMarkInView(page)).toBe(true);
  await press(page, 'Enter');
  await soon(() => cellOf(page, 'Corveil', 'margin').textContent()).toBe('7.35%');
  expect(await textsOf(page, '.chart:has(h3:text-is("Net margin")) .bar-row:has-text("Corveil") a')).toEqual(['7.35%']);
  expect(await focusedCell(page)).toBe('Corveil income');
  await press(page, 'n');
  await soon(() => focusedCell(page)).toBe('Tessera revenue');
  await press(page, 'c');
  await soon(() => textsOf(page, '#toolbar .next')).toEqual(['Nothing to review']);

  for (const [format, part, words] of [
    ['XLSX', 'xl/worksheets/sheet1.xml', '61930000'],
    ['DOCX', 'word/document.xml', '$61.93 million'],
  ]) {
    const [download] = await Promise.all([
      page.waitForEvent('download'),
      page.getByRole('link', { name: format }).press('Enter'),
    ]);
    expect(Buffer.from(unzipSync(readFileSync(await download.path()))[part]).toString()).toContain(words);
  }

  // A week later one report has been restated, and so the decision about it no longer holds.
  write(cwd, { 'reports/Tessera.html': writeReport('Tessera').replace('30,442', '31,007') });
  await run({ ...job, model: createAnalystModel() }, where);
  await page.goto(new URL('/runs/latest', page.url()).href);
  expect(await page.getByRole('gridcell', { name: /^(Corrected|Review|Confirmed)/ }).allTextContents()).toEqual([
    '$61.93 million',
    '$31.01 million',
  ]);
  await press(page, 'n');
  await soon(() => textsOf(page, '.reason')).toEqual([
    expect.stringContaining('confirmed as $30.44 million, but its source has changed'),
  ]);
}
