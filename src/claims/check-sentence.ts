import type { Assertion } from '../boundary/claim.ts';
import { currenciesAgree } from '../text/currencies.ts';
import { ItemNames } from '../text/item-names.ts';
import { type Span, sliceBefore } from '../text/spans.ts';
import { readAnswerFigures, readStatementFigures, toSignedAmount } from './amount.ts';
import { type Figure, isIncidental, isUnitless, readFiguresAndDates, toMagnitude } from './figures.ts';
import { isNegative, type Mention } from './mentions.ts';
import { findOwnerInSentence } from './owner.ts';
import { isRoundedFrom } from './rounding.ts';

export interface SentenceContext {
  cited: (Assertion & { item?: string | null })[];
  /** The names of the items. Digits in a name are not figures, and one item's figure cannot be given to another. */
  names: string[];
  /** Texts whose numbers may be repeated freely. */
  given: string[];
}

/** With more amounts than this, results computed from pairs would match too many numbers by chance. */
const MAX_PAIRED = 12;
const SMALL_COUNT = 12;
const WITHHELD = '[unchecked figure]';

const SUM = /\b(?:total\w*|combined|together|sum|aggregate|collectively|jointly|between them|plus|in all|both)\b/i;
const MEAN = /\b(?:average\w*|mean)\b/i;
const GAP =
  /\b(?:more|less|fewer|\w{2,12}er than|higher|lower|cheaper|gap|differ\w+|spread|ahead|behind|above|below|exceed\w*|lead\w*|trail\w*|by|up|down|rose|fell|grew|growth|increase\w*|decrease\w*|decline\w*|drop\w*|premium|discount|sav\w+|extra|change\w*)\b/i;
const SHARE = /\b(?:of|share|margin|ratio|accounts?|represent\w*|makes? up)\b/i;
const RATIO = /\b(?:ratio|per|factor|multiple)\b/i;
/** The words by which a sentence says that a figure was calculated. */
export const OPERATION_WORDS = { sum: SUM, mean: MEAN, gap: GAP, share: SHARE, ratio: RATIO };
export const TIMES = /^(?: ?[x×]\b| ?×| times\b|-?fold\b|:1\b| to 1\b)/i;
const RANKED = /\b(?:top|bottom|all|of(?: the)?|other|remaining|these) $/i;
const COUNTED =
  /^(?: of(?: the| these| those)?\b|(?: [a-z-]+)? (?:companies|firms|vendors|countries|items|sectors|regions|groups|sources|claims|questions|competitors|providers|products|others|filings)\b)/i;

const givenFigures = new WeakMap<string[], Map<number, Figure[]>>();

/** Returns a fault if a sentence has a number that is neither in the claims it cites nor computed from them. */
export function checkSentence(text: string, context: SentenceContext): string | undefined {
  const [first] = findUnsupportedFigures(text, context);
  return first?.fault;
}

/** Redacts the amounts that no claim supports from text that cannot be refused, such as an `unresolved` entry. */
export function redactUnsupportedFigures(text: string, context: SentenceContext, { everyNumber = false } = {}): string {
  const amounts = [...findUnsupportedFigures(text, context)].filter(
    ({ figure }) => everyNumber || !isUnitless(figure) || figure.digits >= 1000,
  );
  return amounts.reduceRight(
    (rest, { figure }) => rest.slice(0, figure.start) + WITHHELD + rest.slice(figure.end),
    text,
  );
}

/** Redacts the refused figure from the reason for a refusal, so that a reader of the report cannot take it as fact. */
export function redactQuotedFigures(reason: string): string {
  return reason.replace(/"[^"]*"/g, (quoted) => {
    const { figures } = readFiguresAndDates(quoted);
    return figures.some(({ text }) => text.length > quoted.length - 16) ? WITHHELD : quoted;
  });
}

