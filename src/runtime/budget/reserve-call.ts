import { type Cause, createLimitCause } from '../../boundary/outcome.ts';
import { NO_USAGE, type Usage, wasBilled } from '../../boundary/usage.ts';
import type { Answer, CallFailure, ModelFacts } from '../../models/model.ts';
import type { PromptSize } from '../../prompts/build-prompt.ts';
import { FRAMING_TOKENS } from '../../prompts/messages.ts';
import type { AgentModel } from '../agent-resources.ts';
import { getStopSignal, type StepContext } from '../runtime.ts';
import { formatDollars, type Reservation } from './ledger.ts';
import { hasSpendingLimit } from './limits.ts';
import { boundReturnTokens, callsTools, priceReading } from './write-up.ts';

interface CallOptions {
  model: AgentModel;
  size: PromptSize;
  /** The tokens that a model object adds to the bound on its reply, unless that is not known yet. */
  addedTokens: number | undefined;
  /** It is the first call of an agent that has no results to write up. */
  fresh: boolean;
}

/** A call that the budget has room for. */
export interface ReservedCall {
  maxOutputTokens: number;
  /** What the call counts as if nothing more is ever known of it. */
  worst: Usage;
  /** Set if the cap left room only for a shorter reply than usual. */
  lowered?: Cause;
  /** Returns what the call cost, or may have cost if it was interrupted. */
  charge(result: Answer | CallFailure): Usage;
  /** Replaces the reservation with the charge. `answer` is given if the agent will go on from it. */
  settle(usage: Usage, answer?: Answer): Promise<void>;
}

/** The bound on a reply is never lowered below this. */
const MIN_REPLY_TOKENS = 256;

/** For each model, the most that it has been seen to count for each token of `boundTokens`, if that is above 1. */
const undercounts = new WeakMap<ModelFacts, number>();

/**
 * Reserves a call's worst case: a token for each byte that the provider has not counted, and the longest reply. If that
 * does not fit the cap even alone, the call takes what is left. Its input is then priced by `boundTokens`, and its
 * reply is bounded by the rest of the money.
 */
export async function reserveCall(context: StepContext, options: CallOptions): Promise<ReservedCall | Cause> {
  const { model, size, addedTokens, fresh } = options;
  const { runtime, task } = context;
  const { above } = task;
  const undercount = undercounts.get(model.facts) ?? 1;
  const framing = size.counted > 0 ? 0 : FRAMING_TOKENS;
  const safeInput = size.counted + Math.ceil(size.bound * undercount);
  const mostInput = Math.max(safeInput, size.counted + size.bytes) + framing;
  // A bound that the user set and the room for reasoning are never lowered.
  const longest = model.maxOutputTokens;
  const shortest = task.agent.maxOutputTokens === undefined ? Math.min(longest, MIN_REPLY_TOKENS) : longest;
  const fixed = model.reasoningTokens + (addedTokens ?? 0);

  const estimate = (inputTokens: number, outputTokens: number): Usage => {
    const usd = runtime.replay ? 0 : model.facts.worstPrice(inputTokens, outputTokens);
    return { calls: 0, inputTokens, outputTokens, usd, estimated: true };
  };
  const price = (input: number, reply: number): number =>
    runtime.replay ? 0 : (estimate(input, reply + fixed).usd ?? 0) + priceReading(above, reply);

  const wanted = price(mostInput, longest);
  // A call whose cost is not known keeps all that is left of the user's cap, so that no other starts beside it.
  const usd = addedTokens === undefined ? Math.max(wanted, runtime.setup.limits.usd ?? 0) : wanted;
  const call = { usd, leastUsd: price(safeInput + framing, shortest), above };
  const reservation: Reservation = { boundaryId: task.brief.boundaryId, call, fresh };
  const refusal = await runtime.budget.reserve(reservation, getStopSignal(context));
  if (refusal) return refusal;

  const input = call.usd < wanted ? safeInput + framing : mostInput;
  const usdForLongest = price(input, longest);
  const share = call.usd < usdForLongest ? (call.usd - call.leastUsd) / (usdForLongest - call.leastUsd) : 1;
  const reply = shortest + Math.floor((longest - shortest) * share);
  const worst = estimate(input, reply + fixed);
  const cap = `limits.usd is ${formatDollars(runtime.limits.usd)}`;
  return {
    maxOutputTokens: reply + model.reasoningTokens,
    worst,
    lowered:
      reply < longest ? createLimitCause(`${cap}: what was left paid for a reply of ${reply} tokens`) : undefined,
    charge(result) {
      if (result.ok) return result.usage;
      if (!result.maybeBilled) return { ...NO_USAGE, usd: worst.usd === null ? null : 0 };
      const { writtenTokens } = result;
      return writtenTokens === undefined ? worst : estimate(safeInput, Math.min(writtenTokens, worst.outputTokens));
    },
    settle(usage, answer) {
      const seen = answer && !usage.estimated ? (usage.inputTokens - size.counted - framing) / size.bound : 0;
      const known = undercounts.get(model.facts) ?? 1;
      if (seen > known) undercounts.set(model.facts, Math.max(known, Math.min(seen, size.bytes / size.bound)));
      return runtime.budget.settle(reservation, {
        usd: usage.usd ?? 0,
        billed: wasBilled(usage),
        returnTokens: answer && boundReturnTokens(answer.parts) * undercount,
        goesOn: answer && callsTools(answer.parts) && hasSpendingLimit(runtime.setup.limits),
      });
    },
  };
}
