import { ROOT } from '../boundary/ids.ts';
import type { TreeNode } from '../boundary/spec.ts';
import { estimateTokens } from '../boundary/tokens.ts';
import type { ScopeEntry } from '../job/scope.ts';
import { flattenItems, measureTree } from '../job/tree.ts';
import type { ResultTree } from '../journal/results.ts';
import { measureMessageRoom } from '../prompts/messages.ts';
import type { AgentResources } from '../runtime/agent-resources.ts';
import type { Bindings, Setup } from '../runtime/setup.ts';
import { listChildNodes } from '../runtime/steps/assign.ts';
import { withDryRun } from './dry-run.ts';
import { createSampleResult, createSampleValue, estimateResultTokens, getAgentType } from './sample-results.ts';

/** The share of a parent's free context that its children's results may fill. The rest is for the table and repairs. */
const COMFORTABLE_SHARE = 0.3;
/** The share of a supervisor's longest reply that naming its children's claims or items may fill. */
const REPLY_SHARE = 0.8;
/** Hex digits take more tokens than words do. */
const TOKENS_PER_CLAIM_ID = 10;
/** A result that is cut still takes this many tokens. */
const TOKENS_PER_CUT_RESULT = 50;
/** A level of supervisors is worth its calls only if it passes up at most this share of the tokens that it reads. */
const MAX_PASS_THROUGH_SHARE = 0.9;

/** Computes how many tokens of children's results a parent can read with room to spare, so that none is cut. */
export function computeComfortableInput(resources: AgentResources): number {
  return Math.max(0, Math.floor(measureMessageRoom(resources, resources.head) * COMFORTABLE_SHARE));
}

interface SizingContext {
  setup: Setup;
  root: AgentResources;
  supervisor: AgentResources;
}

/**
 * Chooses the shallowest tree in which every parent's input fits comfortably: flat, else the written groups, else parts
 * of equal size. The choice depends on the job alone, never on sources or earlier runs, so the same job always gets the
 * same boundary ids.
 */
export async function chooseAutoTree(
  prepared: { setup: Setup; bindings: Bindings },
  {
    members,
    buildTree,
    warn,
  }: { members: ScopeEntry[]; buildTree(members: ScopeEntry[]): TreeNode; warn(message: string): void },
): Promise<TreeNode> {
  const { setup } = prepared;
  const sizing = await withDryRun(prepared, async ({ getContext }): Promise<SizingContext> => {
    const loadResources = (type: TreeNode['type']): Promise<AgentResources> => {
      const context = getContext({ ...setup.tree, type }, [ROOT]);
      return context.runtime.resources.get(context);
    };
    return { setup, root: await loadResources('root'), supervisor: await loadResources('supervisor') };
  });

  let level = flattenItems(members);
  let built = evaluateTree(sizing, buildTree(level));
  while (built.reads > computeComfortableInput(sizing.root) && level.length > 1) {
    const parts = splitIntoParts(level, computeGroupSize(sizing, built.result.below));
    const deeper = parts && evaluateTree(sizing, buildTree(parts));
    const isCrowded = level.length * TOKENS_PER_CUT_RESULT > computeComfortableInput(sizing.root);
    if (!parts || !deeper || (deeper.reads > built.reads * MAX_PASS_THROUGH_SHARE && !isCrowded)) break;
    [level, built] = [parts, deeper];
  }
  const written = evaluateTree(sizing, setup.tree);
  const prefersWritten =
    written.fits && (!built.fits || measureTree(written.tree).depth <= measureTree(built.tree).depth);
  const { tree, fits } = prefersWritten ? written : built;
  if (!fits) warn('`shape: auto` found no tree in which all results fit comfortably. Some may be cut, with a mark.');
  return tree;
}

interface TreeEvaluation {
  tree: TreeNode;
  result: ResultTree;
  /** The tokens of children's results that the tree's top agent reads. */
  reads: number;
  fits: boolean;
}

function evaluateTree(sizing: SizingContext, tree: TreeNode, id = ROOT): TreeEvaluation {
  const children = listChildNodes(tree, id).map(([child, node]) => evaluateTree(sizing, node, child));
  const below = children.map(({ result }) => result);
  const reads = below.reduce((sum, child) => sum + estimateResultTokens(sizing.setup, child, tree.type), 0);
  const writes =
    tree.type === 'supervisor' ? below.reduce((sum, child) => sum + estimateReplyTokens(sizing, child), 0) : 0;
  const fits =
    reads <= computeComfortableInput(id === ROOT ? sizing.root : sizing.supervisor) &&
    writes <= sizing.supervisor.maxOutputTokens * REPLY_SHARE &&
    children.every((child) => child.fits);
  return { tree, result: createSampleResult(sizing.setup, { id, node: tree, below }), reads, fits };
}

/** Estimates what one child adds to its supervisor's reply, which must have room for every claim and every item. */
function estimateReplyTokens({ setup }: SizingContext, { result }: ResultTree): number {
  const { contract, estimate } = getAgentType(setup, 'supervisor');
  if (contract.kind === 'selection') return result.kept.length * TOKENS_PER_CLAIM_ID;
  if (contract.kind !== 'custom' || !contract.covers) return 0;
  if (estimate?.output !== undefined) return estimateTokens(JSON.stringify(result.scope));
  const measureSample = (scope: string[]): number => estimateTokens(JSON.stringify(createSampleValue(contract, scope)));
  return measureSample(result.scope) - measureSample([]);
}

/** Computes how many of these children fit under one supervisor. */
function computeGroupSize(sizing: SizingContext, children: ResultTree[]): number {
  const { setup, supervisor } = sizing;
  const findLargest = (size: (child: ResultTree) => number): number =>
    children.reduce((n, one) => Math.max(n, size(one)), 1);
  const canRead =
    computeComfortableInput(supervisor) / findLargest((child) => estimateResultTokens(setup, child, 'supervisor'));
  const canWrite =
    (supervisor.maxOutputTokens * REPLY_SHARE) / findLargest((child) => estimateReplyTokens(sizing, child));
  return Math.floor(Math.min(canRead, canWrite));
}

/** Splits entries into even groups of at most `size`. Returns undefined if a group could not hold two. */
function splitIntoParts(members: ScopeEntry[], size: number): ScopeEntry[] | undefined {
  if (size < 2) return undefined;
  const length = Math.ceil(members.length / size);
  const findStart = (part: number): number => Math.ceil((part * members.length) / length);
  return Array.from({ length }, (_, part) => {
    const name = `part ${part + 1}`;
    return { name, values: () => name, members: members.slice(findStart(part), findStart(part + 1)) };
  });
}
