import { resumeRun } from '../../api/resume.ts';
import { BrieftreeError } from '../../boundary/errors.ts';
import type { RunRecord } from '../../journal/record.ts';
import { boundariesOf } from '../../report/summary.ts';
import { count } from '../../report/text.ts';
import type { Approve } from '../../runtime/runtime.ts';
import { attend, type DrivingFlags, limitsOf } from '../foreground.ts';
import { say } from '../output.ts';

interface Flags extends DrivingFlags {
  approve?: string[];
  deny?: string[];
}

export function resume(name: string | undefined, flags: Flags): Promise<number> {
  const { approve: approved = [], deny: denied = [] } = flags;
  return attend(flags, (options, progress) => {
    const approve: Approve = (approval) =>
      denied.includes(approval.id) ? false : approved.includes(approval.id) || options.approve?.(approval);
    return resumeRun(name, { ...options, approve, limits: limitsOf(flags) }, (record, setup) => {
      checkAnswers(record, approved, denied);
      progress.record = structuredClone(record);
      if (record.status !== 'complete') say(`Model: ${setup.model} (as stored with the run)\n${reuseOf(record)}`);
    });
  });
}

function checkAnswers({ id: runId, approvals }: RunRecord, approved: string[], denied: string[]): void {
  const both = approved.find((id) => denied.includes(id));
  if (both) throw new BrieftreeError('bad-usage', `${both} is both approved and denied. Choose one.`);
  const unknown = [...approved, ...denied].find((id) => !approvals.has(id));
  if (unknown === undefined) return;
  const waiting = approvals.size > 0 ? `It waits for: ${[...approvals.keys()].join(', ')}.` : 'It waits for none.';
  throw new BrieftreeError('bad-usage', `Run ${runId} has no approval "${unknown}". ${waiting}`);
}

function reuseOf(record: RunRecord): string {
  const boundaries = boundariesOf(record);
  const accepted = boundaries.filter(({ status }) => status === 'accepted').length;
  const kept = `${count(accepted, 'accepted boundary', 'accepted boundaries')} and ${count(record.usage.calls, 'recorded call')}`;
  return `Reusing ${kept}. Only what did not succeed, and what depends on it, runs again.`;
}
