import { BrieftreeError } from '../boundary/errors.ts';
import { toCanonicalJson } from '../boundary/json.ts';
import { compressBytes, decompressBytes } from '../journal/compression.ts';
import { openStore, type StoreOptions } from '../journal/open-store.ts';
import { digest } from '../journal/refs.ts';
import type { FileDataKey, Store } from '../journal/store.ts';
import { createMasker, findSecrets } from '../models/secrets.ts';
import { getCodeVersion } from './code-version.ts';

export interface CacheKey {
  /** The SHA-256 of the file that the result comes from. `prune` deletes the result unless a run has read that file. */
  hash: string;
  /** All else that the result depends on, apart from the code that computes it. */
  inputs: object;
}

/** Keeps results that were computed from source files, as JSON. A store that cannot be used is a cache that misses. */
export interface FileCache {
  get<T>(key: CacheKey): Promise<T | undefined>;
  set(key: CacheKey, json: string): Promise<void>;
}

/** A result that holds one of the `secrets` is not cached, since no secret may reach the store. */
export function createFileCache(getStore: () => Promise<Store>, secrets: string[]): FileCache {
  const mask = createMasker(secrets);
  const tryStore = async <T>(work: (store: Store) => Promise<T>): Promise<T | undefined> => {
    try {
      return await work(await getStore());
    } catch (error) {
      if (error instanceof BrieftreeError) return undefined;
      throw error;
    }
  };
  return {
    async get(key) {
      const json = await decompressBytes(await tryStore((store) => store.fileData(toFileDataKey(key))));
      return json && JSON.parse(json.toString());
    },
    async set(key, json) {
      if (mask(json) !== json) return;
      await tryStore(async (store) => store.putFileData(toFileDataKey(key), await compressBytes(json)));
    },
  };
}

/** Gives a cache to a command that stores no run. The store is opened, or created, only if the cache is used. */
export async function withFileCache<T>(
  { secrets = [], ...options }: StoreOptions & { secrets?: string[] },
  work: (cache: FileCache) => Promise<T>,
): Promise<T> {
  let opening: Promise<Store> | undefined;
  const getStore = (): Promise<Store> => {
    opening ??= openStore(options, { create: true });
    return opening;
  };
  try {
    return await work(createFileCache(getStore, [...findSecrets(options.env ?? process.env), ...secrets]));
  } finally {
    await opening?.then((store) => store.close()).catch(() => {});
  }
}

function toFileDataKey({ hash, inputs }: CacheKey): FileDataKey {
  return { hash, name: digest(`${getCodeVersion()} ${toCanonicalJson(inputs)}`) };
}
