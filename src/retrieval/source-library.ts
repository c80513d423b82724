import pLimit from 'p-limit';
import type { ShownPassages, Source, SourceSpec } from '../boundary/claim.ts';
import { BrieftreeError, getErrorMessage } from '../boundary/errors.ts';
import { type Ref, toCanonicalJson } from '../boundary/json.ts';
import { createItemFinder, foldName, type Scope } from '../boundary/scope.ts';
import type { Journal } from '../journal/journal.ts';
import { digest } from '../journal/refs.ts';
import type { FileStorage } from '../sources/file-storage.ts';
import { restorePassages } from '../sources/format-1.ts';
import type { ReadOptions } from '../sources/read.ts';
import type { CitableResult } from '../sources/tool-result.ts';
import type { WebSettings } from '../sources/web/settings.ts';
import { interleave } from './interleave.ts';
import { ItemDirectory, type ItemSetup } from './item-directory.ts';
import type { SearchOptions } from './ranker.ts';
import { type CachedSearchOptions, rankWithCache } from './ranking-cache.ts';
import { SharedReader, type SharedReading } from './shared-reader.ts';
import {
  CANCELLED,
  describeUnreadParts,
  type LocatedPassage,
  listRefs,
  type ReadResult,
  type StoredSource,
} from './stored-source.ts';

export type { LocatedPassage, ReadResult, StoredSource };

export type ReadSource = (spec: SourceSpec, options: ReadOptions) => Promise<Source>;

export const readSourceInProcess: ReadSource = async (spec, options) =>
  (await import('../sources/read.ts')).readSource(spec, options);

/** A source of a run. One that is `stored` was read by an earlier run, and is never read again. */
export type RunSource = SourceSpec & { stored?: { ref: Ref<Source>; name: string; readAt: number } };

/** The part of a run's setup that says where its sources are. */
export interface SourceSetup extends ItemSetup {
  /** The sources, with globs already expanded. A worker gets those in `all` and those of its own item. */
  sources: { all: RunSource[]; byItem: [item: string, sources: RunSource[]][] };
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

/** The sources that the job gives to one agent. */
export interface ScopeSources {
  /** All of them, starting with `own`. */
  stored: StoredSource[];
  /** Those that are given to the agent's items, and the shared ones that are about those items. */
  own: StoredSource[];
  /** Why some of its own could not be read, or only in part. */
  unreadable: string[];
  /** Why some shared ones could not be read, which are no more this agent's concern than any other's. */
  unreadableForAll: string[];
}

export const MAX_CONCURRENT_READS = 8;

/** A run's sources. Each is read once, however many agents ask, and a resumed run sees it as it was then. */
export class SourceLibrary {
  readonly #journal: Journal;
  readonly #setup: SourceSetup;
  readonly #readSource: ReadSource;
  readonly #env: ReadOptions['env'];
  readonly #files: FileStorage;
  /** How many of the job's own sources have been started, out of how many. */
  readonly #progress: { count: number; total: number };
  readonly #byItem: Map<string, RunSource[]>;
  readonly #byUrl: Map<string | undefined, SourceSpec>;
  /** Maps a source's name to the item that it is given to, or to null if it is given to several. */
  readonly #soleOwners = new Map<string | undefined, string | null>();
  readonly #readings = new Map<string, Promise<ReadResult>>();
  readonly #limit = pLimit(MAX_CONCURRENT_READS);
  #items: ItemDirectory | undefined;
  #shared: SharedReader | undefined;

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

  get items(): ItemDirectory {
    this.#items ??= new ItemDirectory(this.#setup, this.#setup.sources.all);
    return this.#items;
  }

