import type { Question } from '../boundary/contract.ts';
import { foldName } from '../boundary/scope.ts';
import type { TreeNode } from '../boundary/spec.ts';
import type { Cell, CellStatus } from '../cells/cell.ts';
import { getCurrencyPrefix } from '../claims/format.ts';
import { getTable } from '../report/answers.ts';
import { listPendingItems } from '../report/notices.ts';
import type { StoredRun } from '../report/stored-run.ts';
import { listColumns } from '../runtime/setup.ts';
import type { Query } from './links.ts';

/** A cell that is `pending` has no answer yet, because its worker is queued or running. */
export type GridStatus = CellStatus | 'pending';

export interface GridRow {
  item: string;
  /** The groups that it belongs to, from the outermost, each with its path: `Europe`, `Europe / Nordics`. */
  groups: string[];
  /** One for each question. */
  cells: Cell[];
  statuses: GridStatus[];
}

/** A run's cells as items by questions. */
export interface Grid {
  questions: Question[];
  rows: GridRow[];
  groups: string[];
}

/** The indexes of a cell among the rows that are shown. */
export interface Position {
  row: number;
  column: number;
}

/** The value of `sort` for the column of items. No question can have this id. */
export const BY_ITEM = '.item';

const COLLATOR = new Intl.Collator('en', { numeric: true, sensitivity: 'base' });

export function buildGrid(run: StoredRun): Grid {
  const questions = listColumns(run.setup);
  const groups = indexGroups(run.setup.tree);
  const pending = new Set(listPendingItems(run));
  const rows = new Map<string, GridRow>();
  for (const cell of getTable(run).cells) {
    const { item, status } = cell;
    const row = rows.get(item) ?? { item, groups: groups.get(item) ?? [], cells: [], statuses: [] };
    row.cells.push(cell);
    row.statuses.push(pending.has(item) && (status === 'failed' || status === 'missing') ? 'pending' : status);
    rows.set(item, row);
  }
  return { questions, rows: [...rows.values()], groups: [...new Set([...groups.values()].flat())] };
}

function indexGroups(node: TreeNode, above: string[] = [], index = new Map<string, string[]>()): Map<string, string[]> {
  if (node.type === 'worker') for (const item of node.scope) index.set(item, above);
  const path = node.type === 'supervisor' ? [...above, [...above.slice(-1), node.name].join(' / ')] : above;
  for (const child of node.children) indexGroups(child, path, index);
  return index;
}

/** Keeps the rows of a group, and those with the text in their name or in one of their answers. */
export function searchRows(rows: GridRow[], { group, find = '' }: Query): GridRow[] {
  const wanted = foldName(find);
  const hasText = ({ item, groups, cells }: GridRow): boolean =>
    foldName([item, ...groups, ...cells.map(({ display }) => display)].join('\n')).includes(wanted);
  return rows.filter((row) => (!group || row.groups.includes(group)) && (!wanted || hasText(row)));
}

/** Keeps the rows that have a cell of the status. The open row stays, so that it does not vanish when it is settled. */
export function filterByStatus(rows: GridRow[], { status, item }: Query): GridRow[] {
  return status ? rows.filter((row) => row.item === item || row.statuses.includes(status as GridStatus)) : rows;
}

export function countStatuses(rows: GridRow[]): Map<GridStatus, number> {
  const counts = new Map<GridStatus, number>();
  for (const { statuses } of rows) for (const status of statuses) counts.set(status, (counts.get(status) ?? 0) + 1);
  return counts;
}

/** Sorts by one column. Empty cells come last either way, and amounts in different currencies are kept apart. */
export function sortRows(rows: GridRow[], questions: Question[], { sort, order }: Query): GridRow[] {
  const direction = order === 'descending' ? -1 : 1;
  if (sort === BY_ITEM) return rows.toSorted((a, b) => direction * COLLATOR.compare(a.item, b.item));
  const column = questions.findIndex(({ id }) => id === sort);
  if (column < 0) return rows;
  const keyed = rows.map((row) => {
    const { value, display, currency, sign } = row.cells[column] as Cell;
    return typeof value === 'number'
      ? { row, rank: 0, money: getCurrencyPrefix(currency ?? sign ?? ''), number: value, text: '' }
      : { row, rank: display ? 1 : 2, money: '', number: 0, text: typeof value === 'string' ? value : display };
  });
  keyed.sort(
    (a, b) =>
      a.rank - b.rank ||
      COLLATOR.compare(a.money, b.money) ||
      direction * (a.number - b.number || COLLATOR.compare(a.text, b.text)),
  );
  return keyed.map(({ row }) => row);
}

/** Finds the nearest cell of a status in reading order, or against it. The search goes round the end. */
export function findNextCell(
  rows: GridRow[],
  status: string,
  { from, step }: { from: Position | undefined; step: 1 | -1 },
): Cell | undefined {
  const width = rows[0]?.cells.length ?? 0;
  const count = rows.length * width;
  const start = from ? from.row * width + from.column : step > 0 ? -1 : 0;
  for (let distance = 1; distance <= count; distance++) {
    const index = (start + step * distance + count) % count;
    const row = rows[Math.floor(index / width)];
    if (row?.statuses[index % width] === status) return row.cells[index % width];
  }
  return undefined;
}
