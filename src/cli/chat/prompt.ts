import { createInterface, type Interface } from 'node:readline';

/** Lines that come within this time of each other were pasted or piped together, and are one message. */
const PASTE_MS = 30;

/** Reads the user's messages. In a terminal it lets go of the keyboard between them, for approvals and Ctrl-C. */
export class Prompt {
  readonly #isTerminal = process.stdin.isTTY === true;
  readonly #lines: string[] = [];
  #history: string[] = [];
  #reader: Interface | undefined;
  #hasEnded = false;
  #onChange: () => void = () => {};

  /** Returns the next message, or undefined at the end of the input. A line that ends with `\` goes on in the next. */
  async read(): Promise<string | undefined> {
    if (!this.#hasEnded) this.#reader ??= this.#open();
    if (this.#isTerminal) this.#reader?.prompt();
    await new Promise<void>((resolve) => {
      let timer: NodeJS.Timeout | undefined;
      this.#onChange = (): void => {
        clearTimeout(timer);
        const last = this.#lines.at(-1);
        // A paste may end without a line break. Its last line is then still being edited.
        const finish = (): void =>
          void (this.#reader?.line && this.#isTerminal ? this.#reader.prompt(true) : resolve());
        if (this.#hasEnded) resolve();
        else if (last !== undefined && !last.endsWith('\\')) timer = setTimeout(finish, PASTE_MS);
      };
      this.#onChange();
    });
    this.#onChange = (): void => {};
    if (this.#isTerminal) this.close();
    const lines = this.#lines.splice(0);
    return lines.length > 0 ? lines.map((line) => line.replace(/\\$/, '')).join('\n') : undefined;
  }

  close(): void {
    const reader = this.#reader;
    this.#reader = undefined;
    reader?.close();
  }

  #open(): Interface {
    const output = this.#isTerminal ? process.stderr : undefined;
    const reader = createInterface({ input: process.stdin, output, prompt: '> ', history: this.#history });
    const end = (): void => {
      if (reader !== this.#reader) return;
      // What was typed and never sent is dropped, while the end of a pipe completes its last message.
      if (this.#isTerminal) this.#lines.length = 0;
      output?.write('\n');
      this.#hasEnded = true;
      this.#onChange();
    };
    reader.on('close', end);
    reader.on('history', (history) => {
      this.#history = history;
    });
    reader.on('line', (line) => {
      this.#lines.push(line);
      this.#onChange();
    });
    reader.on('SIGINT', () => {
      if (reader.line === '' && this.#lines.length === 0) return void reader.close();
      this.#lines.length = 0;
      reader.write(null, { ctrl: true, name: 'e' });
      reader.write(null, { ctrl: true, name: 'u' });
    });
    return reader;
  }
}
