import type { CallFailure } from '../model.ts';

/** A model that refuses everything for this long is overloaded. A shorter spell is the scheduler finding its limit. */
const PATIENCE_MS = 1000;
/** A call that has another model to go to does not wait longer than this for its own. */
const MAX_WAIT_MS = 5000;
/** A server error says nothing of load, so a few in a row are enough to show that the model is down. */
const MAX_ERRORS = 5;
const COOLDOWN_MS = 30_000;

/** Tracks whether a model is taking calls, so that those with a fallback need not each find out that it is not. */
export class Availability {
  /** Set once no call can work: the model is gone, or its key or quota is. */
  fatal: CallFailure | undefined;
  #restingUntil = 0;
  #refusingSince: number | undefined;
  #errors = 0;
  #replying = 0;

  get isAvailable(): boolean {
    return !this.fatal && Date.now() >= this.#restingUntil;
  }

  /** Notes that a reply has begun, and returns the function to call when it ends. */
  trackReply(): (answered: boolean) => void {
    this.#replying++;
    return (answered) => {
      this.#replying--;
      if (!answered) return;
      this.#refusingSince = undefined;
      this.#errors = 0;
    };
  }

  /** Notes one failed try. Returns whether it has made an available model unavailable. */
  recordFailure(failure: CallFailure): boolean {
    const wasAvailable = this.isAvailable;
    const { kind, retryAfterMs = 0 } = failure;
    if (kind === 'fatal') this.fatal = failure;
    if (kind === 'busy' || kind === 'transient') {
      const now = Date.now();
      if (this.#replying === 0) this.#refusingSince ??= now;
      if (kind === 'transient') this.#errors++;
      const refusesAll = this.#errors >= MAX_ERRORS || now - (this.#refusingSince ?? now) >= PATIENCE_MS;
      if (refusesAll || retryAfterMs > MAX_WAIT_MS) this.#restingUntil = now + Math.max(retryAfterMs, COOLDOWN_MS);
    }
    return wasAvailable && !this.isAvailable;
  }
}
