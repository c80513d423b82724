import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';

/** This is half of what SEC EDGAR allows, which leaves room for a second process. */
const DEFAULT_REQUESTS_PER_SECOND = 5;
/** Requests are spaced a little wider than the rate asks, because the network can bring them closer together. */
const MARGIN = 1.05;
const MAX_SLOWDOWN = 8;
/** A host gets its usual pace again once it has refused nothing for this long. */
const RECOVERY_MS = 60_000;

/** Spaces out the requests to one host. */
class HostPacer {
  #lastSentAt = -Infinity;
  #pausedUntil = -Infinity;
  #slowdown = 1;

  /** Resolves when the next request may be sent. */
  async waitForTurn(requestsPerSecond = DEFAULT_REQUESTS_PER_SECOND, signal?: AbortSignal): Promise<void> {
    // The time is worked out again after each sleep, since another request may have been sent or refused meanwhile.
    for (;;) {
      const now = performance.now();
      if (now > this.#pausedUntil + RECOVERY_MS) this.#slowdown = 1;
      const gapMs = (1000 / requestsPerSecond) * MARGIN * this.#slowdown;
      const waitMs = Math.max(this.#lastSentAt + gapMs, this.#pausedUntil) - now;
      if (waitMs <= 0) break;
      await sleep(Math.ceil(waitMs), undefined, { signal });
    }
    this.#lastSentAt = performance.now();
  }

  /** Holds back every request for `pauseMs`, and halves the pace after that. Refusals during one pause count once. */
  slowDown(pauseMs: number): void {
    const now = performance.now();
    if (now >= this.#pausedUntil) this.#slowdown = Math.min(this.#slowdown * 2, MAX_SLOWDOWN);
    this.#pausedUntil = Math.max(this.#pausedUntil, now + pauseMs);
  }
}

const pacers = new LRUCache<string, HostPacer>({ max: 10_000, memoMethod: () => new HostPacer() });

/** All the runs in a process share a host's pacer, because the host sees them as one client. */
export function getPacer(url: URL): HostPacer {
  return pacers.memo(url.host);
}
