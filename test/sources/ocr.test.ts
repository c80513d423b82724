import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { run } from '../../src/index.ts';
import { parseOcrPages } from '../../src/sources/ocr-layout.ts';
import { scriptedModel } from '../../src/testing.ts';
import { cli } from '../support/cli.ts';
import { diligent } from '../support/diligent.ts';
import { folder, write } from '../support/folder.ts';
import { findingsJob, isolated } from '../support/jobs.ts';
import { cause, source } from './documents.ts';
import { lines, pdf, rows, scan, sideways } from './pdf-files.ts';

const LETTER = [
  'The yearly charge for the garden is 4,360 pounds, and it',
  'falls due on the first day of March. The landlord will send',
  'a reminder one month before, and the tenant must then pay',
  'by bank transfer to the account that is named in the lease.',
];
const image = await scan(lines(50, 300, LETTER, 11));
const mixed = pdf([
  [[50, 100, 'Acme reported revenue of $101.5 million for fiscal 2026.']],
  { image },
  [[50, 100, 'Signed in Leeds.']],
]);

function setEnv(name, value) {
  vi.stubEnv(name, value);
  onTestFinished(() => vi.unstubAllEnvs());
}

describe('with tesseract', () => {
  test('a scan between pages of text is read, and only its passages are marked', async () => {
    const { passages, warnings } = await source('a.pdf', mixed);
    expect(passages.map(({ location }) => location)).toEqual([{ page: 1 }, { page: 2, ocr: true }, { page: 3 }]);
    expect(passages[1].text).toBe(LETTER.join(' '));
    expect(warnings).toBeUndefined();
  });

  test('a PDF that is all a scan is read, though it lay sideways and has a stamp of real text', async () => {
    const page = { image: await scan(sideways(lines(50, 300, LETTER, 11))), runs: [[50, 770, 'Received 3 May']] };
    expect((await source('a.pdf', pdf([page]))).passages).toMatchObject([
      { text: expect.stringContaining('garden is 4,360 pounds'), location: { page: 1, ocr: true } },
    ]);
  });

  test('a table in an image keeps its cells', async () => {
    const { png } = await scan(
      rows([50, 200, 300], 100, ['Depot|Loads|Tonnes', 'Harwick|412|8,930', 'Selby|268|5,640']),
    );
    const [{ table, location }] = (await source('a.png', png)).passages;
    expect(table).toMatchObject({
      header: [['Depot', 'Loads', 'Tonnes']],
      rows: [{ cells: ['Harwick', '412', '8,930'] }, {}],
    });
    expect(location).toEqual({ page: 1, ocr: true });
  });

  test('an image that is blank or cut short is refused', async () => {
    expect(await cause(source('a.png', (await scan([])).png))).toContain('OCR found no text');
    expect(await cause(source('a.png', image.png.subarray(0, 200)))).toContain('the image is damaged');
  });

  test('a language that is not installed is named', async () => {
    setEnv('BRIEFTREE_OCR_LANGUAGES', 'eng+xyz');
    expect(await cause(source('a.png', image.png))).toContain('apt install tesseract-ocr-xyz');
  });
});

test('a page is faint if tesseract is unsure of many of its words', () => {
  const tsv = (confidence) =>
    `1\t1\t0\t0\t0\t0\t0\t0\t900\t900\t-1\t\n4\n5\t1\t1\t1\t1\t1\t9\t9\t80\t20\t${confidence}\tRent`;
  expect([45, 95].map((confidence) => parseOcrPages(tsv(confidence))[0].isFaint)).toEqual([true, false]);
});

describe('without tesseract', () => {
  test('a warning and the gaps of the item name the pages and what to install', async () => {
    setEnv('PATH', folder());
    const job = findingsJob({ scope: ['Acme'], model: scriptedModel(diligent), sources: ['{item}.pdf'] });
    write(job.baseDir, { 'Acme.pdf': mixed });
    const events = [];
    const result = await run(job, { ...isolated(), onEvent: (event) => events.push(event) });
    const naming = expect.stringMatching(/Page 2 was not read.*apt install tesseract-ocr/);
    expect(events).toContainEqual(expect.objectContaining({ type: 'warning', message: naming }));
    expect(result.unresolved).toContainEqual(naming);
    expect(result.claims).not.toEqual([]);
  });

  test('search warns of the pages that it did not search', async () => {
    const cwd = folder({ 'a.pdf': mixed });
    const { stdout, stderr } = await cli(['search', 'a.pdf', 'revenue'], { cwd, env: { PATH: cwd } });
    expect(stderr).toMatch(/^Warning: .*a\.pdf: Page 2 was not read.*apt install tesseract-ocr/);
    expect(stdout).toContain('a.pdf, p. 1');
  });

  test('a file with nothing but scans is refused', async () => {
    setEnv('PATH', folder());
    expect(await cause(source('a.pdf', pdf([{ image }])))).toMatch(/scan.*apt install tesseract-ocr/);
    expect(await cause(source('a.png', image.png))).toMatch(/image.*apt install tesseract-ocr/);
  });

  test('text that another program laid over a scan is read, and marked', async () => {
    setEnv('PATH', folder());
    const { passages } = await source('a.pdf', pdf([{ image, runs: ['3 Tr', ...lines(50, 300, LETTER, 11)] }]));
    expect(passages).toMatchObject([{ text: LETTER.join(' '), location: { ocr: true } }]);
  });
});