function* findUnsupportedFigures(
  text: string,
  { cited, names, given }: SentenceContext,
): Generator<{ figure: Mention; fault: string }> {
  const figures = readStatementFigures(text, names).filter(
    (figure) => !isCount(figure, text, Math.max(names.length, cited.length)),
  );
  if (figures.length === 0) return;
  const answers = cited.flatMap(readAnswerFigures);
  const known = [...answers, ...cited.flatMap(({ statement }) => readStatementFigures(statement, names))];
  for (const figure of figures) {
    const equal = known.filter((other) => isSameKind(figure, other) && isRoundedFrom(figure, toMagnitude(other)));
    const misplaced =
      equal.length > 0 ? (checkRate(figure, equal) ?? checkOwner(figure, text, { cited, names })) : undefined;
    if ((!misplaced && equal.some((other) => hasCompatibleSign(figure, other))) || isGiven(figure, given)) continue;
    const operands = dedupeAmounts(known).length <= MAX_PAIRED / 2 ? dedupeAmounts(known) : dedupeAmounts(answers);
    if (deriveAmounts(figure, text, operands, answers).some((amount) => isRoundedFrom(figure, Math.abs(amount))))
      continue;
    yield { figure, fault: misplaced ?? explainUnsupported(figure, equal, known) };
  }
}

function explainUnsupported({ text }: Mention, equal: Mention[], known: Mention[]): string {
  if (equal.length > 0) return `"${text}" has the opposite sign in the cited claim.`;
  if (known.length === 0) return `"${text}" is in no cited claim; cite the claim that has it, or leave it out.`;
  return `"${text}" is neither in the cited claims nor computed from them.`;
}

function checkRate({ text, per }: Mention, equal: Mention[]): string | undefined {
  const rates = equal.flatMap((other) => other.per ?? []);
  if (!per || rates.length === 0 || rates.includes(per)) return undefined;
  return `"${text}" is per ${rates[0]} in the cited claim, not per ${per}.`;
}

/** Returns a fault if the sentence gives the figure to one item, but every cited claim that has it is about another. */
function checkOwner(
  figure: Mention,
  text: string,
  { cited, names }: Omit<SentenceContext, 'given'>,
): string | undefined {
  const owner = findOwnerInSentence(text, figure, new ItemNames(names));
  if (owner === undefined) return undefined;
  const holders = cited.filter((claim) =>
    [...readAnswerFigures(claim), ...readStatementFigures(claim.statement, names)].some(
      (other) => isSameKind(figure, other) && isRoundedFrom(figure, toMagnitude(other)),
    ),
  );
  if (holders.some(({ item, statement }) => !item || item === owner || statement.includes(owner))) return undefined;
  return `"${figure.text}" is given here for ${owner}, but the cited claim that has it is about ${holders[0]?.item}.`;
}

/** Locates the figures in a text, leaving out dates, codes and small counts in words. */
export function findFigureSpans(text: string): Span[] {
  const figures = readFiguresAndDates(text).figures.filter((figure) => !isIncidental(figure));
  return figures.map(({ start, end }) => ({ start, end }));
}

function isCount(figure: Mention, text: string, items: number): boolean {
  const after = text.slice(figure.end, figure.end + 40);
  if (figure.denominator) return true;
  if (!isUnitless(figure) || figure.step < 1 || figure.minus || TIMES.test(after)) return false;
  if (figure.digits <= SMALL_COUNT) return true;
  const ranked = RANKED.test(sliceBefore(text, figure.start));
  return (ranked || COUNTED.test(after)) && figure.digits <= Math.max(items, COUNTED.test(after) && ranked ? 200 : 0);
}

/** Whether a number plainly counts items, as in "3 of the 6 companies". */
export function isItemCount(figure: Mention, text: string, items: number): boolean {
  const isRanked = RANKED.test(sliceBefore(text, figure.start));
  const isWhole = isUnitless(figure) && figure.step >= 1 && !figure.minus;
  return isWhole && figure.digits <= items && (isRanked || COUNTED.test(text.slice(figure.end, figure.end + 40)));
}

function isSameKind(a: Figure, b: Figure): boolean {
  return a.percent === b.percent && currenciesAgree(a.currency, b.currency);
}

/** An amount may be repeated without its sign ("the smallest was $5 million"), but not with the opposite sign. */
function hasCompatibleSign(figure: Mention, claimed: Mention): boolean {
  if (isNegative(figure)) return isNegative(claimed);
  return !isNegative(claimed) || (!figure.tone && !claimed.minus);
}

export function isGiven(figure: Figure, given: string[]): boolean {
  let bySize = givenFigures.get(given);
  if (!bySize) {
    bySize = new Map();
    for (const other of given.flatMap((text) => readFiguresAndDates(text).figures)) {
      const kinds = bySize.get(toMagnitude(other)) ?? [];
      const isNew = !kinds.some(({ percent, currency }) => percent === other.percent && currency === other.currency);
      if (isNew) bySize.set(toMagnitude(other), [...kinds, other]);
    }
    givenFigures.set(given, bySize);
  }
  // Data such as {"growth": 12} has no units, and a sentence adds them.
  const fits = (other: Figure): boolean => isSameKind(figure, other) || isUnitless(other);
  if (bySize.get(toMagnitude(figure))?.some(fits)) return true;
  if (!figure.scale || countSignificantDigits(figure) < 2) return false;
  return [...bySize].some(([size, kinds]) => isRoundedFrom(figure, size) && kinds.some(fits));
}

