import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { checkAgainst } from '../support/check-claim.ts';
import { source, table, texts } from './documents.ts';

const sentence = (i) => `Paragraph ${i} tells of ${'one thing and another, '.repeat(2 + ((i * 7) % 9))}and ends.`;
const paragraphs = Array.from({ length: 200 }, (_, i) => sentence(i));
const ids = async (path, content) => (await source(path, content)).passages.map(({ id }) => id);

describe('passage ids', () => {
  test('do not depend on the folder, line ends or a byte-order mark', async () => {
    const clean = await ids('a/notes.md', paragraphs.join('\n\n'));
    expect(clean[0]).toMatch(/^p[0-9a-f]{8}$/);
    expect(await ids('b\\c\\notes.md', `\uFEFF${paragraphs.join('\r\n\r\n')}`)).toEqual(clean);
  });

  test('are the same from one version to the next, since recordings hold them', async () => {
    expect(await ids('a.txt', 'The Team plan costs $49.')).toEqual(['p543c3680']);
  });

  test('mostly survive an edit near the top', async () => {
    const before = await ids('a.md', paragraphs.join('\n\n'));
    const after = await ids('a.md', paragraphs.toSpliced(3, 0, sentence(999), sentence(998)).join('\n\n'));
    expect(before.length).toBeGreaterThan(25);
    expect(before.filter((id) => !after.includes(id)).length).toBeLessThan(before.length / 4);
  });

  test('differ for the same words, within a source and between two', async () => {
    const text = Array(50).fill('Same words. '.repeat(100)).join('\n\n');
    const all = [...(await ids('a.md', text)), ...(await ids('b.md', text))];
    expect(new Set(all).size).toBe(100);
  });
});

test('no word is lost, and no passage is long', async () => {
  const word = fc.stringMatching(/^[a-z]{1,12}[.,]?$/);
  const prose = fc.array(fc.array(word, { minLength: 1, maxLength: 600, size: 'max' }), { minLength: 1, maxLength: 6 });
  const holds = fc.asyncProperty(prose, async (lines) => {
    const passages = await texts('a.html', lines.map((words) => `<p>${words.join(' ')}</p>`).join(''));
    expect(passages.join(' ').split(/\s/)).toEqual(lines.flat());
    expect(Math.max(...passages.map(({ length }) => length))).toBeLessThanOrEqual(1400);
  });
  await fc.assert(holds, { seed: 1, numRuns: 20 });
});

describe('a table', () => {
  test('that is cut has its title, scale, header and section in every part', async () => {
    const rows = Array.from({ length: 150 }, (_, i) => `Product ${i}|$1,${100 + i}|$2,${100 + i}`);
    const page = `<h2>Sales</h2><p>(In millions)</p>${table('|2024|2023', 'Europe:||', ...rows)}`;
    const passages = await texts('a.html', page);
    expect(passages.length).toBeGreaterThan(2);
    for (const text of passages) expect(text).toMatch(/^Sales\n\(In millions\)\n \| 2024 \| 2023\nEurope: .*\nProduct/);
    expect(passages.join('\n').match(/^Product/gm)).toHaveLength(150);
  });

  test('that is wide is read in bands, each with the names of the rows', async () => {
    const columns = Array.from({ length: 200 }, (_, i) => i);
    const passages = await texts('a.csv', `Name,${columns.map((i) => `col${i}`)}\nAcme,${columns.map((i) => i * 3)}`);
    const [names, cells] = passages
      .at(-1)
      .split('\n')
      .map((line) => line.split(' | '));
    expect(passages.length).toBeGreaterThan(2);
    expect([names[0], cells[0], names.at(-1), cells.at(-1)]).toEqual(['Name', 'Acme', 'col199', '597']);
  });

  test('that stacks two years gives each its own header, and both the scale', async () => {
    const stacked = table('|2024|2024', '|East|West', 'Sales|1,100|1,200', '|2023|2023', '|East|West', 'Sales|900|950');
    expect(await texts('a.html', `<p>(In millions)</p>${stacked}`)).toEqual([
      '(In millions)\n | 2024 | 2024\n | East | West\nSales | 1,100 | 1,200',
      '(In millions)\n | 2023 | 2023\n | East | West\nSales | 900 | 950',
    ]);
  });

  test('of balances is cut where a period ends, so that its rows stay dated', async () => {
    const movements = (year) =>
      Array.from({ length: 14 }, (_, i) => `Movement of kind number ${i}|${year % 100},${100 + i}|—`);
    const rows = [2021, 2022, 2023, 2024].flatMap((year) => [
      ...movements(year),
      `Balance at December 31, ${year}|9,000|1`,
    ]);
    const passages = await texts('a.html', table('|Capital|Other', 'Balance at December 31, 2020|9,000|1', ...rows));
    expect(passages.length).toBeGreaterThan(1);
    for (const text of passages) expect(text).toMatch(/Other\nBalance at .*\nBalance at [^\n]*$/s);
  });
});

describe("a table's scale", () => {
  const earlier = `<p>These tables give the results (in millions):</p>${table('|2023|2022', 'Sales|$1,100|$1,000')}`;
  const prose = `<p>${sentence(1)}</p>`.repeat(8);
  const pageBreak = '<p>82.</p><p><b>Table of Contents</b></p>';
  const pages = `${prose}${pageBreak}`.repeat(5);

  async function supports(above, amount) {
    const read = await source('a.html', `${pages}${above}${table('|2024|2023', 'Net income|$4,321|$3,210')}`);
    const passage = read.passages.at(-1);
    return checkAgainst({ statement: `Net income was ${amount} in 2024.` }, { passage, source: read }).supported;
  }

  test.each([
    ['from the table before, over a footnote and a page break', `${earlier}<p>(1) Not applicable.</p>${pageBreak}`],
    ['from the table directly before', earlier],
    ['from the middle of a paragraph', `<p>The table shows income (in millions). ${sentence(1)} ${sentence(2)}</p>`],
    [
      'from the middle of a long sentence',
      `<p>Income, as the table has it (in millions), is ${'ever '.repeat(70)}so.</p>`,
    ],
    ['from a rule for all tables', `<p>Tabular amounts are in millions.</p>${prose}${pageBreak}<h2>Tax</h2>${prose}`],
    ['from the head of the notes', `<h1>Notes</h1><p>(dollars in millions)</p>${prose}<h2>Tax</h2>${prose}`],
    ['with its unit', '<p>(in millions of U.S. dollars)</p>'],
  ])('is taken %s', async (_name, above) => {
    expect([await supports(above, '$4.321 billion'), await supports(above, '$4,321')]).toEqual([true, false]);
  });

  test.each([
    ['a table on another subject', `${earlier}<h2>Pay of directors</h2>`],
    ['a table before other prose', `${earlier}<p>Our smallest branch did as follows:</p>`],
    ['a rule for another part', `<p>Tabular amounts are in millions.</p>${prose}<h2>Item 11. Pay</h2>${prose}`],
    ['a figure of speech', '<p>Our goods are sold in millions of homes, with these results:</p>'],
  ])('is not taken from %s', async (_name, above) => {
    expect([await supports(above, '$4.321 billion'), await supports(above, '$4,321')]).toEqual([false, true]);
  });
});
