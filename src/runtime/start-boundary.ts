import { type AgentState, ARRIVALS, type Task, type TaskResult } from '../agent/context.ts';
import { type Ref, toCanonicalJson } from '../boundary/json.ts';
import { isOwnFault } from '../boundary/outcome.ts';
import { digest } from '../journal/refs.ts';
import type { Row } from '../journal/rows.ts';
import { applyCancellations } from './cancellations.ts';
import { getAnswersKey } from './reuse-answers.ts';
import type { AttemptId, EndedAttempt, Runtime } from './runtime.ts';
import { getStepKey } from './step-record.ts';

/**
 * Starts a boundary, or returns its outcome if an earlier process settled it. A boundary that was interrupted or
 * stopped from outside continues the same attempt, so its recorded steps are replayed. One that failed through its own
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
  // The task's id leaves out `delegation`, which depends on limits.depth: raising a limit must not make it a new task.
  // It leaves out `fallback` too, so that `--reuse` still finds a result after the fallback models change.
  const { delegation, fallback, ...own } = task.agent;
  const spec = toCanonicalJson(own);
  const resourcesKey = digest(terms + spec + toCanonicalJson(delegation ?? null) + (fallback?.join() ?? ''));
  const id = digest(JSON.stringify([boundaryId, task.brief.task, scope, terms, spec, task.state]));

  let attempt = 1;
  const last = (await journal.findInThisRun(id)).at(-1);
  if (last?.step && last.event.type === 'boundary.ended') {
    const { outcome, state } = last.event;
    const isRead = await wasReadByParent(runtime, { task, parent, ended: last });
    const settled =
      (outcome.status === 'accepted' && (await journal.get(outcome.result)).failures.length === 0) ||
      (isRead && (outcome.status === 'accepted' || outcome.status === 'failed' || outcome.cause.byParent === true));
    if (settled) return { ended: { outcome, state: state as Ref<AgentState> } };
    const closed = last.step.result as EndedAttempt;
    const cause = outcome.status === 'failed' ? outcome.cause : undefined;
    const hasMoreTurns = cause?.code === 'turns' && task.limits.turns > closed.turns;
    attempt = closed.attempt + (cause && isOwnFault(cause) && !hasMoreTurns ? 1 : 0);
  }

  if (task.within) await applyCancellations(runtime);
  // The row leads from the task without its questions to its id, so that a later run finds single answers.
  const answersKey = getAnswersKey(task);
  const agent = { agentType: task.agent.type, model: task.agent.model };
  journal.record(
    {
      type: 'boundary.started',
      boundaryId,
      parentId,
      attempt,
      ...agent,
      task: task.brief.task,
      scope,
      terms,
    },
    answersKey ? { key: answersKey, step: { inputs: id } } : {},
  );
  // This value passes through Temporal, so its keys are stored format.
  return { place: { id, kit: resourcesKey, attempt } };
}

/**
 * Whether a delegating parent has read this outcome. Such a failure is final, because the parent's later turns rest on
 * it.
 */
async function wasReadByParent(
  { journal }: Runtime,
  { task, parent, ended }: { task: Task; parent: AttemptId | undefined; ended: Row },
): Promise<boolean> {
  if (!parent || task.readIn === undefined) return false;
  const findRows = (key: string): Promise<Row[]> => journal.findInThisRun(getStepKey(parent, key));
  const findTurn = ({ event }: Row): string | [] =>
    event.type === 'tasks.checked' && event.ended.includes(task.brief.boundaryId) ? event.readIn : [];
  const turns = task.readIn === ARRIVALS ? (await findRows(ARRIVALS)).flatMap(findTurn) : [task.readIn];
  return (await Promise.all(turns.map(findRows))).flat().some(({ seq }) => seq > ended.seq);
}
