import { createHash } from 'node:crypto';
import { readFile, stat } from 'node:fs/promises';
import { basename, resolve } from 'node:path';
import type { Source, SourceSpec } from '../boundary/claim.ts';
import { BrieftreeError, getErrorMessage } from '../boundary/errors.ts';
import { clip, type Document, MAX_SOURCE_BYTES, unreadableError } from './document.ts';
import { readDocument } from './format.ts';
import { splitIntoPassages } from './passages.ts';
import type { HeaderOptions } from './web/headers.ts';
import type { Reach } from './web/reach.ts';

export interface ReadOptions extends Pick<HeaderOptions, 'web' | 'env'> {
  /** The folder that a relative path starts from. */
  baseDir: string;
  signal?: AbortSignal;
  /** The addresses that a download may reach. Default: public addresses only. */
  reach?: Reach;
}

const MAX_TITLE = 200;

/** Reads `path` from disk or else downloads `url`. Throws `bad-source` with the cause. */
export async function readSource(spec: SourceSpec, options: ReadOptions): Promise<Source> {
  const { baseDir, signal, web, env, reach = { allowHosts: [] } } = options;
  if (spec.path !== undefined) {
    const bytes = await readBytes(resolve(baseDir, spec.path), signal).catch((error: unknown) => {
      signal?.throwIfAborted();
      throw wrapReadError(spec, error);
    });
    return parseSource(spec, bytes, { signal });
  }
  if (spec.url === undefined) throw unreadableError('A source needs a path or a URL.');
  const { download } = await import('./web/download.ts');
  const { url, bytes, contentType } = await download(spec.url, { signal, reach, web, env });
  const moved = url !== new URL(spec.url).href && { redirectedTo: url };
  return parseSource({ ...spec, ...moved }, bytes, { contentType, signal });
}

/** Parses bytes into a source. The format is detected from `contentType`, the name in `spec` and the first bytes. */
export async function parseSource(
  spec: SourceSpec,
  bytes: Uint8Array,
  options: { contentType?: string; signal?: AbortSignal } = {},
): Promise<Source> {
  try {
    checkSize(bytes.length);
    if (bytes.length === 0) throw unreadableError('it is empty.');
    const url = spec.url?.split('#')[0] ?? '';
    const fileName = basename(spec.path?.replaceAll('\\', '/') ?? url.split('?')[0] ?? '').normalize('NFC');
    const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    const document = await readDocument(buffer, { fileName, ...options });
    const title = findTitle(document);
    // An id does not include the folder, so only the title distinguishes a/pricing.md from b/pricing.md.
    const passages = splitIntoPassages(document.blocks, spec.path === undefined ? url : `${fileName}\n${title ?? ''}`);
    if (passages.length === 0)
      throw unreadableError('it holds no text. If it is a page that scripts draw, save it as PDF.');
    const date = spec.date ?? document.date;
    const hash = createHash('sha256').update(bytes).digest('hex');
    const about = {
      ...(title && { title }),
      ...(date && { date }),
      ...(document.warnings?.length && { warnings: document.warnings }),
    };
    return { ...spec, name: getSourceName(spec), hash, ...about, passages };
  } catch (error) {
    options.signal?.throwIfAborted();
    throw wrapReadError(spec, error);
  }
}

async function readBytes(path: string, signal?: AbortSignal): Promise<Buffer> {
  const file = await stat(path).catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'ENOENT' ? unreadableError(`there is no such file (${path}). Check the path.`) : error;
  });
  if (!file.isFile()) throw unreadableError('it is not a file. For the files in a folder, use a glob such as docs/*.');
  checkSize(file.size);
  return readFile(path, { signal });
}

function checkSize(bytes: number): void {
  if (bytes > MAX_SOURCE_BYTES) {
    throw unreadableError(
      `it has ${Math.ceil(bytes / 2 ** 20)} MB, and the limit is ${MAX_SOURCE_BYTES / 2 ** 20} MB. Split it.`,
    );
  }
}

function findTitle({ title, blocks }: Document): string | undefined {
  const heading = blocks.slice(0, 20).find((block) => block.kind === 'paragraph' && block.level !== undefined);
  const found = title || (heading?.kind === 'paragraph' ? heading.text : undefined);
  return found && clip(found, MAX_TITLE);
}

function getSourceName(spec: SourceSpec): string {
  return spec.path ?? spec.url ?? 'the source';
}

function wrapReadError(spec: SourceSpec, error: unknown): BrieftreeError {
  return new BrieftreeError('bad-source', `Cannot read ${getSourceName(spec)}: ${getErrorMessage(error)}`, {
    cause: error,
  });
}
