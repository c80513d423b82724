import type { Ref } from '../boundary/json.ts';
import type { Cause, CheckedReturn } from '../boundary/outcome.ts';
import type { Entry, Transcript } from '../boundary/transcript.ts';
import { addUsage, NO_USAGE, type Usage } from '../boundary/usage.ts';
import { askInGroups, type TurnsEnd } from './ask-in-groups.ts';
import { Children } from './children.ts';
import type { LoopContext, LoopEnd, Opening, OwnEnd, StepArgs, Stopped, Task, TaskResult, Verdict } from './context.ts';
import { holdReturn } from './hold-return.ts';
import { REPEATING } from './messages.ts';
import { countRepetitions } from './repetition.ts';
import { executeToolCalls } from './tool-calls.ts';

const NOTHING_TO_COLLECT: Cause = { code: 'nothing-to-read', message: 'none of its children was accepted' };

interface Progress {
  transcript: Ref<Transcript>;
  /** The entries that the next model call will add to the transcript. */
  unread: Entry[];
  usage: Usage;
  /** All that the reviewer has said of this agent's returns, so that it reads nothing twice. */
  opinions?: Ref;
}

interface Work {
  task: Task;
  children: Children;
  progress: Progress;
  opening: Opening;
  /** What the key of each step starts with. */
  prefix?: string;
}

/**
 * Runs one agent on one task, whether it is the root, a supervisor or a worker. The loop is deterministic and does no
 * I/O of its own, so replaying its recorded steps resumes it.
 */
export async function runAgent(context: LoopContext, task: Task): Promise<TaskResult> {
  const children = new Children(context, task);
  const close = (end: LoopEnd, own?: Progress & { opening: Opening }): Promise<TaskResult> =>
    context.step('close', 'close', {
      end,
      transcript: own?.transcript,
      unread: own?.unread ?? [],
      opening: own?.opening,
      below: children.listResults(),
      members: children.subAgents,
      usage: addUsage(own?.usage ?? NO_USAGE, children.sumUsage()),
    });

  const interruption = await children.runDeclared();
  if (interruption) return close({ stopped: interruption });
  if (task.agent.onlyCollects)
    return close(children.hasAccepted ? { collected: true } : { stopped: NOTHING_TO_COLLECT });

  const refused = task.agent.isolation && (await context.step('isolate', 'isolate', {}));
  if (refused) return close(refused);

  const opened = await context.step('open', 'open', { below: children.listResults() });
  if ('stopped' in opened) return close(opened);
  children.subAgents = opened.members;

  const progress = { transcript: opened.transcript, unread: [], usage: NO_USAGE, opening: opened.opening };
  const end = opened.reused
    ? { reused: opened.reused }
    : await answerTask(context, { task, children, progress, opening: opened.opening });
  await children.endBackground('stopped' in end ? end.stopped : undefined);
  return close(end, progress);
}

/** Does the task in the transcript that was opened or, if a worker's questions must be split, in one for each group. */
async function answerTask(context: LoopContext, work: Work): Promise<LoopEnd> {
  const { progress } = work;
  let plan = work.opening.groups;
  if (!plan) {
    const end = await takeTurns(context, work);
    if (!('smaller' in end)) return end;
    plan = { kept: [], toAsk: end.smaller };
  }
  return askInGroups(context, plan, async (narrowed, { prefix, opened: { transcript, opening } }) => {
    Object.assign(progress, { transcript, unread: [], opinions: undefined });
    return { end: await takeTurns(narrowed, { ...work, opening, prefix }), transcript: progress.transcript };
  });
}

