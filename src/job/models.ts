import { getErrorMessage } from '../boundary/errors.ts';
import { isObject, type Json } from '../boundary/json.ts';
import type { ModelSettings } from '../boundary/model-settings.ts';
import type { AgentType } from '../boundary/spec.ts';
import { hasVariable } from '../boundary/variables.ts';
import { BUILT_IN_PREFIXES, parseModelId, toModelId } from '../models/choose.ts';
import type { EmbeddingModel } from '../models/embedder.ts';
import type { CustomProviders, LanguageModel } from '../models/model.ts';
import type { Bindings, Setup } from '../runtime/setup.ts';
import { quote } from '../text/suggestions.ts';
import { prefixFaults, type ReportFault, throwFault } from './faults.ts';
import { checkHeaders, SECRET_ADVICE } from './headers.ts';
import { type Job, type Retrieval, type Role, toArray } from './job.ts';

export interface ModelOptions {
  bindings: Bindings;
  providers?: CustomProviders;
}

/** These provider options would raise the token limit of a reply without the budget knowing. */
const MAX_TOKENS_OPTION = /^(max_?(completion_?|output_?)?tokens|num_predict)$/i;

/** Checks a model and returns its id. A model object is added to `bindings` under that id. */
export function bindModel(
  model: string | LanguageModel,
  { bindings, providers }: ModelOptions,
  report: ReportFault = throwFault,
): string | undefined {
  const id = checkModelId(model, providers, report);
  if (id === undefined || typeof model === 'string') return id;
  if ((bindings.models.get(id) ?? model) !== model) {
    report([], `Two model objects have the id ${quote(id)}. Make the model once, and use that object in both places.`);
  }
  bindings.models.set(id, model);
  return id;
}

/** Checks the job's embedding model, and returns it as it is stored. A model object is added to `bindings`. */
export function bindEmbeddings(
  { embeddings: model }: Retrieval,
  { bindings, providers }: ModelOptions,
  report: ReportFault = throwFault,
): Setup['retrieval'] {
  const embeddings = model && checkModelId(model, providers, prefixFaults(report, 'embeddings'));
  if (!embeddings) return undefined;
  if (typeof model === 'string') return { embeddings };
  bindings.embeddings = model;
  return { embeddings, inCode: true };
}

function checkModelId(
  model: string | LanguageModel | EmbeddingModel,
  providers: CustomProviders | undefined,
  report: ReportFault,
): string | undefined {
  try {
    const id = toModelId(model);
    parseModelId(id, providers);
    return id;
  } catch (error) {
    report([], getErrorMessage(error));
    return undefined;
  }
}

/** Checks the `settings` and `fallback` of a job or a role, and returns them as they are stored. */
export function checkModelOptions(
  { settings, fallback }: Pick<Role, 'settings' | 'fallback'>,
  options: ModelOptions,
  report: ReportFault,
): Pick<AgentType, 'settings' | 'fallback'> {
  const ids = toArray(fallback).flatMap(
    (model, i) => bindModel(model, options, prefixFaults(report, 'fallback', i)) ?? [],
  );
  return {
    ...(settings && { settings: checkSettings(settings, prefixFaults(report, 'settings')) }),
    ...(fallback !== undefined && { fallback: ids }),
  };
}

export function buildReviewer(
  { reviewer }: Pick<Job, 'reviewer'>,
  options: ModelOptions,
  report: ReportFault,
): Setup['reviewer'] {
  if (typeof reviewer !== 'object') return reviewer ? {} : undefined;
  const model = reviewer.model && bindModel(reviewer.model, options, prefixFaults(report, 'model'));
  return { ...(model && { model }), ...(reviewer.instructions && { instructions: reviewer.instructions }) };
}

export function checkProviders(providers: CustomProviders, report: ReportFault): void {
  for (const [name, { baseUrl, apiKey }] of Object.entries(providers)) {
    if (BUILT_IN_PREFIXES.includes(name)) report([name], 'is the name of a built-in provider. Choose another.');
    if (!/^[a-z][a-z0-9_-]*$/.test(name)) report([name], 'needs a name of lower-case letters, digits, - and _.');
    if (!hasVariable(baseUrl) && !/^https?:\/\/[^@/]+(\/|$)/.test(baseUrl)) {
      report([name, 'baseUrl'], 'must be an http:// or https:// address with no password in it.');
    }
    if (apiKey !== undefined && !hasVariable(apiKey)) report([name, 'apiKey'], SECRET_ADVICE);
  }
}

function checkSettings(settings: ModelSettings, report: ReportFault): ModelSettings {
  checkHeaders(settings.headers ?? {}, prefixFaults(report, 'headers'));
  rejectMaxTokenOptions(settings.providerOptions ?? {}, prefixFaults(report, 'providerOptions'));
  return JSON.parse(JSON.stringify(settings));
}

function rejectMaxTokenOptions(options: Readonly<Record<string, Json | undefined>>, report: ReportFault): void {
  for (const [key, value] of Object.entries(options)) {
    if (MAX_TOKENS_OPTION.test(key))
      report([key], "would get past the budget. Set the role's maxOutputTokens instead.");
    // OpenRouter's `reasoning.max_tokens` counts within the reply's token limit, and does not raise it.
    else if (isObject(value) && key !== 'reasoning') rejectMaxTokenOptions(value, prefixFaults(report, key));
  }
}
