import type { Source } from '../boundary/claim.ts';
import { areDatesCompatible, type DateParts, findDates, formatDate } from '../text/dates.ts';
import { samePeriod } from './calendar.ts';
import { HEADS, sizeOf } from './figures.ts';
import { isNegative, type Mention } from './mentions.ts';
import type { Printed } from './printed.ts';
import { roundsFrom, same } from './rounding.ts';
import { sameCurrency, scaleName } from './units.ts';
import { betterPart, betterRow, sharedPart, TOTAL } from './wording.ts';

export interface Search {
  printed: Printed[];
  source: Source;
  statement: string;
  item?: string;
  /** These two bind only the figure that answers. */
  question?: string;
  asOf?: DateParts;
  /** The other item whose figure this plainly is, where the claim passes it off as its own item's. */
  takenFrom?(figure: Printed): string | undefined;
}

/** `near` when the passage has the digits, and something else is wrong. */
export type Miss = { reason: string; near: boolean };
export type Match = { found: Printed } | Miss;

type Test = (claimed: Mention, figure: Printed, search: Search) => string | undefined;

const OUTFLOW =
  /\b(?:expens|costs?\b|purchas|repurchas|dividend|payment|paid|provision|used\b|expenditure|depreciation|amorti[sz]|less\b|allowance|treasury|acquisition|repayment)/i;
const MOST_CANDIDATES = 100;
const LATEST = /\b(?:latest|most recent|newest)\b/i;
const ASKS_DATE =
  /\bwhen\b|\b(?:what|which)(?: \w+)? (?:year|date)\b|\b(?:year|date) (?:of|did|was)\b|\bfound(?:ed|ing)\b/i;

const ASKS_PER_SHARE = /\b(?:earnings|income|loss|dividends?) per (?:\w+ )?share\b|\bEPS\b/i;
const ASKS_TOTAL =
  /^what (?:was|were|is|are) (?:the |total |net )*(?:revenues?|sales|income|earnings)(?: in | for |\?)/i;
/** The question may want something else, or more than one thing. */
const ASKS_MORE = /\b(?:and|or|shares|growth|change|compared|percent(?:age)?)\b|%/i;

/** In order: the reason comes from the figure that got furthest. */
const TESTS: Test[] = [yearFault, ownerFault, kindFault, signFault, rowFault, askedFault, periodFault, latestFault];

/** Finds the printed figure that supports a claimed one. */
export function matchFigure(claimed: Mention, search: Search): Match {
  const sized = search.printed.filter((figure) => hasSize(claimed, figure));
  const exact = sized.filter(({ digits }) => same(digits, claimed.digits));
  let closest: { passed: number; reason: string } | undefined;
  for (const figure of [...new Set([...exact, ...sized])].slice(0, MOST_CANDIDATES)) {
    const fault = firstFault(claimed, figure, search);
    if (!fault) return { found: figure };
    if (!closest || fault.passed > closest.passed) closest = fault;
  }
  return closest ? { reason: closest.reason, near: true } : absence(claimed, search.printed);
}

function firstFault(claimed: Mention, figure: Printed, search: Search): { passed: number; reason: string } | undefined {
  for (const [passed, test] of TESTS.entries()) {
    const reason = test(claimed, figure, search);
    if (reason) return { passed, reason };
  }
  return undefined;
}

function hasSize(claimed: Mention, figure: Printed): boolean {
  if (figure.yearLike) return sizeOf(claimed) === figure.digits;
  return figure.scales.some((scale) => {
    const copied = claimed.text === figure.text && (claimed.scale ?? 1) === scale;
    return copied || roundsFrom(claimed, sizeOf({ digits: figure.digits, scale }));
  });
}

