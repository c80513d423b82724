import type { MetadataExtractor } from '@ai-sdk/openai-compatible';
import type { SharedV3ProviderMetadata } from '@ai-sdk/provider';
import { isObject, type Json, type JsonObject } from '../boundary/json.ts';
import { BrokenReply } from './errors/error-report.ts';

/**
 * Reads what the chat-completions package skips: the details of an error inside a 200 reply, and `reasoning_details`,
 * which hold signatures that a gateway needs back.
 */
export const metadataExtractor: MetadataExtractor = {
  extractMetadata: async ({ parsedBody }) => toMetadata(readDetails(parsedBody, 'message')),
  createStreamExtractor: () => {
    const details: Json[] = [];
    return {
      processChunk: (chunk) => {
        for (const fragment of readDetails(chunk, 'delta')) addFragment(details, fragment);
      },
      buildMetadata: () => toMetadata(details),
    };
  },
};

function readDetails(body: unknown, key: 'message' | 'delta'): Json[] {
  if (!isObject(body)) return [];
  const [first] = Array.isArray(body.choices) ? body.choices : [];
  const choice = isObject(first) ? first : {};
  const error = body.error || choice.error;
  if (error) throw new BrokenReply('The reply broke off', { cause: error });
  const message = choice[key];
  return isObject(message) && Array.isArray(message.reasoning_details) ? message.reasoning_details : [];
}

/** Joins the streamed fragments of a block, because its signature is valid only for the whole text. */
function addFragment(details: Json[], fragment: Json): void {
  const last = details.at(-1);
  if (!isObject(last) || !isObject(fragment) || !continues(last, fragment)) {
    details.push(fragment);
    return;
  }
  const merged = { ...fragment, ...last };
  for (const [name, value] of Object.entries(fragment)) {
    const isPiece = (name === 'text' || name === 'summary') && typeof value === 'string';
    if (isPiece) merged[name] = `${last[name] ?? ''}${value}`;
    else if (value) merged[name] = value;
  }
  details[details.length - 1] = merged;
}

function continues(block: JsonObject, fragment: JsonObject): boolean {
  const isText = block.type === 'reasoning.text' || block.type === 'reasoning.summary';
  const sameId = !block.id || !fragment.id || block.id === fragment.id;
  return isText && sameId && !block.signature && block.type === fragment.type && block.index === fragment.index;
}

/** The package sends whatever a message has under `openaiCompatible`, so the details are kept under that name. */
function toMetadata(details: Json[]): SharedV3ProviderMetadata | undefined {
  return details.length > 0 ? { openaiCompatible: { reasoning_details: details } } : undefined;
}
