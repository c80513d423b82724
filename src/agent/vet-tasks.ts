import { inheritConstraints } from '../boundary/constraint.ts';
import type { Assignment, LoopContext, Stopped, ToolCallRef } from './context.ts';

/** Shows each task of a call to the `beforeDelegate` hook, and applies its decision. A denial refuses the whole call. */
export async function vetTasks(
  context: LoopContext,
  assignments: Assignment[],
  { key, at, isMessage }: { key: string; at: ToolCallRef; isMessage?: true },
): Promise<Assignment[] | { faults: string[] } | Stopped> {
  const vetted: Assignment[] = [];
  const faults: string[] = [];
  for (const [i, assignment] of assignments.entries()) {
    const { name: id, boundaryId, agent, task, scope } = assignment;
    const child = { id, boundaryId, agentType: agent.type, task, scope, isMessage };
    const decision = await context.step(`${key} vet ${i + 1}`, 'vet', { ...at, child });
    if ('stopped' in decision) return decision;
    if (decision.deny) faults.push(`The ${isMessage ? 'message' : 'task'} for "${id}" was denied: ${decision.deny}`);
    const added = (decision.constraints ?? []).map((text) => ({ text }));
    const constraints = inheritConstraints(assignment.constraints, added);
    vetted.push({ ...assignment, task: decision.task ?? task, constraints });
  }
  return faults.length > 0 ? { faults } : vetted;
}
