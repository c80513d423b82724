import { expect, test } from 'vitest';
import { locateOffset } from '../../../src/boundary/passage.ts';
import { cause, source, texts } from '../documents.ts';
import { odsEntries, xlsx, zip } from './files.ts';

const read = (sheets, settings?) => source('a.xlsx', xlsx(sheets, settings));
const sum = (stored) => ({ xml: `<f>SUM(B2:B3)</f>${stored}` });

async function display(cell, settings?) {
  const Sheet1 = [
    ['Name', 'Count', 'Shown'],
    ['First', 1, cell],
  ];
  return (await read({ Sheet1 }, settings)).passages[0].table.rows[0].cells[2];
}

test.each([
  [[15306, 3], '15,306'],
  [[1249.5, '"$"#,##0.00'], '$1,249.50'],
  [[0.0741, '0.0%'], '7.4%'],
  [[-160, '#,##0_);(#,##0)'], '(160)'],
  [[4200, '#,##0.00\\ [$€-407]'], '4,200.00 €'],
  [[4200, '[$EUR-de-DE] #,##0'], 'EUR 4,200'],
  [[412_500_000, '0.0,,"m"'], '412.5m'],
  [[46281, 14], '2026-09-16'],
  [[46281, 'd mmmm yyyy'], '16 September 2026'],
  [0.1 + 0.2, '0.3'],
  [123_456_789_012_345, '123456789012345'],
  [{ type: 'b', xml: '<v>1</v>' }, 'TRUE'],
  [{ type: 'e', xml: '<v>#DIV/0!</v>' }, '#DIV/0!'],
  [sum('<v>513</v>'), '513'],
])('the cell %j is read as it is displayed', async (cell, shown) => {
  expect(await display(cell)).toBe(shown);
});

test('a workbook may count its dates from 1904', async () => {
  expect(await display([44819, 14], '<workbookPr date1904="1"/>')).toBe('2026-09-16');
});

test('a figure far below a merged header keeps that header, its sheet and its cell', async () => {
  const rows = [
    ['Seedlings by bed'],
    [],
    ['Bed', 'Glasshouse', null, 'Open field', null],
    [null, 'Sown', 'Survived', 'Sown', 'Survived'],
    ...Array.from({ length: 200 }, (_, index) => [`Bed ${index}`, 100, 90, 80, 70]),
    ['Tansy lower', 725, 697, 623, 341],
  ];
  const { passages } = await read({
    Notes: [['Counted in May.']],
    Beds: { rows, merges: ['A3:A4', 'B3:C3', 'D3:E3'] },
  });
  const last = passages.at(-1);
  expect(passages[0].location).toEqual({ sheet: 'Notes', range: 'A1' });
  expect(last.table.caption).toContain('Seedlings by bed');
  expect(last.table.header.map((names) => names.at(-1))).toEqual(['Open field', 'Survived']);
  expect(locateOffset(last, last.text.indexOf('341'))).toEqual({ sheet: 'Beds', range: 'E205' });
});

test('tables above and beside each other are told apart, and share the scale at the top', async () => {
  const Sheet1 = [
    ['In thousands of euros'],
    ['Region', '2025', null, 'Product', '2025'],
    ['North', 410, null, 'Tiles', 300],
    ['South', 220, null, 'Slate', 330],
    [],
    ['Cost', 'Budget'],
    ['Rent', 75],
  ];
  const tables = (await read({ Sheet1 })).passages.map(({ table }) => [table.header[0][0], table.scale]);
  expect(tables).toEqual([
    ['Region', 1000],
    ['Product', 1000],
    ['Cost', 1000],
  ]);
});

test('what is hidden is not read, and hidden rows and columns are named', async () => {
  const rows = [
    ['Service', 'Old fee', 'Fee'],
    ['Boiler inspection', 689, 847],
    ['Withdrawn', 10, 20],
  ];
  const { passages, warnings } = await read({
    Old: { rows, state: 'hidden' },
    Older: { rows, state: 'veryHidden' },
    Quote: { rows, hiddenRows: [3], hiddenColumn: 2 },
  });
  expect(passages.map(({ text }) => text)).toEqual(['Quote\nService | Fee\nBoiler inspection | 847']);
  expect(warnings).toEqual([
    expect.stringContaining('"Quote" has hidden rows, which were not read: 3.'),
    expect.stringContaining('"Quote" has hidden columns, which were not read: B.'),
  ]);
});

test.each([
  ['no result', '', ''],
  ['a false zero', '<v>0</v>', '<calcPr fullCalcOnLoad="1"/>'],
])('a formula that was saved with %s is named, and gives no figure', async (_name, stored, settings) => {
  const Sheet1 = [
    ['Team', 'Staff'],
    ['Day', 308],
    ['Night', 205],
    ['All', sum(stored)],
  ];
  const { passages, warnings } = await read({ Sheet1 }, settings);
  expect(passages[0].text).not.toMatch(/All.*\d/);
  expect(warnings).toEqual([expect.stringContaining('formulas with no stored result: B4.')]);
});

test('a workbook that shows nothing is refused', async () => {
  expect(await cause(read({ Sheet1: [], Old: { rows: [['x']], state: 'hidden' } }))).toContain(
    'visible sheets are empty',
  );
});

test('the million empty rows that end an OpenDocument sheet cost nothing', async () => {
  const cell = (text, times = 1) =>
    `<table:table-cell table:number-columns-repeated="${times}"><text:p>${text}</text:p></table:table-cell>`;
  const row = (cells, times = 1) => `<table:table-row table:number-rows-repeated="${times}">${cells}</table:table-row>`;
  const rows = row(cell('Item') + cell('May') + cell('June')) + row(cell('Rent') + cell('£40', 2));
  const file = zip(
    odsEntries(`<table:table table:name="Costs">${rows}${row(cell('', 16_384), 1_048_574)}</table:table>`),
  );
  expect(await texts('a.ods', file)).toEqual(['Costs\nItem | May | June\nRent | £40 | £40']);
});
