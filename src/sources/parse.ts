import type { Source } from '../boundary/claim.ts';
import { clip, type Document, unreadableError } from './document.ts';
import { readDocument } from './format.ts';
import { splitIntoPassages } from './passages.ts';

/** A file, with all that its passages depend on. */
export interface FileToParse {
  bytes: Uint8Array;
  fileName: string;
  /** Where a download came from. A file on disk has none. */
  url?: string;
  /** The Content-Type that a server gave. */
  contentType?: string;
}

/** The part of a source that comes from its file. */
export type ParsedFile = Pick<Source, 'title' | 'date' | 'warnings' | 'passages'>;

const MAX_TITLE = 200;

/** Reads a file in whichever format it is, and cuts it into passages, on the calling thread. */
export async function parseFile(file: FileToParse, signal?: AbortSignal): Promise<ParsedFile> {
  const { fileName, url, contentType } = file;
  const document = await readDocument(toBuffer(file.bytes), { fileName, contentType, signal });
  const { date, warnings } = document;
  const title = findTitle(document);
  // An id does not include the folder, so only the title distinguishes a/pricing.md from b/pricing.md.
  const passages = splitIntoPassages(document.blocks, url ?? `${fileName}\n${title ?? ''}`);
  if (passages.length === 0) {
    throw unreadableError('it holds no text. If it is a page that scripts draw, save it as PDF.');
  }
  return { ...(title && { title }), ...(date && { date }), ...(warnings?.length && { warnings }), passages };
}

export function toBuffer({ buffer, byteOffset, length }: Uint8Array): Buffer {
  return Buffer.from(buffer, byteOffset, length);
}

function findTitle({ title, blocks }: Document): string | undefined {
  if (title === null) return undefined;
  const heading = blocks.slice(0, 20).find((block) => block.kind === 'paragraph' && block.level !== undefined);
  const found = title || (heading?.kind === 'paragraph' ? heading.text : undefined);
  return found && clip(found, MAX_TITLE);
}
