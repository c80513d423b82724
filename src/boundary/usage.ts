/** The calls, tokens and dollars that were spent. */
export interface Usage {
  /** The number of model calls that were answered. The tokens and dollars also include calls that were cut off. */
  calls: number;
  /** Includes the cached tokens. */
  inputTokens: number;
  outputTokens: number;
  /** Null when a price is unknown. */
  usd: number | null;
  /** Input tokens read from the provider's prompt cache. */
  cachedTokens?: number;
  /** Set when part of this is an estimate, because the provider never reported the real figure. */
  estimated?: true;
  /** The part of `usd` that answered calls cost. It is given only when a call was interrupted. */
  answeredUsd?: number;
  /** The rest of `usd`: an estimate, on the safe side, of what interrupted calls may have cost. */
  interruptedUsd?: number;
}

export const NO_USAGE: Usage = Object.freeze({ calls: 0, inputTokens: 0, outputTokens: 0, usd: 0 });

export function addUsage(a: Usage, b: Usage): Usage {
  const cachedTokens = (a.cachedTokens ?? 0) + (b.cachedTokens ?? 0);
  const usd = a.usd === null || b.usd === null ? null : roundDollars(a.usd + b.usd);
  const interruptedUsd = roundDollars(getInterruptedUsd(a) + getInterruptedUsd(b));
  return {
    calls: a.calls + b.calls,
    inputTokens: a.inputTokens + b.inputTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    usd,
    ...(cachedTokens > 0 && { cachedTokens }),
    ...((a.estimated || b.estimated) && { estimated: true }),
    ...(usd !== null && interruptedUsd > 0 && { answeredUsd: roundDollars(usd - interruptedUsd), interruptedUsd }),
  };
}

/** The usage of one call does not split its dollars: they are all interrupted if it was not answered. */
function getInterruptedUsd({ calls, usd, estimated, interruptedUsd }: Usage): number {
  return interruptedUsd ?? (calls === 0 && estimated ? (usd ?? 0) : 0);
}

function roundDollars(usd: number): number {
  return Math.round(usd * 1e12) / 1e12;
}

/** Whether one call was answered, or was cut off and may have been charged for. */
export function wasBilled(usage: Usage): boolean {
  return usage.calls > 0 || usage.estimated === true;
}
