import type { Passage } from '../boundary/passage.ts';

/** Merges rankings without repeats, so that each has its best passage before any has its second. */
export function interleave<T extends { passage: Passage }>(rankings: T[][]): T[] {
  const length = Math.max(0, ...rankings.map((list) => list.length));
  const inTurns = Array.from({ length }, (_, rank) => rankings.flatMap((list) => list[rank] ?? [])).flat();
  const seen = new Set<string>();
  return inTurns.filter(({ passage }) => !seen.has(passage.id) && seen.add(passage.id));
}
