import { LRUCache } from 'lru-cache';
import { BrieftreeError } from '../boundary/errors.ts';
import type { Ref } from '../boundary/json.ts';
import { computeRef } from './refs.ts';
import type { Store } from './store.ts';

/** Large enough for a long source that every agent reads. Small values are cheap to read again, so they go sooner. */
const CACHE = { maxSize: 24_000_000, max: 8000 };

/** Values by hash. They are shared, so nobody may change one. */
export class Blobs {
  readonly #store: Store;
  readonly #cache = new LRUCache<string, object>(CACHE);

  constructor(store: Store) {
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

  /** Caches a value, and says whether it is new. */
  protected remember(ref: string, value: object, size: number): boolean {
    if (this.#cache.get(ref)) return false;
    this.#cache.set(ref, value, { size });
    return true;
  }
}
