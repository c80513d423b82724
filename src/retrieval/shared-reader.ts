import type { Source, SourceSpec } from '../boundary/claim.ts';
import type { Ref } from '../boundary/json.ts';
import type { ItemDirectory } from './item-directory.ts';
import { SharedIndex } from './shared-index.ts';
import { CANCELLED, describeUnreadParts, listRefs, type ReadResult, type StoredSource } from './stored-source.ts';

/** The sources that all items share, as far as they could be read. They stay in memory for the whole run. */
export interface SharedReading {
  stored: StoredSource[];
  bySource: Map<Source, StoredSource>;
  index: SharedIndex;
  /** The sources that could not be read at all. */
  failures: Failure[];
  /** The failures, and the parts that could not be read of the other sources. */
  gaps: Gap[];
}

interface Gap {
  error: string;
  /** The items that the source is known to be about. */
  items: string[];
}

interface Failure extends Gap {
  spec: SourceSpec;
}

interface SharedReaderOptions {
  items: ItemDirectory;
  read(spec: SourceSpec, signal: AbortSignal): Promise<ReadResult>;
  load(refs: Ref<Source>[]): Promise<StoredSource[]>;
}

/** Reads the shared sources for the first agent that asks, and gives every other agent the same reading. */
export class SharedReader {
  latest: SharedReading | undefined;
  readonly #specs: SourceSpec[];
  readonly #options: SharedReaderOptions;
  #pending: Promise<SharedReading> | undefined;

  constructor(specs: SourceSpec[], options: SharedReaderOptions) {
    this.#specs = specs;
    this.#options = options;
  }

  async load(signal: AbortSignal): Promise<SharedReading> {
    if (this.latest?.failures.every(isFinal)) return this.latest;
    this.#pending ??= this.#readAll(signal).finally(() => {
      this.#pending = undefined;
    });
    const reading = await this.#pending;
    const wasCancelledByAnother = !signal.aborted && reading.failures.some(({ error }) => error === CANCELLED.error);
    return wasCancelledByAnother ? this.load(signal) : reading;
  }

  async #readAll(signal: AbortSignal): Promise<SharedReading> {
    const { items, read } = this.#options;
    const final = new Map(this.latest?.failures.filter(isFinal).map((failure) => [failure.spec, failure]));
    const readings = await Promise.all(this.#specs.map((spec) => final.get(spec) ?? read(spec, signal)));
    const failures = this.#specs.flatMap((spec, at) => {
      const reading = readings[at];
      return reading && 'error' in reading ? [{ spec, error: reading.error, items: items.findItemsInPath(spec) }] : [];
    });
    const refs = listRefs(readings);
    const readable = this.latest?.stored.length === refs.length ? this.latest : await this.#index(refs);
    const partial = readable.stored.flatMap(({ source }) =>
      describeUnreadParts(source).map((error) => ({ error, items: items.findSubjects(source).about })),
    );
    this.latest = { ...readable, failures, gaps: [...failures, ...partial] };
    return this.latest;
  }

  async #index(refs: Ref<Source>[]): Promise<Omit<SharedReading, 'failures' | 'gaps'>> {
    const stored = await this.#options.load(refs);
    const bySource = new Map(stored.map((one) => [one.source, one]));
    return { stored, bySource, index: await SharedIndex.create([...bySource.keys()], this.#options.items) };
  }
}

/** A file is tried once. A download that failed is tried again by the next agent, and so is a cancelled read. */
function isFinal({ spec, error }: Failure): boolean {
  return spec.path !== undefined && error !== CANCELLED.error;
}
