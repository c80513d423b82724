import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { Blobs } from '../journal/blobs.ts';
import type { RunEvent } from '../journal/events.ts';
import { applyEvent, createRunRecord, markInterruptedUnlessOnCluster, type RunRecord } from '../journal/record.ts';
import { readRows } from '../journal/rows.ts';
import type { Store } from '../journal/store.ts';
import { loadRunFromRecord, type StoredRun } from '../report/stored-run.ts';
import { Timeline } from './timeline.ts';

/** A run that is kept up with its journal, by reading only the rows that are new. */
export class LiveRun {
  record: RunRecord;
  times = new Timeline();
  #seq = 0;
  #events = new Map<string, RunEvent[]>();
  readonly #derived = new LRUCache<string, object>({ max: 12 });
  readonly #inTurn = pLimit(1);

  constructor(id: string) {
    this.record = createRunRecord(id);
  }

  /** Differs whenever the run does. */
  get version(): string {
    return `${this.#seq}-${this.record.status}`;
  }

  /** Catches up, and holds the run still while `work` reads it. */
  read<T>(store: Store, work: () => Promise<T>): Promise<T> {
    return this.#inTurn(() => this.#catchUp(store).then(work));
  }

  listEvents(boundaryId: string): RunEvent[] {
    return this.#events.get(boundaryId) ?? [];
  }

  /** Whatever is worked out from the run is kept until the run changes. */
  async memoise<T extends object>(name: string, work: () => T | Promise<T>): Promise<T> {
    const key = `${this.version} ${name}`;
    const value = (this.#derived.get(key) as T | undefined) ?? (await work());
    this.#derived.set(key, value);
    return value;
  }

  async loadStoredRun(store: Store): Promise<StoredRun> {
    const run = await this.memoise('results', () => loadRunFromRecord(store, this.record));
    // Each request opens the store afresh, so that one which is made or replaced later is found.
    return { ...run, store, blobs: new Blobs(store) };
  }

  async #catchUp(store: Store): Promise<void> {
    const { id, status } = this.record;
    const before = this.version;
    // Asked first: a run that ends while its rows are read must not look as if it had died.
    const isDriven = await store.isLocked(id);
    if (status === 'interrupted' && isDriven) this.#forget();
    for await (const { seq, event } of readRows(store, id, this.#seq)) {
      applyEvent(this.record, event);
      this.times.add(event, this.record.seconds);
      if ('boundaryId' in event) {
        const events = this.listEvents(event.boundaryId);
        events.push(event);
        this.#events.set(event.boundaryId, events);
      }
      this.#seq = seq;
    }
    if (!isDriven) markInterruptedUnlessOnCluster(this.record);
    if (this.version !== before) this.#derived.clear();
  }

  /** That a run was interrupted is an inference, which no row takes back. */
  #forget(): void {
    this.record = createRunRecord(this.record.id);
    this.times = new Timeline();
    this.#events = new Map();
    this.#seq = 0;
  }
}
