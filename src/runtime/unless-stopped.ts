import type { Stopped } from '../agent/context.ts';
import { onAbort } from '../models/abort.ts';

/** Does not wait for work that ignores the signal, and takes nothing from work that the signal cut short. */
export function unlessStopped<T>(work: Promise<T>, signal: AbortSignal): Promise<T | Stopped> {
  return new Promise((resolve, reject) => {
    const stop = (): void => resolve({ stopped: signal.reason });
    if (signal.aborted) stop();
    work.then(resolve, reject).finally(onAbort(signal, stop));
  });
}
