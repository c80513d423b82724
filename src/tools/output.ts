import type { Json } from '../boundary/json.ts';

/** Writes what a tool's function returned as text for the model. */
export function formatOutput(result: unknown): string {
  return typeof result === 'string' ? result : (JSON.stringify(result) ?? 'Done.');
}

/** Describes a call to the person who must approve it. */
export function describeAction(name: string, input: Json): string {
  return `${name} ${JSON.stringify(input)}`;
}
