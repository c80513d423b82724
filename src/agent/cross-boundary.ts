import { inheritConstraints } from '../boundary/constraint.ts';
import { getAgentId, ROOT } from '../boundary/ids.ts';
import type { Cause } from '../boundary/outcome.ts';
import { checkScopes, type ScopeOwner } from '../boundary/scope.ts';
import type { Assignment, LoopContext, Task, TaskResult, WriteUpHold } from './context.ts';

export interface Crossing {
  parent: Task;
  children: Assignment[];
  /** Siblings that are running or accepted, and so own their items already. */
  owners: ScopeOwner[];
  writeUp: WriteUpHold;
  readIn?: string;
}

/**
 * Guarantee 1: every hand-off goes through this function, for declared children and sub-agents alike. It checks the
 * children's scopes, writes their briefs and starts them. If a scope is at fault, no child starts.
 */
export function crossBoundary(
  context: LoopContext,
  crossing: Crossing,
): { faults: string[] } | { ended: Promise<TaskResult>[] } {
  const { parent, children, owners, writeUp, readIn } = crossing;
  const faults = checkScopes(parent.brief.scope, [...owners, ...children]);
  if (faults.length > 0) return { faults };

  const above = [...parent.above, writeUp];
  const start = ({ boundaryId, task, scope, agent, contract, constraints, ...rest }: Assignment): Promise<TaskResult> =>
    context.child(boundaryId, {
      brief: {
        runId: parent.brief.runId,
        boundaryId,
        parentId: parent.brief.boundaryId === ROOT ? null : parent.brief.boundaryId,
        task,
        scope,
        constraints: inheritConstraints(parent.brief.constraints, constraints),
        contract,
      },
      agent: above.length < parent.limits.depth ? agent : { ...agent, delegation: undefined },
      hasDeclaredChildren: rest.hasDeclaredChildren,
      state: rest.state,
      limits: parent.limits,
      above,
      readIn,
      mailbox: rest.mailbox,
      within: rest.mailbox ? [...(parent.within ?? []), rest.mailbox] : parent.within,
      worktrees: agent.isolation ? [...(parent.worktrees ?? []), getAgentId(boundaryId)] : parent.worktrees,
      isRestarted: rest.isRestarted,
    });
  return { ended: children.map(start) };
}

/**
 * Finds a child's cause that must stop its parent too: a fatal error, a cancellation or a wait for approval. Any other
 * failure is a value for the parent to read.
 */
export function findInterruption(children: TaskResult[]): Cause | undefined {
  const causes = children.flatMap(({ outcome }) => (outcome.status === 'accepted' ? [] : [outcome.cause]));
  const findCause = (code: Cause['code']): Cause | undefined => causes.find((cause) => cause.code === code);
  return findCause('fatal') ?? findCause('cancelled') ?? findCause('approval');
}
