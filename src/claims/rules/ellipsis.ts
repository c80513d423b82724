import { isIncidental } from '../figures.ts';
import { readPassageFigures } from '../passage-figures.ts';
import { doubt, type Objection } from '../verdict.ts';
import type { ClaimSubject } from './subjects.ts';

const NEGATION =
  /\b(?:not?|never|neither|nor|none|without|unless|except|cannot|nicht|kein\w*|pas|sans|sin|non|não|niet|inte)\b|n['’]t\b/i;

/** The words that a `…` leaves out hold a figure or a negation, and so may change what the rest means. */
export function checkEllipsis({ place: { passage, spans = [] } }: ClaimSubject): Objection | undefined {
  for (const [i, { start: end }] of [...spans.entries()].slice(1)) {
    const start = spans[i - 1]?.end ?? end;
    const hidesFigure = readPassageFigures(passage).some(
      (figure) => figure.start >= start && figure.end <= end && !figure.yearLike && !isIncidental(figure),
    );
    const hidden = NEGATION.test(passage.text.slice(start, end)) ? 'a negation' : hidesFigure && 'a figure';
    if (hidden) return doubt(`The "…" in the quotation leaves out ${hidden}. Quote the words in full.`);
  }
  return undefined;
}
