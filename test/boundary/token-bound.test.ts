import { countTokens } from 'gpt-tokenizer/encoding/cl100k_base';
import { countTokens as countNewer } from 'gpt-tokenizer/encoding/o200k_base';
import { expect, it } from 'vitest';
import { createRandom } from '../../eval/cap/random.ts';
import { KINDS_OF_TEXT, writeText } from '../../eval/cap/texts.ts';
import { boundTokens } from '../../src/boundary/token-bound.ts';

it.each(KINDS_OF_TEXT)('lies between what real tokenizers count and the bytes, for %s', (kind) => {
  const text = writeText(kind, 3000, createRandom(1));
  expect(boundTokens(text)).toBeGreaterThanOrEqual(Math.max(countTokens(text), countNewer(text)));
  expect(boundTokens(text)).toBeLessThanOrEqual(Buffer.byteLength(text));
});

it('gives English less than half a token for each byte', () => {
  expect(boundTokens(writeText('English', 3000, createRandom(1)))).toBeLessThan(1500);
});
