import type { CallFailure } from '../model.ts';

const FIRST_WAIT_MS = 500;
const MAX_WAIT_MS = 8000;
export const MAX_RETRY_AFTER_MS = 300_000;
/** Refused calls keep trying for this long, which lets a per-minute rate limit reset. */
const BUSY_PATIENCE_MS = 60_000;
const MIN_REFUSALS = 4;
/** While the provider takes other calls, a refusal is probably chance, so this many are retried without backing off. */
const QUICK_RETRIES = 5;
const QUICK_WAIT_MS = 100;
const TRANSIENT_RETRIES = 4;
const STALL_RETRIES = 1;

/**
 * Decides how long to wait after each failure, and when to give up. Refusals and other failures are counted separately.
 */
export class Backoff {
  #refusals = 0;
  /** The refusals and waits since any call last got through. */
  #sinceProgress = { refusals: 0, ms: 0 };
  #quickRetries = 0;
  #faults = 0;
  #stalls = 0;

  get wasRefused(): boolean {
    return this.#refusals + this.#quickRetries > 0;
  }

  /**
   * Returns the milliseconds to wait before the next try, or the final failure if the call should give up.
   * `mayBeChance` says that the provider is taking other calls, and is not known to be full.
   */
  after(failure: CallFailure, { mayBeChance = false } = {}): number | CallFailure {
    const end = (why: string): CallFailure => ({ ...failure, message: `${failure.message} (${why})` });
    if (failure.kind !== 'busy' && failure.kind !== 'transient') return failure;

    const asked = failure.retryAfterMs ?? 0;
    if (asked > MAX_RETRY_AFTER_MS) return end(`the provider asks for a wait of ${formatSeconds(asked)}`);
    if (failure.kind === 'transient') {
      const stalledOut = failure.stalled && ++this.#stalls > STALL_RETRIES;
      if (++this.#faults > TRANSIENT_RETRIES || stalledOut) return end(`tried ${this.#faults} times`);
      return addJitter(computeWait(this.#faults), asked);
    }
    if (++this.#sinceProgress.refusals >= MIN_REFUSALS && this.#sinceProgress.ms >= BUSY_PATIENCE_MS) {
      return end(`still refused after ${formatSeconds(this.#sinceProgress.ms)}`);
    }
    const isQuick = mayBeChance && ++this.#quickRetries <= QUICK_RETRIES;
    const waitMs = addJitter(isQuick ? QUICK_WAIT_MS : computeWait(++this.#refusals), asked);
    this.#sinceProgress.ms += waitMs;
    return waitMs;
  }

  /** Restarts the time limit on refusals. While other calls are being answered, this one may still get through. */
  renewPatience(): void {
    this.#sinceProgress = { refusals: 0, ms: 0 };
  }
}

function computeWait(failures: number): number {
  return Math.min(FIRST_WAIT_MS * 2 ** (failures - 1), MAX_WAIT_MS);
}

/** Jitter only lengthens a wait, so that no try comes earlier than the provider asked. */
function addJitter(ownMs: number, askedMs: number): number {
  return Math.ceil(Math.max(ownMs, askedMs) + Math.random() * ownMs * 0.5);
}

function formatSeconds(ms: number): string {
  return `${Math.round(ms / 1000)} s`;
}
