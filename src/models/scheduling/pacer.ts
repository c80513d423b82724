import { onAbort } from '../abort.ts';
import { Allowance, type Demand } from './allowance.ts';
import { MAX_RETRY_AFTER_MS } from './backoff.ts';
import { type RateLimit, type ResponseHeaders, readRateLimits } from './rate-limits.ts';

export interface PaceOptions {
  /** An estimate of the request's input. */
  tokens: number;
  signal: AbortSignal;
  /** Marks the call of an agent that has already started. It goes before the calls of agents that have not. */
  urgent?: boolean;
}

/** Gives the pacer the headers of one request's response, and the wait that a refusal asked for. */
export type ReportHeaders = (headers: ResponseHeaders, retryAfterMs?: number) => void;

interface Waiter {
  request: Demand;
  go(): void;
}

/** Holds requests back so that they stay within the rate limits that a provider reports in its response headers. */
export class Pacer {
  readonly #allowances = new Map<string, Allowance>();
  readonly #urgent = new Set<Waiter>();
  readonly #fresh = new Set<Waiter>();
  #onFirstWait: ((limit: RateLimit) => void) | undefined;
  #sent: Demand = { requests: 0, tokens: 0 };
  #pausedUntil = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(onFirstWait?: (limit: RateLimit) => void) {
    this.#onFirstWait = onFirstWait;
  }

  /** Waits until the request may be sent, or is cancelled. */
  wait({ tokens, signal, urgent }: PaceOptions): Promise<ReportHeaders> {
    const request = { requests: 1, tokens };
    if (this.#allowances.size === 0 || signal.aborted) return Promise.resolve(this.#take(request));
    return new Promise((resolve) => {
      const queue = urgent ? this.#urgent : this.#fresh;
      const leave = (report: ReportHeaders): void => {
        queue.delete(waiter);
        unwatch();
        resolve(report);
      };
      const waiter = { request, go: () => leave(this.#take(request)) };
      const unwatch = onAbort(signal, () => {
        leave(() => {});
        if (this.#urgent.size + this.#fresh.size === 0) clearTimeout(this.#timer);
      });
      queue.add(waiter);
      this.#serve();
    });
  }

  #serve(): void {
    clearTimeout(this.#timer);
    for (const queue of [this.#urgent, this.#fresh]) {
      for (const { request, go } of queue) {
        const waitMs = this.#computeWaitMs(request);
        if (waitMs > 0) {
          this.#timer = setTimeout(() => this.#serve(), waitMs);
          return;
        }
        go();
      }
    }
  }

  /** A limit that would take too long to refill is not waited for. The provider's refusal then says what is wrong. */
  #computeWaitMs(request: Demand): number {
    let longest = this.#pausedUntil - Date.now();
    for (const allowance of this.#allowances.values()) {
      const waitMs = allowance.computeWaitMs(request);
      if (waitMs === 0) continue;
      longest = Math.max(longest, waitMs);
      this.#onFirstWait?.(allowance.report);
      this.#onFirstWait = undefined;
    }
    return longest > MAX_RETRY_AFTER_MS ? 0 : longest;
  }

  #take(request: Demand): ReportHeaders {
    for (const allowance of this.#allowances.values()) allowance.take(request);
    const after = { requests: this.#sent.requests + 1, tokens: this.#sent.tokens + request.tokens };
    this.#sent = after;
    return (headers, retryAfterMs = 0) => {
      for (const report of readRateLimits(headers)) {
        const allowance = this.#allowances.get(report.name) ?? new Allowance(report, after, this.#sent);
        this.#allowances.set(report.name, allowance);
        allowance.update(report, after, this.#sent);
        // Some limits come back all at once and not steadily. Only a refusal shows that.
        if (retryAfterMs > 0 && allowance.computeWaitMs(request) > 0) this.#pausedUntil = Date.now() + retryAfterMs;
      }
      this.#serve();
    };
  }
}
