import type { RunResult } from '../report/summary.ts';

export const EXIT = { complete: 0, failed: 1, usage: 2, partial: 3, waiting: 4, cancelled: 130 } as const;

export function chooseExitStatus({ status, unresolved }: RunResult, strict = false): number {
  if (status === 'running' || status === 'interrupted') return EXIT.failed;
  return status === 'complete' && strict && unresolved.length > 0 ? EXIT.partial : EXIT[status];
}
