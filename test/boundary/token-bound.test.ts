import { countTokens as countNewer } from 'gpt-tokenizer/encoding/o200k_base';
import { expect, it } from 'vitest';
import { boundTokens } from '../../src/boundary/token-bound.ts';
import { randomOf } from '../support/random.ts';
import { countTokens, KINDS_OF_TEXT, textOf } from '../support/tokenizer.ts';

it.each(KINDS_OF_TEXT)('lies between what real tokenizers count and the bytes, for %s', (kind) => {
  const text = textOf(kind, 3000, randomOf(1));
  expect(boundTokens(text)).toBeGreaterThanOrEqual(Math.max(countTokens(text), countNewer(text)));
  expect(boundTokens(text)).toBeLessThanOrEqual(Buffer.byteLength(text));
});

it('gives English less than half a token for each byte', () => {
  expect(boundTokens(textOf('English', 3000, randomOf(1)))).toBeLessThan(1500);
});
