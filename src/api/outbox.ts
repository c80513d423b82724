import { ROOT } from '../boundary/ids.ts';
import type { Image } from '../boundary/image.ts';
import type { Journal } from '../journal/journal.ts';
import { postToMailbox } from '../runtime/mailbox.ts';

export interface UserMessage {
  text: string;
  images?: Image[];
}

/** The messages of a conversation that are not in the journal yet. While its agent works, they go straight there. */
export class Outbox {
  readonly #messages: UserMessage[];
  #connection: { journal: Journal; mailbox: string } | undefined;

  constructor(messages: UserMessage[] = []) {
    this.#messages = messages;
  }

  list(): UserMessage[] {
    return [...this.#messages];
  }

  add(message: UserMessage, { queued }: { queued?: true } = {}): void {
    if (!this.#connection) return void this.#messages.push(message);
    const { journal, mailbox } = this.#connection;
    const images = message.images?.map((image) => journal.put(image));
    postToMailbox(journal, mailbox, { boundaryId: ROOT, text: message.text, images, queued });
  }

  /** Removes the oldest messages, which have become the agent's task. */
  drop(count: number): void {
    this.#messages.splice(0, count);
  }

  /** Posts every message to the mailbox, from now on. The oldest `queued` of them wait for the agent's next task. */
  connect(journal: Journal, mailbox: string, queued = 0): void {
    this.#connection = { journal, mailbox };
    for (const [i, message] of this.#messages.splice(0).entries())
      this.add(message, i < queued ? { queued: true } : {});
  }

  /** Resolves once everything that was posted is durable. */
  async disconnect(): Promise<void> {
    const journal = this.#connection?.journal;
    this.#connection = undefined;
    await journal?.flush();
  }
}
