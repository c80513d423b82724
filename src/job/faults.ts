import { BrieftreeError } from '../boundary/errors.ts';
import { formatPath, type Path } from '../schema/close.ts';

/** Notes what is wrong with the key at `path`, and how to mend it. The caller goes on, to find the other faults. */
export type ReportFault = (path: Path, message: Message) => void;

/** A message that is costly to write is a function, called only if it is shown. */
type Message = string | (() => string);

export function formatFault(path: Path, message: Message): string {
  return [formatPath(path), typeof message === 'string' ? message : message()].filter(Boolean).join(': ');
}

export function prefixFaults(report: ReportFault, ...prefix: Path): ReportFault {
  return (path, message) => report([...prefix, ...path], message);
}

/** The report that stops at the first fault. */
export const throwFault: ReportFault = (path, message) => {
  throw new BrieftreeError('bad-job', formatFault(path, message));
};

/** Where a loaded job came from. */
export interface JobOrigin {
  file: string;
  /** The top-level values as loaded. One that was replaced since has no line. */
  values: Map<string, unknown>;
  /** The line of the key at `path`, or else of the nearest one above it. */
  lineOf(path: Path): number;
}

/** A symbol, so that the origin follows a spread copy of the job and stays out of its JSON. */
export const ORIGIN = Symbol('origin');

const MAX_SHOWN = 20;

/** Gathers the faults of one job, so that its author can mend them in one go. */
export class FaultCollector {
  readonly #job: object;
  readonly #shown: { line: number; text: string }[] = [];
  #count = 0;

  constructor(job: object) {
    this.#job = job;
  }

  readonly report: ReportFault = (path, message) => {
    if (++this.#count > MAX_SHOWN) return;
    const place = this.#placeOf(path);
    const text = formatFault(path, message);
    this.#shown.push({ line: place?.line ?? 0, text: place ? `${place.file}:${place.line}: ${text}` : text });
  };

  throwIfAny(): void {
    if (this.#count === 0) return;
    const lines = this.#shown.toSorted((a, b) => a.line - b.line).map(({ text }) => text);
    if (this.#count > MAX_SHOWN) lines.push(`There are ${this.#count - MAX_SHOWN} more faults.`);
    throw new BrieftreeError('bad-job', lines.join('\n'));
  }

  #placeOf(path: Path): { file: string; line: number } | undefined {
    const origin: JobOrigin | undefined = Reflect.get(this.#job, ORIGIN);
    const key = String(path[0]);
    if (!origin || origin.values.get(key) !== Reflect.get(this.#job, key)) return undefined;
    return { file: origin.file, line: origin.lineOf(path) };
  }
}
