import { BrieftreeError } from '../boundary/errors.ts';
import type { EmbeddingModel } from './embedder.ts';
import { readVariable } from './env.ts';
import { DEFAULT_LOCAL_MODEL, NO_MODEL_NAMED } from './local/facts.ts';
import type { CustomProviders, Env, LanguageModel } from './model.ts';
import { PROVIDERS } from './providers/registry.ts';

export const BUILT_IN_PREFIXES: readonly string[] = [...PROVIDERS.keys(), 'local'];

/**
 * The ids of model objects seen so far. An object may name any provider, and must not be taken for a misspelt prefix.
 */
const objectIds = new Set<string>();

/** Chooses the run's model, and says where the choice came from. */
export function chooseModel(options: {
  flag?: string | LanguageModel;
  job?: string | LanguageModel;
  env: Env;
  providers?: CustomProviders;
}): { id: string; reason: string } {
  const { flag, job, env, providers } = options;
  const named = [
    { model: flag, reason: typeof flag === 'string' ? 'from --model' : 'from the options' },
    { model: job, reason: 'from the job' },
    { model: env.LLM_MODEL, reason: 'from LLM_MODEL' },
  ];
  for (const { model, reason } of named) {
    const id = model && toModelId(model);
    if (!id) continue;
    parseModelId(id, providers);
    return { id, reason };
  }

  const stray = ['LLM_API_KEY', 'LLM_BASE_URL'].find((name) => readVariable(env, name));
  if (stray) {
    throw new BrieftreeError(
      'bad-usage',
      `${stray} is set, but no model is named. Set LLM_MODEL or pass --model, such as openai-compatible/NAME.`,
    );
  }
  for (const [prefix, { keyVariables, defaultModel }] of PROVIDERS) {
    const variable = keyVariables.find((name) => readVariable(env, name));
    if (variable && defaultModel) return { id: `${prefix}/${defaultModel}`, reason: `${variable} is set` };
  }
  return { id: DEFAULT_LOCAL_MODEL, reason: NO_MODEL_NAMED };
}

/**
 * Returns a model's id as `provider/name`. An object whose provider is `anthropic.messages` gets the prefix
 * `anthropic`.
 */
export function toModelId(model: string | LanguageModel | EmbeddingModel): string {
  if (typeof model === 'string') return model.trim().replace(/^[^/]+\//, (prefix) => prefix.toLowerCase());
  if (model.specificationVersion !== 'v3' && model.specificationVersion !== 'v4') {
    const problem = model.specificationVersion ? `has specification ${model.specificationVersion}` : 'is not a model';
    throw new BrieftreeError('bad-usage', `The model object ${problem}. Pass an AI SDK language model of v3 or v4.`);
  }
  const id = `${model.provider.split(/[./]/)[0]?.toLowerCase() || 'custom'}/${model.modelId}`;
  objectIds.add(id);
  return id;
}

export function splitModelId(id: string): { prefix: string; name: string } {
  const slash = id.indexOf('/');
  return { prefix: id.slice(0, Math.max(slash, 0)), name: id.slice(slash + 1) };
}

/** Splits an id into its prefix and name. It throws unless the prefix is known or the id belongs to a model object. */
export function parseModelId(id: string, providers: CustomProviders = {}): { prefix: string; name: string } {
  const { prefix, name } = splitModelId(id);
  const prefixes = [...BUILT_IN_PREFIXES, ...Object.keys(providers)];
  if (objectIds.has(id) || (name && prefixes.includes(prefix))) return { prefix, name };

  const problem = !prefix ? 'names no provider' : name ? 'has an unknown provider' : 'has no name after its provider';
  const example = `${guessPrefix(name)}/${name || 'NAME'}`;
  throw new BrieftreeError(
    'bad-usage',
    `The model "${id}" ${problem}. Write PROVIDER/NAME, such as ${example}. The providers are ${prefixes.join(', ')}.`,
  );
}

function guessPrefix(name: string): string {
  if (name.startsWith('claude')) return 'anthropic';
  if (name.startsWith('gemini')) return 'google';
  return /^(gpt-|o\d)/.test(name) ? 'openai' : 'openai-compatible';
}
