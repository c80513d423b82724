import type { Source } from '../boundary/claim.ts';
import type { FileCache } from '../sources/file-cache.ts';
import { type Hit, rankPassages, type SearchOptions } from './ranker.ts';

export interface CachedSearchOptions extends SearchOptions {
  cache?: FileCache;
}

type CachedHit = [source: number, position: number, id: string];

/** Shorter sources are indexed in about the time that the cache takes to answer. */
const MIN_PASSAGES = 50;

/**
 * Ranks long sources once for each query, so that a second `plan` or a run with `--reuse` need not index them. A ranking
 * with vectors is not cached, since it depends on a model.
 */
export async function rankWithCache(sources: Source[], query: string, options: CachedSearchOptions): Promise<Hit[]> {
  const { cache, top, terms, vectors } = options;
  const long = sources.find(({ passages }) => passages.length >= MIN_PASSAGES);
  if (!cache || !long || vectors) return rankPassages(sources, query, options);

  const versions = sources.map(({ hash, name, passages }) => [hash, name, passages.length]);
  const key = { hash: long.hash, inputs: { rank: versions, query, top, terms } };
  const cached = await cache.get<CachedHit[]>(key);
  const restored = cached?.flatMap(([at, position, id]) => {
    const [source, passage] = [sources[at], sources[at]?.passages[position]];
    return source && passage?.id === id ? [{ source, passage }] : [];
  });
  // A resumed run may hold the same file as an earlier reader cut it.
  if (restored && restored.length === cached?.length) return restored;

  const hits = await rankPassages(sources, query, options);
  const places = hits.map(
    ({ source, passage }): CachedHit => [sources.indexOf(source), source.passages.indexOf(passage), passage.id],
  );
  await cache.set(key, JSON.stringify(places));
  return hits;
}
