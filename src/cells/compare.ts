import type { Claim } from '../boundary/claim.ts';
import { foldName } from '../boundary/scope.ts';
import { disagree } from '../claims/amount.ts';
import { getAnswer } from '../claims/answer.ts';
import { currenciesAgree } from '../text/currencies.ts';
import { areDatesCompatible, parseDate } from '../text/dates.ts';

/** Whether two answers differ by more than rounding and spelling. */
export function differ(a: Claim, b: Claim): boolean {
  const [first, second] = [getAnswer(a), getAnswer(b)];
  if (!currenciesAgree(first.currency ?? first.sign, second.currency ?? second.sign)) return true;
  if (first.value !== null && first.value === second.value) return false;
  if (typeof first.value !== 'number' || typeof second.value !== 'number') return disagree(a, b);
  // Two authors' roundings may agree where the figures that code read do not.
  const digits = Math.max(2, Math.min(countDigits(first.value), countDigits(second.value)));
  return (
    disagree(a, b) ||
    (first.unit === second.unit && first.value.toPrecision(digits) !== second.value.toPrecision(digits))
  );
}

/** Whether two claims give different answers for the same thing. Those with other names or periods do not. */
export function areInConflict(a: Claim, b: Claim): boolean {
  const sameName = foldName(a.name ?? '') === foldName(b.name ?? '');
  return sameName && isSamePeriod(getAnswer(a).asOf, getAnswer(b).asOf) && differ(a, b);
}

/** An unknown period may be any. */
export function isSamePeriod(a: string | null, b: string | null): boolean {
  const [first, second] = [parseDate(a), parseDate(b)];
  return !first || !second || areDatesCompatible(first, second);
}

export function countDigits(value: number): number {
  return value.toExponential().replace(/e.*|\D/g, '').length;
}

export function hasPair(claims: Claim[], test: (a: Claim, b: Claim) => boolean): boolean {
  return claims.some((claim, i) => claims.slice(0, i).some((other) => test(other, claim)));
}
