import { BrieftreeError } from '../boundary/errors.ts';
import { formatPath, type Path } from '../schema/close.ts';

/** Records what is wrong at `path` and how to fix it. The caller continues, so that it finds the other faults too. */
export type ReportFault = (path: Path, message: Message) => void;

/** A message that is costly to write is a function, called only if it is shown. */
type Message = string | (() => string);

export function formatFault(path: Path, message: Message): string {
  return [formatPath(path), typeof message === 'string' ? message : message()].filter(Boolean).join(': ');
}

export function prefixFaults(report: ReportFault, ...prefix: Path): ReportFault {
  return (path, message) => report([...prefix, ...path], message);
}

/** A reporter that throws at the first fault. */
export const throwFault: ReportFault = (path, message) => {
  throw new BrieftreeError('bad-job', formatFault(path, message));
};

/** Where a loaded job came from. */
export interface JobOrigin {
  file: string;
  /** The top-level values as they were loaded. A fault in a value that code has since replaced gets no line number. */
  values: Map<string, unknown>;
  /** Finds the line of the key at `path`, or else of its nearest ancestor. */
  findLine(path: Path): number;
}

/** The origin is kept under a symbol, so that it survives a spread copy of the job and stays out of its JSON. */
export const ORIGIN = Symbol('origin');

const MAX_SHOWN = 20;

/** Collects the faults of one job, so that its author can fix them all at once. */
export class FaultCollector {
  readonly #job: object;
  readonly #shown: { line: number; text: string }[] = [];
  #count = 0;

  constructor(job: object) {
    this.#job = job;
  }

  readonly report: ReportFault = (path, message) => {
    if (++this.#count > MAX_SHOWN) return;
    const place = this.#locate(path);
    const text = formatFault(path, message);
    this.#shown.push({ line: place?.line ?? 0, text: place ? `${place.file}:${place.line}: ${text}` : text });
  };

  throwIfAny(): void {
    if (this.#count === 0) return;
    const lines = this.#shown.toSorted((a, b) => a.line - b.line).map(({ text }) => text);
    if (this.#count > MAX_SHOWN) lines.push(`There are ${this.#count - MAX_SHOWN} more faults.`);
    throw new BrieftreeError('bad-job', lines.join('\n'));
  }

  #locate(path: Path): { file: string; line: number } | undefined {
    const origin: JobOrigin | undefined = Reflect.get(this.#job, ORIGIN);
    const key = String(path[0]);
    if (!origin || origin.values.get(key) !== Reflect.get(this.#job, key)) return undefined;
    return { file: origin.file, line: origin.findLine(path) };
  }
}
