import { randomInt } from 'node:crypto';
import type * as NodeLlamaCpp from 'node-llama-cpp';
import type {
  ChatHistoryItem,
  ChatWrapper,
  LlamaContext,
  LlamaContextSequence,
  LlamaGrammar,
  SequenceEvaluateOptions,
  Token,
} from 'node-llama-cpp';
import type { ModelSettings } from '../../boundary/model-settings.ts';

export type Library = typeof NodeLlamaCpp;

/** A prompt is evaluated in batches of this many tokens, and can be cancelled between batches. */
const BATCH_TOKENS = 64;

export interface Generation {
  prompt: Token[];
  grammar: LlamaGrammar | undefined;
  maxOutputTokens: number;
  settings: ModelSettings | undefined;
  signal: AbortSignal;
  onText: (delta: string) => void;
}

/** Two prompts are cached, because the next agent's call has already begun when a return is sent back for repair. */
export const CACHED_PROMPTS = 2;

/** A prompt that has been evaluated up to its last whole batch. */
interface CachedPrompt {
  sequence: LlamaContextSequence;
  readTokens: number;
}

/** A loaded model with a cache of its latest prompts. It runs one generation at a time. */
export class Runner {
  readonly #library: Library;
  readonly #context: LlamaContext;
  readonly #template: ChatWrapper;
  readonly #chooseThreads: () => number;
  /** The least recently used prompt comes first. */
  readonly #cachedPrompts: CachedPrompt[];

  constructor(library: Library, context: LlamaContext, chooseThreads: () => number) {
    this.#chooseThreads = chooseThreads;
    this.#library = library;
    this.#context = context;
    this.#cachedPrompts = Array.from({ length: CACHED_PROMPTS }, () => ({
      sequence: context.getSequence(),
      readTokens: 0,
    }));
    // The library's hand-written Qwen template, told not to think, writes thinking tags for models that have none.
    this.#template = library.resolveChatWrapper(context.model, {
      type: context.model.fileInfo.metadata.tokenizer.chat_template ? 'jinjaTemplate' : 'auto',
      warningLogs: false,
      customWrapperSettings: { jinjaTemplate: { reasoning: false } },
    });
  }

  get contextTokens(): number {
    return this.#context.contextSize;
  }

  /** Only the template's own text can become control tokens. */
  tokenize(chatHistory: ChatHistoryItem[]): Token[] {
    return this.#template.generateContextState({ chatHistory }).contextText.tokenize(this.#context.model.tokenizer);
  }

  compile(grammar: string): Promise<LlamaGrammar> {
    return this.#context.model.llama.createGrammar({ grammar });
  }

  async generate(generation: Generation): Promise<{ outputTokens: number; cachedTokens: number; cut: boolean }> {
    const { prompt, grammar, maxOutputTokens, settings, signal, onText } = generation;
    const { model } = this.#context;
    const beforeBatch = (): void => {
      signal.throwIfAborted();
      model.llama.maxThreads = this.#chooseThreads();
    };
    const cached = this.#selectCachedPrompt(prompt);
    const cachedTokens = await evaluateAllButLastBatch(cached, prompt, beforeBatch);
    const grammarEvaluationState = grammar && new this.#library.LlamaGrammarEvaluationState({ model, grammar });
    const lastBatch = prompt.slice(cached.readTokens);

    const output: Token[] = [];
    let shown = 0;
    for await (const token of cached.sequence.evaluate(lastBatch, {
      ...chooseSampling(settings),
      grammarEvaluationState,
    })) {
      beforeBatch();
      output.push(token);
      const delta = model.detokenize(output.slice(shown), false, output.slice(Math.max(0, shown - 4), shown));
      // A character can span tokens: wait for its last byte.
      if (!delta.endsWith('\uFFFD')) {
        shown = output.length;
        if (delta) onText(delta);
      }
      if (output.length >= maxOutputTokens) return { outputTokens: output.length, cachedTokens, cut: true };
    }
    return { outputTokens: output.length, cachedTokens, cut: false };
  }

  /** Returns the cached prompt that this prompt continues, or else the least recently used one. */
  #selectCachedPrompt(prompt: Token[]): CachedPrompt {
    const continued = this.#cachedPrompts.findIndex(
      (one) => one.readTokens > 0 && countReusableTokens(one, prompt) === one.readTokens,
    );
    const [cached] = this.#cachedPrompts.splice(Math.max(continued, 0), 1) as [CachedPrompt];
    this.#cachedPrompts.push(cached);
    return cached;
  }
}

/**
 * Sampling is greedy unless a temperature is set. The library's defaults are turned off: it would keep only the top 40
 * tokens, and seed from the clock's second, so that calls made together would draw the same numbers.
 */
function chooseSampling({ temperature = 0, topP = 1, seed }: ModelSettings = {}): SequenceEvaluateOptions {
  return { temperature, topP, topK: 0, seed: (seed ?? randomInt(2 ** 31)) >>> 0 };
}

/**
 * Rounding depends on which tokens are evaluated together. Only whole batches of an earlier prompt are reused, so that
 * a reply does not depend on which call came before it.
 */
function countReusableTokens({ sequence, readTokens }: CachedPrompt, prompt: Token[]): number {
  const shared = Math.min(sequence.compareContextTokens(prompt).firstDifferentIndex, prompt.length - 1);
  return Math.min(shared - (shared % BATCH_TOKENS), readTokens);
}

/** Returns the number of tokens that were reused. */
async function evaluateAllButLastBatch(
  cached: CachedPrompt,
  prompt: Token[],
  beforeBatch: () => void,
): Promise<number> {
  const { sequence } = cached;
  await sequence.adaptStateToTokens(prompt.slice(0, countReusableTokens(cached, prompt)), false);
  const reused = sequence.nextTokenIndex;
  for (
    cached.readTokens = reused;
    cached.readTokens + BATCH_TOKENS < prompt.length;
    cached.readTokens += BATCH_TOKENS
  ) {
    beforeBatch();
    await sequence.evaluateWithoutGeneratingNewTokens(
      prompt.slice(cached.readTokens, cached.readTokens + BATCH_TOKENS),
    );
  }
  beforeBatch();
  return reused;
}
