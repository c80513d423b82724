import { expect, test } from 'vitest';
import { locateOffset } from '../../../src/boundary/passage.ts';
import { source, texts } from '../documents.ts';
import { docx, word } from './files.ts';

const { run, paragraph, cell, row } = word;

async function lines(body, parts = {}) {
  return (await texts('a.docx', docx(body, parts))).join('\n').split('\n');
}

test('a heading names the section, whatever the language of its style', async () => {
  const styles = `<w:styles><w:style w:styleId="berschrift1"><w:name w:val="heading 1"/></w:style>
    <w:style w:styleId="Clause"><w:basedOn w:val="berschrift1"/></w:style></w:styles>`;
  const body = [
    paragraph('Fees', '<w:pStyle w:val="berschrift1"/>'),
    paragraph('The fee is $40.'),
    paragraph('Notice', '<w:pStyle w:val="Clause"/>'),
    paragraph('Notice is 30 days.'),
    paragraph(run('Law', '<w:b/>')),
    paragraph('English law applies.'),
  ];
  const [passage] = (await source('a.docx', docx(body.join(''), { styles }))).passages;
  const sections = ['$40', '30 days', 'English'].map((words) => locateOffset(passage, passage.text.indexOf(words)));
  expect(sections).toEqual([{ section: 'Fees' }, { section: 'Notice' }, { section: 'Law' }]);
});

test('tracked changes are read as accepted', async () => {
  const struck = '<w:del><w:r><w:delText>30 days</w:delText></w:r></w:del>';
  const body = [
    paragraph(`${run('Payment is due within ')}${struck}<w:ins>${run('45 days')}</w:ins>${run('.')}`),
    paragraph(`<w:moveFrom>${run('Interest is 4%.')}</w:moveFrom>`),
    paragraph('The deposit is ', '<w:rPr><w:del/></w:rPr>'),
    paragraph(`${run('refunded. ')}<w:moveTo>${run('Interest is 4%.')}</w:moveTo>`),
    `<w:tbl>${row('Item', 'Price')}${row('Desk', '120')}<w:tr><w:trPr><w:del/></w:trPr>${cell('Lamp')}${cell('35')}</w:tr></w:tbl>`,
  ];
  expect(await lines(body.join(''))).toEqual([
    'Payment is due within 45 days.',
    'The deposit is refunded. Interest is 4%.',
    'Item | Price',
    'Desk | 120',
  ]);
});

test("a footnote follows its paragraph, and its mark is no digit of the figure's", async () => {
  const footnotes = `<w:footnotes><w:footnote w:id="5">${paragraph('This leaves out 57 agency nurses.')}</w:footnote></w:footnotes>`;
  const body = paragraph(`${run('The count was 340')}<w:r><w:footnoteReference w:id="5"/></w:r>${run('.')}`);
  expect(await lines(body + paragraph('It will rise.'), { footnotes })).toEqual([
    'The count was 340^1.',
    '^1 This leaves out 57 agency nurses.',
    'It will rise.',
  ]);
});

test('cells that are merged across and down keep each figure under its header', async () => {
  const [starts, continues] = ['<w:vMerge w:val="restart"/>', '<w:vMerge/>'];
  const table = [
    row(cell('Kind', starts), cell('Service', starts), cell('Price in euros', '<w:gridSpan w:val="2"/>')),
    row(cell('', continues), cell('', continues), 'Mainland', 'Islands'),
    row(cell('Parcel', starts), 'Road', '6.10', '14.80'),
    row(cell('', continues), 'Air freight', '11.35', '27.60'),
  ];
  const [passage] = (await source('a.docx', docx(`<w:tbl>${table.join('')}</w:tbl>`))).passages;
  expect(passage.table.header.map((names) => names.at(-1))).toEqual(['Price in euros', 'Islands']);
  expect(passage.table.rows.at(-1).cells).toEqual(['Parcel', 'Air freight', '11.35', '27.60']);
});

test('automatic clause numbers are as printed', async () => {
  const level = (depth, start, format, pattern) =>
    `<w:lvl w:ilvl="${depth}"><w:start w:val="${start}"/><w:numFmt w:val="${format}"/><w:lvlText w:val="${pattern}"/></w:lvl>`;
  const numbering = `<w:numbering><w:abstractNum w:abstractNumId="0">
    ${level(0, 12, 'decimal', '%1.')}${level(1, 1, 'decimal', '%1.%2')}${level(2, 1, 'lowerRoman', '(%3)')}</w:abstractNum>
    <w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>
    <w:num w:numId="2"><w:abstractNumId w:val="0"/><w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride></w:num>
    </w:numbering>`;
  const clause = (depth, list = 1) =>
    paragraph('Text', `<w:numPr><w:ilvl w:val="${depth}"/><w:numId w:val="${list}"/></w:numPr>`);
  const body = [0, 1, 1, 2, 2, 1, 0, 1].map((depth) => clause(depth)).join('') + clause(0, 2);
  const numbers = (await lines(body, { numbering })).map((line) => line.split(' ')[0]);
  expect(numbers).toEqual(['12.', '12.1', '12.2', '(i)', '(ii)', '12.3', '13.', '13.1', '1.']);
});

test('a text box, which is stored in two forms, is read once', async () => {
  const box = `<w:txbxContent>${paragraph('The backlog is 6,420 metres.')}</w:txbxContent>`;
  const forms = `<mc:Choice><w:drawing>${box}</w:drawing></mc:Choice><mc:Fallback><w:pict>${box}</w:pict></mc:Fallback>`;
  const body = paragraph(
    `${run('Orders ')}<w:r><mc:AlternateContent>${forms}</mc:AlternateContent></w:r>${run('rose.')}`,
  );
  expect(await lines(body)).toEqual(['Orders rose.', 'The backlog is 6,420 metres.']);
});

test('a field gives its result and not its code, and hidden text is left out', async () => {
  const mark = (type) => `<w:r><w:fldChar w:fldCharType="${type}"/></w:r>`;
  const code = '<w:r><w:instrText>REF _Ref17 \\r</w:instrText></w:r>';
  const field = `${mark('begin')}${code}${mark('separate')}${run('4.2')}${mark('end')}`;
  expect(await lines(paragraph(`${run('See clause ')}${field}${run(' (draft)', '<w:vanish/>')}`))).toEqual([
    'See clause 4.2',
  ]);
});

test("the pages' header is read once, and their numbers not at all", async () => {
  const header = `<w:hdr>${paragraph('Contract 2291')}</w:hdr>`;
  const parts = { header1: header, header2: header, footer1: `<w:ftr>${paragraph('Page 2 of 9')}</w:ftr>` };
  expect(await lines(paragraph('It renews.'), parts)).toEqual(['It renews.', 'Page header: Contract 2291']);
});

test('an embedded object costs a warning', async () => {
  const { warnings } = await source('a.docx', docx(paragraph(`${run('The budget:')}<w:r><w:object/></w:r>`)));
  expect(warnings).toEqual([expect.stringContaining('An embedded object, such as a spreadsheet, was not read')]);
});
