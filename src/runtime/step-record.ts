import type { EventOf, Recorded } from '../journal/events.ts';
import { digest } from '../journal/refs.ts';
import type { Row } from '../journal/rows.ts';
import type { Place, Site } from './runtime.ts';

export function slotKey({ id, attempt }: Place, key: string): string {
  return digest(`${id} ${attempt} ${key}`);
}

/** Guarantee 8: a step's place in the journal. It is found by boundary, attempt, key and inputs, never by order. */
export class Slot {
  readonly key: string;
  readonly inputs: string;
  readonly #site: Site;
  #rows: Promise<Row[]> | undefined;

  constructor(site: Site, key: string, args: object) {
    this.#site = site;
    this.key = slotKey(site.place, key);
    this.inputs = digest(JSON.stringify(args));
  }

  /** The event of this type that an earlier process recorded here, with the rest of the step's result. */
  async earlier<T extends Recorded['type'], R = undefined>(type: T): Promise<(EventOf<T> & { result: R }) | undefined> {
    this.#rows ??= this.#site.host.journal.earlier(this.key);
    const row = (await this.#rows).find(({ event, step }) => event.type === type && step?.inputs === this.inputs);
    return row && { ...(row.event as EventOf<T>), result: row.step?.result as R };
  }

  record(event: Recorded, result?: unknown): void {
    this.#site.host.journal.record(event, { key: this.key, step: { inputs: this.inputs, result } });
  }
}
