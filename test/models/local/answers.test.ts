import { expect, it } from 'vitest';
import { scoreRun } from '../../../eval/answers.ts';
import { loadJob, run } from '../../../src/index.ts';
import { withStore } from '../../../src/journal/open-store.ts';
import { loadRun } from '../../../src/report/stored-run.ts';
import { isolated } from '../../support/jobs.ts';

it('scores a refused first answer as wrong with the checks off, and as unresolved with them on', async () => {
  const options = isolated({ replay: 'examples/weekly-brief/recording.json' });
  await run(await loadJob('examples/weekly-brief/job.yaml'), options);
  const truths = [
    { item: 'Northbeam', question: 'revenue', value: 412e6 },
    { item: 'Northbeam', question: 'price', value: 59 },
    { item: 'Palisade', question: 'revenue', value: 120e6 },
    { item: 'Outside the scope', question: 'price', value: 1 },
  ];
  const [on, off] = await withStore(options, async (store) => scoreRun(await loadRun(store), truths));
  expect(on).toEqual({ answers: 'checks on', right: 1, wrong: 1, unresolved: 1 });
  expect(off).toEqual({ answers: 'checks off', right: 1, wrong: 2, unresolved: 0 });
});
