import type { WriteUpHold } from '../../agent/context.ts';
import type { Part } from '../../boundary/message.ts';
import { boundTokens } from '../../boundary/token-bound.ts';
import type { Blobs } from '../../journal/blobs.ts';
import { findParentBoundary, type RunRecord } from '../../journal/record.ts';
import { boundMessageTokens, FRAMING_TOKENS, measureHead, type TokenBounds } from '../../prompts/messages.ts';
import { getStopSignal, type StepContext } from '../runtime.ts';
import { findClient } from '../steps/client.ts';
import { unlessStopped } from '../unless-stopped.ts';

/** `boundTokens` gives most text no more than this many tokens for each that a provider counts. */
const BOUND_PER_TOKEN = 4;
/** The tags around one child's result, with the cause if the child failed. The child's name comes on top. */
const TOKENS_PER_CHILD = 42;
const WRITE_UP_TOKENS = 4096;
/**
 * Under a small cap, a write-up's reply is held to a share of it, but to no fewer tokens than these. An agent below the
 * root gets less, because its children's results still go up if its own reply is cut.
 */
const SMALL_CAP = { rootShare: 0.05, share: 0.005, tokens: 1024 };
const DECLARED_TYPES = ['worker', 'supervisor'];

/**
 * Estimates the worst-case cost of the call in which this agent will read its children's results, before any has been
 * written. `children` holds their names, and `tokens` is the provider's count of the agent's transcript so far.
 */
export async function estimateWriteUp(
  context: StepContext,
  { children, tokens }: { children: string[]; tokens?: number },
): Promise<WriteUpHold> {
  const { boundaryId, task, scope } = context.task.brief;
  const resources = await unlessStopped(context.runtime.resources.get(context), getStopSignal(context));
  if ('stopped' in resources) return { boundaryId, usd: 0, usdPerByte: 0, mostUsd: 0 };
  const { models, head, contextTokens, maxOutputTokens } = resources;
  // Any of its models may be the one that makes the call.
  const worstPrice = (input: number, output: (model: TokenBounds) => number): number =>
    Math.max(...models.map((model) => model.facts.worstPrice(input, output(model)) ?? 0));
  if (findClient(context) || context.task.agent.onlyCollects)
    return { boundaryId, usd: 0, usdPerByte: 0, mostUsd: 0, free: true };
  const soFar = tokens ?? measureHead(head).bound + boundTokens(JSON.stringify([task, scope]));
  const frames = children.length * TOKENS_PER_CHILD + boundTokens(children.join(' '));
  const shareUsd = context.runtime.limits.usd * (context.task.above.length > 0 ? SMALL_CAP.share : SMALL_CAP.rootShare);
  const affordable = Math.max(SMALL_CAP.tokens, shareUsd / worstPrice(0, () => 1) || 0);
  const output = context.task.agent.maxOutputTokens ?? Math.min(maxOutputTokens, WRITE_UP_TOKENS, affordable);
  const priceWriteUp = (input: number): number =>
    worstPrice(FRAMING_TOKENS + input, ({ reasoningTokens }) => output + reasoningTokens) +
    priceReading(context.task.above, output);
  const mostUsd = priceWriteUp(contextTokens * BOUND_PER_TOKEN);
  return {
    boundaryId,
    usd: Math.min(mostUsd, priceWriteUp(soFar + frames)),
    usdPerByte: worstPrice(1000, () => 0) / 1000,
    mostUsd,
  };
}

/** Returns how much the holds of these ancestors may grow when a reply of this many tokens comes up. */
export function priceReading(above: WriteUpHold[], outputTokens: number): number {
  return above.reduce((sum, { usdPerByte }) => sum + usdPerByte * outputTokens * BOUND_PER_TOKEN, 0);
}

export function callsTools(parts: Part[]): boolean {
  return parts.some((part) => part.type === 'call' && part.name !== 'finish');
}

/** Bounds the tokens of a reply that may reach the parent. A reply that calls any tool but `finish` counts as none. */
export function boundReturnTokens(parts: Part[]): number {
  if (callsTools(parts)) return 0;
  return boundMessageTokens([{ role: 'assistant', parts: parts.filter(({ type }) => type !== 'reasoning') }]);
}

/**
 * Counts, for each declared parent, the tokens of its descendants' accepted returns, which a resumed run will not make
 * again.
 */
export async function boundAcceptedTokens(blobs: Blobs, record: RunRecord): Promise<Record<string, number>> {
  const tokens: Record<string, number> = {};
  for (const boundary of record.boundaries.values()) {
    if (boundary.outcome?.status !== 'accepted' || !DECLARED_TYPES.includes(boundary.agentType ?? '')) continue;
    const size = boundTokens(JSON.stringify((await blobs.get(boundary.outcome.result)).value));
    for (let above = findParentBoundary(record, boundary); above; above = findParentBoundary(record, above)) {
      tokens[above.id] = (tokens[above.id] ?? 0) + size;
    }
  }
  return tokens;
}
