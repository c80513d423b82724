import type { RunEvent } from '../journal/events.ts';
import { applyEvent, createRunRecord, type RunRecord } from '../journal/record.ts';
import { NO_MODEL_NAMED } from '../models/local/facts.ts';
import { replaceControlCharacters, toSingleLine } from '../report/text.ts';
import { printToStderr } from './output.ts';
import { formatBoundaryState, formatRunTree } from './tree.ts';

interface Screen {
  (text: string): void;
  clear(): void;
  done(): void;
}

type DownloadEvent = Extract<RunEvent, { type: 'model.downloading' }>;

const FRAME_MS = 100;
const BAR_WIDTH = 30;

/** Tells on stderr how a run is going: a live tree in a terminal, and plain lines anywhere else. */
export class Progress {
  record: RunRecord = createRunRecord('');
  readonly #screen: Screen | undefined;
  #frame: NodeJS.Timeout | undefined;
  #download = '';
  #isModelUnsettled = false;
  /** Lines that wait while the user is being asked something. */
  #held: string[] | undefined;

  static async open(): Promise<Progress> {
    const isLive = process.stderr.isTTY && process.env.TERM !== 'dumb';
    return new Progress(isLive ? (await import('log-update')).createLogUpdate(process.stderr) : undefined);
  }

  private constructor(screen: Screen | undefined) {
    this.#screen = screen;
  }

  /** A default embedded model is named only when the run starts, since a failed download may yet change it. */
  announceModel({ id, reason }: { id: string; reason: string }): void {
    this.#isModelUnsettled = reason === NO_MODEL_NAMED;
    if (!this.#isModelUnsettled) this.#say(`Model: ${id} (${reason})`);
  }

  handleEvent(event: RunEvent): void {
    if (event.type === 'text.delta') return;
    applyEvent(this.record, event);
    if (event.type === 'warning') this.#say(`Warning: ${event.message}`);
    else if (event.type === 'model.downloading') this.#downloading(event);
    else if (event.type === 'run.started') this.#started(event);
    else if (!this.#screen) this.#sayPlainly(event);
    if (this.#screen) this.#frame ??= setTimeout(() => this.#draw(), FRAME_MS);
  }

  /** Leaves the terminal to `work`. */
  async pause<T>(work: () => Promise<T>): Promise<T> {
    const held: string[] = [];
    this.#screen?.clear();
    this.#screen?.done();
    this.#held = held;
    try {
      return await work();
    } finally {
      this.#held = undefined;
      for (const line of held) this.#say(line);
      this.#draw();
    }
  }

  close(): void {
    this.#draw();
    this.#screen?.done();
  }

  #sayPlainly(event: RunEvent): void {
    const boundary = 'boundaryId' in event ? this.record.boundaries.get(event.boundaryId) : undefined;
    const tell = (text: string): void => this.#say(`${boundary?.id}: ${toSingleLine(text)}`);
    if (!boundary) return;
    if (event.type === 'boundary.ended') tell(formatBoundaryState(boundary));
    else if (event.type === 'tool.started') tell(`calls ${event.tool}`);
    else if (event.type === 'call.retrying') tell(`${event.message}; trying again`);
    else if (event.type === 'return.checked') {
      const [fault] = event.checks.flatMap(({ faults }) => faults);
      if (fault) tell(`return refused: ${fault}`);
    }
  }

  #started({ runId, model }: Extract<RunEvent, { type: 'run.started' }>): void {
    this.#download = '';
    if (this.#isModelUnsettled) this.#say(`Model: ${model} (${NO_MODEL_NAMED})`);
    this.#isModelUnsettled = false;
    this.#say(`Run ${runId}`);
  }

  #downloading(event: DownloadEvent): void {
    const line = formatDownload(event, this.#screen !== undefined);
    if (!this.#screen && line !== this.#download) this.#say(line);
    this.#download = this.#screen && event.totalBytes > 0 && event.doneBytes >= event.totalBytes ? '' : line;
  }

  #say(line: string): void {
    if (this.#held) return void this.#held.push(line);
    this.#screen?.clear();
    printToStderr(line);
  }

  #draw(): void {
    clearTimeout(this.#frame);
    this.#frame = undefined;
    if (!this.#screen || this.#held) return;
    const { rows, columns } = process.stderr;
    const width = columns || 80;
    const lines = [this.#download, ...formatRunTree(this.record, Math.max(3, (rows || 24) - 3))].filter(Boolean);
    const fitted = lines.map((line) => (line.length < width ? line : `${line.slice(0, width - 2)}…`));
    if (fitted.length > 0) this.#screen(replaceControlCharacters(fitted.join('\n')));
  }
}

/** Without a bar, the line changes only ten times, so that a log stays short. */
function formatDownload({ model, doneBytes, totalBytes, stage }: DownloadEvent, withBar: boolean): string {
  if (stage === 'waiting') return `Waiting for another run that is fetching ${model}`;
  const work = `${stage ?? 'downloading'} ${model}`;
  if (totalBytes === 0) return `${Math.floor(doneBytes / 1e8) * 100} MB so far: ${work}`;
  const share = Math.min(1, doneBytes / totalBytes);
  const bar = '█'.repeat(Math.floor(share * BAR_WIDTH)).padEnd(BAR_WIDTH, '░');
  const done = withBar ? `${bar} ${Math.floor(share * 100)}%` : `${Math.floor(share * 10) * 10}%`;
  return `${done} of ${Math.round(totalBytes / 1e6)} MB: ${work}`;
}
