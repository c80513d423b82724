import { readFileSync } from 'node:fs';
import { BrieftreeError, getErrorMessage } from '../boundary/errors.ts';
import { ROOT } from '../boundary/ids.ts';
import { type Image, toImage } from '../boundary/image.ts';
import type { InferReturn, Returns } from '../job/job.ts';
import { newRunId } from '../journal/run-id.ts';
import type { RunResult } from '../report/summary.ts';
import { ToolState } from '../runtime/tool-state.ts';
import { checkOptions } from './check-options.ts';
import type { CommonOptions, ConversationOptions } from './options.ts';
import { Outbox } from './outbox.ts';
import { createRunStream, type RunStream } from './run-stream.ts';

type Output<Reply> = [Reply] extends [undefined] ? string : InferReturn<Reply>;

/** An agent's work over several messages. A conversation is stored as one run, which has the same id. */
export class Conversation<Reply extends Returns | undefined = undefined> {
  readonly id: string;
  readonly #options: ConversationOptions;
  readonly #outbox = new Outbox();
  readonly #toolState = new ToolState();

  constructor(options: ConversationOptions<Reply>) {
    checkOptions(options ?? {}, 'new Conversation');
    this.#options = options;
    this.id = options.id ?? newRunId();
  }

  /**
   * Adds a message for the next `run`. If the agent is at work, it reads the message at its next turn. An image is
   * given as the path or the bytes of a PNG, JPEG, GIF or WebP file.
   */
  send(message: string, options: { images?: readonly (string | Uint8Array)[] } = {}): void {
    if (typeof message !== 'string' || message.trim() === '') {
      throw new BrieftreeError('bad-usage', 'The message is empty. Say what the agent should do.');
    }
    if (typeof options === 'object') checkOptions(options, 'conversation.send');
    this.#outbox.add({ text: message, images: options.images?.length ? options.images.map(loadImage) : undefined });
  }

  /** Runs the agent until it has replied to the messages sent. If none was sent, it finishes an unfinished message. */
  async run(options: { signal?: AbortSignal } = {}): Promise<RunResult<Output<Reply>>> {
    checkOptions(options, 'conversation.run');
    return this.#converse({ signal: options.signal });
  }

  /** Runs the agent as `run` does, and gives the events of its whole tree as they happen. */
  stream(options: { signal?: AbortSignal } = {}): RunStream<RunResult<Output<Reply>>> {
    checkOptions(options, 'conversation.run');
    return createRunStream({ signal: options.signal, onEvent: this.#options.onEvent }, (watch) =>
      this.#converse(watch),
    );
  }

  /**
   * Closes the agents' shells, which otherwise last until the program ends. The conversation can still be run again.
   */
  close(): Promise<void> {
    return this.#toolState.end(ROOT);
  }

  async #converse(watch: Pick<CommonOptions, 'signal' | 'onEvent'>): Promise<RunResult<Output<Reply>>> {
    const { converse } = await import('./converse.ts');
    const thread = { id: this.id, outbox: this.#outbox, toolState: this.#toolState };
    const signal = AbortSignal.any([this.#options.signal, watch.signal].filter((one) => one !== undefined));
    return (await converse(thread, { ...this.#options, ...watch, signal })) as RunResult<Output<Reply>>;
  }
}

export function loadImage(given: string | Uint8Array, index: number): Image {
  const name = typeof given === 'string' ? given : `Image ${index + 1}`;
  let bytes: Uint8Array;
  try {
    bytes = given instanceof Uint8Array ? given : readFileSync(given);
  } catch (error) {
    throw new BrieftreeError('bad-usage', `${name} cannot be read: ${getErrorMessage(error)}`, { cause: error });
  }
  const image = toImage(bytes);
  if ('fault' in image) throw new BrieftreeError('bad-usage', `${name} ${image.fault}.`);
  return image;
}