  /** Loads the sources that the job gives to an agent with this scope. */
  async loadForScope(scope: Scope, signal: AbortSignal): Promise<ScopeSources> {
    const specs = scope.flatMap((item) => this.#byItem.get(foldName(item)) ?? []);
    const [readings, shared] = await Promise.all([
      Promise.all(specs.map((spec) => this.#read(spec, signal))),
      this.#setup.sources.all.length > 0 ? this.#loadShared(signal) : undefined,
    ]);
    const given = await this.load(listRefs(readings));
    const unreadable = [
      ...readings.flatMap((reading) => ('error' in reading ? [reading.error] : [])),
      ...given.flatMap(({ source }) => describeUnreadParts(source)),
    ];
    if (!shared) return { stored: given, own: given, unreadable, unreadableForAll: [] };

    const about = shared.index.listAbout(scope).flatMap((source) => shared.bySource.get(source) ?? []);
    const own = new Map([...given, ...about].map((one) => [one.ref, one]));
    const stored = [...own.values()].concat(shared.stored.filter(({ ref }) => !own.has(ref)));
    const findInScope = createItemFinder(shared.gaps.length > 0 ? scope : []);
    const unreadableForAll: string[] = [];
    for (const { error, items } of shared.gaps) {
      if (this.#setup.tree.scope.length <= 1 || items.some(findInScope)) unreadable.push(error);
      else if (items.length === 0 || stored.length === 0) unreadableForAll.push(error);
    }
    return { stored, own: [...own.values()], unreadable, unreadableForAll };
  }

  /** Lists the names of the stored sources that are this item's own. */
  listStoredNames(item: string): string[] {
    return (this.#byItem.get(foldName(item)) ?? []).flatMap(({ stored }) => stored?.name ?? []);
  }

  /** Whether a stored source is this item's own, or one that all items share. */
  isGivenTo(item: string, { name }: Source): boolean {
    return (
      this.listStoredNames(item).includes(name) || this.#setup.sources.all.some(({ stored }) => stored?.name === name)
    );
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

  /**
   * Returns the best passages first. The shared sources are ranked apart from the others, with a preference for what is
   * about the `scope`, so there may be more than `top`.
   */
  async search(
    stored: StoredSource[],
    query: string,
    { scope, ...wanted }: SearchOptions & { scope?: Scope },
  ): Promise<LocatedPassage[]> {
    const options = { ...wanted, cache: this.#files.cache };
    const shared = this.#shared?.latest;
    const others = shared ? stored.filter(({ source }) => !shared.bySource.has(source)) : stored;
    const found = await this.#searchApart(others, query, options);
    if (!shared || others.length === stored.length) return found;
    const hasAll = stored.length - others.length === shared.stored.length;
    const within = hasAll ? undefined : new Set(stored.map(({ source }) => source));
    const hits = await shared.index.search(query, { ...options, scope, within });
    const located = hits.map(({ source, passage }) => ({ ...(shared.bySource.get(source) as StoredSource), passage }));
    return interleave([found, located]);
  }

  async #searchApart(stored: StoredSource[], query: string, options: CachedSearchOptions): Promise<LocatedPassage[]> {
    const bySource = new Map(stored.map((one) => [one.source, one]));
    const hits = await rankWithCache([...bySource.keys()], query, options);
    return hits.map(({ source, passage }) => ({ ...(bySource.get(source) as StoredSource), passage }));
  }

  #loadShared(signal: AbortSignal): Promise<SharedReading> {
    this.#shared ??= new SharedReader(this.#setup.sources.all, {
      items: this.items,
      read: (spec, signal) => this.#read(spec, signal),
      load: (refs) => this.load(refs),
    });
    return this.#shared.load(signal);
  }

  async #read(spec: RunSource, signal: AbortSignal): Promise<ReadResult> {
    if (spec.stored) return { ref: spec.stored.ref };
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
      for (const message of describeUnreadParts(source)) this.#journal.emit({ type: 'warning', message });
      return { ref };
    } catch (error) {
      // A failure is not remembered: the next agent that asks tries again.
      this.#readings.delete(key);
      if (error instanceof BrieftreeError && error.code === 'store') throw error;
      return signal.aborted ? CANCELLED : { error: getErrorMessage(error) };
    }
  }
}
