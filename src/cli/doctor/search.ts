import { isLocalModel } from '../../models/local/facts.ts';
import { importLibrary } from '../../models/local/load.ts';
import { parseLocation } from '../../models/local/location.ts';
import { openEmbedder } from '../../models/open-embedder.ts';
import { chooseSearchEngine } from '../../sources/web/search-engines.ts';
import { hasWebSearch } from '../../tools/registry.ts';
import type { CheckContext, Diagnosis } from './check.ts';

export async function checkEmbeddings({ run, env }: CheckContext): Promise<Diagnosis[]> {
  const subject = run?.setup.retrieval?.embeddings;
  if (!run || subject === undefined) return [];
  if (isLocalModel(subject)) {
    // Opening it could start a download, and a check must change nothing.
    parseLocation(subject);
    await importLibrary();
    return [{ status: 'ok', subject, message: 'It runs on this machine. It was not loaded.' }];
  }
  const { prices, model: chosen, providers } = run.setup;
  await openEmbedder(subject, { env, prices, chosen, providers });
  return [{ status: 'ok', subject, message: 'Its address and any key that it needs are set. It was not called.' }];
}

export async function checkWebSearch({ run, env }: CheckContext): Promise<Diagnosis[]> {
  const tools = Object.values(run?.setup.types ?? {}).flatMap((type) => type.tools ?? []);
  if (!hasWebSearch(tools, run?.setup.mcpServers)) return [];
  return [{ status: 'ok', subject: chooseSearchEngine(env).name, message: 'It is set. It was not called.' }];
}
