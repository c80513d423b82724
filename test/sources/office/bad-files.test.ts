import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { BrieftreeError } from '../../../src/boundary/errors.ts';
import { cause, source, texts } from '../documents.ts';
import {
  docx,
  docxEntries,
  drawing,
  email,
  odsEntries,
  pptx,
  pptxEntries,
  word,
  xlsx,
  xlsxEntries,
  zip,
} from './files.ts';

const { paragraph, run, row, cell } = word;

/** The start of an old Office file, with the name of the stream that tells which kind it is. */
const compoundFile = (stream) =>
  Buffer.concat([Buffer.from('D0CF11E0A1B11AE1', 'hex'), Buffer.from(stream, 'utf16le')]);

/** Changes a field in the header of an archive's last entry. */
function patchLastEntry(archive, offset, value) {
  archive.writeUInt32LE(value, archive.lastIndexOf('PK\x01\x02', undefined, 'latin1') + offset);
  return archive;
}

function docxEndingInBody(body) {
  const { 'word/document.xml': xml, ...others } = docxEntries(body);
  return zip({ ...others, 'word/document.xml': xml });
}

const odsRow = (rows, columns) =>
  `<table:table table:name="A"><table:table-row table:number-rows-repeated="${rows}">
    <table:table-cell table:number-columns-repeated="${columns}" office:value="1"><text:p>1</text:p></table:table-cell>
  </table:table-row></table:table>`;

test.each([
  ['memo.txt', '{\\rtf1\\ansi The budget\\par}', 'an RTF (Rich Text Format) file. Save it as DOCX or PDF.'],
  ['minutes.docx', compoundFile('WordDocument'), 'a Word 97-2003 file (DOC). Save it as DOCX or PDF.'],
  ['stock.xls', compoundFile('WordDocument Workbook'), 'an Excel 97-2003 file (XLS). Save it as XLSX.'],
  ['mail.msg', compoundFile('__substg1.0_0037001F'), 'an Outlook message (MSG)'],
  ['locked.xlsx', compoundFile('EncryptedPackage'), 'protected by a password'],
  ['locked.ods', zip(odsEntries('', '<manifest:encryption-data/>')), 'protected by a password'],
  ['locked.docx', patchLastEntry(docxEndingInBody(paragraph('A')), 8, 0x8_0001), 'protected by a password'],
  ['~$terms.docx', '\x05Clerk\0\0\0', 'the lock file that Office keeps'],
  ['all.zip', zip({ 'a.txt': 'A' }), 'a zip archive. Unpack it'],
  ['all.txt.gz', gzipSync('A'), 'a gzip archive. Unpack it'],
  ['book.xlsb', zip({ 'xl/workbook.bin': 'A' }), 'a binary Excel workbook (XLSB)'],
  ['inbox', 'From sales@example.com Mon Mar  2 23:30:00 2026\nSubject: A\n\nB', 'a mailbox (mbox)'],
  ['pictures.docx', docx(paragraph('<w:r><w:drawing/></w:r>')), 'the Word file has no text'],
  ['pictures.pptx', pptx([{ shapes: '<p:pic/>' }]), 'the PowerPoint file has no text'],
])('%s is refused by the name of its format', async (path, content, expected) => {
  expect(await cause(source(path, content))).toContain(expected);
});

const DECLARED_SIZE = 24;
const diagonal = (size) =>
  Array.from(
    { length: size },
    (_, at) =>
      `<table:table-row><table:table-cell table:number-columns-repeated="${at}"/>${'<table:table-cell office:value="1"/>'.repeat(2)}</table:table-row>`,
  ).join('');

test.each([
  ['has more than 20,000 parts', () => zip({ ...docxEntries(''), ...Array(20_000).fill('') }, { level: 0 })],
  ['unpacks to more than 256 MB', () => patchLastEntry(docxEndingInBody(paragraph('A')), DECLARED_SIZE, 2 ** 30)],
  ['is damaged', () => patchLastEntry(docxEndingInBody(paragraph('A'.repeat(100_000))), DECLARED_SIZE, 1000)],
  ['nested more than 200 deep', () => docx(`${'<w:sdt>'.repeat(300)}${'</w:sdt>'.repeat(300)}`)],
  ['more than 2,000,000 elements', () => docx('<p/>'.repeat(2_000_001))],
  ['more than 2,000,000 values', () => zip(odsEntries(odsRow(1_000_000, 16_000)))],
  ['more than 5,000,000 cells', () => zip(odsEntries(`<table:table>${diagonal(3000)}</table:table>`))],
])('a file past a limit is refused: %s', async (expected, build) => {
  expect(await cause(source('a.docx', build()))).toContain(expected);
});

test('the entities that a file declares are not expanded', async () => {
  const entries = docxEntries(paragraph('The fee is &fee; &amp; no more.'));
  entries['word/document.xml'] = `<!DOCTYPE d [<!ENTITY fee "a very long text">]>${entries['word/document.xml']}`;
  expect(await texts('a.docx', zip(entries))).toEqual(['The fee is &fee; & no more.']);
});

