import type { Claim } from '../boundary/claim.ts';
import type { Question } from '../boundary/contract.ts';
import { getAgentId, ROOT } from '../boundary/ids.ts';
import type { Result } from '../boundary/outcome.ts';
import type { Cell, Table } from '../cells/cell.ts';
import { areInConflict, hasPair } from '../cells/compare.ts';
import { buildTable } from '../cells/table.ts';
import { flattenResults, type ResultTree } from '../journal/results.ts';
import type { Setup } from '../runtime/setup.ts';
import type { StoredRun } from './stored-run.ts';

const tables = new WeakMap<StoredRun, Table>();

/** Lists the columns of a run's table. A run whose workers have a contract of the user's own has none. */
export function listColumns({ types, questions }: Setup): Question[] {
  const contract = (types.worker ?? types.root)?.contract;
  if (contract?.kind !== 'findings') return [];
  return questions.length > 0 ? questions : contract.questions;
}

/** Returns a run's cells and claims. Every report, export and diff is built from them. */
export function getTable(run: StoredRun): Table {
  const table = tables.get(run) ?? buildTable([run.tree], listColumns(run.setup), run.setup.tree.scope);
  tables.set(run, table);
  return table;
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
