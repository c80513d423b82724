import type { AgentState, Task } from '../agent/context.ts';
import type { Contract, Question } from '../boundary/contract.ts';
import { type Ref, toCanonicalJson } from '../boundary/json.ts';
import type { CheckedReturn } from '../boundary/outcome.ts';
import { type AnsweredGroup, listKeptQuestions, listUnchangedIds } from '../boundary/question-group.ts';
import { createItemFinder } from '../boundary/scope.ts';
import type { RunEvent } from '../journal/events.ts';
import { digest } from '../journal/refs.ts';
import type { Row } from '../journal/rows.ts';
import type { FirstMessage } from '../prompts/first-message.ts';
import { findSeparableQuestions, storeContract } from './question-groups.ts';
import { isStillValid } from './reuse.ts';
import type { EndedAttempt, StepContext } from './runtime.ts';

/** An attempt at the same task that has ended, perhaps under other questions. */
interface Earlier {
  event: Extract<RunEvent, { type: 'boundary.ended' }>;
  contract: Contract;
}

/** The key under which a worker's task is found in other runs, whichever questions they asked. */
export function getAnswersKey(task: Task): string | undefined {
  if (!findSeparableQuestions(task)) return undefined;
  const { boundaryId, task: text, scope, constraints } = task.brief;
  const { delegation: _, fallback: __, ...agent } = task.agent;
  return digest(`answers ${toCanonicalJson([boundaryId, text, scope, constraints, agent])}`);
}

/** Hashes all that an answer depends on, apart from its question and from what `getAnswersKey` covers. */
export function hashBasis(
  { runtime, task, group }: StepContext,
  first: FirstMessage,
  code: unknown[],
): string | undefined {
  if (group || runtime.replay || !findSeparableQuestions(task)) return undefined;
  const { notes, aliases, readingTokens, retrieval, reviewer } = runtime.setup;
  const owns = createItemFinder(task.brief.scope);
  // The number of questions can decide whether the default reading tools are offered.
  const { system, tools } = first.head.withoutTools ?? first.head;
  const head = [system, tools.filter(({ name }) => name !== 'finish')];
  const reading = [first.sources, first.unreadable, readingTokens, retrieval];
  const aboutItem = [notes, aliases ?? []].map((byItem) => byItem.filter(([item]) => owns(item)));
  return digest(JSON.stringify([head, reading, aboutItem, reviewer, code]));
}

/**
 * Finds the answers that need not be asked for again: those that passed in a failed attempt of this run and, under
 * `reuse`, those of other runs, latest first.
 */
export async function findKeptAnswers(context: StepContext, basis: string | undefined): Promise<AnsweredGroup[]> {
  const { journal, runId } = context.runtime;
  const kept: AnsweredGroup[] = [];
  let open: Question[] = findSeparableQuestions(context.task) ?? [];
  for (const earlier of basis ? await listEarlier(context, basis) : []) {
    const { event } = earlier;
    const offered: AnsweredGroup[] = [];
    for (const { number: _, ...group } of await listGroups(context, earlier)) {
      const asked = listKeptQuestions(group, (await journal.get(group.contract)).questions);
      const keep = listUnchangedIds(asked, open);
      const origin = event.runId === runId ? undefined : (event.reused ?? { runId: event.runId, at: event.at });
      if (keep.length > 0 && !group.unfinished) offered.push({ ...group, keep, reused: group.reused ?? origin });
    }
    if (offered.length === 0 || !(await canKeep(context, event))) continue;
    kept.push(...offered);
    open = open.filter(({ id }) => !offered.some(({ keep }) => keep?.includes(id)));
    if (open.length === 0) break;
  }
  return kept;
}

async function canKeep(context: StepContext, { runId, outcome }: Earlier['event']): Promise<boolean> {
  const result = await context.runtime.journal.get(outcome.result);
  // The claims of a worker's sub-agents cannot be told apart by question.
  if (result.below.length > 0) return false;
  return runId === context.runtime.runId || isStillValid(context, result);
}

/** Lists the attempts that started from this basis, latest first. */
async function listEarlier({ runtime, task, attemptId }: StepContext, basis: string): Promise<Earlier[]> {
  const { journal, reuse } = runtime;
  const earlier: Earlier[] = [];
  const addEnded = (rows: Row[], { contract }: Pick<Earlier, 'contract'>): void => {
    for (const { event, step } of rows) {
      if (event.type === 'boundary.ended' && step && (step.result as EndedAttempt).basis === basis)
        earlier.push({ event, contract });
    }
  };
  if (attemptId.attempt > 1) addEnded(await journal.findInThisRun(attemptId.id), task.brief);

  const seen = new Set<string>();
  for (const { event, step } of reuse ? await journal.findInOtherRuns(getAnswersKey(task) ?? '') : []) {
    if (event.type !== 'boundary.started' || !step || seen.has(step.inputs)) continue;
    seen.add(step.inputs);
    addEnded(await journal.findInOtherRuns(step.inputs), await journal.get(event.terms));
  }
  return earlier.sort((a, b) => b.event.at - a.event.at);
}

/** A worker that answered all its questions in one transcript counts as one group. */
async function listGroups(context: StepContext, { event, contract }: Earlier): Promise<AnsweredGroup[]> {
  const { journal } = context.runtime;
  const { groups, transcript, result } = await journal.get(event.state as Ref<AgentState>);
  if (groups) return groups;
  if (event.outcome.status !== 'accepted' || !transcript || contract.kind !== 'findings') return [];
  const { reading } = await journal.get(result);
  // An accepted result holds every key of its checked return.
  const checked = result as Ref as Ref<CheckedReturn>;
  return [{ contract: storeContract(context, contract.questions), transcript, checked, reading }];
}
