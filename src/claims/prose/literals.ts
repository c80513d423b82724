import type { Claim, ProseFigure } from '../../boundary/claim.ts';
import { currenciesAgree } from '../../text/currencies.ts';
import { confirmsDate, findDates } from '../../text/dates.ts';
import { ItemNames } from '../../text/item-names.ts';
import { readStatementFigures } from '../amount.ts';
import { getAnswer } from '../answer.ts';
import { countSignificantDigits, isGiven, isItemCount, OPERATION_WORDS, TIMES } from '../check-sentence.ts';
import { isIncidental, isName, toMagnitude } from '../figures.ts';
import { type Amount, PERCENTAGE_POINTS, toAmount } from '../format.ts';
import { derive } from '../formulas/derivation.ts';
import { type Expression, parseFormula } from '../formulas/parse.ts';
import { isNegative, type Mention } from '../mentions.ts';
import { findOwnerAmongEquals, findOwnerInSentence } from '../owner.ts';
import { isRoundedFrom } from '../rounding.ts';

// In a job with typed questions, a figure that a parent writes out must be a cited cell, or follow from the cited cells
// in exactly one way.

export interface LiteralContext {
  cited: Claim[];
  /** The items that the sentence names. */
  names: string[];
  /** How many items the writer has below it. */
  itemCount: number;
  given: string[];
}

type Evidence = Pick<ProseFigure, 'claims' | 'derivation'>;

/** The most cells that a figure of 1, 2 or 3 digits is derived from. Among more, some pair would fit by chance. */
const MAX_OPERANDS = [0, 2, 3, 6];
const MOST_OPERANDS = 12;

/** Ties each figure of a text to its claims, or returns the first fault. */
export function matchLiterals(text: string, context: LiteralContext): ProseFigure[] | { fault: string } {
  const figures: ProseFigure[] = [];
  for (const figure of readStatementFigures(text, context.names)) {
    const isPlainlyCount = isItemCount(figure, text, context.itemCount);
    const evidence = isPlainlyCount ? undefined : matchLiteral(figure, text, context);
    if (typeof evidence === 'string') return { fault: evidence };
    if (evidence) figures.push({ start: figure.start, end: figure.end, ...evidence });
  }
  const date = findStrayDate(text, context);
  return date ? { fault: `The date "${date}" is in no cited claim.` } : figures;
}

function matchLiteral(
  figure: Mention,
  text: string,
  { cited, names, given }: LiteralContext,
): Evidence | string | undefined {
  const owner = findOwnerInSentence(text, figure, new ItemNames(names));
  const equal = cited.filter((claim) => isWrittenAs(figure, toAmount(getAnswer(claim))) || hasInWords(claim, figure));
  const likely = owner ?? (equal.length > 1 ? guessOwner(text, figure, equal) : undefined);
  const own = equal.find(({ item }) => item === likely) ?? equal.find((claim) => !isForAnother([claim], owner));
  if (own) return { claims: [own.id] };
  if (equal[0])
    return `"${figure.text}" is given here for ${owner}, but the cited claim that has it is about ${equal[0].item}.`;

  const isSmallWord = isIncidental(figure) && (figure.denominator || !cited.some(isSmallCount));
  const isInName = isName(figure, text) && cited.some(({ statement }) => statement.includes(figure.text));
  if (isSmallWord || isInName || isGiven(figure, given)) return undefined;
  const [derived, other] = listDerivations(figure, text, cited).filter(
    ({ claims }) =>
      !isForAnother(
        cited.filter(({ id }) => claims.includes(id)),
        owner,
      ),
  );
  if (derived && !other) return derived;
  const problem = other
    ? 'could be calculated from the cited claims in several ways'
    : 'is neither a cited answer nor calculated from them';
  return `"${figure.text}" ${problem}. Write {CLAIM_ID}, or a formula over claim ids, in its place.`;
}

/** Chooses whose figure this is, where the claims of several items have it. */
export function guessOwner(text: string, figure: Mention, claims: Claim[]): string | undefined {
  const names = [...new Set(claims.flatMap(({ item }) => item ?? []))];
  const figures = readStatementFigures(text, names).filter(
    (other) => other.percent === figure.percent && toMagnitude(other) === toMagnitude(figure),
  );
  return findOwnerAmongEquals(text, figure, { figures, items: new ItemNames(names) });
}

/** Whether a sentence gives a figure to one item, when all that it rests on is about others. */
export function isForAnother(claims: Claim[], owner: string | undefined): boolean {
  return (
    owner !== undefined &&
    claims.every(({ item, statement }) => item !== null && item !== owner && !statement.includes(owner))
  );
}

