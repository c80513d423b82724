import type { LanguageModelV3FilePart, LanguageModelV3Message, LanguageModelV3ToolResultPart } from '@ai-sdk/provider';
import type { Image } from '../../boundary/image.ts';
import { isObject, type JsonObject } from '../../boundary/json.ts';
import type { CallPart, Message, Part } from '../../boundary/message.ts';
import { parseJson } from '../replies/restore.ts';
import type { Dialect } from './dialects.ts';
import type { AdaptedHead } from './head.ts';

type AssistantContent = Extract<LanguageModelV3Message, { role: 'assistant' }>['content'];

/** Converts a transcript to the AI SDK's messages, leaving out whatever a provider is known to refuse. */
export function toPrompt(
  head: AdaptedHead,
  messages: Message[],
  { cacheMark, hasToolImages }: Pick<Dialect, 'cacheMark' | 'hasToolImages'> = {},
): LanguageModelV3Message[] {
  const prompt: LanguageModelV3Message[] = head.system ? [{ role: 'system', content: head.system }] : [];
  for (const message of hasToolImages ? messages : moveToolImages(messages)) {
    const last = prompt.at(-1);
    if (message.role === 'user') {
      const text = sanitizeText(message.text, '(empty)');
      prompt.push({ role: 'user', content: [{ type: 'text', text }, ...(message.images ?? []).map(toFilePart)] });
    } else if (message.role === 'assistant') {
      // Chat completions take `reasoning_details` as a field of the message, not of one of its parts.
      const details = message.parts.find((part) => part.provider?.openaiCompatible?.reasoning_details)?.provider;
      const content = toAssistantContent(message.parts, head);
      prompt.push({ role: 'assistant', content, ...(details && { providerOptions: details }) });
    } else if (last?.role === 'tool') {
      last.content.push(toToolResult(message));
    } else {
      prompt.push({ role: 'tool', content: [toToolResult(message)] });
    }
  }
  if (cacheMark) for (const message of findCacheBreakpoints(prompt, head)) message.providerOptions = cacheMark;
  return prompt;
}

/** Moves the images of a turn's tool results to user messages, which follow the last of those results. */
function moveToolImages(messages: Message[]): Message[] {
  const waiting: Message[] = [];
  return messages.flatMap((message, index) => {
    if (message.role !== 'tool') return [message];
    const { images, ...result } = message;
    if (images) waiting.push({ role: 'user', text: `From your ${result.name} call ${result.callId}:`, images });
    return messages[index + 1]?.role === 'tool' ? [result] : [result, ...waiting.splice(0)];
  });
}

function toFilePart(image: Image): LanguageModelV3FilePart {
  return { type: 'file', ...image };
}

/**
 * Finds the messages to mark for caching: the system prompt that siblings share, the end of the previous request, and
 * the end of this one. A cache write costs extra, so the transcript of an agent that should answer in one call is not
 * marked.
 */
function findCacheBreakpoints(prompt: LanguageModelV3Message[], head: AdaptedHead): LanguageModelV3Message[] {
  const lastReply = prompt.findLastIndex((message) => message.role === 'assistant');
  const grows = head.tools !== undefined || lastReply !== -1;
  return prompt.filter(
    ({ role }, index) => role === 'system' || (grows && (index === lastReply - 1 || index === prompt.length - 1)),
  );
}

function toAssistantContent(parts: Part[], head: AdaptedHead): AssistantContent {
  const content: AssistantContent = [];
  for (const part of parts) {
    // The chat-completions package gives a Gemini signature under its own name, and takes it only under Google's.
    const providerOptions = part.provider?.compatible ? { google: part.provider.compatible } : part.provider;
    if (part.type === 'call') {
      const input = toCallInput(part, head);
      content.push({ type: 'tool-call', toolCallId: part.id, toolName: part.name, input, providerOptions });
    } else if (part.type === 'reasoning' || part.text.trim()) {
      content.push({ type: part.type, text: part.text, providerOptions });
    }
  }
  if (!content.some((part) => part.type !== 'reasoning')) content.push({ type: 'text', text: '(no reply)' });
  return content;
}

function toCallInput({ name, input }: CallPart, head: AdaptedHead): JsonObject {
  if (head.wrapped.has(name)) return { json: input };
  const value = parseJson(input);
  return isObject(value) ? value : { unreadable: input };
}

function toToolResult(message: Extract<Message, { role: 'tool' }>): LanguageModelV3ToolResultPart {
  const text = sanitizeText(message.text, '(no output)');
  const images = message.images?.map((image) => ({ type: 'image-data', ...image }) as const);
  return {
    type: 'tool-result',
    toolCallId: message.callId,
    toolName: message.name,
    output: images
      ? { type: 'content', value: [{ type: 'text', text }, ...images] }
      : { type: message.isError ? 'error-text' : 'text', value: text },
  };
}

/** Providers refuse blank text, and the lone surrogates that truncation can leave. */
function sanitizeText(text: string, ifBlank: string): string {
  return text.trim() ? text.replace(/\p{Surrogate}/gu, '\uFFFD') : ifBlank;
}
