import { createOpenAICompatible, OpenAICompatibleChatLanguageModel, VERSION } from '@ai-sdk/openai-compatible';
import {
  APICallError,
  type EmbeddingModelV3,
  type LanguageModelV3,
  type LanguageModelV3CallOptions,
  type LanguageModelV3StreamResult,
  type SharedV3Warning,
} from '@ai-sdk/provider';
import { metadataExtractor } from '../chat-metadata.ts';
import { openChatStream } from '../replies/chat-stream.ts';
import type { Connection } from './connection.ts';

/** The package's method that builds a request. It is private, so the version is pinned and a test compares the two. */
interface RequestBuilder {
  getArgs(options: LanguageModelV3CallOptions): Promise<{ args: object; warnings: SharedV3Warning[] }>;
}

/**
 * A model behind any server that speaks OpenAI's chat-completions protocol. The package builds each request, but a
 * streamed reply is read here: the package's chain of web streams would take a quarter of a run's CPU.
 */
export function createChatCompletionsModel(
  name: string,
  { baseURL, apiKey, fetch, post }: Connection,
): LanguageModelV3 {
  const url = `${baseURL.replace(/\/chat\/completions$/, '')}/chat/completions`;
  const usualHeaders = {
    'content-type': 'application/json',
    'user-agent': `ai-sdk/openai-compatible/${VERSION}`,
    ...(apiKey && { authorization: `Bearer ${apiKey}`.trim() }),
  };
  const model = new OpenAICompatibleChatLanguageModel(name, {
    provider: 'compatible.chat',
    url: () => url,
    headers: () => usualHeaders,
    fetch,
    supportsStructuredOutputs: true,
    metadataExtractor,
  });

  model.doStream = async (options): Promise<LanguageModelV3StreamResult> => {
    const { args, warnings } = await (model as unknown as RequestBuilder).getArgs(options);
    const body = JSON.stringify(Object.assign(args, { stream: true, stream_options: { include_usage: true } }));
    const headers: Record<string, string> = { ...usualHeaders };
    for (const [header, value] of Object.entries(options.headers ?? {})) {
      if (value !== undefined) headers[header.toLowerCase()] = value.trim();
    }
    const response = await post({ url, headers, body, signal: options.abortSignal });
    if (response.status >= 300) {
      const { status: statusCode, statusText: message, headers: responseHeaders, text: responseBody } = response;
      throw new APICallError({ message, url, requestBodyValues: args, statusCode, responseHeaders, responseBody });
    }
    return { stream: openChatStream(response, warnings), response: { headers: response.headers } };
  };
  return model;
}

/** A model behind the `/embeddings` route of such a server. */
export function createCompatibleEmbeddingModel(name: string, connection: Connection): EmbeddingModelV3 {
  const baseURL = connection.baseURL.replace(/\/(chat\/completions|embeddings)$/, '');
  return createOpenAICompatible({ ...connection, baseURL, name: 'compatible' }).embeddingModel(name);
}
