import { createHash } from 'node:crypto';
import { mkdir, open, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { BrieftreeError, getErrorMessage } from '../../boundary/errors.ts';
import type { Env } from '../model.ts';
import { cacheFolder, conversionTarget, downloadedPath, findCached } from './cache.ts';
import { convertRepository } from './convert/repository.ts';
import { ConversionError } from './convert/repository-file.ts';
import { Hub } from './hub.ts';
import type { HubLocation } from './location.ts';
import { acquireLock } from './lock.ts';
import { transferFile } from './transfer.ts';

export interface DownloadProgress {
  model: string;
  doneBytes: number;
  /** 0 when it is not known. */
  totalBytes: number;
  /** Absent while bytes are being downloaded. `waiting` means that another run is fetching the same model. */
  stage?: 'converting' | 'waiting';
}

export interface DownloadOptions {
  env: Env;
  signal?: AbortSignal;
  onProgress?: (progress: DownloadProgress) => void;
}

/** A model could not be put in the cache. `reason` is the part of the message that says why. */
export class DownloadError extends BrieftreeError {
  readonly reason: string;

  constructor(id: string, reason: string) {
    super('not-found', `Could not download ${id}: ${reason}. ${DOWNLOAD_ADVICE}`);
    this.reason = reason;
  }
}

export const DOWNLOAD_ADVICE =
  'Set HF_ENDPOINT to a mirror, name a GGUF file that you have (--model local/./FILE.gguf), or use another provider ' +
  '(--model ollama/NAME, or set an API key).';

interface DownloadContext {
  env: Env;
  /** The folder for unfinished files. It survives an interruption, so that the download can continue. */
  folder: string;
  onBytes: (doneBytes: number, totalBytes: number, stage?: DownloadProgress['stage']) => void;
}

/** Returns the path of a hub model in the user's cache, downloading and if necessary converting the model first. */
export async function ensureModelCached(id: string, location: HubLocation, options: DownloadOptions): Promise<string> {
  const { env, signal, onProgress } = options;
  const cached = findCached(location, env);
  if (cached) return cached;

  const key = createHash('sha256').update(JSON.stringify(location).toLowerCase()).digest('hex').slice(0, 16);
  const folder = join(cacheFolder(env), '.unfinished', key);
  const onBytes: DownloadContext['onBytes'] = (doneBytes, totalBytes, stage) =>
    onProgress?.({ model: id, doneBytes, totalBytes, ...(stage && { stage }) });
  const hub = new Hub(location.repo, options);
  let unlock: (() => void) | undefined;
  try {
    unlock = await acquireLock(join(cacheFolder(env), '.locks', key), {
      signal,
      onWait: () => onBytes(0, 0, 'waiting'),
    });
    return findCached(location, env) ?? (await fetchModel(hub, location, { env, folder, onBytes }));
  } catch (error) {
    if (error instanceof ConversionError) {
      await rm(folder, { recursive: true, force: true });
      const advice = 'Name a repository that holds this model as GGUF files, or serve it with Ollama.';
      throw new BrieftreeError(
        'bad-usage',
        `The hub offers no GGUF file for ${id}, and one cannot be made: ${error.message}. ${advice}`,
      );
    }
    const cause = getErrorMessage(error instanceof Error && error.cause ? error.cause : error) || 'no connection';
    throw new DownloadError(id, env.HF_TOKEN ? cause.replaceAll(env.HF_TOKEN, '…') : cause);
  } finally {
    unlock?.();
    await hub.close();
  }
}

/** A repository's own GGUF file is preferred to a conversion of its safetensors. */
async function fetchModel(hub: Hub, location: HubLocation, context: DownloadContext): Promise<string> {
  await mkdir(context.folder, { recursive: true });
  const path = downloadedPath(location, context.env);
  if ('file' in location) return moveIntoCache(await downloadGguf(hub, location.file, context), path);
  const file = await hub.findGguf(location.quant);
  if (file) return moveIntoCache(await downloadGguf(hub, file, context), path);

  const { quant, path: convertedPath } = conversionTarget(location, context.env);
  return moveIntoCache(await convertRepository(hub, { ...context, quant }), convertedPath);
}

async function downloadGguf(hub: Hub, file: string, { folder, onBytes }: DownloadContext): Promise<string> {
  if (/-\d{5}-of-\d{5}\.gguf$/i.test(file)) throw new Error('it is split into several files; fetch them yourself');
  const part = join(folder, 'model.part');
  await transferFile(hub, file, part, onBytes);
  if (await startsAsGguf(part)) return part;
  await rm(folder, { recursive: true });
  throw new Error('what arrived is not a GGUF file');
}

/** A file gets its name only once it is whole and on the disk, so an interrupted one is never taken for a model. */
async function moveIntoCache(part: string, path: string): Promise<string> {
  const file = await open(part, 'r+');
  await file.sync().finally(() => file.close());
  await mkdir(dirname(path), { recursive: true });
  await rename(part, path);
  await rm(dirname(part), { recursive: true });
  return path;
}

export async function startsAsGguf(path: string): Promise<boolean> {
  const file = await open(path);
  try {
    const { buffer } = await file.read(Buffer.alloc(4), 0, 4, 0);
    return buffer.toString() === 'GGUF';
  } finally {
    await file.close();
  }
}
