import type { Claim } from '../boundary/claim.ts';
import { getLabel, type Question } from '../boundary/contract.ts';
import { BrieftreeError } from '../boundary/errors.ts';
import { createItemFinder, foldName } from '../boundary/scope.ts';
import type { Cell } from '../cells/cell.ts';
import { differ, hasPair } from '../cells/compare.ts';
import { type Correction, readCorrection } from '../cells/read-correction.ts';
import { getAnswer } from '../claims/answer.ts';
import { appendDecision, type Decision } from '../journal/decisions.ts';
import { flattenResults } from '../journal/results.ts';
import { listColumns } from '../runtime/setup.ts';
import { quote, suggest } from '../text/suggestions.ts';
import { getTable, listCellClaims } from './answers.ts';
import { describeEvidence, getQuestionText, loadDecisions } from './decisions.ts';
import { assertNotFollowUp } from './follow-up.ts';
import type { StoredRun } from './stored-run.ts';

export interface Settlement {
  item: string;
  /** The question's id, or its label. */
  question: string;
  /** The right answer. Without it, the cell is confirmed as it is. */
  value?: Correction;
  note?: string;
}

const MAX_NOTE_LENGTH = 4000;

/** Records the user's decision about a cell. Returns that cell, followed by each formula cell that changed with it. */
export async function settleCell(run: StoredRun, settlement: Settlement): Promise<[Cell, ...Cell[]]> {
  assertNotFollowUp(run);
  const { store, record, setup, tree } = run;
  const table = getTable(run);
  const { cell, question } = findCell(run, settlement);
  const { value, note } = settlement;
  if ((note?.length ?? 0) > MAX_NOTE_LENGTH)
    throw new BrieftreeError('bad-usage', `The note is over ${MAX_NOTE_LENGTH} characters long.`);

  const claims = listCellClaims(cell, table);
  const isCorrected = cell.status === 'corrected';
  let answer: Decision['answer'];
  if (value === undefined) {
    const fault = findConfirmationFault(cell, question, claims);
    if (fault) throw new BrieftreeError('bad-usage', fault);
    const { value: own, unit, currency, sign, asOf, display } = cell;
    answer = { value: own, unit, currency, sign, asOf, display };
  } else if (question.formula) {
    throw new BrieftreeError(
      'bad-usage',
      `${getLabel(question)} is calculated as ${question.formula}. Correct one of its inputs instead.`,
    );
  } else answer = readCorrection(value, question, cell.value === null ? borrowUnits(cell, table.cells) : cell);
  if (value !== undefined && cell.status === 'review') answer.asOf = findPeriod(answer.value, claims);

  const workers = flattenResults([tree]).filter(
    ({ contract, scope }) => contract === 'findings' && scope.includes(cell.item),
  );
  await appendDecision(store, {
    type: 'cell.settled',
    action: value === undefined && !isCorrected ? 'confirmed' : 'corrected',
    job: setup.name,
    item: cell.item,
    question: getQuestionText(question),
    answer,
    note: note?.trim() || (value === undefined && isCorrected ? cell.decision?.note : undefined),
    at: Date.now(),
    runId: record.id,
    runStartedAt: record.startedAt,
    ...describeEvidence(claims, workers),
  });

  const row = getTable({ ...run, decisions: await loadDecisions(run, listColumns(setup)) }).cells.filter(
    ({ item }) => item === cell.item,
  );
  const before = table.cells.filter(({ item }) => item === cell.item);
  const followed = row.filter((one, i) => one.question !== cell.question && one.display !== before[i]?.display);
  return [row.find((one) => one.question === cell.question) as Cell, ...followed];
}

/** Says why a cell cannot be confirmed as it is, if it cannot. */
export function findConfirmationFault(cell: Cell, question: Question, claims: Claim[]): string | undefined {
  if (!question.many && cell.status === 'review' && hasPair(claims, differ))
    return `The cell has several answers: ${cell.display}. Correct it to the right one.`;
  return question.formula && cell.value === null ? `${cell.reason} Settle that cell first.` : undefined;
}

/** An answer in doubt may be for the wrong period, so its correction has a period only if a claim gave that value. */
function findPeriod(value: Cell['value'], claims: Claim[]): string | null {
  return claims.map(getAnswer).find((answer) => answer.value === value)?.asOf ?? null;
}

function findCell(run: StoredRun, settlement: Settlement): { cell: Cell; question: Question } {
  const { cells } = getTable(run);
  const questions = listColumns(run.setup);
  if (cells.length === 0)
    throw new BrieftreeError('not-found', `Run ${run.record.id} has no questions, so it has no cells.`);
  const items = [...new Set(cells.map(({ item }) => item))];
  const item = createItemFinder(items)(settlement.item);
  const question =
    questions.find(({ id }) => id === settlement.question) ??
    questions.find(({ id, label = id }) => [id, label].map(foldName).includes(foldName(settlement.question)));
  const cell = cells.find((one) => one.item === item && one.question === question?.id);
  if (cell && question) return { cell, question };
  const [kind, name, known] = item
    ? ['question', settlement.question, questions.map(({ id }) => id)]
    : ['item', settlement.item, items];
  throw new BrieftreeError('not-found', `Run ${run.record.id} has no ${kind} ${quote(name)}. ${suggest(name, known)}`);
}

/** An empty cell takes the currency and unit of its column, if that has only one. */
function borrowUnits(cell: Cell, all: Cell[]): Cell {
  const [first, ...others] = all.filter(({ question, value }) => question === cell.question && value !== null);
  const isShared =
    first &&
    others.every(
      ({ currency, sign, unit }) => currency === first.currency && sign === first.sign && unit === first.unit,
    );
  return isShared ? { ...cell, currency: first.currency, sign: first.sign, unit: first.unit } : cell;
}
