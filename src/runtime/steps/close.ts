import type { AgentState, LoopEnd, StepArgs, TaskResult } from '../../agent/context.ts';
import { carryUp } from '../../boundary/carry-up.ts';
import { getAgentId, ROOT } from '../../boundary/ids.ts';
import type { Ref } from '../../boundary/json.ts';
import {
  type CheckedReturn,
  type Ending,
  type Reading,
  type Result,
  type RunOrigin,
  toEnding,
} from '../../boundary/outcome.ts';
import type { AnsweredGroup, ReusedAnswers } from '../../boundary/question-group.ts';
import type { Entry } from '../../boundary/transcript.ts';
import { collectShownPassages, listUsedTools, loadTranscript } from '../../journal/transcripts.ts';
import { summarizeProgress } from '../progress.ts';
import { mergeGroups } from '../question-groups.ts';
import type { EndedAttempt, StepContext } from '../runtime.ts';
import { RUNTIME_TOOLS } from '../runtime-tools.ts';
import { closeWorktree } from '../worktrees.ts';

/** Ends a boundary, however it went: stores its result and records its outcome. */
export async function close(context: StepContext, args: StepArgs<'close'>): Promise<TaskResult> {
  const { journal, budget, toolState, replay } = context.runtime;
  const { boundaryId } = context.task.brief;
  const { end, transcript, unread, members, usage } = args;
  const ending: Ending = 'stopped' in end && end.stopped ? toEnding(end.stopped) : { status: 'accepted' };
  const worktree = await closeWorktree(context, ending);
  const state: Ref<AgentState> =
    'reused' in end
      ? end.reused.state
      : journal.put({
          ...(await chooseNextState(context, { transcript, unread, members })),
          result: await storeResult(context, args, { ending, worktree }),
          groups: 'groups' in end ? end.groups : undefined,
        });

  const outcome = { ...ending, result: (await journal.get(state)).result, usage };
  // A replay's replies were not made from these inputs, so the hash is left empty and no later run reuses the result.
  const step = {
    inputs: replay ? '' : (args.opening?.inputs ?? ''),
    result: {
      attempt: context.attemptId.attempt,
      turns: context.task.limits.turns,
      basis: args.opening?.basis,
    } satisfies EndedAttempt,
  };
  const kept = worktree === 'unchanged' ? undefined : worktree;
  journal.record(
    { type: 'boundary.ended', boundaryId, outcome, state, ...describeReuse(end), worktree: kept },
    { key: context.attemptId.id, step },
  );

  await budget.release(boundaryId);
  // A sub-agent and the root keep their tool state, because they may be given another task.
  if (context.task.readIn === undefined && boundaryId !== ROOT) await toolState.end(getAgentId(boundaryId));
  return { outcome, state };
}

/** A worker that was asked nothing counts as reused whole, from the oldest run that it has answers of. */
function describeReuse(end: LoopEnd): { reused?: RunOrigin; reusedAnswers?: ReusedAnswers[] } {
  if ('reused' in end) return { reused: { runId: end.reused.runId, at: end.reused.at } };
  if (!('groups' in end)) return {};
  const byRun = new Map<string, ReusedAnswers>();
  for (const { reused, keep = [] } of end.groups) {
    if (reused)
      byRun.set(reused.runId, { ...reused, questions: [...(byRun.get(reused.runId)?.questions ?? []), ...keep] });
  }
  const reusedAnswers = [...byRun.values()].sort((a, b) => a.at - b.at);
  const [oldest] = reusedAnswers;
  if (!oldest) return {};
  const wasAskedNothing = !end.stopped && end.groups.every(({ reused }) => reused);
  return wasAskedNothing ? { reused: { runId: oldest.runId, at: oldest.at } } : { reusedAnswers };
}

/** If a task ended before its first message, the agent keeps the state of its previous task. */
async function chooseNextState(
  { runtime, task }: StepContext,
  now: Omit<AgentState, 'result'>,
): Promise<Omit<AgentState, 'result'>> {
  return now.transcript === undefined && task.state ? runtime.journal.get(task.state) : now;
}

async function storeResult(
  context: StepContext,
  args: StepArgs<'close'>,
  { ending, worktree }: { ending: Ending; worktree: Result['worktree'] },
): Promise<Ref<Result>> {
  const { task } = context;
  const { journal, resources } = context.runtime;
  const { boundaryId, scope, contract } = task.brief;
  const groups = 'groups' in args.end ? args.end.groups : undefined;
  const passed = await loadValidPart(context, args.end);
  const own = ending.status === 'accepted' ? passed : undefined;
  const checked = own && { ...own, unresolved: [...own.unresolved, ...(args.opening?.unresolved ?? [])] };
  const children = await journal.all(args.below);
  const parts = groups ?? [{ transcript: args.transcript, reading: args.opening?.reading }];
  const entries: Entry[] = [];
  for (const { transcript } of parts)
    if (transcript) entries.push(...(await loadTranscript(journal, transcript)).entries);
  const used = listUsedTools(entries);
  // A tool of the user's may have the name of a runtime tool.
  const usedOwnTool =
    used.length > 0 && [...(await resources.get(context)).tools.keys()].some((name) => used.includes(name));
  const isUnfinishedSubAgent = task.readIn !== undefined && ending.status !== 'accepted';
  return journal.put<Result>({
    boundaryId,
    type: task.agent.type,
    scope,
    contract: contract.kind,
    ...ending,
    value: checked?.value,
    claims: passed?.claims ?? [],
    doubted: passed?.doubted,
    gaps: (groups ? passed : checked)?.gaps,
    refused: passed?.refused ?? [],
    sources: args.opening?.sources,
    unreadable: args.opening?.unreadable,
    ...carryUp({ boundaryId, scope, ending, checked }, children),
    worktree,
    progress: isUnfinishedSubAgent ? summarizeProgress([...entries, ...args.unread]) : undefined,
    // The claims of a return whose repair was interrupted still go up.
    ...(!own && passed?.claims.length && { kept: passed.kept }),
    shown: await collectShownPassages(journal, entries),
    reading: combineReadings(parts, entries),
    below: args.below,
    previous: task.state && (await journal.get(task.state)).result,
    reusable: !worktree && !usedOwnTool && used.every(canBeCheckedAgain) && children.every(({ reusable }) => reusable),
  });
}

async function loadValidPart(context: StepContext, end: LoopEnd): Promise<CheckedReturn | undefined> {
  if ('groups' in end) return mergeGroups(context, end.groups);
  const ref = 'checked' in end ? end.checked : 'passed' in end ? end.passed : undefined;
  return ref && context.runtime.journal.get(ref);
}

function combineReadings(parts: Pick<AnsweredGroup, 'reading'>[], entries: Entry[]): Reading | undefined {
  const readings = parts.flatMap(({ reading }) => reading ?? []);
  if (readings.length === 0) return undefined;
  return readings.includes('searched') || entries.some(wasCut) ? 'searched' : 'whole';
}

/** Compaction cuts the passages of a prompt that has overflowed the window. */
function wasCut(entry: Entry): boolean {
  return entry.role === 'user' && (entry.sections ?? []).some(({ cutFrom }) => cutFrom !== undefined);
}

/**
 * A trailing `!` marks a call that failed. A failed fetch stored no page that a later run could compare with, and a later
 * web search may find a newer page.
 */
function canBeCheckedAgain(used: string): boolean {
  const name = used.replace(/!$/, '');
  return used !== 'fetch!' && name !== 'web_search' && (name === 'finish' || RUNTIME_TOOLS.has(name));
}
