import type { StepArgs } from '../../agent/context.ts';
import type { Transcript } from '../../boundary/transcript.ts';
import { NO_USAGE } from '../../boundary/usage.ts';
import type { EventOf } from '../../journal/events.ts';
import { messagesOf } from '../../prompts/messages.ts';
import type { Client, Site } from '../runtime.ts';
import type { Slot } from '../step-record.ts';

/** The client that takes this agent's turns, if one does. */
export function clientAt({ host, task }: Site): Client | undefined {
  return task.above.length === 0 ? host.client : undefined;
}

/** A turn that a client takes. It is recorded like a model's, and costs nothing. */
export async function clientTurn(
  client: Client,
  { site, slot, args }: { site: Site; slot: Slot; args: StepArgs<'model'> },
): Promise<Pick<EventOf<'call.ended'>, 'transcript' | 'stop'>> {
  const { journal, runId } = site.host;
  const parts = client((await messagesOf(journal, args.add, runId)).at(-1));
  const entries = [...args.add, { role: 'assistant', parts } as const];
  const ended = { transcript: journal.put<Transcript>({ before: args.transcript, entries }), stop: 'done' } as const;
  slot.record({
    type: 'call.ended',
    boundaryId: site.task.brief.boundaryId,
    turn: args.turn,
    usage: NO_USAGE,
    ...ended,
  });
  return ended;
}
