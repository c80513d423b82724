import type { CallFailure } from '../model.ts';

/**
 * A model that refuses every call for this long is overloaded. Shorter spells occur while the scheduler finds its
 * limit.
 */
const PATIENCE_MS = 1000;
/** A call that has a fallback waits no longer than this for its own model. */
const MAX_WAIT_MS = 5000;
/** A server error says nothing of load, so a few in a row are enough to show that the model is down. */
const MAX_ERRORS = 5;
const COOLDOWN_MS = 30_000;

/** Tracks whether a model is taking calls, so that calls with a fallback can skip a model that is down. */
export class Availability {
  /** This is set once no call can work, because the model is gone, the key is bad or the quota is spent. */
  fatal: CallFailure | undefined;
  #cooldownEnd = 0;
  #refusingSince: number | undefined;
  #errors = 0;
  #replying = 0;

  get isAvailable(): boolean {
    return !this.fatal && Date.now() >= this.#cooldownEnd;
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
      if (refusesAll || retryAfterMs > MAX_WAIT_MS) this.#cooldownEnd = now + Math.max(retryAfterMs, COOLDOWN_MS);
    }
    return wasAvailable && !this.isAvailable;
  }
}
