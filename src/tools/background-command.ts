import { randomUUID } from 'node:crypto';
import type { Writable } from 'node:stream';
import { CommandOutput } from './command-output.ts';
import { quoteForShell } from './process-group.ts';

/** How long a command must be silent after some output, before it is taken to be waiting. */
const QUIET_MS = 500;

/** The shell's descriptors for a background command. */
interface Slot {
  channel: number;
  input: number;
}

interface Streams {
  /** This process's end of the slot's channel. */
  channel: Writable;
  /** The script that the shell reads. */
  shell: Writable;
}

/** A command that a shell runs in a process group of its own, while the agent does other things. */
export class BackgroundCommand {
  readonly output = new CommandOutput();
  readonly startedAt = Date.now();
  readonly #slot: Slot;
  readonly #streams: Streams;
  /** A signal carries this key, so that a late one never reaches the next command of the slot. */
  readonly #key = randomUUID();
  #hasInput = true;

  constructor(slot: Slot, streams: Streams) {
    this.#slot = slot;
    this.#streams = streams;
  }

  get isRunning(): boolean {
    return this.output.status === undefined;
  }

  /**
   * Starts the command beside a watcher, which passes signals from the channel to their process group. The watcher
   * kills the group if the channel closes, as it does when Node dies. `closeOwn` hides the shell's descriptors.
   */
  launch(command: string, closeOwn: string): void {
    const { channel, input } = this.#slot;
    const finish = (status: string): string => `${this.output.buildEndCommand(status)}; kill -s KILL 0`;
    const forward = `[ "$key" = ${this.#key} ] || continue; [ "$name" = INT ] || break; kill -s INT 0`;
    const watcher = `trap '' INT PIPE; while IFS=' ' read -r key name; do ${forward}; done; ${finish('137')}`;
    const work = `\\builtin eval ${quoteForShell(command)}; set -- $?; wait; exit $1`;
    // Node, for one, makes its output non-blocking. Done to the channel itself, that would end the watcher.
    const relay = `(trap '' INT; command -p cat)`;
    const group = `set +emx; trap : INT; (${watcher}) <&1 & (${work}) 2>&1 | ${relay}; ${finish('$PIPESTATUS')}`;
    this.#streams.shell.write(`exec ${input}> >(set -m; (${group}) <&0 >&${channel} ${closeOwn} &)\n`);
  }

  /** A process apart from the shell does the writing, because the pipe may be full or closed. */
  write(text: string): void {
    if (!this.#hasInput) throw new Error('Its input has been ended with C-d, so it cannot be sent more.');
    this.#streams.shell.write(`( \\builtin printf %s ${quoteForShell(text)} >&${this.#slot.input} & )\n`);
  }

  endInput(): void {
    this.#hasInput = false;
    this.#streams.shell.write(`exec ${this.#slot.input}>&-\n`);
  }

  signal(name: 'INT' | 'KILL'): void {
    this.#streams.channel.write(`${this.#key} ${name}\n`);
  }

  /** Waits until the command ends or the time is up. With `untilQuiet`, a pause after some output is enough. */
  wait({ seconds, untilQuiet, signal }: { seconds: number; untilQuiet: boolean; signal: AbortSignal }): Promise<void> {
    if (!this.isRunning || signal.aborted) return Promise.resolve();
    return new Promise((resolve) => {
      let pause: NodeJS.Timeout | undefined;
      const done = (): void => {
        for (const timer of [limit, pause]) clearTimeout(timer);
        this.output.off('end', done).off('data', restartPause);
        signal.removeEventListener('abort', done);
        resolve();
      };
      const restartPause = (): void => {
        clearTimeout(pause);
        if (untilQuiet) pause = setTimeout(done, QUIET_MS);
      };
      const limit = setTimeout(done, seconds * 1000);
      this.output.on('end', done).on('data', restartPause);
      signal.addEventListener('abort', done);
    });
  }
}
