import type { LanguageModelV3CallOptions } from '@ai-sdk/provider';
import type { Dialect } from './dialects.ts';
import type { AdaptedHead } from './head.ts';
import type { ModelRequest } from './model.ts';
import { toPrompt } from './prompt.ts';

/** Writes a request as the arguments of an AI SDK language model. */
export function toCallOptions(request: ModelRequest, head: AdaptedHead, dialect: Dialect): LanguageModelV3CallOptions {
  return {
    prompt: toPrompt(head, request.messages, dialect.cacheMark),
    tools: head.tools,
    responseFormat: head.responseFormat,
    maxOutputTokens: request.maxOutputTokens,
    providerOptions: dialect.options(request, head.output !== undefined),
  };
}
