import type {
  LanguageModelV3FinishReason,
  LanguageModelV3GenerateResult,
  LanguageModelV3StreamPart,
  LanguageModelV3ToolCall,
  LanguageModelV3Usage,
  SharedV3ProviderMetadata,
  SharedV3Warning,
} from '@ai-sdk/provider';
import type { JsonObject } from '../../boundary/json.ts';
import type { CallPart, Message, Part, ReasoningPart, TextPart } from '../../boundary/message.ts';
import { BrokenReply } from '../errors/error-report.ts';
import type { Answer } from '../model.ts';

export interface Reply {
  parts: Part[];
  stop: Answer['stop'];
  usage?: LanguageModelV3Usage;
}

export interface ReplyListener {
  /**
   * Is called for each event from the model, with the text in it. `written` is undefined if the event is not output.
   * Until there has been output, the provider may still refuse the request.
   */
  onPart(written: string | undefined): void;
  onHeaders(headers: Record<string, string> | undefined): void;
  onText(delta: string): void;
  onReasoning(delta: string): void;
  /** Receives the warnings in which the provider's package says what it left out of the request. */
  onWarnings(warnings: SharedV3Warning[]): void;
}

/** Servers' own finish reasons, which the packages pass on as `other`. */
const FINISHED =
  /^(stop(ped|_sequence|_word)?|eos(_token)?|eot|end(_turn|_of_(turn|text|sequence))?|completed?|finish(ed)?|done|normal|tool_(use|calls?)|function_call)$/;
const CUT =
  /^((model_|max_)?length|max_(\w+_)?tokens|token_limit|model_context_window_exceeded|schema_enforcement_failed)$/;
const REFUSED = /^(content_filter(ed)?|safety|sensitive|refusal|recitation|prohibited_content)$/;

/** Gathers a streamed reply. Throws what the stream reports, or `BrokenReply` if it ends before the model has. */
export async function readStream(
  reader: ReadableStreamDefaultReader<LanguageModelV3StreamPart>,
  listener: ReplyListener,
): Promise<Reply> {
  const parts: Part[] = [];
  const blocks = new Map<string, TextPart | ReasoningPart>();
  let finish: Extract<LanguageModelV3StreamPart, { type: 'finish' }> | undefined;

  for (let next = await reader.read(); !next.done; next = await reader.read()) {
    const event = next.value;
    if (event.type === 'error') throw new BrokenReply('The reply broke off', { cause: event.error });
    if (event.type === 'stream-start') listener.onWarnings(event.warnings ?? []);
    else listener.onPart(readWritten(event));
    switch (event.type) {
      case 'text-start':
      case 'text-delta':
      case 'text-end':
      case 'reasoning-start':
      case 'reasoning-delta':
      case 'reasoning-end': {
        const type = event.type.startsWith('text') ? 'text' : 'reasoning';
        let block = blocks.get(type + event.id);
        if (!block || event.type.endsWith('start')) {
          block = { type, text: '' } as TextPart | ReasoningPart;
          blocks.set(type + event.id, block);
          parts.push(block);
        }
        if ('delta' in event) block.text += event.delta;
        if (event.type === 'text-delta' && event.delta) listener.onText(event.delta);
        if (event.type === 'reasoning-delta' && event.delta) listener.onReasoning(event.delta);
        attachMetadata(block, event.providerMetadata);
        break;
      }
      case 'tool-call':
        if (!event.providerExecuted) parts.push(toCallPart(event));
        break;
      case 'finish':
        finish = event;
    }
  }

  // Some packages send a finish part of their own when the stream ends, with no reason from the provider in it.
  if (!finish || (finish.finishReason.unified === 'other' && !finish.finishReason.raw)) {
    throw new BrokenReply('The reply ended before the model had finished');
  }
  return {
    parts: withReasoningDetails(parts, finish.providerMetadata),
    stop: readStop(finish.finishReason),
    usage: finish.usage,
  };
}

function readWritten(event: LanguageModelV3StreamPart): string | undefined {
  if ('delta' in event) return event.delta || undefined;
  return event.type === 'response-metadata' || event.type === 'raw' ? undefined : '';
}

export function readWhole(result: LanguageModelV3GenerateResult, listener: ReplyListener): Reply {
  listener.onHeaders(result.response?.headers);
  listener.onWarnings(result.warnings ?? []);
  listener.onPart('');
  const parts: Part[] = [];
  for (const item of result.content) {
    if (item.type === 'tool-call' && !item.providerExecuted) parts.push(toCallPart(item));
    if (item.type !== 'text' && item.type !== 'reasoning') continue;
    parts.push(attachMetadata({ type: item.type, text: item.text }, item.providerMetadata));
    if (item.type === 'text') listener.onText(item.text);
    else if (item.text) listener.onReasoning(item.text);
  }
  return {
    parts: withReasoningDetails(parts, result.providerMetadata),
    stop: readStop(result.finishReason),
    usage: result.usage,
  };
}

function toCallPart(call: LanguageModelV3ToolCall): CallPart {
  const input = call.input.trim() || '{}';
  return attachMetadata({ type: 'call', id: call.toolCallId, name: call.toolName, input }, call.providerMetadata);
}

/**
 * Merges provider metadata, such as a signature, into a part; it may arrive with any of the part's events. The metadata
 * goes through JSON, so that it equals what the journal will give back.
 */
function attachMetadata<P extends Part>(part: P, metadata: SharedV3ProviderMetadata | undefined): P {
  if (!metadata) return part;
  const added: Record<string, JsonObject> = JSON.parse(JSON.stringify(metadata));
  for (const [name, fields] of Object.entries(added)) {
    part.provider = { ...part.provider, [name]: { ...part.provider?.[name], ...fields } };
  }
  return part;
}

/**
 * Only a finish reason that is known to mean "finished" counts as done. An unstreamed reply may give no reason at all.
 */
function readStop({ unified, raw }: LanguageModelV3FinishReason): Answer['stop'] {
  const reason = raw?.toLowerCase() ?? '';
  if (reason === 'pause_turn') return 'paused';
  if (unified === 'length' || CUT.test(reason)) return 'cut';
  if (unified === 'content-filter' || REFUSED.test(reason)) return 'refused';
  const finished = unified === 'other' ? reason === '' || FINISHED.test(reason) : unified !== 'error';
  if (finished && reason !== 'error') return 'done';
  throw new BrokenReply(`The model stopped with ${raw ?? 'an error'}`);
}

/** Keeps a chat-completions reply's `reasoning_details` with its parts, and so in the journal. */
function withReasoningDetails(parts: Part[], metadata: SharedV3ProviderMetadata | undefined): Part[] {
  const details = metadata?.openaiCompatible?.reasoning_details;
  if (!details) return parts;
  const written = parts.find((part) => part.type === 'reasoning');
  const reasoning = attachMetadata(written ?? { type: 'reasoning', text: '' }, {
    openaiCompatible: { reasoning_details: details },
  });
  return written ? parts : [reasoning, ...parts];
}

/** Gives a new id to each call whose own is missing or already in the transcript. */
export function withUniqueCallIds(parts: Part[], messages: Message[]): Part[] {
  const taken = new Set(['']);
  for (const message of messages) {
    if (message.role !== 'assistant') continue;
    for (const part of message.parts) if (part.type === 'call') taken.add(part.id);
  }
  return parts.map((part) => {
    if (part.type !== 'call') return part;
    let id = part.id ?? '';
    for (let n = taken.size; taken.has(id); n++) id = `call_${n}`;
    taken.add(id);
    return { ...part, id };
  });
}
