import pLimit from 'p-limit';
import { ROOT } from '../boundary/ids.ts';
import type { RunEvent } from '../journal/events.ts';
import { applyEvent, createRunRecord, type RunRecord } from '../journal/record.ts';
import { NO_MODEL_NAMED } from '../models/local/facts.ts';
import { replaceControlCharacters, toSingleLine } from '../report/text.ts';
import { printToStderr } from './output.ts';
import { formatParsing } from './parse-progress.ts';
import { formatBoundaryState, formatRunTree } from './tree.ts';

interface Screen {
  (text: string): void;
  clear(): void;
  done(): void;
}

type DownloadEvent = Extract<RunEvent, { type: 'model.downloading' }>;

const FRAME_MS = 100;
const BAR_WIDTH = 30;

/** Shows a run's progress on stderr: as a live tree in a terminal, and as plain lines anywhere else. */
export class Progress {
  record: RunRecord = createRunRecord('');
  readonly #screen: Screen | undefined;
  #frameTimer: NodeJS.Timeout | undefined;
  #downloadLine = '';
  #hasEmbedded = false;
  /** The lines of the files that are being parsed, by name. */
  readonly #parsing = new Map<string, string>();
  #isModelUnsettled = false;
  /** Lines that are held back while the user answers a prompt. */
  #heldLines: string[] | undefined;

  readonly #oneAtATime = pLimit(1);
  readonly #isChat: boolean;

  /** A turn of a chat shows only its sub-agents, since the chat itself shows the run and the root. */
  static async open({ isChat = false } = {}): Promise<Progress> {
    const isLive = process.stderr.isTTY && process.env.TERM !== 'dumb';
    return new Progress(isLive ? (await import('log-update')).createLogUpdate(process.stderr) : undefined, isChat);
  }

  private constructor(screen: Screen | undefined, isChat: boolean) {
    this.#isChat = isChat;
    this.#screen = screen;
  }

