import { BrieftreeError, getErrorMessage } from '../../boundary/errors.ts';
import { findCached } from '../../models/local/cache.ts';
import { startsAsGguf } from '../../models/local/download.ts';
import { parseLocation } from '../../models/local/location.ts';
import type { Env, Model } from '../../models/model.ts';
import { openModel } from '../../models/open.ts';
import { resolveEndpoint } from '../../models/providers/endpoint.ts';
import { fillHeaders } from '../../models/requests/settings.ts';
import { formatUsage } from '../../report/text.ts';
import { resolveTokenBounds } from '../../runtime/budget/limits.ts';
import { findJobSecrets, type Setup } from '../../runtime/setup.ts';
import { type CheckContext, type Diagnosis, explainError } from './check.ts';
import { listModelUses, type ModelUse } from './model-uses.ts';

const REPLY_TOKENS = 16;
/** This timeout lets a local server load its model, but is far shorter than the timeout of a run. */
const STALL_SECONDS = 60;

export async function checkModels(context: CheckContext): Promise<Diagnosis[]> {
  const { env, file, run, refusal = '' } = context;
  if (!run && file === undefined) return [{ status: 'fault', message: refusal }];
  if (!run) return [{ status: 'note', message: "The job's models can be checked once the job is valid." }];

  const found: Diagnosis[] = [];
  for (const use of listModelUses(run, env)) {
    const diagnosis = await checkModel(use, run.setup, context).catch(
      (error): Diagnosis => ({ status: 'fault', message: explainError(error) }),
    );
    found.push({ ...diagnosis, subject: use.id, message: `${use.reason}\n${diagnosis.message}` });
  }
  return found;
}

async function checkModel(use: ModelUse, setup: Setup, { env, mayCall }: CheckContext): Promise<Diagnosis> {
  const { id } = use;
  const { prices, providers, model: chosen } = setup;
  const stallSeconds = Math.min(setup.limits.stallSeconds ?? STALL_SECONDS, STALL_SECONDS);
  const options = { env, prices, providers, chosen, stallSeconds, secrets: findJobSecrets(setup, env) };

  // Opening an embedded model would download it and load it.
  if (id.startsWith('local/')) {
    const path = await findModelFile(id, env);
    const skipped = mayCall ? ' It cannot be called until then.' : '';
    if (!path) return { status: 'note', message: `It is not in the cache, so a run will download it.${skipped}` };
    return mayCall ? tryCall(await openModel(id, options), use) : { status: 'ok', message: `Its file is ${path}.` };
  }

  for (const settings of use.settings) fillHeaders(id, settings, env);
  const model = await openModel(id, options);
  if (mayCall) return tryCall(model, use);
  const { url, apiKey } = resolveEndpoint(id, options);
  return { status: 'ok', message: `Its address is ${url.origin}, and ${apiKey ? 'its key is' : 'no API key is'} set.` };
}

/** Returns the path of the model's GGUF file, or undefined for a hub model that is not in the cache. */
async function findModelFile(id: string, env: Env): Promise<string | undefined> {
  const location = parseLocation(id);
  const path = 'path' in location ? location.path : findCached(location, env);
  if (!path) return undefined;
  const isGguf = await startsAsGguf(path).catch((error: unknown) => {
    throw new BrieftreeError('bad-usage', `Its file cannot be read: ${getErrorMessage(error)}. Check the path.`);
  });
  if (isGguf) return path;
  const fix = 'path' in location ? 'Name one that is.' : 'Delete it, and the next run will download it again.';
  throw new BrieftreeError('bad-usage', `${path} is not a GGUF file. ${fix}`);
}

/** Makes one call with the job's own settings, so that a setting which the model refuses shows here. */
async function tryCall(model: Model, { settings: [settings] }: ModelUse): Promise<Diagnosis> {
  const { contextTokens, reasoningTokens } = resolveTokenBounds({ settings }, model);
  const began = performance.now();
  const answer = await model.call({
    head: { system: 'This is a test of the connection.', tools: [] },
    messages: [{ role: 'user', text: 'Reply with the word OK.' }],
    maxOutputTokens: REPLY_TOKENS + reasoningTokens,
    reasoningTokens,
    contextTokens,
    settings,
    signal: new AbortController().signal,
  });
  if (!answer.ok) {
    const mayPass = answer.kind === 'busy' || answer.kind === 'transient';
    const fix = mayPass ? 'Check that its server is up, and try again.' : 'Check its address, key, name and settings.';
    return { status: 'fault', message: `The call failed. ${answer.message}\n${fix}` };
  }
  const call = { seconds: Math.round(performance.now() - began) / 1000, usage: answer.usage };
  return { status: 'ok', message: `It answered in ${call.seconds.toFixed(2)} s: ${formatUsage(call.usage)}.`, call };
}
