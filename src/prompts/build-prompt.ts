import type { Ref } from '../boundary/json.ts';
import type { AssistantMessage, Message, PromptHead } from '../boundary/message.ts';
import type { Entry, Transcript } from '../boundary/transcript.ts';
import type { Journal } from '../journal/journal.ts';
import { loadTranscript } from '../journal/transcripts.ts';
import { compact, stripSignatures } from './compact.ts';
import { hasReadResultTool } from './first-message.ts';
import type { TokenBounds } from './messages.ts';
import { countMessageBytes, estimateMessageTokens, loadMessages, measureHead, measureMessageRoom } from './messages.ts';

export interface Prompt {
  head: PromptHead;
  messages: Message[];
  /** What the reply is added to. It starts a new transcript if this one had to be compacted. */
  link: Transcript;
  /** A bound on the input tokens. */
  maxInputTokens: number;
}

interface PromptOptions {
  transcript: Ref<Transcript>;
  add: Entry[];
  squeeze: number;
  runId: string;
  /** The head that siblings share, which need not be loaded again. */
  shared: { head: PromptHead; headRef: Ref<PromptHead> };
  bounds: TokenBounds;
  /** The id of the model that will read it, if that is a fallback model. */
  fallback: string | undefined;
}

/** A token is at least a byte, so bytes bound tokens. This much more is for what a provider adds to a request. */
export const FRAMING_TOKENS = 1000;
const FRAMING_PER_MESSAGE = 30;

/** A transcript and what is added to it, ready to send, and compacted if it is near the agent's own window. */
export async function buildPrompt(journal: Journal, options: PromptOptions): Promise<Prompt> {
  const { transcript, add, squeeze, runId, shared, bounds, fallback } = options;
  const loaded = await loadTranscript(journal, transcript);
  const head = loaded.headRef === shared.headRef ? shared.head : loaded.head;
  const entries = [...loaded.entries, ...add];
  const isForeign = (entry: Entry): entry is AssistantMessage => entry.role === 'assistant' && entry.model !== fallback;
  // What one model signed means nothing to another, and may be refused by it.
  const readable = entries.map((entry) =>
    isForeign(entry) ? { ...entry, parts: stripSignatures(entry.parts) } : entry,
  );
  const messages = await loadMessages(journal, readable, runId);
  const bound = (known: number, rest: Message[]): number =>
    known + countMessageBytes(rest) + rest.length * FRAMING_PER_MESSAGE;
  const unknownHead = FRAMING_TOKENS + measureHead(head).bytes;

  // Another model's count is no bound, since this one may cut the same text into more tokens.
  const counted = entries.some(isForeign) ? undefined : loaded.counted;
  const uncounted = messages.slice(counted?.entries ?? 0);
  const guess = estimateMessageTokens(messages);
  // The provider's count corrects a guess that is too low, within reason.
  const corrected = counted ? counted.tokens - measureHead(head).tokens + estimateMessageTokens(uncounted) : guess;
  const size = Math.min(Math.max(guess, corrected), guess * 2);
  const room = measureMessageRoom(bounds, head);
  if (size <= room && squeeze === 1) {
    const link = { before: transcript, entries: add };
    return { head, messages, link, maxInputTokens: bound(counted?.tokens ?? unknownHead, uncounted) };
  }

  const target = Math.min(room * (guess / size), guess) * squeeze;
  const fewer = await compact(journal, entries, { from: transcript, room: target, canReadOn: hasReadResultTool(head) });
  const shorter = await loadMessages(journal, fewer, runId);
  return {
    head,
    messages: shorter,
    link: { head: loaded.headRef, entries: fewer },
    maxInputTokens: bound(unknownHead, shorter),
  };
}
