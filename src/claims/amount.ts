import type { Assertion } from '../boundary/claim.ts';
import { currenciesAgree, findCurrency } from '../text/currencies.ts';
import { findStatedScale, parseUnitScale } from '../text/scales.ts';
import { PERCENT, POINTS, parseMeasure, parseRatePeriod } from '../text/units.ts';
import { isIncidental, isUnitless, readFiguresAndDates, toMagnitude } from './figures.ts';
import { isNegative, type Mention, readMentions } from './mentions.ts';
import { agreeWithinRounding, nearlyEqual } from './rounding.ts';

/** Reads the figures of a statement, which may state their scale once: "130,497 (in millions)". */
export function readStatementFigures(statement: string, names: string[] = []): Mention[] {
  const scale = findStatedScale(statement);
  return readMentions(statement, readFiguresAndDates(statement, names)).map((mention) => {
    const scaled = !mention.scale && !mention.percent && !mention.spelled && mention.step !== 0.01;
    return scaled ? { ...mention, scale } : mention;
  });
}

/**
 * Reads the figures of an assertion's `value` in the light of its `unit`. A text may have none, and a range has two.
 */
export function readValueFigures({ value, unit }: Assertion, names: string[] = []): Mention[] {
  if (value === null || value === undefined || typeof value === 'boolean') return [];
  const figures =
    typeof value === 'number'
      ? [numberToMention(value)]
      : readStatementFigures(value, names).filter(({ denominator }) => !denominator);
  return figures.map((figure) => {
    const currency = figure.currency ?? findCurrency(unit ?? '');
    const points =
      figure.points || (PERCENT.test(unit ?? '') ? POINTS.test(unit ?? '') : /^(?:pp|bps|basis)\b/i.test(unit ?? ''));
    const percent = figure.percent || points || (!currency && PERCENT.test(unit ?? ''));
    const hundredths = /^(?:cents?|bps|basis points?)\b/i.test(unit ?? '') ? 0.01 : undefined;
    const scale = figure.scale ?? hundredths ?? (percent ? undefined : parseUnitScale(unit ?? ''));
    const per = figure.per ?? parseRatePeriod(/(?:\bper |\/).*/.exec(unit ?? '')?.[0] ?? '');
    const measure = figure.measure ?? (currency || percent ? undefined : parseMeasure(unit ?? ''));
    return { ...figure, currency, percent, points, scale, per, measure };
  });
}

function numberToMention(value: number): Mention {
  const text = formatNumber(value);
  const step = 10 ** -(text.split('.')[1]?.length ?? 0);
  const numeral = { start: 0, end: text.length, text, digits: Math.abs(value), step, spelled: false };
  return { ...numeral, percent: false, minus: value < 0, subject: '', periods: [] };
}

const EVERY_DIGIT = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 17 });

export function formatNumber(value: number): string {
  return EVERY_DIGIT.format(value);
}

/** Finds the figure in the statement that gives the same amount as the value. */
export function findRestatement(value: Mention, stated: Mention[]): Mention | undefined {
  const comparable = stated.filter((figure) => figure.percent === value.percent || isUnitless(value));
  return (
    comparable.find((figure) => nearlyEqual(toMagnitude(figure), toMagnitude(value))) ??
    comparable.find((figure) => agreeWithinRounding(figure, value)) ??
    comparable.find((figure) => figure.percent && nearlyEqual(toMagnitude(figure), toMagnitude(value) * 100))
  );
}

/** Adds to the value what only the statement says about it: its precision, currency, sign and period. */
export function mergeRestatement(value: Mention, restated: Mention | undefined): Mention {
  if (!restated) return value;
  const equal = nearlyEqual(toMagnitude(restated), toMagnitude(value)) || !agreeWithinRounding(restated, value);
  return {
    ...(equal ? restated : value),
    currency: value.currency ?? restated.currency,
    percent: restated.percent,
    points: value.points || restated.points,
    measure: value.measure ?? restated.measure,
    minus: value.minus || restated.minus,
    subject: restated.subject,
    tone: restated.tone,
    per: value.per ?? restated.per,
    periods: restated.periods,
  };
}

