import type { Source } from '../boundary/claim.ts';
import { currenciesAgree } from '../text/currencies.ts';
import { areDatesCompatible, type DateParts, findDates, formatDate } from '../text/dates.ts';
import { formatScale } from '../text/scales.ts';
import { isSamePeriod } from './calendar.ts';
import { HEADCOUNT_NOUN, toMagnitude } from './figures.ts';
import { isNegative, type Mention } from './mentions.ts';
import { isRoundedFrom, nearlyEqual } from './rounding.ts';
import type { SourceFigure } from './source-figures.ts';
import { findBetterRow, findBetterSectionOrColumn, measureWordOverlap, TOTAL } from './wording.ts';

export interface FigureSearch {
  printed: SourceFigure[];
  source: Source;
  statement: string;
  item?: string;
  /** `question` and `asOf` are set only for the figure that is the answer. */
  question?: string;
  asOf?: DateParts;
  /** Returns the item that a figure clearly belongs to, if the claim wrongly presents it as its own item's. */
  findOtherOwner?(figure: SourceFigure): string | undefined;
}

/** Why a figure was not matched. `near` means that the passage has the digits and something else is wrong. */
export type Mismatch = { reason: string; near: boolean };
export type Match = { found: SourceFigure } | Mismatch;

type FigureCheck = (claimed: Mention, figure: SourceFigure, search: FigureSearch) => string | undefined;

const OUTFLOW =
  /\b(?:expens|costs?\b|purchas|repurchas|dividend|payment|paid|provision|used\b|expenditure|depreciation|amorti[sz]|less\b|allowance|treasury|acquisition|repayment)/i;
const MAX_CANDIDATES = 100;
const LATEST = /\b(?:latest|most recent|newest)\b/i;
const ASKS_DATE =
  /\bwhen\b|\b(?:what|which)(?: \w+)? (?:year|date)\b|\b(?:year|date) (?:of|did|was)\b|\bfound(?:ed|ing)\b/i;

const ASKS_PER_SHARE = /\b(?:earnings|income|loss|dividends?) per (?:\w+ )?share\b|\bEPS\b/i;
const ASKS_TOTAL =
  /^what (?:was|were|is|are) (?:the |total |net )*(?:revenues?|sales|income|earnings)(?: in | for |\?)/i;
/** Matches a question that may ask for another kind of quantity, or for more than one. */
const ASKS_MORE = /\b(?:and|or|shares|growth|change|compared|percent(?:age)?)\b|%/i;

/** The checks run in this order. If every candidate fails, the one that passed the most checks gives the reason. */
const FIGURE_CHECKS: FigureCheck[] = [
  checkYear,
  checkOwner,
  checkKind,
  checkSign,
  checkRow,
  checkAskedKind,
  checkPeriod,
  checkLatest,
];

/** Finds the figure in the passage that supports a claimed figure. */
export function matchFigure(claimed: Mention, search: FigureSearch): Match {
  const sized = search.printed.filter((figure) => matchesMagnitude(claimed, figure));
  const exact = sized.filter(({ digits }) => nearlyEqual(digits, claimed.digits));
  let closest: { passed: number; reason: string } | undefined;
  for (const figure of [...new Set([...exact, ...sized])].slice(0, MAX_CANDIDATES)) {
    const fault = findFirstFault(claimed, figure, search);
    if (!fault) return { found: figure };
    if (!closest || fault.passed > closest.passed) closest = fault;
  }
  return closest ? { reason: closest.reason, near: true } : explainMissingFigure(claimed, search.printed);
}

function findFirstFault(
  claimed: Mention,
  figure: SourceFigure,
  search: FigureSearch,
): { passed: number; reason: string } | undefined {
  for (const [passed, test] of FIGURE_CHECKS.entries()) {
    const reason = test(claimed, figure, search);
    if (reason) return { passed, reason };
  }
  return undefined;
}

function matchesMagnitude(claimed: Mention, figure: SourceFigure): boolean {
  if (figure.yearLike) return toMagnitude(claimed) === figure.digits;
  return figure.scales.some((scale) => {
    const copied = claimed.text === figure.text && (claimed.scale ?? 1) === scale;
    return copied || isRoundedFrom(claimed, toMagnitude({ digits: figure.digits, scale }));
  });
}

