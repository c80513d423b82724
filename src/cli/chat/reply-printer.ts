import { PassThrough } from 'node:stream';
import { ROOT } from '../../boundary/ids.ts';
import { isObject, type Json } from '../../boundary/json.ts';
import type { EventWithContent } from '../../journal/event-content.ts';
import { replaceControlCharacters, truncateLine } from '../../report/text.ts';
import type { Progress } from '../progress.ts';

const MAX_LINE = 100;

/** Prints what the root says as it arrives, and a line for each tool that it calls. */
export class ReplyPrinter {
  readonly #progress: Progress;
  /** The text of the model call that is under way. It waits here while an approval has the terminal. */
  #stream: PassThrough | undefined;
  #lastText = '';

  constructor(progress: Progress) {
    this.#progress = progress;
  }

  handleEvent(event: EventWithContent): void {
    if (event.type === 'run.ended') this.end();
    if (!('boundaryId' in event) || event.boundaryId !== ROOT) return;
    if (event.type === 'text.delta') this.#write(event.text);
    else if (event.type === 'call.ended') {
      // A cluster and some models give no deltas.
      if (!this.#stream) this.#write(event.text);
      this.end();
      this.#lastText = event.text;
      for (const { tool, input } of event.calls)
        if (tool !== 'finish') this.#note(`• ${tool} ${summarizeInput(input)}`);
    } else if (event.type === 'call.failed') this.end();
    else if (event.type === 'call.retrying') this.#note(`${event.message}; trying again`);
    else if (event.type === 'tool.ended' && event.isError) this.#note(`✗ ${event.text}`);
    else if (event.type === 'boundary.ended' && typeof event.value === 'string') {
      if (event.value.trim() !== this.#lastText.trim()) this.#write(event.value);
      this.end();
    }
  }

  /** Ends the text that is being printed, and gives the terminal back. */
  end(): void {
    this.#stream?.end();
    this.#stream = undefined;
  }

  #write(text: string): void {
    if (this.#stream) return void this.#stream.write(text);
    if (text.trim() === '') return;
    const stream = new PassThrough({ objectMode: true });
    this.#stream = stream;
    stream.write(text.trimStart());
    void this.#progress.pause(async () => {
      let last = '';
      for await (last of stream) process.stdout.write(replaceControlCharacters(last));
      if (!last.endsWith('\n')) process.stdout.write('\n');
    });
  }

  /** The note takes its turn behind the text that came before it. */
  #note(line: string): void {
    void this.#progress.pause(async () => this.#progress.log(truncateLine(line, MAX_LINE)));
  }
}

function summarizeInput(input: Json): string {
  const values = isObject(input) ? Object.values(input) : [input];
  return values.map((value) => (typeof value === 'string' ? value : JSON.stringify(value))).join(' ');
}
