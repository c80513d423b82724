import type { Message, PromptHead } from '../boundary/message.ts';
import { boundTokens } from '../boundary/token-bound.ts';
import { estimateTokens } from '../boundary/tokens.ts';
import type { Entry } from '../boundary/transcript.ts';
import type { Blobs } from '../journal/blobs.ts';
import { renderSection } from './sections.ts';

/** How much an agent's model can read and write in one call. */
export interface TokenBounds {
  contextTokens: number;
  maxOutputTokens: number;
  /** Room for reasoning, on top of `maxOutputTokens`. */
  reasoningTokens: number;
}

/** Token counts are guesses, so part of the window stays free. */
const USABLE_SHARE = 0.85;
const TOKENS_PER_MESSAGE = 8;
/** This margin covers what a provider adds to a request, such as its own instructions for tools. */
export const FRAMING_TOKENS = 1000;

/** Converts stored entries to the messages that a model is sent. */
export async function loadMessages(blobs: Blobs, entries: Entry[], runId: string): Promise<Message[]> {
  const messages: Message[] = [];
  for (const entry of entries) {
    if (entry.role === 'assistant') messages.push(entry);
    else if (entry.role === 'user') messages.push({ role: 'user', text: renderUserEntry(entry, runId) });
    else {
      const { callId, name, isError, output } = entry;
      messages.push({ role: 'tool', callId, name, isError, text: (await blobs.get(output)).text });
    }
  }
  return messages;
}

export function renderUserEntry(
  { brief, sections = [], text }: Extract<Entry, { role: 'user' }>,
  runId: string,
): string {
  const header = brief && `<brief>${JSON.stringify({ runId, ...brief }).replace(/<(?=\/?brief)/gi, '\\u003c')}</brief>`;
  return [header, ...sections.map(renderSection), text].filter(Boolean).join('\n\n');
}

export function listTexts(message: Message): string[] {
  if (message.role !== 'assistant') return [message.text];
  return message.parts.map((part) => (part.type === 'call' ? part.name + part.input : part.text));
}

export function estimateMessageTokens(messages: Message[]): number {
  return messages.flatMap(listTexts).reduce((sum, text) => sum + estimateTokens(text) + TOKENS_PER_MESSAGE, 0);
}

/** Returns the most that `estimateMessageTokens` could give, without reading the text. */
export function measureMessageLength(messages: Message[]): number {
  return messages.flatMap(listTexts).reduce((sum, text) => sum + text.length + TOKENS_PER_MESSAGE, 0);
}

export function countMessageBytes(messages: Message[]): number {
  return messages.flatMap(listTexts).reduce((sum, text) => sum + Buffer.byteLength(text), 0);
}

export function boundMessageTokens(messages: Message[]): number {
  return messages.flatMap(listTexts).reduce((sum, text) => sum + boundTokens(text), 0);
}

interface HeadSize {
  tokens: number;
  /** An estimate of the tokens on the safe side. */
  bound: number;
  bytes: number;
}

const headSizes = new WeakMap<PromptHead, HeadSize>();

export function measureHead(head: PromptHead): HeadSize {
  let size = headSizes.get(head);
  if (!size) {
    const text = JSON.stringify({ ...head, withoutTools: undefined });
    size = { tokens: estimateTokens(text), bound: boundTokens(text), bytes: Buffer.byteLength(text) };
    headSizes.set(head, size);
  }
  return size;
}

/** How many tokens of messages an agent's window holds, besides its head and its reply. */
export function measureMessageRoom(
  { contextTokens, maxOutputTokens, reasoningTokens }: TokenBounds,
  head: PromptHead,
): number {
  const forInput = Math.max(contextTokens - maxOutputTokens - reasoningTokens, contextTokens / 2);
  return Math.floor(forInput * USABLE_SHARE) - measureHead(head).tokens;
}
