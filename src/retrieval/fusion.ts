import type { Source } from '../boundary/claim.ts';
import { type ScoredHit, sortByScore } from './hit.ts';
import { measureSimilarity, type VectorSource } from './vectors.ts';

/** What the nearest passage in meaning counts for, where the best match by words counts for at most 1. */
const MEANING_WEIGHT = 0.5;

/** Scores every passage by its similarity to the query: 1 for the nearest, and 0 for the median. */
export async function matchMeaning(sources: Source[], query: string, vectors: VectorSource): Promise<ScoredHit[]> {
  const target = await vectors.embedQuery(query);
  // Every call ends before a failure is passed on, so that none is made for an agent that has stopped.
  const embedded = await Promise.allSettled(sources.map((source) => vectors.embedSource(source)));
  const hits = embedded.flatMap((result, at) => {
    if (result.status === 'rejected') throw result.reason;
    const source = sources[at] as Source;
    return source.passages.map((passage, position) => ({
      source,
      passage,
      score: measureSimilarity(target, result.value[position] ?? []),
    }));
  });
  sortByScore(hits);
  const [best = 0, median = 0] = [hits[0]?.score, hits[hits.length >> 1]?.score];
  return hits.map((hit) => ({ ...hit, score: (hit.score - median) / (best - median || 1) }));
}

/**
 * Merges the two rankings by their scores. The words count in proportion to `coverage`, so that a chance match of one
 * word in another language cannot outweigh the meaning.
 */
export function fuseRankings(byWords: ScoredHit[], byMeaning: ScoredHit[], coverage: number): ScoredHit[] {
  const best = byWords[0]?.score ?? 1;
  const wordScores = new Map(byWords.map(({ passage, score }) => [passage, (coverage * score) / best]));
  return sortByScore(
    byMeaning.map((hit) => ({ ...hit, score: MEANING_WEIGHT * hit.score + (wordScores.get(hit.passage) ?? 0) })),
  );
}
