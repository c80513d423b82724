import type { LanguageModelV3 } from '@ai-sdk/provider';
import { parseModelId, splitModelId, toModelId } from './choose.ts';
import { describeModel } from './facts.ts';
import type { CustomProviders, Env, LanguageModel, Model, Prices } from './model.ts';
import type { Connection } from './providers/connection.ts';
import { resolveEndpoint } from './providers/endpoint.ts';
import type { Provider } from './providers/provider.ts';
import { mayAddTokens, watchAddedTokens } from './requests/added-tokens.ts';
import { applySettings } from './requests/settings.ts';
import { SdkModel } from './sdk-model.ts';
import { createMasker, findSecrets } from './secrets.ts';

export interface OpenOptions {
  env: Env;
  prices: Prices;
  /** The id of the run's chosen model. LLM_API_KEY and LLM_BASE_URL go only to its provider. */
  chosen: string;
  providers?: CustomProviders;
  /** What to mask in error messages, besides the secrets in `env`. */
  secrets?: string[];
  /** How long a call may go without any of its reply. */
  stallSeconds?: number;
  /** Is called once for each setting that the model does not accept. */
  onWarning?: (message: string) => void;
  /** Reports the download of the embedded model. */
  onProgress?: (progress: { model: string; doneBytes: number; totalBytes: number }) => void;
}

interface Client extends Pick<Model, 'addedTokens'> {
  client: LanguageModelV3;
  /** The server's origin, which error messages name. */
  origin?: string;
}

/** A model that reasons, or reads a long prompt on a CPU, can be silent for minutes. */
const STALL_SECONDS = 300;
const LONGEST_TIMER_SECONDS = 2_000_000;

/** Prepares a model for calls, without making one. It throws if a key or an address is missing. */
export async function openModel(model: string | LanguageModel, options: OpenOptions): Promise<Model> {
  const { env, onProgress } = options;
  const id = toModelId(model);
  if (typeof model === 'string' && parseModelId(id, options.providers).prefix === 'local') {
    const { openLocalModel } = await import('./local/model.ts');
    return openLocalModel(id, { env, onProgress });
  }

  const { client, origin, addedTokens } =
    typeof model === 'string' ? await connect(id, options) : wrapModelObject(model);
  const facts = await describeModel(id, options.prices);
  const stallSeconds = Math.min(options.stallSeconds ?? STALL_SECONDS, LONGEST_TIMER_SECONDS);
  const mask = createMasker([...findSecrets(env), ...(options.secrets ?? [])]);
  const sdkModel = new SdkModel(client, { facts, stallSeconds, origin, mask, onWarning: options.onWarning });
  const target = { id, provider: client.provider, env };
  return { ...facts, addedTokens, call: (request) => sdkModel.call(applySettings(request, target)) };
}

function wrapModelObject(model: LanguageModel): Client {
  // V4 differs from V3 only in parts that are neither sent nor read here, such as files.
  const client = model as LanguageModelV3;
  return mayAddTokens(client) ? watchAddedTokens(client) : { client };
}

async function connect(id: string, options: OpenOptions): Promise<Client> {
  const { provider, connection, origin } = await openConnection(id, options);
  return { client: await provider.load(splitModelId(id).name, connection, options.env), origin };
}

/** Finds the provider that a model's id names, and how to reach its server. */
export async function openConnection(
  id: string,
  options: OpenOptions,
): Promise<{ provider: Provider; connection: Connection; origin: string }> {
  const { provider, apiKey, url } = resolveEndpoint(id, options);
  const path = url.pathname.replace(/\/$/, '') || (provider.path ?? '');
  const { createTransport } = await import('./providers/transport.ts');
  const connection = { apiKey, baseURL: url.origin + path, ...(await createTransport(options.env, url.search)) };
  return { provider, connection, origin: url.origin };
}
