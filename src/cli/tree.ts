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

/** A boundary's state in words. Its cost is its own, with that of its subtree after it where that differs. */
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

/** A run as a tree of at most `most` lines. Where it has more, accepted boundaries are the first to be left out. */
export function formatRunTree(record: RunRecord, most = Infinity): string[] {
  const lines: string[] = [];
  const isCrowded = record.boundaries.size > most;
  const draw = (boundary: BoundaryRecord, branch: string, stem: string): void => {
    if (lines.length >= most - (isCrowded ? 1 : 0)) return;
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
