import type { Stopped } from '../agent/context.ts';
import { onAbort } from '../models/abort.ts';

/**
 * Resolves with the work's result, or with `Stopped` as soon as the signal aborts. It does not wait for work that
 * ignores the signal, and discards the result of work that was cut short.
 */
export function unlessStopped<T>(work: Promise<T>, signal: AbortSignal): Promise<T | Stopped> {
  return new Promise((resolve, reject) => {
    const stop = (): void => resolve({ stopped: signal.reason });
    if (signal.aborted) stop();
    work.then(resolve, reject).finally(onAbort(signal, stop));
  });
}
