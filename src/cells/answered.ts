import type { Claim } from '../boundary/claim.ts';
import type { Question } from '../boundary/contract.ts';
import { foldName } from '../boundary/scope.ts';
import { getAnswer } from '../claims/answer.ts';
import type { Cell, CellAddress } from './cell.ts';
import { areInConflict, countDigits, differ, hasPair } from './compare.ts';

/** Builds the cell of a question that has at least one claim, found or doubted. */
export function buildAnsweredCell(address: CellAddress, { many }: Question, made: Claim[]): Cell {
  const found = made.filter(({ doubt }) => !doubt);
  const isSameAnswer = (a: Claim, b: Claim): boolean =>
    (!many || foldName(a.name ?? '') === foldName(b.name ?? '')) && !differ(a, b);
  // A doubt about a claim is no doubt about its answer, if another claim bears that out.
  const doubted = made.filter((claim) => claim.doubt && !found.some((other) => isSameAnswer(claim, other)));
  const agree = !hasPair(found, differ);
  const claims = [...(agree ? found.toSorted((a, b) => measurePrecision(b) - measurePrecision(a)) : found), ...doubted];
  const distinct = claims.filter((claim, i) => !claims.slice(0, i).some((other) => isSameAnswer(claim, other)));

  const reasons = doubted.map(({ name, doubt }) => `${name ? `${name}: ` : ''}${doubt?.reason}`);
  if (hasPair(found, areInConflict)) reasons.push('The answers disagree.');
  else if (!many && !agree) reasons.push('There are several answers, and the question asks for one.');

  const answers = distinct.map(getAnswer);
  const first = getAnswer(claims[0] as Claim);
  const pickShared = (key: 'unit' | 'currency' | 'asOf'): string | null =>
    !many || answers.every((answer) => answer[key] === first[key]) ? first[key] : null;
  return {
    ...address,
    status:
      reasons.length > 0
        ? 'review'
        : claims.some(({ derivation }) => derivation && typeof first.value === 'number')
          ? 'calculated'
          : 'found',
    value: many
      ? distinct.map((claim) => ({ name: claim.name ?? '', value: getAnswer(claim).value }))
      : (first.value ?? first.display),
    unit: pickShared('unit'),
    currency: pickShared('currency'),
    ...(first.sign && { sign: first.sign }),
    asOf: pickShared('asOf'),
    display: distinct.map((claim) => labelAnswer(claim, distinct, many)).join(chooseSeparator(distinct)),
    claims: claims.map(({ id }) => id),
    reviewed: claims.every(({ reviewed }) => reviewed),
    reason: reasons.join(' ') || null,
  };
}

/** Formats one of a cell's answers, with whatever tells it from the others. */
export function labelAnswer(claim: Claim, all: Claim[], many: boolean | undefined): string {
  const { display, asOf } = getAnswer(claim);
  const name =
    (many || all.length > 1) && claim.name && !foldName(display).includes(foldName(claim.name))
      ? `${claim.name}: `
      : '';
  const hasRival = all.some((other) => other.name === claim.name && getAnswer(other).asOf !== asOf);
  return `${name}${display}${hasRival && asOf ? ` (${asOf})` : ''}`;
}

/** Answers with different names are a list, and any others are rivals. */
export function chooseSeparator(claims: Claim[]): string {
  return new Set(claims.map(({ name }) => name)).size === claims.length ? '; ' : ' or ';
}

/** Of answers that agree, the cell takes the one with the most digits. */
function measurePrecision(claim: Claim): number {
  const { value } = getAnswer(claim);
  return typeof value === 'number' ? countDigits(value) : 0;
}
