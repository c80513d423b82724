import { cancelledFailure, onAbort } from '../abort.ts';
import type { CallFailure } from '../model.ts';
import { Backoff } from './backoff.ts';
import { Capacity } from './capacity.ts';

export interface ScheduleOptions {
  signal: AbortSignal;
  /** The call of an agent that is already under way. It goes before those of agents that have not started. */
  urgent?: boolean;
  /** Names a cacheable prefix. The first call with it goes alone until its reply begins. */
  warm?: string;
  onRetry?: (failure: CallFailure, waitMs: number) => void;
}

/** A slot for one attempt. */
interface Slot {
  ok: true;
  /** The calls that have just been refused in it, each on its first try. */
  streak: number;
  /** How many answers there had been when the last of those was sent. */
  answers?: number;
}

/** Ends one wait, with a slot or without. */
type Waiter = (result: Slot | CallFailure) => void;

const MIN_STREAK = 2;
/** A warm cache is not worth a longer wait for the first sibling's reply. */
const MAX_WARM_UP_MS = 10_000;

/** Shares one model among a tree's calls: how many run at once, in what order, and when a failed one tries again. */
export class Scheduler {
  readonly #capacity: Capacity;
  readonly #retries = new Queue<Waiter>();
  readonly #urgent = new Queue<Waiter>();
  readonly #fresh = new Queue<Waiter>();
  /** Every call that waits: for a slot, a retry or a sibling. A queued waiter that is not here has ended. */
  readonly #waiting = new Set<Waiter>();
  /** By prefix, the calls held back for the first one. Null once they are released. */
  readonly #siblings = new Map<string, Waiter[] | null>();
  #inFlight = 0;
  #replying = 0;
  #answers = 0;
  /** The streak that shows the provider to be full. It rises when a shorter one turns out to have been chance. */
  #tellingStreak = MIN_STREAK;
  /** The call that was refused last, unless an answer has come since. */
  #lastRefused: Backoff | undefined;
  /** Set while nothing at all gets through. */
  #outage: Backoff | undefined;
  /** What calls end with once an outage has lasted too long. The next answer clears it. */
  #hopeless: CallFailure | undefined;
  #pause: NodeJS.Timeout | undefined;

  constructor(options: { concurrency?: number; isSaturated?: () => boolean } = {}) {
    this.#capacity = new Capacity(options.concurrency, options.isSaturated);
  }

