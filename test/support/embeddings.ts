import { json } from 'node:stream/consumers';
import { serve } from '../sources/site.ts';

const MEANINGS = [/revenue|umsatz/i, /price|kostet/i];

/** A vector that knows two meanings in English and German. It proves the plumbing, and nothing about real models. */
export function toMeaning(text) {
  return [...MEANINGS.map((words) => Number(words.test(text))), 0.1];
}

/** An AI SDK embedding model that records its texts, and counts a token for each character. */
export function embeddingModel({ modelId = 'embed', before = () => {} } = {}) {
  const texts = [];
  return {
    specificationVersion: 'v3',
    provider: 'scripted',
    modelId,
    maxEmbeddingsPerCall: 8,
    texts,
    async doEmbed({ values }) {
      await before(values);
      texts.push(...values);
      return { embeddings: values.map(toMeaning), usage: { tokens: values.join('').length }, warnings: [] };
    },
  };
}

/** A server with OpenAI's `/embeddings` route. */
export function embeddingServer() {
  return serve(async (request, response) => {
    const { input } = await json(request);
    const data = input.map((text, index) => ({ object: 'embedding', index, embedding: toMeaning(text) }));
    response.writeHead(200, { 'content-type': 'application/json' });
    response.end(JSON.stringify({ data, usage: { prompt_tokens: 1000 * input.length } }));
  });
}

/** A German report, in which no English word of a question occurs. */
export function report(revenue = 12) {
  const special = { 17: `Der Umsatz (Erlös) betrug $${revenue} million.`, 23: 'Ein Platz kostet $40.' };
  const filler = (i) => `Die Parteien handeln gemäß Anlage ${i} stets nach Treu und Glauben. `.repeat(12);
  return Array.from({ length: 30 }, (_, i) => `## Teil ${i}\n\n${filler(i)}${special[i] ?? ''}`).join('\n\n');
}
