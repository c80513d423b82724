import type { RecordedEvent } from '../journal/events.ts';
import { digest } from '../journal/refs.ts';
import type { Row } from '../journal/rows.ts';
import type { AttemptId, StepContext } from './runtime.ts';

export function getStepKey({ id, attempt }: AttemptId, key: string): string {
  return digest(`${id} ${attempt} ${key}`);
}

/**
 * Guarantee 8: reads and writes one step's rows in the journal. They are found by boundary, attempt, key and inputs,
 * never by order.
 */
export class StepRecord {
  readonly key: string;
  readonly inputs: string;
  readonly #context: StepContext;
  #rows: Promise<Row[]> | undefined;

  constructor(context: StepContext, key: string, args: object) {
    this.#context = context;
    this.key = getStepKey(context.attemptId, key);
    this.inputs = digest(JSON.stringify(args));
  }

  /** Finds the row of this type that an earlier process wrote for the step. */
  async find(type: RecordedEvent['type']): Promise<Row | undefined> {
    this.#rows ??= this.#context.runtime.journal.findInThisRun(this.key);
    return (await this.#rows).find(({ event, step }) => event.type === type && step?.inputs === this.inputs);
  }

  write(event: RecordedEvent, result?: unknown): void {
    this.#context.runtime.journal.record(event, { key: this.key, step: { inputs: this.inputs, result } });
  }
}