  /** Runs `attempt` in a slot, and again after a failure that waiting may mend. */
  async run<T extends { ok: true } | CallFailure>(
    attempt: (begun: () => void) => Promise<T>,
    options: ScheduleOptions,
  ): Promise<T | CallFailure> {
    const { signal, warm, onRetry } = options;
    const backoff = new Backoff();
    const leads = warm !== undefined && !this.#siblings.has(warm);
    if (leads) this.#siblings.set(warm, []);
    const releaseSiblings = (): void => {
      clearTimeout(lead);
      if (leads) this.#releaseSiblings(warm);
    };
    const lead = leads ? setTimeout(releaseSiblings, MAX_WARM_UP_MS) : undefined;
    const held = leads || warm === undefined ? undefined : this.#siblings.get(warm);

    let turn = await this.#wait(signal, held ?? (options.urgent ? this.#urgent : this.#fresh));
    let answers = this.#answers;
    while (turn.ok) {
      const result = await this.#attempt(attempt, { slot: turn, backoff, signal, onBegin: releaseSiblings });
      if (result.ok) return result;
      if (signal.aborted) return cancelledFailure(result.maybeBilled);
      if (this.#answers > answers || this.#replying > 0) backoff.renewPatience();
      answers = this.#answers;
      const next = (result.kind === 'busy' && this.#hopeless) || backoff.after(result);
      if (typeof next !== 'number') return next;
      onRetry?.(result, next);
      turn = await this.#wait(signal, this.#retries, next);
    }
    releaseSiblings();
    return turn;
  }

  #wait(signal: AbortSignal, line: { push(waiter: Waiter): void }, delayMs = 0): Promise<Slot | CallFailure> {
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
        line.push(waiter);
        this.#fill();
      };
      const timer = delayMs > 0 ? setTimeout(join, delayMs) : undefined;
      this.#waiting.add(waiter);
      this.#pause?.ref();
      if (!timer) join();
    });
  }

  async #attempt<T extends { ok: true } | CallFailure>(
    attempt: (begun: () => void) => Promise<T>,
    call: { slot: Slot; backoff: Backoff; signal: AbortSignal; onBegin: () => void },
  ): Promise<T | CallFailure> {
    let state: 'sent' | 'replying' | 'ended' = 'sent';
    let result: T | CallFailure | undefined;
    const answersBefore = this.#answers;
    const begun = (): void => {
      if (state !== 'sent') return;
      state = 'replying';
      this.#replying++;
      // Taken, though no answer has made room since the last call in this slot was refused.
      if (call.slot.answers === this.#answers) {
        this.#tellingStreak = Math.max(this.#tellingStreak, call.slot.streak + MIN_STREAK);
      }
      call.onBegin();
    };
    try {
      result = call.signal.aborted ? cancelledFailure(false) : await attempt(begun);
      return result;
    } finally {
      const unbegun = state === 'sent';
      if (!unbegun) this.#replying--;
      state = 'ended';
      this.#inFlight--;
      let streak = 0;
      if (result?.ok) this.#answered();
      else if (result?.kind === 'busy') streak = this.#refused(result, call);
      else if (result?.kind === 'fatal') this.#endWaiting(result);
      else if (result?.stalled && unbegun) this.#overlooked(this.#answers - answersBefore);
      call.onBegin();
      this.#fill(streak > 0 ? { ok: true, streak, answers: answersBefore } : undefined);
    }
  }

  #answered(): void {
    this.#answers++;
    this.#lastRefused = this.#outage = this.#hopeless = undefined;
    if (this.#retries.size + this.#urgent.size + this.#fresh.size > 0) this.#capacity.grow();
  }

  /**
   * One refusal may be chance, or the call's own fault, so it takes two calls to show that the provider is full. One
   * that is known to refuse by chance must refuse a whole streak. Returns the slot's new streak.
   */
  #refused(failure: CallFailure, { slot, backoff }: { slot: Slot; backoff: Backoff }): number {
    const firstTry = backoff.refusals === 0;
    const streak = slot.streak + Number(firstTry);
    const followsAnother = this.#lastRefused !== undefined && this.#lastRefused !== backoff;
    const twoSuffice = (firstTry && this.#tellingStreak === MIN_STREAK) || this.#inFlight === 0;
    this.#lastRefused = backoff;
    if (streak >= this.#tellingStreak || (followsAnother && twoSuffice)) {
      this.#capacity.shrink(this.#inFlight);
      if (this.#inFlight === 0) this.#pauseAll(failure);
    }
    return streak;
  }

  /** Servers such as Ollama queue in silence. One that answered others while a call timed out has too many at once. */
  #overlooked(answeredMeanwhile: number): void {
    if (answeredMeanwhile > 0) this.#capacity.shrink(Math.ceil(answeredMeanwhile / 2));
  }

  /** With nothing in flight, no answer will free a place, so the whole queue waits as one call would. */
  #pauseAll(failure: CallFailure): void {
    this.#outage ??= new Backoff();
    const next = this.#outage.after(failure);
    if (typeof next !== 'number') {
      this.#hopeless = next;
      this.#endWaiting(next);
      return;
    }
    this.#pause = setTimeout(() => {
      this.#pause = undefined;
      this.#fill();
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
    this.#fill();
  }

  #fill(slot: Slot = { ok: true, streak: 0 }): void {
    while (!this.#pause && this.#inFlight < this.#capacity.slots) {
      // In an outage, untried calls go first: the fault may lie with those that were refused.
      const waiter = this.#outage
        ? (this.#urgent.shift() ?? this.#fresh.shift() ?? this.#retries.shift())
        : (this.#retries.shift() ?? this.#urgent.shift() ?? this.#fresh.shift());
      if (!waiter) return;
      if (!this.#waiting.has(waiter)) continue;
      this.#inFlight++;
      waiter(slot);
    }
  }
}

/** First in, first out, in constant time on average, which `Array.shift` is not for long arrays. */
class Queue<T> {
  #incoming: T[] = [];
  #outgoing: T[] = [];

  get size(): number {
    return this.#incoming.length + this.#outgoing.length;
  }

  push(item: T): void {
    this.#incoming.push(item);
  }

  shift(): T | undefined {
    if (this.#outgoing.length === 0) [this.#outgoing, this.#incoming] = [this.#incoming.reverse(), this.#outgoing];
    return this.#outgoing.pop();
  }
}
