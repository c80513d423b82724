import type { Json } from '../boundary/json.ts';
import { Blobs } from '../journal/blobs.ts';
import { resolveHome } from '../journal/open-store.ts';
import type { RunRecord } from '../journal/record.ts';
import type { Store } from '../journal/store.ts';
import { collectWorkerResults } from '../report/answers.ts';
import { SpanRecorder } from '../report/spans.ts';
import { loadRunFromRecord } from '../report/stored-run.ts';
import { type RunResult, summariseRun } from '../report/summary.ts';
import type { DriveOptions } from '../runtime/run-lifecycle.ts';
import type { Bindings } from '../runtime/setup.ts';
import { runStandardValidator } from '../schema/validator.ts';
import { drive } from './drive.ts';
import type { CommonOptions } from './options.ts';

export type Work = Omit<DriveOptions, 'runId' | keyof CommonOptions>;

/**
 * Drives a run to its end. The caller must hold the run's lock. Jobs, resumes and conversations all use this function.
 */
export async function execute(store: Store, record: RunRecord, work: Work, options: CommonOptions): Promise<RunResult> {
  const { signal, approve, engine, env = process.env } = options;
  const spans = new SpanRecorder(new Blobs(store), env);
  const onEvent: CommonOptions['onEvent'] = (event) => {
    spans.handleEvent(event);
    return options.onEvent?.(event);
  };
  const driveOptions = { ...work, runId: record.id, home: resolveHome(options), env, signal, onEvent, approve, engine };
  await drive(store, record, driveOptions).finally(() => spans.close());
  return buildRunResult(store, record, work.bindings);
}

/** Builds the caller's result. The journal holds raw returns, so the caller's own validators parse them here. */
export async function buildRunResult(store: Store, record: RunRecord, { validators }: Bindings): Promise<RunResult> {
  const run = await loadRunFromRecord(store, record);
  const parseReturn = async (type: string | undefined, value: Json | undefined): Promise<unknown> => {
    const validator = validators.get(type ?? '');
    const checked =
      validator && value !== undefined ? await runStandardValidator(validator, structuredClone(value)) : undefined;
    return checked && 'value' in checked ? checked.value : (value ?? null);
  };
  const summary = summariseRun(run);
  if (validators.size === 0) return summary;
  const items: RunResult['items'] = [];
  for (const [name, { type, value }] of collectWorkerResults(run.tree))
    items.push({ name, value: await parseReturn(type, value) });
  return { ...summary, items, output: await parseReturn('root', run.tree.result.value) };
}

export function emitWarnings(warnings: string[], runId: string, { onEvent }: CommonOptions): void {
  for (const message of warnings) onEvent?.({ type: 'warning', message, runId, at: Date.now() });
}
