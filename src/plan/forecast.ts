import type { AgentType, Estimate } from '../boundary/spec.ts';
import type { AgentMetrics } from '../report/compare/design.ts';
import { countOutputUnits, type UsageProfile } from './history.ts';
import type { SizedAgent } from './prompt-sizes.ts';

/** For an agent with tools of which nothing is known. */
const GUESS = { toolCalls: 3, tokensPerResult: 1000, tokensPerCall: 50 };

/** `guess`: an agent with tools has neither an estimate nor an earlier run. */
export type Basis = 'estimate' | 'runs' | 'prompts' | 'guess';

/** What one agent is expected to use: each figure from the job's estimate, else from its habit, else from its prompt. */
export function forecastUsage(agent: SizedAgent, type: AgentType, habit: UsageProfile | undefined): AgentMetrics {
  const { id, node, depth, kit, own, comesUp, cut } = agent;
  const { estimate = {} } = type;
  const usualToolCalls = hasTools(type) ? Math.max(0, (estimate.calls ?? GUESS.toolCalls + 1) - 1) : 0;
  const toolCalls = estimate.toolCalls ?? habit?.toolCalls ?? usualToolCalls;
  const calls = estimate.calls ?? habit?.calls ?? toolCalls + 1;

  // Every call sends the whole transcript again, which is taken to grow evenly.
  const sent = own + comesUp - cut;
  let input = calls * sent + (GUESS.tokensPerResult * toolCalls * Math.max(0, calls - 1)) / 2;
  let largestInput = own + comesUp + GUESS.tokensPerResult * toolCalls;
  if (estimate.input !== undefined) {
    input = estimate.input + calls * (comesUp - cut);
    largestInput = (2 * estimate.input) / (Math.max(1, calls) + 1) + comesUp;
  } else if (habit) {
    input = (habit.input * sent * calls) / habit.calls;
    largestInput = habit.largest * (own + comesUp);
  }
  const measured = habit && habit.output * countOutputUnits(type, node.scope);
  const output = estimate.output ?? measured ?? agent.returns + GUESS.tokensPerCall * toolCalls;

  // By the call, since a provider's rate may depend on the size of one.
  const priced = Math.max(1, calls);
  const perCall = kit.facts.price(input / priced, output / priced);
  return {
    id,
    depth,
    hasChildren: node.children.length > 0,
    holds: node.children.filter((child) => child.type === 'worker').length,
    usage: { calls, inputTokens: input, outputTokens: output, usd: perCall === null ? null : perCall * priced },
    toolCalls,
    largestInput,
    window: kit.contextTokens,
  };
}

export function determineBasis(key: keyof Estimate, type: AgentType, habit: UsageProfile | undefined): Basis {
  const { estimate = {} } = type;
  if (estimate[key] !== undefined) return 'estimate';
  if (habit) return 'runs';
  const turnsAreGiven = estimate.calls !== undefined || estimate.toolCalls !== undefined;
  if (turnsAreGiven && (key === 'calls' || key === 'toolCalls')) return 'estimate';
  return hasTools(type) && key !== 'output' ? 'guess' : 'prompts';
}

function hasTools({ tools = [], delegation }: AgentType): boolean {
  return tools.length > 0 || delegation !== undefined;
}