function absence(claimed: Mention, printed: Printed[]): Miss {
  const amounts = printed.filter(({ yearLike, spelled }) => !yearLike && !spelled);
  const rescaled = amounts.find(({ digits, percent }) => {
    const scales = [1e-3, 1, 1e3, 1e6, 1e9, 1e12];
    return (
      percent === claimed.percent &&
      scales.some(
        (scale) => roundsFrom({ ...claimed, scale: 1 }, digits / scale) || roundsFrom(claimed, digits * scale),
      )
    );
  });
  if (rescaled)
    return { near: true, reason: `${quote(claimed)} has the wrong scale: the passage has ${describe(rescaled)}.` };
  if (amounts.length === 0)
    return { near: false, reason: `${quote(claimed)} is not in the passage, which has no figures.` };
  const distance = (figure: Printed): number => {
    const size = figure.digits * (figure.scales[0] ?? 1);
    return Math.abs(Math.log((size + 1) / (sizeOf(claimed) + 1))) + (figure.percent === claimed.percent ? 0 : 100);
  };
  const nearest = amounts.toSorted((a, b) => distance(a) - distance(b)).slice(0, 2);
  const has = nearest.map(describe).join(', then ');
  return { near: false, reason: `${quote(claimed)} is not in the passage, where the nearest is ${has}.` };
}

function withScale(text: string, scale: number | undefined): string {
  const shown = /[a-z]/i.test(text.replace(/^\D+/, ''));
  return shown || !scale ? text : `${text} ${scaleName(scale)}`.trim();
}

export function quote({ text, scale }: Mention): string {
  return `"${withScale(text, scale)}"`;
}

function describe(figure: Printed): string {
  const about = [
    figure.row?.label.slice(-80),
    figure.row?.column,
    figure.periods[0] && formatDate(figure.periods[0]),
  ].filter(Boolean);
  const amount = withScale(figure.text.replace(/\s+/g, ' '), figure.scales[0]);
  return about.length > 0 ? `${amount} (${about.join(', ')})` : amount;
}

function yearFault(claimed: Mention, figure: Printed, { question, statement }: Search): string | undefined {
  if (!figure.yearLike) return undefined;
  const counts = statement.startsWith(claimed.text, claimed.start) && HEADS.test(statement.slice(claimed.end));
  const asYear =
    !claimed.currency && !claimed.percent && !counts && (question === undefined || ASKS_DATE.test(question));
  return asYear ? undefined : `${quote(claimed)} is only a date in the passage; give the quantity that was asked for.`;
}

function ownerFault(claimed: Mention, figure: Printed, { takenFrom, item }: Search): string | undefined {
  const owner = takenFrom?.(figure);
  return owner && `${quote(claimed)} is given for ${owner} in the source, not for ${item}.`;
}

function kindFault(claimed: Mention, figure: Printed): string | undefined {
  const has = `the passage has ${describe(figure)}`;
  if (claimed.percent && !figure.percent && !figure.maybePercent) return `${quote(claimed)} is no percentage: ${has}.`;
  if (!claimed.percent && figure.percent) return `${quote(claimed)} is a percentage: ${has}.`;
  if (claimed.per && figure.per && claimed.per !== figure.per)
    return `${quote(claimed)} is per ${figure.per} in the passage, not per ${claimed.per}.`;
  if (claimed.currency && figure.countsShares) return `${quote(claimed)} is a number of shares, not money: ${has}.`;
  if (sameCurrency(claimed.currency, figure.currency)) return undefined;
  return `${quote(claimed)} has the wrong currency: ${has} in ${figure.currency}.`;
}

/** The right digits of the wrong kind of quantity, where the passage has no better row to show it. */
function askedFault(claimed: Mention, figure: Printed, { question = '' }: Search): string | undefined {
  if (ASKS_MORE.test(question)) return undefined;
  const isTotal = figure.countsShares || figure.scales.every((scale) => scale >= 1e6);
  if (ASKS_PER_SHARE.test(question) && isTotal) {
    return `${quote(claimed)} is not the amount per share that was asked for: it is ${describe(figure)}.`;
  }
  return ASKS_TOTAL.test(question) && claimed.percent
    ? `${quote(claimed)} is a percentage, but an amount was asked for.`
    : undefined;
}

