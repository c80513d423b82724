import { quoteFigure } from '../claimed-figures.ts';
import { HEADCOUNT_NOUN } from '../figures.ts';
import { doubt, type Objection } from '../verdict.ts';
import { type FigureSubject, getAskedText } from './subjects.ts';

const ASKS_DATE =
  /\bwhen\b|\b(?:what|which)(?: \w+)? (?:year|date)s?\b|\b(?:year|date) (?:of|did|was)\b|\bfound(?:ed|ing)\b/i;

/** The digits are in the source only as a year. */
export function checkDateAsFigure(subject: FigureSubject): Objection | undefined {
  const { claimed, printed, assertion } = subject;
  if (!printed.yearLike) return undefined;
  const { statement } = assertion;
  const asked = getAskedText(subject);
  const counts = statement.startsWith(claimed.text, claimed.start) && HEADCOUNT_NOUN.test(statement.slice(claimed.end));
  if (!claimed.currency && !claimed.percent && !counts && (asked === '' || ASKS_DATE.test(asked))) return undefined;
  return doubt(`${quoteFigure(claimed)} is only a date in the passage; give the quantity that was asked for.`);
}
