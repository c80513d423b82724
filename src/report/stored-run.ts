import { BrieftreeError } from '../boundary/errors.ts';
import type { Ref } from '../boundary/json.ts';
import type { StandingDecision } from '../cells/settle.ts';
import { Blobs } from '../journal/blobs.ts';
import type { RunRecord } from '../journal/record.ts';
import { loadRunTree, type ResultTree } from '../journal/results.ts';
import { findRun, readRecord } from '../journal/runs.ts';
import type { Store } from '../journal/store.ts';
import { listColumns, type Setup } from '../runtime/setup.ts';
import { loadDecisions } from './decisions.ts';

/** A run with its job and its results loaded. Every report and analysis starts from it. */
export interface StoredRun {
  store: Store;
  blobs: Blobs;
  record: RunRecord;
  setup: Setup;
  tree: ResultTree;
  /** What the user has settled, by the key of the cell. */
  decisions: Map<string, StandingDecision>;
}

/** Loads the run that `name` identifies: an id, a prefix of an id, `latest` or `previous`. */
export async function loadRun(store: Store, name?: string): Promise<StoredRun> {
  return loadRunFromRecord(store, await readRecord(store, await findRun(store, name)));
}

export async function loadRunFromRecord(store: Store, record: RunRecord, blobs = new Blobs(store)): Promise<StoredRun> {
  const run = {
    store,
    blobs,
    record,
    setup: await loadRunSetup(blobs, record),
    tree: await loadRunTree(blobs, record),
  };
  return { ...run, decisions: await loadDecisions(run, listColumns(run.setup)) };
}

export function loadRunSetup(blobs: Blobs, record: RunRecord): Promise<Setup> {
  if (!record.start) throw new BrieftreeError('not-found', `There is no run "${record.id}".`);
  return blobs.get(record.start.setup as Ref<Setup>);
}
