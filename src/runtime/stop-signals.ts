import { setMaxListeners } from 'node:events';
import { type Cause, createLimitCause } from '../boundary/outcome.ts';

/**
 * An agent's deadline comes early by this share of `limits.seconds` for each ancestor, which needs time to write up.
 */
const SHARE_PER_LEVEL = 0.1;
const MAX_SECONDS_PER_LEVEL = 120;
const MAX_SHARE = 0.5;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** The abort signals that end a run's steps early, one for each depth. Each signal's reason is a `Cause`. */
export class StopSignals {
  /** Why the whole run was stopped, if it was. */
  cause: Cause | undefined;
  readonly #seconds: number | undefined;
  /** When the run would have started had it never paused. */
  #startedAt = Date.now();
  readonly #byDepth = new Map<number, { controller: AbortController; timer?: NodeJS.Timeout }>();

  constructor(seconds: number | undefined) {
    this.#seconds = seconds;
  }

  /** Starts the clock, with the seconds that earlier processes have used. */
  restart(usedSeconds: number): void {
    this.#startedAt = Date.now() - usedSeconds * 1000;
  }

  /** Returns the signal for agents at this depth. Deeper agents run out of time first. */
  getSignal(depth: number): AbortSignal {
    const known = this.#byDepth.get(depth);
    if (known) return known.controller.signal;
    const controller = new AbortController();
    setMaxListeners(0, controller.signal);
    if (this.cause) controller.abort(toBystanderCause(this.cause));
    this.#byDepth.set(depth, { controller, timer: this.#scheduleDeadline(depth, controller) });
    return controller.signal;
  }

  stop(cause: Cause): void {
    this.cause ??= cause;
    for (const { controller } of this.#byDepth.values()) controller.abort(toBystanderCause(this.cause));
  }

  close(): void {
    for (const { timer } of this.#byDepth.values()) clearTimeout(timer);
  }

  #scheduleDeadline(depth: number, controller: AbortController): NodeJS.Timeout | undefined {
    const seconds = this.#seconds;
    if (seconds === undefined) return undefined;
    const kept = Math.min(depth * Math.min(seconds * SHARE_PER_LEVEL, MAX_SECONDS_PER_LEVEL), seconds * MAX_SHARE);
    const leftMs = this.#startedAt + (seconds - kept) * 1000 - Date.now();
    const expire = (): void => controller.abort(createLimitCause(`limits.seconds is ${seconds}`));
    if (leftMs <= 0) expire();
    return leftMs > 0 && leftMs < LONGEST_TIMER_MS ? setTimeout(expire, leftMs) : undefined;
  }
}

/** Only the agent that met a fatal error has failed. The others are cancelled. */
function toBystanderCause(cause: Cause): Cause {
  return cause.code === 'fatal' ? { code: 'cancelled', message: 'the run was stopped by an error elsewhere' } : cause;
}
