import type { Assertion } from '../boundary/claim.ts';
import { isBare, isLoose, readText, sizeOf } from './figures.ts';
import { isNegative, type Mention, mentionsIn } from './mentions.ts';
import { same, sameSize } from './rounding.ts';
import { currencyIn, PERCENT, rateAfter, sameCurrency, scaleOfUnit, statedScale } from './units.ts';

/** The figures of a statement, which may state their scale once: "130,497 (in millions)". */
export function statedIn(statement: string, names: string[] = []): Mention[] {
  const scale = statedScale(statement);
  return mentionsIn(statement, readText(statement, names)).map((mention) => {
    const scaled = !mention.scale && !mention.percent && !mention.spelled && mention.step !== 0.01;
    return scaled ? { ...mention, scale } : mention;
  });
}

/** The figures of `value`, read with `unit`. A text may have none, and a range has two. */
export function valueFigures({ value, unit }: Assertion, names: string[] = []): Mention[] {
  if (value === null || value === undefined) return [];
  const figures =
    typeof value === 'number' ? [figureOf(value)] : statedIn(value, names).filter(({ denominator }) => !denominator);
  return figures.map((figure) => {
    const currency = figure.currency ?? currencyIn(unit ?? '');
    const percent = figure.percent || (!currency && PERCENT.test(unit ?? ''));
    const hundredths = /^(?:cents?|bps|basis points?)\b/i.test(unit ?? '') ? 0.01 : undefined;
    const scale = figure.scale ?? (percent ? undefined : (hundredths ?? scaleOfUnit(unit ?? '')));
    const per = figure.per ?? rateAfter(/(?:\bper |\/).*/.exec(unit ?? '')?.[0] ?? '');
    return { ...figure, currency, percent, scale, per };
  });
}

function figureOf(value: number): Mention {
  const text = formatNumber(value);
  const step = 10 ** -(text.split('.')[1]?.length ?? 0);
  const numeral = { start: 0, end: text.length, text, digits: Math.abs(value), step, spelled: false };
  return { ...numeral, percent: false, minus: value < 0, subject: '', periods: [] };
}

const EVERY_DIGIT = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 17 });

export function formatNumber(value: number): string {
  return EVERY_DIGIT.format(value);
}

/** The statement's figure that says what the value says. */
export function twinOf(value: Mention, stated: Mention[]): Mention | undefined {
  const comparable = stated.filter((figure) => figure.percent === value.percent || isBare(value));
  return (
    comparable.find((figure) => same(sizeOf(figure), sizeOf(value))) ??
    comparable.find((figure) => sameSize(figure, value)) ??
    comparable.find((figure) => figure.percent && same(sizeOf(figure), sizeOf(value) * 100))
  );
}

/** The value, with what only the statement says of it: its precision, currency, sign and period. */
export function inContext(value: Mention, twin: Mention | undefined): Mention {
  if (!twin) return value;
  const equal = same(sizeOf(twin), sizeOf(value)) || !sameSize(twin, value);
  return {
    ...(equal ? twin : value),
    currency: value.currency ?? twin.currency,
    percent: twin.percent,
    minus: value.minus || twin.minus,
    subject: twin.subject,
    tone: twin.tone,
    per: value.per ?? twin.per,
    periods: twin.periods,
  };
}

/** The figures that answer: the value's or, with no value, the statement's. */
export function answerOf(assertion: Assertion): Mention[] {
  const stated = statedIn(assertion.statement);
  if (assertion.value === null || assertion.value === undefined) {
    return stated.filter((figure) => !isLoose(figure));
  }
  return valueFigures(assertion).map((value) => inContext(value, twinOf(value, stated)));
}

export function signedSize(figure: Mention): number {
  return isNegative(figure) ? -sizeOf(figure) : sizeOf(figure);
}

/** The one amount that an assertion gives, signed and in whole units. */
export function amountOf(assertion: Assertion): number | undefined {
  const [only, ...others] = answerOf(assertion);
  return only && others.length === 0 ? signedSize(only) : undefined;
}

/** Whether two answers differ by more than rounding and spelling. Two statements with no value or figure never do. */
export function disagree(a: Assertion, b: Assertion): boolean {
  const [first, second] = [answerOf(a), answerOf(b)];
  if (first.length > 0 && second.length > 0) {
    const [fewer, more] = first.length <= second.length ? [first, second] : [second, first];
    return !fewer.every((figure) => more.some((other) => sameAmount(figure, other)));
  }
  if ((a.value ?? null) === null || (b.value ?? null) === null) return false;
  return plainText(String(a.value)) !== plainText(String(b.value));
}

function sameAmount(a: Mention, b: Mention): boolean {
  const sameSign = isNegative(a) === isNegative(b) || sizeOf(a) === 0;
  const sameKind = a.percent === b.percent || isBare(a) || isBare(b);
  // "$20" beside "$20.40" is another price, not a rounding.
  const prices = [a, b].every((figure) => figure.currency && !figure.scale && !figure.hedge && figure.digits < 1000);
  const equal = prices ? same(a.digits, b.digits) : sameSize(a, b);
  return sameSign && sameKind && sameCurrency(a.currency, b.currency) && equal;
}

export function plainText(text: string): string {
  const words = text
    .normalize('NFKC')
    .toLowerCase()
    .match(/[\p{L}\p{N}+#]+/gu);
  return words?.join(' ') ?? '';
}

/** The value with its unit and every digit. The statement stands in where the value alone would mislead. */
export function displayValue(assertion: Assertion): string {
  const { statement, value } = assertion;
  const text = typeof value === 'number' ? formatNumber(value) : (value ?? '').trim();
  if (!text) return statement;
  const [figure] = valueFigures(assertion);
  const [answer] = answerOf(assertion);
  if (figure && answer && isNegative(answer) && !isNegative(figure)) return statement;
  if (typeof value === 'number' && /^(?:1[6-9]|20)\d\d$/.test(String(value)) && statement.includes(String(value))) {
    return withUnit(String(value), assertion.unit?.replace(/^years?$/i, '') ?? '');
  }
  if (figure && answer?.percent && !figure.percent) return answer.text;
  return figure ? withUnit(text, assertion.unit?.trim() ?? '') : text;
}

/** Leaves out the parts of a unit that the text already shows. */
function withUnit(text: string, unit: string): string {
  const [shown] = readText(text).figures;
  const missing = unit.split(/\s+/).filter((word) => {
    if (shown?.currency && currencyIn(word) && !/\//.test(word)) return false;
    if (shown?.scale && scaleOfUnit(word)) return false;
    return !(shown?.percent && PERCENT.test(word)) && !text.toLowerCase().split(' ').includes(word.toLowerCase());
  });
  const rest = missing.join(' ');
  return /^(?:%|percent)$/i.test(rest) ? `${text}%` : `${text} ${rest}`.trim();
}
