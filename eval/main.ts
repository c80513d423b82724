import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { getErrorMessage } from '../src/boundary/errors.ts';
import { openReviewer } from '../src/cli/review-claims.ts';
import { withVectors } from '../src/cli/with-vectors.ts';
import { measureChecker, type Tally } from './checker.ts';
import { measureClaims } from './claims.ts';
import { isAcrossLanguages, isInOwnLanguage, measureEvidence } from './evidence.ts';
import { measurePdfReading } from './pdf.ts';
import { measureReading, type Reading } from './reading.ts';
import { measureRetrieval, type Recall } from './retrieval.ts';
import { measureSharedFolder } from './shared-folder.ts';

const USAGE =
  'Usage: npm run eval -- DATA_DIR [--embeddings MODEL] [--reviewer MODEL] [--model MODEL] [--jobs JOBS_DIR] [--countries N]';

/** A line of the report. One without `met` has no target. */
interface Figure {
  name: string;
  value: string;
  target?: string;
  met?: boolean;
}

function share(part: number, whole: number): string {
  return `${part} of ${whole} (${((100 * part) / whole).toFixed(2)}%)`;
}

function recall(name: string, { questions, top1, top3, top5 }: Recall, target = 0): Figure[] {
  const needed = Math.ceil(questions * target);
  const verdict = target > 0 && { target: `${needed} or more`, met: top5 >= needed };
  return [
    { name: `${name}: in the top 5`, value: share(top5, questions), ...verdict },
    { name: `${name}: in the top 3`, value: share(top3, questions) },
    { name: `${name}: first`, value: share(top1, questions) },
  ];
}

function acceptance(name: string, { right, changed, year }: Record<'right' | 'changed' | 'year', Tally>): Figure[] {
  const value = ({ accepted, statements }: Tally): string => share(accepted, statements);
  const rate = ({ accepted, statements }: Tally): number => accepted / statements;
  return [
    { name: `${name}: right`, value: value(right), target: '97% or more', met: rate(right) >= 0.97 },
    { name: `${name}: digits, scale or sign`, value: value(changed), target: '1% or less', met: rate(changed) <= 0.01 },
    { name: `${name}: another year`, value: value(year) },
  ];
}

/** Judged by CPU time, which other programs on the machine change least. */
function speed({ bytes, passages, seconds, cpuSeconds }: Reading, limit: number): Figure {
  return {
    name: `${(bytes / 1e6).toFixed(1)} MB, ${passages} passages`,
    value: `${cpuSeconds.toFixed(2)} s CPU, ${seconds.toFixed(2)} s in all`,
    target: `under ${limit} s`,
    met: cpuSeconds < limit,
  };
}

function print(title: string, figures: Figure[]): void {
  console.log(`\n${title}`);
  for (const { name, value, target, met } of figures) {
    const verdict = target ? `${met ? 'met' : 'MISSED'}: ${target}` : '';
    console.log(`  ${name.padEnd(34)}${value.padEnd(30)}${verdict}`.trimEnd());
    if (met === false) process.exitCode = 1;
  }
}

async function printEvidence(folder: string, embeddings: string | undefined): Promise<void> {
  const [analyst, policies, languages] = [join(folder, 'analyst'), join(folder, 'policies'), join(folder, 'languages')];
  const own = { isWanted: isInOwnLanguage };
  const across = { isWanted: isAcrossLanguages };
  print('Questions whose evidence is found by words', [
    ...recall('Analysts', await measureEvidence(analyst), 0.6),
    ...recall('Policies', await measureEvidence(policies), 0.66),
    ...recall('Own language', await measureEvidence(languages, own), 0.95),
    ...recall('Across languages', await measureEvidence(languages, across)),
  ]);
  if (embeddings === undefined) return;
  const figures = await withVectors(embeddings, async (vectors) => [
    ...recall('Policies', await measureEvidence(policies, { vectors }), 0.72),
    ...recall('Own language', await measureEvidence(languages, { ...own, vectors }), 0.95),
    ...recall('Across languages', await measureEvidence(languages, { ...across, vectors }), 0.8),
  ]);
  print(`Questions whose evidence is found with ${embeddings}`, figures);
}

async function printClaims(folder: string): Promise<void> {
  const measure = (name: string): Promise<Map<string, Tally>> => measureClaims(join(folder, 'tables', `${name}.jsonl`));
  const [pointers, formulas, plain] = [await measure('pointers'), await measure('formulas'), await measure('claims')];
  const neighbours = ['other row', 'other column'];
  print('Claims about tables that are found', [
    foundShare('Pointed: right', pointers, ['right'], { least: 0.98 }),
    foundShare('Pointed: not its cell', pointers, ['not its cell'], { most: 0 }),
    foundShare('Pointed: other row or column', pointers, neighbours, { most: 0.08 }),
    foundShare('Formulas: right', formulas, ['right'], { least: 0.97 }),
    foundShare('Formulas: wrong result', formulas, ['wrong result'], { most: 0 }),
    foundShare('No pointer: right', plain, ['right'], { least: 0.92 }),
    foundShare('No pointer: other row or column', plain, neighbours, { most: 0.166 }),
  ]);
}

