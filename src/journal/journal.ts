import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Ref } from '../boundary/json.ts';
import { Blobs } from './blobs.ts';
import { type EventWithContent, loadEventContent } from './event-content.ts';
import type { RecordedEvent, RunEvent, TransientEvent } from './events.ts';
import { computeRef } from './refs.ts';
import { parseRow, type Row } from './rows.ts';
import type { NewRow, Store } from './store.ts';

export interface JournalOptions {
  store: Store;
  runId: string;
  /** True if no other process has written or will write to this run, so there are no earlier rows to look up. */
  isNew: boolean;
  /** Hides secrets in text, or in JSON. */
  mask(text: string): string;
  onEvent(event: EventWithContent): void;
  /** Called once, when a write fails. Nothing is written after that. */
  onError(error: unknown): void;
}

/**
 * Writes one run's rows, in order and in batches. A caller must await `flush` before it spends money or causes a side
 * effect, so that a crash can lose only work that nothing else depends on.
 */
export class Journal extends Blobs {
  readonly #options: JournalOptions;
  /** Blobs that are not in the store yet. */
  readonly #unsaved = new Map<string, string>();
  #batch = createBatch();
  #next: Promise<void> | undefined;
  #last: Promise<void> = Promise.resolve();

  constructor(options: JournalOptions) {
    super(options.store);
    this.#options = options;
  }

  put<T extends object>(value: T): Ref<T> {
    const masked = this.#mask(value);
    const ref = computeRef(masked.text);
    if (this.remember(ref, masked.value, masked.text.length)) {
      this.#unsaved.set(ref, masked.text);
      this.#batch.blobs.push([ref, masked.text]);
    }
    return ref;
  }

  /** Records an event, with the step that it completes. An event that has a `key` can be looked up later. */
  record(recorded: RecordedEvent, { key, step }: { key?: string; step?: Row['step'] } = {}): void {
    // The object must not begin with a spread: V8 would give each copy its own hidden class, which outlives the copy.
    const { text, value } = this.#mask({ at: Date.now(), ...recorded, step });
    const { step: _, ...event } = value;
    this.#batch.rows.push({ key, body: text });
    this.#batch.events.push({ runId: this.#options.runId, ...event });
    void this.flush();
  }

  emit(event: TransientEvent): void {
    this.#options.onEvent({ runId: this.#options.runId, at: Date.now(), ...this.#mask(event).value });
  }

  /** Finds the rows that earlier processes recorded in this run under `key`, oldest first. */
  async findInThisRun(key: string): Promise<Row[]> {
    const { store, runId, isNew } = this.#options;
    return isNew ? [] : (await store.find(key, runId)).map(parseRow);
  }

  /** Finds the rows that any process, this one too, has recorded in this run under `key`, oldest first. */
  async findLatest(key: string): Promise<Row[]> {
    await this.flush();
    return (await this.#options.store.find(key, this.#options.runId)).map(parseRow);
  }

  /** Finds the rows that other runs recorded under `key`, oldest first. */
  async findInOtherRuns(key: string): Promise<Row[]> {
    const { store, runId } = this.#options;
    return (await store.find(key)).filter((row) => row.runId !== runId).map(parseRow);
  }

  /** Resolves when everything written so far is durable. */
  flush(): Promise<void> {
    if (this.#next) return this.#next;
    if (this.#batch.rows.length + this.#batch.blobs.length === 0) return this.#last;
    this.#next = this.#last.then(() => this.#commit());
    this.#next.catch(() => {}); // The error still reaches `onError` and every caller that awaits the flush.
    this.#last = this.#next;
    return this.#next;
  }

  protected override async load(ref: string): Promise<string | undefined> {
    return this.#unsaved.get(ref) ?? super.load(ref);
  }

  async #commit(): Promise<void> {
    await nextTurn();
    const batch = this.#batch;
    this.#batch = createBatch();
    this.#next = undefined;
    try {
      await this.#options.store.append(this.#options.runId, batch);
    } catch (error) {
      this.#options.onError(error);
      throw error;
    }
    for (const event of batch.events) this.#options.onEvent(await loadEventContent(this, event));
    for (const [ref] of batch.blobs) this.#unsaved.delete(ref);
  }

  #mask<T>(value: T): { text: string; value: T } {
    const plain = JSON.stringify(value);
    const text = this.#options.mask(plain);
    return { text, value: text === plain ? value : JSON.parse(text) };
  }
}

function createBatch(): { rows: NewRow[]; blobs: [string, string][]; events: RunEvent[] } {
  return { rows: [], blobs: [], events: [] };
}
