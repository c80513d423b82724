import { onAbort } from './abort.ts';
import { editFields, type FieldEdit } from './errors/request-fields.ts';

/** Provider packages pass nothing of ours to the transport but the signal, so that is how it finds a call's exchange. */
export const exchanges = new WeakMap<AbortSignal, Exchange>();

/** One request while it is in flight: it ends when cancelled or silent for too long, whatever the model object does. */
export class Exchange {
  /** Whether a stream was asked for. */
  streamed = false;
  /** The body, from a server that was asked for a stream and sent plain JSON. */
  whole: string | undefined;
  /** The request's body as it was sent, if it could be edited on its way. */
  body: string | undefined;
  readonly #edits: FieldEdit[];
  readonly signal: AbortSignal;
  readonly interrupted: Promise<'cancelled' | 'stalled'>;
  readonly #controller = new AbortController();
  readonly #stall: NodeJS.Timeout;
  readonly #unwatch: () => void;
  #hangUp: (() => void) | undefined;
  #ended = false;

  constructor(options: { signal: AbortSignal; stallMs: number; edits: FieldEdit[] }) {
    this.#edits = options.edits;
    let interrupt: (why: 'cancelled' | 'stalled') => void;
    this.interrupted = new Promise((resolve) => {
      interrupt = resolve;
    });
    this.#stall = setTimeout(() => interrupt('stalled'), options.stallMs);
    this.#unwatch = onAbort(options.signal, () => interrupt('cancelled'));
    this.signal = this.#controller.signal;
    exchanges.set(this.signal, this);
  }

  get ended(): boolean {
    return this.#ended;
  }

  /** Returns the body to send. It is parsed only for a model that has refused a field. */
  editBody(body: string): string {
    this.body = this.#edits.length > 0 ? JSON.stringify(editFields(JSON.parse(body), this.#edits)) : body;
    return this.body;
  }

  onSend(hangUp: () => void): void {
    if (this.#ended) hangUp();
    else this.#hangUp = hangUp;
  }

  onBytes(): void {
    if (!this.#ended) this.#stall.refresh();
  }

  /** Unless the reply is complete, this also stops the request. */
  end(complete: boolean): void {
    this.#ended = true;
    clearTimeout(this.#stall);
    this.#unwatch();
    exchanges.delete(this.signal);
    if (complete) return;
    this.#controller.abort();
    this.#hangUp?.();
  }
}