async function printWording(folder: string, model: string): Promise<void> {
  const tallies = await measureClaims(join(folder, 'wording', 'claims.jsonl'), {
    sample: 100,
    review: await openReviewer(model),
    getGroup: ({ label }) => String(label),
  });
  print(`Summaries that are found, with ${model} as the reviewer`, [
    foundShare('Consistent', tallies, ['true'], { least: 0.8 }),
    foundShare('Inconsistent', tallies, ['false'], { most: 0.2 }),
  ]);
}

function foundShare(name: string, tallies: Map<string, Tally>, kinds: string[], { least = 0, most = 1 }): Figure {
  const sum = (key: keyof Tally): number => kinds.reduce((total, kind) => total + (tallies.get(kind)?.[key] ?? 0), 0);
  const rate = sum('accepted') / sum('statements');
  const target =
    least > 0 ? `${least * 100}% or more` : most > 0 ? `${Number((most * 100).toFixed(1))}% or less` : 'none';
  return { name, value: share(sum('accepted'), sum('statements')), target, met: rate >= least && rate <= most };
}

async function printPdfReading(folder: string): Promise<void> {
  const { files, pages, cpuSeconds, passages, placed, figures, kept } = await measurePdfReading(folder);
  const seconds = (200 * cpuSeconds) / pages;
  print(`${files} PDFs of ${pages} pages in all`, [
    { name: 'Passages on the right page', value: share(placed, passages) },
    { name: 'Figures kept', value: share(kept, figures) },
    { name: 'Time for 200 pages', value: `${seconds.toFixed(2)} s CPU`, target: '1 s or less', met: seconds <= 1 },
  ]);
}

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({
    options: {
      embeddings: { type: 'string' },
      model: { type: 'string' },
      reviewer: { type: 'string' },
      jobs: { type: 'string' },
      countries: { type: 'string' },
    },
    allowPositionals: true,
  });
  if (positionals.length !== 1) throw new Error('Name one folder of data.');
  if (!/^[1-9]\d*$/.test(values.countries ?? '1')) throw new Error('--countries must be a whole number.');
  const countries = values.countries === undefined ? undefined : Number(values.countries);
  const dataDir = resolve(positionals[0] ?? '');

  const { filing, tenfold } = await measureReading(dataDir);
  print('Time to read and index', [speed(filing, 1), speed(tenfold, 10)]);

  const found = await measureRetrieval(dataDir);
  print('Questions whose figure is found', [
    ...recall('Filings', found.filings, 0.94),
    ...recall('Countries', found.countries, 0.99),
  ]);

  const { workers, shown, accepted, found: ranked, wrong, passed } = await measureSharedFolder(dataDir);
  print('Countries in one shared folder', [
    {
      name: 'Shown their own figure',
      value: share(shown, workers),
      target: '97% or more',
      met: shown >= 0.97 * workers,
    },
    { name: 'The same, by search alone', value: share(ranked, workers) },
    { name: 'Their own figure accepted', value: share(accepted, shown) },
    { name: "Another country's figure accepted", value: share(passed, wrong), target: 'none', met: passed === 0 },
  ]);

  if (existsSync(join(dataDir, 'outside'))) {
    await printEvidence(join(dataDir, 'outside'), values.embeddings);
    await printPdfReading(join(dataDir, 'outside', 'analyst'));
  }

  if (existsSync(join(dataDir, 'outside'))) await printClaims(join(dataDir, 'outside'));
  if (values.reviewer !== undefined) await printWording(join(dataDir, 'outside'), values.reviewer);

  const checked = await measureChecker(dataDir);
  print('Statements that the checker accepts', [
    ...acceptance('Filings', checked.filings),
    ...acceptance('Countries', checked.countries),
  ]);

  if (values.model === undefined) return;
  const { measureAnswers } = await import('./answers.ts');
  const jobsDir = resolve(values.jobs ?? join(dirname(dataDir), 'jobs'));
  console.log(`\nAnswers of ${values.model}`);
  console.table(await measureAnswers({ dataDir, jobsDir, model: values.model, countries }));
}

await main().catch((error: unknown) => {
  console.error(`${getErrorMessage(error)}\n${USAGE}`);
  process.exitCode = 2;
});
