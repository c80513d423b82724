import type { LanguageModelV3CallOptions } from '@ai-sdk/provider';
import { mergeDeep } from '../../boundary/model-settings.ts';
import type { ModelRequest } from '../model.ts';
import type { Dialect } from './dialects.ts';
import type { AdaptedHead } from './head.ts';
import { toPrompt } from './prompt.ts';

/** Converts a request to the call options of an AI SDK language model. */
export function toCallOptions(request: ModelRequest, head: AdaptedHead, dialect: Dialect): LanguageModelV3CallOptions {
  const { temperature, topP, seed, headers, providerOptions } = request.settings ?? {};
  const required = dialect.options(request, head.output !== undefined);
  return {
    prompt: toPrompt(head, request.messages, dialect),
    tools: head.tools,
    responseFormat: head.responseFormat,
    maxOutputTokens: request.maxOutputTokens,
    providerOptions: providerOptions ? mergeDeep(required ?? {}, providerOptions) : required,
    headers,
    ...(request.settings && !dialect.samplesByOptions && { temperature, topP, seed }),
  };
}
