// Two jobs as steps of one program. The first reads each company's revenue, and code picks the large ones from its
// cells. They are the scope of the second, which writes the brief.
//   npx tsx examples/steps.ts
import { fileURLToPath } from 'node:url';
import { exportRun, run } from 'brieftree';

const LARGE = 200_000_000;
const baseDir = fileURLToPath(new URL('weekly-brief/sources', import.meta.url));

const screening = await run({
  name: 'screening',
  task: "Find each company's revenue.",
  scope: ['Northbeam', 'Corveil', 'Palisade', 'Tessera', 'Marlowe', 'Aventine'],
  questions: { revenue: { ask: 'What was total revenue in the latest fiscal year?', type: 'money' } },
  sources: ['{item}/filing.*'],
  baseDir,
  root: false,
});
for (const { item, status, display, reason } of screening.cells)
  console.log(`${item}: ${status}, ${reason ?? display}`);

// A cell that is held for review has a value too, so the status is checked first.
const large = screening.cells.filter(({ status, value }) => status === 'found' && Number(value) >= LARGE);
if (large.length === 0) throw new Error('No company was found to be large enough.');

const brief = await run({
  name: 'large-rivals',
  task: 'Compare the prices of our largest rivals.',
  scope: large.map(({ item }) => item),
  questions: { price: 'What is the monthly price of the Team plan?' },
  sources: ['{item}/pricing.*'],
  baseDir,
});
console.log(`\n${await exportRun(brief.runId)}`);
