import type { Cell, CellStatus } from '../cells/cell.ts';
import { formatCount } from '../report/text.ts';

/** The counts that are given even when they are zero come first. */
const GROUPS: { statuses: CellStatus[]; one: string; many?: string; isAlwaysShown?: true }[] = [
  { statuses: ['found', 'calculated'], one: 'found', isAlwaysShown: true },
  { statuses: ['review'], one: 'needs review', many: 'need review', isAlwaysShown: true },
  { statuses: ['missing'], one: 'missing', isAlwaysShown: true },
  { statuses: ['failed'], one: 'failed' },
  { statuses: ['confirmed', 'corrected'], one: 'settled by you' },
];

/** Counts a run's cells by status, and says how to open them. A run without cells has no summary. */
export function summariseCells(cells: Cell[]): string[] {
  if (cells.length === 0) return [];
  const counts = GROUPS.flatMap(({ statuses, one, many = one, isAlwaysShown }) => {
    const { length } = cells.filter(({ status }) => statuses.includes(status));
    return length > 0 || isAlwaysShown ? formatCount(length, one, many) : [];
  });
  const verb = cells.some(({ status }) => status === 'review') ? 'Review' : 'Open';
  return [`${formatCount(cells.length, 'cell')}: ${counts.join(', ')}.`, `${verb} them with: brieftree view`];
}
