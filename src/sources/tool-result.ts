import type { Source } from '../boundary/claim.ts';
import { type Json, toCanonicalJson } from '../boundary/json.ts';
import { hashFile } from '../journal/originals.ts';
import { clip } from './document.ts';
import { parseFile } from './parse.ts';
import { checkSize, type ReadOptions } from './read.ts';

/** What a citable tool returned for one call. */
export interface CitableResult {
  tool: string;
  input: Json;
  text: string;
}

const MAX_NAME = 500;

/**
 * Makes a source of a tool's result. Its name shows the arguments, so that a reader sees what was asked. They are no
 * part of its passages, since a model chose them.
 */
export async function readToolResult(
  { tool, input, text }: CitableResult,
  { signal, keepOriginal }: Pick<ReadOptions, 'signal' | 'keepOriginal'>,
): Promise<Source> {
  const bytes = Buffer.from(text);
  checkSize(bytes.length);
  const call = `${tool} ${toCanonicalJson(input)}`;
  const file = { bytes, fileName: '', url: call };
  // A result has no name to give its format, so what is not JSON or JSON Lines is read as text or HTML.
  const parsed = await parseFile({ ...file, contentType: 'application/json' }, signal).catch(() =>
    parseFile(file, signal),
  );
  const source = { tool, name: clip(call, MAX_NAME), hash: await hashFile(bytes), ...parsed };
  await keepOriginal?.(source, bytes);
  return source;
}
