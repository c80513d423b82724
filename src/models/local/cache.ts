import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Env } from '../model.ts';
import type { HubLocation } from './location.ts';

/** What a safetensors repository is converted to when its id names no quantisation. */
const DEFAULT_CONVERSION = 'Q8_0';

export function cacheFolder(env: Env): string {
  return join(env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'brieftree', 'models');
}

/** Where a GGUF file from the hub is kept. */
export function downloadedPath(location: HubLocation, env: Env): string {
  return join(cacheFolder(env), location.repo, 'file' in location ? location.file : `${location.quant}.gguf`);
}

/** The quantisation that a safetensors repository is converted to, and where the result is kept. */
export function conversionTarget(location: { repo: string; quant: string }, env: Env): { quant: string; path: string } {
  const quant = location.quant === 'latest' ? DEFAULT_CONVERSION : location.quant;
  return { quant, path: join(cacheFolder(env), location.repo, `converted-${quant}.gguf`) };
}

/** A file gets one of these names only once it is whole, so a file that exists can be used. */
export function findCached(location: HubLocation, env: Env): string | undefined {
  const converted = 'quant' in location ? [conversionTarget(location, env).path] : [];
  return [downloadedPath(location, env), ...converted].find((path) => existsSync(path));
}