function explainMissingFigure(claimed: Mention, printed: SourceFigure[]): Mismatch {
  const amounts = printed.filter(({ yearLike, spelled }) => !yearLike && !spelled);
  const rescaled = amounts.find(({ digits, percent }) => {
    const scales = [1e-3, 1, 1e3, 1e6, 1e9, 1e12];
    return (
      percent === claimed.percent &&
      scales.some(
        (scale) => isRoundedFrom({ ...claimed, scale: 1 }, digits / scale) || isRoundedFrom(claimed, digits * scale),
      )
    );
  });
  if (rescaled)
    return {
      near: true,
      reason: `${quoteFigure(claimed)} has the wrong scale: the passage has ${describeFigure(rescaled)}.`,
    };
  if (amounts.length === 0)
    return { near: false, reason: `${quoteFigure(claimed)} is not in the passage, which has no figures.` };
  const distance = (figure: SourceFigure): number => {
    const size = figure.digits * (figure.scales[0] ?? 1);
    return Math.abs(Math.log((size + 1) / (toMagnitude(claimed) + 1))) + (figure.percent === claimed.percent ? 0 : 100);
  };
  const nearest = amounts.toSorted((a, b) => distance(a) - distance(b)).slice(0, 2);
  const has = nearest.map(describeFigure).join(', then ');
  return { near: false, reason: `${quoteFigure(claimed)} is not in the passage, where the nearest is ${has}.` };
}

function appendScale(text: string, scale: number | undefined): string {
  const shown = /[a-z]/i.test(text.replace(/^\D+/, ''));
  return shown || !scale ? text : `${text} ${formatScale(scale)}`.trim();
}

export function quoteFigure({ text, scale }: Mention): string {
  return `"${appendScale(text, scale)}"`;
}

function describeFigure(figure: SourceFigure): string {
  const about = [
    figure.row?.label.slice(-80),
    figure.row?.column,
    figure.periods[0] && formatDate(figure.periods[0]),
  ].filter(Boolean);
  const amount = appendScale(figure.text.replace(/\s+/g, ' '), figure.scales[0]);
  return about.length > 0 ? `${amount} (${about.join(', ')})` : amount;
}

function checkYear(claimed: Mention, figure: SourceFigure, { question, statement }: FigureSearch): string | undefined {
  if (!figure.yearLike) return undefined;
  const counts = statement.startsWith(claimed.text, claimed.start) && HEADCOUNT_NOUN.test(statement.slice(claimed.end));
  const asYear =
    !claimed.currency && !claimed.percent && !counts && (question === undefined || ASKS_DATE.test(question));
  return asYear
    ? undefined
    : `${quoteFigure(claimed)} is only a date in the passage; give the quantity that was asked for.`;
}

function checkOwner(
  claimed: Mention,
  figure: SourceFigure,
  { findOtherOwner, item }: FigureSearch,
): string | undefined {
  const owner = findOtherOwner?.(figure);
  return owner && `${quoteFigure(claimed)} is given for ${owner} in the source, not for ${item}.`;
}

function checkKind(claimed: Mention, figure: SourceFigure): string | undefined {
  const has = `the passage has ${describeFigure(figure)}`;
  if (claimed.percent && !figure.percent && !figure.maybePercent)
    return `${quoteFigure(claimed)} is no percentage: ${has}.`;
  if (!claimed.percent && figure.percent) return `${quoteFigure(claimed)} is a percentage: ${has}.`;
  if (claimed.per && figure.per && claimed.per !== figure.per)
    return `${quoteFigure(claimed)} is per ${figure.per} in the passage, not per ${claimed.per}.`;
  if (claimed.currency && figure.countsShares)
    return `${quoteFigure(claimed)} is a number of shares, not money: ${has}.`;
  if (currenciesAgree(claimed.currency, figure.currency)) return undefined;
  return `${quoteFigure(claimed)} has the wrong currency: ${has} in ${figure.currency}.`;
}

/** Refuses the wrong kind of quantity for the question, even when the passage has no better row to point to. */
function checkAskedKind(claimed: Mention, figure: SourceFigure, { question = '' }: FigureSearch): string | undefined {
  if (ASKS_MORE.test(question)) return undefined;
  const isTotal = figure.countsShares || figure.scales.every((scale) => scale >= 1e6);
  if (ASKS_PER_SHARE.test(question) && isTotal) {
    return `${quoteFigure(claimed)} is not the amount per share that was asked for: it is ${describeFigure(figure)}.`;
  }
  return ASKS_TOTAL.test(question) && claimed.percent
    ? `${quoteFigure(claimed)} is a percentage, but an amount was asked for.`
    : undefined;
}

