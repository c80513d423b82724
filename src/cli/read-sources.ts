import type { Source, SourceSpec } from '../boundary/claim.ts';
import { withFileCache } from '../sources/file-cache.ts';
import { readSource } from '../sources/read.ts';
import { withParseProgress } from './parse-progress.ts';

/**
 * Gives a command that has no job a way to read sources, through the store's cache and with progress. A URL may reach a
 * private address, because the user wrote it and no model did.
 */
export function withSourceReader<T>(work: (read: (spec: SourceSpec) => Promise<Source>) => Promise<T>): Promise<T> {
  return withFileCache({}, (cache) =>
    withParseProgress((show) =>
      work((spec) => {
        const onParse = (): void => show({ name: spec.path ?? spec.url ?? '' });
        return readSource(spec, { baseDir: '.', reach: 'any', cache, onParse });
      }),
    ),
  );
}
