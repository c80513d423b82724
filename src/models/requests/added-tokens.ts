import type { LanguageModelV3, LanguageModelV3CallOptions } from '@ai-sdk/provider';
import { isObject } from '../../boundary/json.ts';
import { readAddedBudget } from './reasoning.ts';

/**
 * Middleware inside a model object can set a thinking budget, which its package adds to the bound on a reply. Nothing
 * shows that before a request is made, so this reads it from the body of each one.
 */
export function watchAddedTokens(model: LanguageModelV3): {
  client: LanguageModelV3;
  addedTokens(): number | undefined;
} {
  let added: number | undefined;
  const watch = <T extends { request?: { body?: unknown } }>(options: LanguageModelV3CallOptions, result: T): T => {
    const known = Math.max(0, ...Object.values(options.providerOptions ?? {}).map(readAddedBudget));
    added = Math.max(added ?? 0, readSentBound(result.request?.body) - (options.maxOutputTokens ?? 0) - known);
    return result;
  };
  const client: LanguageModelV3 = {
    specificationVersion: 'v3',
    provider: model.provider,
    modelId: model.modelId,
    supportedUrls: {},
    doGenerate: async (options) => watch(options, await model.doGenerate(options)),
    doStream: async (options) => watch(options, await model.doStream(options)),
  };
  return { client, addedTokens: () => added };
}

/** Only the packages for Anthropic and Bedrock add a budget. */
export function mayAddTokens({ provider }: Pick<LanguageModelV3, 'provider'>): boolean {
  return /anthropic|bedrock/.test(provider);
}

function readSentBound(body: unknown): number {
  if (!isObject(body)) return 0;
  return Number(isObject(body.inferenceConfig) ? body.inferenceConfig.maxTokens : body.max_tokens) || 0;
}