/** Calls the model and runs its tool calls, until it gives a valid return or must be stopped. */
async function takeTurns(context: LoopContext, work: Work): Promise<TurnsEnd> {
  const { task, children, progress, opening, prefix = '' } = work;
  const { repairs } = task.limits;
  const turns = Math.min(task.limits.turns, task.agent.maxTurns ?? Infinity);
  const fingerprints: string[] = [];
  let refusedReturns = 0;
  let heldTurn: number | undefined;
  let pausedTurn: number | undefined;
  let validPart: Ref<CheckedReturn> | undefined;
  // If a return's only faults were in claims or sentences, the rest of it is accepted even when its repair fails.
  const giveUp = (cause: Cause): OwnEnd => (validPart ? { checked: validPart } : { stopped: cause });

  for (let turn = 1; turn <= turns; turn++) {
    const key = `${prefix}turn ${turn}`;
    // A provider resumes a paused reply only if nothing follows it.
    const at = { key, transcript: progress.transcript, readIn: key };
    const results: Entry[] | Stopped = pausedTurn === turn - 1 ? [] : await children.announceResults(at);
    if ('stopped' in results) return results;
    const add = [...progress.unread, ...results];
    const reply = await context.step(key, 'model', { transcript: progress.transcript, add, turn });
    progress.usage = addUsage(progress.usage, reply.usage);
    if ('stopped' in reply) {
      // The budget holds back only one call for a parent. If a limit refuses its repair, its first return is kept.
      const isFinal = reply.stopped.code === 'limit' && children.listResults().length > 0;
      return isFinal ? giveUp(reply.stopped) : { stopped: reply.stopped, passed: validPart };
    }

    const { transcript, stop, calls } = reply;
    progress.transcript = transcript;
    progress.unread = [];
    children.takeUnread();
    if (stop === 'cut' && opening.ifCut && !validPart) return { smaller: opening.ifCut };
    if (stop === 'paused') {
      pausedTurn = turn;
      continue;
    }

    const isReturn = stop !== 'done' || calls.length === 0 || (calls.length === 1 && calls[0]?.name === 'finish');
    if (isReturn && stop === 'done' && children.background.list().length > 0) {
      const held = await holdReturn(context, { reply, key, children, isRepeated: heldTurn === turn - 1 });
      if ('stopped' in held) return held;
      [progress.unread, heldTurn] = [held, turn];
      continue;
    }
    if (isReturn) {
      const returned = { transcript, stop, below: children.listResults(), earlier: validPart };
      const verdict = await checkReturn(context, { returned, turn, turnKey: key }, progress);
      if ('stopped' in verdict) return { stopped: verdict.stopped, passed: validPart };
      validPart = verdict.checked ?? validPart;
      if (validPart && verdict.faults.length === 0) return { checked: validPart };
      progress.unread = verdict.feedback;
      if (++refusedReturns <= repairs) continue;
      const message = `its return was refused, with no repair left (limits.repairs is ${repairs})`;
      return giveUp({ code: 'contract', message: `${message}: ${verdict.faults.slice(0, 3).join(' ')}` });
    }

    const readIn = `${prefix}turn ${turn + 1}`;
    const { answers, stopped } = await executeToolCalls(context, { task, reply, key, readIn, children });
    progress.unread = answers.map(({ entry }) => entry);
    if (stopped) return { stopped, passed: validPart };

    fingerprints.push(answers.map(({ print }) => print).join());
    const repetitions = countRepetitions(fingerprints);
    if (repetitions === 2) progress.unread.push({ role: 'user', text: REPEATING });
    if (repetitions > 2) {
      const message = `it kept repeating the same ${calls[0]?.name} call with the same result, after being told so`;
      return giveUp({ code: 'repeating', message });
    }
  }
  const setting = turns < task.limits.turns ? "its type's maxTurns" : 'limits.turns';
  return giveUp({ code: 'turns', message: `it ran out of turns without a valid return (${setting} is ${turns})` });
}

/** Has code check a return. If the job has a reviewer, that reads whatever code has not refused, and code checks again. */
async function checkReturn(
  context: LoopContext,
  { returned, turn, turnKey }: { returned: StepArgs<'check'>; turn: number; turnKey: string },
  progress: Progress,
): Promise<Verdict | Stopped> {
  for (let key = `${turnKey} check`; ; key += ' again') {
    const verdict = await context.step(key, 'check', { ...returned, opinions: progress.opinions });
    if (!('toReview' in verdict)) return verdict;
    const review = await context.step(`${key} review`, 'review', {
      cases: verdict.toReview,
      earlier: progress.opinions,
      turn,
    });
    progress.usage = addUsage(progress.usage, review.usage);
    if ('stopped' in review) return review;
    progress.opinions = review.opinions;
  }
}
