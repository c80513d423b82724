import { ROOT } from '../../boundary/ids.ts';
import type { Usage } from '../../boundary/usage.ts';
import type { BoundaryRecord, RunRecord } from '../../journal/record.ts';
import { formatCount, formatDollars } from '../text.ts';
import { formatBoundaryName } from './labels.ts';
import { BLOCK_ROWS, type Content, type Html, html } from './markup.ts';

/** A boundary with all that is needed to draw it alone, so that a tree can be cut into blocks anywhere. */
export interface PlacedNode {
  boundary: BoundaryRecord;
  depth: number;
  isFirst: boolean;
  isLast: boolean;
  isLeaf: boolean;
  /** The depths of the ancestors that have a later sibling: their lines pass by this boundary. */
  passing: number[];
}

/** A deeper tree has no room for a column for each level, and is drawn as an outline. */
const MAX_COLUMNS = 4;

/** Each parent before its children. With `shown`, only those boundaries, which must include their ancestors. */
export function layOutTree(record: RunRecord, shown?: Set<string>): PlacedNode[] {
  const all: PlacedNode[] = [];
  const place = (siblings: string[], depth: number, passing: number[]): void => {
    for (const [i, id] of siblings.entries()) {
      const boundary = record.boundaries.get(id);
      if (!boundary) continue;
      const children = boundary.children.filter((child) => shown?.has(child) ?? true);
      const isLast = i === siblings.length - 1;
      all.push({ boundary, depth, isFirst: i === 0, isLast, isLeaf: children.length === 0, passing });
      place(children, depth + 1, isLast ? passing : [...passing, depth]);
    }
  };
  place(shown?.size === 0 ? [] : [ROOT], 0, []);
  return all;
}

/** A first child stands beside its parent, so no block starts with one. */
export function splitTreeIntoBlocks(nodes: PlacedNode[]): PlacedNode[][] {
  const blocks: PlacedNode[][] = [];
  for (const node of nodes) {
    const last = blocks.at(-1);
    if (last && (last.length < BLOCK_ROWS || node.isFirst)) last.push(node);
    else blocks.push([node]);
  }
  return blocks;
}

/** A row of the tree or the timeline, with the lines that join it to its neighbours. */
export function renderBranch({ depth, isFirst, isLast, isLeaf, passing }: PlacedNode, content: Content): Html {
  const kinds = [depth === 0 && ' top', isFirst && ' first', isLast && ' last', !isLeaf && ' parent'];
  const lines = passing.map((above) => html`<i style="--up:${depth - above}"></i>`);
  return html`<div class="branch${kinds}" style="--depth:${depth}">${lines}${content}</div>`;
}

/** The drawn tree. With `linkTo`, each boundary is a link. */
export function renderTree(nodes: PlacedNode[], linkTo?: (id: string) => string): Html[] {
  const columns = nodes.reduce((most, { depth }) => Math.max(most, depth + 1), 1);
  const kinds = [columns <= MAX_COLUMNS && ' spread', nodes.length > BLOCK_ROWS && ' long'];
  return splitTreeIntoBlocks(nodes).map((block) => {
    const branches = block.map((node) => renderBranch(node, renderNode(node.boundary, linkTo?.(node.boundary.id))));
    return html`<div class="tree${kinds}" style="--columns:${columns}"><div>${branches}</div></div>`;
  });
}

function renderNode(boundary: BoundaryRecord, href: string | undefined): Html {
  const { id, status, usage, subtreeUsage, children, refusals } = boundary;
  const total = usage.usd ? formatCost(subtreeUsage) : formatCost(subtreeUsage).replace(/ tokens?$/, '');
  const cost = children.length > 0 ? `${formatCost(usage)} · ${total} in all` : formatCost(usage);
  const content = html`<b>${formatBoundaryName(boundary)}</b><em class="${status === 'accepted' && refusals > 0 && 'warn'}">${formatState(boundary)}</em><small>${cost}</small>`;
  return href === undefined
    ? html`<div class="node state ${status}" title="${id}">${content}</div>`
    : html`<a class="node state ${status}" title="${id}" href="${href}" data-row>${content}</a>`;
}

export function formatState({ status, reused, refusals }: BoundaryRecord): string {
  if (reused) return 'reused';
  return status === 'accepted' && refusals > 0 ? `${refusals} refused` : status;
}

/** Dollars where the price is known, and otherwise tokens. */
export function formatCost({ usd, inputTokens, outputTokens, estimated }: Usage): string {
  return (estimated ? '≈ ' : '') + (usd ? formatDollars(usd) : formatCount(inputTokens + outputTokens, 'token'));
}
