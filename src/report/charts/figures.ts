import { foldName } from '../../boundary/scope.ts';
import type { Cell, Table } from '../../cells/cell.ts';
import { isOverruled } from '../../cells/settle.ts';
import { getAnswer } from '../../claims/answer.ts';
import { type Amount, formatAmount, toAmount } from '../../claims/format.ts';
import { listCellClaims } from '../answers.ts';
import { hasRivalAnswers } from '../evidence-rows.ts';

/** One number of a cell that a chart can draw. */
export interface Figure {
  amount: Amount;
  display: string;
  asOf: string | null;
  /** Which of the cell's answers it is, under a question with `many`. */
  name?: string;
  /** The claim behind it. After a correction, that is the claim that was overruled. */
  claim?: string;
}

/** A cell that has not changed is the same object in the next table, so a large chart is quick to draw again. */
const figuresByCell = new WeakMap<Cell, Figure[]>();

/** Lists a cell's numbers. A cell whose answers disagree has none, because no single one stands for it. */
export function listFigures(cell: Cell, table: Table): Figure[] {
  const figures = figuresByCell.get(cell) ?? readFigures(cell, table);
  figuresByCell.set(cell, figures);
  return figures;
}

function readFigures(cell: Cell, table: Table): Figure[] {
  const { value, display, asOf, claims } = cell;
  const evidence = listCellClaims(cell, table);
  if (!Array.isArray(value)) {
    const amount = hasRivalAnswers({ ...cell, evidence }) ? undefined : toAmount({ ...cell, value });
    return amount ? [{ amount, display: cell.decision ? display : formatAmount(amount), asOf, claim: claims[0] }] : [];
  }
  return value.flatMap(({ name, value }) => {
    // The answers of one list may differ in currency, so each is read from its own claim.
    const claim = evidence.find((one) => (one.name ?? '') === name && getAnswer(one).value === value);
    const answer = claim && !isOverruled(cell) ? getAnswer(claim) : { ...cell, value };
    const amount = toAmount(answer);
    if (!amount) return [];
    const figure = { amount, display: formatAmount(amount), asOf: answer.asOf, name, claim: claim?.id };
    // A corrected list keeps only the currency and unit of its first answer, which another may not share.
    return claim && !isOverruled(cell) ? figure : display.includes(`${name}: ${figure.display}`) ? figure : [];
  });
}

/** Groups things by currency and unit, with the largest group first. Only one group may share an axis. */
export function groupByAxis<T extends { amount: Amount }>(all: T[]): T[][] {
  const groups = new Map<string, T[]>();
  for (const one of all) {
    const key = `${one.amount.currency}\n${one.amount.unit ? foldName(one.amount.unit) : ''}`;
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key)?.push(one);
  }
  return [...groups.values()].sort((a, b) => b.length - a.length);
}
