import { z } from 'zod';
import type { Hub } from '../hub.ts';

/** Says why a repository cannot be converted. Trying again would not help. */
export class ConversionError extends Error {}

export const Count = z
  .int()
  .positive()
  .max(2 ** 31);

/** Reads a JSON file of a repository, and names the file and the key if it has the wrong form. */
export function parseRepositoryFile<T>(name: string, text: string, schema: z.ZodType<T>): T {
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch {
    throw new ConversionError(`${name} is not valid JSON`);
  }
  const { data, error } = schema.safeParse(json);
  if (!error) return data;
  const faults = error.issues.slice(0, 3).map(({ path, message }) => `${z.core.toDotPath(path)}: ${message}`);
  throw new ConversionError(`${name} is not as expected (${faults.join('; ')})`);
}

export async function readTokenizerFile(hub: Hub): Promise<string> {
  const text = await hub.readText('tokenizer.json');
  if (text !== undefined) return text;
  throw new ConversionError('it has no tokenizer.json, and a SentencePiece tokenizer.model cannot be converted');
}
