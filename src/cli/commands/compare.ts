import { withStore } from '../../journal/open-store.ts';
import { type Comparison, compareRuns } from '../../report/compare/compare.ts';
import { comparisonRows, levelText } from '../../report/compare/compare-text.ts';
import { changesText, headingText, unansweredText } from '../../report/diff/diff-text.ts';
import { loadRun } from '../../report/stored-run.ts';
import { columns, count, oneLine } from '../../report/text.ts';
import { indent, type JsonFlag, report } from '../output.ts';

export function compare(first: string, second: string, flags: JsonFlag): Promise<undefined> {
  return withStore({}, async (store): Promise<undefined> => {
    report(await compareRuns(await loadRun(store, first), await loadRun(store, second)), flags, comparisonText);
  });
}

function comparisonText({ designs, differences, unanswered }: Comparison): string {
  const names: [string, string] =
    designs[0].shape === designs[1].shape ? ['first', 'second'] : [designs[0].shape, designs[1].shape];
  const troubles = designs.flatMap(({ repairs, failures }, i) => [
    ...repairs.map(({ boundaryId, refused }) => [names[i] ?? '', boundaryId, count(refused, 'refused return')]),
    ...failures.map(({ boundaryId, cause }) => [names[i] ?? '', boundaryId, `failed: ${cause.message}`]),
  ]);
  return [
    columns(designs.map((design, i) => [names[i] ?? '', design.name, design.model, headingText(design)])),
    columns([['', ...names], ...comparisonRows(designs)]),
    ...levelText(designs),
    ...(troubles.length > 0 ? [`Repairs and failures\n${indent(columns(troubles))}`] : []),
    differences.length > 0
      ? `The runs differ on ${count(differences.length, 'answer')}.`
      : 'The runs give the same answers.',
    ...unansweredText(unanswered).map(oneLine),
    ...changesText(differences, names),
  ].join('\n\n');
}
