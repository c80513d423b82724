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
  /** Set when part of this is a reserved worst case, because the provider never reported the real figure. */
  estimated?: true;
}

export const NO_USAGE: Usage = Object.freeze({ calls: 0, inputTokens: 0, outputTokens: 0, usd: 0 });

export function addUsage(a: Usage, b: Usage): Usage {
  const cachedTokens = (a.cachedTokens ?? 0) + (b.cachedTokens ?? 0);
  return {
    calls: a.calls + b.calls,
    inputTokens: a.inputTokens + b.inputTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    usd: a.usd === null || b.usd === null ? null : Math.round((a.usd + b.usd) * 1e12) / 1e12,
    ...(cachedTokens > 0 && { cachedTokens }),
    ...((a.estimated || b.estimated) && { estimated: true }),
  };
}

/** Whether one call was answered, or was cut off and may have been charged for. */
export function wasBilled(usage: Usage): boolean {
  return usage.calls > 0 || usage.estimated === true;
}
