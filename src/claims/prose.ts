import type { Assertion } from '../boundary/claim.ts';
import { type Span, sliceBefore } from '../text/spans.ts';
import { answerOf, signedSize, statedIn } from './amount.ts';
import { type Figure, isBare, isLoose, readText, sizeOf } from './figures.ts';
import { isNegative, type Mention } from './mentions.ts';
import { ownerInSentence } from './owner.ts';
import { roundsFrom } from './rounding.ts';
import { sameCurrency } from './units.ts';

export interface SentenceContext {
  cited: (Assertion & { item?: string | null })[];
  /** Item names. Their digits are no figures, and one's figure cannot be given to another. */
  names: string[];
  /** Texts whose numbers may be repeated freely. */
  given: string[];
}

/** Past this many amounts, the pairs would match too many numbers by chance. */
const MOST_PAIRED = 12;
const SMALL_COUNT = 12;
const WITHHELD = '[unchecked figure]';

const SUM = /\b(?:total\w*|combined|together|sum|aggregate|collectively|jointly|between them|plus|in all|both)\b/i;
const MEAN = /\b(?:average\w*|mean)\b/i;
const GAP =
  /\b(?:more|less|fewer|\w{2,12}er than|higher|lower|cheaper|gap|differ\w+|spread|ahead|behind|above|below|exceed\w*|lead\w*|trail\w*|by|up|down|rose|fell|grew|growth|increase\w*|decrease\w*|decline\w*|drop\w*|premium|discount|sav\w+|extra|change\w*)\b/i;
const SHARE = /\b(?:of|share|margin|ratio|accounts?|represent\w*|makes? up)\b/i;
const TIMES = /^(?: ?[x×]\b| ?×| times\b|-?fold\b|:1\b| to 1\b)/i;
const COUNTED =
  /^(?: of(?: the| these| those)?\b|(?: [a-z-]+)? (?:companies|firms|vendors|countries|items|sectors|regions|groups|sources|claims|questions|competitors|providers|products|others|filings)\b)/i;

const givenFigures = new WeakMap<string[], Map<number, Figure[]>>();

/** The fault of a sentence with a number that is neither in the claims it cites nor computed from them. */
export function checkSentence(text: string, context: SentenceContext): string | undefined {
  const [first] = unsupportedIn(text, context);
  return first?.fault;
}

/** A remark that no check can refuse, such as an `unresolved` entry, without the amounts that no claim supports. */
export function withoutUnsupported(text: string, context: SentenceContext): string {
  const amounts = [...unsupportedIn(text, context)].filter(({ figure }) => !isBare(figure) || figure.digits >= 1000);
  return amounts.reduceRight(
    (rest, { figure }) => rest.slice(0, figure.start) + WITHHELD + rest.slice(figure.end),
    text,
  );
}

/** A checker's reason as a report gives it: without the refused figure, which a reader could lift. */
export function withoutQuotedFigures(reason: string): string {
  return reason.replace(/"[^"]*"/g, (quoted) => {
    const { figures } = readText(quoted);
    return figures.some(({ text }) => text.length > quoted.length - 16) ? WITHHELD : quoted;
  });
}

function* unsupportedIn(
  text: string,
  { cited, names, given }: SentenceContext,
): Generator<{ figure: Mention; fault: string }> {
  const figures = statedIn(text, names).filter(
    (figure) => !isCount(figure, text, Math.max(names.length, cited.length)),
  );
  if (figures.length === 0) return;
  const answers = cited.flatMap(answerOf);
  const known = [...answers, ...cited.flatMap(({ statement }) => statedIn(statement, names))];
  for (const figure of figures) {
    const equal = known.filter((other) => sameKind(figure, other) && roundsFrom(figure, sizeOf(other)));
    const misplaced =
      equal.length > 0 ? (rateFault(figure, equal) ?? ownerFault(figure, text, { cited, names })) : undefined;
    if ((!misplaced && equal.some((other) => sameSign(figure, other))) || isGiven(figure, given)) continue;
    const operands = distinct(known).length <= MOST_PAIRED / 2 ? distinct(known) : distinct(answers);
    if (computed(figure, text, operands, answers).some((amount) => roundsFrom(figure, Math.abs(amount)))) continue;
    yield { figure, fault: misplaced ?? absenceOf(figure, equal, known) };
  }
}

