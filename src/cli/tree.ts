import { ROOT } from '../boundary/ids.ts';
import type { BoundaryRecord, RunRecord } from '../journal/record.ts';
import { formatCount, formatUsage, toSingleLine } from '../report/text.ts';

const STATUS_MARKS: Record<BoundaryRecord['status'], string> = {
  running: '…',
  accepted: '✓',
  failed: '✗',
  cancelled: '–',
  interrupted: '–',
  waiting: '?',
};

/** Describes a boundary's status and its own usage. For a parent, the usage of its subtree follows. */
export function formatBoundaryState({
  status,
  outcome,
  reused,
  refusals,
  usage,
  subtreeUsage,
  children,
}: BoundaryRecord): string {
  const cause = outcome?.status === 'failed' && toSingleLine(outcome.cause.message);
  const state = [reused ? 'reused' : status, refusals > 0 && formatCount(refusals, 'refused return')].filter(Boolean);
  const [own, all] = [usage, subtreeUsage].map((one) => formatUsage(one, { brief: true }));
  const cost = children.length > 0 ? `${own}; subtree ${all}` : own;
  return [state.join(', '), cost, cause].filter(Boolean).join(' · ');
}

/** Draws a run as a tree of at most `maxLines` lines. If it does not fit, accepted boundaries are left out first. */
export function formatRunTree(record: RunRecord, maxLines = Infinity): string[] {
  const lines: string[] = [];
  const isCrowded = record.boundaries.size > maxLines;
  const draw = (boundary: BoundaryRecord, branch: string, stem: string): void => {
    if (lines.length >= maxLines - (isCrowded ? 1 : 0)) return;
    lines.push(`${branch}${STATUS_MARKS[boundary.status]} ${boundary.id}  ${formatBoundaryState(boundary)}`);
    const children = boundary.children
      .map((id) => record.boundaries.get(id) as BoundaryRecord)
      .filter(({ status }) => !isCrowded || status !== 'accepted');
    for (const [i, child] of children.entries()) {
      const isLast = i === children.length - 1;
      draw(child, stem + (isLast ? '└─ ' : '├─ '), stem + (isLast ? '   ' : '│  '));
    }
  };
  const root = record.boundaries.get(ROOT);
  if (root) draw(root, '', '');
  if (!isCrowded) return lines;
  const accepted = [...record.boundaries.values()].filter(({ status }) => status === 'accepted').length;
  return [
    ...lines,
    `${formatCount(record.boundaries.size - lines.length, 'more boundary', 'more boundaries')}; ${accepted} accepted so far`,
  ];
}
