import type { Claim } from '../boundary/claim.ts';
import { getAgentId, ROOT } from '../boundary/ids.ts';
import type { Result } from '../boundary/outcome.ts';
import { type Cell, isSettled, type Table } from '../cells/cell.ts';
import { areInConflict, hasPair } from '../cells/compare.ts';
import { buildTable } from '../cells/table.ts';
import { flattenResults, type ResultTree } from '../journal/results.ts';
import { listColumns } from '../runtime/setup.ts';
import type { StoredRun } from './stored-run.ts';

/** Decisions are loaded for one state of a run's results, so they identify its table. */
const tables = new WeakMap<StoredRun['decisions'], Table>();

/** Returns a run's cells and claims. Every report, export and diff is built from them. */
export function getTable(run: StoredRun): Table {
  const table =
    tables.get(run.decisions) ??
    buildTable([run.tree], listColumns(run.setup), { items: run.setup.tree.scope, decisions: run.decisions });
  tables.set(run.decisions, table);
  return table;
}

/** Lists what is unresolved, without the entries about cells that the user has settled. */
export function listUnresolved(run: StoredRun): string[] {
  const { cells } = getTable(run);
  const settled = cells
    .filter((cell) => cell.decision && isSettled(cell))
    .map(({ item, question }) => `${item}: ${question}: `);
  const stale = cells
    .filter((cell) => cell.decision && !isSettled(cell))
    .map(({ item, question, reason }) => `${item}: ${question}: ${reason}`);
  return [...run.tree.result.unresolved.filter((entry) => !settled.some((start) => entry.startsWith(start))), ...stale];
}

/** Lists a cell's claims, whether found or doubted. */
export function listCellClaims(cell: Cell, { claims, doubted }: Table): Claim[] {
  return cell.claims.flatMap((id) => claims.get(id) ?? doubted.get(id) ?? []);
}

/** Whether a cell has found claims that give different answers for the same name and period. */
export function hasConflict(cell: Cell, table: Table): boolean {
  return (
    cell.status === 'review' &&
    hasPair(
      cell.claims.flatMap((id) => table.claims.get(id) ?? []),
      areInConflict,
    )
  );
}

/** Returns each worker's accepted result by item. A sub-agent that owns no items is keyed by its own id. */
export function collectWorkerResults(tree: ResultTree): Map<string, Result> {
  const workers = new Map<string, Result>();
  const results = tree.result.contract === 'findings' ? flattenResults([tree]) : flattenResults(tree.below);
  for (const result of results) {
    const isWorker = result.type === 'worker' || result.below.length === 0 || result.boundaryId === ROOT;
    if (result.status !== 'accepted' || !isWorker) continue;
    const names = result.scope.length > 0 ? result.scope : [getAgentId(result.boundaryId).replace(/^root>/, '')];
    for (const name of names) workers.set(name, result);
  }
  return workers;
}
