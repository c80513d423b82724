import { boundTokens } from '../boundary/token-bound.ts';
import { onAbort } from './abort.ts';
import { editFields, type FieldEdit } from './errors/request-fields.ts';

/**
 * The transport finds a request's exchange by its signal, the only object that provider packages pass through to it.
 */
export const exchanges = new WeakMap<AbortSignal, Exchange>();

/** Few hosted models write faster than this. */
const TOKENS_PER_SECOND = 200;
const TOKENS_ON_THEIR_WAY = 100;

/** One request in flight. It ends when it is cancelled or stalls, even if the model object ignores its signal. */
export class Exchange {
  /** Whether a stream was asked for, and has not been found impossible. */
  streamed = false;
  /** The response body, if the server was asked for a stream and sent plain JSON. */
  whole: string | undefined;
  /** The request's body as it was sent, if it could be edited on its way. */
  body: string | undefined;
  /** How many times bytes have come since the last piece of the reply. */
  idleChunks = 0;
  readonly #edits: FieldEdit[];
  readonly signal: AbortSignal;
  readonly interrupted: Promise<'cancelled' | 'stalled'>;
  readonly #controller = new AbortController();
  readonly #stall: NodeJS.Timeout;
  readonly #unwatch: () => void;
  #hangUp: (() => void) | undefined;
  readonly #sentAt = Date.now();
  #written = '';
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

  /** Notes a piece of the model's reply. Only this holds off a stall: keep-alives and empty events do not. */
  onProgress(written: string): void {
    if (this.#ended) return;
    this.#written += written;
    this.idleChunks = 0;
    this.#stall.refresh();
  }

  /**
   * Estimates, on the safe side, the tokens that the model has written. Unless the provider itself ended the reply, more
   * may have been on their way, or spent on reasoning that is not shown, so the time that has passed counts too.
   */
  boundWrittenTokens({ endedByProvider = false } = {}): number | undefined {
    if (!this.streamed) return undefined;
    const arrived = boundTokens(this.#written);
    if (endedByProvider) return arrived;
    const byTime = (TOKENS_PER_SECOND * (Date.now() - this.#sentAt)) / 1000;
    return Math.ceil(Math.max(arrived, byTime)) + TOKENS_ON_THEIR_WAY;
  }

  /** Ends the exchange. If the reply is not complete, this also aborts the request. */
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
