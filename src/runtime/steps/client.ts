import type { StepArgs } from '../../agent/context.ts';
import type { Transcript } from '../../boundary/transcript.ts';
import { NO_USAGE } from '../../boundary/usage.ts';
import type { RecordedEvent } from '../../journal/events.ts';
import { loadMessages } from '../../prompts/messages.ts';
import type { Client, StepContext } from '../runtime.ts';

/** The task, and so the name, of a conversation whose root is an MCP client. */
export const CLIENT_TASK = 'Delegation by an MCP client';

/** The client that takes this agent's turns, if one does. */
export function findClient({ runtime, task }: StepContext): Client | undefined {
  return task.above.length === 0 ? runtime.client : undefined;
}

/** Lets the client take a turn. The turn is recorded like a model's, and costs nothing. */
export async function takeClientTurn(
  client: Client,
  { runtime: { journal, runId }, task }: StepContext,
  args: StepArgs<'model'>,
): Promise<Extract<RecordedEvent, { type: 'call.ended' }>> {
  const parts = client((await loadMessages(journal, args.add, runId)).at(-1));
  const entries = [...args.add, { role: 'assistant', parts } as const];
  const transcript = journal.put<Transcript>({ before: args.transcript, entries });
  const { boundaryId } = task.brief;
  return { type: 'call.ended', boundaryId, turn: args.turn, usage: NO_USAGE, transcript, stop: 'done' };
}
