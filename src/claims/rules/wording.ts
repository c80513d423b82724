import type { Assertion } from '../../boundary/claim.ts';
import type { Passage } from '../../boundary/passage.ts';
import { findDates } from '../../text/dates.ts';
import type { Span } from '../../text/spans.ts';
import { normalizeText, readValueFigures } from '../amount.ts';
import { doubt, type Objection } from '../verdict.ts';
import { extractContentWords, measureWordOverlap } from '../wording.ts';
import type { ClaimSubject } from './subjects.ts';

export const YES_OR_NO = /^(?:yes|no|true|false|none)$/i;
const MIN_OVERLAP = 0.34;

/**
 * A claim with no pointer has only its words to tie it to the passage. One with a true quotation is not asked for
 * shared words, since those favour a negation over a paraphrase.
 */
export function checkWording({ assertion, context, place, found, isPointed }: ClaimSubject): Objection | undefined {
  if (isPointed || context.question?.type) return undefined;
  const { statement, value } = assertion;
  const { passage, spans } = place;
  const text = spans ? spans.map(({ start, end }) => passage.text.slice(start, end)).join(' ') : passage.text;
  const opening = `"${text.slice(0, 80).replace(/\s+/g, ' ')}"`;
  if (typeof value === 'string' && readValueFigures(assertion).length === 0 && !YES_OR_NO.test(value.trim())) {
    const isDate = findDates(value).length > 0;
    const isVerbatim = ` ${normalizeText(text)} `.includes(` ${normalizeText(value)} `);
    if (!isDate && !isVerbatim && (extractContentWords(value).size === 0 || measureWordOverlap(value, text) < 1))
      return doubt(`The value "${value}" is not in the passage, which begins ${opening}; use its own words.`);
    if (!isDate && measureWordOverlap(value, statement) === 0)
      return doubt(`The statement does not say "${value}"; make it state the value.`);
    if (isVerbatim) return undefined;
  }
  if (found.length > 0) return undefined;
  const overlap = measureWordOverlap(statement, `${text} ${passage.labels?.join(' ') ?? ''}`, context.item);
  if (extractContentWords(statement).size > 0 && overlap >= MIN_OVERLAP) return undefined;
  return doubt(`The statement has too little in common with the passage, which begins ${opening}.`);
}

export function locateTextValue({ value }: Assertion, passage: Passage): Span[] {
  if (typeof value !== 'string' || /\d/.test(value) || !value.trim()) return [];
  const start = passage.text.toLowerCase().indexOf(value.trim().toLowerCase());
  return start < 0 ? [] : [{ start, end: start + value.trim().length }];
}