function isWrittenAs(figure: Mention, amount: Amount | undefined, { anySign = false } = {}): boolean {
  if (!amount || figure.percent !== (amount.unit === '%' || amount.unit === PERCENTAGE_POINTS)) return false;
  const sameSign = anySign || amount.value === 0 || isNegative(figure) === amount.value < 0;
  return sameSign && currenciesAgree(figure.currency, amount.currency) && isRoundedFrom(figure, Math.abs(amount.value));
}

/** An answer in words may hold a figure, such as "90 days' notice", and so may its quotation. */
function hasInWords(claim: Claim, figure: Mention): boolean {
  const { value, display } = getAnswer(claim);
  const isSame = (other: Mention): boolean =>
    other.percent === figure.percent &&
    currenciesAgree(other.currency, figure.currency) &&
    isRoundedFrom(figure, toMagnitude(other));
  return typeof value !== 'number' && readStatementFigures(`${display}\n${claim.quote ?? ''}`).some(isSame);
}

function isSmallCount(claim: Claim): boolean {
  const amount = toAmount(getAnswer(claim));
  return (
    amount !== undefined &&
    !amount.currency &&
    amount.unit !== '%' &&
    Number.isInteger(amount.value) &&
    amount.value <= 100
  );
}

function listDerivations(figure: Mention, text: string, cited: Claim[]): Evidence[] {
  const operands = cited
    .map((claim) => ({ name: claim.id, claim: claim.id, answer: getAnswer(claim) }))
    .filter(({ answer }) => typeof answer.value === 'number');
  const found = new Map<string, Evidence>();
  for (const { formula, ids, anySign } of listFormulas(
    figure,
    text,
    operands.map(({ name }) => name),
  )) {
    const used = operands.filter(({ name }) => ids.includes(name));
    const isMixed = new Set(used.map(({ answer }) => answer.unit === '%')).size > 1;
    const result = isMixed
      ? undefined
      : derive({
          formula,
          expression: parseFormula(formula) as Expression,
          operands: used,
          asPercent: formula.endsWith('* 100'),
        });
    if (result && 'amount' in result && isWrittenAs(figure, result.amount, { anySign }))
      found.set(formula, { claims: ids, derivation: result.derivation });
  }
  return [...found.values()];
}

/** Lists the calculations that the sentence's words call for. */
function listFormulas(
  figure: Mention,
  text: string,
  all: string[],
): { formula: string; ids: string[]; anySign?: boolean }[] {
  const { sum, mean, gap, share, ratio } = OPERATION_WORDS;
  const isTimes = TIMES.test(text.slice(figure.end, figure.end + 8));
  const paired = all.length <= (MAX_OPERANDS[countSignificantDigits(figure)] ?? MOST_OPERANDS) ? all : [];
  const ofPairs = paired.flatMap((a, i) =>
    paired.flatMap((b, j) =>
      [
        i < j && !isTimes && gap.test(text) && { formula: `abs(${a} - ${b})`, anySign: true },
        i < j && all.length > 2 && sum.test(text) && { formula: `${a} + ${b}` },
        i !== j &&
          figure.percent &&
          gap.test(text) && { formula: `(${a} - ${b}) / abs(${b}) * 100`, anySign: !figure.tone && !figure.minus },
        i !== j && figure.percent && share.test(text) && { formula: `${a} / ${b} * 100` },
        i !== j && (isTimes || ratio.test(text)) && { formula: `${a} / ${b}` },
      ].flatMap((one) => (one ? { ...one, ids: [a, b] } : [])),
    ),
  );
  const ofAll = [sum.test(text) && all.join(' + '), mean.test(text) && `avg(${all.join(', ')})`];
  const canCombine = all.length > 1 && all.length <= 60;
  return [...ofPairs, ...ofAll.flatMap((formula) => (formula && canCombine ? { formula, ids: all } : []))];
}

/** A day or a month must come from a cited claim. A year alone may also stand for the period that was asked about. */
function findStrayDate(text: string, { cited, given }: LiteralContext): string | undefined {
  const dates = findDates(text).filter(({ year, month }) => year && month);
  if (dates.length === 0) return undefined;
  const words = cited.flatMap((claim) => [
    getAnswer(claim).display,
    getAnswer(claim).asOf,
    claim.statement,
    claim.quote,
    claim.source.date,
  ]);
  const known = findDates([...words, ...given].join(';\n'));
  const isKnown = (start: number): boolean =>
    dates.some((date) => date.start === start && known.some((other) => confirmsDate(other, date)));
  const stray = dates.find(({ start }) => !isKnown(start));
  return stray && text.slice(stray.start, stray.end);
}
