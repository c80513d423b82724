import { expect, test } from 'vitest';
import { docx, word, xlsx } from '../sources/office/files.ts';
import { outline, prepareFile, refusal } from './jobs.ts';

const withFile = (content, more = '') =>
  prepareFile(`scope: { from: items.xlsx, item: country, groupBy: [region]${more} }`, { 'items.xlsx': content });

const ROWS = [
  ['Watchlist'],
  [],
  [null, 'Region', 'Country'],
  [null, 'asia', 'Nepal'],
  [null, null, [7, '000']],
  [null, 'europe', 'Norway'],
  [null, 'europe', 'Malta'],
];
const LIST = { rows: ROWS, merges: ['B4:B5'], hiddenRows: [7] };

test('a scope comes from the sheet that has its column, as that sheet is displayed', async () => {
  const { setup, warnings } = await withFile(xlsx({ Notes: [['Updated in May.']], List: LIST }));
  expect(outline(setup.tree)).toEqual([
    ['asia', ['Nepal', '007']],
    ['europe', ['Norway']],
  ]);
  expect(warnings).toContainEqual(expect.stringContaining('items.xlsx: The sheet "List" has hidden rows'));
});

test('where several sheets have the column, the job names one', async () => {
  const Old = [
    ['country', 'region'],
    ['Peru', 'america'],
  ];
  const file = xlsx({ List: LIST, Old });
  expect(await refusal(withFile(file))).toContain('on several sheets: "List", "Old". Name one with "sheet".');
  expect(await refusal(withFile(file, ', sheet: Lst'))).toContain('has no visible sheet "Lst". Did you mean "List"?');
  expect(outline((await withFile(file, ', sheet: old')).setup.tree)).toEqual([['america', ['Peru']]]);
});

test.each([
  [xlsx({ List: ROWS }), 'items.xlsx:5: The "region" cell is blank'],
  [xlsx({ List: ROWS }).subarray(0, 300), 'items.xlsx: the Excel file is damaged or cut short'],
  [docx(word.paragraph('Peru')), 'it is not a spreadsheet'],
])('a file that gives no scope names the cause: %#', async (content, message) => {
  expect(await refusal(withFile(content))).toContain(message);
});