function signFault(claimed: Mention, figure: Printed): string | undefined {
  if (figure.digits === 0 || isNegative(claimed) === isNegative(figure)) return undefined;
  if (isNegative(claimed)) {
    const word = claimed.tone === 'fall' ? /\b(?:declin|decreas|reduc|fell|drop)/i : /\b(?<!\()loss/i;
    const saidElsewhere =
      !claimed.minus && !figure.tone && word.test(figure.subject) && !/\(|\bincome\b/i.test(figure.subject);
    return saidElsewhere
      ? undefined
      : `${quote(claimed)} is given as a loss, fall or negative, but the passage has a positive ${describe(figure)}.`;
  }
  // Accounts print an expense in parentheses, and a reader calls it an expense of that size.
  const outflow =
    OUTFLOW.test(figure.row?.label ?? '') &&
    (OUTFLOW.test(claimed.subject) || /\b(?:spent|bought)\b/.test(claimed.subject));
  if (outflow || (!figure.minus && !claimed.tone && sharedPart(claimed.subject, 'loss fall decline change') > 0))
    return undefined;
  return `${quote(claimed)} has the wrong sign: the passage has ${describe(figure)}, which is a loss, fall or negative.`;
}

function rowFault(claimed: Mention, figure: Printed, search: Search): string | undefined {
  const { printed, statement, question, item = '' } = search;
  const rival =
    betterRow(figure, printed, claimed.subject, item) ??
    betterRow(figure, printed, question ?? '', item) ??
    betterPart(figure, printed, `${item} ${statement}`) ??
    (TOTAL.test(question ?? '') ? betterPart(figure, printed, `${item} ${question}`) : undefined);
  if (!rival) return undefined;
  const sameYear = rowOf(rival, printed).find(({ periods }) => periods[0]?.year === figure.periods[0]?.year);
  const place = rival.row?.label === figure.row?.label ? 'part of the table' : 'row';
  return `${quote(claimed)} is from the wrong ${place}: it is ${describe(figure)}, and the passage has ${describe(sameYear ?? rival)}.`;
}

function periodFault(claimed: Mention, figure: Printed, search: Search): string | undefined {
  if (figure.periods.length === 0) return undefined;
  const fits = ({ periods }: Printed, dates: DateParts[]): boolean =>
    dates.some((date) =>
      periods.some(
        (period) =>
          samePeriod(date, period, search.source) || (date === search.asOf && areDatesCompatible(date, period)),
      ),
    );
  const asked = findDates(search.question ?? '').filter(({ year }) => year);
  const compares = /\b(?:since|from|than|after|before|compared|until|by)\b/i.test(search.question ?? '');
  const wanted = [claimed.periods, search.asOf ? [search.asOf] : [], compares ? [] : asked];
  const [missed] = wanted.find((dates) => dates.length > 0 && !fits(figure, dates)) ?? [];
  if (!missed) return undefined;
  const right = rowOf(figure, search.printed).find((other) => fits(other, [missed]));
  const advice = right ? `the passage has ${describe(right)}` : 'give the date that the passage gives it';
  return `${quote(claimed)} is for ${figure.periods.slice(0, 3).map(formatDate).join(' or ')}, not ${formatDate(missed)}: ${advice}.`;
}

function latestFault(claimed: Mention, figure: Printed, { question, printed }: Search): string | undefined {
  const yearOf = ({ periods }: Printed): number => Math.max(0, ...periods.map(({ year }) => year ?? 0));
  if (!LATEST.test(question ?? '') || yearOf(figure) === 0) return undefined;
  const reported = rowOf(figure, printed).filter(
    ({ subject }) => !/forecast|guidance|outlook|project|budget|target/i.test(subject),
  );
  const [newest] = reported.toSorted((a, b) => yearOf(b) - yearOf(a));
  if (!newest || yearOf(newest) <= yearOf(figure)) return undefined;
  return `${quote(claimed)} is for ${yearOf(figure)}, but the latest was asked for: the passage has ${describe(newest)}.`;
}

/** The same measure in other periods: one table row, or keys that differ only in their year. */
function rowOf(figure: Printed, printed: Printed[]): Printed[] {
  const measureOf = ({ row }: Printed): string | undefined =>
    row && [row.heading, row.label, row.column].join('\n').replace(/\d{4}/g, '');
  const measure = measureOf(figure);
  return measure ? printed.filter((other) => other.percent === figure.percent && measureOf(other) === measure) : [];
}
