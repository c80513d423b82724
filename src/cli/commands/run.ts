import type { RunOptions } from '../../api/options.ts';
import { prepareRun, startRun } from '../../api/run.ts';
import { loadJob } from '../../job/load.ts';
import { type RunFlags, readLimitFlags, runInForeground } from '../foreground.ts';

type Flags = RunFlags & Pick<RunOptions, 'flat' | 'only' | 'model' | 'reuse' | 'replay'>;

export async function run(file: string, flags: Flags): Promise<number> {
  const ready = await prepareRun(await loadJob(file), { ...flags, limits: readLimitFlags(flags) });
  return runInForeground(flags, (options, progress) => {
    progress.announceModel({ id: ready.setup.model, reason: ready.modelReason });
    return startRun(ready, { ...flags, ...options });
  });
}