function absenceOf({ text }: Mention, equal: Mention[], known: Mention[]): string {
  if (equal.length > 0) return `"${text}" has the opposite sign in the cited claim.`;
  if (known.length === 0) return `"${text}" is in no cited claim; cite the claim that has it, or leave it out.`;
  const has = distinct(known)
    .slice(0, 6)
    .map((other) => other.text);
  return `"${text}" is neither in the cited claims (${has.join('; ')}) nor computed from them.`;
}

function rateFault({ text, per }: Mention, equal: Mention[]): string | undefined {
  const rates = equal.flatMap((other) => other.per ?? []);
  if (!per || rates.length === 0 || rates.includes(per)) return undefined;
  return `"${text}" is per ${rates[0]} in the cited claim, not per ${per}.`;
}

/** The sentence gives the figure to one item, and every cited claim that has it is about another. */
function ownerFault(
  figure: Mention,
  text: string,
  { cited, names }: Omit<SentenceContext, 'given'>,
): string | undefined {
  const owner = ownerInSentence(text, figure, names);
  if (owner === undefined) return undefined;
  const holders = cited.filter((claim) =>
    [...answerOf(claim), ...statedIn(claim.statement, names)].some(
      (other) => sameKind(figure, other) && roundsFrom(figure, sizeOf(other)),
    ),
  );
  if (holders.some(({ item, statement }) => !item || item === owner || statement.includes(owner))) return undefined;
  return `"${figure.text}" is given here for ${owner}, but the cited claim that has it is about ${holders[0]?.item}.`;
}

/** Where a text's figures are, leaving out dates, codes and counts in words. */
export function figuresIn(text: string): Span[] {
  const figures = readText(text).figures.filter((figure) => !isLoose(figure));
  return figures.map(({ start, end }) => ({ start, end }));
}

function isCount(figure: Mention, text: string, items: number): boolean {
  const after = text.slice(figure.end, figure.end + 40);
  if (figure.denominator) return true;
  if (!isBare(figure) || figure.step < 1 || figure.minus || TIMES.test(after)) return false;
  if (figure.digits <= SMALL_COUNT) return true;
  const ranked = /\b(?:top|bottom|all|of(?: the)?|other|remaining|these) $/i.test(sliceBefore(text, figure.start));
  return (ranked || COUNTED.test(after)) && figure.digits <= Math.max(items, COUNTED.test(after) && ranked ? 200 : 0);
}

function sameKind(a: Figure, b: Figure): boolean {
  return a.percent === b.percent && sameCurrency(a.currency, b.currency);
}

/** A size may be repeated without its sign ("the smallest was $5 million"), but not with the opposite one. */
function sameSign(figure: Mention, claimed: Mention): boolean {
  if (isNegative(figure)) return isNegative(claimed);
  return !isNegative(claimed) || (!figure.tone && !claimed.minus);
}

function isGiven(figure: Figure, given: string[]): boolean {
  let bySize = givenFigures.get(given);
  if (!bySize) {
    bySize = new Map();
    for (const other of given.flatMap((text) => readText(text).figures)) {
      const kinds = bySize.get(sizeOf(other)) ?? [];
      const isNew = !kinds.some(({ percent, currency }) => percent === other.percent && currency === other.currency);
      if (isNew) bySize.set(sizeOf(other), [...kinds, other]);
    }
    givenFigures.set(given, bySize);
  }
  // Data such as {"growth": 12} has no units, and a sentence adds them.
  const fits = (other: Figure): boolean => sameKind(figure, other) || isBare(other);
  if (bySize.get(sizeOf(figure))?.some(fits)) return true;
  if (!figure.scale || significantDigits(figure) < 2) return false;
  return [...bySize].some(([size, kinds]) => roundsFrom(figure, size) && kinds.some(fits));
}

