import type { Passage } from '../boundary/passage.ts';
import { estimateTokens } from '../boundary/tokens.ts';
import { splitLongText } from '../sources/chunking.ts';

/** One vector of a whole passage blurs its subjects together, and small models were trained on shorter texts. */
const PART_TOKENS = 100;
/** A sentence that is longer than this many characters is cut. */
const MAX_SENTENCE = 480;

const sentences = new Intl.Segmenter('en', { granularity: 'sentence' });

/** Splits a passage into the texts that are embedded: runs of whole sentences, or of a table's rows. */
export function splitForEmbedding({ text }: Passage): string[] {
  const parts: string[] = [];
  let tokens = Infinity;
  for (const { segment } of sentences.segment(text)) {
    for (const sentence of splitLongText(segment, MAX_SENTENCE)) {
      const size = estimateTokens(sentence);
      const fits = tokens + size <= PART_TOKENS;
      parts.push(fits ? `${parts.pop()} ${sentence}` : sentence);
      tokens = fits ? tokens + size : size;
    }
  }
  return parts;
}
