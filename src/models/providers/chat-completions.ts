import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import type { LanguageModelV3 } from '@ai-sdk/provider';
import { metadataExtractor } from '../chat-metadata.ts';
import type { Connection } from './connection.ts';

/** A model behind any server that speaks OpenAI's chat-completions protocol. */
export function createChatCompletionsModel(name: string, connection: Connection): LanguageModelV3 {
  return createOpenAICompatible({
    ...connection,
    baseURL: connection.baseURL.replace(/\/chat\/completions$/, ''),
    name: 'compatible',
    includeUsage: true,
    supportsStructuredOutputs: true,
    metadataExtractor,
  }).chatModel(name);
}
