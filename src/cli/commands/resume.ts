import { resumeRun } from '../../api/resume.ts';
import { BrieftreeError } from '../../boundary/errors.ts';
import type { RunRecord } from '../../journal/record.ts';
import { listDescendants } from '../../report/summary.ts';
import { formatCount } from '../../report/text.ts';
import type { Approve } from '../../runtime/runtime.ts';
import { type RunFlags, readLimitFlags, runInForeground } from '../foreground.ts';
import { printToStderr } from '../output.ts';

interface Flags extends RunFlags {
  approve?: string[];
  deny?: string[];
}

export function resume(name: string | undefined, flags: Flags): Promise<number> {
  const { approve: approved = [], deny: denied = [] } = flags;
  return runInForeground(flags, (options, progress) => {
    const approve: Approve = (approval) =>
      denied.includes(approval.id) ? false : approved.includes(approval.id) || options.approve?.(approval);
    return resumeRun(name, { ...options, approve, limits: readLimitFlags(flags) }, (record, setup) => {
      checkApprovalIds(record, approved, denied);
      progress.record = structuredClone(record);
      if (record.status !== 'complete')
        printToStderr(`Model: ${setup.model} (as stored with the run)\n${formatReuseNotice(record)}`);
    });
  });
}

function checkApprovalIds({ id: runId, approvals }: RunRecord, approved: string[], denied: string[]): void {
  const both = approved.find((id) => denied.includes(id));
  if (both) throw new BrieftreeError('bad-usage', `${both} is both approved and denied. Choose one.`);
  const unknown = [...approved, ...denied].find((id) => !approvals.has(id));
  if (unknown === undefined) return;
  const waiting = approvals.size > 0 ? `It waits for: ${[...approvals.keys()].join(', ')}.` : 'It waits for none.';
  throw new BrieftreeError('bad-usage', `Run ${runId} has no approval "${unknown}". ${waiting}`);
}

function formatReuseNotice(record: RunRecord): string {
  const boundaries = listDescendants(record);
  const accepted = boundaries.filter(({ status }) => status === 'accepted').length;
  const kept = `${formatCount(accepted, 'accepted boundary', 'accepted boundaries')} and ${formatCount(record.usage.calls, 'recorded call')}`;
  return `Reusing ${kept}. Only what did not succeed, and what depends on it, runs again.`;
}
