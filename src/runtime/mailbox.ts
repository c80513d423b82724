import type { Ref } from '../boundary/json.ts';
import type { Entry, Transcript } from '../boundary/transcript.ts';
import type { Blobs } from '../journal/blobs.ts';
import type { EventOfType } from '../journal/events.ts';
import type { Journal } from '../journal/journal.ts';
import type { Row } from '../journal/rows.ts';
import { findLastReceipt, loadTranscript } from '../journal/transcripts.ts';
import { quoteParent } from '../prompts/notices.ts';

// A mailbox holds the messages that were sent to an agent during one task. Its name is the journal key of their rows.
// The agent's transcript says how many of them it has received, so each arrives exactly once, also after a resume.

export type SentMessage = Pick<EventOfType<'message.sent'>, 'boundaryId' | 'text' | 'images' | 'queued' | 'from'>;

/** Names the root's mailbox for the task that starts from `state`. */
export function getRootMailbox(state: Ref | undefined): string {
  return `mailbox root ${state ?? ''}`;
}

export function postToMailbox(journal: Journal, mailbox: string, message: SentMessage): void {
  journal.record({ type: 'message.sent', ...message }, { key: mailbox });
}

/** Picks from a mailbox's rows the messages that the transcript has not received, each with its number. */
export async function listUnreadMessages(
  blobs: Blobs,
  { mailbox, rows, transcript }: { mailbox: string; rows: Row[]; transcript: Ref<Transcript> | undefined },
): Promise<(SentMessage & { number: number })[]> {
  const messages = rows.flatMap(({ event }) => (event.type === 'message.sent' ? event : []));
  const entries = messages.length > 0 && transcript ? (await loadTranscript(blobs, transcript)).entries : [];
  const receipt = findLastReceipt(entries);
  return messages
    .map((message, i) => ({ ...message, number: i + 1 }))
    .slice(receipt?.mailbox === mailbox ? receipt.number : 0);
}

/** Returns the entries for an agent's next turn. A queued message waits for the next task, as do all behind it. */
export async function receiveMessages(
  journal: Journal,
  mailbox: string,
  transcript: Ref<Transcript>,
): Promise<Entry[]> {
  const unread = await listUnreadMessages(journal, { mailbox, rows: await journal.findLatest(mailbox), transcript });
  const firstQueued = unread.findIndex(({ queued }) => queued);
  return unread.slice(0, firstQueued === -1 ? undefined : firstQueued).map(({ text, images, from, number }) => ({
    role: 'user',
    text: from ? quoteParent(text) : text,
    images,
    receipt: { mailbox, number },
  }));
}
