import { BrieftreeError } from '../../boundary/errors.ts';
import type { ModelSettings } from '../../boundary/model-settings.ts';
import type { AgentType, Limits, TreeNode } from '../../boundary/spec.ts';
import { describeModel } from '../../models/facts.ts';
import { isLocalModel } from '../../models/local/facts.ts';
import type { ModelFacts } from '../../models/model.ts';
import { countReasoningTokens } from '../../models/requests/reasoning.ts';
import type { TokenBounds } from '../../prompts/messages.ts';
import { listModels, resolveModel, type Setup } from '../setup.ts';

export type ResolvedLimits = Limits & Required<Pick<Limits, 'usd' | 'depth' | 'agents' | 'turns' | 'repairs'>>;

const DEFAULTS = { usd: 10, depth: 3, subAgents: 100, turns: 50, repairs: 2 };

/** Whether the user has set a limit that may end the run before its work is done. */
export function hasSpendingLimit({ usd, calls }: Limits): boolean {
  return usd !== undefined || calls !== undefined;
}

/** Resolves an agent's context window and reply limit. Its type's values take precedence over its model's. */
export function resolveTokenBounds(
  agent: Partial<TokenBounds> & { settings?: ModelSettings },
  model: ModelFacts,
): TokenBounds {
  const contextTokens = agent.contextTokens ?? model.contextTokens;
  const maxOutputTokens = agent.maxOutputTokens ?? Math.min(model.maxOutputTokens, Math.floor(contextTokens / 4));
  // The embedded model always runs with thinking off.
  const reasoningTokens = isLocalModel(model.id) ? 0 : countReasoningTokens(agent.settings, contextTokens);
  return { contextTokens, maxOutputTokens, reasoningTokens };
}

/** Every declared agent, the root first, with the number of boundaries above it. */
export function listDeclaredAgents(setup: Setup): { type: AgentType; depth: number }[] {
  const walk = (node: TreeNode, depth: number): { type: AgentType; depth: number }[] => [
    { type: setup.types[node.type] as AgentType, depth },
    ...node.children.flatMap((child) => walk(child, depth + 1)),
  ];
  return walk(setup.tree, 0);
}

/** The user's limits with the defaults, which stop runaway delegation and leave room for the whole declared tree. */
export async function resolveLimits(setup: Setup): Promise<ResolvedLimits> {
  const given: Limits = JSON.parse(JSON.stringify(setup.limits));
  const models = new Map<string, ModelFacts>();
  for (const id of listModels(setup)) models.set(id, await describeModel(id, setup.prices));
  const declared = listDeclaredAgents(setup);
  const inUse = declared.some(({ type }) => type.delegation)
    ? Object.values(setup.types)
    : declared.map(({ type }) => type);
  const listFacts = (types: AgentType[]): ModelFacts[] =>
    listModels(setup, types).map((id) => models.get(id) as ModelFacts);
  const embedding = setup.retrieval ? [await describeModel(setup.retrieval.embeddings, setup.prices)] : [];
  const unpriced =
    given.usd === undefined
      ? undefined
      : [...listFacts([...new Set(inUse)]), ...embedding].find((model) => model.price(1, 1) === null);
  if (unpriced) {
    const fix = `Add prices: {"${unpriced.id}": {input: …, output: …}} in dollars per million tokens, or use limits.calls.`;
    throw new BrieftreeError('bad-job', `limits.usd cannot be kept: the price of ${unpriced.id} is unknown. ${fix}`);
  }

  const defaults = { ...DEFAULTS, agents: DEFAULTS.subAgents + declared.length - 1 };
  for (const { type, depth } of declared.length > 1 ? declared : []) {
    const agent = { ...type, ...resolveModel(setup, type) };
    const fullCall = Math.max(
      ...listFacts([type]).map((model) => priceFullCall(resolveTokenBounds(agent, model), model)),
    );
    defaults.usd += fullCall * (setup.reviewer ? 2 : 1) * (1 + (given.repairs ?? DEFAULTS.repairs));
    defaults.depth = Math.max(defaults.depth, depth + (type.delegation ? 1 : 0));
    defaults.agents += type.delegation?.maxChildren ?? 0;
  }
  const { subAgents: _, ...limits } = { ...defaults, ...given };
  return limits;
}

function priceFullCall({ contextTokens, maxOutputTokens, reasoningTokens }: TokenBounds, model: ModelFacts): number {
  return model.worstPrice(contextTokens, maxOutputTokens + reasoningTokens) ?? 0;
}
