import type { Source } from '../boundary/claim.ts';
import type { Passage } from '../boundary/passage.ts';
import { type ScoredHit, sortByScore } from './hit.ts';
import { loadWordIndexes, type WordIndex } from './word-index.ts';

/** One thing that a query looks for. A synonym counts as a part of an occurrence of the term. */
export interface Concept {
  term: string;
  synonyms: string[];
  weight: number;
}

export interface WordMatches {
  /** The best first. */
  hits: ScoredHit[];
  /** The share of the query's weight that the sources have at all. It is low for a query in another language. */
  coverage: number;
}

/** BM25's k1 and b. Passages differ little in length, and a short one is more often a stray heading than an answer. */
const SATURATION = 0.9;
const LENGTH_PENALTY = 0.3;
const SYNONYM_SHARE = 0.6;

/** Scores every passage that has a term of the query, by BM25. A term's rarity is measured within these sources. */
export async function matchWords(sources: Source[], concepts: Concept[]): Promise<WordMatches> {
  const all = (await loadWordIndexes(sources)).map((index, at) => ({
    source: sources[at] as Source,
    index,
    scores: new Map<number, number>(),
  }));
  const passageCount = sum(all.map(({ index }) => index.lengths.length));
  const averageLength = sum(all.map(({ index }) => index.totalLength)) / passageCount;
  let foundWeight = 0;
  for (const concept of concepts) {
    const counts = all.map(({ index }) => countOccurrences(index, concept));
    const holders = sum(counts.map((byPosition) => byPosition?.size ?? 0));
    const rarity = Math.log(1 + (passageCount - holders + 0.5) / (holders + 0.5));
    if (holders > 0) foundWeight += concept.weight;
    for (const [at, { index, scores }] of all.entries()) {
      for (const [position, count] of counts[at] ?? []) {
        const length = 1 - LENGTH_PENALTY + (LENGTH_PENALTY * (index.lengths[position] ?? 0)) / averageLength;
        const score = (concept.weight * rarity * count) / (count + SATURATION * length);
        scores.set(position, (scores.get(position) ?? 0) + score);
      }
    }
  }
  const hits = all.flatMap(({ source, scores }) =>
    [...scores].map(([position, score]) => ({ source, passage: source.passages[position] as Passage, score })),
  );
  return { hits: sortByScore(hits), coverage: foundWeight && foundWeight / sum(concepts.map(({ weight }) => weight)) };
}

/** Counts a concept in each passage that has it. */
function countOccurrences({ positions }: WordIndex, { term, synonyms }: Concept): Map<number, number> | undefined {
  let counts: Map<number, number> | undefined;
  for (const word of [term, ...synonyms]) {
    const found = positions.get(word);
    if (found === undefined) continue;
    for (const position of Array.isArray(found) ? found : [found]) {
      counts ??= new Map();
      counts.set(position, (counts.get(position) ?? 0) + (word === term ? 1 : SYNONYM_SHARE));
    }
  }
  return counts;
}

function sum(numbers: number[]): number {
  return numbers.reduce((a, b) => a + b, 0);
}
