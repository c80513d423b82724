import { expect, it } from 'vitest';
import { listHeaderRows, locateCell, locateOffset } from '../../src/boundary/passage.ts';
import { restorePassages } from '../../src/sources/format-1.ts';
import { splitIntoPassages } from '../../src/sources/passages.ts';
import { source } from './documents.ts';

const BRANCHES = Array.from({ length: 120 }, (_, i) => `<tr><td>Branch ${i}<td>1,${100 + i}<td>(${i + 1})`).join('');
const REPORT = `<h1>Results</h1><p>Sales rose.<h2>By branch</h2><p>(in thousands of euros)
<table><tr><td><td colspan=2>Year ended June 30,<tr><td><td>2025<td>2024<tr><td>North:<td><td>${BRANCHES}</table>`;

it('keeps every part of a long table as cells, under its stacked header, section, scale and currency', async () => {
  const tables = (await source('report.html', REPORT)).passages.filter(({ table }) => table);
  expect(tables.length).toBeGreaterThan(1);
  for (const { text, table, location } of tables) {
    expect(location).toEqual({ section: 'By branch' });
    expect(table).toMatchObject({
      scale: 1000,
      currency: 'EUR',
      header: [
        ['', 'Year ended June 30,', 'Year ended June 30,'],
        ['', '2025', '2024'],
      ],
    });
    expect(table.rows.at(-1).section).toBe('North:');
    for (const row of [...listHeaderRows(table), ...table.rows]) {
      expect(row.cells.map((_, i) => locateCell(row, i)).map(({ start, end }) => text.slice(start, end))).toEqual(
        row.cells,
      );
    }
  }
});

it('rebuilds the same cells for passages that were stored with their text alone', async () => {
  const read = await source('report.html', REPORT);
  const stored = { ...read, passages: read.passages.map(({ id, text, labels }) => ({ id, text, labels })) };
  expect(restorePassages(stored).passages.map(({ table }) => table)).toEqual(read.passages.map(({ table }) => table));
  expect(restorePassages(read)).toBe(read);
});

it('gives each part of a passage the section that it stands in', async () => {
  const [passage] = (await source('terms.md', '# Fees\nThe fee is $40.\n# Notice\nNotice is 30 days.')).passages;
  expect(['$40', '30 days'].map((words) => locateOffset(passage, passage.text.indexOf(words)).section)).toEqual([
    'Fees',
    'Notice',
  ]);
});

it('never puts two pages in one passage, and carries a heading over pages but not over slides', () => {
  const blocks = (key) => [
    { kind: 'paragraph', text: 'Fees', level: 1, location: { [key]: 1 } },
    { kind: 'paragraph', text: 'The fee is $40.', location: { [key]: 2 } },
  ];
  const locate = (key) => splitIntoPassages(blocks(key), '').map(({ location }) => location);
  expect(locate('page')).toEqual([
    { page: 1, section: 'Fees' },
    { page: 2, section: 'Fees' },
  ]);
  expect(locate('slide')).toEqual([{ slide: 1, section: 'Fees' }, { slide: 2 }]);
});

it("locates a spreadsheet's figure by its cell", () => {
  const rows = [
    ['Rent', '40'],
    ['Power', '7'],
  ];
  const table = {
    kind: 'table',
    caption: [],
    header: [['Cost', '2025']],
    rows,
    letters: ['B', 'D'],
    origins: [{ number: 4 }, { number: 6 }],
  };
  const [passage] = splitIntoPassages([{ ...table, location: { sheet: 'Costs' } }], '');
  expect(passage.location).toEqual({ sheet: 'Costs', range: 'B4:D6' });
  expect(locateOffset(passage, passage.text.indexOf('7'))).toEqual({ sheet: 'Costs', range: 'D6' });
});
