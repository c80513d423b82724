import type { AgentState, Task, TaskResult } from '../agent/context.ts';
import { type Ref, toCanonicalJson } from '../boundary/json.ts';
import { isOwnFault } from '../boundary/outcome.ts';
import { digest } from '../journal/refs.ts';
import type { Row } from '../journal/rows.ts';
import type { AttemptId, Runtime } from './runtime.ts';
import { getStepKey } from './step-record.ts';

/** What is kept with `boundary.ended`, besides the event. */
export interface EndedAttempt {
  attempt: number;
  /** The limit that it ran under. */
  turns: number;
}

/**
 * Starts a boundary, or finds that an earlier process settled it. One that was interrupted, or stopped by something
 * outside it, goes on with the same attempt, so that its recorded steps are replayed. One that failed by its own
 * replies starts a new attempt, unless it only ran out of turns and now has more.
 */
export async function startBoundary(
  runtime: Runtime,
  task: Task,
  parent?: AttemptId,
): Promise<{ place: AttemptId } | { ended: TaskResult }> {
  const { journal } = runtime;
  const { boundaryId, parentId, scope, constraints, contract } = task.brief;
  const terms = journal.put({ constraints, contract });
  // Whether it may delegate follows from limits.depth, and a raised limit must not make it another task.
  // Nor must a new fallback model, which would keep `--reuse` from finding last week's result.
  const { delegation, fallback, ...own } = task.agent;
  const spec = toCanonicalJson(own);
  const kit = digest(terms + spec + toCanonicalJson(delegation ?? null) + (fallback?.join() ?? ''));
  const id = digest(JSON.stringify([boundaryId, task.brief.task, scope, terms, spec, task.state]));

  let attempt = 1;
  const last = (await journal.findInThisRun(id)).at(-1);
  if (last?.step && last.event.type === 'boundary.ended') {
    const { outcome, state } = last.event;
    const isRead = await wasReadByParent(runtime, last, parent && task.readIn && getStepKey(parent, task.readIn));
    const settled =
      (outcome.status === 'accepted' && (await journal.get(outcome.result)).failures.length === 0) ||
      (isRead && (outcome.status === 'accepted' || outcome.status === 'failed'));
    if (settled) return { ended: { outcome, state: state as Ref<AgentState> } };
    const closed = last.step.result as EndedAttempt;
    const cause = outcome.status === 'failed' ? outcome.cause : undefined;
    const mayGoOn = cause?.code === 'turns' && task.limits.turns > closed.turns;
    attempt = closed.attempt + (cause && isOwnFault(cause) && !mayGoOn ? 1 : 0);
  }

  const agent = { agentType: task.agent.type, model: task.agent.model };
  journal.record({
    type: 'boundary.started',
    boundaryId,
    parentId,
    attempt,
    ...agent,
    task: task.brief.task,
    scope,
    terms,
  });
  return { place: { id, kit, attempt } };
}

/** A failure that a delegating model has already read is final: what that model did next rests on it. */
async function wasReadByParent({ journal }: Runtime, failure: Row, readingSlot: string | undefined): Promise<boolean> {
  return readingSlot !== undefined && (await journal.findInThisRun(readingSlot)).some(({ seq }) => seq > failure.seq);
}
