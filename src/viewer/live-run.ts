import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { Blobs } from '../journal/blobs.ts';
import { readDecisions } from '../journal/decisions.ts';
import type { RunEvent } from '../journal/events.ts';
import { applyEvent, createRunRecord, markInterruptedUnlessOnCluster, type RunRecord } from '../journal/record.ts';
import { readRows } from '../journal/rows.ts';
import type { Store } from '../journal/store.ts';
import { loadRunFromRecord, type StoredRun } from '../report/stored-run.ts';
import { Timeline } from './timeline.ts';

/** A run's state, kept up to date by reading only the new rows of its journal. */
export class LiveRun {
  record: RunRecord;
  timeline = new Timeline();
  #seq = 0;
  /** How many decisions the job has. They change the run's cells, though they are not among its rows. */
  #decisions = 0;
  #events = new Map<string, RunEvent[]>();
  readonly #cache = new LRUCache<string, object>({ max: 12 });
  /** Stored values never change, so a run that has grown loads only its new results. */
  readonly #blobs = new LRUCache<string, object>({ maxSize: 200_000_000 });
  readonly #oneAtATime = pLimit(1);

  constructor(id: string) {
    this.record = createRunRecord(id);
  }

  /** A string that changes whenever the run changes. */
  get version(): string {
    return `${this.#seq}-${this.record.status}-${this.#decisions}`;
  }

  /** Reads the new journal rows, then calls `work`. The run's state is not updated until `work` has finished. */
  read<T>(store: Store, work: () => Promise<T>): Promise<T> {
    return this.#oneAtATime(() => this.#catchUp(store).then(work));
  }

  listEvents(boundaryId: string): RunEvent[] {
    return this.#events.get(boundaryId) ?? [];
  }

  /** Caches a value that is computed from the run, until the run changes. */
  async memoise<T extends object>(name: string, work: () => T | Promise<T>): Promise<T> {
    const key = `${this.version} ${name}`;
    const value = (this.#cache.get(key) as T | undefined) ?? (await work());
    this.#cache.set(key, value);
    return value;
  }

  async loadStoredRun(store: Store): Promise<StoredRun> {
    const blobs = new Blobs(store, this.#blobs);
    const run = await this.memoise('results', () => loadRunFromRecord(store, this.record, blobs));
    // The cached run holds an earlier request's store. Each request opens the store again, so that a store that is
    // created or replaced later is found.
    return { ...run, store, blobs };
  }

  async #catchUp(store: Store): Promise<void> {
    const { id, status } = this.record;
    const before = this.version;
    // The lock is checked before the rows are read, so that a run that ends in between does not appear to have crashed.
    const isExecuting = await store.isLocked(id);
    if (status === 'interrupted' && isExecuting) this.#reset();
    for await (const { seq, event } of readRows(store, id, this.#seq)) {
      applyEvent(this.record, event);
      this.timeline.add(event, this.record.seconds);
      if ('boundaryId' in event) {
        const events = this.listEvents(event.boundaryId);
        events.push(event);
        this.#events.set(event.boundaryId, events);
      }
      this.#seq = seq;
    }
    if (!isExecuting) markInterruptedUnlessOnCluster(this.record);
    if (this.record.start) this.#decisions = (await readDecisions(store, this.record.start.name)).length;
    if (this.version !== before) this.#cache.clear();
  }

  /**
   * The `interrupted` status is inferred and no journal row undoes it, so a resumed run is read again from the start.
   */
  #reset(): void {
    this.record = createRunRecord(this.record.id);
    this.timeline = new Timeline();
    this.#events = new Map();
    this.#seq = 0;
  }
}
