import { z } from 'zod';

/** Says why a repository cannot be converted. Trying again would not help. */
export class ConversionError extends Error {}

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
