import type { LanguageModelV3, LanguageModelV3CallOptions } from '@ai-sdk/provider';
import { messageOf } from '../boundary/errors.ts';
import type { Head, Message, Part } from '../boundary/message.ts';
import { estimateTokens } from '../boundary/tokens.ts';
import type { Usage } from '../boundary/usage.ts';
import { cancelled } from './abort.ts';
import { toCallOptions } from './call-options.ts';
import { type Dialect, dialectOf } from './dialects.ts';
import { Exchange } from './exchange.ts';
import type { PricedFacts } from './facts.ts';
import { BrokenReply, diagnose } from './failure.ts';
import { type AdaptedHead, adaptHead, restorePart } from './head.ts';
import type { Answer, CallFailure, ModelRequest } from './model.ts';
import { type Reply, type ReplyListener, readStream, readWhole, withUniqueCallIds } from './reply.ts';

export interface SdkModelOptions {
  facts: PricedFacts;
  stallSeconds: number;
  mask: (text: string) => string;
  /** Where the server is, for messages. */
  origin?: string;
}

/** A server that has answered before may be restarting. This is shorter than a call's retries last. */
const RESTART_GRACE_MS = 5000;

/** How long a fatal error waits for the other first calls to meet it too. */
const REFUSAL_GRACE_MS = 300;

/** Makes calls through an AI SDK language model. */
export class SdkModel {
  readonly #model: LanguageModelV3;
  readonly #options: SdkModelOptions;
  #dialect: Dialect;
  #heads = new WeakMap<Head, AdaptedHead>();
  #streams: boolean;
  #everReached = false;
  #everBegun = false;
  /** The calls that have been sent, and have neither begun a reply nor ended. */
  readonly #silent = new Set<Promise<void>>();
  #unreachableSince: number | undefined;

  constructor(model: LanguageModelV3, options: SdkModelOptions) {
    this.#model = model;
    this.#options = options;
    this.#dialect = dialectOf(model);
    this.#streams = typeof model.doStream === 'function';
  }