function distinct(figures: Mention[]): Mention[] {
  const amounts = figures.filter((figure) => !isLoose(figure));
  return [...new Map(amounts.map((figure) => [`${signedSize(figure)} ${figure.percent}`, figure])).values()];
}

function significantDigits({ digits, step }: Figure): number {
  return String(Math.round(digits / step)).length;
}

/**
 * What code can compute that the figure might be. Only operations that the sentence's words call for are tried, and
 * a figure of few digits is tried against few pairs: either would otherwise let a number through by chance.
 */
function computed(figure: Mention, text: string, operands: Mention[], answers: Mention[]): number[] {
  const times = TIMES.test(text.slice(figure.end, figure.end + 8));
  const sums = groupsOf(answers).map((group) => ({
    group,
    sum: group.reduce((sum, each) => sum + signedSize(each), 0),
  }));
  const results: number[] = [];
  for (const { group, sum } of sums) {
    const alike = !times && group.every((each) => sameKind(figure, each));
    if (alike && SUM.test(text)) results.push(sum);
    if (alike && MEAN.test(text)) results.push(sum / group.length);
    if (
      figure.percent &&
      SHARE.test(text) &&
      (SUM.test(text) || /\bshare\b/.test(text)) &&
      group.length <= MOST_PAIRED
    ) {
      results.push(...group.map((each) => (100 * signedSize(each)) / sum));
    }
  }
  const mostOperands = [2, 3, 4, 6][significantDigits(figure)] ?? MOST_PAIRED;
  // Among many amounts, a sentence compares the extremes or the ones that it quotes.
  const paired = operands.length <= mostOperands ? operands : salient(operands, text);
  for (const a of paired) {
    for (const b of paired) {
      if (a !== b && sameKind(a, b)) results.push(...fromPair(figure, { text, times }, a, b));
    }
  }
  return results.filter(Number.isFinite);
}

function groupsOf(figures: Mention[]): Mention[][] {
  const groups: Mention[][] = [];
  for (const figure of figures) {
    const group = groups.find(
      ([first]) => first && sameKind(first, figure) && Math.abs(Math.log10(sizeOf(first) / sizeOf(figure))) < 6,
    );
    if (group) group.push(figure);
    else groups.push([figure]);
  }
  return groups.filter((group) => group.length > 1);
}

function salient(operands: Mention[], text: string): Mention[] {
  const { figures } = readText(text);
  const quoted = operands.filter((operand) =>
    figures.some((figure) => sameKind(figure, operand) && roundsFrom(figure, sizeOf(operand))),
  );
  if (quoted.length >= 2) return quoted.slice(0, 4);
  const sorted = operands.toSorted((a, b) => signedSize(b) - signedSize(a));
  return [...new Set([...sorted.slice(0, 2), ...sorted.slice(-1), ...quoted])];
}

function fromPair(
  figure: Mention,
  { text, times }: { text: string; times: boolean },
  first: Mention,
  second: Mention,
): number[] {
  const [a, b] = [signedSize(first), signedSize(second)];
  if (times) return a > b || figure.digits < 1 ? [a / b] : [];
  const results: number[] = [];
  if (sameKind(figure, first)) {
    if (GAP.test(text)) results.push(a - b);
    if (SUM.test(text)) results.push(a + b);
  }
  if (figure.percent && !first.percent) {
    const growth = (100 * (a - b)) / Math.abs(b);
    const direction = figure.tone === 'rise' ? growth > 0 : !isNegative(figure) || growth < 0;
    if (GAP.test(text) && direction) results.push(growth);
    if (SHARE.test(text) && a < b && figure.tone !== 'rise' && figure.tone !== 'fall') results.push((100 * a) / b);
  }
  if (!figure.percent && /\b(?:ratio|per|factor|multiple)\b/i.test(text) && significantDigits(figure) > 1)
    results.push(a / b);
  return results;
}
