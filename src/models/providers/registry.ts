import type { EmbeddingModelV3, LanguageModelV3 } from '@ai-sdk/provider';
import { AZURE } from './azure.ts';
import { BEDROCK } from './bedrock.ts';
import type { Connection } from './connection.ts';
import type { Provider } from './provider.ts';
import { VERTEX } from './vertex.ts';

export const OPENAI_COMPATIBLE: Provider = {
  keyVariables: [],
  urlVariables: [],
  needsKey: false,
  urlAdvice:
    "Set LLM_BASE_URL, such as http://127.0.0.1:8080/v1, if it is the run's own model. Name any other server under the job's `providers`.",
  load: loadChatCompletions,
  loadEmbedding: loadCompatibleEmbedding,
};

export const PROVIDERS: ReadonlyMap<string, Provider> = new Map<string, Provider>([
  [
    'anthropic',
    {
      keyVariables: ['ANTHROPIC_API_KEY'],
      urlVariables: ['ANTHROPIC_BASE_URL'],
      needsKey: true,
      url: 'https://api.anthropic.com',
      path: '/v1',
      defaultModel: 'claude-sonnet-5-5',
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
      defaultModel: 'gpt-6.1-sol',
      load: async (name, connection) => (await import('@ai-sdk/openai')).createOpenAI(connection).responses(name),
      loadEmbedding: async (name, connection) =>
        (await import('@ai-sdk/openai')).createOpenAI(connection).embedding(name),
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
      defaultModel: 'gemini-3.8-flash',
      load: async (name, connection) => (await import('@ai-sdk/google')).createGoogleGenerativeAI(connection)(name),
      loadEmbedding: async (name, connection) =>
        (await import('@ai-sdk/google')).createGoogleGenerativeAI(connection).embedding(name),
    },
  ],
  [
    'openrouter',
    {
      keyVariables: ['OPENROUTER_API_KEY'],
      urlVariables: ['OPENROUTER_BASE_URL'],
      needsKey: true,
      url: 'https://openrouter.ai',
      path: '/api/v1',
      defaultModel: 'anthropic/claude-sonnet-5.5',
      load: loadChatCompletions,
      loadEmbedding: loadCompatibleEmbedding,
    },
  ],
  ['azure', AZURE],
  ['bedrock', BEDROCK],
  ['vertex', VERTEX],
  [
    'ollama',
    {
      keyVariables: ['OLLAMA_API_KEY'],
      urlVariables: [],
      needsKey: false,
      url: 'http://127.0.0.1:11434',
      path: '/api',
      load: async (name, connection) => (await import('./ollama.ts')).createOllamaModel(name, connection),
      loadEmbedding: (name, connection) =>
        loadCompatibleEmbedding(name, { ...connection, baseURL: connection.baseURL.replace(/\/api$/, '/v1') }),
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
      loadEmbedding: loadCompatibleEmbedding,
    },
  ],
  ['openai-compatible', OPENAI_COMPATIBLE],
]);

async function loadChatCompletions(name: string, connection: Connection): Promise<LanguageModelV3> {
  return (await import('./chat-completions.ts')).createChatCompletionsModel(name, connection);
}

async function loadCompatibleEmbedding(name: string, connection: Connection): Promise<EmbeddingModelV3> {
  return (await import('./chat-completions.ts')).createCompatibleEmbeddingModel(name, connection);
}
