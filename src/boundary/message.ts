import type { Image } from './image.ts';
import { type Json, type JsonObject, parseLoosely } from './json.ts';

/** Data that a provider attached to a part, such as a signature or an item id. It must be sent back unchanged. */
type ProviderMetadata = { provider?: Record<string, JsonObject> };

export type TextPart = { type: 'text'; text: string } & ProviderMetadata;
export type ReasoningPart = { type: 'reasoning'; text: string } & ProviderMetadata;
/** `input` is the text that the model wrote, which need not be valid JSON. */
export type CallPart = { type: 'call'; id: string; name: string; input: string } & ProviderMetadata;
export type Part = TextPart | ReasoningPart | CallPart;

export interface AssistantMessage {
  role: 'assistant';
  parts: Part[];
  /** The id of the fallback model that wrote the message. It is absent if the agent's own model did. */
  model?: string;
}

export type Message =
  | { role: 'user'; text: string; images?: Image[] }
  | AssistantMessage
  | { role: 'tool'; callId: string; name: string; text: string; images?: Image[]; isError?: boolean };

/** A tool as a model sees it. */
export interface ToolDefinition {
  name: string;
  description: string;
  input: JsonObject;
}

/**
 * The part of a prompt that comes before the messages. Siblings of one type have the same head, so they share the
 * provider's prompt cache.
 */
export interface PromptHead {
  system: string;
  tools: ToolDefinition[];
  /** The schema for the provider's JSON output mode. It is never set together with tools. */
  output?: JsonObject;
  /**
   * Set when the job did not ask for the tools. A model that refuses tools gets this head instead, and a reply in plain
   * JSON counts as a return.
   */
  withoutTools?: PromptHead;
}

export function joinTextParts(parts: Part[]): string {
  return parts.map((part) => (part.type === 'text' ? part.text : '')).join('');
}

/** Input that is not valid JSON is given as the text that the model wrote. */
export function readCallInput({ input }: CallPart): Json {
  const parsed = parseLoosely(input);
  return 'value' in parsed ? parsed.value : input;
}

export function listImages(messages: Message[]): Image[] {
  return messages.flatMap((message) => (message.role !== 'assistant' && message.images) || []);
}

/** Replaces images with a note, for a model that cannot take them. */
export function withoutImages(messages: Message[]): Message[] {
  return messages.map((message) => {
    if (message.role === 'assistant' || !message.images) return message;
    const { images: _, ...rest } = message;
    return { ...rest, text: `${rest.text}\n[An image is left out here, because your model does not take it.]` };
  });
}
