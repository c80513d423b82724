import { BrieftreeError } from '../boundary/errors.ts';
import { ROOT } from '../boundary/ids.ts';
import { newRunId } from '../journal/run-id.ts';
import type { RunResult } from '../report/summary.ts';
import { ToolState } from '../runtime/tool-state.ts';
import { checkOptions } from './check-options.ts';
import type { ConversationOptions } from './options.ts';

/** An agent's work over several messages. It is stored as one run, whose id is its own. */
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

  /** Works until the agent has replied to what was sent. With nothing sent, it finishes an unfinished message. */
  async run({ signal }: { signal?: AbortSignal } = {}): Promise<RunResult<string>> {
    checkOptions({ signal });
    const { converse } = await import('./converse.ts');
    const thread = { id: this.id, unsent: this.#unsent, toolState: this.#toolState };
    return (await converse(thread, { ...this.#options, signal })) as RunResult<string>;
  }

  /** Ends its agents' shells, which otherwise last until the program ends. It can still be run again. */
  close(): Promise<void> {
    return this.#toolState.end(ROOT);
  }
}