  /**
   * Prints the model's name. The default embedded model is announced only once the run starts, because a failed
   * download may change the choice.
   */
  announceModel({ id, reason }: { id: string; reason: string }): void {
    this.#isModelUnsettled = reason === NO_MODEL_NAMED;
    if (!this.#isModelUnsettled) this.log(`Model: ${id} (${reason})`);
  }

  handleEvent(event: RunEvent): void {
    if (event.type === 'text.delta' || event.type === 'reasoning.delta') return;
    applyEvent(this.record, event);
    this.#trackParsing(event);
    if (event.type === 'embedding.started') this.#announceEmbedding(event.model);
    if (event.type === 'warning') this.log(`Warning: ${event.message}`);
    else if (event.type === 'model.downloading') this.#handleDownload(event);
    else if (event.type === 'run.started') this.#handleRunStarted(event);
    else if (!this.#screen) this.#logEvent(event);
    if (this.#screen) this.#frameTimer ??= setTimeout(() => this.#draw(), FRAME_MS);
  }

  /** Stops drawing while `work` has the terminal to itself, then prints the lines that were held back. */
  pause<T>(work: () => Promise<T>): Promise<T> {
    return this.#oneAtATime(() => this.#holdLines(work));
  }

  async close(): Promise<void> {
    await this.#oneAtATime(() => this.#draw());
    this.#screen?.done();
  }

  async #holdLines<T>(work: () => Promise<T>): Promise<T> {
    const held: string[] = [];
    this.#screen?.clear();
    this.#screen?.done();
    this.#heldLines = held;
    try {
      return await work();
    } finally {
      this.#heldLines = undefined;
      for (const line of held) this.log(line);
      this.#draw();
    }
  }

  #trackParsing(event: RunEvent): void {
    if (event.type === 'source.parsing' && !this.#screen) this.log(formatParsing(event));
    else if (event.type === 'source.parsing') this.#parsing.set(event.name, formatParsing(event));
    else if (event.type === 'source.read') this.#parsing.delete(event.name);
    // No event ends a file that cannot be read, or that the client of a cluster reads.
    else if (event.type === 'run.started' || event.type === 'run.ended') this.#parsing.clear();
  }

  /** On a CPU, a long document can take minutes, during which no worker seems to move. */
  #announceEmbedding(model: string): void {
    if (!this.#hasEmbedded) this.log(`Embedding passages with ${model}. They are cached for later runs.`);
    this.#hasEmbedded = true;
  }

  #logEvent(event: RunEvent): void {
    const boundary = 'boundaryId' in event ? this.record.boundaries.get(event.boundaryId) : undefined;
    const logForBoundary = (text: string): void => this.log(`${boundary?.id}: ${toSingleLine(text)}`);
    if (!boundary || (this.#isChat && boundary.id === ROOT)) return;
    if (event.type === 'boundary.ended') logForBoundary(formatBoundaryState(boundary));
    else if (event.type === 'tool.started') logForBoundary(`calls ${event.tool}`);
    else if (event.type === 'call.retrying') logForBoundary(`${event.message}; trying again`);
    else if (event.type === 'return.checked') {
      const [fault] = event.checks.flatMap(({ faults }) => faults);
      if (fault) logForBoundary(`return refused: ${fault}`);
    }
  }

  #handleRunStarted({ runId, model }: Extract<RunEvent, { type: 'run.started' }>): void {
    this.#downloadLine = '';
    if (this.#isModelUnsettled) this.log(`Model: ${model} (${NO_MODEL_NAMED})`);
    this.#isModelUnsettled = false;
    if (!this.#isChat) this.log(`Run ${runId}`);
  }

  #handleDownload(event: DownloadEvent): void {
    const line = formatDownload(event, this.#screen !== undefined);
    if (!this.#screen && line !== this.#downloadLine) this.log(line);
    this.#downloadLine = this.#screen && event.totalBytes > 0 && event.doneBytes >= event.totalBytes ? '' : line;
  }

  log(line: string): void {
    if (this.#heldLines) return void this.#heldLines.push(line);
    this.#screen?.clear();
    printToStderr(line);
  }

  #draw(): void {
    clearTimeout(this.#frameTimer);
    this.#frameTimer = undefined;
    if (!this.#screen || this.#heldLines) return;
    const { rows, columns } = process.stderr;
    const width = columns || 80;
    const isAlone = this.#isChat && this.record.boundaries.size <= 1;
    const tree = isAlone
      ? [this.record.status === 'running' ? '…' : '']
      : formatRunTree(this.record, Math.max(3, (rows || 24) - 4));
    const lines = [this.#downloadLine, [...this.#parsing.values()].at(-1) ?? '', ...tree].filter(Boolean);
    const fitted = lines.map((line) => (line.length < width ? line : `${line.slice(0, width - 2)}…`));
    if (fitted.length > 0) this.#screen(replaceControlCharacters(fitted.join('\n')));
    else this.#screen.clear();
  }
}

/** Without a progress bar, the percentage moves in steps of ten, so that a log stays short. */
export function formatDownload(
  { model, doneBytes, totalBytes, stage }: Omit<DownloadEvent, 'type' | 'runId' | 'at'>,
  withBar: boolean,
): string {
  if (stage === 'waiting') return `Waiting for another run that is fetching ${model}`;
  const work = `${stage ?? 'downloading'} ${model}`;
  if (totalBytes === 0) return `${Math.floor(doneBytes / 1e8) * 100} MB so far: ${work}`;
  const share = Math.min(1, doneBytes / totalBytes);
  const bar = '█'.repeat(Math.floor(share * BAR_WIDTH)).padEnd(BAR_WIDTH, '░');
  const done = withBar ? `${bar} ${Math.floor(share * 100)}%` : `${Math.floor(share * 10) * 10}%`;
  return `${done} of ${Math.round(totalBytes / 1e6)} MB: ${work}`;
}
