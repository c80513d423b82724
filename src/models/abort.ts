import type { CallFailure } from './model.ts';

const watchers = new WeakMap<AbortSignal, Set<() => void>>();

/**
 * Calls `watcher` on abort, and returns a function that stops watching. Thousands of calls may share a signal, so they
 * share one listener too.
 */
export function onAbort(signal: AbortSignal, watcher: () => void): () => void {
  const all = watchers.get(signal) ?? listen(signal);
  all.add(watcher);
  return () => all.delete(watcher);
}

function listen(signal: AbortSignal): Set<() => void> {
  const all = new Set<() => void>();
  watchers.set(signal, all);
  signal.addEventListener('abort', () => {
    for (const watcher of all) watcher();
  });
  return all;
}

export function cancelledFailure(maybeBilled: boolean): CallFailure {
  return { ok: false, kind: 'cancelled', message: 'The call was cancelled.', maybeBilled };
}
