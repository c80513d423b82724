import type { LanguageModelV3 } from '@ai-sdk/provider';
import type { Connection } from './connection.ts';

export interface Provider {
  /** The variables that usually hold its key and its address. */
  keyVariables: string[];
  urlVariables: string[];
  needsKey: boolean;
  url?: string;
  /** The path of the API, for an address that is given as a bare host. */
  path?: string;
  /** Used when no model is named and this provider's key is set. */
  defaultModel?: string;
  /** Loads only this provider's package. */
  load(name: string, connection: Connection): Promise<LanguageModelV3>;
}

export const PROVIDERS: ReadonlyMap<string, Provider> = new Map<string, Provider>([
  [
    'anthropic',
    {
      keyVariables: ['ANTHROPIC_API_KEY'],
      urlVariables: ['ANTHROPIC_BASE_URL'],
      needsKey: true,
      url: 'https://api.anthropic.com',
      path: '/v1',
      defaultModel: 'claude-sonnet-5',
      load: async (name, connection) => (await import('@ai-sdk/anthropic')).createAnthropic(connection)(name),
    },
  ],
  [
    'openai',
    {
      keyVariables: ['OPENAI_API_KEY'],
      urlVariables: ['OPENAI_BASE_URL'],
      needsKey: true,
      url: 'https://api.openai.com',
      path: '/v1',
      defaultModel: 'gpt-5.4',
      load: async (name, connection) => (await import('@ai-sdk/openai')).createOpenAI(connection).responses(name),
    },
  ],
  [
    'google',
    {
      keyVariables: ['GEMINI_API_KEY', 'GOOGLE_GENERATIVE_AI_API_KEY'],
      urlVariables: [],
      needsKey: true,
      url: 'https://generativelanguage.googleapis.com',
      path: '/v1beta',
      defaultModel: 'gemini-3.5-flash',
      load: async (name, connection) => (await import('@ai-sdk/google')).createGoogleGenerativeAI(connection)(name),
    },
  ],
  [
    'ollama',
    {
      keyVariables: ['OLLAMA_API_KEY'],
      urlVariables: [],
      needsKey: false,
      url: 'http://127.0.0.1:11434',
      path: '/api',
      load: async (name, connection) => (await import('./ollama.ts')).ollamaModel(name, connection),
    },
  ],
  [
    'openhands',
    {
      keyVariables: ['OPENHANDS_API_KEY'],
      urlVariables: [],
      needsKey: true,
      url: 'https://llm-proxy.app.all-hands.dev',
      load: loadChatCompletions,
    },
  ],
  ['openai-compatible', { keyVariables: [], urlVariables: [], needsKey: false, load: loadChatCompletions }],
]);

async function loadChatCompletions(name: string, connection: Connection): Promise<LanguageModelV3> {
  return (await import('./chat-completions.ts')).chatCompletionsModel(name, connection);
}
