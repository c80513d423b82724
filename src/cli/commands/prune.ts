import { BrieftreeError } from '../../boundary/errors.ts';
import { withStore } from '../../journal/open-store.ts';
import { listRuns, type RunListing } from '../../journal/runs.ts';
import { formatCount } from '../../report/text.ts';
import { type JsonFlag, printResult } from '../output.ts';

const DAY_MS = 86_400_000;

export async function prune(flags: JsonFlag & { keep?: number; olderThan?: number }): Promise<undefined> {
  const { keep, olderThan } = flags;
  if (keep === undefined && olderThan === undefined) {
    throw new BrieftreeError('bad-usage', 'Say which runs to delete, with --keep N, --older-than DAYS or both.');
  }
  const deleted = await withStore({}, async (store) => {
    const runs = await listRuns(store);
    const before = Date.now() - (olderThan ?? 0) * DAY_MS;
    const isOld = ({ startedAt }: RunListing): boolean => Date.parse(startedAt) <= before;
    const own = runs.filter(({ followUpOf }) => !followUpOf);
    const kept = new Set(own.filter((run, i) => i < (keep ?? 0) || !isOld(run)).map(({ runId }) => runId));
    // A follow-up question is not counted, and stays for as long as its run does.
    const old = runs.filter((run) => isOld(run) && !kept.has(run.followUpOf ?? run.runId));
    const runIds = old.map(({ runId }) => runId);
    await store.remove(runIds).catch((error: unknown) => {
      // With no run to delete, only cached files were to go, and they can wait for a run that is under way.
      if (runIds.length > 0 || !(error instanceof BrieftreeError && error.code === 'run-busy')) throw error;
    });
    return runIds;
  });
  printResult({ deleted }, flags, () => `Deleted ${formatCount(deleted.length, 'run')}.`);
}
