import type { CallFailure } from '../model.ts';

const FIRST_WAIT_MS = 500;
const MAX_WAIT_MS = 8000;
export const MAX_RETRY_AFTER_MS = 300_000;
/** Long enough for a limit that is counted by the minute to start again. */
const BUSY_PATIENCE_MS = 60_000;
const MIN_REFUSALS = 4;
const TRANSIENT_RETRIES = 4;
const STALL_RETRIES = 1;

/** How long to wait after each failure, and when to stop. Refusals and other failures are counted apart. */
export class Backoff {
  refusals = 0;
  /** The refusals and waits since any call last got through. */
  #inVain = { refusals: 0, ms: 0 };
  #faults = 0;
  #stalls = 0;

  /** The wait before the next try in milliseconds, or the failure to end with. */
  after(failure: CallFailure): number | CallFailure {
    const end = (why: string): CallFailure => ({ ...failure, message: `${failure.message} (${why})` });
    if (failure.kind !== 'busy' && failure.kind !== 'transient') return failure;

    const asked = failure.retryAfterMs ?? 0;
    if (asked > MAX_RETRY_AFTER_MS) return end(`the provider asks for a wait of ${formatSeconds(asked)}`);
    if (failure.kind === 'transient') {
      const stalledOut = failure.stalled && ++this.#stalls > STALL_RETRIES;
      if (++this.#faults > TRANSIENT_RETRIES || stalledOut) return end(`tried ${this.#faults} times`);
      return computeDelay(this.#faults, asked);
    }
    if (++this.#inVain.refusals >= MIN_REFUSALS && this.#inVain.ms >= BUSY_PATIENCE_MS) {
      return end(`still refused after ${formatSeconds(this.#inVain.ms)}`);
    }
    const waitMs = computeDelay(++this.refusals, asked);
    this.#inVain.ms += waitMs;
    return waitMs;
  }

  /** Other calls are being answered, so this one's turn may yet come. */
  renewPatience(): void {
    this.#inVain = { refusals: 0, ms: 0 };
  }
}

/** Jitter only lengthens a wait, so that no try comes earlier than the provider asked. */
function computeDelay(failures: number, askedMs: number): number {
  const own = Math.min(FIRST_WAIT_MS * 2 ** (failures - 1), MAX_WAIT_MS);
  return Math.ceil(Math.max(own, askedMs) + Math.random() * own * 0.5);
}

function formatSeconds(ms: number): string {
  return `${Math.round(ms / 1000)} s`;
}