  async call(request: ModelRequest): Promise<Answer | CallFailure> {
    if (request.signal.aborted) return cancelled(false);
    const { stallSeconds, facts } = this.#options;
    const exchange = new Exchange({ signal: request.signal, stallMs: stallSeconds * 1000 });
    let begun = false;
    let complete = false;
    let head: AdaptedHead | undefined;
    let heard = (): void => {};
    const silence = new Promise<void>((resolve) => {
      heard = (): void => {
        this.#silent.delete(silence);
        resolve();
      };
    });
    this.#silent.add(silence);
    const listener: ReplyListener = {
      onPart: () => {
        exchange.onBytes();
        if (begun || exchange.ended) return;
        begun = this.#everBegun = true;
        heard();
        this.#reached();
        request.onBegin?.();
      },
      onText: (delta) => {
        if (!exchange.ended) request.onText?.(delta);
      },
    };

    try {
      head = this.#adapted(request.head);
      const options = { ...toCallOptions(request, head, this.#dialect), abortSignal: exchange.signal };
      const reply = await Promise.race([this.#send(options, exchange, listener), exchange.interrupted]);
      if (reply === 'cancelled') return cancelled(true);
      if (reply === 'stalled') {
        const message = `${facts.id} sent nothing for ${stallSeconds} s`;
        return { ok: false, kind: 'transient', message, stalled: true, maybeBilled: true };
      }
      complete = true;
      return answerOf(reply, head, request, facts);
    } catch (error) {
      const failure = this.#failure(error, begun);
      heard();
      if (failure.kind === 'fatal' && !this.#everBegun) await this.#othersHeard();
      return head && refusesFormat(failure, head) ? this.#withoutFormat(failure) : failure;
    } finally {
      heard();
      exchange.end(complete);
    }
  }

  /** A fatal error cuts off the other calls, and a cut call counts at its worst case. One that was refused is free. */
  async #othersHeard(): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    const grace = new Promise((resolve) => {
      timer = setTimeout(resolve, REFUSAL_GRACE_MS);
    });
    await Promise.race([Promise.all(this.#silent), grace]);
    clearTimeout(timer);
  }

  #adapted(head: Head): AdaptedHead {
    const adapted = this.#heads.get(head) ?? adaptHead(head, this.#dialect);
    this.#heads.set(head, adapted);
    return adapted;
  }

  /** A server that ignores `stream` is asked only once: the transport hands the same body to `doGenerate`. */
  async #send(options: LanguageModelV3CallOptions, exchange: Exchange, listener: ReplyListener): Promise<Reply> {
    exchange.streamed = this.#streams;
    const started = exchange.streamed ? await this.#startStream(options, exchange) : undefined;
    if (!started) {
      const reply = readWhole(await this.#model.doGenerate(options), listener);
      this.#streams = false;
      return reply;
    }
    const reader = started.stream.getReader();
    const stopReading = (): void => void reader.cancel().catch(() => {});
    if (exchange.ended) stopReading();
    else exchange.signal.addEventListener('abort', stopReading);
    try {
      return await readStream(reader, listener);
    } catch (error) {
      throw error instanceof BrokenReply ? error : new BrokenReply('The reply broke off', { cause: error });
    }
  }

  async #startStream(
    options: LanguageModelV3CallOptions,
    exchange: Exchange,
  ): Promise<Awaited<ReturnType<LanguageModelV3['doStream']>> | undefined> {
    try {
      return await this.#model.doStream(options);
    } catch (error) {
      if (exchange.whole !== undefined || /^not implemented/i.test(messageOf(error))) return undefined;
      throw error;
    }
  }

  /** The prompt holds the schema too, and the contract checks the return, so the next try does without the format. */
  #withoutFormat(failure: CallFailure): CallFailure {
    this.#dialect = { ...this.#dialect, looseOutput: 'nothing' };
    this.#heads = new WeakMap();
    return { ...failure, kind: 'transient' };
  }

  #reached(): void {
    this.#everReached = true;
    this.#unreachableSince = undefined;
  }

  #failure(error: unknown, begun: boolean): CallFailure {
    const { facts, mask, origin = 'its server' } = this.#options;
    const { unreachable, ...failure } = diagnose(error, mask, this.#dialect.ifNotFound);
    if (!unreachable) {
      this.#reached();
      return { ...failure, message: `${facts.id}: ${failure.message}`, maybeBilled: failure.maybeBilled || begun };
    }
    this.#unreachableSince ??= Date.now();
    const mayReturn = this.#everReached && Date.now() - this.#unreachableSince < RESTART_GRACE_MS;
    const message = `${facts.id}: cannot reach ${origin}: ${failure.message}`;
    return { ...failure, kind: mayReturn ? 'transient' : 'fatal', message };
  }
}

/** Some chat-completions services take no JSON schema as an output format. */
function refusesFormat({ kind, message }: CallFailure, head: AdaptedHead): boolean {
  const inPromptToo = head.responseFormat !== undefined && head.output === undefined;
  return kind === 'rejected' && inPromptToo && /response.format|json.schema/i.test(message);
}

function answerOf(reply: Reply, head: AdaptedHead, request: ModelRequest, facts: PricedFacts): Answer {
  const parts = reply.parts.filter(isWorthKeeping).map((part) => restorePart(part, head));
  const usage = usageOf(reply, request, facts);
  return { ok: true, parts: withUniqueCallIds(parts, request.messages), stop: reply.stop, usage };
}

function isWorthKeeping(part: Part): boolean {
  return part.type === 'call' || part.text !== '' || part.provider !== undefined;
}

/** No request has zero input tokens, so a count of zero is no count. */
function usageOf({ usage, parts }: Reply, request: ModelRequest, facts: PricedFacts): Usage {
  const countedInput = usage?.inputTokens?.total || undefined;
  const countedOutput = usage?.outputTokens?.total || (countedInput && usage?.outputTokens?.total);
  const input = countedInput ?? estimateInput(request.head, request.messages);
  const output = countedOutput ?? estimateParts(parts);
  const { cacheRead, cacheWrite } = usage?.inputTokens ?? {};
  return {
    calls: 1,
    inputTokens: input,
    outputTokens: output,
    usd: facts.charge({ input, output, cacheRead, cacheWrite }),
    ...(cacheRead ? { cachedTokens: cacheRead } : {}),
    ...((countedInput === undefined || countedOutput === undefined) && { estimated: true }),
  };
}

function estimateInput(head: Head, messages: Message[]): number {
  return messages.reduce(
    (sum, message) =>
      sum + (message.role === 'assistant' ? estimateParts(message.parts) : estimateTokens(message.text)),
    estimateTokens(JSON.stringify(head)),
  );
}

function estimateParts(parts: Part[]): number {
  return parts.reduce(
    (sum, part) => sum + estimateTokens(part.type === 'call' ? part.name + part.input : part.text),
    0,
  );
}
