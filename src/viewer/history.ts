import { LRUCache } from 'lru-cache';
import { readDecisions } from '../journal/decisions.ts';
import { type History, loadHistory, type Snapshot } from '../report/charts/history.ts';
import type { StoredRun } from '../report/stored-run.ts';

/** The size is in cells. */
const snapshots = new LRUCache<string, Snapshot>({ maxSize: 500_000, sizeCalculation: ({ size }) => size + 1 });

/** Loads a run's history. An earlier run is read again only after a resume, or after a decision that bears on it. */
export async function loadCachedHistory(run: StoredRun): Promise<History> {
  const decisions = await readDecisions(run.store, run.setup.name);
  return loadHistory(run, async ({ runId, status, seconds, startedAt }, load) => {
    const bearing = decisions.filter(({ runStartedAt }) => runStartedAt <= Date.parse(startedAt));
    const key = [runId, status, seconds, bearing.length].join();
    const snapshot = snapshots.get(key) ?? (await load());
    snapshots.set(key, snapshot);
    return snapshot;
  });
}
