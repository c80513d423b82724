import type { Passage } from '../boundary/passage.ts';
import { type Span, toSpan } from '../text/spans.ts';
import { joinPassages } from './passage-figures.ts';

interface Token extends Span {
  text: string;
}

/**
 * Splits text into words and numbers. Spacing, case, punctuation and table borders are dropped, since they vary with
 * the tool that copied the text.
 */
function tokenize(text: string): Token[] {
  const matches = [...text.matchAll(/\d+(?:[.,]\d+)*|\p{Ideographic}|[\p{L}\p{M}]+/gu)];
  return matches.map((match) => ({ ...toSpan(match), text: match[0].normalize('NFKC').toLowerCase() }));
}

function joinTokens(tokens: Token[]): string {
  return ` ${tokens.map(({ text }) => text).join(' ')} `;
}

/** Finds each place where a quotation appears word for word, within one passage or across two adjacent ones. */
export function findQuotation(quotation: string, passages: Passage[]): { passage: Passage; quoted: Span }[] {
  const wanted = tokenize(quotation);
  if (wanted.length === 0) return [];
  const line = joinTokens(wanted);
  const locateQuotation = (passage: Passage): { passage: Passage; quoted: Span }[] => {
    const tokens = tokenize(passage.text);
    const text = joinTokens(tokens);
    const at = text.indexOf(line);
    if (at < 0) return [];
    const first = text.slice(0, at).split(' ').length - 1;
    return [
      { passage, quoted: { start: tokens[first]?.start ?? 0, end: tokens[first + wanted.length - 1]?.end ?? 0 } },
    ];
  };
  const whole = passages.flatMap(locateQuotation);
  if (whole.length > 0) return whole;
  const pairs = passages.slice(1).map((_, i) => passages.slice(i, i + 2));
  const spanning = pairs.filter((pair) => joinTokens(tokenize(pair.map(({ text }) => text).join('\n'))).includes(line));
  return spanning.map(joinPassages).flatMap(locateQuotation);
}
