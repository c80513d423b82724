import type { TreeNode } from '../boundary/spec.ts';

/** An item or, if it has `members`, a group. */
export interface TreeEntry {
  name: string;
  /** The agent's own task. The default is its part of the job's task. */
  task?: string;
  members?: TreeEntry[];
}

/** Builds the declared tree: a worker for each item and a supervisor for each group, under the root. */
export function buildTree(
  job: { name: string; task: string; root?: { task?: string } },
  members: TreeEntry[],
): TreeNode {
  const parent = (type: TreeNode['type'], name: string, task: string, below: TreeEntry[]): TreeNode => {
    const children = below.map(buildNode);
    return { name, type, task, scope: children.flatMap(({ scope }) => scope), children };
  };
  const buildNode = ({ name, task, members: below }: TreeEntry): TreeNode => {
    if (below) return parent('supervisor', name, task ?? `${job.task}\nYour part is the group ${name}.`, below);
    return { name, type: 'worker', task: task ?? `${job.task}\nYour part is ${name}.`, scope: [name], children: [] };
  };
  return parent('root', job.name, job.root?.task ?? job.task, members);
}

/** Lists the items in order, without their groups. */
export function flattenItems<T extends { members?: T[] }>(members: T[]): T[] {
  return members.flatMap((member) => (member.members ? flattenItems(member.members) : [member]));
}

/** Keeps only `item` and the groups that contain it. */
export function pruneToItem<T extends { members?: T[] }>(members: T[], item: T): T[] {
  return members.flatMap((member) => {
    const below = pruneToItem(member.members ?? [], item);
    if (member === item) return [member];
    return below.length > 0 ? [{ ...member, members: below }] : [];
  });
}

export function measureTree(node: TreeNode): { depth: number; boundaries: number } {
  const size = { depth: 0, boundaries: 0 };
  for (const child of node.children.map(measureTree)) {
    size.depth = Math.max(size.depth, child.depth + 1);
    size.boundaries += child.boundaries + 1;
  }
  return size;
}
