import type { WriteUpHold } from '../../agent/context.ts';
import type { Part } from '../../boundary/message.ts';
import type { Blobs } from '../../journal/blobs.ts';
import { findParentBoundary, type RunRecord } from '../../journal/record.ts';
import { FRAMING_TOKENS } from '../../prompts/build-prompt.ts';
import type { TokenBounds } from '../../prompts/messages.ts';
import { countMessageBytes, measureHead } from '../../prompts/messages.ts';
import { getStopSignal, type StepContext } from '../runtime.ts';
import { findClient } from '../steps/client.ts';
import { unlessStopped } from '../unless-stopped.ts';

/** The largest size assumed for a token, when a bound in tokens is converted to bytes. */
export const BYTES_PER_TOKEN = 4;
/** The size of the tags around one child's result, including the cause if the child failed. */
const BYTES_PER_CHILD = 300;
/** The reply limits to try when the remaining dollars do not cover the model's default limit. */
const LOWER_BOUNDS = [8192, 4096, 2048, 1024];
const WRITE_UP_TOKENS = 4096;
const DECLARED_TYPES = ['worker', 'supervisor'];

/**
 * Lists the reply limits to ask the budget for, largest first. A limit that the user set and the room for reasoning are
 * never lowered.
 */
export function listOutputBounds({ task }: StepContext, { maxOutputTokens, reasoningTokens }: TokenBounds): number[] {
  const lower = task.agent.maxOutputTokens === undefined ? LOWER_BOUNDS : [];
  return [maxOutputTokens, ...lower.filter((bound) => bound < maxOutputTokens)].map((bound) => bound + reasoningTokens);
}

/**
 * Estimates the worst-case cost of the call in which this agent will read its children's results, before any has been
 * written.
 */
export async function estimateWriteUp(
  context: StepContext,
  { children, tokens }: { children: number; tokens?: number },
): Promise<WriteUpHold> {
  const { boundaryId, task, scope } = context.task.brief;
  const resources = await unlessStopped(context.runtime.resources.get(context), getStopSignal(context));
  if ('stopped' in resources) return { boundaryId, usd: 0, usdPerByte: 0, mostUsd: 0 };
  const { models, head, contextTokens, maxOutputTokens } = resources;
  // Any of its models may be the one that makes the call.
  const worstPrice = (input: number, output: (model: TokenBounds) => number): number =>
    Math.max(...models.map((model) => model.facts.worstPrice(input, output(model)) ?? 0));
  if (findClient(context)) return { boundaryId, usd: 0, usdPerByte: 0, mostUsd: 0, free: true };
  const soFar = tokens ?? measureHead(head).bytes + Buffer.byteLength(JSON.stringify([task, scope]));
  const output = context.task.agent.maxOutputTokens ?? Math.min(maxOutputTokens, WRITE_UP_TOKENS);
  // Its own ancestors will have to read what it writes.
  const onward = context.task.above.reduce((sum, { usdPerByte }) => sum + usdPerByte * output * BYTES_PER_TOKEN, 0);
  const priceWriteUp = (input: number): number =>
    worstPrice(FRAMING_TOKENS + input, ({ reasoningTokens }) => output + reasoningTokens) + onward;
  const mostUsd = priceWriteUp(contextTokens * BYTES_PER_TOKEN);
  return {
    boundaryId,
    usd: Math.min(mostUsd, priceWriteUp(soFar + children * BYTES_PER_CHILD)),
    usdPerByte: worstPrice(1000, () => 0) / 1000,
    mostUsd,
  };
}

/** Counts the bytes of a reply that may reach the parent. A reply that calls any tool but `finish` counts as none. */
export function countReturnBytes(parts: Part[]): number {
  if (parts.some((part) => part.type === 'call' && part.name !== 'finish')) return 0;
  return countMessageBytes([{ role: 'assistant', parts: parts.filter(({ type }) => type !== 'reasoning') }]);
}

/**
 * Counts, for each declared parent, the bytes of its descendants' accepted returns, which a resumed run will not make
 * again.
 */
export async function countAcceptedBytes(blobs: Blobs, record: RunRecord): Promise<Record<string, number>> {
  const bytes: Record<string, number> = {};
  for (const boundary of record.boundaries.values()) {
    if (boundary.outcome?.status !== 'accepted' || !DECLARED_TYPES.includes(boundary.agentType ?? '')) continue;
    const size = Buffer.byteLength(JSON.stringify((await blobs.get(boundary.outcome.result)).value));
    for (let above = findParentBoundary(record, boundary); above; above = findParentBoundary(record, above)) {
      bytes[above.id] = (bytes[above.id] ?? 0) + size;
    }
  }
  return bytes;
}
