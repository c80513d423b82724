import { BrieftreeError } from '../boundary/errors.ts';
import { ROOT } from '../boundary/ids.ts';
import { newRunId } from '../journal/run-id.ts';
import type { RunResult } from '../report/summary.ts';
import { ToolState } from '../runtime/tool-state.ts';
import { checkOptions } from './check-options.ts';
import type { ConversationOptions } from './options.ts';

/** An agent's work over several messages. A conversation is stored as one run, which has the same id. */
export class Conversation {
  readonly id: string;
  readonly #options: ConversationOptions;
  readonly #unsent: string[] = [];
  readonly #toolState = new ToolState();

  constructor(options: ConversationOptions) {
    checkOptions(options ?? {}, ['agent']);
    this.#options = options;
    this.id = options.id ?? newRunId();
  }

  /** Adds a message for the next `run`. */
  send(message: string): void {
    if (typeof message !== 'string' || message.trim() === '') {
      throw new BrieftreeError('bad-usage', 'The message is empty. Say what the agent should do.');
    }
    this.#unsent.push(message);
  }

  /** Runs the agent until it has replied to the messages sent. If none was sent, it finishes an unfinished message. */
  async run({ signal }: { signal?: AbortSignal } = {}): Promise<RunResult<string>> {
    checkOptions({ signal });
    const { converse } = await import('./converse.ts');
    const thread = { id: this.id, unsent: this.#unsent, toolState: this.#toolState };
    return (await converse(thread, { ...this.#options, signal })) as RunResult<string>;
  }

  /**
   * Closes the agents' shells, which otherwise last until the program ends. The conversation can still be run again.
   */
  close(): Promise<void> {
    return this.#toolState.end(ROOT);
  }
}
