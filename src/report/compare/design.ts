import { ROOT } from '../../boundary/ids.ts';
import { addUsage, NO_USAGE, type Usage } from '../../boundary/usage.ts';
import { formatCount, formatDollars } from '../text.ts';

/** What a job costs in one shape. `plan` predicts it and `compare` measures it, both with `summariseDesign`. */
export interface Design {
  shape: 'flat' | 'tree';
  boundaries: number;
  depth: number;
  /** The number of agents above the deepest worker. Each of them rewrites that worker's findings. */
  rewrites: number;
  /** The number of boundaries that a constraint crosses to reach the deepest worker. */
  handOffs: number;
  modelCalls: number;
  toolCalls: number;
  /** The input tokens of the root's largest call. */
  rootInputTokens: number;
  /** The call that fills the largest share of its model's window. */
  largestContext: { boundaryId: string; tokens: number; window: number };
  /** The number of agents that read the return of every item's worker. */
  agentsHoldingAll: number;
  inputTokens: number;
  outputTokens: number;
  /** The total cost, or null when a price is unknown. */
  usd: number | null;
  /** The cost of the calls made by the agents between the root and the workers. */
  supervisorUsd: number | null;
}

/** The predicted or measured figures of one agent in a design. */
export interface AgentMetrics {
  id: string;
  depth: number;
  hasChildren: boolean;
  /** The number of items whose workers' returns this agent reads. */
  holds: number;
  usage: Usage;
  toolCalls: number;
  largestInput: number;
  window: number;
}

export function summariseDesign(agents: AgentMetrics[], items: number): Design {
  const sumUsage = (some: AgentMetrics[]): Usage => some.map(({ usage }) => usage).reduce(addUsage, NO_USAGE);
  const { calls, inputTokens, outputTokens, usd } = sumUsage(agents);
  const depth = agents.reduce((most, share) => Math.max(most, share.depth), 0);
  const fullest = agents.reduce<AgentMetrics | undefined>(
    (most, share) => (most && most.largestInput / most.window >= share.largestInput / share.window ? most : share),
    undefined,
  );
  const { id = ROOT, largestInput = 0, window = 0 } = fullest ?? {};
  return {
    shape: depth > 1 ? 'tree' : 'flat',
    boundaries: agents.filter((share) => share.id !== ROOT).length,
    depth,
    rewrites: depth,
    handOffs: depth,
    modelCalls: Math.round(calls),
    toolCalls: Math.round(agents.reduce((sum, { toolCalls }) => sum + toolCalls, 0)),
    rootInputTokens: Math.round(agents.find((share) => share.id === ROOT)?.largestInput ?? 0),
    largestContext: { boundaryId: id, tokens: Math.round(largestInput), window },
    agentsHoldingAll: agents.filter(({ holds }) => items > 0 && holds >= items).length,
    inputTokens: Math.round(inputTokens),
    outputTokens: Math.round(outputTokens),
    usd,
    supervisorUsd: sumUsage(agents.filter((share) => share.hasChildren && share.id !== ROOT)).usd,
  };
}

export function formatFigure(n: number): string {
  return n.toLocaleString('en-US', { maximumFractionDigits: 1 });
}

/** Returns the rows of a table that has one column for each design. */
export function formatDesignRows(designs: Design[]): string[][] {
  const row = (label: string, cell: (design: Design) => string): string[] => [label, ...designs.map(cell)];
  return [
    row('boundaries / depth', ({ boundaries, depth }) => `${formatFigure(boundaries)} / ${depth}`),
    row('rewrites that a finding crosses', ({ rewrites }) => formatFigure(rewrites)),
    row('hand-offs that a constraint crosses', ({ handOffs }) => formatFigure(handOffs)),
    row(
      'model calls / tool calls',
      ({ modelCalls, toolCalls }) => `${formatFigure(modelCalls)} / ${formatFigure(toolCalls)}`,
    ),
    row('root input tokens', ({ rootInputTokens }) => formatFigure(rootInputTokens)),
    row(
      'largest context / window',
      ({ largestContext: { tokens, window } }) => `${formatFigure(tokens)} / ${formatFigure(window)}`,
    ),
    row("agents holding every item's findings", ({ agentsHoldingAll }) => formatFigure(agentsHoldingAll)),
    row(
      'tokens in / out',
      ({ inputTokens, outputTokens }) => `${formatFigure(inputTokens)} / ${formatFigure(outputTokens)}`,
    ),
    row("supervisors' calls", ({ supervisorUsd }) => formatPreciseDollars(supervisorUsd)),
    row('total', ({ usd }) => formatDollars(usd)),
  ];
}

/** States what a tree's supervisors cost, and the net difference from the flat shape, whose root usually reads more. */
export function formatLevelCost(flat: Design, tree: Design): string {
  const less = flat.rootInputTokens - tree.rootInputTokens;
  const reads = `The root reads ${formatCount(Math.abs(less), 'token')} ${less < 0 ? 'more' : 'less'}`;
  const countTokens = ({ inputTokens, outputTokens }: Design): number => inputTokens + outputTokens;
  const net = (more: number, whole: number, amount: string): string =>
    `${reads}; net, the tree takes ${amount} ${more < 0 ? 'less' : 'more'} than flat (${formatPercent(more, whole)}).`;
  if (!flat.usd || tree.usd === null || tree.supervisorUsd === null) {
    const more = countTokens(tree) - countTokens(flat);
    return net(more, countTokens(flat), formatCount(Math.abs(more), 'token'));
  }
  const gross = `${formatPreciseDollars(tree.supervisorUsd)}, ${formatPercent(tree.supervisorUsd, flat.usd)} of the flat run`;
  const more = tree.usd - flat.usd;
  return `The supervisors' calls cost ${gross}. ${net(more, flat.usd, formatPreciseDollars(Math.abs(more)))}`;
}

/** A supervisor level may cost only a few cents, so an amount under a dollar keeps a fourth decimal. */
function formatPreciseDollars(usd: number | null): string {
  return usd && usd >= 0.001 && usd < 1 ? `$${usd.toFixed(4).replace(/0$/, '')}` : formatDollars(usd);
}

function formatPercent(part: number, whole: number): string {
  return `${formatFigure((Math.abs(part) / whole) * 100)}%`;
}
