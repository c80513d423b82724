import { resolve } from 'node:path';
import type { Store } from './store.ts';

/** The options that say where runs are stored. */
export interface StoreOptions {
  /** The folder in which runs are stored. Default: `BRIEFTREE_HOME`, else `.brieftree`. */
  home?: string;
  /** Default: `process.env`. With `BRIEFTREE_DATABASE_URL`, runs are stored in PostgreSQL and not in `home`. */
  env?: Record<string, string | undefined>;
}

export function resolveHome({ home, env = process.env }: StoreOptions): string {
  return resolve(home ?? (env.BRIEFTREE_HOME || '.brieftree'));
}

/** Opens the store, runs `work` and closes the store. A missing store is created only if `create` is set. */
export async function withStore<T>(
  options: StoreOptions & { create?: boolean },
  work: (store: Store) => Promise<T>,
): Promise<T> {
  const store = await openStore(options, { create: options.create ?? false });
  try {
    return await work(store);
  } finally {
    await store.close();
  }
}

/** Opens the store, which the caller must close. */
export async function openStore(options: StoreOptions, how: { create: boolean }): Promise<Store> {
  const url = (options.env ?? process.env).BRIEFTREE_DATABASE_URL?.trim();
  const shared = url && (await (await import('./postgres/store.ts')).openPostgresStore(url, how));
  if (shared) return shared;
  // A PostgreSQL database without a store should read as empty, so an in-memory store stands in for it.
  return (await import('./sqlite-store.ts')).openSqliteStore(url ? undefined : resolveHome(options), how);
}
