import type { LanguageModelV3, LanguageModelV3CallOptions, SharedV3Warning } from '@ai-sdk/provider';
import { getErrorMessage } from '../boundary/errors.ts';
import { type PromptHead, withoutImages } from '../boundary/message.ts';
import { cancelledFailure } from './abort.ts';
import {
  type Adjustment,
  findAdjustment,
  findImageAdjustment,
  LearntAdjustments,
  refusesOptionalTools,
  selectBound,
  selectEdits,
} from './errors/adjustments.ts';
import { BrokenReply } from './errors/error-report.ts';
import { diagnose } from './errors/failure.ts';
import { editFields } from './errors/request-fields.ts';
import { ServerHealth } from './errors/server-health.ts';
import { Exchange } from './exchange.ts';
import type { PricedFacts } from './facts.ts';
import type { Answer, CallFailure, ModelRequest } from './model.ts';
import { estimateInput, toAnswer } from './replies/answer.ts';
import { type Reply, type ReplyListener, readStream, readWhole } from './replies/reply.ts';
import { skipThinking } from './replies/think-tags.ts';
import { toCallOptions } from './requests/call-options.ts';
import { type Dialect, selectDialect } from './requests/dialects.ts';
import { type AdaptedHead, adaptHead } from './requests/head.ts';
import { readAddedBudget } from './requests/reasoning.ts';
import type { ResponseHeaders } from './scheduling/rate-limits.ts';

export interface SdkModelOptions {
  facts: PricedFacts;
  stallSeconds: number;
  mask: (text: string) => string;
  /** The server's origin, which error messages name. A model object has none. */
  origin?: string;
  /** Is called once for each setting that the model refuses, and when the bound on its replies is lowered. */
  onWarning?: (message: string) => void;
}

/** The state of one call, which may take several requests. */
interface Call {
  request: ModelRequest;
  /** The adjustments that this call's refusals asked for. They are kept for later calls only once they have worked. */
  tried: Adjustment[];
  begun: boolean;
}

/**
 * Each adjustment removes a field or lowers the bound, so they normally run out. This limit guards against a server for
 * which they do not.
 */
const MAX_ADJUSTMENTS = 16;

/** Makes calls through an AI SDK language model. */
export class SdkModel {
  readonly #model: LanguageModelV3;
  readonly #options: SdkModelOptions;
  readonly #dialect: Dialect;
  readonly #heads = new WeakMap<PromptHead, AdaptedHead>();
  readonly #headsWithoutFormat = new WeakMap<PromptHead, AdaptedHead>();
  readonly #learnt: LearntAdjustments;
  readonly #health: ServerHealth;
  #streams: boolean;

  constructor(model: LanguageModelV3, options: SdkModelOptions) {
    const { facts, origin, mask, onWarning } = options;
    this.#model = model;
    this.#options = options;
    this.#dialect = selectDialect(model);
    this.#streams = typeof model.doStream === 'function';
    this.#learnt = new LearntAdjustments((message) => onWarning?.(mask(`${facts.id} ${message}`)));
    this.#health = new ServerHealth(facts.id, origin);
  }

  /** A request that is refused over one of its fields is free, so it is adjusted and sent again at once. */
  async call(request: ModelRequest): Promise<Answer | CallFailure> {
    const call: Call = { request, tried: [], begun: false };
    while (!request.signal.aborted) {
      const result = await this.#attempt(call);
      if ('ok' in result) return result;
      call.tried.push(result);
    }
    return cancelledFailure(false);
  }

  /** Sends one request. Returns the call's result, or an adjustment with which to send the request again. */
  async #attempt(call: Call): Promise<Answer | CallFailure | Adjustment> {
    const { tried } = call;
    const { stallSeconds, facts, mask } = this.#options;
    const adjustments = this.#learnt.combine(tried, () => estimateInput(call.request.head, call.request.messages));
    const toolless = adjustments.some(({ type }) => type === 'no-tools') ? call.request.head.withoutTools : undefined;
    const isBlind = adjustments.some(({ type }) => type === 'no-images');
    const messages = isBlind ? withoutImages(call.request.messages) : call.request.messages;
    const request = { ...call.request, head: toolless ?? call.request.head, messages };
    const thinkingBudget = this.#readThinkingBudget(request);
    const bound = Math.max(selectBound(adjustments, request.maxOutputTokens + thinkingBudget), thinkingBudget + 1);
    const edits = selectEdits(adjustments, 'body');
    const exchange = new Exchange({ signal: request.signal, stallMs: stallSeconds * 1000, edits });
    exchange.streamed = this.#streams && !adjustments.some(({ type }) => type === 'no-stream');
    const markResponded = this.#health.onSend();
    const listener = this.#listen(call, exchange, markResponded);
    let complete = false;
    let options: LanguageModelV3CallOptions | undefined;

