import { once } from 'node:events';
import { BackgroundCommand } from './background-command.ts';
import { CommandOutput } from './command-output.ts';
import { FIRST_CHANNEL, ProcessGroup, type Program, quoteForShell } from './process-group.ts';

export const BASH = { command: 'bash', args: ['--noprofile', '--norc'] };

export const MAX_BACKGROUND_COMMANDS = 5;

/**
 * The shell's descriptors for each command that may run in the background: `channel` is a socket to this process, and
 * `input` is the pipe to the command. They have high numbers, so that a command's own redirections leave them alone.
 */
const SLOTS = Array.from({ length: MAX_BACKGROUND_COMMANDS }, (_, i) => ({ channel: 90 + i, input: 80 + i }));
const CLOSE_OWN = ['97>&-', ...SLOTS.map(({ channel, input }) => `${channel}>&- ${input}>&-`)].join(' ');

/** After an unclosed `$(`, bash 5.2 corrupts its memory at the next quote that it parses. A syntax error resets it. */
const RESET_PARSER = '\\command eval \\) || :';
const SYNTAX_ERROR = 2;

export interface CommandResult {
  output: string;
  /** The exit code, or why there is none. */
  status: number | string;
}

export interface Deadline {
  seconds: number;
  signal: AbortSignal;
}

/** One bash process. It runs one command at a time, besides those that it has started in the background. */
export class Shell {
  readonly #group: ProcessGroup;
  /** The latest command of each slot. */
  readonly #background: BackgroundCommand[] = [];
  #output = new CommandOutput();
  #alive = true;

  constructor(program: Program) {
    this.#group = new ProcessGroup(program, { channels: SLOTS.length });
    const { stdin, stdout, stderr } = this.#group.child;
    for (const stream of [stdout, stderr]) stream.setEncoding('utf8').on('data', (text) => this.#output.read(text));
    for (const [i, channel] of this.#group.channels.entries()) {
      channel.setEncoding('utf8').on('data', (text: string) => this.#background[i]?.output.read(text));
    }
    const moves = SLOTS.map(({ channel }, i) => `${channel}>&${FIRST_CHANNEL + i} ${FIRST_CHANNEL + i}>&-`);
    stdin.write(`exec 97>&1 2>/dev/null ${moves.join(' ')}\n`);
    void this.#group.ended.then((status) => {
      this.#alive = false;
      this.#output.end(status);
      for (const { output } of this.#background) output.end('ended with its shell');
    });
  }

  get alive(): boolean {
    return this.#alive;
  }

  /**
   * Runs a command. A timeout or an abort kills the shell and everything that it started. The command runs under
   * `eval`, so an unclosed quote cannot swallow the marker and its redirections do not persist.
   */
  async run(command: string, { seconds, signal }: Deadline): Promise<CommandResult> {
    signal.throwIfAborted();
    let timedOut = false;
    const stop = (): void => void this.end();
    const timer = setTimeout(() => {
      timedOut = true;
      stop();
    }, seconds * 1000);
    signal.addEventListener('abort', stop);

    const output = this.#output;
    // What a process prints between two commands is shown with the second.
    output.once('end', () => {
      this.#output = new CommandOutput();
    });
    const script = `\\builtin eval ${quoteForShell(command)} </dev/null >&97 2>&97 ${CLOSE_OWN}`;
    this.#group.child.stdin.write(`${script}\n${output.buildEndCommand('$?')} >&97\n`);
    if (output.status === undefined) await once(output, 'end');
    if (output.status === SYNTAX_ERROR) this.#group.child.stdin.write(`${RESET_PARSER}\n`);
    clearTimeout(timer);
    signal.removeEventListener('abort', stop);
    signal.throwIfAborted();
    return { output: output.take(), status: timedOut ? `timed out after ${seconds} s` : (output.status ?? 'ended') };
  }

  /** Starts a command that has this shell's directory, variables and network, and whose input stays open. */
  start(command: string): BackgroundCommand {
    const index = SLOTS.findIndex((_, i) => !this.#background[i]?.isRunning);
    const [slot, channel] = [SLOTS[index], this.#group.channels[index]];
    if (!slot || !channel) throw new Error(`${SLOTS.length} commands are running in the background. Stop one first.`);
    const started = new BackgroundCommand(slot, { channel, shell: this.#group.child.stdin });
    this.#background[index] = started;
    started.launch(command, CLOSE_OWN);
    return started;
  }

  end(): Promise<void> {
    this.#alive = false;
    return this.#group.kill();
  }
}
