import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { strFromU8, unzipSync } from 'fflate';
import { readXlsx, writeXlsx } from 'hucre/xlsx';
import Papa from 'papaparse';
import { expect, test } from 'vitest';
import { confirm, correct, exportRun, run } from '../../src/index.ts';
import { scriptedModel } from '../../src/testing.ts';
import { source } from '../sources/documents.ts';
import { cli } from '../support/cli.ts';
import { except } from '../support/diligent.ts';
import { folder } from '../support/folder.ts';
import { customJob, isolated } from '../support/jobs.ts';
import { convert } from '../support/libreoffice.ts';
import { answerWith, runRetailers } from './retailers.ts';

const exportAs = (format: 'xlsx' | 'docx', options) => exportRun(undefined, { ...options, format });
const readPart = (file, name) => strFromU8(unzipSync(file)[name]);
const parseCsv = (text) => Papa.parse<string[]>(String(text).trim()).data;

/** The first sheet as LibreOffice shows it. */
async function display(workbook) {
  return parseCsv(await convert('a.xlsx', workbook, 'csv:Text - txt - csv (StarCalc):44,34,76'));
}

async function readSheets(workbook) {
  return (await readXlsx(workbook)).sheets;
}

/** Runs a job with one item, whose worker makes the given claims about `text`. */
async function runOne({ item = 'Alder', questions, text, claims }) {
  const options = isolated();
  const model = scriptedModel((call) =>
    call.brief.boundaryId === 'root'
      ? { returns: { paragraphs: [[{ text: 'Done.', cites: [] }]], unresolved: [] } }
      : answerWith(call, claims),
  );
  const job = {
    name: 'one',
    task: 'Read.',
    scope: [item],
    questions,
    sources: ['a.txt'],
    baseDir: folder({ 'a.txt': text }),
  };
  return { options, cells: (await run({ ...job, model }, options)).cells };
}

test('LibreOffice shows each answer with its units and its status', async () => {
  const [header, ...rows] = await display(await exportAs('xlsx', await runRetailers()));
  expect(header.slice(0, 7)).toEqual([
    'Item',
    'Revenue',
    'Net income',
    'Net margin',
    'Growth',
    'Lease expires',
    'Renews',
  ]);
  expect(rows.map((row) => [...row.slice(0, 7), row.at(-1)].join(' | '))).toEqual([
    'Alder | $412.5 million | $33.00 million | 8.0% | 10.0% | 31 Mar 2029 | Yes | 1 missing',
    'Birch | €1,280.4 million | -€64.02 million | -5.0% | missing | Jun 2031 | No | 2 missing',
    'Cedar | $96.0 million | $4.80 million | 5.0% (review) | 3.5% | missing | missing | 1 to review, 4 missing',
    'Dogwood | $58.2 million or $61.7 million (review) | $2.90 million | missing | missing | missing | missing | 1 to review, 6 missing',
    'Elm | failed | failed | missing | failed | failed | failed | 1 missing, 7 failed',
  ]);
});

test('figures and dates are real values, and each cell leads to its evidence', async () => {
  const [answers, evidence] = await readSheets(await exportAs('xlsx', await runRetailers()));
  expect(answers.rows[1].slice(1, 6)).toEqual([412_500_000, 33_000_000, 0.08, 0.1, new Date('2029-03-31')]);
  const follow = (row, column) => {
    const number = /^Evidence!A(\d+)$/.exec(answers.cells?.get(`${row},${column}`)?.hyperlink?.location ?? '')?.[1];
    return evidence.rows[Number(number) - 1];
  };
  for (const [row, [item]] of [...answers.rows.entries()].slice(1)) {
    for (const [column, heading] of [...answers.rows[0].entries()].slice(1, -1)) {
      if (heading === 'Evidence') continue;
      const linked = follow(row, answers.rows[0][column + 1] === 'Evidence' ? column + 1 : column);
      expect(linked.slice(0, 2)).toEqual([item, expect.stringContaining(String(heading))]);
    }
  }
  expect(follow(1, 2).slice(5, 8)).toEqual(['“Net income was $33.0 million in 2025.”', 'Alder.pdf', 'p. 2']);
  expect(follow(2, 2)[5]).toBe('“(64,020)” (in thousands) in row “Net income”, column “2025”');
  expect(follow(5, 1)[8]).toContain('it is an RTF');
});

