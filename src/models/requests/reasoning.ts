import type { JsonObject } from '../../boundary/json.ts';
import { isObject } from '../../boundary/json.ts';
import type { ModelSettings, ReasoningEffort } from '../../boundary/model-settings.ts';

/** The tokens that each effort adds to the bound on a reply. A model that takes a thinking budget gets this number. */
const REASONING_TOKENS: Record<ReasoningEffort, number> = {
  none: 0,
  minimal: 1024,
  low: 2048,
  medium: 8192,
  high: 16_384,
  xhigh: 24_576,
};

/** Anthropic's smallest budget, and the one that its package sends when none is given. */
const SMALLEST_BUDGET = 1024;
const CLAUDE_WITH_BUDGET = /claude-(3|(haiku|sonnet|opus)-4(-[0-5])?(?!-?\d(\D|$)))/;

export interface ReasoningRequest {
  effort: ReasoningEffort;
  /** The budget for a model that takes one. */
  tokens: number;
  /** The model's name, without its provider. */
  name: string;
}

/** Writes an effort as the options of one provider's package. */
export type ReasoningForm = (request: ReasoningRequest) => JsonObject;

export const REASONING_FORMS = {
  anthropic({ effort, tokens, name }): JsonObject {
    if (effort === 'none') return { thinking: { type: 'disabled' } };
    if (CLAUDE_WITH_BUDGET.test(name)) return { thinking: { type: 'enabled', budgetTokens: tokens } };
    return { thinking: { type: 'adaptive' }, effort: effort === 'minimal' ? 'low' : effort };
  },
  bedrock({ effort, tokens, name }): JsonObject {
    if (effort === 'none') return { reasoningConfig: { type: 'disabled' } };
    if (CLAUDE_WITH_BUDGET.test(name)) return { reasoningConfig: { type: 'enabled', budgetTokens: tokens } };
    const type = name.includes('claude') ? 'adaptive' : 'enabled';
    return { reasoningConfig: { type, maxReasoningEffort: effort === 'minimal' ? 'low' : effort } };
  },
  // The package goes by a model's name to tell whether it reasons, and an Azure deployment can have any name.
  azure: ({ effort }): JsonObject => ({ reasoningEffort: effort, forceReasoning: true }),
  gemini({ effort, tokens, name }): JsonObject {
    if (name.startsWith('gemini-2')) return { thinkingConfig: { thinkingBudget: tokens } };
    const levels: Partial<Record<ReasoningEffort, string>> = { none: 'minimal', xhigh: 'high' };
    return { thinkingConfig: { thinkingLevel: levels[effort] ?? effort } };
  },
  ollama: ({ effort }): JsonObject => ({ think: effort !== 'none' }),
  openRouter: ({ effort }): JsonObject => ({ reasoning: { effort } }),
  effort: ({ effort }): JsonObject => ({ reasoningEffort: effort }),
} satisfies Record<string, ReasoningForm>;

/** How many tokens to reserve for reasoning. A budget in the user's own `providerOptions` is taken as it is. */
export function countReasoningTokens(settings: ModelSettings | undefined, contextTokens: number): number {
  const budgets = Object.values(settings?.providerOptions ?? {}).map(readAddedBudget);
  const forEffort = Math.min(REASONING_TOKENS[settings?.reasoning ?? 'none'], Math.floor(contextTokens / 4));
  return Math.max(0, ...budgets) || forEffort;
}

/** The thinking budget in a provider's options, which Anthropic's and Bedrock's packages add to the bound on a reply. */
export function readAddedBudget(options: Readonly<Record<string, unknown>>): number {
  const thinking = options.thinking ?? options.reasoningConfig;
  if (!isObject(thinking) || thinking.type !== 'enabled') return 0;
  if (typeof thinking.budgetTokens === 'number') return thinking.budgetTokens;
  return options.thinking ? SMALLEST_BUDGET : 0;
}
