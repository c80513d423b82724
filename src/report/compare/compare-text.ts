import type { MeasuredDesign } from './compare.ts';
import { formatDesignRows, formatFigure, formatLevelCost } from './design.ts';

/** Returns the rows that a plan also shows, followed by the figures that only a real run has. */
export function formatComparisonRows(designs: MeasuredDesign[]): string[][] {
  const row = (label: string, cell: (design: MeasuredDesign) => string): string[] => [label, ...designs.map(cell)];
  const depths = [...new Set(designs.flatMap(({ levels }) => levels.map(({ depth }) => depth)))].sort((a, b) => b - a);
  return [
    ...formatDesignRows(designs),
    ...(designs.some(({ estimated }) => estimated)
      ? [row('tokens and dollars are', ({ estimated }) => (estimated ? 'in part an estimate' : 'as reported'))]
      : []),
    row('seconds', ({ seconds }) => formatFigure(seconds)),
    row('refused returns / failures', ({ repairs, failures }) => {
      return `${formatFigure(repairs.reduce((sum, { refused }) => sum + refused, 0))} / ${formatFigure(failures.length)}`;
    }),
    ...depths.map((at) =>
      row(at === 0 ? 'claims left out by the root' : `claims left out at depth ${at}`, ({ levels }) => {
        const level = levels.find(({ depth }) => depth === at);
        return level ? `${formatFigure(level.dropped)} of ${formatFigure(level.offered)}` : '';
      }),
    ),
    ...(designs.some(({ reused }) => reused > 0)
      ? [row('agents reused, at no cost', ({ reused }) => formatFigure(reused))]
      : []),
  ];
}

/**
 * States what the supervisor level cost. Returns nothing unless one run is flat, the other is a tree, and both
 * completed the same job on the same model without reuse or replay. Otherwise the difference could have another cause.
 */
export function formatMeasuredLevelCost(designs: MeasuredDesign[]): string[] {
  const [flat, tree] = ['flat', 'tree'].map((shape) => designs.find((design) => design.shape === shape));
  const arePaid = designs.every(({ reused, replay, modelCalls }) => reused === 0 && !replay && modelCalls > 0);
  if (!flat || !tree || !arePaid || designs.some(({ status }) => status !== 'complete')) return [];
  const areAlike = (['name', 'model', 'items'] as const).every((key) => flat[key] === tree[key]);
  const caveat = flat.estimated || tree.estimated ? ' This rests in part on an estimate.' : '';
  return areAlike ? [formatLevelCost(flat, tree) + caveat] : [];
}
