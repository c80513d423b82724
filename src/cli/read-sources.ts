import type { Source, SourceSpec } from '../boundary/claim.ts';
import { describeUnreadParts } from '../retrieval/stored-source.ts';
import { withFileCache } from '../sources/file-cache.ts';
import { readSource } from '../sources/read.ts';
import { printToStderr } from './output.ts';
import { withParseProgress } from './parse-progress.ts';

/**
 * Gives a command that has no job a way to read sources, through the store's cache and with progress. A URL may reach a
 * private address, because the user wrote it and no model did. It warns of each part that could not be read.
 */
export async function withSourceReader<T>(
  work: (read: (spec: SourceSpec) => Promise<Source>) => Promise<T>,
): Promise<T> {
  const warnings = new Set<string>();
  const result = await withFileCache({}, (cache) =>
    withParseProgress((show) =>
      work(async (spec) => {
        const onParse = (): void => show({ name: spec.path ?? spec.url ?? '' });
        const source = await readSource(spec, { baseDir: '.', reach: 'any', cache, onParse });
        for (const warning of describeUnreadParts(source)) warnings.add(warning);
        return source;
      }),
    ),
  );
  for (const warning of warnings) printToStderr(`Warning: ${warning}`);
  return result;
}