test('a correction is marked, the formula and the summary follow it, and the earlier answer stays readable', async () => {
  const options = await runRetailers();
  await correct('Alder', 'revenue', '330 million', { ...options, note: 'Restated' });
  await confirm('Birch', 'growth', options);
  const workbook = await exportAs('xlsx', options);
  const [, alder, birch] = await display(workbook);
  expect(alder.slice(1, 4)).toEqual(['$330.0 million (corrected)', '$33.00 million', '10.0%']);
  expect(birch[4]).toBe('None (confirmed)');
  const [, evidence, summary] = await readSheets(workbook);
  expect(evidence.rows.slice(1, 3).map((row) => [row[2], row[3], row[8]])).toEqual([
    ['Corrected', 330_000_000, expect.stringMatching(/^Corrected from \$412.5 million on .*\. Restated\.$/)],
    ['Replaced', 412_500_000, ''],
  ]);
  const notice = 'Corrected since: Alder, Net margin is now 10%.';
  expect(summary.rows.flat().join()).toContain(notice);
  const { passages } = await source('a.docx', await exportAs('docx', options));
  const brief = passages.map(({ text }) => text).join('\n');
  expect(brief).toContain(`net margin of 8%.^2 ${notice}`);
  expect(brief).toContain('Alder | $330 million (corrected) | $33 million | 10%');
});

const FORMULAS = {
  margin: { formula: 'profit / sales * 100', type: 'percent' },
  ratio: { formula: 'profit / sales', type: 'percent' },
  cost: { formula: 'sales - profit', type: 'money' },
  tax: { formula: 'profit * rate / 100', type: 'money' },
  levy: { formula: 'profit * (1 - rate)', type: 'money' },
  gap: { formula: 'margin - rate', type: 'percent' },
  compound: { formula: '((sales / cost) ^ (1 / 2) - 1) * 100', type: 'percent' },
  mixed: { formula: 'avg(rate, 10) - -(2 ^ 2) / (sales / profit) - max(1, abs(gap))', type: 'number' },
};

function runFormulas(sales) {
  const facts = { sales: `Sales were $${sales}.`, profit: 'Profit was $50.', rate: 'The rate was 20%.' };
  const asked = Object.entries(facts).map(([id]) => [
    id,
    { ask: `What was the ${id}?`, type: id === 'rate' ? 'percent' : 'money' },
  ]);
  return runOne({
    questions: { ...Object.fromEntries(asked), ...FORMULAS },
    text: Object.values(facts).join('\n\n'),
    claims: Object.entries(facts).map(([question, quote]) => ({ question, quote, statement: quote })),
  });
}

test('when an input is changed, LibreOffice calculates what a run would have', async () => {
  const [answers] = await readSheets(await exportAs('xlsx', (await runFormulas(400)).options));
  const formulas = Object.keys(FORMULAS).map((_, index) => answers.cells?.get(`1,${index + 4}`)?.formula);
  expect(formulas[0]).toBe('IF(COUNT(C2,B2)=2,C2/B2,"missing")');
  const cells = new Map(formulas.map((formula, index) => [`1,${index + 4}`, { formula }]));
  const rows = [[], ['Alder', 125, ...answers.rows[1].slice(2, 4)]];
  const changed = await writeXlsx({ sheets: [{ name: 'Answers', rows, cells }] });
  const [calculated] = await readSheets(await convert('a.xlsx', changed, 'xlsx'));
  const expected = (await runFormulas(125)).cells.map(({ value, unit }) => Number(value) / (unit === '%' ? 100 : 1));
  expect(expected).not.toContain(0);
  expect(calculated.rows[1].slice(1)).toEqual(expected.map((value) => expect.closeTo(value, 9)));
});

test.each([
  ['units that differ', 'number', ['The first weighs 2 kg.', 'The second weighs 500 g.'], 2.5],
  ['two currencies', 'money', ['The first costs $20.', 'The second costs €5.'], 'missing'],
])(
  "a formula over %s is written as the run's result, which a spreadsheet would get wrong",
  async (_name, type, facts, sum) => {
    const { options } = await runOne({
      questions: {
        first: { ask: 'The first?', type },
        second: { ask: 'The second?', type },
        sum: { formula: 'first + second', type },
      },
      text: facts.join('\n\n'),
      claims: facts.map((quote, index) => ({ question: index ? 'second' : 'first', quote, statement: quote })),
    });
    const [answers] = await readSheets(await exportAs('xlsx', options));
    expect([answers.rows[1][3], answers.cells?.get('1,3')?.formula]).toEqual([sum, undefined]);
  },
);