function checkSign(claimed: Mention, figure: SourceFigure): string | undefined {
  if (figure.digits === 0 || isNegative(claimed) === isNegative(figure)) return undefined;
  if (isNegative(claimed)) {
    const word = claimed.tone === 'fall' ? /\b(?:declin|decreas|reduc|fell|drop)/i : /\b(?<!\()loss/i;
    const saidElsewhere =
      !claimed.minus && !figure.tone && word.test(figure.subject) && !/\(|\bincome\b/i.test(figure.subject);
    return saidElsewhere
      ? undefined
      : `${quoteFigure(claimed)} is given as a loss, fall or negative, but the passage has a positive ${describeFigure(figure)}.`;
  }
  // Accounts print an expense in parentheses, but a reader states it as a positive amount.
  const outflow =
    OUTFLOW.test(figure.row?.label ?? '') &&
    (OUTFLOW.test(claimed.subject) || /\b(?:spent|bought)\b/.test(claimed.subject));
  if (
    outflow ||
    (!figure.minus && !claimed.tone && measureWordOverlap(claimed.subject, 'loss fall decline change') > 0)
  )
    return undefined;
  return `${quoteFigure(claimed)} has the wrong sign: the passage has ${describeFigure(figure)}, which is a loss, fall or negative.`;
}

function checkRow(claimed: Mention, figure: SourceFigure, search: FigureSearch): string | undefined {
  const { printed, statement, question, item = '' } = search;
  const rival =
    findBetterRow(figure, printed, claimed.subject, item) ??
    findBetterRow(figure, printed, question ?? '', item) ??
    findBetterSectionOrColumn(figure, printed, `${item} ${statement}`) ??
    (TOTAL.test(question ?? '') ? findBetterSectionOrColumn(figure, printed, `${item} ${question}`) : undefined);
  if (!rival) return undefined;
  const sameYear = findSameMeasure(rival, printed).find(({ periods }) => periods[0]?.year === figure.periods[0]?.year);
  const place = rival.row?.label === figure.row?.label ? 'part of the table' : 'row';
  return `${quoteFigure(claimed)} is from the wrong ${place}: it is ${describeFigure(figure)}, and the passage has ${describeFigure(sameYear ?? rival)}.`;
}

function checkPeriod(claimed: Mention, figure: SourceFigure, search: FigureSearch): string | undefined {
  if (figure.periods.length === 0) return undefined;
  const fits = ({ periods }: SourceFigure, dates: DateParts[]): boolean =>
    dates.some((date) =>
      periods.some(
        (period) =>
          isSamePeriod(date, period, search.source) || (date === search.asOf && areDatesCompatible(date, period)),
      ),
    );
  const asked = findDates(search.question ?? '').filter(({ year }) => year);
  const compares = /\b(?:since|from|than|after|before|compared|until|by)\b/i.test(search.question ?? '');
  const wanted = [claimed.periods, search.asOf ? [search.asOf] : [], compares ? [] : asked];
  const [missed] = wanted.find((dates) => dates.length > 0 && !fits(figure, dates)) ?? [];
  if (!missed) return undefined;
  const right = findSameMeasure(figure, search.printed).find((other) => fits(other, [missed]));
  const advice = right ? `the passage has ${describeFigure(right)}` : 'give the date that the passage gives it';
  return `${quoteFigure(claimed)} is for ${figure.periods.slice(0, 3).map(formatDate).join(' or ')}, not ${formatDate(missed)}: ${advice}.`;
}

function checkLatest(claimed: Mention, figure: SourceFigure, { question, printed }: FigureSearch): string | undefined {
  const latestYear = ({ periods }: SourceFigure): number => Math.max(0, ...periods.map(({ year }) => year ?? 0));
  if (!LATEST.test(question ?? '') || latestYear(figure) === 0) return undefined;
  const reported = findSameMeasure(figure, printed).filter(
    ({ subject }) => !/forecast|guidance|outlook|project|budget|target/i.test(subject),
  );
  const [newest] = reported.toSorted((a, b) => latestYear(b) - latestYear(a));
  if (!newest || latestYear(newest) <= latestYear(figure)) return undefined;
  return `${quoteFigure(claimed)} is for ${latestYear(figure)}, but the latest was asked for: the passage has ${describeFigure(newest)}.`;
}

/** Finds the same measure in every period: the figures of one table row, or of keys that differ only in their year. */
function findSameMeasure(figure: SourceFigure, printed: SourceFigure[]): SourceFigure[] {
  const describeMeasure = ({ row }: SourceFigure): string | undefined =>
    row && [row.heading, row.label, row.column].join('\n').replace(/\d{4}/g, '');
  const measure = describeMeasure(figure);
  return measure
    ? printed.filter((other) => other.percent === figure.percent && describeMeasure(other) === measure)
    : [];
}
