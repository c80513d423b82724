import type { Claim } from '../../boundary/claim.ts';
import { disagree, normalizeText, readAnswerFigures, toSignedAmount } from '../../claims/amount.ts';

/** One fact in two runs. Either side may be empty. */
export interface ClaimPair {
  question: string | null;
  before: Claim[];
  after: Claim[];
}

/** The share of their words that two statements must have in common to be about the same thing. */
const MIN_SIMILARITY = 0.5;
const RATE_PERIOD =
  /\b(?:(?:per|an?|each|every) |\/ ?)(hour|day|week|month|quarter|year)\b|\b(month|year|annual)l?y\b/gi;

/** The facts of one item on which two runs differ. Claims are paired by question, or else by their words. */
export function findDifferingClaims(before: Claim[], after: Claim[]): ClaimPair[] {
  const questions = new Set([...after, ...before].map(({ question }) => question));
  return [...questions].flatMap((question) => {
    const [was, is] = [before, after].map((all) => all.filter((one) => one.question === question)) as [
      Claim[],
      Claim[],
    ];
    const pairs = question === null ? pairByWording(was, is) : [{ question, before: was, after: is }];
    return pairs.filter((pair) => !covers(pair.before, pair.after) || !covers(pair.after, pair.before));
  });
}

function covers(these: Claim[], those: Claim[]): boolean {
  return those.every((one) => these.some((other) => isSameFact(one, other)));
}

/** Rounding and wording are the model's while the passage stands. Once that has changed, they may be the source's. */
function isSameFact(a: Claim, b: Claim): boolean {
  if (disagree(a, b)) return false;
  if (a.passage.text === b.passage.text) return true;
  const [rateA, rateB] = [findRatePeriod(a), findRatePeriod(b)];
  return normaliseAnswer(a) === normaliseAnswer(b) && (rateA === rateB || rateA === '' || rateB === '');
}

function normaliseAnswer(claim: Claim): string {
  const sizes = readAnswerFigures(claim).map((figure) => toSignedAmount(figure).toPrecision(12));
  return sizes.length > 0 ? sizes.sort().join() : normalizeText(String(claim.value ?? claim.statement));
}

/** "$20 a month" and "$20 a year" have the same figure. */
function findRatePeriod({ statement }: Claim): string {
  const [, per, adverb] = [...statement.matchAll(RATE_PERIOD)][0] ?? [];
  return (per ?? adverb ?? '').toLowerCase().replace('annual', 'year');
}

/** The likeliest pairs are made first, and no claim is in two. */
function pairByWording(before: Claim[], after: Claim[]): ClaimPair[] {
  const candidates = before
    .flatMap((was) => after.map((is) => ({ was, is, score: scoreSimilarity(was, is) })))
    .filter(({ score }) => score >= MIN_SIMILARITY)
    .sort((a, b) => b.score - a.score);
  const earlierOf = new Map<Claim, Claim>();
  const unpaired = new Set(before);
  for (const { was, is } of candidates) if (!earlierOf.has(is) && unpaired.delete(was)) earlierOf.set(is, was);
  return [
    ...after.map((is) => ({ question: null, before: [earlierOf.get(is) ?? []].flat(), after: [is] })),
    ...[...unpaired].map((was) => ({ question: null, before: [was], after: [] })),
  ];
}

function scoreSimilarity(a: Claim, b: Claim): number {
  const wordsOf = ({ statement }: Claim): Set<string> => new Set(normalizeText(statement).match(/\p{L}+/gu));
  const [first, second] = [wordsOf(a), wordsOf(b)];
  const shared = [...first].filter((word) => second.has(word)).length;
  const words = shared / Math.max(1, first.size + second.size - shared);
  if (!isSameFact(a, b)) return words;
  // The same figure from the same passage is the same fact, however it is put.
  return words + (readAnswerFigures(a).length > 0 && a.passage.text === b.passage.text ? 1 : 0.25);
}
