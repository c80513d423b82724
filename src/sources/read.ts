import { readFile, stat } from 'node:fs/promises';
import { basename, resolve } from 'node:path';
import type { Source, SourceSpec } from '../boundary/claim.ts';
import { BrieftreeError, getErrorMessage } from '../boundary/errors.ts';
import { hashFile } from '../journal/originals.ts';
import { MAX_SOURCE_BYTES, unreadableError } from './document.ts';
import { type FileToParse, type ParsedFile, parseFile } from './parse.ts';
import { type ParseOptions, parseOnce } from './parse-once.ts';
import type { HeaderOptions } from './web/headers.ts';
import type { Reach } from './web/reach.ts';

export interface ReadOptions extends ParseOptions, Pick<HeaderOptions, 'web' | 'env'> {
  /** The folder that a relative path starts from. */
  baseDir: string;
  /** The addresses that a download may reach. Default: public addresses only. */
  reach?: Reach;
  /** Is given each source that could be read, with the bytes of its file. */
  keepOriginal?(source: Source, bytes: Uint8Array): Promise<void>;
}

interface ParseSourceOptions {
  contentType?: string;
  signal?: AbortSignal;
  /** Default: the file is parsed on the calling thread. */
  parse?(file: FileToParse, hash: string): Promise<ParsedFile>;
}

/** Reads `path` from disk or else downloads `url`. Throws `bad-source` with the cause. */
export async function readSource(spec: SourceSpec, options: ReadOptions): Promise<Source> {
  const { bytes, contentType, redirectedTo } = await loadFile(spec, options);
  const source = await parseSource({ ...spec, ...(redirectedTo && { redirectedTo }) }, bytes, {
    contentType,
    signal: options.signal,
    parse: (file, hash) => parseOnce(file, hash, options),
  });
  await options.keepOriginal?.(source, bytes);
  return source;
}

/** Parses bytes into a source. The format is detected from `contentType`, the name in `spec` and the first bytes. */
export async function parseSource(
  spec: SourceSpec,
  bytes: Uint8Array,
  { contentType, signal, parse = (file) => parseFile(file, signal) }: ParseSourceOptions = {},
): Promise<Source> {
  try {
    checkSize(bytes.length);
    if (bytes.length === 0) throw unreadableError('it is empty.');
    const url = spec.path === undefined ? (spec.url?.split('#')[0] ?? '') : undefined;
    const fileName = basename(spec.path?.replaceAll('\\', '/') ?? url?.split('?')[0] ?? '').normalize('NFC');
    const hash = await hashFile(bytes);
    const { passages, ...about } = await parse({ bytes, fileName, url, contentType }, hash);
    return { ...spec, name: getSourceName(spec), hash, ...about, ...(spec.date && { date: spec.date }), passages };
  } catch (error) {
    signal?.throwIfAborted();
    throw wrapReadError(spec, error);
  }
}

async function loadFile(
  spec: SourceSpec,
  { baseDir, signal, web, env, reach = { allowHosts: [] } }: ReadOptions,
): Promise<{ bytes: Uint8Array; contentType?: string; redirectedTo?: string }> {
  if (spec.path !== undefined) {
    const bytes = await readBytes(resolve(baseDir, spec.path), signal).catch((error: unknown) => {
      signal?.throwIfAborted();
      throw wrapReadError(spec, error);
    });
    return { bytes };
  }
  if (spec.url === undefined) throw unreadableError('A source needs a path or a URL.');
  const { download } = await import('./web/download.ts');
  const { url, bytes, contentType } = await download(spec.url, { signal, reach, web, env });
  return { bytes, contentType, redirectedTo: url === new URL(spec.url).href ? undefined : url };
}

async function readBytes(path: string, signal?: AbortSignal): Promise<Buffer> {
  const file = await stat(path).catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'ENOENT' ? unreadableError(`there is no such file (${path}). Check the path.`) : error;
  });
  if (!file.isFile()) throw unreadableError('it is not a file. For the files in a folder, use a glob such as docs/*.');
  checkSize(file.size);
  return readFile(path, { signal });
}

export function checkSize(bytes: number): void {
  if (bytes > MAX_SOURCE_BYTES) {
    throw unreadableError(
      `it has ${Math.ceil(bytes / 2 ** 20)} MB, and the limit is ${MAX_SOURCE_BYTES / 2 ** 20} MB. Split it.`,
    );
  }
}

function getSourceName(spec: SourceSpec): string {
  return spec.path ?? spec.url ?? 'the source';
}

function wrapReadError(spec: SourceSpec, error: unknown): BrieftreeError {
  return new BrieftreeError('bad-source', `Cannot read ${getSourceName(spec)}: ${getErrorMessage(error)}`, {
    cause: error,
  });
}
