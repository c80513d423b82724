import { type Cause, isOwnFault } from '../boundary/outcome.ts';
import type { AnsweredGroup, QuestionGroup } from '../boundary/question-group.ts';
import type { GroupPlan, LoopContext, LoopEnd, OwnEnd, StepResult, Stopped } from './context.ts';

/** How the turns in one transcript ended. After a reply that was cut, its questions are asked in `smaller` groups. */
export type TurnsEnd = OwnEnd | { smaller: QuestionGroup[] };

/** Takes the turns of one group. `context` runs steps under the group's contract, and each key starts with `prefix`. */
type AskGroup = (
  context: LoopContext,
  group: { prefix: string; opened: Exclude<StepResult<'open'>, Stopped> },
) => Promise<{ end: TurnsEnd; transcript: AnsweredGroup['transcript'] }>;

/** A model that fails this many groups in a row would probably fail the rest too, at a cost. */
const MAX_FAILED_IN_A_ROW = 2;

/** Asks a worker's questions one group after another. If a group fails, so does the task, but what has passed stands. */
export async function askInGroups(context: LoopContext, plan: GroupPlan, askGroup: AskGroup): Promise<LoopEnd> {
  const [groups, waiting] = [[...plan.kept], [...plan.toAsk]];
  let failure: Cause | undefined;
  let failedInARow = 0;
  for (let number = 1, group = waiting.shift(); group; number++, group = waiting.shift()) {
    const [prefix, scope] = [`group ${number} `, { number, contract: group.contract }];
    const narrowed: LoopContext = {
      ...context,
      step: (key, name, args) => context.step(key, name, { ...args, group: scope }),
    };
    const opened = await narrowed.step(`${prefix}open`, 'open', { below: [] });
    if ('stopped' in opened) return { ...opened, groups };

    const { end, transcript } = await askGroup(narrowed, { prefix, opened });
    const answered = { ...group, number, transcript, reading: opened.opening.reading };
    if ('smaller' in end) waiting.unshift(...end.smaller);
    else if ('checked' in end) {
      groups.push({ ...answered, checked: end.checked });
      failedInARow = 0;
    } else {
      if (end.passed) groups.push({ ...answered, checked: end.passed, unfinished: true });
      failure = end.stopped;
      if (!isOwnFault(failure) || ++failedInARow === MAX_FAILED_IN_A_ROW) break;
    }
  }
  return failure ? { stopped: failure, groups } : { groups };
}
