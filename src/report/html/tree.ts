import { ROOT } from '../../boundary/ids.ts';
import type { Usage } from '../../boundary/usage.ts';
import type { BoundaryRecord, RunRecord } from '../../journal/record.ts';
import type { BoundaryNamer } from '../boundary-names.ts';
import { formatCount, formatDollars } from '../text.ts';
import { BLOCK_ROWS, type Content, type Html, html } from './markup.ts';

/** A boundary with its position in the tree. Each node can be drawn alone, so that a tree can be split into blocks. */
export interface PlacedNode {
  boundary: BoundaryRecord;
  name: string;
  /** How many failed boundaries below it are not drawn. */
  hiddenFailures: number;
  depth: number;
  isFirst: boolean;
  isLast: boolean;
  isLeaf: boolean;
  /** The depths of the ancestors that have a later sibling. Their connecting lines pass beside this boundary. */
  passing: number[];
}

/** A tree with more levels than this has no room for one column per level, and is drawn as an outline. */
const MAX_COLUMNS = 4;

/**
 * Lists each parent before its children. If `shown` is given, only its boundaries are listed, and it must include
 * their ancestors.
 */
export function layOutTree(record: RunRecord, getName: BoundaryNamer, shown?: Set<string>): PlacedNode[] {
  const all: PlacedNode[] = [];
  const countFailures = (ids: string[]): number =>
    ids.reduce((sum, id) => {
      const { status, children = [] } = record.boundaries.get(id) ?? {};
      return sum + Number(status === 'failed') + countFailures(children);
    }, 0);
  const place = (siblings: string[], depth: number, passing: number[]): void => {
    for (const [i, id] of siblings.entries()) {
      const boundary = record.boundaries.get(id);
      if (!boundary) continue;
      const children = boundary.children.filter((child) => shown?.has(child) ?? true);
      const isLast = i === siblings.length - 1;
      const hiddenFailures = shown ? countFailures(boundary.children.filter((child) => !shown.has(child))) : 0;
      const position = { depth, isFirst: i === 0, isLast, isLeaf: children.length === 0, passing };
      all.push({ boundary, name: getName(id), hiddenFailures, ...position });
      place(children, depth + 1, isLast ? passing : [...passing, depth]);
    }
  };
  place(shown?.size === 0 ? [] : [ROOT], 0, []);
  return all;
}

/** A first child is drawn beside its parent, so a block never starts with one. */
export function splitTreeIntoBlocks(nodes: PlacedNode[]): PlacedNode[][] {
  const blocks: PlacedNode[][] = [];
  for (const node of nodes) {
    const last = blocks.at(-1);
    if (last && (last.length < BLOCK_ROWS || node.isFirst)) last.push(node);
    else blocks.push([node]);
  }
  return blocks;
}

/** Renders a row of the tree or the timeline, with the lines that join it to its neighbours. */
export function renderBranch({ depth, isFirst, isLast, isLeaf, passing }: PlacedNode, content: Content): Html {
  const classes = [depth === 0 && ' top', isFirst && ' first', isLast && ' last', !isLeaf && ' parent'];
  const lines = passing.map((above) => html`<i style="--up:${depth - above}"></i>`);
  return html`<div class="branch${classes}" style="--depth:${depth}">${lines}${content}</div>`;
}

/** Renders the tree. If `linkTo` is given, each boundary is a link. */
export function renderTree(nodes: PlacedNode[], linkTo?: (id: string) => string): Html[] {
  const columns = nodes.reduce((most, { depth }) => Math.max(most, depth + 1), 1);
  const classes = [columns <= MAX_COLUMNS && ' spread', nodes.length > BLOCK_ROWS && ' long'];
  return splitTreeIntoBlocks(nodes).map((block) => {
    const branches = block.map((node) => renderBranch(node, renderNode(node, linkTo?.(node.boundary.id))));
    return html`<div class="tree${classes}" style="--columns:${columns}"><div>${branches}</div></div>`;
  });
}

function renderNode(node: PlacedNode, href: string | undefined): Html {
  const { boundary, name } = node;
  const { id, status, usage, subtreeUsage, children, refusals } = boundary;
  const total = usage.usd ? formatCost(subtreeUsage) : formatCost(subtreeUsage).replace(/ tokens?$/, '');
  const cost = children.length > 0 ? `${formatCost(usage)} · ${total} in all` : formatCost(usage);
  const content = html`<b>${name}</b><em class="${status === 'accepted' && refusals > 0 && 'warn'}">${formatState(boundary)}</em><small>${cost}</small>${renderHiddenFailures(node)}`;
  return href === undefined
    ? html`<div class="node state ${status}" title="${id}">${content}</div>`
    : html`<a class="node state ${status}" title="${id}" href="${href}" data-row>${content}</a>`;
}

export function renderHiddenFailures({ hiddenFailures }: PlacedNode): Content {
  return (
    hiddenFailures > 0 &&
    html`<small class="hidden-failures">${hiddenFailures.toLocaleString('en-US')} failed below</small>`
  );
}

export function formatState({ status, reused, refusals }: BoundaryRecord): string {
  if (reused) return 'reused';
  return status === 'accepted' && refusals > 0 ? `${refusals} refused` : status;
}

/** Formats usage as dollars if it has a price above zero, and otherwise as tokens. */
export function formatCost({ usd, inputTokens, outputTokens, estimated }: Usage): string {
  if (!usd && inputTokens + outputTokens === 0) return 'no cost';
  return (estimated ? '≈ ' : '') + (usd ? formatDollars(usd) : formatCount(inputTokens + outputTokens, 'token'));
}
