import type { Assignment, StepResult } from '../../agent/context.ts';
import { buildChildId, ROOT, reserveSlug } from '../../boundary/ids.ts';
import type { AgentType, TreeNode } from '../../boundary/spec.ts';
import { estimateWriteUp } from '../budget/write-up.ts';
import type { StepContext } from '../runtime.ts';
import { resolveModel, type Setup } from '../setup.ts';

const declaredNodes = new WeakMap<TreeNode, Map<string, TreeNode>>();

/** Writes the assignments of a declared parent's children. No model takes part in this. */
export async function assign(context: StepContext): Promise<StepResult<'assign'>> {
  const { setup } = context.runtime;
  const { boundaryId } = context.task.brief;
  const parent = indexDeclaredNodes(setup.tree).get(boundaryId) as TreeNode;
  const children = listChildNodes(parent, boundaryId);
  return {
    children: children.map(([id, node]) => createAssignment(setup, node, id)),
    writeUp: await estimateWriteUp(context, { children: listDescendants(parent) }),
  };
}

/** All descendants count towards a parent's write-up, because a failure at any depth is reported to every ancestor. */
function listDescendants({ children }: TreeNode): string[] {
  return children.flatMap((child) => [child.name, ...listDescendants(child)]);
}

export function createAssignment(setup: Setup, node: TreeNode, boundaryId: string): Assignment {
  const type = setup.types[node.type] as AgentType;
  const { tools = [], constraints = [], maxOutputTokens, contextTokens, delegation, contract, onlyCollects } = type;
  return {
    name: node.name,
    boundaryId,
    task: node.task,
    scope: node.scope,
    agent: {
      type: node.type,
      ...resolveModel(setup, type),
      maxOutputTokens,
      contextTokens,
      tools,
      delegation,
      onlyCollects,
    },
    contract,
    constraints,
    hasDeclaredChildren: node.children.length > 0,
  };
}

/** Every declared agent by its boundary id, each parent before its children. */
export function indexDeclaredNodes(tree: TreeNode): Map<string, TreeNode> {
  const walk = (id: string, node: TreeNode): [string, TreeNode][] => [
    [id, node],
    ...listChildNodes(node, id).flatMap(([child, inner]) => walk(child, inner)),
  ];
  const nodes = declaredNodes.get(tree) ?? new Map(walk(ROOT, tree));
  declaredNodes.set(tree, nodes);
  return nodes;
}

export function listChildNodes(node: TreeNode, id: string): [id: string, node: TreeNode][] {
  const slugs = new Set<string>();
  return node.children.map((child) => [buildChildId(id, reserveSlug(child.name, slugs)), child]);
}
