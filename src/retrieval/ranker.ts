import type { Source } from '../boundary/claim.ts';
import { type Hit, SourceIndex, type TextSearchOptions } from './source-index.ts';

export type { Hit };

export interface SearchOptions extends TextSearchOptions {
  /** The matches in these sources come first. Those of the other sources only fill the places that are left. */
  prefer?: Source[];
}

/** Ranks the passages of some sources. A search names sources by the very objects that the ranker was given. */
export interface Ranker {
  /** Returns the best passages first, or none if nothing matches. */
  search(query: string, options: SearchOptions): Promise<Hit[]>;
  /** Frees the ranker's memory. */
  close(): void;
}

export function createRanker(sources: Source[]): Ranker {
  const index = new SourceIndex(sources);
  return {
    async search(query, { prefer = [], ...options }) {
      const { top, within } = options;
      const allowed = within && new Set(within);
      const preferred = new Set(prefer.filter((source) => allowed?.has(source) ?? true));
      const first = preferred.size > 0 ? index.search(query, { ...options, within: [...preferred] }) : [];
      if (first.length >= top) return first;
      const others = index.search(query, options).filter(({ source }) => !preferred.has(source));
      return [...first, ...others].slice(0, top);
    },
    close: () => index.close(),
  };
}