const NUMBERED = '<w:pStyle w:val="A"/><w:numPr><w:ilvl w:val="1"/><w:numId w:val="1"/></w:numPr>';
const NOTE = '<w:r><w:footnoteReference w:id="1"/></w:r>';
const SAMPLES = {
  'a.docx': docxEntries(
    `${paragraph(run('The fee is 40.') + NOTE, NUMBERED)}<w:tbl>${row(cell('A', '<w:gridSpan w:val="2"/>'), 'B')}${row('C', '1', cell('', '<w:vMerge/>'))}</w:tbl>`,
    {
      styles: '<w:styles><w:style w:styleId="A"><w:basedOn w:val="A"/></w:style></w:styles>',
      footnotes: `<w:footnotes><w:footnote w:id="1">${paragraph(run('Before tax.') + NOTE)}</w:footnote></w:footnotes>`,
      numbering: `<w:numbering><w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="1"><w:start w:val="3"/><w:numFmt w:val="upperLetter"/>
        <w:lvlText w:val="%1.%2"/></w:lvl></w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num></w:numbering>`,
    },
  ),
  'a.xlsx': xlsxEntries({
    Costs: {
      rows: [
        ['Title'],
        [],
        ['Item', 'Cost', null],
        ['Rent', [40, '0.0%'], [46281, 14]],
        ['Tax', { xml: '<f>B4</f><v>40</v>' }],
      ],
      merges: ['B3:C3'],
      hiddenColumn: 4,
    },
  }),
  'a.pptx': pptxEntries([
    {
      shapes:
        drawing.shape('Sales', 'title') +
        drawing.table(['Item', 'Cost'], ['Rent', '40']).replace('<a:tc>', '<a:tc gridSpan="1" rowSpan="1">'),
      notes: 'A note.',
    },
  ]),
  'a.ods': odsEntries(odsRow(2, 3)),
};
const SEEDED = { seed: 14, numRuns: 300 };

/** Returns the passages, or undefined for a refusal. Any error that the reader did not mean fails the test. */
function readOrRefuse(path, content) {
  return texts(path, content).catch((error) => {
    expect(error.cause).toBeInstanceOf(BrieftreeError);
    return undefined;
  });
}

const ODD_VALUES = [
  '',
  '0',
  '-1',
  '999999999',
  '1e999',
  'NaN',
  '__proto__',
  'constructor',
  'A1:XFD1048576',
  '../..',
  '[',
  '%9',
];

/** Replaces, removes or repeats one value or tag of some markup. */
function mutate(xml, [place, choice]) {
  const parts = [...xml.matchAll(/(?<==["'])[^"']*|(?<=>)[^<]+|<[^>]+>(?<!["']\/?>)/g)];
  const { 0: text = '', index = 0 } = parts[place % parts.length] ?? {};
  const choices = text.startsWith('<') ? ['', text + text] : ODD_VALUES;
  return xml.slice(0, index) + choices[choice % choices.length] + xml.slice(index + text.length);
}

describe.each(Object.entries(SAMPLES))('%s', (path, entries) => {
  const whole = zip(entries);
  const offset = fc.integer({ min: 4, max: whole.length - 1 });

  test('is refused, or read as it was, when it is cut short or a byte is changed', async () => {
    const expected = await texts(path, whole);
    await fc.assert(
      fc.asyncProperty(offset, fc.option(fc.integer({ min: 1, max: 255 })), async (at, bits) => {
        const bytes = bits ? whole.map((byte, index) => (index === at ? byte ^ bits : byte)) : whole.subarray(0, at);
        expect((await readOrRefuse(path, bytes)) ?? expected).toEqual(expected);
      }),
      SEEDED,
    );
  });

  test('is read or refused, whatever its markup holds', async () => {
    const change = fc.tuple(fc.constantFrom(...Object.keys(entries)), fc.tuple(fc.nat(), fc.nat()));
    await fc.assert(
      fc.asyncProperty(fc.array(change, { minLength: 1, maxLength: 4 }), async (changes) => {
        const changed = { ...entries };
        for (const [name, where] of changes) changed[name] = mutate(changed[name], where);
        await readOrRefuse(path, zip(changed, { level: 0 }));
      }),
      SEEDED,
    );
  });
});

test('an email is read or refused, whichever stretch of it is lost', async () => {
  const whole = email('The fee is 40.', { 'a.xlsx': xlsx({ Costs: [['Rent', 40]] }), 'b.eml': email('Yes.') });
  await fc.assert(
    fc.asyncProperty(fc.nat(whole.length), fc.nat(200), async (start, length) => {
      await readOrRefuse('a.eml', whole.slice(0, start) + whole.slice(start + length));
    }),
    SEEDED,
  );
});
