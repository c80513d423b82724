import { setMaxListeners } from 'node:events';
import { type Cause, createLimitCause } from '../boundary/outcome.ts';

/**
 * An agent's deadline comes early by this share of `limits.seconds` for each ancestor, which needs time to write up.
 */
const SHARE_PER_LEVEL = 0.1;
const MAX_SECONDS_PER_LEVEL = 120;
const MAX_SHARE = 0.5;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

interface Stop {
  controller: AbortController;
  timer?: NodeJS.Timeout;
  within: string[];
}

/**
 * The abort signals that end a run's steps early: one for each depth, and within each background task. Each signal's
 * reason is a `Cause`.
 */
export class StopSignals {
  /** Why the whole run was stopped, if it was. */
  cause: Cause | undefined;
  readonly #seconds: number | undefined;
  /** When the run would have started had it never paused. */
  #startedAt = Date.now();
  readonly #stops = new Map<string, Stop>();
  /** The cancelled background tasks, by mailbox. */
  readonly #cancelled = new Map<string, Cause>();

  constructor(seconds: number | undefined) {
    this.#seconds = seconds;
  }

  /** Starts the clock, with the seconds that earlier processes have used. */
  restart(usedSeconds: number): void {
    this.#startedAt = Date.now() - usedSeconds * 1000;
  }

  /** Whether a step of a background task has run in this process. */
  get hasBackgroundTasks(): boolean {
    return [...this.#stops.values()].some(({ within }) => within.length > 0);
  }

  /** Returns the signal for agents at this depth, within these background tasks. Deeper agents run out of time first. */
  getSignal(depth: number, within: string[] = []): AbortSignal {
    const key = `${depth} ${within.at(-1) ?? ''}`;
    const known = this.#stops.get(key);
    if (known) return known.controller.signal;
    const controller = new AbortController();
    setMaxListeners(0, controller.signal);
    const cancelled = within.map((mailbox) => this.#cancelled.get(mailbox)).find(Boolean);
    if (cancelled) controller.abort(cancelled);
    if (this.cause) controller.abort(toBystanderCause(this.cause));
    this.#stops.set(key, { controller, within, timer: this.#scheduleDeadline(depth, controller) });
    return controller.signal;
  }

  stop(cause: Cause): void {
    this.cause ??= cause;
    for (const { controller } of this.#stops.values()) controller.abort(toBystanderCause(this.cause));
  }

  /** Stops one background task, and every agent below it. */
  cancel(mailbox: string, cause: Cause): void {
    if (this.#cancelled.has(mailbox)) return;
    this.#cancelled.set(mailbox, cause);
    for (const { controller, within } of this.#stops.values()) if (within.includes(mailbox)) controller.abort(cause);
  }

  close(): void {
    for (const { timer } of this.#stops.values()) clearTimeout(timer);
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
