import { expect, onTestFinished, test } from 'vitest';
import { createRanker } from '../../src/retrieval/ranker.ts';
import { source } from '../sources/documents.ts';

test('a search can prefer some sources, or keep to them', async () => {
  const texts = { a: 'The price.', b: 'The price of a seat.', c: 'The price of one seat in the stalls.', d: 'Hours' };
  const [a, b, c, d] = await Promise.all(Object.entries(texts).map(([name, text]) => source(`${name}.txt`, text)));
  const ranker = createRanker([a, b, c, d]);
  onTestFinished(() => ranker.close());
  const search = async (options) =>
    (await ranker.search('price', { top: 5, ...options })).map((hit) => hit.source.name[0]).join('');

  expect(await search({})).toBe('abc');
  expect(await search({ prefer: [c] })).toBe('cab');
  expect(await search({ prefer: [c, d], top: 2 })).toBe('ca');
  expect(await search({ within: [c, a] })).toBe('ac');
  expect(await search({ within: [a, b], prefer: [b, c] })).toBe('ba');
  expect(await search({ within: [] })).toBe('');
});
