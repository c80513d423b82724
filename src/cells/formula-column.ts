import type { Claim } from '../boundary/claim.ts';
import { getLabel, type Question } from '../boundary/contract.ts';
import { toCanonicalJson } from '../boundary/json.ts';
import { toAnswer } from '../claims/format.ts';
import { derive } from '../claims/formulas/derivation.ts';
import { type Expression, listNames } from '../claims/formulas/parse.ts';
import { hexDigest } from '../journal/refs.ts';
import { findDates } from '../text/dates.ts';
import { type Cell, type CellAddress, createEmptyCell, isSettled } from './cell.ts';
import { isSamePeriod } from './compare.ts';

/** Another cell of the same item. */
export interface ColumnInput {
  question: Question;
  cell: Cell;
  /** The claim that gave it its value. */
  claim?: Claim;
}

const NAMES_PERIOD = /\b(?:prior|previous|preceding|earlier|ago|last|next|(?:year|quarter|month|period) before)\b/i;
const LACKS = { review: 'needs review', missing: 'is missing', failed: 'failed' } as Partial<
  Record<Cell['status'], string>
>;

/** Calculates one cell of a formula column, with the claim by which prose can cite it. */
export function calculateCell(
  address: CellAddress,
  { question, expression }: { question: Question; expression: Expression },
  getInput: (id: string) => ColumnInput,
): { cell: Cell; claim?: Claim } {
  const inputs = listNames(expression).map(getInput);
  const lacking = inputs.filter(({ cell }) => !isSettled(cell) || typeof cell.value !== 'number');
  if (lacking.length > 0) {
    const causes = lacking.map(
      (input) =>
        `${getLabel(input.question)} ${LACKS[input.cell.status] ?? (input.cell.value === null ? 'has no value' : 'is not one figure')}`,
    );
    return { cell: createEmptyCell(address, 'missing', `It cannot be calculated: ${causes.join(', and ')}.`) };
  }

  const formula = question.formula ?? '';
  const operands = inputs.map(({ cell, claim }) => ({
    name: cell.question,
    answer: { ...cell, value: Number(cell.value) },
    claim: claim?.id,
  }));
  const result = derive({ formula, expression, operands, asPercent: question.type === 'percent' });
  if ('error' in result)
    return { cell: createEmptyCell(address, 'missing', `It cannot be calculated. ${result.error}.`) };

  const { derivation } = result;
  const answer = toAnswer(
    result.amount,
    inputs
      .flatMap(({ cell }) => cell.asOf ?? [])
      .sort()
      .at(-1) ?? null,
  );
  const reason = findPeriodMismatch(inputs);
  const reviewed = inputs.every(({ cell }) => cell.reviewed);
  const first = inputs.find((input) => input.claim)?.claim;
  const claim: Claim | undefined = first && {
    id: `c${hexDigest(toCanonicalJson([address, formula, answer.value, operands.map((one) => one.claim ?? null)]), 10)}`,
    ...address,
    statement: `${getLabel(question)} is ${answer.display}.`,
    value: answer.value,
    unit: answer.currency ?? answer.sign ?? answer.unit,
    asOf: answer.asOf,
    formula,
    source: first.source,
    passage: first.passage,
    location: first.location,
    answer,
    found: [],
    derivation,
    ...(reviewed && { reviewed }),
    ...(reason && { doubt: { rule: 'other-period', reason } }),
  };
  const status = reason ? 'review' : 'calculated';
  return { cell: { ...address, status, ...answer, claims: claim ? [claim.id] : [], reviewed, reason }, claim };
}

/** A margin divides two figures of one period. A growth rate does not, and its questions say so. */
function findPeriodMismatch(inputs: ColumnInput[]): string | null {
  const describePeriod = ({ question: { ask } }: ColumnInput): string =>
    JSON.stringify([
      NAMES_PERIOD.exec(ask)?.[0].toLowerCase(),
      findDates(ask).map(({ start, end }) => ask.slice(start, end)),
    ]);
  for (const [i, a] of inputs.entries()) {
    const b = inputs
      .slice(i + 1)
      .find((other) => !isSamePeriod(a.cell.asOf, other.cell.asOf) && describePeriod(a) === describePeriod(other));
    if (b && !a.question.formula && !b.question.formula)
      return `Its inputs are for different periods: ${getLabel(a.question)} is as of ${a.cell.asOf}, and ${getLabel(b.question)} as of ${b.cell.asOf}.`;
  }
  return null;
}
