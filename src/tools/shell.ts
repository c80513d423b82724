import { randomUUID } from 'node:crypto';
import { CappedText } from './capped-text.ts';
import { ProcessGroup, type Program } from './process-group.ts';

const MAX_OUTPUT = 30_000;

export const BASH = { command: 'bash', args: ['--noprofile', '--norc'] };

export interface CommandResult {
  output: string;
  /** The exit code, or why there is none. */
  status: number | string;
}

/** One bash process, which runs one command at a time. */
export class Shell {
  readonly #group: ProcessGroup;
  /** This marker ends a command's output, and is followed by a three-digit exit code. */
  readonly #marker = `\u001e${randomUUID()}`;
  #output = new CappedText(MAX_OUTPUT);
  #buffered = '';
  #onStatus: (status: number | string) => void = () => {};
  #alive = true;

  constructor(program: Program) {
    this.#group = new ProcessGroup(program);
    const { stdin, stdout, stderr } = this.#group.child;
    stdout.setEncoding('utf8').on('data', (text: string) => this.#read(text));
    stderr.setEncoding('utf8').on('data', (text: string) => this.#output.add(text));
    stdin.write('exec 97>&1 2>/dev/null\n');
    void this.#group.ended.then((status) => {
      this.#alive = false;
      this.#output.add(this.#buffered);
      this.#onStatus(status);
    });
  }

  get alive(): boolean {
    return this.#alive;
  }

  /** Runs a command. A timeout or an abort kills the shell and everything that it started. */
  async run(command: string, { seconds, signal }: { seconds: number; signal: AbortSignal }): Promise<CommandResult> {
    signal.throwIfAborted();
    let timedOut = false;
    const stop = (): void => void this.end();
    const timer = setTimeout(() => {
      timedOut = true;
      stop();
    }, seconds * 1000);
    signal.addEventListener('abort', stop);

    const status = await new Promise<number | string>((resolve) => {
      this.#onStatus = resolve;
      this.#group.child.stdin.write(this.#buildScript(command));
    });
    clearTimeout(timer);
    signal.removeEventListener('abort', stop);
    signal.throwIfAborted();

    const output = this.#output.toString();
    this.#output = new CappedText(MAX_OUTPUT);
    return { output, status: timedOut ? `timed out after ${seconds} s` : status };
  }

  end(): Promise<void> {
    this.#alive = false;
    return this.#group.kill();
  }

  /**
   * The command runs under `eval`, so an unclosed quote cannot swallow the marker and its redirections do not persist.
   */
  #buildScript(command: string): string {
    const quoted = `'${command.replaceAll("'", "'\\''")}'`;
    return `\\builtin eval ${quoted} </dev/null >&97 2>&97 97>&-\n\\builtin printf '${this.#marker}%03d' "$?" >&97\n`;
  }

  #read(chunk: string): void {
    const text = this.#buffered + chunk;
    const length = this.#marker.length + 3;
    const at = text.indexOf(this.#marker);
    const complete = at >= 0 && at + length <= text.length;
    const end = complete ? at : Math.max(0, text.length - length);
    this.#output.add(text.slice(0, end));
    this.#buffered = text.slice(complete ? at + length : end);
    if (complete) this.#onStatus(Number(text.slice(at + this.#marker.length, at + length)));
  }
}
