import type { SharedV3ProviderOptions } from '@ai-sdk/provider';
import type { LanguageModel, ModelRequest } from '../model.ts';
import type { SchemaRules } from './schema.ts';

/** How requests to one family of providers differ from the others'. */
export interface Dialect {
  /** What the provider accepts in a schema. Without rules, schemas are sent unchanged. */
  rules?: SchemaRules;
  /** What is sent for an output schema that is not adapted. The prompt then holds the schema too. */
  looseOutput: 'schema' | 'any-json' | 'nothing';
  /**
   * How tool schemas are sent. `strict`: adapted and enforced where possible. `adapted`: always adapted, because the
   * provider accepts nothing else. `loose`: unchanged.
   */
  tools: 'strict' | 'adapted' | 'loose';
  /** The provider refuses a tool whose schema has a union at its root. */
  plainToolRoot?: boolean;
  /** The provider reads its sampling settings from `options`, and not where its package would put them. */
  samplesByOptions?: boolean;
  /** The options that mark a message as the end of a cached prefix. */
  cacheMark?: SharedV3ProviderOptions;
  /** A tool's result may hold images. For other providers, they follow in a user message. */
  hasToolImages?: boolean;
  /** Advice for a path or a model that the server does not have. */
  ifNotFound?: string;
  options(request: ModelRequest, outputIsAdapted: boolean): SharedV3ProviderOptions | undefined;
}

const COMMON_FORMATS = ['date-time', 'time', 'date', 'duration', 'email', 'hostname', 'ipv4', 'ipv6', 'uuid'];
const CLAUDE_WITHOUT_JSON_OUTPUT = /claude-(3|(sonnet|opus)-4(-0|[-@]\d{8}|$))/;

const ANTHROPIC: Dialect = {
  rules: { keywords: [], formats: [...COMMON_FORMATS, 'uri'], maxOptional: 24, maxUnions: 16 },
  looseOutput: 'nothing',
  tools: 'loose',
  plainToolRoot: true,
  hasToolImages: true,
  cacheMark: { anthropic: { cacheControl: { type: 'ephemeral' } } },
  // In any other mode the package may swap the output format for a forced tool.
  options: () => ({ anthropic: { structuredOutputMode: 'outputFormat' } }),
};

const OPENAI: Dialect = {
  rules: {
    keywords: ['minimum', 'maximum', 'multipleOf', 'minItems', 'maxItems'],
    formats: COMMON_FORMATS,
    allRequired: true,
    maxDepth: 10,
  },
  looseOutput: 'schema',
  tools: 'strict',
  plainToolRoot: true,
  ifNotFound:
    "check the model's name and the base URL; for a server with only chat completions, use openai-compatible/",
  // With `store: false`, reasoning comes back encrypted, so a transcript depends on nothing that the provider might
  // expire.
  options: (_request, strictJsonSchema) => ({ openai: { store: false, strictJsonSchema } }),
};

const AZURE: Dialect = {
  ...OPENAI,
  ifNotFound: "check the endpoint, and that the model's name is that of a deployment",
  options: (_request, strictJsonSchema) => ({ azure: { store: false, strictJsonSchema } }),
};

/**
 * No output schema is sent to Bedrock. Only some of its models enforce one, and for the others its package forces a
 * tool call, which many refuse.
 */
const BEDROCK: Dialect = {
  looseOutput: 'nothing',
  tools: 'loose',
  plainToolRoot: true,
  ifNotFound: "check the region and the model's id; most models need the id of an inference profile",
  options: () => undefined,
};

const GEMINI: Dialect = {
  rules: { keywords: [], formats: ['date-time'], openApi: true },
  looseOutput: 'any-json',
  tools: 'adapted',
  options: () => undefined,
};

const OLLAMA: Dialect = {
  looseOutput: 'schema',
  tools: 'loose',
  ifNotFound: "check the model's name and the base URL, and that `ollama pull` has fetched it",
  samplesByOptions: true,
  options: ({ contextTokens, maxOutputTokens, settings: { temperature, topP, seed } = {} }) => ({
    ollama: { options: { num_ctx: contextTokens, num_predict: maxOutputTokens, temperature, top_p: topP, seed } },
  }),
};

const CHAT_COMPLETIONS: Dialect = {
  looseOutput: 'schema',
  tools: 'loose',
  ifNotFound: "check the model's name and the base URL, which often ends in /v1",
  // Strict mode is off: servers that can enforce a schema do so anyway, and those that follow OpenAI would refuse most
  // schemas.
  options: () => ({ openaiCompatible: { strictJsonSchema: false } }),
};

export function selectDialect({ provider, modelId }: Pick<LanguageModel, 'provider' | 'modelId'>): Dialect {
  if (provider.includes('anthropic')) {
    const enforcesSchemas = !CLAUDE_WITHOUT_JSON_OUTPUT.test(modelId) && !provider.startsWith('vertex');
    return enforcesSchemas ? ANTHROPIC : { ...ANTHROPIC, rules: undefined };
  }
  if (provider === 'amazon-bedrock') {
    return modelId.includes('claude')
      ? { ...BEDROCK, cacheMark: { bedrock: { cachePoint: { type: 'default' } } } }
      : BEDROCK;
  }
  const hasToolImages = provider.endsWith('.responses');
  if (/^azure(\.|$)/.test(provider)) return { ...AZURE, hasToolImages };
  if (/^openai(\.|$)/.test(provider)) return { ...OPENAI, hasToolImages };
  if (provider === 'scripted') return { ...CHAT_COMPLETIONS, hasToolImages: true };
  if (provider.startsWith('google')) return GEMINI;
  return provider.startsWith('ollama') ? OLLAMA : CHAT_COMPLETIONS;
}
