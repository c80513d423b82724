import type { LanguageModelV3, LanguageModelV3CallOptions } from '@ai-sdk/provider';
import { createOllama } from 'ollama-ai-provider-v2';
import { isObject } from '../../boundary/json.ts';
import { BrokenReply } from '../errors/failure.ts';
import { parseJson } from '../replies/restore.ts';
import type { Connection } from './connection.ts';

/** Creates a model that uses Ollama's native API, the only one through which the context window can be set. */
export function createOllamaModel(name: string, connection: Connection): LanguageModelV3 {
  // The package sends `think: false` unasked, and some versions of Ollama then ignore the output format.
  const [plain, thinking] = [createClient(name, connection, { think: undefined }), createClient(name, connection, {})];
  const pick = ({ providerOptions }: LanguageModelV3CallOptions): LanguageModelV3 =>
    providerOptions?.ollama?.think === undefined ? plain : thinking;
  return {
    specificationVersion: 'v3',
    provider: plain.provider,
    modelId: name,
    supportedUrls: {},
    doGenerate: (options) => pick(options).doGenerate(options),
    doStream: (options) => pick(options).doStream(options),
  };
}

/** `overrides` are merged into the body of each request. */
function createClient(name: string, { baseURL, apiKey, fetch }: Connection, overrides: object): LanguageModelV3 {
  return createOllama({
    baseURL: baseURL.replace(/\/v1$/, '/api'),
    headers: apiKey ? { authorization: `Bearer ${apiKey}` } : {},
    fetch: async (url, init) => {
      // By default Ollama drops the oldest messages, including the brief. The package has no setting to prevent that.
      const body = { ...JSON.parse(String(init?.body)), ...overrides, truncate: false, shift: false };
      const response = await fetch(url, { ...init, body: JSON.stringify(body) });
      if (!response.ok || !response.body || !body.stream) return response;
      return new Response(response.body.pipeThrough(createStreamGuard()), response);
    },
  })(name);
}

/**
 * The package skips a line that reports an error, and treats any reply with a tool call as finished. This stream
 * therefore throws such errors, and holds back tool calls until the reply has ended normally.
 */
function createStreamGuard(): TransformStream<Uint8Array, Uint8Array> {
  const decoder = new TextDecoder();
  let rest = '';
  let calls = '';
  const read = (text: string, controller: TransformStreamDefaultController<Uint8Array>): void => {
    const lines = (rest + text).split('\n');
    rest = lines.pop() ?? '';
    for (const line of lines.filter((candidate) => candidate.trim())) {
      const event = parseJson(line);
      if (!isObject(event)) throw new BrokenReply("The reply is not in the provider's format");
      if (event.error) throw new BrokenReply('The reply broke off', { cause: event.error });
      if (!event.done && isObject(event.message) && event.message.tool_calls) calls += `${line}\n`;
      else controller.enqueue(Buffer.from(`${event.done && event.done_reason !== 'length' ? calls : ''}${line}\n`));
    }
  };
  return new TransformStream({
    transform: (chunk, controller) => read(decoder.decode(chunk, { stream: true }), controller),
    flush: (controller) => read('\n', controller),
  });
}
