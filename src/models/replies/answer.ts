import type { Message, Part, PromptHead } from '../../boundary/message.ts';
import { estimateTokens } from '../../boundary/tokens.ts';
import type { Usage } from '../../boundary/usage.ts';
import type { PricedFacts } from '../facts.ts';
import type { Answer, ModelRequest } from '../model.ts';
import { type AdaptedHead, restorePart } from '../requests/head.ts';
import { type Reply, withUniqueCallIds } from './reply.ts';
import { separateThinking } from './think-tags.ts';

/** Turns a provider's reply into an answer in the caller's own schemas, with its price. */
export function toAnswer(reply: Reply, head: AdaptedHead, request: ModelRequest, facts: PricedFacts): Answer {
  const parts = separateThinking(reply.parts)
    .filter(isWorthKeeping)
    .map((part) => restorePart(part, head));
  const usage = countUsage(reply, request, facts);
  return { ok: true, parts: withUniqueCallIds(parts, request.messages), stop: reply.stop, usage };
}

function isWorthKeeping(part: Part): boolean {
  return part.type === 'call' || part.text !== '' || part.provider !== undefined;
}

/** No request has zero input tokens, so a count of zero is treated as missing and is estimated. */
function countUsage({ usage, parts }: Reply, request: ModelRequest, facts: PricedFacts): Usage {
  const countedInput = usage?.inputTokens?.total || undefined;
  const countedOutput = countOutput(usage) || (countedInput && usage?.outputTokens?.total);
  const input = countedInput ?? estimateInput(request.head, request.messages);
  const output = countedOutput ?? estimateParts(parts);
  const { cacheRead, cacheWrite } = usage?.inputTokens ?? {};
  return {
    calls: 1,
    inputTokens: input,
    outputTokens: output,
    usd: facts.charge({ input, output, cacheRead, cacheWrite }),
    ...(cacheRead ? { cachedTokens: cacheRead } : {}),
    ...((countedInput === undefined || countedOutput === undefined) && { estimated: true }),
  };
}

/** Some providers, xAI among them, leave reasoning out of the output's count, and charge for it all the same. */
function countOutput(usage: Reply['usage']): number {
  const { total = 0, reasoning = 0 } = usage?.outputTokens ?? {};
  const input = usage?.inputTokens?.total;
  const rest = input ? Number(usage?.raw?.total_tokens ?? 0) - input : 0;
  return Math.max(reasoning > total ? total + reasoning : total, rest || 0);
}

export function estimateInput(head: PromptHead, messages: Message[]): number {
  return messages.reduce(
    (sum, message) =>
      sum + (message.role === 'assistant' ? estimateParts(message.parts) : estimateTokens(message.text)),
    estimateTokens(JSON.stringify({ ...head, withoutTools: undefined })),
  );
}

function estimateParts(parts: Part[]): number {
  return parts.reduce(
    (sum, part) => sum + estimateTokens(part.type === 'call' ? part.name + part.input : part.text),
    0,
  );
}
