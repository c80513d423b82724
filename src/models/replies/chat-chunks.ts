import { convertOpenAICompatibleChatUsage, mapOpenAICompatibleFinishReason } from '@ai-sdk/openai-compatible/internal';
import { type LanguageModelV3StreamPart, TypeValidationError } from '@ai-sdk/provider';
import { type StreamingToolCallDelta, StreamingToolCallTracker } from '@ai-sdk/provider-utils';
import { asObject, isObject, type Json, type JsonObject } from '../../boundary/json.ts';
import { metadataExtractor } from '../chat-metadata.ts';
import { BrokenReply } from '../errors/error-report.ts';
import { parseJson } from './restore.ts';

interface ToolCallDelta extends StreamingToolCallDelta {
  signature?: string;
}

interface Output {
  enqueue(part: LanguageModelV3StreamPart): void;
}

/** Turns the chunks of one streamed chat completion into stream parts. It throws on an error or a malformed chunk. */
export class ChatChunkReader {
  readonly #output: Output;
  readonly #metadata = metadataExtractor.createStreamExtractor();
  #toolCalls: StreamingToolCallTracker<ToolCallDelta> | undefined;
  /** By index, what has come of each tool call whose name has not, or null once it has. */
  readonly #unnamed = new Map<number, ToolCallDelta | null>();
  #block: 'text' | 'reasoning' | undefined;
  #hasBegun = false;
  #hasRefusal = false;
  #finishReason: string | undefined;
  #usage: JsonObject | undefined;

  constructor(output: Output) {
    this.#output = output;
  }

  read(data: string): void {
    const chunk = parseJson(data);
    this.#metadata.processChunk(chunk);
    if (!isObject(chunk) || !Array.isArray(chunk.choices))
      throw new TypeValidationError({ value: chunk, cause: undefined });
    if (!this.#hasBegun) this.#output.enqueue({ type: 'response-metadata' });
    this.#hasBegun = true;
    if (isObject(chunk.usage)) this.#usage = checkUsage(chunk.usage);

    const choice = asObject(chunk.choices[0]);
    const delta = asObject(choice.delta);
    this.#finishReason = asString(choice.finish_reason) ?? this.#finishReason;
    this.#write('reasoning', delta.reasoning_content ?? delta.reasoning);
    this.#readContent('text', delta.content);
    this.#hasRefusal ||= Boolean(asString(delta.refusal));
    this.#write('text', delta.refusal);
    if (Array.isArray(delta.tool_calls)) for (const call of delta.tool_calls) this.#readToolCall(asObject(call));
  }

  finish(): void {
    const raw = this.#finishReason;
    if (raw === undefined) throw new BrokenReply('The reply ended without a finish reason');
    if ([...this.#unnamed.values()].some(Boolean)) throw new BrokenReply('The reply has a tool call with no name');
    this.#toolCalls?.flush();
    this.#output.enqueue({
      type: 'finish',
      finishReason: { unified: mapOpenAICompatibleFinishReason(raw, { hasRefusal: this.#hasRefusal }), raw },
      usage: convertOpenAICompatibleChatUsage(this.#usage),
      providerMetadata: this.#metadata.buildMetadata(),
    });
  }

  /** Mistral sends a list of parts, with its reasoning among them, where others send a string. */
  #readContent(type: 'text' | 'reasoning', content: Json | undefined): void {
    this.#write(type, content);
    for (const part of Array.isArray(content) ? content.map(asObject) : []) {
      if (part.type === 'text') this.#write(type, part.text);
      else if (part.type === 'thinking') this.#readContent('reasoning', part.thinking);
    }
  }

  #write(type: 'text' | 'reasoning', delta: Json | undefined): void {
    if (typeof delta !== 'string' || delta === '') return;
    if (this.#block !== type) this.#output.enqueue({ type: `${type}-start`, id: '' });
    this.#block = type;
    this.#output.enqueue({ type: `${type}-delta`, id: '', delta });
  }

  #readToolCall(call: JsonObject): void {
    const index = typeof call.index === 'number' ? call.index : undefined;
    const earlier = index === undefined ? null : this.#unnamed.get(index);
    const { name, arguments: input } = asObject(call.function);
    if (isObject(input)) throw new TypeValidationError({ value: call, cause: undefined });
    const delta = {
      index,
      id: earlier?.id ?? asString(call.id),
      function: { name: asString(name), arguments: (earlier?.function?.arguments ?? '') + (asString(input) ?? '') },
      signature: earlier?.signature ?? asString(asObject(asObject(call.extra_content).google).thought_signature),
    };
    const waitsForName = earlier !== null && delta.function.name === undefined;
    if (index !== undefined) this.#unnamed.set(index, waitsForName ? delta : null);
    if (waitsForName) return;
    if (this.#block === 'reasoning') this.#block = undefined;
    this.#toolCalls ??= new StreamingToolCallTracker<ToolCallDelta>(this.#output, {
      extractMetadata: ({ signature }) => (signature ? { compatible: { thoughtSignature: signature } } : undefined),
      buildToolCallProviderMetadata: (metadata) => metadata,
    });
    this.#toolCalls.processDelta(delta);
  }
}

/** A count that is not a number would make the bill, and so the cap, meaningless. */
function checkUsage(usage: JsonObject): JsonObject {
  const counts = [
    usage.prompt_tokens,
    usage.completion_tokens,
    asObject(usage.prompt_tokens_details).cached_tokens,
    asObject(usage.completion_tokens_details).reasoning_tokens,
  ];
  if (counts.every((count) => typeof (count ?? 0) === 'number')) return usage;
  throw new TypeValidationError({ value: usage, cause: undefined });
}

function asString(value: Json | undefined): string | undefined {
  return typeof value === 'string' ? value : undefined;
}
