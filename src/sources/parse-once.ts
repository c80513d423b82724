import { IS_BUNDLED } from '../this-package.ts';
import { detectFormat, type Format } from './detect.ts';
import type { FileCache } from './file-cache.ts';
import { getOcrLanguages, listInstalledLanguages } from './ocr.ts';
import { type FileToParse, type ParsedFile, parseFile, toBuffer } from './parse.ts';

export interface ParseOptions {
  signal?: AbortSignal;
  cache?: FileCache;
  /** Called when the file has to be parsed on a thread, which may take a while. */
  onParse?(): void;
}

interface CachedParse {
  parsed: ParsedFile;
  /** For a file that was read only in part, the languages that OCR had. Installing more may mend it. */
  ocr: string | null;
}

/** A text file up to this size is parsed in less time than a thread takes to start. */
const MAX_SMALL_BYTES = 64 * 1024;
/** The size of any other format says little about the work, since it may be compressed or need OCR. */
const TEXT_FORMATS: Format[] = ['html', 'markdown', 'json', 'csv', 'text'];

/** Parses a small text file at once. Any other file is taken from the cache, or else parsed on a thread and cached. */
export async function parseOnce(file: FileToParse, hash: string, options: ParseOptions): Promise<ParsedFile> {
  const { signal, cache } = options;
  const { bytes, ...hints } = file;
  const isSmall = bytes.length <= MAX_SMALL_BYTES && TEXT_FORMATS.includes(await detectFormat(toBuffer(bytes), hints));
  if (isSmall) return parseFile(file, signal);

  const key = { hash, inputs: { parse: hints, languages: getOcrLanguages() } };
  const cached = await cache?.get<CachedParse>(key);
  if (cached && cached.ocr === (await describeOcr(cached.parsed))) return cached.parsed;

  options.onParse?.();
  // A bundle has no file from which a thread could start.
  const json = IS_BUNDLED
    ? JSON.stringify(await parseFile(file, signal))
    : await (await import('./parser-pool.ts')).parserPool.parse(file, signal);
  const parsed: ParsedFile = JSON.parse(json);
  // The thread's JSON is stored as it came, since writing it again would hold up the event loop.
  await cache?.set(key, `{"ocr":${JSON.stringify(await describeOcr(parsed))},"parsed":${json}}`);
  return parsed;
}

async function describeOcr({ warnings }: ParsedFile): Promise<string | null> {
  return warnings ? ((await listInstalledLanguages())?.join() ?? '') : null;
}
