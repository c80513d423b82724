import { fileURLToPath } from 'node:url';
import { BrieftreeError } from '../boundary/errors.ts';
import type { Cell } from '../cells/cell.ts';
import type { InferReturn, Job, Returns } from '../job/job.ts';
import { type StoreOptions, withStore } from '../journal/open-store.ts';
import type { Plan, PlanOptions } from '../plan/plan.ts';

import type { ExportFormat, OfficeFormat } from '../report/export.ts';
import type { Settlement } from '../report/settle-cell.ts';

import type { RunResult } from '../report/summary.ts';
import { checkOptions } from './check-options.ts';
import type { AskOptions, ResumeOptions, RunOptions } from './options.ts';
import { createRunStream, type RunStream } from './run-stream.ts';

interface SettleOptions extends StoreOptions {
  /** The run whose cell it is. Default: the latest. */
  runId?: string;
  note?: string;
}

// Each function loads its code when it is first called, so that importing the library costs little.

/**
 * Runs a job. The promise rejects for a bad job, before any model is called, or for a broken store. An agent's failure
 * never rejects it: that is reported in the result.
 */
export async function run<Worker extends Returns = Returns, Root extends Returns = Returns>(
  job: Job<Worker, Root>,
  options: RunOptions = {},
): Promise<RunResult<InferReturn<Root>, InferReturn<Worker>>> {
  checkOptions(options, 'run');
  const { prepareRun, startRun } = await import('./run.ts');
  return (await startRun(await prepareRun(job, options), options)) as RunResult<InferReturn<Root>, InferReturn<Worker>>;
}

/** Runs a job as `run` does, and gives its events as they happen. */
export function stream<Worker extends Returns = Returns, Root extends Returns = Returns>(
  job: Job<Worker, Root>,
  options: RunOptions = {},
): RunStream<RunResult<InferReturn<Root>, InferReturn<Worker>>> {
  checkOptions(options);
  return createRunStream(options, (watch) => run(job, { ...options, ...watch }));
}

/** Continues a run, by default the latest. It repeats no recorded step, and retries only what did not succeed. */
export async function resume<Worker extends Returns = Returns, Root extends Returns = Returns>(
  runId?: string,
  options: ResumeOptions & { job?: Job<Worker, Root> } = {},
): Promise<RunResult<InferReturn<Root>, InferReturn<Worker>>> {
  checkOptions(options, 'resume');
  const { resumeRun } = await import('./resume.ts');
  return (await resumeRun(runId, options)) as RunResult<InferReturn<Root>, InferReturn<Worker>>;
}

/**
 * Answers a question from a run's cells and stored sources, by default the latest run's. The answer is a run of its own,
 * which `resume` and `exportRun` take by its id.
 */
export async function askRun(
  runId: string | undefined,
  question: string,
  options: AskOptions = {},
): Promise<RunResult> {
  checkOptions(options, 'askRun');
  return (await import('./ask-run.ts')).askAboutRun({ run: runId, question }, options);
}

/** Estimates what a job would cost, flat and as a tree. It needs no key, calls no model and stores nothing. */
export async function plan(job: Job, options: PlanOptions = {}): Promise<Plan> {
  checkOptions(options, 'plan');
  return (await (await import('../plan/plan.ts')).planJob(job, options)).plan;
}

/**
 * Reads a job from a YAML or JSON file. Errors in the job name the file and line, also when they are found by `run`.
 */
export async function loadJob(file: string | URL): Promise<Job> {
  const path = file instanceof URL ? fileURLToPath(file) : file;
  if (typeof path !== 'string') throw new BrieftreeError('bad-usage', 'Give `loadJob` the path of a job file.');
  return (await import('../job/load.ts')).loadJob(path);
}

/** Returns the bytes of a run's workbook or Word brief. */
export function exportRun(
  runId: string | undefined,
  options: StoreOptions & { format: 'xlsx' | 'docx' },
): Promise<Uint8Array>;
/**
 * Returns a run's report, by default as Markdown. The format `json` is a recording that `replay` can read. With `wide`,
 * `csv` has a row for each item and a column for each question.
 */
export function exportRun(
  runId?: string,
  options?: StoreOptions & { format?: ExportFormat; wide?: boolean },
): Promise<string>;
export async function exportRun(
  runId?: string,
  options: StoreOptions & { format?: ExportFormat | OfficeFormat; wide?: boolean } = {},
): Promise<string | Uint8Array> {
  checkOptions(options, 'exportRun');
  const { wide, format = wide ? 'csv' : 'md' } = options;
  const [{ EXPORTERS }, { loadRun }] = await Promise.all([
    import('../report/export.ts'),
    import('../report/stored-run.ts'),
  ]);
  const exporter = Object.hasOwn(EXPORTERS, format) ? EXPORTERS[format] : undefined;
  if (!exporter) {
    const formats = Object.keys(EXPORTERS).join(', ');
    throw new BrieftreeError('bad-usage', `There is no format "${format}". The formats are ${formats}.`);
  }
  if (wide && format !== 'csv')
    throw new BrieftreeError('bad-usage', `Only csv can be wide, and the format is ${format}.`);
  return withStore(options, async (store) => exporter(await loadRun(store, runId), { wide }));
}

/** Marks a cell as right. Later runs of the job keep the decision while the passage that the cell cited is still there. */
export async function confirm(item: string, question: string, options: SettleOptions = {}): Promise<Cell> {
  checkOptions(options, 'confirm');
  return settle({ item, question }, options);
}

/** Gives a cell its right value, in whole units unless the value names a scale. Formula columns follow it. */
export async function correct(
  item: string,
  question: string,
  value: string | number | boolean,
  options: SettleOptions = {},
): Promise<Cell> {
  checkOptions(options, 'correct');
  if (!['string', 'number', 'boolean'].includes(typeof value))
    throw new BrieftreeError('bad-usage', 'Give `correct` a text, a number or a boolean as the value.');
  return settle({ item, question, value }, options);
}

async function settle(settlement: Settlement, options: SettleOptions): Promise<Cell> {
  if (typeof settlement.item !== 'string' || typeof settlement.question !== 'string')
    throw new BrieftreeError('bad-usage', "Name the cell by its item and its question's id.");
  const [{ settleCell }, { loadRun }] = await Promise.all([
    import('../report/settle-cell.ts'),
    import('../report/stored-run.ts'),
  ]);
  const [cell] = await withStore(options, async (store) =>
    settleCell(await loadRun(store, options.runId), { ...settlement, note: options.note }),
  );
  return cell;
}
