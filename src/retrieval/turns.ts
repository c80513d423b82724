import { setImmediate as nextTurn } from 'node:timers/promises';

const TURN_MS = 20;

let queue: Promise<unknown> = Promise.resolve();

/**
 * Runs long work in short turns, so that the event loop stays free. Work may pause wherever it yields. It waits for any
 * earlier work, because the turns of many would add up to one long turn.
 */
export function runInTurns(work: Iterator<unknown>): Promise<void> {
  const done = queue.then(async () => {
    for (let isDone = false; !isDone; ) {
      await nextTurn();
      const end = performance.now() + TURN_MS;
      do isDone = work.next().done === true;
      while (!isDone && performance.now() < end);
    }
  });
  queue = done.catch(() => {});
  return done;
}
