import { withoutUndefined } from '../job/agent-type.ts';
import type { Job } from '../job/job.ts';
import type { PreparedJob } from '../job/prepare.ts';
import { validateJob } from '../job/validate.ts';
import { withStore } from '../journal/open-store.ts';
import { newRunId } from '../journal/run-id.ts';
import { splitModelId } from '../models/choose.ts';
import { NO_MODEL_NAMED } from '../models/local/facts.ts';
import type { LanguageModel } from '../models/model.ts';
import { prepareShapedJob } from '../plan/prepare.ts';
import type { RunResult } from '../report/summary.ts';
import type { Replay } from '../runtime/runtime.ts';
import { withRunLock } from './drive.ts';
import { emitWarnings, execute } from './execute.ts';
import type { RunOptions } from './options.ts';

/** A job that has passed its checks, and has called no model yet. */
export interface PreparedRun extends PreparedJob {
  replay?: Replay;
}

export async function prepareRun(written: Job, options: RunOptions): Promise<PreparedRun> {
  const { flat, only, model, env = process.env } = options;
  const limits = withoutUndefined(options.limits ?? {});
  const isLimited = Object.keys(limits).length > 0;
  const job = isLimited ? { ...written, limits: { ...validateJob(written).limits, ...limits } } : written;
  if (options.replay === undefined) return prepareShapedJob(job, { flat, only, model, env });
  const { loadRecording } = await import('../report/recording.ts');
  const recording = await loadRecording(options.replay);
  const prepared = await prepareShapedJob(job, { flat, only, model: createReplayModel(recording.model), env });
  return { ...prepared, modelReason: 'a replay of its recorded replies; no model is called', replay: recording.replay };
}

export function startRun(ready: PreparedRun, options: RunOptions): Promise<RunResult> {
  const { setup, bindings, warnings, replay, modelReason } = ready;
  const runId = newRunId();
  emitWarnings(warnings, runId, options);
  const work = { setup, bindings, replay, reuse: options.reuse, usesDefaultModel: modelReason === NO_MODEL_NAMED };
  return withStore({ ...options, create: true }, (store) =>
    withRunLock(store, runId, (record) => execute(store, record, work, options)),
  );
}

/** The stand-in has the recorded model's id, and so its context window. Agents are then shown the same passages. */
function createReplayModel(id: string): LanguageModel {
  const { prefix: provider, name: modelId } = splitModelId(id);
  const refuse = (): Promise<never> => Promise.reject(new Error('A replay calls no model.'));
  return { specificationVersion: 'v3', provider, modelId, doGenerate: refuse, doStream: refuse };
}
