import { saveOriginal } from '../journal/originals.ts';
import type { Store } from '../journal/store.ts';
import { createMasker } from '../models/secrets.ts';
import { createFileCache } from './file-cache.ts';
import type { ReadOptions } from './read.ts';

/** What is kept of the files that are read. */
export type FileStorage = Pick<ReadOptions, 'cache' | 'keepOriginal'>;

/** A run caches what it parses, and keeps each original. A file cannot be masked, so one with a secret is left out. */
export function createFileStorage(store: Store, secrets: string[]): FileStorage {
  const mask = createMasker(secrets);
  const holdsSecret = (text: string): boolean => mask(text) !== text;
  return {
    cache: createFileCache(async () => store, secrets),
    async keepOriginal(source, bytes) {
      // The bytes show a secret in hidden markup, and the passages show one in a compressed file.
      const file = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
      if (secrets.some((secret) => secret && file.includes(secret))) return;
      if (source.passages.some(({ text }) => holdsSecret(text))) return;
      await saveOriginal(store, { hash: source.hash, bytes });
    },
  };
}
