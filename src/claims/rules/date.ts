import { confirmsDate, type DateParts, findDates, parseDate } from '../../text/dates.ts';
import { isSamePeriod, sourceHasDate } from '../calendar.ts';
import { readFiguresAndDates } from '../figures.ts';
import { readPassageFigures } from '../passage-figures.ts';
import { doubt, type Objection, refuse } from '../verdict.ts';
import type { ClaimSubject } from './subjects.ts';

/** Each date of the statement, and `asOf`, must be one that the source has. */
export function checkDate({ assertion, context, place, found, isPointed }: ClaimSubject): Objection | undefined {
  const { statement, value, asOf } = assertion;
  const { passage, source } = place;
  const periods = found.flatMap((figure) => figure.periods);
  const written = [...periods, ...findDates(passage.text)].filter(({ year }) => year);
  const asked = isPointed ? findDates(context.question?.ask ?? '') : [];
  const isKnown = (date: DateParts): boolean =>
    written.some((other) => confirmsDate(other, date)) ||
    sourceHasDate(source, date) ||
    (!date.month && periods.some((period) => isSamePeriod(date, period, source)));

  const asOfDate = parseDate(asOf);
  if (asOf && !asOfDate) return refuse(`The as-of date "${asOf}" is not YYYY-MM-DD, YYYY-MM or YYYY.`);

  const words = typeof value === 'string' ? `${statement}\n${value}` : statement;
  const { dates, figures } = readFiguresAndDates(words, context.item ? [context.item] : []);
  // In a claim without figures the date is the fact, so it must be in this passage or be the source's own date.
  const isFact = !isPointed && figures.length === 0 && found.length === 0 && written.length > 0;
  const near = [...written, parseDate(source.date) ?? {}];
  for (const date of dates) {
    const readings = dates.filter(({ start }) => start === date.start);
    const text = words.slice(date.start, date.end);
    const isCount = readPassageFigures(passage).some(({ digits }) => String(digits) === text);
    const isAsked = asked.some((other) => confirmsDate(other, date));
    const isNear = !isFact || readings.some((reading) => near.some((other) => confirmsDate(other, reading)));
    if (!isCount && !isAsked && !(isNear && readings.some(isKnown)))
      return doubt(`The date "${text}" is not in the passage.`);
  }
  if (!asOfDate || isKnown(asOfDate)) return undefined;
  return doubt(`The as-of date ${asOf} is not in the passage or its source; give a date that they have, or none.`);
}
