import { BrieftreeError } from '../../boundary/errors.ts';
import { DOWNLOAD_ADVICE, DownloadError, type DownloadOptions } from './download.ts';
import { fetchModelFile } from './model.ts';
import { readEmbeddedModelStatus } from './status.ts';

/**
 * Returns the id of the first default model that is cached, or else of the first that can be downloaded. If `signal`
 * aborts, it returns the model that it was fetching, so that a resumed run continues that download.
 */
export async function obtainDefaultModel(
  options: DownloadOptions & { onWarning: (message: string) => void },
): Promise<string> {
  const { cached, defaults } = readEmbeddedModelStatus(options.env);
  if (cached) return cached.id;

  const failures: string[] = [];
  for (const [index, id] of defaults.entries()) {
    try {
      await fetchModelFile(id, options);
      return id;
    } catch (error) {
      if (options.signal?.aborted) return id;
      if (!(error instanceof DownloadError)) throw error;
      const failure = `Could not download ${id}: ${error.reason}.`;
      const next = defaults[index + 1];
      failures.push(failure);
      if (next) options.onWarning(`${failure} Trying the next default, ${next}.`);
    }
  }
  throw new BrieftreeError('not-found', [...failures, DOWNLOAD_ADVICE].join('\n'));
}
