import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import type { ShownPassages, Source, SourceSpec } from '../boundary/claim.ts';
import { BrieftreeError, getErrorMessage } from '../boundary/errors.ts';
import { type Ref, toCanonicalJson } from '../boundary/json.ts';
import type { Passage } from '../boundary/passage.ts';
import { foldName, type Scope } from '../boundary/scope.ts';
import type { Journal } from '../journal/journal.ts';
import { digest } from '../journal/refs.ts';
import type { FileStorage } from '../sources/file-storage.ts';
import { restorePassages } from '../sources/format-1.ts';
import type { ReadOptions } from '../sources/read.ts';
import type { CitableResult } from '../sources/tool-result.ts';
import type { WebSettings } from '../sources/web/settings.ts';
import { SourceIndex } from './source-index.ts';

export interface StoredSource {
  ref: Ref<Source>;
  source: Source;
}

export interface LocatedPassage extends StoredSource {
  passage: Passage;
}

export type ReadResult = { ref: Ref<Source> } | { error: string };

export type ReadSource = (spec: SourceSpec, options: ReadOptions) => Promise<Source>;

export const readSourceInProcess: ReadSource = async (spec, options) =>
  (await import('../sources/read.ts')).readSource(spec, options);

/** The part of a run's setup that says where its sources are. */
export interface SourceSetup {
  /** The sources, with globs already expanded. A worker gets those in `all` and those of its own item. */
  sources: { all: SourceSpec[]; byItem: [item: string, sources: SourceSpec[]][] };
  /** Private hosts that a model-chosen URL may reach, as `host` or `host:port`. */
  allowHosts: string[];
  web?: WebSettings;
  /** The absolute folder that relative paths start from. */
  baseDir: string;
}

interface LibraryOptions extends Pick<ReadOptions, 'env'> {
  readSource?: ReadSource;
  files?: FileStorage;
}

export const MAX_CONCURRENT_READS = 8;
const MAX_CACHED_INDEXES = 32;

const CANCELLED: ReadResult = { error: 'it was cancelled' };

/** A run's sources. Each is read once, however many agents ask, and a resumed run sees it as it was then. */
export class SourceLibrary {
  readonly #journal: Journal;
  readonly #setup: SourceSetup;
  readonly #readSource: ReadSource;
  readonly #env: ReadOptions['env'];
  readonly #files: FileStorage;
  /** How many of the job's own sources have been started, out of how many. */
  readonly #progress: { count: number; total: number };
  readonly #byItem: Map<string, SourceSpec[]>;
  readonly #byUrl: Map<string | undefined, SourceSpec>;
  /** Maps a source's name to the item that it is given to, or to null if it is given to several. */
  readonly #soleOwners = new Map<string | undefined, string | null>();
  readonly #readings = new Map<string, Promise<ReadResult>>();
  readonly #limit = pLimit(MAX_CONCURRENT_READS);
  readonly #indexes = new LRUCache<string, SourceIndex>({ max: MAX_CACHED_INDEXES, dispose: (index) => index.close() });

  constructor(journal: Journal, setup: SourceSetup, options: LibraryOptions = {}) {
    this.#journal = journal;
    this.#setup = setup;
    this.#readSource = options.readSource ?? readSourceInProcess;
    this.#env = options.env;
    this.#files = options.files ?? {};
    this.#byItem = new Map(setup.sources.byItem.map(([item, specs]) => [foldName(item), specs]));
    const declared = [...setup.sources.all, ...setup.sources.byItem.flatMap(([, specs]) => specs)];
    this.#progress = { count: 0, total: new Set(declared.map(({ path, url }) => path ?? url)).size };
    this.#byUrl = new Map(declared.map((spec) => [spec.url, spec]));
    for (const [item, specs] of this.#byItem) {
      for (const { path, url } of specs)
        this.#soleOwners.set(path ?? url, this.#soleOwners.has(path ?? url) ? null : item);
    }
  }

