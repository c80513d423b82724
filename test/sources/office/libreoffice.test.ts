// These files are saved by LibreOffice, so their markup is a real program's and not that of our own builders.
import { expect, test } from 'vitest';
import { locateOffset } from '../../../src/boundary/passage.ts';
import { convert } from '../../support/libreoffice.ts';
import { cause, source } from '../documents.ts';

const OASIS = [
  'office',
  'text',
  'table',
  'style',
  'presentation',
  'draw:drawing',
  'number:datastyle',
  'svg:svg-compatible',
];
const NAMESPACES = OASIS.map((entry) => entry.split(':'))
  .map(([prefix, name = prefix]) => `xmlns:${prefix}="urn:oasis:names:tc:opendocument:xmlns:${name}:1.0"`)
  .join(' ');

function flatDocument(kind, styles, body) {
  return `<?xml version="1.0"?><office:document ${NAMESPACES} xmlns:of="urn:oasis:names:tc:opendocument:xmlns:of:1.2"
    xmlns:dc="http://purl.org/dc/elements/1.1/" office:version="1.3" office:mimetype="application/vnd.oasis.opendocument.${kind}">
    <office:automatic-styles>${styles}</office:automatic-styles>
    <office:body><office:${kind}>${body}</office:${kind}></office:body></office:document>`;
}

const p = (text) => `<text:p>${text}</text:p>`;
const cell = (text, attributes = '') => `<table:table-cell ${attributes}>${p(text)}</table:table-cell>`;
const COVERED = '<table:covered-table-cell/>';
const row = (...cells) =>
  `<table:table-row>${cells.map((one) => (one[0] === '<' ? one : cell(one))).join('')}</table:table-row>`;
const table = (attributes, ...rows) =>
  `<table:table ${attributes}>${'<table:table-column/>'.repeat(3)}${rows.join('')}</table:table>`;
const box = (content, attributes = '') =>
  `<draw:frame svg:width="9cm" svg:height="2cm" ${attributes}><draw:text-box>${p(content)}</draw:text-box></draw:frame>`;
const CHANGE = '<office:change-info><dc:date>2026-01-01T00:00:00</dc:date></office:change-info>';

const CONTRACT = flatDocument(
  'text',
  `<text:list-style style:name="Clauses">
    <text:list-level-style-number text:level="1" style:num-format="1" style:num-suffix="." text:start-value="12"/>
    <text:list-level-style-number text:level="2" style:num-format="1" text:display-levels="2"/></text:list-style>`,
  `<text:tracked-changes><text:changed-region text:id="old"><text:deletion>${CHANGE}${p('30')}</text:deletion></text:changed-region>
    <text:changed-region text:id="new"><text:insertion>${CHANGE}</text:insertion></text:changed-region></text:tracked-changes>
  <text:h text:outline-level="1">Terms</text:h>
  <text:list text:style-name="Clauses"><text:list-item>${p('Payment')}<text:list>
    <text:list-item>${p('It is due in <text:change text:change-id="old"/><text:change-start text:change-id="new"/>45<text:change-end text:change-id="new"/> days.')}</text:list-item>
    <text:list-item>${p(`The fee is €340<text:note text:note-class="footnote"><text:note-body>${p('Before tax.')}</text:note-body></text:note>.`)}</text:list-item>
  </text:list></text:list-item></text:list>
  ${p(`It renews.${box('The backlog is 6,420 metres.', 'text:anchor-type="char"')}`)}
  ${table('', row('Service', cell('Price in euros', 'table:number-columns-spanned="2"'), COVERED), row('', 'Mainland', 'Islands'), row('Air', '11.35', '27.60'))}`,
);

const figure = (style, value) => `<table:table-cell table:style-name="${style}" ${value}/>`;
const float = (value) => `office:value-type="float" office:value="${value}"`;
const cellStyle = (name) =>
  `<style:style style:name="${name}" style:family="table-cell" style:data-style-name="${name}Format"/>`;

