import type { Ref } from '../boundary/json.ts';
import type { Cause, CheckedReturn } from '../boundary/outcome.ts';
import type { Entry, Transcript } from '../boundary/transcript.ts';
import { addUsage, NO_USAGE, type Usage } from '../boundary/usage.ts';
import { Children } from './children.ts';
import type { LoopContext, Opening, StepArgs, Task, TaskResult } from './context.ts';
import { REPEATING } from './messages.ts';
import { countRepetitions } from './repetition.ts';
import { executeToolCalls } from './tool-calls.ts';

type LoopEnd = StepArgs<'close'>['end'];

interface Progress {
  transcript: Ref<Transcript>;
  unread: Entry[];
  usage: Usage;
}

/** The one loop, for root, supervisor and worker. It is deterministic, so replaying its steps brings it back. */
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

  const opened = await context.step('open', 'open', { below: children.listResults() });
  if ('stopped' in opened) return close(opened);
  children.subAgents = opened.members;

  const progress = { transcript: opened.transcript, unread: [], usage: NO_USAGE, opening: opened.opening };
  const end = opened.reused ? { reused: opened.reused } : await takeTurns(context, task, children, progress);
  return close(end, progress);
}

async function takeTurns(context: LoopContext, task: Task, children: Children, progress: Progress): Promise<LoopEnd> {
  const { turns, repairs } = task.limits;
  const history: string[] = [];
  let faulty = 0;
  let standing: Ref<CheckedReturn> | undefined;
  // A return whose only faults were claims or sentences stands without them, however its repair goes.
  const giveUp = (cause: Cause): LoopEnd => (standing ? { checked: standing } : { stopped: cause });

  for (let turn = 1; turn <= turns; turn++) {
    const key = `turn ${turn}`;
    const reply = await context.step(key, 'model', { transcript: progress.transcript, add: progress.unread, turn });
    progress.usage = addUsage(progress.usage, reply.usage);
    if ('stopped' in reply) {
      // Only one call is held back for a parent's write-up, so a limit on its repair must not cost the write-up.
      const mayStand = reply.stopped.code === 'limit' && children.listResults().length > 0;
      return mayStand ? giveUp(reply.stopped) : { stopped: reply.stopped };
    }

    const { transcript, stop, calls } = reply;
    progress.transcript = transcript;
    progress.unread = [];
    if (stop === 'paused') continue;

    const isReturn = stop !== 'done' || calls.length === 0 || (calls.length === 1 && calls[0]?.name === 'finish');
    if (isReturn) {
      const below = children.listResults();
      const verdict = await context.step(`${key} check`, 'check', { transcript, stop, below, earlier: standing });
      if ('stopped' in verdict) return verdict;
      standing = verdict.checked ?? standing;
      if (standing && verdict.faults.length === 0) return { checked: standing };
      progress.unread = verdict.feedback;
      if (++faulty <= repairs) continue;
      const message = `its return was refused, with no repair left (limits.repairs is ${repairs})`;
      return giveUp({ code: 'contract', message: `${message}: ${verdict.faults.slice(0, 3).join(' ')}` });
    }

    const { answers, stopped } = await executeToolCalls(context, { reply, key, readIn: `turn ${turn + 1}`, children });
    progress.unread = answers.map(({ entry }) => entry);
    if (stopped) return { stopped };

    history.push(answers.map(({ print }) => print).join());
    const repetitions = countRepetitions(history);
    if (repetitions === 2) progress.unread.push({ role: 'user', text: REPEATING });
    if (repetitions > 2) {
      const message = `it kept repeating the same ${calls[0]?.name} call with the same result, after being told so`;
      return giveUp({ code: 'repeating', message });
    }
  }
  return giveUp({ code: 'turns', message: `it ran out of turns without a valid return (limits.turns is ${turns})` });
}
