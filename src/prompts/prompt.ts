import type { Ref } from '../boundary/json.ts';
import type { AssistantMessage, Head, Message } from '../boundary/message.ts';
import type { Entry, Transcript } from '../boundary/transcript.ts';
import type { Journal } from '../journal/journal.ts';
import { loadTranscript } from '../journal/transcripts.ts';
import { compact, unsigned } from './compact.ts';
import { canReadOn } from './first-message.ts';
import type { Bounds } from './messages.ts';
import { bytesOf, messagesOf, roomOf, sizeOfHead, tokensOf } from './messages.ts';

export interface Prompt {
  head: Head;
  messages: Message[];
  /** What the reply is added to. It starts a new transcript if this one had to be compacted. */
  link: Transcript;
  /** A bound on the input tokens. */
  mostTokens: number;
}

interface PromptOptions {
  transcript: Ref<Transcript>;
  add: Entry[];
  squeeze: number;
  runId: string;
  /** The head that siblings share, which need not be loaded again. */
  shared: { head: Head; headRef: Ref<Head> };
  bounds: Bounds;
  /** The id of the model that will read it, if that is a fallback model. */
  fallback: string | undefined;
}

/** A token is at least a byte, so bytes bound tokens. This much more is for what a provider adds to a request. */
export const FRAMING_TOKENS = 1000;
const FRAMING_PER_MESSAGE = 30;

/** A transcript and what is added to it, ready to send, and compacted if it is near the agent's own window. */
export async function promptOf(journal: Journal, options: PromptOptions): Promise<Prompt> {
  const { transcript, add, squeeze, runId, shared, bounds, fallback } = options;
  const loaded = await loadTranscript(journal, transcript);
  const head = loaded.headRef === shared.headRef ? shared.head : loaded.head;
  const entries = [...loaded.entries, ...add];
  const isForeign = (entry: Entry): entry is AssistantMessage => entry.role === 'assistant' && entry.model !== fallback;
  // What one model signed means nothing to another, and may be refused by it.
  const readable = entries.map((entry) => (isForeign(entry) ? { ...entry, parts: unsigned(entry.parts) } : entry));
  const messages = await messagesOf(journal, readable, runId);
  const bound = (known: number, rest: Message[]): number => known + bytesOf(rest) + rest.length * FRAMING_PER_MESSAGE;
  const unknownHead = FRAMING_TOKENS + sizeOfHead(head).bytes;

  // Another model's count is no bound, since this one may cut the same text into more tokens.
  const counted = entries.some(isForeign) ? undefined : loaded.counted;
  const uncounted = messages.slice(counted?.entries ?? 0);
  const guess = tokensOf(messages);
  // The provider's count corrects a guess that is too low, within reason.
  const corrected = counted ? counted.tokens - sizeOfHead(head).tokens + tokensOf(uncounted) : guess;
  const size = Math.min(Math.max(guess, corrected), guess * 2);
  const room = roomOf(bounds, head);
  if (size <= room && squeeze === 1) {
    const link = { before: transcript, entries: add };
    return { head, messages, link, mostTokens: bound(counted?.tokens ?? unknownHead, uncounted) };
  }

  const target = Math.min(room * (guess / size), guess) * squeeze;
  const fewer = await compact(journal, entries, { from: transcript, room: target, canReadOn: canReadOn(head) });
  const shorter = await messagesOf(journal, fewer, runId);
  return {
    head,
    messages: shorter,
    link: { head: loaded.headRef, entries: fewer },
    mostTokens: bound(unknownHead, shorter),
  };
}
