import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import type { Source } from '../boundary/claim.ts';
import { digest } from '../journal/refs.ts';
import type { FileDataKey, Store } from '../journal/store.ts';
import type { Embedder } from '../models/embedder.ts';
import { splitForEmbedding } from './embedding-parts.ts';
import { quantize, toVector, type Vector, type VectorSource } from './vectors.ts';

/** Makes one call to the embedding model, with whatever retries and accounts its caller needs. It throws if it fails. */
export type Embed = (texts: string[]) => Promise<ArrayLike<number>[]>;

interface VectorCacheOptions {
  embedder: Pick<Embedder, 'cacheName' | 'batchSize'>;
  store: Pick<Store, 'fileData' | 'putFileData'>;
  /** Is told the keys under which a source's vectors are stored. */
  onSource?(source: Source, keys: Pick<FileDataKey, 'hash'>[]): void;
}

/** A passage or a query: the texts to embed, and where their vectors are stored. */
interface Entry {
  key: FileDataKey;
  parts: string[];
}

const MAX_BYTES_IN_MEMORY = 256 * 2 ** 20;
/** What an entry counts for besides its vectors, so that small ones cannot pile up without end. */
const ENTRY_BYTES = 4096;
const MAX_CONCURRENT_SOURCES = 4;

/**
 * The vectors of one model. They are stored by the text of each passage, so an edited file costs only its new passages.
 * Searches that need the same vectors at once wait for the same calls.
 */
export class VectorCache {
  readonly #options: VectorCacheOptions;
  readonly #pending = new Map<string, Promise<Vector[][]>>();
  readonly #limit = pLimit(MAX_CONCURRENT_SOURCES);
  readonly #loaded = new LRUCache<string, Vector[][]>({
    maxSize: MAX_BYTES_IN_MEMORY,
    sizeCalculation: (all) => all.flat().reduce((bytes, { values }) => bytes + values.length, ENTRY_BYTES),
  });

  constructor(options: VectorCacheOptions) {
    this.#options = options;
  }

  /** Gives a search its vectors. `embed` is called for those that are not cached. */
  using(embed: Embed): VectorSource {
    return {
      embedQuery: async (query) =>
        (await this.#loadOnce(`query ${query}`, () => this.#load([this.#toEntry([query])], embed))).flat()[0] as Vector,
      embedSource: (source) =>
        this.#loadOnce(`source ${source.hash} ${source.name}`, () =>
          this.#limit(() => this.#loadSource(source, embed)),
        ),
    };
  }

  async #loadOnce(name: string, load: () => Promise<Vector[][]>): Promise<Vector[][]> {
    // If another search's call fails, perhaps because its agent was stopped, this search makes its own.
    while (this.#pending.has(name)) {
      const shared = await this.#pending.get(name)?.catch(() => undefined);
      if (shared) return shared;
    }
    const known = this.#loaded.get(name);
    if (known) return known;
    const loading = load().finally(() => this.#pending.delete(name));
    this.#pending.set(name, loading);
    const vectors = await loading;
    this.#loaded.set(name, vectors);
    return vectors;
  }

  #loadSource(source: Source, embed: Embed): Promise<Vector[][]> {
    const entries = source.passages.map((passage) => this.#toEntry(splitForEmbedding(passage)));
    this.#options.onSource?.(
      source,
      entries.map(({ key }) => ({ hash: key.hash })),
    );
    return this.#load(entries, embed);
  }

  async #load(entries: Entry[], embed: Embed): Promise<Vector[][]> {
    const { store, embedder } = this.#options;
    const found = new Map<string, Vector[]>();
    const missing: Entry[] = [];
    for (const entry of new Map(entries.map((one) => [one.key.hash, one])).values()) {
      const bytes = await store.fileData(entry.key);
      if (bytes) found.set(entry.key.hash, unpack(bytes, entry.parts.length));
      else missing.push(entry);
    }

    // A passage is stored as soon as all of its parts are embedded, so that an interrupted run loses one call at most.
    const texts = missing.flatMap(({ parts }) => parts);
    const ready: Int8Array[] = [];
    let sent = 0;
    for (const { key, parts } of missing) {
      for (; ready.length < parts.length; sent += embedder.batchSize) {
        ready.push(...(await embed(texts.slice(sent, sent + embedder.batchSize))).map(quantize));
      }
      const bytes = Buffer.concat(ready.splice(0, parts.length).map(({ buffer }) => Buffer.from(buffer)));
      await store.putFileData(key, bytes);
      found.set(key.hash, unpack(bytes, parts.length));
    }
    return entries.map(({ key }) => found.get(key.hash) ?? []);
  }

  #toEntry(parts: string[]): Entry {
    const name = `vectors ${digest(this.#options.embedder.cacheName)}`;
    return { key: { hash: hash('sha256', JSON.stringify(parts)), name }, parts };
  }
}

function unpack(bytes: Uint8Array, count: number): Vector[] {
  const length = bytes.length / count;
  return Array.from({ length: count }, (_, part) =>
    toVector(new Int8Array(bytes.subarray(part * length, (part + 1) * length))),
  );
}
