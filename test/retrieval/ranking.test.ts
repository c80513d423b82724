import { expect, onTestFinished, test } from 'vitest';
import { SourceIndex } from '../../src/retrieval/source-index.ts';
import { source, table } from '../sources/documents.ts';

/** Searches documents given as `{name: content}`, and returns the names in order. */
async function searcher(files) {
  const index = new SourceIndex(await Promise.all(Object.entries(files).map(([name, text]) => source(name, text))));
  onTestFinished(() => index.close());
  return (query, options = {}) => index.search(query, { top: 5, ...options }).map((hit) => hit.source.name);
}

test('a row that is the answer comes before rows and prose that only use its words', async () => {
  const search = await searcher({
    'risks.txt': 'Total revenue may fall. Revenue depends on the revenue of customers in the latest fiscal year.',
    'cost.html': table('|2024', 'Cost of revenue|$1,200', 'Deferred revenue|$3,400'),
    'sales.html': table('|2024', 'Net sales|$9,100', 'Rent|$300'),
  });
  expect(search('What was total revenue in the latest fiscal year?')[0]).toBe('sales.html');
  expect(search('cost of revenue')[0]).toBe('cost.html');
});

test("the company's own statement comes before a segment's note", async () => {
  const search = await searcher({
    'note.html': `<h2>Europe</h2>${table('|2024', 'Revenue|$1,200')}`,
    'statement.html': `<h2>Consolidated Statements of Income</h2>${table('|2024', 'Revenue|$9,100', 'Rent|$300')}`,
  });
  expect(search('What was revenue?')).toEqual(['statement.html', 'note.html']);
});

test('a JSON key that is the answer comes before longer keys, and camel case is words', async () => {
  const search = await searcher({
    'rate.json': '{"Population growth rate": "1.2%", "Urban population": "61% of total population"}',
    'count.json': '{"Population": {"total": "4,812,337"}}',
    'api.json': '{"netIncome": 5}',
  });
  expect(search('What is the total population?')).toEqual(['count.json', 'rate.json']);
  expect(search('net income')).toEqual(['api.json']);
});

test("a question's terms find what its own words cannot", async () => {
  const search = await searcher({ 'a.txt': 'Subscription: $49', 'b.txt': 'We are hiring.' });
  expect(search('What is the price?')).toEqual([]);
  expect(search('What is the price?', { terms: ['subscription'] })).toEqual(['a.txt']);
});

test.each([
  ['cote', 'Côte d’Ivoire'],
  ['pricing', 'Our prices'],
  ['売上高は?', '当期の売上高は増加した。'],
  ['выручка', 'Выручка выросла'],
  ['the who', 'The Who'],
])('%s finds %s', async (query, text) => {
  expect((await searcher({ 'a.txt': text, 'b.txt': 'Nothing' }))(query)).toEqual(['a.txt']);
});

test('a query is never search syntax', async () => {
  const search = await searcher({ 'a.txt': 'price', 'b.txt': 'price list', 'c.txt': 'other' });
  for (const query of ['price NOT list', '"price', 'text:price*', 'NEAR(price', `price ${'x1 '.repeat(1e5)}`]) {
    expect(search(query).sort()).toEqual(['a.txt', 'b.txt']);
  }
  for (const query of ['', '"*()', '\0']) expect(search(query)).toEqual([]);
  expect(search('price', { top: 1 })).toHaveLength(1);
});