test('text from users, models and sources stays text', async () => {
  const answers = ['=SUM(B1:B9)', '#N/A', '<b>A & B</b> \uFFFF', '@once'];
  const { options } = await runOne({
    item: '=TODAY()',
    questions: Object.fromEntries(
      answers.map((_, i) => [`q${i}`, { ask: 'What is the code?', type: 'text', label: `+label${i}` }]),
    ),
    text: `The codes are ${answers.join(' and ')} today.`,
    claims: answers.map((value, i) => ({
      question: `q${i}`,
      quote: 'The codes are',
      value,
      statement: 'It has a code.',
    })),
  });
  const workbook = await exportAs('xlsx', options);
  const shown = answers.map((text) => text.replace('\uFFFF', '\uFFFD'));
  expect((await display(workbook))[1].slice(0, 5)).toEqual(['=TODAY()', ...shown]);
  for (const sheet of [1, 2, 3]) expect(readPart(workbook, `xl/worksheets/sheet${sheet}.xml`)).not.toMatch(/<f>|t="e"/);
  expect(String(await convert('a.docx', await exportAs('docx', options), 'txt:Text (encoded):UTF8'))).toContain(
    shown[2],
  );
  const [header, row] = parseCsv(await exportRun(undefined, { ...options, wide: true }));
  expect([header[1], row[0], row[1]]).toEqual(["'+label0", "'=TODAY()", "'=SUM(B1:B9)"]);
});

test('LibreOffice opens the Word brief with its table, real footnotes and links to the evidence', async () => {
  const brief = await exportAs('docx', await runRetailers());
  const opened = String(await convert('a.docx', brief, 'fodt'));
  const toText = (xml) =>
    xml
      .replace(/<[^>]+>/g, '')
      .replace(/\s+/g, ' ')
      .trim();
  const notes = [...opened.matchAll(/<text:note-body>(.*?)<\/text:note-body>/gs)].map(([, body]) => toText(body));
  expect(notes).toHaveLength(3);
  expect(notes[1]).toContain(
    'Alder: $33 million ÷ $412.5 million × 100 = 8%. “Net income was $33.0 million in 2025.” Alder.pdf, p. 2.',
  );
  const rows = [...opened.matchAll(/<table:table-row.*?<\/table:table-row>/gs)].map(([row]) => toText(row));
  expect(rows).toContainEqual(expect.stringContaining('Cedar $96 million $4.8 million 5% (review)'));
  const anchors = [...opened.matchAll(/xlink:href="#(\w+)"/g)].map(([, name]) => name);
  expect(new Set(anchors).size).toBe(19);
  for (const name of anchors) expect(opened).toContain(`text:name="${name}"`);
  expect(toText(opened)).toContain('Dogwood · Revenue: Review. The answers disagree.');
  // The cause stands in the notice, and once more for all of the item's cells.
  expect(toText(opened).match(/it is an RTF/g)).toHaveLength(2);
});

test('a run with its own contracts has a Word brief, and no workbook', async () => {
  const brief = '# Outlook\nPrices **rose**.\n\n- Rents\n  - Shops\n\n| Name | Rank |\n| - | - |\n| Corveil | 1 |';
  const options = isolated();
  await run({ ...customJob(), model: scriptedModel(except({ root: () => ({ returns: { brief } }) })) }, options);
  const { passages } = await source('a.docx', await exportAs('docx', options));
  const text = passages.map((passage) => passage.text).join('\n');
  expect(text).toContain('Outlook\nPrices rose.');
  expect(text).toContain('• Rents\n• Shops');
  expect(text).toContain('Name | Rank\nCorveil | 1');
  expect(text).toContain('Tessera\n• Name: Tessera');
  await expect(exportAs('xlsx', options)).rejects.toThrow('has no table of questions and answers');
});

test('the wide CSV file has a row for each item, with values, units, dates and statuses', async () => {
  const text = await exportRun(undefined, { ...(await runRetailers()), format: 'csv', wide: true });
  const rows = Papa.parse(text.trim(), { header: true }).data;
  expect(rows).toHaveLength(5);
  expect(rows[1]).toMatchObject({ item: 'Birch', netIncome: '-64020000', 'netIncome unit': 'EUR', 'Net margin': '-5' });
  expect(rows[2]).toMatchObject({
    'netIncome as of': '2024',
    'Net margin status': 'review',
    'renews status': 'missing',
  });
  expect(rows[3]).toMatchObject({ revenue: '$58.2 million or $61.7 million', 'revenue status': 'review' });
});

test("the command takes the format from the file's name", async () => {
  const cwd = folder();
  const env = { BRIEFTREE_HOME: (await runRetailers()).home };
  const exportTo = (...args) => cli(['export', ...args], { cwd, env });
  for (const [file, part] of [
    ['a.XLSX', 'xl/workbook.xml'],
    ['a.docx', 'word/footnotes.xml'],
  ]) {
    await exportTo('--out', file);
    expect(Object.keys(unzipSync(readFileSync(join(cwd, file))))).toContain(part);
  }
  expect((await exportTo('--format', 'csv', '--wide')).stdout).toContain(
    'Alder,412500000,33000000,8,10,2029-03-31,true',
  );
  expect((await exportTo('--format', 'docx', '--wide')).stderr).toContain('Only csv can be wide');
});