function dedupeAmounts(figures: Mention[]): Mention[] {
  const amounts = figures.filter((figure) => !isIncidental(figure));
  return [...new Map(amounts.map((figure) => [`${toSignedAmount(figure)} ${figure.percent}`, figure])).values()];
}

export function countSignificantDigits({ digits, step }: Figure): number {
  return String(Math.round(digits / step)).length;
}

/**
 * Computes the amounts that the figure could have been derived as. To keep a number from passing by chance, only the
 * operations that the sentence's words call for are tried, and a figure with few digits is tried against few pairs.
 */
function deriveAmounts(figure: Mention, text: string, operands: Mention[], answers: Mention[]): number[] {
  const times = TIMES.test(text.slice(figure.end, figure.end + 8));
  const sums = groupComparable(answers).map((group) => ({
    group,
    sum: group.reduce((sum, each) => sum + toSignedAmount(each), 0),
  }));
  const results: number[] = [];
  for (const { group, sum } of sums) {
    const alike = !times && group.every((each) => isSameKind(figure, each));
    if (alike && SUM.test(text)) results.push(sum);
    if (alike && MEAN.test(text)) results.push(sum / group.length);
    if (
      figure.percent &&
      SHARE.test(text) &&
      (SUM.test(text) || /\bshare\b/.test(text)) &&
      group.length <= MAX_PAIRED
    ) {
      results.push(...group.map((each) => (100 * toSignedAmount(each)) / sum));
    }
  }
  const mostOperands = [2, 3, 4, 6][countSignificantDigits(figure)] ?? MAX_PAIRED;
  // Among many amounts, a sentence compares the extremes or the ones that it quotes.
  const paired = operands.length <= mostOperands ? operands : pickLikelyOperands(operands, text);
  for (const a of paired) {
    for (const b of paired) {
      if (a !== b && isSameKind(a, b)) results.push(...deriveFromPair(figure, { text, times }, a, b));
    }
  }
  return results.filter(Number.isFinite);
}

function groupComparable(figures: Mention[]): Mention[][] {
  const groups: Mention[][] = [];
  for (const figure of figures) {
    const group = groups.find(
      ([first]) =>
        first && isSameKind(first, figure) && Math.abs(Math.log10(toMagnitude(first) / toMagnitude(figure))) < 6,
    );
    if (group) group.push(figure);
    else groups.push([figure]);
  }
  return groups.filter((group) => group.length > 1);
}

function pickLikelyOperands(operands: Mention[], text: string): Mention[] {
  const { figures } = readFiguresAndDates(text);
  const quoted = operands.filter((operand) =>
    figures.some((figure) => isSameKind(figure, operand) && isRoundedFrom(figure, toMagnitude(operand))),
  );
  if (quoted.length >= 2) return quoted.slice(0, 4);
  const sorted = operands.toSorted((a, b) => toSignedAmount(b) - toSignedAmount(a));
  return [...new Set([...sorted.slice(0, 2), ...sorted.slice(-1), ...quoted])];
}

function deriveFromPair(
  figure: Mention,
  { text, times }: { text: string; times: boolean },
  first: Mention,
  second: Mention,
): number[] {
  const [a, b] = [toSignedAmount(first), toSignedAmount(second)];
  if (times) return a > b || figure.digits < 1 ? [a / b] : [];
  const results: number[] = [];
  if (isSameKind(figure, first)) {
    if (GAP.test(text)) results.push(a - b);
    if (SUM.test(text)) results.push(a + b);
  }
  if (figure.percent && !first.percent) {
    const growth = (100 * (a - b)) / Math.abs(b);
    const direction = figure.tone === 'rise' ? growth > 0 : !isNegative(figure) || growth < 0;
    if (GAP.test(text) && direction) results.push(growth);
    if (SHARE.test(text) && a < b && figure.tone !== 'rise' && figure.tone !== 'fall') results.push((100 * a) / b);
  }
  if (!figure.percent && RATIO.test(text) && countSignificantDigits(figure) > 1) results.push(a / b);
  return results;
}
