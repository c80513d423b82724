import { expect, test } from 'vitest';
import { renderPdfPage } from '../../src/sources/pdf/render-page.ts';
import { cause, source } from './documents.ts';
import { lines, pdf, rows, sideways } from './pdf-files.ts';

/** Renders the page with the last occurrence of some words. The boxes come back in points. */
async function highlight(pages, words) {
  const bytes = Buffer.from(pdf(pages));
  const passage = (await source('a.pdf', bytes)).passages.find(({ text }) => text.includes(words));
  const start = passage.text.lastIndexOf(words);
  const page = await renderPdfPage(bytes, { passage, quotation: { start, end: start + words.length }, scale: 1 });
  const toPoints = (box) => box.map((share, i) => share * (i % 2 ? page.height : page.width));
  return { ...page, passageBoxes: page.passageBoxes.map(toPoints), quotationBoxes: page.quotationBoxes.map(toPoints) };
}

const near = (...edges) => edges.map((edge) => expect.closeTo(edge, -1));
const TABLE = rows([50, 200, 300], 300, ['*|2025|2024', 'Slate|410|410', 'Flint|62|58']);

test('gives a PNG of the page of the passage, its rows, and the one of two equal figures that is quoted', async () => {
  const page = await highlight([[[50, 100, 'Cover']], TABLE], '410');
  expect(page).toMatchObject({ width: 612, height: 792, pageCount: 2 });
  expect(page.png.toString('latin1', 1, 4)).toBe('PNG');
  expect(page.passageBoxes).toEqual([near(50, 305, 317, 316), near(50, 319, 311, 330)]);
  expect(page.quotationBoxes).toEqual([near(300, 305, 317, 316)]);
});

test('gives a box for each line of a quotation, across a broken word', async () => {
  const page = lines(50, 100, [
    'Staff who travel on business may claim the accommo-',
    'dation allowance of 140 euros.',
  ]);
  const { quotationBoxes } = await highlight([page], 'accommodation');
  expect(quotationBoxes).toEqual([near(242, 91, 289, 102), near(50, 104, 77, 115)]);
});

test('follows sideways text, and the rotation of the page', async () => {
  expect((await highlight([sideways(TABLE)], '58')).quotationBoxes).toEqual([near(139, 481, 150, 492)]);
  const turned = await highlight([{ runs: sideways(TABLE), keys: '/Rotate 90' }], '58');
  expect(turned).toMatchObject({ width: 792, quotationBoxes: [near(300, 139, 311, 150)] });
});

test('marks the part of a sentence that is on the page', async () => {
  const pages = [
    [[50, 700, 'When a crate is not collected within ten days, its storage goes up to a']],
    [[50, 90, 'charge of 31 euros.']],
  ];
  expect((await highlight(pages, 'up to a charge')).quotationBoxes).toEqual([near(324, 691, 354, 702)]);
});

test('refuses a page that the file does not have', async () => {
  expect(await cause(renderPdfPage(Buffer.from(pdf([TABLE])), { page: 2 }))).toContain('no page 2');
});
