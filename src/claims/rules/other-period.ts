import { areDatesCompatible, type DateParts, findDates, formatDate, parseDate } from '../../text/dates.ts';
import { isSamePeriod } from '../calendar.ts';
import { quoteFigure } from '../claimed-figures.ts';
import { doubt, type Objection } from '../verdict.ts';
import { type FigureSubject, getAskedText } from './subjects.ts';

const COMPARES = /\b(?:since|from|than|after|before|compared|until|by)\s(?:\w+\.?,? ){0,3}(?:FY ?)?\d/i;

/** The source dates the figure otherwise than the statement, `asOf` or the question does. */
export function checkOtherPeriod(subject: FigureSubject): Objection | undefined {
  const { claimed, printed, place, assertion, isAnswer } = subject;
  const { periods } = printed;
  if (periods.length === 0) return undefined;
  const asOf = isAnswer ? parseDate(assertion.asOf) : undefined;
  const fits = (date: DateParts): boolean =>
    periods.some(
      (period) => isSamePeriod(date, period, place.source) || (date === asOf && areDatesCompatible(date, period)),
    );
  const question = getAskedText(subject);
  const asked = COMPARES.test(question) ? [] : findDates(question).filter(({ year }) => year);
  const [missed] =
    [claimed.periods, asOf ? [asOf] : [], asked].find((dates) => dates.length > 0 && !dates.some(fits)) ?? [];
  if (!missed) return undefined;
  return doubt(
    `${quoteFigure(claimed)} is for ${periods.slice(0, 3).map(formatDate).join(' or ')} in the source, not ${formatDate(missed)}.`,
  );
}
