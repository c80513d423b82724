import type { Ref } from '../boundary/json.ts';
import type { AssistantMessage, Head, Message } from '../boundary/message.ts';
import type { Entry, Transcript } from '../boundary/transcript.ts';
import { loadTranscript } from '../journal/transcripts.ts';
import type { AgentModel, AgentResources } from '../runtime/agent-resources.ts';
import { FRAMING_TOKENS } from '../runtime/budget/write-up.ts';
import type { StepContext } from '../runtime/runtime.ts';
import { compact, unsigned } from './compact.ts';
import { canReadOn } from './first-message.ts';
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
  /** The model that will read it. */
  model: AgentModel;
}

const FRAMING_PER_MESSAGE = 30;

/** A transcript and what is added to it, ready to send, and compacted if it is near the agent's own window. */
export async function promptOf(
  { runtime: { journal, runId } }: StepContext,
  kit: AgentResources,
  { transcript, add, squeeze, model }: PromptOptions,
): Promise<Prompt> {
  const loaded = await loadTranscript(journal, transcript);
  const head = loaded.headRef === kit.headRef ? kit.head : loaded.head;
  const entries = [...loaded.entries, ...add];
  const fallback = model.facts.id === kit.facts.id ? undefined : model.facts.id;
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
  const room = roomOf(model, head);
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
