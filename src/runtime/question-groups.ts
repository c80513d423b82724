import type { GroupPlan, GroupScope, Opening, Task } from '../agent/context.ts';
import type { FindingsContract, Question } from '../boundary/contract.ts';
import type { CheckedReturn } from '../boundary/outcome.ts';
import {
  type AnsweredGroup,
  listKeptQuestions,
  listUnchangedIds,
  type QuestionGroup,
} from '../boundary/question-group.ts';
import { mergeFindings } from '../contracts/merge-findings.ts';
import { isSplitAtOnce, isSplitWhenCut, splitQuestions } from '../contracts/split-questions.ts';
import type { StepContext } from './runtime.ts';

/**
 * Returns the questions of a task that can be answered in parts. A sub-agent's cannot, since its next task continues
 * its one transcript.
 */
export function findSeparableQuestions({
  brief: { contract },
  hasDeclaredChildren,
  readIn,
  state,
}: Task): Question[] | undefined {
  return contract.kind === 'findings' && !hasDeclaredChildren && !readIn && !state ? contract.questions : undefined;
}

/** Returns the context in which a step sees only one group's questions, in its prompt, its schema and its checks. */
export async function narrowToGroup(context: StepContext, { number, contract }: GroupScope): Promise<StepContext> {
  const { runtime, task, attemptId } = context;
  return {
    runtime,
    task: { ...task, brief: { ...task.brief, contract: await runtime.journal.get(contract) } },
    attemptId: { ...attemptId, kit: attemptId.kit + contract },
    group: number,
  };
}

/** Decides how a worker's questions are asked, given the answers that are `kept` from earlier runs. */
export function planGroups(
  context: StepContext,
  { kept, maxOutputTokens }: { kept: AnsweredGroup[]; maxOutputTokens: number },
): Pick<Opening, 'groups' | 'ifCut'> {
  const { replay, setup } = context.runtime;
  const questions = findSeparableQuestions(context.task);
  // A run of the first release has no `readingTokens`, and resumes with the turns that it would have had.
  if (!questions || setup.readingTokens === undefined) return {};
  if (replay) return context.group ? {} : { groups: planReplay(context, questions) };

  const toGroup = (some: Question[]): QuestionGroup => ({ contract: storeContract(context, some) });
  const split = (some: Question[]): QuestionGroup[] => splitQuestions(some, maxOutputTokens).map(toGroup);
  const answered = new Set(kept.flatMap(({ keep }) => keep ?? []));
  const open = questions.filter(({ id }) => !answered.has(id));
  if (!context.group && isSplitAtOnce(open, maxOutputTokens)) return { groups: { kept, toAsk: split(open) } };
  if (kept.length > 0) return { groups: { kept, toAsk: open.length > 0 ? [toGroup(open)] : [] } };
  const maySplit = open.length > 1 && (context.group !== undefined || isSplitWhenCut(open, maxOutputTokens));
  return maySplit ? { ifCut: split(open) } : {};
}

/** A replay asks the recorded groups, and no others. */
function planReplay(context: StepContext, questions: Question[]): GroupPlan | undefined {
  const recorded = context.runtime.replay?.getGroups(context.task.brief.boundaryId);
  if (!recorded) return undefined;
  const toAsk = recorded.map((group) => ({
    contract: storeContract(context, group.questions),
    keep: listUnchangedIds(listKeptQuestions(group, group.questions), questions),
  }));
  // A question that the recording does not answer gets a group of its own, which fails for want of a reply.
  const others = questions.filter(({ id }) => !toAsk.some(({ keep }) => keep.includes(id)));
  return { kept: [], toAsk: others.length > 0 ? [...toAsk, { contract: storeContract(context, others) }] : toAsk };
}

export function storeContract({ runtime }: StepContext, questions: Question[]): QuestionGroup['contract'] {
  return runtime.journal.put<FindingsContract>({ kind: 'findings', questions });
}

export async function mergeGroups(
  { runtime: { journal }, task }: StepContext,
  groups: AnsweredGroup[],
): Promise<CheckedReturn> {
  const returns = groups.map(async (group) => {
    const asked = (await journal.get(group.contract)).questions;
    return { asked, kept: listKeptQuestions(group, asked), checked: await journal.get(group.checked) };
  });
  return mergeFindings(task.brief.scope, findSeparableQuestions(task) ?? [], await Promise.all(returns));
}
