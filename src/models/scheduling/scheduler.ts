import { cancelledFailure, onAbort } from '../abort.ts';
import type { CallFailure } from '../model.ts';
import { Backoff } from './backoff.ts';
import { Capacity } from './capacity.ts';
import { Queue } from './queue.ts';
import { RefusalLog, type SentRequest } from './refusals.ts';

export interface ScheduleOptions {
  signal: AbortSignal;
  /** Marks the call of an agent that has already started. It goes before the calls of agents that have not. */
  urgent?: boolean;
  /** Identifies a cacheable prefix. Other calls with this prefix wait until the first one's reply begins. */
  warm?: string;
  onRetry?: (failure: CallFailure, waitMs: number) => void;
}

/** A slot for one attempt. */
const SLOT = { ok: true } as const;
type Slot = typeof SLOT;

/** Ends one call's wait, with a slot or a failure. */
type Waiter = (result: Slot | CallFailure) => void;

/** Siblings wait no longer than this for the first call to warm the cache. */
const MAX_WARM_UP_MS = 10_000;

/** Schedules a tree's calls to one model: how many run at once, in what order, and when a failed call is retried. */
export class Scheduler {
  readonly #capacity: Capacity;
  readonly #refusals = new RefusalLog();
  readonly #retries = new Queue<Waiter>();
  readonly #urgent = new Queue<Waiter>();
  readonly #fresh = new Queue<Waiter>();
  /**
   * Every call that waits for a slot, a retry or a sibling. A waiter that is in a queue but not in this set has ended.
   */
  readonly #waiting = new Set<Waiter>();
  /**
   * For each prefix, the calls that wait for the first one to warm the cache. The entry is null once they are released.
   */
  readonly #siblings = new Map<string, Waiter[] | null>();
  #inFlight = 0;
  #replying = 0;
  #answers = 0;
  /** The backoff of the whole queue, which is set while no call gets through. */
  #outage: Backoff | undefined;
  /** The failure that refused calls end with once an outage has lasted too long. The next answer clears it. */
  #outageFailure: CallFailure | undefined;
  #pause: NodeJS.Timeout | undefined;

  constructor(options: { concurrency?: number; isSaturated?: () => boolean } = {}) {
    this.#capacity = new Capacity(options.concurrency, options.isSaturated);
  }

