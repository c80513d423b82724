import { expect, test } from 'vitest';
import { source } from '../documents.ts';
import { drawing, pptx } from './files.ts';

const { shape, table, frame } = drawing;
const read = (...slides) => source('a.pptx', pptx(slides));

test('slides are numbered in the order of the show, and one that is hidden is counted but not read', async () => {
  const { passages } = await read(
    { shapes: shape('We opened a shop.') + shape('Review', 'title') + shape('Confidential', 'ftr') },
    { shapes: shape('An old plan.'), isHidden: true },
    { shapes: shape('We will open another.') },
  );
  expect(passages.map(({ text, location }) => [text, location.slide])).toEqual([
    ['Review\nWe opened a shop.', 1],
    ['We will open another.', 3],
  ]);
});

test('a table keeps its cells, and takes the scale that stands below it', async () => {
  const sales = table(['Model', 'First quarter', 'Second quarter'], ['Cargo trike', '318', '466']);
  const { passages } = await read({ shapes: shape('Sales', 'title') + sales + shape('In thousands of euros') });
  expect(passages).toMatchObject([
    {
      location: { slide: 1 },
      table: {
        scale: 1000,
        header: [['Model', 'First quarter', 'Second quarter']],
        rows: [{ cells: ['Cargo trike', '318', '466'] }],
      },
    },
  ]);
});

test("the speaker's notes are read, and marked as such", async () => {
  const { passages } = await read({ shapes: shape('Next year', 'title'), notes: 'The budget is 128,000 euros.' });
  expect(passages).toMatchObject([
    { text: 'Next year\nSpeaker notes: The budget is 128,000 euros.', location: { slide: 1 } },
  ]);
});

test("a chart's figures are a table", async () => {
  const points = (...values) => values.map((value, at) => `<c:pt idx="${at}"><c:v>${value}</c:v></c:pt>`).join('');
  const chart = `<c:chartSpace><c:ser><c:tx><c:v>Margin</c:v></c:tx><c:cat><c:strRef>${points('North', 'South')}</c:strRef></c:cat>
    <c:val><c:numRef><c:formatCode>0.0%</c:formatCode>${points(0.125, 0.08)}</c:numRef></c:val></c:ser></c:chartSpace>`;
  const { passages } = await read({ shapes: frame('<c:chart r:id="chart"/>'), chart });
  expect(passages[0].text).toBe(' | Margin\nNorth | 12.5%\nSouth | 8.0%');
});

test('a slide that is only a picture is named in a warning', async () => {
  const { warnings } = await read({ shapes: `${shape('Sales rose.')}<p:pic/>` }, { shapes: '<p:pic/>' });
  expect(warnings).toEqual([expect.stringContaining('on slide 2 were not read')]);
});
