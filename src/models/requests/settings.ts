import { BrieftreeError, getErrorMessage } from '../../boundary/errors.ts';
import { type ModelSettings, mergeDeep } from '../../boundary/model-settings.ts';
import { fillValues } from '../../boundary/variables.ts';
import { splitModelId } from '../choose.ts';
import type { Env, ModelRequest } from '../model.ts';
import { REASONING_FORMS, type ReasoningForm, readAddedBudget } from './reasoning.ts';

interface Target {
  id: string;
  /** The name that the AI SDK model gives its provider, such as `anthropic.messages`. */
  provider: string;
  env: Env;
}

/** Fills in the variables of the headers. A missing one is refused by name. */
export function fillHeaders(id: string, settings: ModelSettings | undefined, env: Env): Record<string, string> {
  try {
    return fillValues(settings?.headers ?? {}, env);
  } catch (error) {
    throw new BrieftreeError('bad-usage', `The headers of ${id} cannot be sent: ${getErrorMessage(error)}.`);
  }
}

/**
 * Puts a request's settings into the form that the model's package reads: headers are filled in, and the reasoning
 * effort joins the user's options for that provider.
 */
export function applySettings(request: ModelRequest, { id, provider, env }: Target): ModelRequest {
  if (!request.settings) return request;
  const { reasoningTokens = 0 } = request;
  const { reasoning, providerOptions = {} } = request.settings;
  const { prefix, name } = splitModelId(id);
  const { namespace, form, aliases = [] } = describePackage(provider, prefix);
  const effort = reasoning ? form({ effort: reasoning, tokens: reasoningTokens, name }) : {};
  const own = [...aliases, namespace, prefix].reduce((all, key) => mergeDeep(all, providerOptions[key] ?? {}), effort);
  const addedByPackage = namespace === 'anthropic' || namespace === 'bedrock' ? readAddedBudget(own) : 0;
  return {
    ...request,
    maxOutputTokens: request.maxOutputTokens - addedByPackage,
    settings: {
      ...request.settings,
      headers: fillHeaders(id, request.settings, env),
      providerOptions: { ...providerOptions, [namespace]: own },
    },
  };
}

/** `aliases` are the other names under which the AI SDK's docs give the package's options. */
function describePackage(
  provider: string,
  prefix: string,
): { namespace: string; form: ReasoningForm; aliases?: string[] } {
  const { anthropic, azure, bedrock, effort, gemini, ollama, openRouter } = REASONING_FORMS;
  const [namespace = provider] = provider.split('.');
  if (provider.includes('anthropic')) return { namespace: 'anthropic', form: anthropic };
  if (provider === 'amazon-bedrock') return { namespace: 'bedrock', form: bedrock };
  if (provider.startsWith('google.vertex')) return { namespace: 'vertex', form: gemini, aliases: ['google'] };
  if (namespace === 'google') return { namespace, form: gemini };
  if (namespace === 'azure') return { namespace, form: azure, aliases: ['openai'] };
  if (namespace === 'ollama') return { namespace, form: ollama };
  const aliases = namespace === 'compatible' ? ['openaiCompatible'] : [];
  return { namespace, form: prefix === 'openrouter' ? openRouter : effort, aliases };
}
