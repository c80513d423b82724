import type { Reply } from '../agent/context.ts';
import { isObject, type Json, parseLoosely } from '../boundary/json.ts';
import { joinTextParts, type Part, type PromptHead } from '../boundary/message.ts';
import { filterToolCalls } from '../journal/transcripts.ts';

interface ReadOptions {
  head: PromptHead;
  stop: Reply['stop'];
  /** Whether the contract takes text as it is. */
  plain: boolean;
  maxOutputTokens: number;
}

/** Takes the returned value out of a reply, whether that came as text or as a call to `finish`. */
export function readReturn(
  parts: Part[],
  { head, stop, plain, maxOutputTokens }: ReadOptions,
): { value: Json } | { fault: string } {
  if (stop === 'cut')
    return {
      fault: `Your reply was cut off at the limit of ${maxOutputTokens} tokens, and none of it was used. Be briefer.`,
    };
  if (stop !== 'done') return { fault: 'Your reply was refused or stopped by the provider, and none of it was used.' };

  const [finish] = filterToolCalls(parts);
  const text = (finish?.input ?? joinTextParts(parts)).trim();
  if (text === '') return { fault: 'Your reply was empty.' };
  if (!finish && plain) return { value: text };
  if (!finish && head.tools.length > 0 && !head.withoutTools)
    return { fault: 'You replied with text. Return by calling finish.' };

  const parsed = parseLoosely(text);
  if ('error' in parsed) return { fault: `Your return must be one JSON object that fits the schema: ${parsed.error}` };
  if (!plain) return parsed;
  const message = isObject(parsed.value) ? parsed.value.message : undefined;
  return typeof message === 'string' && message.trim() !== ''
    ? { value: message }
    : { fault: 'message: must be your whole answer, as text.' };
}
