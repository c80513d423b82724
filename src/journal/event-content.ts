import type { Json } from '../boundary/json.ts';
import { joinTextParts, readCallInput } from '../boundary/message.ts';
import type { Blobs } from './blobs.ts';
import type { EventOfType, RunEvent } from './events.ts';
import { filterToolCalls, loadLastReply } from './transcripts.ts';

/** What a listener receives besides the recorded fields. The journal stores each of these once, by reference. */
interface Content {
  'call.ended': { text: string; reasoning: string; calls: { callId: string; tool: string; input: Json }[] };
  'tool.started': { input: Json };
  'tool.ended': { input: Json; text: string };
  /** `value` is the agent's return. It is absent unless the agent was accepted. */
  'boundary.ended': { value?: Json };
}

/** An event from anywhere in a run's tree, with the content that it refers to. */
export type EventWithContent =
  Exclude<RunEvent, { type: keyof Content }> | { [T in keyof Content]: EventOfType<T> & Content[T] }[keyof Content];

export async function loadEventContent(blobs: Blobs, event: RunEvent): Promise<EventWithContent> {
  switch (event.type) {
    case 'call.ended': {
      const parts = await loadLastReply(blobs, event.transcript);
      const reasoning = parts.flatMap((part) => (part.type === 'reasoning' ? part.text : [])).join('\n\n');
      const calls = filterToolCalls(parts).map((call) => ({
        callId: call.id,
        tool: call.name,
        input: readCallInput(call),
      }));
      return { text: joinTextParts(parts), reasoning, calls, ...event };
    }
    case 'tool.started':
      return { ...event, input: await loadInput(blobs, event) };
    case 'tool.ended':
      return { text: (await blobs.get(event.output)).text, ...event, input: await loadInput(blobs, event) };
    case 'boundary.ended':
      return { value: (await blobs.get(event.outcome.result)).value, ...event };
    default:
      return event;
  }
}

async function loadInput(blobs: Blobs, event: EventOfType<'tool.started' | 'tool.ended'>): Promise<Json> {
  if (event.input !== undefined) return event.input;
  const reply = event.transcript ? await loadLastReply(blobs, event.transcript) : [];
  const call = filterToolCalls(reply).find(({ id }) => id === event.callId);
  return call ? readCallInput(call) : null;
}
