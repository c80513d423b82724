import { promisify } from 'node:util';
import { brotliCompress, brotliCompressSync, brotliDecompress, brotliDecompressSync, constants } from 'node:zlib';

/** Shorter text fits in one database page, so it is left readable. */
const MIN_COMPRESSED_LENGTH = 4000;
/** Up to this size, compressing takes less time than handing the work to another thread. */
const MAX_BYTES_IN_PLACE = 65_536;
/** This quality roughly halves the size of prose, and uses little CPU. */
const FAST_BROTLI = { [constants.BROTLI_PARAM_QUALITY]: 1 };

/** Compresses long text with Brotli for storage in SQLite. Short text is returned unchanged. */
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

/** Compresses bytes, outside the event loop unless they are few. */
export async function compressBytes(bytes: Uint8Array | string): Promise<Buffer> {
  const options = { params: FAST_BROTLI, chunkSize: chooseChunkSize(bytes.length) };
  return (bytes.length <= MAX_BYTES_IN_PLACE ? brotliCompressSync : promisify(brotliCompress))(bytes, options);
}

/** Returns undefined for bytes that are absent or damaged. */
export async function decompressBytes(bytes: Uint8Array | undefined): Promise<Buffer | undefined> {
  return (
    bytes && promisify(brotliDecompress)(bytes, { chunkSize: chooseChunkSize(bytes.length * 4) }).catch(() => undefined)
  );
}

/** Each chunk costs a trip to the thread pool, and its whole size in memory. */
function chooseChunkSize(expected: number): number {
  return Math.min(Math.max(expected, 1024), 2 ** 22);
}
