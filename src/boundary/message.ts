import type { JsonObject } from './json.ts';

/** What a provider attached to a part (a signature, an item id). It must go back unchanged. */
type ProviderMetadata = { provider?: Record<string, JsonObject> };

export type TextPart = { type: 'text'; text: string } & ProviderMetadata;
export type ReasoningPart = { type: 'reasoning'; text: string } & ProviderMetadata;
/** `input` is the text that the model wrote, which need not be valid JSON. */
export type CallPart = { type: 'call'; id: string; name: string; input: string } & ProviderMetadata;
export type Part = TextPart | ReasoningPart | CallPart;

export interface AssistantMessage {
  role: 'assistant';
  parts: Part[];
  /** Set when a fallback model wrote it, and not the agent's own. */
  model?: string;
}

export type Message =
  | { role: 'user'; text: string }
  | AssistantMessage
  | { role: 'tool'; callId: string; name: string; text: string; isError?: boolean };

/** A tool as a model sees it. */
export interface ToolDefinition {
  name: string;
  description: string;
  input: JsonObject;
}

/** What precedes the messages. Siblings of one type have the same head, and so share the provider's prompt cache. */
export interface PromptHead {
  system: string;
  tools: ToolDefinition[];
  /** Set for an agent that returns through the provider's JSON-schema output. Never set together with tools. */
  output?: JsonObject;
}

export function joinTextParts(parts: Part[]): string {
  return parts.map((part) => (part.type === 'text' ? part.text : '')).join('');
}
