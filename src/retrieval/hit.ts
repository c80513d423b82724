import type { Source } from '../boundary/claim.ts';
import type { Passage } from '../boundary/passage.ts';

export interface Hit {
  source: Source;
  passage: Passage;
}

export interface ScoredHit extends Hit {
  score: number;
}

/** Sorts the best first. Equal scores keep their order. */
export function sortByScore<T extends ScoredHit>(hits: T[]): T[] {
  return hits.sort((a, b) => b.score - a.score);
}
