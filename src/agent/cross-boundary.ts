import { inheritConstraints } from '../boundary/constraint.ts';
import { ROOT } from '../boundary/ids.ts';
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
 * Guarantee 1: the one door. Declared children and sub-agents alike get their briefs here. Either all of them start,
 * or none does and the faults say why.
 */
export function crossBoundary(
  context: LoopContext,
  crossing: Crossing,
): { faults: string[] } | { ended: Promise<TaskResult[]> } {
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
    });
  return { ended: Promise.all(children.map(start)) };
}

/** A failed child is a value for its parent to read. A cancelled or waiting one has not ended, so its parent stops too. */
export function findInterruption(children: TaskResult[]): Cause | undefined {
  const causes = children.flatMap(({ outcome }) => (outcome.status === 'accepted' ? [] : [outcome.cause]));
  const first = (code: Cause['code']): Cause | undefined => causes.find((cause) => cause.code === code);
  return first('fatal') ?? first('cancelled') ?? first('approval');
}
