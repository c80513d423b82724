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

/** A prompt is read in pieces of this many tokens, and can be abandoned between two. */
const BATCH_TOKENS = 64;

export interface Generation {
  prompt: Token[];
  grammar: LlamaGrammar | undefined;
  maxOutputTokens: number;
  settings: ModelSettings | undefined;
  signal: AbortSignal;
  onText: (delta: string) => void;
}

/** Two, because the next agent's call has begun by the time that a return is checked and its repair is asked for. */
export const CACHED_PROMPTS = 2;

/** A prompt that was read, up to its last whole piece. */
interface CachedPrompt {
  sequence: LlamaContextSequence;
  readTokens: number;
}

/** A loaded model, and the prompts that it read last. Runs one generation at a time. */
export class Runner {
  readonly #library: Library;
  readonly #context: LlamaContext;
  readonly #template: ChatWrapper;
  readonly #chooseThreads: () => number;
  /** The one that was used longest ago comes first. */
  readonly #memories: CachedPrompt[];

  constructor(library: Library, context: LlamaContext, chooseThreads: () => number) {
    this.#chooseThreads = chooseThreads;
    this.#library = library;
    this.#context = context;
    this.#memories = Array.from({ length: CACHED_PROMPTS }, () => ({ sequence: context.getSequence(), readTokens: 0 }));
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
    const memory = this.#memoryFor(prompt);
    const cachedTokens = await evaluateAllButLastBatch(memory, prompt, beforeBatch);
    const grammarEvaluationState = grammar && new this.#library.LlamaGrammarEvaluationState({ model, grammar });
    const lastPiece = prompt.slice(memory.readTokens);

    const output: Token[] = [];
    let shown = 0;
    for await (const token of memory.sequence.evaluate(lastPiece, {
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

  /** The one that this prompt continues, or else the oldest. */
  #memoryFor(prompt: Token[]): CachedPrompt {
    const continued = this.#memories.findIndex(
      (one) => one.readTokens > 0 && countReusableTokens(one, prompt) === one.readTokens,
    );
    const [memory] = this.#memories.splice(Math.max(continued, 0), 1) as [CachedPrompt];
    this.#memories.push(memory);
    return memory;
  }
}

/**
 * Greedy unless a temperature is set. The library's own defaults are turned off: it would keep only 40 tokens, and
 * seed by the clock's second, so that calls made together would draw alike.
 */
function chooseSampling({ temperature = 0, topP = 1, seed }: ModelSettings = {}): SequenceEvaluateOptions {
  return { temperature, topP, topK: 0, seed: (seed ?? randomInt(2 ** 31)) >>> 0 };
}

/**
 * Rounding depends on which tokens are evaluated together. So only whole pieces of an earlier prompt are reused,
 * and a reply does not depend on which call came before it.
 */
function countReusableTokens({ sequence, readTokens }: CachedPrompt, prompt: Token[]): number {
  const shared = Math.min(sequence.compareContextTokens(prompt).firstDifferentIndex, prompt.length - 1);
  return Math.min(shared - (shared % BATCH_TOKENS), readTokens);
}

/** Returns the number of tokens that were reused. */
async function evaluateAllButLastBatch(
  memory: CachedPrompt,
  prompt: Token[],
  beforeBatch: () => void,
): Promise<number> {
  const { sequence } = memory;
  await sequence.adaptStateToTokens(prompt.slice(0, countReusableTokens(memory, prompt)), false);
  const reused = sequence.nextTokenIndex;
  for (
    memory.readTokens = reused;
    memory.readTokens + BATCH_TOKENS < prompt.length;
    memory.readTokens += BATCH_TOKENS
  ) {
    beforeBatch();
    await sequence.evaluateWithoutGeneratingNewTokens(
      prompt.slice(memory.readTokens, memory.readTokens + BATCH_TOKENS),
    );
  }
  beforeBatch();
  return reused;
}
