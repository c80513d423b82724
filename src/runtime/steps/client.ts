import type { StepArgs } from '../../agent/context.ts';
import type { Transcript } from '../../boundary/transcript.ts';
import { NO_USAGE } from '../../boundary/usage.ts';
import type { EventOf } from '../../journal/events.ts';
import { messagesOf } from '../../prompts/messages.ts';
import type { Client, StepContext } from '../runtime.ts';
import type { StepRecord } from '../step-record.ts';

/** The client that takes this agent's turns, if one does. */
export function clientAt({ runtime, task }: StepContext): Client | undefined {
  return task.above.length === 0 ? runtime.client : undefined;
}

/** A turn that a client takes. It is recorded like a model's, and costs nothing. */
export async function clientTurn(
  client: Client,
  { context, slot, args }: { context: StepContext; slot: StepRecord; args: StepArgs<'model'> },
): Promise<Pick<EventOf<'call.ended'>, 'transcript' | 'stop'>> {
  const { journal, runId } = context.runtime;
  const parts = client((await messagesOf(journal, args.add, runId)).at(-1));
  const entries = [...args.add, { role: 'assistant', parts } as const];
  const ended = { transcript: journal.put<Transcript>({ before: args.transcript, entries }), stop: 'done' } as const;
  slot.record({
    type: 'call.ended',
    boundaryId: context.task.brief.boundaryId,
    turn: args.turn,
    usage: NO_USAGE,
    ...ended,
  });
  return ended;
}
