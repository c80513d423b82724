import { expect, test } from 'vitest';
import { rankPassages } from '../../src/retrieval/ranker.ts';
import { source, table } from '../sources/documents.ts';

/** Searches documents given as `{name: content}`, and returns the names in order. */
async function searcher(files) {
  const sources = await Promise.all(Object.entries(files).map(([name, text]) => source(name, text)));
  return async (query, options = {}) =>
    (await rankPassages(sources, query, { top: 5, ...options })).map((hit) => hit.source.name);
}

test('a row that is the answer comes before rows and prose that only use its words', async () => {
  const search = await searcher({
    'risks.txt': 'Total revenue may fall. Revenue depends on the revenue of customers in the latest fiscal year.',
    'cost.html': table('|2024', 'Cost of revenue|$1,200', 'Deferred revenue|$3,400'),
    'sales.html': table('|2024', 'Net sales|$9,100', 'Rent|$300'),
  });
  expect((await search('What was total revenue in the latest fiscal year?'))[0]).toBe('sales.html');
  expect((await search('cost of revenue'))[0]).toBe('cost.html');
});

test("the company's own statement comes before a segment's note", async () => {
  const search = await searcher({
    'note.html': `<h2>Europe</h2>${table('|2024', 'Revenue|$1,200')}`,
    'statement.html': `<h2>Consolidated Statements of Income</h2>${table('|2024', 'Revenue|$9,100', 'Rent|$300')}`,
  });
  expect(await search('What was revenue?')).toEqual(['statement.html', 'note.html']);
});

test('a JSON key that is the answer comes before longer keys, and camel case is words', async () => {
  const search = await searcher({
    'rate.json': '{"Population growth rate": "1.2%", "Urban population": "61% of total population"}',
    'count.json': '{"Population": {"total": "4,812,337"}}',
    'api.json': '{"netIncome": 5}',
  });
  expect(await search('What is the total population?')).toEqual(['count.json', 'rate.json']);
  expect(await search('net income')).toEqual(['api.json']);
});

test("a question's terms find what its own words cannot", async () => {
  const search = await searcher({ 'a.txt': 'Subscription: $49', 'b.txt': 'We are hiring.' });
  expect(await search('What is the price?')).toEqual([]);
  expect(await search('What is the price?', { terms: ['subscription'] })).toEqual(['a.txt']);
});

test.each([
  ['cote', 'Côte d’Ivoire'],
  ['pricing', 'Our prices'],
  ['売上高は?', '当期の売上高は増加した。'],
  ['выручка', 'Выручка выросла'],
  ['the who', 'The Who'],
  ['税', '法人税は減少した。'],
  ['รายได้', 'บริษัทมีรายได้เพิ่มขึ้น'],
  ['Richtlinien', 'Eine Richtlinie gilt.'],
  ['Californian', 'Residents of California'],
  ['FY23', 'In fiscal 2023'],
  ['Can I cancel?', 'Either party may terminate.'],
])('%s finds %s', async (query, text) => {
  expect(await (await searcher({ 'a.txt': text, 'b.txt': 'Nothing' }))(query)).toEqual(['a.txt']);
});

test('a query is never search syntax', async () => {
  const search = await searcher({ 'a.txt': 'price', 'b.txt': 'price list', 'c.txt': 'other' });
  for (const query of ['price NOT list', '"price', 'text:price*', 'NEAR(price', `price ${'x1 '.repeat(1e5)}`]) {
    expect((await search(query)).sort()).toEqual(['a.txt', 'b.txt']);
  }
  for (const query of ['', '"*()', '\0']) expect(await search(query)).toEqual([]);
  expect(await search('price', { top: 1 })).toHaveLength(1);
});

test('an aside about how to answer counts for less than the question', async () => {
  const search = await searcher({ 'a.txt': 'Our warranty lasts a year.', 'b.txt': 'Our lawyers write plain English.' });
  expect((await search('How long is the warranty? Use plain English.'))[0]).toBe('a.txt');
  expect((await search('Use plain English.'))[0]).toBe('b.txt');
});

test('an abbreviation that a document defines is found in either form', async () => {
  const sections = [
    'We track the net promoter score (NPS).',
    'NPS rose to 61.',
    'Net promoter score once fell.',
    'Rent rose.',
  ];
  const text = sections.map((words, i) => `## ${i}\n\n${'And so on. '.repeat(70)}${words}`).join('\n\n');
  const sources = [await source('a.md', text)];
  for (const query of ['NPS', 'promoter score']) {
    const hits = await rankPassages(sources, query, { top: 5 });
    expect(hits.map(({ passage }) => passage.location.section).sort()).toEqual(['0', '1', '2']);
  }
});

test('capitals find a row by its initials', async () => {
  const search = await searcher({
    'a.html': table('|2024', 'Stock-based compensation|$1,200', 'Rent|$300'),
    'b.html': table('|2024', 'Travel|$900', 'Rent|$300'),
  });
  expect(await search('What was SBC?')).toEqual(['a.html']);
});

test.each([
  'What was return on assets?',
  'What was net income as a share of total assets?',
  'What was net income? Compare it with the statement of financial position.',
])('each statement that a question needs is among the first passages: %s', async (query) => {
  const talk = 'Net income and our return on assets were a large share of it. Compare net income with the position.';
  const search = await searcher({
    ...Object.fromEntries([1, 2, 3, 4, 5].map((i) => [`talk-${i}.txt`, talk])),
    'income.html': `<h2>Statements of Operations</h2>${table('|2024', 'Sales|$9,100', 'Net earnings|$300')}`,
    'balance.html': `<h2>Balance Sheets</h2>${table('|2024', 'Cash|$100', 'Total assets|$7,000')}`,
  });
  expect(await search(query, { top: 3 })).toEqual(expect.arrayContaining(['income.html', 'balance.html']));
});
