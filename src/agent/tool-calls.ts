import type { Cause } from '../boundary/outcome.ts';
import type { Children } from './children.ts';
import { listDelegationTools, startCommand } from './commands.ts';
import type { LoopContext, Reply, Stopped, Task, ToolCall, ToolResult } from './context.ts';
import { FINISH_ALONE } from './messages.ts';

interface Turn {
  task: Task;
  reply: Reply;
  key: string;
  readIn: string;
  children: Children;
}

/** Gives each call of a reply exactly one result, in the order asked. */
export async function executeToolCalls(
  context: LoopContext,
  turn: Turn,
): Promise<{ answers: ToolResult[]; stopped?: Cause }> {
  const { task, reply, readIn, children } = turn;
  const answers: ToolResult[] = [];
  for (const batch of batchCalls(reply.calls)) {
    const running: Promise<ToolResult | Stopped>[] = [];
    for (const call of batch) {
      const at = { transcript: reply.transcript, callId: call.id };
      const key = `${turn.key} call ${reply.calls.indexOf(call) + 1}`;
      const delegationTool = listDelegationTools(task.agent).find((name) => name === call.name);
      if (call.name === 'finish')
        running.push(context.step(key, 'observe', { ...at, text: FINISH_ALONE, isError: true }));
      else if (delegationTool) {
        // Commands start one after another, so that timing never decides which of two conflicting ones is refused.
        running.push((await startCommand(delegationTool, { context, parent: task, children, key, at, readIn })).answer);
      } else {
        const below = call.name === 'recall' ? children.listResults() : undefined;
        running.push(context.step(key, 'tool', { ...at, below }));
      }
    }
    const settled = await Promise.all(running);
    await children.collectRunning();
    answers.push(...settled.filter((answer) => 'entry' in answer));
    const stopped = settled.find((answer) => 'stopped' in answer)?.stopped;
    if (stopped) return { answers, stopped };
  }
  return { answers };
}

/** Groups consecutive read-only calls to run together. A call with side effects runs alone, after those before it. */
function batchCalls(calls: ToolCall[]): ToolCall[][] {
  const batches: ToolCall[][] = [];
  for (const call of calls) {
    const last = batches.at(-1);
    if (call.readOnly && last?.[0]?.readOnly) last.push(call);
    else batches.push([call]);
  }
  return batches;
}
