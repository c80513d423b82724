import type { Claim } from '../boundary/claim.ts';
import { getAgentId, ROOT } from '../boundary/ids.ts';
import type { Result } from '../boundary/outcome.ts';
import { disagree } from '../claims/amount.ts';
import { flattenResults, type ResultTree } from '../journal/results.ts';

/** Every claim about one item and question, whether or not a supervisor kept it. */
export interface Cell {
  item: string;
  question: string;
  claims: Claim[];
  /** Whether two of the claims disagree. Reports show both and prefer neither. */
  conflict: boolean;
}

export function cellKey(item: string | null, question: string | null): string {
  return JSON.stringify([item, question]);
}

/** Groups claims by item and question, keyed by `cellKey`. A cell without a claim is absent. */
export function groupIntoCells(claims: Iterable<Claim>): Map<string, Cell> {
  const cells = new Map<string, Cell>();
  for (const claim of claims) {
    const { item, question } = claim;
    if (item === null || question === null) continue;
    const cell = cells.get(cellKey(item, question)) ?? { item, question, claims: [], conflict: false };
    cell.conflict ||= cell.claims.some((other) => disagree(claim, other));
    cell.claims.push(claim);
    cells.set(cellKey(item, question), cell);
  }
  return cells;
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
