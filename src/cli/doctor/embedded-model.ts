import { importLibrary, startLlama } from '../../models/local/load.ts';
import { readEmbeddedModelStatus } from '../../models/local/status.ts';
import { type CheckContext, type Diagnosis, explainError } from './check.ts';
import { listModelUses } from './model-uses.ts';

export async function checkEmbeddedModel({ env, run }: CheckContext): Promise<Diagnosis[]> {
  const isNeeded = run !== undefined && listModelUses(run, env).some(({ id }) => id.startsWith('local/'));
  try {
    await startLlama(await importLibrary());
  } catch (error) {
    if (isNeeded)
      return [{ status: 'fault', message: `${explainError(error)}\nOr set an API key, or name another model.` }];
    return [{ status: 'note', message: `${run ? 'This run does not use it. ' : ''}${explainError(error)}` }];
  }
  const { cached, defaults, cacheFolder } = readEmbeddedModelStatus(env);
  const cache = cached
    ? `The default model in the cache is ${cached.id}.`
    : `No default model is in ${cacheFolder}. A run that needs one downloads the first of these that it can:` +
      defaults.map((id) => `\n  ${id}`).join('');
  return [{ status: 'ok', message: `node-llama-cpp is installed, and its binary loads.\n${cache}` }];
}
