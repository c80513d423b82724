import type { ModelPrice, PriceCalculation } from '@pydantic/genai-prices';
import { splitModelId } from './choose.ts';
import { localFacts } from './local/facts.ts';
import type { ModelFacts, Prices } from './model.ts';

/** The tokens of one call. `input` includes those read from the cache and written to it. */
export interface TokenCounts {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
}

export interface PricedFacts extends ModelFacts {
  /** Returns the cost in dollars of the tokens that a call used, or null if the price is unknown. */
  charge(tokens: TokenCounts): number | null;
}

/** Dollars per million tokens. A tier applies to the whole call, once its input is over the tier's start. */
type Rate = NonNullable<ModelPrice[string]>;
type Rates = Record<keyof TokenCounts, Rate>;
type TokenLimits = Pick<ModelFacts, 'contextTokens' | 'maxOutputTokens' | 'minCachedTokens'>;

/** Any model can be served under these prefixes, so a model's name says nothing about its price. */
const UNLISTED = new Set(['local', 'ollama', 'openai-compatible', 'openhands', 'scripted']);

/** Returns what is known of a model without a key or a call. The job's prices override the built-in table. */
export async function describeModel(id: string, prices: Prices): Promise<PricedFacts> {
  const { prefix, name } = splitModelId(id);
  const listed = UNLISTED.has(prefix) ? null : await lookUpPrice(prefix, name);
  const key = [id, name].find((candidate) => Object.hasOwn(prices, candidate));
  const own = key === undefined ? undefined : prices[key];
  const free = prefix === 'local' ? { input: 0, output: 0 } : undefined;
  const given = own ?? free;
  const rates = given ? completeRates(given, findMaker(prefix, name)) : listed && readListedRates(listed);

  const charge = (tokens: TokenCounts): number | null => (rates ? computeCost(rates, tokens) : null);
  const bounds =
    prefix === 'local'
      ? localFacts(id)
      : chooseTokenLimits(findMaker(prefix, name), name, listed?.model.context_window);
  return {
    ...bounds,
    id,
    charge,
    price: (input, output) => charge({ input, output }),
    worstPrice: (input, output) =>
      rates &&
      Math.max(
        computeCost(rates, { input, output }),
        computeCost(rates, { input, output, cacheRead: input }),
        computeCost(rates, { input, output, cacheWrite: input }),
      ),
  };
}

async function lookUpPrice(providerId: string, name: string): Promise<PriceCalculation | null> {
  const { calcPrice } = await import('@pydantic/genai-prices');
  return calcPrice({ input_tokens: 1, output_tokens: 1 }, name, { providerId });
}

/** A cloud serves other companies' models, which keep their own bounds and rules for caching. */
function findMaker(prefix: string, name: string): string {
  if (prefix === 'azure') return 'openai';
  if (prefix !== 'bedrock' && prefix !== 'vertex') return prefix;
  if (name.includes('claude')) return 'anthropic';
  return prefix === 'vertex' ? 'google' : prefix;
}

function chooseTokenLimits(prefix: string, name: string, listedWindow: number | undefined): TokenLimits {
  if (prefix === 'ollama') return { contextTokens: 16_384, maxOutputTokens: 4096 };
  const contextTokens = listedWindow ?? 128_000;
  const isReasoningModel = ['anthropic', 'openai', 'google'].includes(prefix) && !/^gemini-(1|2\.0)/.test(name);
  const usual = /(^|\.)(claude-3|gpt-3|gpt-4-)/.test(name) ? 4096 : isReasoningModel ? 16_384 : 8192;
  const maxOutputTokens = Math.min(usual, Math.floor(contextTokens / 4));
  return { contextTokens, maxOutputTokens, minCachedTokens: findMinCachedTokens(prefix, name) };
}

/**
 * When a model's own minimum is unknown, the provider's highest is used, so that no sibling waits for a cache entry
 * that is never written.
 */
function findMinCachedTokens(prefix: string, name: string): number | undefined {
  if (prefix === 'anthropic') return /sonnet-4-[05]|opus-4-[01]/.test(name) ? 1024 : 4096;
  if (prefix === 'openai') return 1024;
  return prefix === 'google' ? 4096 : undefined;
}

function completeRates({ input, output, cacheRead, cacheWrite }: Prices[string], prefix: string): Rates {
  const usualWrite = prefix === 'anthropic' ? input * 1.25 : input;
  return { input, output, cacheRead: cacheRead ?? input, cacheWrite: cacheWrite ?? usualWrite };
}

function readListedRates({ model, model_price: price }: PriceCalculation): Rates | null {
  // An embedding model writes nothing, so the table has no price for its output.
  const { input_mtok: input, output_mtok: output = model.id.includes('embed') ? 0 : undefined } = price;
  if (input === undefined || output === undefined) return null;
  return { input, output, cacheRead: price.cache_read_mtok ?? input, cacheWrite: price.cache_write_mtok ?? input };
}

function computeCost(rates: Rates, { input, output, cacheRead = 0, cacheWrite = 0 }: TokenCounts): number {
  const at = (rate: Rate): number =>
    typeof rate === 'number' ? rate : (rate.tiers.findLast((tier) => input > tier.start)?.price ?? rate.base);
  const millionths =
    Math.max(0, input - cacheRead - cacheWrite) * at(rates.input) +
    cacheRead * at(rates.cacheRead) +
    cacheWrite * at(rates.cacheWrite) +
    output * at(rates.output);
  return Math.round(millionths * 1e6) / 1e12;
}
