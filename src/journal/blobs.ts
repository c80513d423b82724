import { LRUCache } from 'lru-cache';
import { BrieftreeError } from '../boundary/errors.ts';
import type { Ref } from '../boundary/json.ts';
import { computeRef } from './refs.ts';
import type { Store } from './store.ts';

/**
 * `maxSize` leaves room for a long source that every agent reads. `max` evicts small values, which are cheap to reread.
 */
const CACHE = { maxSize: 24_000_000, max: 8000 };

/** Reads stored values by hash, through a cache. Callers share the values, so they must not mutate them. */
export class Blobs {
  readonly #store: Store;
  readonly #cache: LRUCache<string, object>;

  /** A caller that opens the same store many times may give a cache that outlives each. */
  constructor(store: Store, cache = new LRUCache<string, object>(CACHE)) {
    this.#cache = cache;
    this.#store = store;
  }

  async get<T extends object>(ref: Ref<T>): Promise<T> {
    const value = (this.#cache.get(ref) as T | undefined) ?? (await this.find(ref));
    if (value) return value;
    throw new BrieftreeError(
      'store',
      `The store is damaged: it lacks ${ref}. Restore it from a copy, or start a new run.`,
    );
  }

  async find<T extends object>(ref: Ref<T>): Promise<T | undefined> {
    const cached = this.#cache.get(ref);
    if (cached) return cached as T;
    const text = await this.load(ref);
    if (text === undefined) return undefined;
    if (computeRef(text) !== ref) {
      throw new BrieftreeError(
        'store',
        `The store is damaged: ${ref} has changed. Restore it from a copy, or start a new run.`,
      );
    }
    const value: T = JSON.parse(text);
    this.remember(ref, value, text.length);
    return value;
  }

  all<T extends object>(refs: Ref<T>[]): Promise<T[]> {
    return Promise.all(refs.map((ref) => this.get(ref)));
  }

  protected load(ref: string): Promise<string | undefined> {
    return this.#store.blob(ref);
  }

  /** Caches a value, and returns true if it was not cached already. */
  protected remember(ref: string, value: object, size: number): boolean {
    if (this.#cache.get(ref)) return false;
    this.#cache.set(ref, value, { size });
    return true;
  }
}
