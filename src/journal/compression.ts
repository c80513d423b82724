import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib';

/** Shorter text fits in one page of the database, and stays readable there. */
const MIN_COMPRESSED_LENGTH = 4000;
/** About halves prose, for little CPU. */
const FAST_BROTLI = { [constants.BROTLI_PARAM_QUALITY]: 1 };

/** A blob as SQLite holds it: text as it is, or long text as Brotli bytes. */
export function compressBlob(text: string): string | Uint8Array {
  return text.length < MIN_COMPRESSED_LENGTH
    ? text
    : brotliCompressSync(text, { params: FAST_BROTLI, chunkSize: text.length });
}

export function decompressBlob(body: string | Uint8Array): string {
  if (typeof body === 'string') return body;
  try {
    return brotliDecompressSync(body).toString();
  } catch (cause) {
    throw new Error('a stored value is malformed', { cause });
  }
}
