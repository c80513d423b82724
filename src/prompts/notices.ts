// Short notices that the runtime puts into a transcript.

export const ACCEPTED = 'Accepted.';

export const NOT_COMPLETED = 'This call did not complete: the task ended first.';

export const INTERRUPTED = `This call was interrupted before its result was recorded, and was not run again. It may have \
taken effect in full, in part or not at all. Check before you repeat it.`;

export const DENIED = 'The user denied this call, so it did not run. Go on without it.';

export function describeDenial(reason: string): string {
  return `This call was denied, so it did not run: ${reason}`;
}

export const COMPACTED = 'Earlier turns were compacted to fit your context. This is what happened in them:';

export function formatCutMark(shown: number, length: number, whole?: string): string {
  const more = whole ? `; read_result ${JSON.stringify({ ref: whole, offset: shown })} gives more` : '';
  return `[cut: ${shown} of ${length} characters shown${more}]`;
}

export const RESULTS_ARRIVED = 'These background tasks have ended.';

export function quoteParent(message: string): string {
  return `A message from the agent that gave you this task:\n${message}`;
}

export function describeLateMessages(id: string, messages: string[]): string {
  const quoted = messages.map((message) => JSON.stringify(message)).join(', ');
  return `${id} ended before it read ${quoted}. If that still matters, give it as a new task.`;
}
