import { withStore } from '../../journal/open-store.ts';
import { type Comparison, compareRuns } from '../../report/compare/compare.ts';
import { formatComparisonRows, formatMeasuredLevelCost } from '../../report/compare/compare-text.ts';
import { formatChanges, formatRunHeading, formatUnanswered } from '../../report/diff/diff-text.ts';
import { loadRun } from '../../report/stored-run.ts';
import { formatColumns, formatCount, toSingleLine } from '../../report/text.ts';
import { indent, type JsonFlag, printResult } from '../output.ts';

export function compare(first: string, second: string, flags: JsonFlag): Promise<undefined> {
  return withStore({}, async (store): Promise<undefined> => {
    printResult(await compareRuns(await loadRun(store, first), await loadRun(store, second)), flags, formatComparison);
  });
}

function formatComparison({ designs, differences, unanswered }: Comparison): string {
  const names: [string, string] =
    designs[0].shape === designs[1].shape ? ['first', 'second'] : [designs[0].shape, designs[1].shape];
  const troubles = designs.flatMap(({ repairs, failures }, i) => [
    ...repairs.map(({ boundaryId, refused }) => [names[i] ?? '', boundaryId, formatCount(refused, 'refused return')]),
    ...failures.map(({ boundaryId, cause }) => [names[i] ?? '', boundaryId, `failed: ${cause.message}`]),
  ]);
  return [
    formatColumns(designs.map((design, i) => [names[i] ?? '', design.name, design.model, formatRunHeading(design)])),
    formatColumns([['', ...names], ...formatComparisonRows(designs)]),
    ...formatMeasuredLevelCost(designs),
    ...(troubles.length > 0 ? [`Repairs and failures\n${indent(formatColumns(troubles))}`] : []),
    differences.length > 0
      ? `The runs differ on ${formatCount(differences.length, 'answer')}.`
      : 'The runs give the same answers.',
    ...formatUnanswered(unanswered).map(toSingleLine),
    ...formatChanges(differences, names),
  ].join('\n\n');
}
