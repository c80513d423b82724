import { readCallInput } from '../boundary/message.ts';
import type { CallSummary, Result } from '../boundary/outcome.ts';
import type { Entry, ToolEntry } from '../boundary/transcript.ts';
import { filterToolCalls } from '../journal/transcripts.ts';

const MAX_CALLS = 30;
const MAX_VALUE_LENGTH = 100;
const MAX_INPUT_LENGTH = 400;

/** Sums up the tool calls of an agent's latest task, so that the parent of one that did not finish knows what was done. */
export function summarizeProgress(entries: Entry[]): Result['progress'] {
  const task = entries.slice(entries.findLastIndex((entry) => entry.role === 'user' && entry.brief));
  const calls = task.flatMap((entry, i) => {
    const made = entry.role === 'assistant' ? filterToolCalls(entry.parts) : [];
    return made
      .filter(({ name }) => name !== 'finish')
      .map((call): CallSummary => {
        const answer = task
          .slice(i)
          .find((later): later is ToolEntry => later.role === 'tool' && later.callId === call.id);
        const input = JSON.stringify(readCallInput(call), (_key, value) =>
          typeof value === 'string' ? shorten(value, MAX_VALUE_LENGTH) : value,
        );
        const status = !answer ? 'cut off' : answer.isError ? 'failed' : 'done';
        return { tool: call.name, input: shorten(input, MAX_INPUT_LENGTH), status };
      });
  });
  return calls.length > 0 ? { calls: calls.slice(-MAX_CALLS), total: calls.length } : undefined;
}

function shorten(text: string, length: number): string {
  return text.length > length ? `${[...text.slice(0, length)].slice(0, -1).join('')}…` : text;
}
