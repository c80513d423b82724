import { createRequire } from 'node:module';
import { LOOKUP_BASE } from '../../this-package.ts';
import type { Env } from '../model.ts';
import { cacheFolder, findCached } from './cache.ts';
import { DEFAULT_LOCAL_MODELS, INSTALL_COMMAND } from './facts.ts';
import { parseLocation } from './location.ts';

export interface EmbeddedModelStatus {
  /** Whether the optional package node-llama-cpp is installed. */
  isInstalled: boolean;
  installCommand: string;
  /** The default models, in the order in which they are tried. */
  defaults: readonly string[];
  /** The first default that is in the cache. A run that names no model uses it. */
  cached: { id: string; path: string } | undefined;
  cacheFolder: string;
}

/** Says what the embedded model has on this machine. It uses no network and loads no native code. */
export function readEmbeddedModelStatus(env: Env): EmbeddedModelStatus {
  const [cached] = DEFAULT_LOCAL_MODELS.flatMap((id) => {
    const location = parseLocation(id);
    const path = 'repo' in location && findCached(location, env);
    return path ? [{ id, path }] : [];
  });
  return {
    isInstalled: isLibraryInstalled(),
    installCommand: INSTALL_COMMAND,
    defaults: DEFAULT_LOCAL_MODELS,
    cached,
    cacheFolder: cacheFolder(env),
  };
}

function isLibraryInstalled(): boolean {
  try {
    createRequire(LOOKUP_BASE).resolve('node-llama-cpp');
    return true;
  } catch {
    return false;
  }
}
