import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { CappedText } from './capped-text.ts';

const MAX_OUTPUT = 30_000;
const SEPARATOR = '\u001e';
const STATUS_DIGITS = 3;

/** Collects a command's output up to a marker that holds its exit code. It emits `data`, and `end` once. */
export class CommandOutput extends EventEmitter {
  /** The exit code, or why there is none. It is undefined while the command runs. */
  status: number | string | undefined;
  readonly #marker = `${SEPARATOR}${randomUUID()}`;
  #text = new CappedText(MAX_OUTPUT);
  /** The end of what was read, if it may be the start of the marker. */
  #held = '';

  /** Returns the shell command that ends this output. `status` is a shell word, such as `$?`. */
  buildEndCommand(status: string): string {
    return `\\builtin printf ${this.#marker}%0${STATUS_DIGITS}d ${status}`;
  }

  read(chunk: string): void {
    const text = this.#held + chunk;
    const length = this.#marker.length + STATUS_DIGITS;
    const at = text.indexOf(this.#marker);
    if (at >= 0 && at + length <= text.length) {
      this.#text.add(text.slice(0, at));
      this.#held = '';
      this.end(Number(text.slice(at + this.#marker.length, at + length)));
      return;
    }
    const start = text.indexOf(SEPARATOR, text.length - length);
    this.#text.add(start < 0 ? text : text.slice(0, start));
    this.#held = start < 0 ? '' : text.slice(start);
    this.emit('data');
  }

  end(status: number | string): void {
    if (this.status !== undefined) return;
    this.status = status;
    this.#text.add(this.#held);
    this.emit('end');
  }

  /** Returns the text that has come since the last call. */
  take(): string {
    const text = this.#text.toString();
    this.#text = new CappedText(MAX_OUTPUT);
    return text;
  }
}
