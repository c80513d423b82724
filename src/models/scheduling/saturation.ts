import { type EventLoopUtilization, performance } from 'node:perf_hooks';

const SPARE_SHARE = 0.1;

/** Returns a function that says whether this process has had no time to spare since it was first asked. */
export function watchSaturation(): () => boolean {
  let since: EventLoopUtilization | undefined;
  return () => {
    since ??= performance.eventLoopUtilization();
    const { idle, active } = performance.eventLoopUtilization(since);
    return idle <= (idle + active) * SPARE_SHARE;
  };
}
