import type { Ref } from '../boundary/json.ts';
import type { AssistantMessage, Message, PromptHead } from '../boundary/message.ts';
import type { Entry, Transcript } from '../boundary/transcript.ts';
import type { Journal } from '../journal/journal.ts';
import { loadTranscript } from '../journal/transcripts.ts';
import { compact, stripSignatures } from './compact.ts';
import { hasReadResultTool } from './first-message.ts';
import type { TokenBounds } from './messages.ts';
import {
  boundMessageTokens,
  countMessageBytes,
  estimateMessageTokens,
  loadMessages,
  measureHead,
  measureMessageLength,
  measureMessageRoom,
} from './messages.ts';

export interface Prompt {
  head: PromptHead;
  messages: Message[];
  /** The stored entries that the messages were rendered from. */
  entries: Entry[];
  /** The transcript link that the reply will be added to. After compaction, it starts a new transcript. */
  link: Transcript;
  size: PromptSize;
}

/** What the budget knows of a prompt's tokens before the call. */
export interface PromptSize {
  /** The provider's own count of the part that it has seen, or 0. */
  counted: number;
  /** An estimate of the rest, on the safe side. */
  bound: number;
  /** The bytes of the rest. A token is at least one byte, so no tokenizer gives more. */
  bytes: number;
}

interface PromptOptions {
  transcript: Ref<Transcript>;
  add: Entry[];
  /**
   * The share of its size that the prompt is cut down to. It is below 1 only after a provider has reported an overflow.
   */
  promptScale: number;
  runId: string;
  /** The head that siblings share, which need not be loaded again. */
  shared: { head: PromptHead; headRef: Ref<PromptHead> };
  bounds: TokenBounds;
  /** The id of the model that will read it, if that is a fallback model. */
  fallback: string | undefined;
}

const FRAMING_PER_MESSAGE = 30;
/** The provider's count may raise the estimate of a prompt's size, to this many times its size at most. */
const MAX_CORRECTION = 2;

/**
 * Builds the prompt from a transcript and its new entries, and compacts it if it would nearly fill the model's window.
 */
export async function buildPrompt(journal: Journal, options: PromptOptions): Promise<Prompt> {
  const { transcript, add, promptScale, runId, shared, bounds, fallback } = options;
  const loaded = await loadTranscript(journal, transcript);
  const head = loaded.headRef === shared.headRef ? shared.head : loaded.head;
  const entries = [...loaded.entries, ...add];
  const isForeign = (entry: Entry): entry is AssistantMessage => entry.role === 'assistant' && entry.model !== fallback;
  // What one model signed means nothing to another, and may be refused by it.
  const readable = entries.map((entry) =>
    isForeign(entry) ? { ...entry, parts: stripSignatures(entry.parts) } : entry,
  );
  const messages = await loadMessages(journal, readable, runId);

  // Another model's count is no bound, since this one may cut the same text into more tokens.
  const counted = entries.some(isForeign) ? undefined : loaded.counted;
  const uncounted = messages.slice(counted?.entries ?? 0);
  const room = measureMessageRoom(bounds, head);
  const keepWhole = (): Prompt => {
    const link = { before: transcript, entries: add };
    return { head, messages, entries, link, size: measurePrompt(head, uncounted, counted?.tokens) };
  };
  // Most prompts are far from the window, and their length alone shows it.
  if (promptScale === 1 && measureMessageLength(messages) * MAX_CORRECTION <= room) return keepWhole();

  const guess = estimateMessageTokens(messages);
  const corrected = counted ? counted.tokens - measureHead(head).tokens + estimateMessageTokens(uncounted) : guess;
  const size = Math.min(Math.max(guess, corrected), guess * MAX_CORRECTION);
  if (size <= room && promptScale === 1) return keepWhole();

  const target = Math.min(room * (guess / size), guess) * promptScale;
  const fewer = await compact(journal, entries, { from: transcript, room: target, canReadOn: hasReadResultTool(head) });
  const shorter = await loadMessages(journal, fewer, runId);
  return {
    head,
    messages: shorter,
    entries: fewer,
    link: { head: loaded.headRef, entries: fewer },
    size: measurePrompt(head, shorter),
  };
}

/** A provider's count includes the head, so the head is measured only when there is none. */
function measurePrompt(head: PromptHead, uncounted: Message[], counted = 0): PromptSize {
  const { bound, bytes } = counted > 0 ? { bound: 0, bytes: 0 } : measureHead(head);
  const framing = uncounted.length * FRAMING_PER_MESSAGE;
  return {
    counted,
    bound: bound + framing + boundMessageTokens(uncounted),
    bytes: bytes + framing + countMessageBytes(uncounted),
  };
}
