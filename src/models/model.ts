import type { JsonObject } from '../boundary/json.ts';
import type { Message, Part, PromptHead } from '../boundary/message.ts';
import type { ModelSettings } from '../boundary/model-settings.ts';
import type { Usage } from '../boundary/usage.ts';

/** Any AI SDK language model of specification V3 or V4. */
export interface LanguageModel {
  readonly specificationVersion: 'v3' | 'v4';
  readonly provider: string;
  readonly modelId: string;
  doGenerate(options: never): PromiseLike<unknown>;
  doStream(options: never): PromiseLike<unknown>;
}

/** Environment variables, in the form of `process.env`. */
export type Env = Readonly<Record<string, string | undefined>>;

/** Prices in dollars per million tokens, by model. */
export type Prices = Record<string, { input: number; output: number; cacheRead?: number; cacheWrite?: number }>;

/** Servers that speak OpenAI's chat-completions protocol, by name. Both values may hold `${VARIABLES}`. */
export type CustomProviders = Readonly<Record<string, { baseUrl: string; apiKey?: string }>>;

/** What is known of a model without a key or a call. */
export interface ModelFacts {
  /** `provider/name`. */
  id: string;
  contextTokens: number;
  /** The limit on a reply's tokens when the role sets none. */
  maxOutputTokens: number;
  /**
   * The shortest prompt prefix that the provider caches, above which one sibling starts first to warm the cache. It is
   * undefined when warming never pays.
   */
  minCachedTokens?: number;
  /** Returns the cost in dollars of a call that uses no cache, or null if the price is unknown. */
  price(inputTokens: number, outputTokens: number): number | null;
  /** Returns the most that a call of this size can cost, whether it reads the cache, writes it or does neither. */
  worstPrice(inputTokens: number, outputTokens: number): number | null;
}

export interface ModelRequest {
  head: PromptHead;
  messages: Message[];
  /** The bound on all that the model writes, its reasoning included. */
  maxOutputTokens: number;
  /** The part of `maxOutputTokens` that is meant for reasoning. */
  reasoningTokens?: number;
  settings?: ModelSettings;
  /** The window that the caller fitted the request to. */
  contextTokens: number;
  /** `head.output` narrowed to this agent's own names and ids. Only the embedded model uses it. */
  grammar?: () => JsonObject | Promise<JsonObject>;
  signal: AbortSignal;
  /** Receives the headers of each response, and the wait that it asks for if it is a refusal. */
  onHeaders?: (headers: Readonly<Record<string, unknown>>, retryAfterMs?: number) => void;
  /** Called once, when the reply begins. */
  onBegin?: () => void;
  onText?: (delta: string) => void;
  onReasoning?: (delta: string) => void;
}

export interface Answer {
  ok: true;
  /** Returns and tool inputs follow the caller's schemas, even if those were adapted for the provider. */
  parts: Part[];
  /** Only `done` is an answer. After `cut` or `refused` no tool call may run; `paused` means send again. */
  stop: 'done' | 'cut' | 'refused' | 'paused';
  usage: Usage;
}

export interface CallFailure {
  ok: false;
  /**
   * `busy`: no capacity now (429, overload). `transient`: another try may work (5xx, a cut stream, a stall).
   * `overflow`: the request is over the window. `rejected`: this request will never work. `fatal`: no request will.
   */
  kind: 'busy' | 'transient' | 'overflow' | 'rejected' | 'fatal' | 'cancelled';
  /** The message never holds the request body or a key. */
  message: string;
  retryAfterMs?: number;
  /** The call went silent until it timed out. */
  stalled?: true;
  /** The provider may have charged for it. */
  maybeBilled: boolean;
  /** The most that the model is thought to have written. It is unknown unless the reply was asked for as a stream. */
  writtenTokens?: number;
}

export interface Model extends ModelFacts {
  /** How many tokens a model object has been seen to add to the bound that it is given. Only a call shows it. */
  addedTokens?(): number | undefined;
  /** Makes one call, and never throws or waits to retry. Only a request that was refused over a field is sent again. */
  call(request: ModelRequest): Promise<Answer | CallFailure>;
}
