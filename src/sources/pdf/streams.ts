import { constants, inflateSync } from 'node:zlib';

/** How much is unpacked to look for damage. */
const MAX_CHECKED_BYTES = 128 * 2 ** 20;
const MAX_DICTIONARY_BYTES = 1000;

/**
 * Whether some compressed text or font fails its checksum. PDFium stops reading such a stream and reports nothing, so
 * that its page only seems shorter. The streams of an encrypted file cannot be checked.
 */
export function hasDamagedStream({ buffer, byteOffset, length }: Uint8Array): boolean {
  const file = Buffer.from(buffer, byteOffset, length);
  let remaining = MAX_CHECKED_BYTES;
  for (let at = file.indexOf('stream'); at >= 0 && remaining > 0; ) {
    const start = at + (file[at + 6] === 0x0d ? 8 : 7);
    const end = file.indexOf('endstream', start);
    if (end < 0) break;
    const keys =
      file
        .toString('latin1', Math.max(0, at - MAX_DICTIONARY_BYTES), at)
        .split(/\sobj\b/)
        .at(-1) ?? '';
    const isCompressed = />>\s*$/.test(keys) && /\/Filter\s*\[?\s*\/FlateDecode/.test(keys) && file[start - 1] === 0x0a;
    if (isCompressed && !/\/Image\b|\/EmbeddedFile/.test(keys) && end - start > 2) {
      try {
        const options = { maxOutputLength: remaining, finishFlush: constants.Z_SYNC_FLUSH };
        remaining -= inflateSync(file.subarray(start, end), options).length;
      } catch (error) {
        return (error as NodeJS.ErrnoException).code === 'Z_DATA_ERROR';
      }
    }
    at = file.indexOf('stream', end + 'endstream'.length);
  }
  return false;
}