  /** Loads the sources that the job gives to an agent with this scope. */
  async loadForScope(scope: Scope, signal: AbortSignal): Promise<{ stored: StoredSource[]; unreadable: string[] }> {
    const specs = [...scope.flatMap((item) => this.#byItem.get(foldName(item)) ?? []), ...this.#setup.sources.all];
    const readings = await Promise.all(specs.map((spec) => this.#read(spec, signal)));
    const refs = new Set(readings.flatMap((reading) => ('ref' in reading ? [reading.ref] : [])));
    const unreadable = readings.flatMap((reading) => ('error' in reading ? [reading.error] : []));
    return { stored: await this.load([...refs]), unreadable };
  }

  /** Whether the job gives this source to this item and to no other. */
  belongsOnlyTo(item: string, { name }: Source): boolean {
    return this.#soleOwners.get(name) === foldName(item);
  }

  /**
   * Fetches a URL that a model chose. It can reach a private address only if the job lists the URL or allows the host.
   */
  fetch(url: string, signal: AbortSignal): Promise<ReadResult> {
    const address = URL.canParse(url) ? Object.assign(new URL(url), { hash: '' }).href : url;
    return this.#read(this.#byUrl.get(url) ?? this.#byUrl.get(address) ?? { url: address }, signal);
  }

  /** Stores the result of a citable tool as a source. Throws if nothing in it can be read. */
  async addToolResult(result: CitableResult, signal: AbortSignal): Promise<StoredSource> {
    const { readToolResult } = await import('../sources/tool-result.ts');
    const ref = this.#journal.put(await readToolResult(result, { signal, ...this.#files }));
    // The stored form is shown and checked, since secrets are masked in it.
    const source = await this.#journal.get(ref);
    this.#journal.record({ type: 'source.read', name: source.name, hash: source.hash, source: ref });
    return { ref, source };
  }

  load(refs: Ref<Source>[]): Promise<StoredSource[]> {
    return Promise.all(refs.map(async (ref) => ({ ref, source: restorePassages(await this.#journal.get(ref)) })));
  }

  /** Loads the passages that an agent was shown. */
  async loadShown(shown: ShownPassages[]): Promise<LocatedPassage[]> {
    const stored = await this.load(shown.map(({ source }) => source));
    return stored.flatMap((one, i) => {
      const ids = new Set(shown[i]?.passages);
      return one.source.passages.filter(({ id }) => ids.has(id)).map((passage) => ({ ...one, passage }));
    });
  }

  search(stored: StoredSource[], query: string, options: { top: number; terms?: string[] }): LocatedPassage[] {
    if (stored.length === 0) return [];
    const key = stored.map(({ ref }) => ref).join();
    const index = this.#indexes.get(key) ?? new SourceIndex(stored.map(({ source }) => source));
    this.#indexes.set(key, index);
    return index.search(query, options).flatMap(({ source, passage }) => {
      const found = stored.find((one) => one.source.name === source.name && one.source.hash === source.hash);
      return found ? [{ ...found, passage }] : [];
    });
  }

  close(): void {
    this.#indexes.clear();
  }

  async #read(spec: SourceSpec, signal: AbortSignal): Promise<ReadResult> {
    const key = digest(`source ${toCanonicalJson(spec)}`);
    const reading = this.#readings.get(key) ?? this.#limit(() => this.#readOnce(spec, key, signal));
    this.#readings.set(key, reading);
    const result = await reading;
    // Agents share a reading, so the one that was cancelled may be another.
    return result === CANCELLED && !signal.aborted ? this.#read(spec, signal) : result;
  }

  async #readOnce(spec: SourceSpec, key: string, signal: AbortSignal): Promise<ReadResult> {
    const isDeclared = spec.path !== undefined || this.#byUrl.has(spec.url);
    const { total } = this.#progress;
    const place = isDeclared && { number: Math.min(++this.#progress.count, total), total };
    const [earlier] = await this.#journal.findInThisRun(key);
    if (earlier?.event.type === 'source.read') return { ref: earlier.event.source };

    const { baseDir, allowHosts, web } = this.#setup;
    const reach = isDeclared ? 'any' : { allowHosts };
    const onParse = (): void =>
      this.#journal.emit({ type: 'source.parsing', name: spec.path ?? spec.url ?? '', ...place });
    try {
      signal.throwIfAborted();
      const source = await this.#readSource(spec, {
        baseDir,
        signal,
        reach,
        web,
        env: this.#env,
        onParse,
        ...this.#files,
      });
      const ref = this.#journal.put(source);
      this.#journal.record({ type: 'source.read', name: source.name, hash: source.hash, source: ref }, { key });
      return { ref };
    } catch (error) {
      // A failure is not remembered: the next agent that asks tries again.
      this.#readings.delete(key);
      if (error instanceof BrieftreeError && error.code === 'store') throw error;
      return signal.aborted ? CANCELLED : { error: getErrorMessage(error) };
    }
  }
}
