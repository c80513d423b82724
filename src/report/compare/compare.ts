import { ROOT } from '../../boundary/ids.ts';
import type { Cause } from '../../boundary/outcome.ts';
import type { BoundaryRecord } from '../../journal/record.ts';
import { listResultsForParent, type ResultTree } from '../../journal/results.ts';
import { describeModel } from '../../models/facts.ts';
import type { ModelFacts } from '../../models/model.ts';
import { resolveTokenBounds } from '../../runtime/budget/limits.ts';
import { type Change, diffRuns } from '../diff/diff.ts';
import { buildRunHeading, type RunHeading } from '../diff/heading.ts';
import type { StoredRun } from '../stored-run.ts';
import { type AgentMetrics, type Design, summariseDesign } from './design.ts';

export interface Comparison {
  designs: [MeasuredDesign, MeasuredDesign];
  /** The answers on which the runs differ. `before` is the first run's. */
  differences: Change[];
  /** Items that neither run answered. */
  unanswered: string[];
}

/** A design's figures as measured from a run's journal. */
export interface MeasuredDesign extends Design, RunHeading {
  seconds: number;
  items: number;
  /** Whether the tokens and dollars are partly a worst case or a guess, because the provider did not report them. */
  estimated: boolean;
  /** The number of agents whose results came from an earlier run, and so cost this run nothing. */
  reused: number;
  /** Boundaries whose returns were refused, and how often. */
  repairs: { boundaryId: string; refused: number }[];
  failures: { boundaryId: string; cause: Cause }[];
  /** For each depth that has parents, from the root's 0: the claims handed up to them, and those they left out. */
  levels: { depth: number; offered: number; dropped: number }[];
}

export async function compareRuns(a: StoredRun, b: StoredRun): Promise<Comparison> {
  const { changes, unanswered } = await diffRuns(a, b);
  return { designs: [await measureDesign(a), await measureDesign(b)], differences: changes, unanswered };
}

async function measureDesign(run: StoredRun): Promise<MeasuredDesign> {
  const { record, tree } = run;
  const boundaries = [...record.boundaries.values()];
  const items = new Set(boundaries.flatMap(({ scope }) => scope));
  return {
    ...buildRunHeading(run),
    ...summariseDesign(await measureAgents(run), items.size),
    seconds: Math.round(record.seconds * 1000) / 1000,
    items: items.size,
    estimated: record.usage.estimated === true,
    reused: boundaries.filter(({ reused }) => reused).length,
    repairs: boundaries.flatMap(({ id, refusals }) => (refusals > 0 ? { boundaryId: id, refused: refusals } : [])),
    failures: boundaries.flatMap(({ id, outcome }) =>
      outcome?.status === 'failed' ? { boundaryId: id, cause: outcome.cause } : [],
    ),
    levels: countClaimsByLevel([tree], 0),
  };
}

async function measureAgents({ record, setup, tree }: StoredRun): Promise<AgentMetrics[]> {
  const models = new Map<string, ModelFacts>();
  for (const { model } of record.boundaries.values()) {
    if (!models.has(model)) models.set(model, await describeModel(model, setup.prices));
  }
  const held = new Map(countItemsRead(tree));
  const walk = (id: string, depth: number): AgentMetrics[] => {
    const { agentType, model, children, usage, toolCalls, largestInput } = record.boundaries.get(id) as BoundaryRecord;
    const window = resolveTokenBounds(
      setup.types[agentType ?? ''] ?? {},
      models.get(model) as ModelFacts,
    ).contextTokens;
    const own = { id, depth, hasChildren: children.length > 0, usage, toolCalls, largestInput, window };
    return [{ ...own, holds: held.get(id) ?? 0 }, ...children.flatMap((child) => walk(child, depth + 1))];
  };
  return record.boundaries.has(ROOT) ? walk(ROOT, 0) : [];
}

/**
 * Counts, for each agent, the items whose workers' returns it read. The parent of a failed supervisor reads that
 * supervisor's workers directly, so their items count for the parent.
 */
function countItemsRead({ result, below }: ResultTree): [boundaryId: string, items: number][] {
  const workers = listResultsForParent(below).filter(
    (child) => child.status === 'accepted' && child.below.length === 0,
  );
  return [[result.boundaryId, new Set(workers.flatMap(({ scope }) => scope)).size], ...below.flatMap(countItemsRead)];
}

function countClaimsByLevel(trees: ResultTree[], depth: number): MeasuredDesign['levels'] {
  const parents = trees.filter(({ below }) => below.length > 0);
  if (parents.length === 0) return [];
  const children = parents.flatMap(({ below }) => below);
  const offered = new Set(children.flatMap(({ result }) => result.kept)).size;
  const dropped = new Set(parents.flatMap(({ result }) => result.dropped)).size;
  return [{ depth, offered, dropped }, ...countClaimsByLevel(children, depth + 1)];
}
