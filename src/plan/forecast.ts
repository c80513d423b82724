import type { AgentType, Estimate } from '../boundary/spec.ts';
import { NO_USAGE, type Usage } from '../boundary/usage.ts';
import { measureHead } from '../prompts/messages.ts';
import type { AgentMetrics } from '../report/compare/design.ts';
import type { AgentResources } from '../runtime/agent-resources.ts';
import { countOutputUnits, type UsageProfile } from './history.ts';
import type { SizedAgent } from './prompt-sizes.ts';

/** These figures are assumed for an agent with tools when nothing is known about its usage. */
const GUESS = { toolCalls: 3, tokensPerResult: 1000, tokensPerCall: 50 };
/** An agent that has only the default reading tools has already been shown the best passages, so it needs fewer calls. */
const READING_GUESS = { ...GUESS, toolCalls: 1, tokensPerResult: 3000 };

const REVIEW_GUESS = {
  cases: 8,
  tokensPerPassage: 300,
  tokensPerClaim: 80,
  tokensPerOpinion: 45,
  mostTableTokens: 12_000,
};

/** Where a forecast figure comes from. `guess` means that an agent with tools has no estimate and no earlier run. */
export type Basis = 'estimate' | 'runs' | 'prompts' | 'guess';

/**
 * Forecasts one agent's usage. Each figure comes from the job's estimate, else earlier runs, else the prompt's size.
 */
export function forecastUsage(agent: SizedAgent, type: AgentType, profile: UsageProfile | undefined): AgentMetrics {
  const { id, node, depth, resources, ownTokens, childTokens, cut } = agent;
  const { estimate = {} } = type;
  const shape = {
    id,
    depth,
    hasChildren: node.children.length > 0,
    holds: node.children.filter((child) => child.type === 'worker').length,
    window: resources.contextTokens,
  };
  if (type.onlyCollects) return { ...shape, usage: NO_USAGE, toolCalls: 0, largestInput: 0 };
  const guess = agent.hasReadingTools ? READING_GUESS : GUESS;
  const { count: groups = 1, cutPromptTokens = 0 } = agent.groups ?? {};
  const cutCalls = cutPromptTokens > 0 && !profile && estimate.calls === undefined ? 1 : 0;
  const usualCalls = estimate.calls ?? (guess.toolCalls + 1) * groups;
  const usualToolCalls = hasTools(type, [agent]) ? Math.max(0, usualCalls - groups) : 0;
  const toolCalls = estimate.toolCalls ?? profile?.toolCalls ?? usualToolCalls;
  const calls = estimate.calls ?? profile?.calls ?? toolCalls + groups;

  // Every call sends the whole transcript again, which is taken to grow evenly. Each group has a transcript of its own.
  const sent = ownTokens + childTokens - cut;
  const growth = (guess.tokensPerResult * toolCalls) / groups;
  let input = calls * sent + (growth * Math.max(0, calls - groups)) / 2 + cutCalls * cutPromptTokens;
  let largestInput = Math.max(ownTokens + childTokens + growth, cutPromptTokens);
  if (estimate.input !== undefined) {
    input = estimate.input + calls * (childTokens - cut);
    largestInput = (2 * estimate.input) / (Math.max(1, calls) + 1) + childTokens;
  } else if (profile) {
    input = (profile.input * sent * calls) / profile.calls;
    largestInput = profile.largest * (ownTokens + childTokens);
  }
  const measured = profile && profile.output * countOutputUnits(type, node.scope);
  const written = agent.returns + guess.tokensPerCall * toolCalls + cutCalls * resources.maxOutputTokens;
  const output = estimate.output ?? measured ?? written;

  // Each call is priced separately, since a provider's rate may depend on the size of the call.
  const priced = Math.max(1, calls + cutCalls);
  const perCall = resources.facts.price(input / priced, output / priced);
  return {
    ...shape,
    usage: {
      calls: calls + cutCalls,
      inputTokens: input,
      outputTokens: output,
      usd: perCall === null ? null : perCall * priced,
    },
    toolCalls,
    largestInput,
  };
}

/** Forecasts the reviewer's call for one agent's return. It reads each claim with a passage, and each sentence with the table. */
export function forecastReview(
  { node, childTokens, cut, groups }: SizedAgent,
  { contract, onlyCollects }: AgentType,
  reviewer: AgentResources,
): Usage {
  const isProse = contract.kind === 'prose';
  const isCustom = contract.kind === 'custom' && contract.claims !== undefined && node.children.length === 0;
  const cases = contract.kind === 'findings' ? contract.questions.length : isProse || isCustom ? REVIEW_GUESS.cases : 0;
  if (cases === 0 || onlyCollects) return NO_USAGE;
  const evidence = isProse
    ? Math.min(childTokens - cut, REVIEW_GUESS.mostTableTokens)
    : cases * REVIEW_GUESS.tokensPerPassage;
  const inputTokens = measureHead(reviewer.head).tokens + evidence + cases * REVIEW_GUESS.tokensPerClaim;
  const outputTokens = cases * REVIEW_GUESS.tokensPerOpinion;
  return { calls: groups?.count ?? 1, inputTokens, outputTokens, usd: reviewer.facts.price(inputTokens, outputTokens) };
}

export function determineBasis(
  key: keyof Estimate,
  { type, agents }: { type: AgentType; agents: SizedAgent[] },
  profile: UsageProfile | undefined,
): Basis {
  const { estimate = {} } = type;
  if (estimate[key] !== undefined) return 'estimate';
  if (profile) return 'runs';
  const turnsAreGiven = estimate.calls !== undefined || estimate.toolCalls !== undefined;
  if (turnsAreGiven && (key === 'calls' || key === 'toolCalls')) return 'estimate';
  return hasTools(type, agents) && key !== 'output' ? 'guess' : 'prompts';
}

function hasTools({ tools = [], delegation }: AgentType, agents: SizedAgent[]): boolean {
  return tools.length > 0 || delegation !== undefined || agents.some((agent) => agent.hasReadingTools);
}
