import type { RateLimit } from './rate-limits.ts';

/** A count of requests and of their estimated input tokens. */
export interface Demand {
  requests: number;
  tokens: number;
}

const USUAL_WINDOW_MS = 60_000;
/** Each request keeps this share of what was learnt about the cost of earlier ones. */
const MEMORY = 0.95;
/** This share of a limit on tokens is left unused, because their counts are estimates. */
const TOKEN_MARGIN = 0.02;

/** Follows one rate limit between the provider's reports of it, as a bucket that refills at a steady rate. */
export class Allowance {
  #report: RateLimit;
  #reportedAt = Date.now();
  /** All that had been sent up to the request that brought the report. */
  #reportedAfter: Demand;
  #level: number;
  #levelAt = Date.now();
  /** The tokens that the provider has counted for recent requests, beside our estimates of them. */
  #recent = { counted: 0, estimated: 0, requests: 0 };

  constructor(report: RateLimit, after: Demand, sent: Demand) {
    this.#report = report;
    this.#reportedAfter = after;
    this.#level = report.remaining - this.#cost(subtract(sent, after));
  }

  get report(): RateLimit {
    return this.#report;
  }

  /** Takes a newer report. The requests between `after` and `sent` are not in it yet. */
  update(report: RateLimit, after: Demand, sent: Demand): void {
    const between = subtract(after, this.#reportedAfter);
    if (between.requests <= 0) return;
    const used = this.#refill(this.#report.remaining, this.#reportedAt) - report.remaining;
    const kept = MEMORY ** between.requests;
    this.#recent = {
      counted: this.#recent.counted * kept + used,
      estimated: this.#recent.estimated * kept + this.#estimate(between),
      requests: this.#recent.requests * kept + between.requests,
    };
    this.#report = report;
    this.#reportedAfter = after;
    this.#reportedAt = this.#levelAt = Date.now();
    this.#level = report.remaining - this.#cost(subtract(sent, after));
  }

  /** Returns the time until there is room for a request. One that is larger than the limit waits for all of it. */
  computeWaitMs(request: Demand): number {
    const { limit } = this.#report;
    const needed = Math.min(this.#cost(request) + (this.#countsTokens ? limit * TOKEN_MARGIN : 0), limit);
    return Math.max(0, Math.ceil((needed - this.#refill(this.#level, this.#levelAt)) / this.#perMs));
  }

  take(request: Demand): void {
    this.#level = this.#refill(this.#level, this.#levelAt) - this.#cost(request);
    this.#levelAt = Date.now();
  }

  get #countsTokens(): boolean {
    return this.#report.name.includes('tokens');
  }

  get #perMs(): number {
    const { limit, remaining, resetMs } = this.#report;
    return resetMs && remaining < limit ? (limit - remaining) / resetMs : limit / USUAL_WINDOW_MS;
  }

  #refill(level: number, since: number): number {
    return Math.min(this.#report.limit, level + this.#perMs * (Date.now() - since));
  }

  #estimate({ tokens }: Demand): number {
    return this.#report.name.includes('output') ? 0 : tokens;
  }

  /**
   * A provider that counts less than the input leaves out the share that is cached. One that counts more adds something
   * to each request, such as the bound on its reply, or has other programs on the same key.
   */
  #cost(demand: Demand): number {
    if (!this.#countsTokens) return demand.requests;
    const { counted, estimated, requests } = this.#recent;
    if (counted < estimated) return counted > 0 ? (this.#estimate(demand) * counted) / estimated : 0;
    return this.#estimate(demand) + (demand.requests * (counted - estimated)) / (requests || 1);
  }
}

function subtract(a: Demand, b: Demand): Demand {
  return { requests: a.requests - b.requests, tokens: a.tokens - b.tokens };
}
