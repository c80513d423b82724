import type { Stopped } from '../agent/context.ts';
import { getErrorMessage } from '../boundary/errors.ts';
import type { Approval } from '../journal/events.ts';
import type { Journal } from '../journal/journal.ts';
import { hexDigest } from '../journal/refs.ts';
import { getStopSignal, type StepContext } from './runtime.ts';
import type { StepRecord } from './step-record.ts';
import { unlessStopped } from './unless-stopped.ts';

/** Asks a person, once, whether a call may run. Nothing is approved by default: with no answer, the agent waits. */
export async function requestApproval(
  context: StepContext,
  record: StepRecord,
  asked: Pick<Approval, 'tool' | 'action'>,
): Promise<boolean | Stopped> {
  const { journal, approve } = context.runtime;
  const { boundaryId } = context.task.brief;
  const id = hexDigest(record.key + record.inputs, 8);
  const [earlier] = await journal.findInThisRun(getApprovalKey(id));
  if (earlier?.event.type === 'approval.answered') return earlier.event.approved;

  const path = [...context.task.above.map((ancestor) => ancestor.boundaryId), boundaryId];
  const approval = { id, boundaryId, path, ...asked };
  journal.record({ type: 'approval.asked', ...approval });
  await journal.flush();
  const ask = async (): Promise<boolean | undefined> => approve?.(approval);
  const warn = (error: unknown): undefined => {
    journal.emit({ type: 'warning', message: `approve failed, so ${boundaryId} waits: ${getErrorMessage(error)}` });
  };
  const answer = await unlessStopped(ask().catch(warn), getStopSignal(context));
  if (typeof answer === 'boolean') {
    recordApprovalAnswer(journal, approval, answer);
    return answer;
  }
  const waiting = { code: 'approval', message: `${boundaryId} waits for approval of its ${asked.tool} call` } as const;
  return { stopped: getStopSignal(context).reason ?? waiting };
}

export function recordApprovalAnswer(journal: Journal, { id, boundaryId }: Approval, approved: boolean): void {
  journal.record({ type: 'approval.answered', boundaryId, id, approved }, { key: getApprovalKey(id) });
}

function getApprovalKey(id: string): string {
  return `approval ${id}`;
}
