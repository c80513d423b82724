import { hash as hashSync, subtle } from 'node:crypto';
import { compressBytes, decompressBytes } from './compression.ts';
import type { Store } from './store.ts';

const ORIGINAL = 'original';
/** Up to this size, hashing takes less time than handing the work to another thread. */
const MAX_BYTES_HASHED_IN_PLACE = 2 ** 22;

/** Returns the SHA-256 of a file's bytes, in hex. */
export async function hashFile(bytes: Uint8Array): Promise<string> {
  if (bytes.length <= MAX_BYTES_HASHED_IN_PLACE) return hashSync('sha256', bytes);
  return Buffer.from(await subtle.digest('SHA-256', bytes)).toString('hex');
}

/** Stores a source's file, unless the store has it. It stays for as long as a run that read it does. */
export async function saveOriginal(store: Store, { hash, bytes }: { hash: string; bytes: Uint8Array }): Promise<void> {
  const key = { hash, name: ORIGINAL };
  if (!(await store.hasFileData(key))) await store.putFileData(key, await compressBytes(bytes));
}

/**
 * Loads the file that a stored source, or a claim's `source`, was read from. There is none for a run of format 1, nor
 * for a file that held a secret. Bytes that no longer have the source's hash are never returned.
 */
export async function loadOriginal(store: Store, { hash }: { hash: string }): Promise<Buffer | undefined> {
  const bytes = await decompressBytes(await store.fileData({ hash, name: ORIGINAL }));
  return bytes && (await hashFile(bytes)) === hash ? bytes : undefined;
}
