import type { Claim } from '../../boundary/claim.ts';
import { foldName } from '../../boundary/scope.ts';
import { differ } from '../../cells/compare.ts';
import { normalizeText, readAnswerFigures, toSignedAmount } from '../../claims/amount.ts';
import { isPointed } from '../../claims/assertion.ts';

/** The claims that two runs make about one fact. Either side may be empty. */
export interface ClaimPair {
  question: string | null;
  before: Claim[];
  after: Claim[];
}

/** The share of their words that two statements must have in common to be about the same thing. */
const MIN_SIMILARITY = 0.5;
const RATE_PERIOD =
  /\b(?:(?:per|an?|each|every) |\/ ?)(hour|day|week|month|quarter|year)\b|\b(month|year|annual)l?y\b/gi;

/**
 * Finds the facts about one item on which two runs differ. Claims are paired by question, or by wording if they have
 * none.
 */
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

/**
 * If the passage is unchanged, a difference in rounding or wording comes from the model and is ignored. If the passage
 * has changed, the difference may come from the source, so the answers must match exactly.
 */
function isSameFact(a: Claim, b: Claim): boolean {
  if (differ(a, b) || foldName(a.name ?? '') !== foldName(b.name ?? '') || !a.doubt !== !b.doubt) return false;
  // Code read or calculated these answers, so any difference is the source's.
  if (isPointed(a) && isPointed(b) && typeof a.answer?.value === 'number')
    return a.answer.value === b.answer?.value || (!a.derivation && a.passage.text === b.passage.text);
  if (a.passage.text === b.passage.text) return true;
  const [rateA, rateB] = [findRatePeriod(a), findRatePeriod(b)];
  return normaliseAnswer(a) === normaliseAnswer(b) && (rateA === rateB || rateA === '' || rateB === '');
}

function normaliseAnswer(claim: Claim): string {
  const sizes = readAnswerFigures(claim).map((figure) => toSignedAmount(figure).toPrecision(12));
  return sizes.length > 0 ? sizes.sort().join() : normalizeText(String(claim.value ?? claim.statement));
}

/** Finds the period of a rate, because "$20 a month" and "$20 a year" have the same figure but are different facts. */
function findRatePeriod({ statement }: Claim): string {
  const [, per, adverb] = [...statement.matchAll(RATE_PERIOD)][0] ?? [];
  return (per ?? adverb ?? '').toLowerCase().replace('annual', 'year');
}

/** Pairs the most similar claims first. No claim is in more than one pair. */
function pairByWording(before: Claim[], after: Claim[]): ClaimPair[] {
  const candidates = before
    .flatMap((was) => after.map((is) => ({ was, is, score: scoreSimilarity(was, is) })))
    .filter(({ score }) => score >= MIN_SIMILARITY)
    .sort((a, b) => b.score - a.score);
  const earlierByLater = new Map<Claim, Claim>();
  const unpaired = new Set(before);
  for (const { was, is } of candidates)
    if (!earlierByLater.has(is) && unpaired.delete(was)) earlierByLater.set(is, was);
  return [
    ...after.map((is) => ({ question: null, before: [earlierByLater.get(is) ?? []].flat(), after: [is] })),
    ...[...unpaired].map((was) => ({ question: null, before: [was], after: [] })),
  ];
}

function scoreSimilarity(a: Claim, b: Claim): number {
  const collectWords = ({ statement }: Claim): Set<string> => new Set(normalizeText(statement).match(/\p{L}+/gu));
  const [first, second] = [collectWords(a), collectWords(b)];
  const shared = [...first].filter((word) => second.has(word)).length;
  const words = shared / Math.max(1, first.size + second.size - shared);
  if (!isSameFact(a, b)) return words;
  // Two claims with the same figure from the same passage are the same fact, however they are worded.
  return words + (readAnswerFigures(a).length > 0 && a.passage.text === b.passage.text ? 1 : 0.25);
}
