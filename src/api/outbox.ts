import { ROOT } from '../boundary/ids.ts';
import type { Journal } from '../journal/journal.ts';
import { postToMailbox } from '../runtime/mailbox.ts';

/** The messages of a conversation that are not in the journal yet. While its agent works, they go straight there. */
export class Outbox {
  readonly #texts: string[];
  #connection: { journal: Journal; mailbox: string } | undefined;

  constructor(texts: string[] = []) {
    this.#texts = texts;
  }

  list(): string[] {
    return [...this.#texts];
  }

  add(text: string, { queued }: { queued?: true } = {}): void {
    if (!this.#connection) return void this.#texts.push(text);
    postToMailbox(this.#connection.journal, this.#connection.mailbox, { boundaryId: ROOT, text, queued });
  }

  /** Removes the oldest messages, which have become the agent's task. */
  drop(count: number): void {
    this.#texts.splice(0, count);
  }

  /** Posts every message to the mailbox, from now on. The oldest `queued` of them wait for the agent's next task. */
  connect(journal: Journal, mailbox: string, queued = 0): void {
    this.#connection = { journal, mailbox };
    for (const [i, text] of this.#texts.splice(0).entries()) this.add(text, i < queued ? { queued: true } : {});
  }

  /** Resolves once everything that was posted is durable. */
  async disconnect(): Promise<void> {
    const journal = this.#connection?.journal;
    this.#connection = undefined;
    await journal?.flush();
  }
}
