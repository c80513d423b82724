import { type Conversation, loadImage } from '../../api/conversation.ts';
import type { CommonOptions } from '../../api/options.ts';
import { BrieftreeError } from '../../boundary/errors.ts';
import type { RunResult } from '../../report/summary.ts';
import { formatUsage } from '../../report/text.ts';
import { chooseExitStatus, EXIT } from '../exit.ts';
import { type Controls, controlRun, exitSoon, formatRunEnding, printUnresolved, type RunFlags } from '../foreground.ts';
import { printToStderr } from '../output.ts';
import { Progress } from '../progress.ts';
import { Prompt } from './prompt.ts';
import { ReplyPrinter } from './reply-printer.ts';

const HELP = `Ctrl-C stops a turn, and Ctrl-D leaves. End a line with \\ to write another.
  /image FILE  attach an image to the next message
  /continue    finish a turn that was stopped
  /exit        leave`;

export interface ChatOptions extends RunFlags {
  open(listeners: Pick<CommonOptions, 'approve' | 'onEvent'>): Conversation;
  /** The images for the first message. */
  images: string[];
  model: { id: string; reason: string };
}

/** Talks with the user until their input ends, and returns the exit status. */
export async function chat(options: ChatOptions): Promise<number> {
  const session = new ChatSession(options);
  const prompt = new Prompt();
  // These signals stop a turn as Ctrl-C does, but they also mean that nobody is there for another.
  let isLeaving = false;
  const leave = (): void => {
    isLeaving = true;
  };
  if (process.stdin.isTTY)
    printToStderr(`Model: ${options.model.id} (${options.model.reason})\nType a message, or /help.`);
  try {
    while (!isLeaving) {
      const line = (await prompt.read())?.trim();
      if (line === undefined || /^\/(?:exit|quit)$/i.test(line)) break;
      process.on('SIGTERM', leave).on('SIGHUP', leave);
      await session.answer(line).catch(reportError);
      process.off('SIGTERM', leave).off('SIGHUP', leave);
    }
  } finally {
    prompt.close();
    await session.close();
  }
  return session.finish();
}

/** In a terminal, the user can mend the cause and go on. A script must not. */
function reportError(error: unknown): void {
  if (!(error instanceof BrieftreeError) || !process.stdin.isTTY) throw error;
  printToStderr(error.message);
}

class ChatSession {
  readonly #options: ChatOptions;
  readonly #conversation: Conversation;
  readonly #images: string[];
  /** The controls of the turn that is under way. */
  #controls: Omit<Controls, 'signal'> | undefined;
  #last: RunResult | undefined;

  constructor(options: ChatOptions) {
    this.#options = options;
    this.#images = [...options.images];
    this.#conversation = options.open({
      approve: (approval) => this.#controls?.approve(approval),
      onEvent: (event) => this.#controls?.onEvent(event),
    });
  }

  async answer(line: string): Promise<void> {
    const [, command, argument = ''] = /^\/([a-z]+)(?: +(.*))?$/i.exec(line) ?? [];
    if (command === 'continue') return this.#takeTurn();
    if (command === 'image' && argument) return this.#attach(argument.replace(/^(["'])(.*)\1$/, '$2'));
    // With more words, the line may be a message that starts with a path, such as "/tmp is full".
    if (command && !argument) return printToStderr(HELP);
    if (line === '') return;
    this.#conversation.send(line, { images: this.#images.splice(0) });
    await this.#takeTurn();
  }

  close(): Promise<void> {
    return this.#conversation.close();
  }

  finish(): number {
    const last = this.#last;
    if (!last && !process.stdin.isTTY)
      throw new BrieftreeError('bad-usage', 'There is no task. Write: brieftree ask "TASK"');
    if (!last) return EXIT.complete;
    printToStderr(`Conversation ${last.runId}: ${formatUsage(last.usage)}.\nGo on with: brieftree ask --continue`);
    exitSoon();
    return process.stdin.isTTY ? EXIT.complete : chooseExitStatus(last, this.#options.strict);
  }

  #attach(file: string): void {
    loadImage(file, 0);
    this.#images.push(file);
    printToStderr(`${file} goes with your next message.`);
  }

  async #takeTurn(): Promise<void> {
    const progress = await Progress.open({ isChat: true });
    const printer = new ReplyPrinter(progress);
    const result = await controlRun(this.#options, progress, ({ signal, approve, onEvent }) => {
      this.#controls = {
        approve,
        onEvent(event) {
          onEvent(event);
          printer.handleEvent(event);
        },
      };
      return this.#conversation.run({ signal }).finally(() => printer.end());
    });
    printUnresolved(
      result.output === null ? [] : result.unresolved.filter((entry) => !this.#last?.unresolved.includes(entry)),
    );
    if (result.output === null) printToStderr(describeStop(result));
    if (process.stdin.isTTY) printToStderr('');
    this.#last = result;
  }
}

function describeStop(result: RunResult): string {
  if (result.status === 'cancelled') return 'Stopped. Type another message, or /continue.';
  if (!process.stdin.isTTY) return formatRunEnding(result);
  if (result.status === 'waiting') return 'A call still needs approval. /continue asks again.';
  const isLimit = result.cause?.code === 'limit';
  const advice = isLimit ? 'Leave, and use `brieftree ask --continue` with a higher limit.' : '/continue tries again.';
  return `No reply: ${result.cause?.message.replace(/\.$/, '') ?? result.status}. ${advice}`;
}
