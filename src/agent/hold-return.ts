import type { Entry } from '../boundary/transcript.ts';
import type { Children } from './children.ts';
import type { LoopContext, Reply, Stopped } from './context.ts';
import { describeUnfinished } from './messages.ts';

/**
 * Answers an agent that tries to finish before it has read its background tasks. That is no fault, and costs no repair.
 * If it tries twice in a row, the loop waits for the tasks, so that the agent cannot spend its turns on trying.
 */
export async function holdReturn(
  context: LoopContext,
  { reply, key, children, isRepeated }: { reply: Reply; key: string; children: Children; isRepeated: boolean },
): Promise<Entry[] | Stopped> {
  const tasks = children.background.list();
  const stopped = isRepeated && (await children.background.wait(tasks));
  if (stopped) return stopped;
  const text = describeUnfinished(tasks.map(({ name }) => name).join(', '));
  const [finish] = reply.calls;
  if (!finish) return [{ role: 'user', text }];
  const at = { transcript: reply.transcript, callId: finish.id };
  return [(await context.step(`${key} call 1`, 'observe', { ...at, text, isError: true })).entry];
}
