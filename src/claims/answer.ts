import type { Answer, Assertion } from '../boundary/claim.ts';
import { asksForFigure, type Question } from '../boundary/contract.ts';
import { currenciesAgree, isCurrencyCode } from '../text/currencies.ts';
import { areDatesCompatible, confirmsDate, findDates, formatDate, parseDate, type WrittenDate } from '../text/dates.ts';
import { parseScale } from '../text/scales.ts';
import { displayValue, normalizeText, readAnswerFigures } from './amount.ts';
import { isPointed } from './assertion.ts';
import type { Place } from './context.ts';
import { toMagnitude } from './figures.ts';
import { type Amount, PERCENTAGE_POINTS, toAnswer } from './format.ts';
import { isNegative, type Mention } from './mentions.ts';
import type { SourceFigure } from './source-figures.ts';
import { findNearbyCurrency } from './source-units.ts';

type Asked = Omit<Question, 'id'> | undefined;
type Reading = { claimed?: Mention; printed: SourceFigure; scale: number };

export function readBoolean(value: Assertion['value']): boolean | undefined {
  const word = String(value).trim().replace(/\.$/, '');
  return /^(?:true|yes)$/i.test(word) ? true : /^(?:false|no)$/i.test(word) ? false : undefined;
}

export function readChoice(value: Assertion['value'], choices: string[]): string | undefined {
  const written = String(value).trim();
  return choices.find((one) => one === written) ?? choices.find((one) => normalizeText(one) === normalizeText(written));
}

/** Finds the date that a claim's value gives, at its place. With no value, it is the one date that a pointer leads to. */
export function findAnswerDate({ value }: Assertion, { passage, spans }: Place): WrittenDate | undefined {
  const claimed = parseDate(String(value));
  const isWithin = (date: WrittenDate): boolean =>
    !spans || spans.some(({ start, end }) => date.end > start && date.start < end);
  const dates = findDates(passage.text).filter(isWithin);
  if ((value ?? null) === null) return spans && dates.length === 1 && dates[0]?.year ? dates[0] : undefined;
  return claimed && dates.find((date) => confirmsDate(date, claimed));
}

/** Builds a claim's answer. A figure or a date is the source's, as code read it, and never the author's copy. */
export function readAnswer(assertion: Assertion, question: Asked, place: Place, readings: Reading[]): Answer {
  const asOf = assertion.asOf ?? null;
  const { value } = assertion;
  const inWords = (answer: string | boolean): Answer => {
    const display = typeof answer === 'string' ? answer : answer ? 'Yes' : 'No';
    return { value: answer, unit: null, currency: null, asOf, display };
  };
  const [only, ...others] = readings;
  const isOneFigure = only && others.length === 0 && (asksForFigure(question) || isPlainFigure(assertion, only));
  switch (question?.type) {
    case 'boolean':
      return inWords(readBoolean(value) ?? String(value));
    case 'choice':
      return inWords(readChoice(value, question.choices ?? []) ?? String(value));
    case 'date':
      return inWords(formatDate(findAnswerDate(assertion, place) ?? parseDate(String(value)) ?? {}));
    case 'text':
      return inWords(displayValue(assertion));
    default:
      if (!isOneFigure)
        return { ...inWords(displayValue(assertion)), value: value ?? null, unit: assertion.unit ?? null };
      return {
        ...toAnswer(
          readAmount(only, assertion, question, findNearbyCurrency(place, only.claimed?.currency)),
          readPeriod(only.printed, asOf),
        ),
        // With no type and no pointer, an answer is shown in its author's words.
        ...(!question?.type && !isPointed(assertion) && { display: displayValue(assertion) }),
      };
  }
}

/** Returns a claim's answer. One that was stored in format 1 has only its own words to go by. */
export function getAnswer(claim: Assertion & { answer?: Answer }): Answer {
  return claim.answer ?? inferAnswer(claim);
}

function inferAnswer(assertion: Assertion): Answer {
  const [claimed, ...others] = readAnswerFigures(assertion);
  const { value = null, unit = null, asOf = null } = assertion;
  const reading = claimed && { claimed, printed: { ...claimed, scales: [] }, scale: claimed.scale ?? 1 };
  const display = displayValue(assertion);
  if (!reading || others.length > 0 || !isPlainFigure(assertion, reading))
    return { value, unit, currency: null, asOf, display };
  return { ...toAnswer(readAmount(reading, assertion, undefined), asOf), display };
}

/** Under a question with no type, a value is a number only if it holds nothing but the figure. */
function isPlainFigure({ value, formula, row }: Assertion, { claimed, printed }: Reading): boolean {
  if (printed.yearLike) return false;
  if (typeof value !== 'string')
    return typeof value === 'number' || Boolean(formula || row) || (value ?? null) === null;
  return value.replace(claimed?.text ?? '', '').trim() === '' || /^[^\p{L}]*$/u.test(value);
}

function readAmount(
  { printed, scale, claimed }: Reading,
  assertion: Assertion,
  question: Asked,
  nearby?: string,
): Amount {
  // Where the rules accept either sign, as for an expense in parentheses, the author chooses.
  const isBelowZero = claimed ? claimed.minus || (isNegative(claimed) && isNegative(printed)) : isNegative(printed);
  const signed = (size: number): number => (isBelowZero && size !== 0 ? -size : size);
  if (printed.percent || (printed.maybePercent && (claimed?.percent ?? question?.type === 'percent'))) {
    const value = signed(toMagnitude(printed));
    return { value, unit: (printed.isCalculated ? claimed?.points : printed.points) ? PERCENTAGE_POINTS : '%' };
  }
  const value = signed(toMagnitude({ digits: printed.digits, scale }));
  const isMoney =
    question?.type === 'money' ||
    (question?.type !== 'number' && claimed?.currency) ||
    (printed.currency && !assertion.unit);
  if (!isMoney) return { value, unit: printed.measure?.name ?? readCountedUnit(assertion.unit) };
  // The author may say which dollar a `$` is, unless the source does.
  const shown = printed.currency ?? nearby;
  const named = shown && currenciesAgree(shown, claimed?.currency) ? claimed?.currency : undefined;
  const currency = [printed.currency, printed.declaredCurrency, named].find(isCurrencyCode) ?? shown;
  const rate = /(?:\bper |\/).*/
    .exec(assertion.unit ?? '')?.[0]
    .replaceAll(/ ?\/ ?/g, ' per ')
    .trim();
  return { value, currency, unit: rate ?? (printed.per && `per ${printed.per}`) };
}

/** Returns what a unit counts, without its scale: "employees" for "thousand employees". */
function readCountedUnit(unit: Assertion['unit']): string | undefined {
  const words = (unit ?? '').split(/[\s_]+/).filter((word) => word.length <= 1 || !parseScale(word));
  const counted = words.join(' ').replace(/^(?:(?:in|of|ratio|[KMB])\b ?)+/, '');
  return counted || undefined;
}

/** The period is the source's, unless it gives several or the author knows it more exactly. */
function readPeriod({ periods }: SourceFigure, asOf: string | null): string | null {
  const claimed = parseDate(asOf);
  const [period, ...others] = new Set(
    periods.filter((one) => !claimed || areDatesCompatible(one, claimed)).map(formatDate),
  );
  return period && others.length === 0 && period.length >= (asOf?.length ?? 0) ? period : asOf;
}