/** Reads the figures that make up the answer. They come from the value, or from the statement if there is no value. */
export function readAnswerFigures(assertion: Assertion): Mention[] {
  const stated = readStatementFigures(assertion.statement);
  if (assertion.value === null || assertion.value === undefined) {
    return stated.filter((figure) => !isIncidental(figure));
  }
  return readValueFigures(assertion).map((value) => mergeRestatement(value, findRestatement(value, stated)));
}

export function toSignedAmount(figure: Mention): number {
  return isNegative(figure) ? -toMagnitude(figure) : toMagnitude(figure);
}

/** Returns an assertion's amount, signed and in whole units, if its answer has exactly one figure. */
export function readAmount(assertion: Assertion): number | undefined {
  const [only, ...others] = readAnswerFigures(assertion);
  return only && others.length === 0 ? toSignedAmount(only) : undefined;
}

/**
 * Whether two answers differ by more than rounding and spelling. Unless both have figures or both have a value, they
 * cannot be compared and do not disagree.
 */
export function disagree(a: Assertion, b: Assertion): boolean {
  const [first, second] = [readAnswerFigures(a), readAnswerFigures(b)];
  if (first.length > 0 && second.length > 0) {
    const [fewer, more] = first.length <= second.length ? [first, second] : [second, first];
    return !fewer.every((figure) => more.some((other) => isSameAmount(figure, other)));
  }
  if ((a.value ?? null) === null || (b.value ?? null) === null) return false;
  return normalizeText(String(a.value)) !== normalizeText(String(b.value));
}

function isSameAmount(a: Mention, b: Mention): boolean {
  const sameSign = isNegative(a) === isNegative(b) || toMagnitude(a) === 0;
  const sameKind = a.percent === b.percent || isUnitless(a) || isUnitless(b);
  // "$20" beside "$20.40" is another price, not a rounding.
  const prices = [a, b].every((figure) => figure.currency && !figure.scale && !figure.hedge && figure.digits < 1000);
  const equal = prices ? nearlyEqual(a.digits, b.digits) : agreeWithinRounding(a, b);
  return sameSign && sameKind && currenciesAgree(a.currency, b.currency) && equal;
}

export function normalizeText(text: string): string {
  const words = text
    .normalize('NFKC')
    .toLowerCase()
    .match(/[\p{L}\p{N}+#]+/gu);
  return words?.join(' ') ?? '';
}

/** Formats the value with its unit and every digit. The statement is shown if the value alone would mislead. */
export function displayValue(assertion: Assertion): string {
  const { statement, value } = assertion;
  if (typeof value === 'boolean') return value ? 'Yes' : 'No';
  const text = typeof value === 'number' ? formatNumber(value) : (value ?? '').trim();
  if (!text) return statement;
  const [figure] = readValueFigures(assertion);
  const [answer] = readAnswerFigures(assertion);
  if (figure && answer && isNegative(answer) && !isNegative(figure)) return statement;
  if (typeof value === 'number' && /^(?:1[6-9]|20)\d\d$/.test(String(value)) && statement.includes(String(value))) {
    return appendUnit(String(value), assertion.unit?.replace(/^years?$/i, '') ?? '');
  }
  if (figure && answer?.percent && !figure.percent) return answer.text;
  return figure ? appendUnit(text, assertion.unit?.trim() ?? '') : text;
}

/** Appends a unit to a text, leaving out the parts of the unit that the text already shows. */
function appendUnit(text: string, unit: string): string {
  const [shown] = readFiguresAndDates(text).figures;
  const missing = unit.split(/\s+/).filter((word) => {
    if (shown?.currency && findCurrency(word) && !/\//.test(word)) return false;
    if (shown?.scale && parseUnitScale(word)) return false;
    return !(shown?.percent && PERCENT.test(word)) && !text.toLowerCase().split(' ').includes(word.toLowerCase());
  });
  const rest = missing.join(' ');
  return /^(?:%|percent)$/i.test(rest) ? `${text}%` : `${text} ${rest}`.trim();
}
