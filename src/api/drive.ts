import type { TaskResult } from '../agent/context.ts';
import { BrieftreeError } from '../boundary/errors.ts';
import { runEmbedded } from '../engines/embedded/engine.ts';
import { loadTemporalModule } from '../engines/temporal/optional.ts';
import { applyEvent, type RunRecord } from '../journal/record.ts';
import { loadTree } from '../journal/results.ts';
import { readRecord } from '../journal/runs.ts';
import type { Store } from '../journal/store.ts';
import { resolveDefaultModel } from '../runtime/default-model.ts';
import { openRuntime } from '../runtime/open-runtime.ts';
import {
  CANCELLED,
  createRootTask,
  type DriveOptions,
  decideRunEnding,
  preflight,
  recordEnd,
  recordStart,
} from '../runtime/run-lifecycle.ts';
import { unlessStopped } from '../runtime/unless-stopped.ts';

/** Where a run's steps execute: in this process, or on the workers of a Temporal cluster. */
export type Engine = 'embedded' | 'temporal';

/** Holds a run's lock while `work` reads its record and drives it. */
export async function withRunLock<T>(store: Store, runId: string, work: (record: RunRecord) => Promise<T>): Promise<T> {
  const unlock = await store.lock(runId);
  if (!unlock) {
    throw new BrieftreeError(
      'run-busy',
      `Run ${runId} is being driven by another process. Wait for it, or stop it first.`,
    );
  }
  try {
    return await work(await readRecord(store, runId, false));
  } finally {
    await unlock();
  }
}

/** Returns the engine that the caller asked for, or else the one that the run used last. */
export function chooseEngine({ id, start, status }: RunRecord, asked: Engine | undefined): Engine {
  if (asked !== undefined && asked !== 'embedded' && asked !== 'temporal') {
    throw new BrieftreeError('bad-usage', `There is no engine "${asked}". The engines are embedded and temporal.`);
  }
  if (asked === 'embedded' && start?.cluster && status === 'running') {
    const fix = 'Resume it there and let it end, or cancel it, before you change its engine.';
    throw new BrieftreeError('run-busy', `Run ${id} is under way on its cluster. ${fix}`);
  }
  return asked ?? (start?.cluster ? 'temporal' : 'embedded');
}

/** Starts or resumes a run, and keeps `record` up to date until the run has ended. */
export async function drive(
  store: Store,
  record: RunRecord,
  options: DriveOptions & { engine?: Engine },
): Promise<void> {
  if (chooseEngine(record, options.engine) === 'embedded') {
    return driveEmbedded(store, record, { ...options, setup: await resolveDefaultModel(options) });
  }
  const { driveOnCluster } = await loadTemporalModule<typeof import('../engines/temporal/client.ts')>('client');
  return driveOnCluster(store, record, options);
}

async function driveEmbedded(store: Store, record: RunRecord, options: DriveOptions): Promise<void> {
  const runtime = await openRuntime(store, record, {
    ...options,
    onEvent(event) {
      if (event.type !== 'text.delta' && event.type !== 'reasoning.delta') applyEvent(record, event);
      return options.onEvent?.(event);
    },
  });
  const { journal, stops } = runtime;
  const cancel = (): void => stops.stop(CANCELLED);
  options.signal?.addEventListener('abort', cancel);
  try {
    if (options.signal?.aborted) cancel();
    await unlessStopped(preflight(runtime), options.signal ?? new AbortController().signal);
    stops.restart(record.seconds);
    // From here on the run uses its stored setup, with secrets masked, exactly as a resumed run will.
    runtime.setup = await journal.get(recordStart(journal, options));
    if (options.onStarted) {
      await journal.flush();
      options.onStarted(journal);
    }

    const { outcome }: TaskResult = await runEmbedded(runtime, createRootTask(runtime, options.state));
    await journal.flush();
    await recordEnd(journal, record, decideRunEnding(await loadTree(journal, outcome.result), stops.cause));
  } finally {
    options.signal?.removeEventListener('abort', cancel);
    // This saves the work done before an error. A failure here must not hide that error.
    await journal.flush().catch(() => {});
    await runtime.close();
  }
}