const WORKBOOK = flatDocument(
  'spreadsheet',
  `<number:number-style style:name="moneyFormat"><number:text>$</number:text>
    <number:number number:decimal-places="2" number:min-decimal-places="2" number:min-integer-digits="1" number:grouping="true"/></number:number-style>
  <number:date-style style:name="dayFormat"><number:day/><number:text> </number:text><number:month number:textual="true"/>
    <number:text> </number:text><number:year number:style="long"/></number:date-style>
  ${cellStyle('money')}${cellStyle('day')}
  <style:style style:name="hidden" style:family="table"><style:table-properties table:display="false"/></style:style>`,
  table(
    'table:name="Orders"',
    row(cell('Orders to date', 'table:number-columns-spanned="3"'), COVERED, COVERED),
    row('Product', 'Price', 'Due'),
    row(
      'Lamp',
      figure('money', float(1249.5)),
      figure('day', 'office:value-type="date" office:date-value="2026-09-16"'),
    ),
    row('Desk', figure('money', float(300))),
    row('Total', figure('money', 'table:formula="of:=SUM([.B3:.B4])"')),
  ) + table('table:name="Old" table:style-name="hidden"', row('Lamp', '689')),
);

const DECK = flatDocument(
  'presentation',
  '',
  `<draw:page>${box('We opened a shop.')}</draw:page>
  <draw:page><draw:frame svg:width="20cm" svg:height="5cm">${table('', row('Model', 'Spring', 'Summer'), row('Trike', '318', '466'))}</draw:frame>
    <presentation:notes>${box('The budget is 128,000 euros.', 'presentation:class="notes"')}</presentation:notes></draw:page>`,
);

async function saveAndRead(name, content, format) {
  return source(`a.${format}`, await convert(name, content, format));
}

test('a Word file has its numbers, accepted changes, notes, text boxes and merged cells', async () => {
  const { passages } = await saveAndRead('a.fodt', CONTRACT, 'docx');
  expect(passages[0].text.split('\n')).toEqual([
    'Terms',
    '12. Payment',
    '12.1 It is due in 45 days.',
    '12.2 The fee is €340^1.',
    '^1 Before tax.',
    'It renews.',
    'The backlog is 6,420 metres.',
  ]);
  expect(passages[1].table.header.map((names) => names.at(-1))).toEqual(['Price in euros', 'Islands']);
  expect(passages[1].location).toEqual({ section: 'Terms' });
});

test.each(['xlsx', 'ods'])('a workbook in %s has its visible values as displayed', async (format) => {
  const { passages } = await saveAndRead('a.fods', WORKBOOK, format);
  const [orders] = passages;
  expect(passages).toHaveLength(1);
  expect(orders.table.rows.map(({ cells }) => cells.join(' ').trim())).toEqual([
    'Lamp $1,249.50 16 Sep 2026',
    'Desk $300.00',
    'Total $1,549.50',
  ]);
  expect(locateOffset(orders, orders.text.indexOf('$1,549.50'))).toEqual({ sheet: 'Orders', range: 'B5' });
});

test('a deck has its text, tables and notes', async () => {
  const { passages } = await saveAndRead('a.fodp', DECK, 'pptx');
  expect(passages.map(({ location, text }) => [location.slide, text])).toEqual([
    [1, 'We opened a shop.'],
    [2, 'Model | Spring | Summer\nTrike | 318 | 466'],
    [2, 'Speaker notes: The budget is 128,000 euros.'],
  ]);
});

test.each([
  ['doc', 'a.fodt', CONTRACT, 'Word 97-2003'],
  ['odt', 'a.fodt', CONTRACT, 'OpenDocument text'],
  ['xls', 'a.fods', WORKBOOK, 'Excel 97-2003'],
  ['ppt', 'a.fodp', DECK, 'PowerPoint 97-2003'],
])('a file in %s is known by its content, and refused by name', async (format, name, content, expected) => {
  expect(await cause(source('download', await convert(name, content, format)))).toContain(expected);
});
