import { setImmediate as nextTurn } from 'node:timers/promises';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Task } from '../../agent/context.ts';
import { MAX_SLOTS } from '../../models/scheduling/capacity.ts';

const STARTS_PER_TURN = 32;

/**
 * Starts children in order, a few in each turn of the event loop, so that the first model calls go out while the other
 * agents are still being set up. The number of running workers is limited to the number of calls that can be in flight,
 * because any more would only wait and hold memory.
 */
export class StartQueue {
  readonly #workers: LimitFunction;
  /** Parents are not limited: they could take every place while their children wait in the queue. */
  readonly #parents = pLimit(Infinity);
  #turn: Promise<void> = Promise.resolve();
  #started = 0;

  constructor(concurrency = 0) {
    this.#workers = pLimit(Math.max(concurrency, MAX_SLOTS));
  }

  run<T>({ hasDeclaredChildren, agent }: Task, start: () => Promise<T>): Promise<T> {
    const limit = hasDeclaredChildren || agent.delegation ? this.#parents : this.#workers;
    return limit(() => {
      if (++this.#started % STARTS_PER_TURN === 0) this.#turn = this.#turn.then(() => nextTurn());
      return this.#turn.then(start);
    });
  }
}
