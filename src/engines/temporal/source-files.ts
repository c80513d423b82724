import pLimit from 'p-limit';
import { BrieftreeError, getErrorMessage } from '../../boundary/errors.ts';
import { type Ref, toCanonicalJson } from '../../boundary/json.ts';
import type { Blobs } from '../../journal/blobs.ts';
import type { TransientEvent } from '../../journal/events.ts';
import type { Journal } from '../../journal/journal.ts';
import {
  MAX_CONCURRENT_READS,
  type ReadResult,
  type ReadSource,
  readSourceInProcess,
} from '../../retrieval/source-library.ts';
import type { Setup } from '../../runtime/setup.ts';
import type { FileStorage } from '../../sources/file-storage.ts';

/** The sources that are local files, by spec. The client reads them into the store, so workers need no shared disk. */
export type SourceFiles = Record<string, ReadResult>;

interface StoreSourceOptions {
  earlier?: Ref<SourceFiles>;
  signal?: AbortSignal;
  files: FileStorage;
  onParse(event: Extract<TransientEvent, { type: 'source.parsing' }>): void;
}

/**
 * Reads a job's source files into the store. Files that an `earlier` session has read are kept as they were, so a run
 * can be resumed from a machine that lacks them.
 */
export async function storeSourceFiles(
  journal: Journal,
  { sources, baseDir }: Setup,
  { earlier, signal, files, onParse }: StoreSourceOptions,
): Promise<Ref<SourceFiles>> {
  const known = earlier ? await journal.get(earlier) : {};
  const all = [...sources.all, ...sources.byItem.flatMap(([, specs]) => specs)];
  const specs = new Map(
    all.filter(({ path, stored }) => path !== undefined && !stored).map((spec) => [toCanonicalJson(spec), spec]),
  );
  const readings = await pLimit(MAX_CONCURRENT_READS).map(
    specs,
    async ([key, spec], index): Promise<[string, ReadResult]> => {
      const before = known[key];
      if (before && 'ref' in before) return [key, before];
      const event = { type: 'source.parsing', name: spec.path ?? '', number: index + 1, total: specs.size } as const;
      const reading = await readSourceInProcess(spec, {
        baseDir,
        signal,
        ...files,
        onParse: () => onParse(event),
      }).then(
        (source) => ({ ref: journal.put(source) }),
        (error: unknown) => {
          if (error instanceof BrieftreeError && error.code === 'store') throw error;
          return { error: getErrorMessage(error) };
        },
      );
      await journal.flush(); // Flushing keeps only a few sources in memory at a time.
      return [key, reading];
    },
  );
  return journal.put(Object.fromEntries(readings));
}

/**
 * Creates a worker's source reader, which downloads URLs itself and reads files from the store, never from its disk.
 */
export function createSourceReader(blobs: Blobs, files: SourceFiles): ReadSource {
  return async (spec, options) => {
    if (spec.path === undefined) return readSourceInProcess(spec, options);
    const reading = files[toCanonicalJson(spec)] ?? { error: `${spec.path} was not sent with the run.` };
    if ('error' in reading) throw new BrieftreeError('bad-source', reading.error);
    return blobs.get(reading.ref);
  };
}
