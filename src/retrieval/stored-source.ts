import type { Source } from '../boundary/claim.ts';
import type { Ref } from '../boundary/json.ts';
import type { Passage } from '../boundary/passage.ts';

export interface StoredSource {
  ref: Ref<Source>;
  source: Source;
}

export interface LocatedPassage extends StoredSource {
  passage: Passage;
}

export type ReadResult = { ref: Ref<Source> } | { error: string };

/** The result of a read whose agent was stopped. */
export const CANCELLED = { error: 'it was cancelled' };

export function listRefs(readings: ReadResult[]): Ref<Source>[] {
  return [...new Set(readings.flatMap((reading) => ('ref' in reading ? [reading.ref] : [])))];
}

/** Says what could not be read of a source that was otherwise readable, such as its scanned pages. */
export function describeUnreadParts({ name, warnings = [] }: Source): string[] {
  return warnings.map((warning) => `Cannot read all of ${name}: ${warning}`);
}
