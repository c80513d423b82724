import { type EventLoopUtilization, performance } from 'node:perf_hooks';

const SPARE_SHARE = 0.1;

/** Returns a function that says whether the event loop has been almost always busy since that function's first call. */
export function watchSaturation(): () => boolean {
  let since: EventLoopUtilization | undefined;
  return () => {
    since ??= performance.eventLoopUtilization();
    const { idle, active } = performance.eventLoopUtilization(since);
    return idle <= (idle + active) * SPARE_SHARE;
  };
}