    try {
      const head = this.#adapt(request.head, !adjustments.some(({ type }) => type === 'no-format'));
      const usual = toCallOptions({ ...request, maxOutputTokens: bound - thinkingBudget }, head, this.#dialect);
      options = { ...editFields(usual, selectEdits(adjustments, 'options')), abortSignal: exchange.signal };
      const reply = await Promise.race([this.#send(options, exchange, listener), exchange.interrupted]);
      if (typeof reply === 'string') {
        const failure = reply === 'cancelled' ? cancelledFailure(true) : this.#describeStall(exchange);
        return { ...failure, writtenTokens: exchange.boundWrittenTokens() };
      }
      complete = true;
      return toAnswer(reply, head, request, facts);
    } catch (error) {
      markResponded();
      const diagnosis = diagnose(error, mask, this.#dialect.ifNotFound);
      const { failure, report, adjustable } = diagnosis;
      request.onHeaders?.(report.headers, report.retryAfterMs);
      const imageless = listener.hasOutput ? undefined : findImageAdjustment(diagnosis, request);
      if (imageless) return imageless;
      if (options && adjustable && !listener.hasOutput && tried.length < MAX_ADJUSTMENTS) {
        const adjustment = findAdjustment(report, {
          level: exchange.body === undefined ? 'options' : 'body',
          fields: exchange.body === undefined ? options : JSON.parse(exchange.body),
          bound,
          thinkingBudget,
          estimatedInput: estimateInput(request.head, request.messages),
          hasFormat: options.responseFormat !== undefined,
          adjustments,
          again: tried.some(({ type }) => type === 'bound'),
        });
        if (typeof adjustment === 'object') return adjustment;
        if (adjustment === 'unbounded') {
          const message = `${failure.message} (no call is made without a bound on its reply; choose another model)`;
          diagnosis.failure = { ...failure, kind: 'fatal', message };
        }
      }
      if (!listener.hasOutput && refusesOptionalTools(diagnosis, request)) return { type: 'no-tools' };
      const writtenTokens = exchange.boundWrittenTokens({ endedByProvider: failure.kind === 'busy' });
      const judged = await this.#health.judge(diagnosis, listener.hasBegun);
      return judged.maybeBilled ? { ...judged, writtenTokens } : judged;
    } finally {
      markResponded();
      exchange.end(complete);
    }
  }

  #describeStall({ idleChunks }: Exchange): CallFailure {
    const { facts, stallSeconds } = this.#options;
    // One such chunk may be only the event that opens a stream.
    const message =
      idleChunks > 1
        ? `${facts.id} sent only keep-alives for ${stallSeconds} s (raise limits.stallSeconds if it reasons for longer)`
        : `${facts.id} sent nothing for ${stallSeconds} s`;
    return { ok: false, kind: 'transient', message, stalled: true, maybeBilled: true };
  }

  #listen(
    call: Call,
    exchange: Exchange,
    markResponded: () => void,
  ): ReplyListener & { hasBegun: boolean; hasOutput: boolean } {
    const listener = {
      hasBegun: false,
      hasOutput: false,
      onPart: (written: string | undefined): void => {
        const isOutput = written !== undefined;
        if (isOutput) exchange.onProgress(written);
        if (listener.hasOutput || exchange.ended) return;
        listener.hasBegun = true;
        listener.hasOutput = isOutput;
        if (isOutput) this.#learnt.learn(call.tried);
        this.#health.onBegin();
        markResponded();
        if (!call.begun) call.request.onBegin?.();
        call.begun = true;
      },
      onHeaders: (headers: ResponseHeaders = {}): void => call.request.onHeaders?.(headers),
      onWarnings: (warnings: SharedV3Warning[]): void => {
        if (call.request.settings) this.#learnt.warnOfDropped(warnings);
      },
      onText: skipThinking((delta) => {
        if (!exchange.ended) call.request.onText?.(delta);
      }),
      onReasoning: (delta: string): void => {
        if (!exchange.ended) call.request.onReasoning?.(delta);
      },
    };
    return listener;
  }

  /**
   * Anthropic's and Bedrock's packages add a thinking budget to the bound, and the provider's limit applies to the sum.
   */
  #readThinkingBudget({ settings }: ModelRequest): number {
    const namespace = ['anthropic', 'bedrock'].find((name) => this.#model.provider.includes(name));
    return namespace ? readAddedBudget(settings?.providerOptions?.[namespace] ?? {}) : 0;
  }

  #adapt(head: PromptHead, withFormat: boolean): AdaptedHead {
    const heads = withFormat ? this.#heads : this.#headsWithoutFormat;
    const adapted = heads.get(head) ?? adaptHead(head, this.#dialect, withFormat);
    heads.set(head, adapted);
    return adapted;
  }

  /**
   * If a server ignores `stream`, the request is not sent twice: the transport gives `doGenerate` the body that
   * arrived.
   */
  async #send(options: LanguageModelV3CallOptions, exchange: Exchange, listener: ReplyListener): Promise<Reply> {
    const started = exchange.streamed ? await this.#startStream(options, exchange) : undefined;
    if (!started) {
      const askedForStream = exchange.streamed;
      exchange.streamed = false;
      const reply = readWhole(await this.#model.doGenerate(options), listener);
      if (askedForStream) this.#streams = false;
      return reply;
    }
    listener.onHeaders(started.response?.headers);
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
      if (exchange.whole !== undefined || /^not implemented/i.test(getErrorMessage(error))) return undefined;
      throw error;
    }
  }
}
