import { expect, it } from 'vitest';
import { openEmbedder } from '../../src/models/open-embedder.ts';
import { measureSimilarity, quantize, toVector } from '../../src/retrieval/vectors.ts';

/** Returns how near the first text is to each of the others. */
async function compare(name, texts) {
  const id = `local/sentence-transformers/${name}`;
  const embedder = await openEmbedder(id, { env: process.env, prices: {}, chosen: id });
  const { vectors } = await embedder.embed(texts, new AbortController().signal);
  const [first, ...others] = vectors.map((vector) => toVector(quantize(vector)));
  return others.map((other) => measureSimilarity(first, [other]));
}

it('a converted WordPiece model gives the similarities that sentence-transformers documents', async () => {
  const texts = ['The weather is lovely today.', "It's so sunny outside!", 'He drove to the stadium.'];
  expect(await compare('all-MiniLM-L6-v2', texts)).toEqual([expect.closeTo(0.666, 1.5), expect.closeTo(0.1046, 1.5)]);
});

it('a converted multilingual model joins a sentence with its translations, and takes a text of any length', async () => {
  const texts = [
    'Revenue rose last year.',
    'Der Umsatz stieg im letzten Jahr.',
    '去年收入增加了。',
    'Die Katze schläft. '.repeat(300),
  ];
  const [german, chinese, unrelated] = await compare('paraphrase-multilingual-MiniLM-L12-v2', texts);
  expect(Math.min(german, chinese)).toBeGreaterThan(0.75);
  expect(unrelated).toBeLessThan(0.3);
});
