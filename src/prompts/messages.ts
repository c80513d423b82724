import type { Image } from '../boundary/image.ts';
import type { Ref } from '../boundary/json.ts';
import { listImages, type Message, type PromptHead } from '../boundary/message.ts';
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
/** What a large image usually costs, and the most that one is known to: gpt-4o-mini counts 48,169 tokens. */
const IMAGE_TOKENS = { usual: 1600, most: 50_000 };
/** This margin covers what a provider adds to a request, such as its own instructions for tools. */
export const FRAMING_TOKENS = 1000;

/** Converts stored entries to the messages that a model is sent. */
export async function loadMessages(blobs: Blobs, entries: Entry[], runId: string): Promise<Message[]> {
  const messages: Message[] = [];
  const loadImages = async (refs?: Ref<Image>[]): Promise<{ images?: Image[] }> =>
    refs ? { images: await blobs.all(refs) } : {};
  for (const entry of entries) {
    if (entry.role === 'assistant') messages.push(entry);
    else if (entry.role === 'user') {
      messages.push({ role: 'user', text: renderUserEntry(entry, runId), ...(await loadImages(entry.images)) });
    } else {
      const { callId, name, isError, output } = entry;
      const { text, images } = await blobs.get(output);
      messages.push({ role: 'tool', callId, name, isError, text, ...(await loadImages(images)) });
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
  const images = listImages(messages).length * IMAGE_TOKENS.usual;
  return messages.flatMap(listTexts).reduce((sum, text) => sum + estimateTokens(text) + TOKENS_PER_MESSAGE, images);
}

/** Returns the most that `estimateMessageTokens` could give, without reading the text. */
export function measureMessageLength(messages: Message[]): number {
  const images = listImages(messages).length * IMAGE_TOKENS.usual;
  return messages.flatMap(listTexts).reduce((sum, text) => sum + text.length + TOKENS_PER_MESSAGE, images);
}

/** No text has more tokens than bytes. An image counts as the most tokens that it can have. */
export function countMessageBytes(messages: Message[]): number {
  const images = listImages(messages).length * IMAGE_TOKENS.most;
  return messages.flatMap(listTexts).reduce((sum, text) => sum + Buffer.byteLength(text), images);
}

export function boundMessageTokens(messages: Message[]): number {
  const images = listImages(messages).length * IMAGE_TOKENS.most;
  return messages.flatMap(listTexts).reduce((sum, text) => sum + boundTokens(text), images);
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
