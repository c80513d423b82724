import { BrieftreeError } from '../boundary/errors.ts';
import type { RunEvent } from './events.ts';
import type { Store, StoredRow } from './store.ts';

export interface Row {
  seq: number;
  event: RunEvent;
  /** The hash of a step's inputs, and the part of its result that the event does not hold. */
  step?: { inputs: string; result?: unknown };
}

const PAGE_SIZE = 5000;

export function parseRow({ runId, seq, body }: StoredRow): Row {
  try {
    const { step, ...event } = JSON.parse(body);
    return { seq, event: Object.assign(event, { runId }), step };
  } catch (cause) {
    const advice = 'Restore it from a copy, or start a new run.';
    throw new BrieftreeError('store', `The store is damaged at row ${seq} of run ${runId}. ${advice}`, { cause });
  }
}

/** Reads the rows of a run that come after `seq`, oldest first. */
export async function* readRows(store: Store, runId: string, seq = 0): AsyncGenerator<Row> {
  for (let after = seq; ; ) {
    const page = await store.rows(runId, { after, limit: PAGE_SIZE });
    for (const row of page) yield parseRow(row);
    if (page.length < PAGE_SIZE) return;
    after = page.at(-1)?.seq ?? after;
  }
}
