import type { Source } from '../boundary/claim.ts';
import { matchWords } from './bm25.ts';
import { fuseRankings, matchMeaning } from './fusion.ts';
import type { Hit } from './hit.ts';
import { parseQuery } from './query.ts';
import { promoteLineItems, scoreByStructure } from './structure.ts';
import type { VectorSource } from './vectors.ts';

export type { Hit };

export interface SearchOptions {
  top: number;
  /** Other words for what the query asks. */
  terms?: string[];
  /** Adds a ranking by meaning to the one by words. */
  vectors?: VectorSource;
}

/** Returns the best passages of these sources first, or none if nothing matches. All ranking is behind this function. */
export async function rankPassages(sources: Source[], text: string, options: SearchOptions): Promise<Hit[]> {
  const { top, terms, vectors } = options;
  const query = parseQuery(text, terms);
  if (sources.length === 0 || query.concepts.length === 0) return [];
  const { hits, coverage } = await matchWords(sources, query.concepts);
  const byWords = scoreByStructure(hits, query);
  const ranked = vectors ? fuseRankings(byWords, await matchMeaning(sources, query.gist, vectors), coverage) : byWords;
  return promoteLineItems(ranked, query)
    .slice(0, Math.max(top, 0))
    .map(({ source, passage }) => ({ source, passage }));
}