  /** Runs `attempt` in a slot, and retries it after a failure that may pass with time. */
  async run<T extends { ok: true } | CallFailure>(
    attempt: (begun: () => void) => Promise<T>,
    options: ScheduleOptions,
  ): Promise<T | CallFailure> {
    const { signal, warm, onRetry } = options;
    const backoff = new Backoff();
    const warmsCache = warm !== undefined && !this.#siblings.has(warm);
    if (warmsCache) this.#siblings.set(warm, []);
    const releaseSiblings = (): void => {
      clearTimeout(warmUpTimer);
      if (warmsCache) this.#releaseSiblings(warm);
    };
    const warmUpTimer = warmsCache ? setTimeout(releaseSiblings, MAX_WARM_UP_MS) : undefined;
    const held = warmsCache || warm === undefined ? undefined : this.#siblings.get(warm);

    let turn = await this.#wait(signal, held ?? (options.urgent ? this.#urgent : this.#fresh));
    let answers = this.#answers;
    while (turn.ok) {
      const result = await this.#attempt(attempt, { backoff, signal, onBegin: releaseSiblings });
      if (result.ok) return result;
      if (signal.aborted) return cancelledFailure(result.maybeBilled);
      const progressed = this.#answers > answers || this.#replying > 0;
      if (progressed) backoff.renewPatience();
      answers = this.#answers;
      const mayBeChance = (progressed || this.#inFlight > 0) && this.#inFlight <= this.#capacity.knownLimit;
      const next = (result.kind === 'busy' && this.#outageFailure) || backoff.after(result, { mayBeChance });
      if (typeof next !== 'number') return next;
      onRetry?.(result, next);
      turn = await this.#wait(signal, this.#retries, next);
    }
    releaseSiblings();
    return turn;
  }

  #wait(signal: AbortSignal, queue: { push(waiter: Waiter): void }, delayMs = 0): Promise<Slot | CallFailure> {
    if (signal.aborted) return Promise.resolve(cancelledFailure(false));
    return new Promise((resolve) => {
      const unwatch = onAbort(signal, () => waiter(cancelledFailure(false)));
      const waiter: Waiter = (result) => {
        this.#waiting.delete(waiter);
        if (this.#waiting.size === 0) this.#pause?.unref();
        clearTimeout(timer);
        unwatch();
        resolve(result);
      };
      const join = (): void => {
        queue.push(waiter);
        this.#fillSlots();
      };
      const timer = delayMs > 0 ? setTimeout(join, delayMs) : undefined;
      this.#waiting.add(waiter);
      this.#pause?.ref();
      if (!timer) join();
    });
  }

  async #attempt<T extends { ok: true } | CallFailure>(
    attempt: (begun: () => void) => Promise<T>,
    call: { backoff: Backoff; signal: AbortSignal; onBegin: () => void },
  ): Promise<T | CallFailure> {
    let state: 'sent' | 'replying' | 'ended' = 'sent';
    let result: T | CallFailure | undefined;
    const answersBefore = this.#answers;
    // A call that is refused again may itself be at fault, so it counts only where a refusal is to be expected anyway.
    const counts = !call.backoff.wasRefused || this.#inFlight === 1 || this.#inFlight > this.#capacity.knownLimit;
    const request = counts ? this.#refusals.recordRequest(call.backoff, this.#capacity.slots) : undefined;
    const begun = (): void => {
      if (state !== 'sent') return;
      state = 'replying';
      this.#replying++;
      call.onBegin();
    };
    try {
      result = call.signal.aborted ? cancelledFailure(false) : await attempt(begun);
      return result;
    } finally {
      const neverBegan = state === 'sent';
      if (!neverBegan) this.#replying--;
      state = 'ended';
      this.#inFlight--;
      if (result?.ok) this.#recordAnswer();
      else if (result?.kind === 'busy') this.#recordRefusal(result, request);
      else if (result?.kind === 'fatal') this.#endWaiting(result);
      else if (result?.stalled && neverBegan) this.#recordStall(this.#answers - answersBefore);
      call.onBegin();
      this.#fillSlots();
    }
  }

  #recordAnswer(): void {
    this.#answers++;
    this.#outage = this.#outageFailure = undefined;
    if (this.#retries.size + this.#urgent.size + this.#fresh.size > 0) this.#capacity.grow();
  }

  #recordRefusal(failure: CallFailure, request: SentRequest | undefined): void {
    const { knownLimit } = this.#capacity;
    const room = request && this.#refusals.recordRefusal(request, { inFlight: this.#inFlight, knownLimit });
    if (room === undefined) return;
    this.#capacity.shrink(room);
    if (this.#inFlight === 0) this.#pauseAll(failure);
  }

  /**
   * Servers such as Ollama queue calls silently. If one answered others while a call timed out, it has too many at
   * once.
   */
  #recordStall(answeredMeanwhile: number): void {
    if (answeredMeanwhile > 0) this.#capacity.shrink(Math.ceil(answeredMeanwhile / 2));
  }

  /** With no call in flight, no answer will free a slot, so the whole queue backs off together. */
  #pauseAll(failure: CallFailure): void {
    this.#outage ??= new Backoff();
    const next = this.#outage.after(failure);
    if (typeof next !== 'number') {
      this.#outageFailure = next;
      this.#endWaiting(next);
      return;
    }
    this.#pause = setTimeout(() => {
      this.#pause = undefined;
      this.#fillSlots();
    }, next);
    if (this.#waiting.size === 0) this.#pause.unref();
  }

  #endWaiting(failure: CallFailure): void {
    for (const waiter of this.#waiting) waiter({ ...failure, maybeBilled: false });
  }

  #releaseSiblings(warm: string): void {
    const held = this.#siblings.get(warm);
    if (!held) return;
    this.#siblings.set(warm, null);
    for (const waiter of held) this.#fresh.push(waiter);
    this.#fillSlots();
  }

  #fillSlots(): void {
    while (!this.#pause && this.#inFlight < this.#capacity.slots) {
      // In an outage, untried calls go first: the fault may lie with those that were refused.
      const waiter = this.#outage
        ? (this.#urgent.shift() ?? this.#fresh.shift() ?? this.#retries.shift())
        : (this.#retries.shift() ?? this.#urgent.shift() ?? this.#fresh.shift());
      if (!waiter) return;
      if (!this.#waiting.has(waiter)) continue;
      this.#inFlight++;
      waiter(SLOT);
    }
  }
}
