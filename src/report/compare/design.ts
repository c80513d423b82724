import { ROOT } from '../../boundary/ids.ts';
import { addUsage, NO_USAGE, type Usage } from '../../boundary/usage.ts';
import { formatCount, formatDollars } from '../text.ts';

/** What a shape costs. `plan` works it out and `compare` measures it, by the same sums. */
export interface Design {
  shape: 'flat' | 'tree';
  boundaries: number;
  depth: number;
  /** The agents above the deepest worker, each of which puts its findings in new words. */
  rewrites: number;
  /** The boundaries that a constraint crosses to reach that worker. */
  handOffs: number;
  modelCalls: number;
  toolCalls: number;
  /** The input of the root's largest call. */
  rootInputTokens: number;
  /** The call that fills the largest share of its model's window. */
  largestContext: { boundaryId: string; tokens: number; window: number };
  /** Agents that read the return of every item's worker. */
  agentsHoldingAll: number;
  inputTokens: number;
  outputTokens: number;
  /** Null when a price is unknown. */
  usd: number | null;
  /** The calls of the agents between the root and the workers. */
  supervisorUsd: number | null;
}

/** One agent's part in a design. */
export interface AgentMetrics {
  id: string;
  depth: number;
  hasChildren: boolean;
  /** The items whose workers' returns it reads. */
  holds: number;
  usage: Usage;
  toolCalls: number;
  largestInput: number;
  window: number;
}

export function summariseDesign(shares: AgentMetrics[], items: number): Design {
  const usageOf = (some: AgentMetrics[]): Usage => some.map(({ usage }) => usage).reduce(addUsage, NO_USAGE);
  const { calls, inputTokens, outputTokens, usd } = usageOf(shares);
  const depth = shares.reduce((most, share) => Math.max(most, share.depth), 0);
  const fullest = shares.reduce<AgentMetrics | undefined>(
    (most, share) => (most && most.largestInput / most.window >= share.largestInput / share.window ? most : share),
    undefined,
  );
  const { id = ROOT, largestInput = 0, window = 0 } = fullest ?? {};
  return {
    shape: depth > 1 ? 'tree' : 'flat',
    boundaries: shares.filter((share) => share.id !== ROOT).length,
    depth,
    rewrites: depth,
    handOffs: depth,
    modelCalls: Math.round(calls),
    toolCalls: Math.round(shares.reduce((sum, { toolCalls }) => sum + toolCalls, 0)),
    rootInputTokens: Math.round(shares.find((share) => share.id === ROOT)?.largestInput ?? 0),
    largestContext: { boundaryId: id, tokens: Math.round(largestInput), window },
    agentsHoldingAll: shares.filter(({ holds }) => items > 0 && holds >= items).length,
    inputTokens: Math.round(inputTokens),
    outputTokens: Math.round(outputTokens),
    usd,
    supervisorUsd: usageOf(shares.filter((share) => share.hasChildren && share.id !== ROOT)).usd,
  };
}

export function formatFigure(n: number): string {
  return n.toLocaleString('en-US', { maximumFractionDigits: 1 });
}

/** The rows of the table, with a column for each design. */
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

/** What a tree's supervisors cost, and what the tree costs net, since its root reads less. */
export function formatLevelCost(flat: Design, tree: Design): string {
  const less = flat.rootInputTokens - tree.rootInputTokens;
  const reads = `The root reads ${formatCount(Math.abs(less), 'token')} ${less < 0 ? 'more' : 'less'}`;
  const tokensOf = ({ inputTokens, outputTokens }: Design): number => inputTokens + outputTokens;
  const net = (more: number, whole: number, amount: string): string =>
    `${reads}; net, the tree takes ${amount} ${more < 0 ? 'less' : 'more'} than flat (${formatPercent(more, whole)}).`;
  if (!flat.usd || tree.usd === null || tree.supervisorUsd === null) {
    const more = tokensOf(tree) - tokensOf(flat);
    return net(more, tokensOf(flat), formatCount(Math.abs(more), 'token'));
  }
  const gross = `${formatPreciseDollars(tree.supervisorUsd)}, ${formatPercent(tree.supervisorUsd, flat.usd)} of the flat run`;
  const more = tree.usd - flat.usd;
  return `The supervisors' calls cost ${gross}. ${net(more, flat.usd, formatPreciseDollars(Math.abs(more)))}`;
}

/** A level may cost a few cents, so its price keeps a fourth decimal. */
function formatPreciseDollars(usd: number | null): string {
  return usd && usd < 1 ? `$${usd.toFixed(4).replace(/0$/, '')}` : formatDollars(usd);
}

function formatPercent(part: number, whole: number): string {
  return `${formatFigure((Math.abs(part) / whole) * 100)}%`;
}
