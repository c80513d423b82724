import type { Answer, CellDecision, Claim } from '../boundary/claim.ts';

export type CellStatus = 'found' | 'calculated' | 'review' | 'missing' | 'failed' | 'confirmed' | 'corrected';

/** The answer to one question about one item. */
export interface Cell {
  item: string;
  question: string;
  status: CellStatus;
  /** A number is in whole units, or in percent. A question with `many` has a list. */
  value: Answer['value'] | { name: string; value: Answer['value'] }[];
  unit: string | null;
  /** An ISO code, if one is known. */
  currency: string | null;
  /** The sign that the source prints, if it leaves the currency open: `$`. */
  sign?: string;
  asOf: string | null;
  /** The value as a reader sees it. It is empty if there is none. */
  display: string;
  /** The ids of its claims. The one that gave the value comes first. */
  claims: string[];
  /** Whether the reviewer has read all that it rests on. */
  reviewed: boolean;
  /** Why it needs review, or has no value. */
  reason: string | null;
  /** What the user decided. */
  decision?: CellDecision;
}

/** A run's answers. */
export interface Table {
  /** One for each item and question, in the job's order. */
  cells: Cell[];
  /** Every claim that was found or calculated, by id. */
  claims: Map<string, Claim>;
  /** The claims that are held for the user, by id. */
  doubted: Map<string, Claim>;
  /** The claims whose answer the user has corrected, and those that were calculated from them. */
  overruled: Map<string, Claim>;
}

export type CellAddress = Pick<Cell, 'item' | 'question'>;

export function getCellKey({ item, question }: { item: string | null; question: string | null }): string {
  return JSON.stringify([item, question]);
}

export function parseCellKey(key: string): CellAddress {
  const [item, question] = JSON.parse(key);
  return { item, question };
}

const rowsByTable = new WeakMap<Table, Map<string | null, Cell[]>>();

export function findCell(
  table: Table,
  { item, question }: { item: string | null; question: string | null },
): Cell | undefined {
  let rows = rowsByTable.get(table);
  if (!rows) {
    rows = new Map();
    for (const cell of table.cells) if (!rows.get(cell.item)?.push(cell)) rows.set(cell.item, [cell]);
    rowsByTable.set(table, rows);
  }
  return rows.get(item)?.find((cell) => cell.question === question);
}

export function createEmptyCell(address: CellAddress, status: 'missing' | 'failed', reason: string): Cell {
  const nothing = { value: null, unit: null, currency: null, asOf: null, display: '' };
  return { ...address, status, ...nothing, claims: [], reviewed: false, reason };
}

/** Whether a cell has a value that nothing casts doubt on. */
export function isSettled({ status }: { status: CellStatus | 'running' }): boolean {
  return status === 'found' || status === 'calculated' || status === 'confirmed' || status === 'corrected';
}
