import { BrieftreeError } from '../boundary/errors.ts';
import type { Limits } from '../boundary/spec.ts';
import { withoutUndefined } from '../job/agent-type.ts';
import { bindModel } from '../job/models.ts';
import { prepareJob } from '../job/prepare.ts';
import { validateJob } from '../job/validate.ts';
import { Blobs } from '../journal/blobs.ts';
import { withStore } from '../journal/open-store.ts';
import type { RunRecord } from '../journal/record.ts';
import { findRun, findRunToResume } from '../journal/runs.ts';
import type { Store } from '../journal/store.ts';
import { loadRunSetup } from '../report/stored-run.ts';
import type { RunResult } from '../report/summary.ts';
import { type Bindings, createEmptyBindings, findMissingBindings, type Setup } from '../runtime/setup.ts';
import { loadModules } from '../tools/registry.ts';
import { chooseEngine, type Engine, withRunLock } from './drive.ts';
import { buildRunResult, execute, type Work } from './execute.ts';
import type { ResumeOptions, RunOptions } from './options.ts';

/** Resumes a run. `onFound` is called with the stored run once this process holds the lock, before any work starts. */
export function resumeRun(
  name: string | undefined,
  options: ResumeOptions,
  onFound?: (record: RunRecord, setup: Setup) => void,
): Promise<RunResult> {
  return withStore(options, async (store) =>
    withRunLock(store, await (name === undefined ? findRunToResume(store) : findRun(store, name)), async (record) => {
      const bindings = await collectBindings(options);
      onFound?.(record, await loadRunSetup(new Blobs(store), record));
      if (record.status === 'complete') return buildRunResult(store, record, bindings);
      return execute(store, record, await loadUnfinishedWork(store, record, { ...options, bindings }), options);
    }),
  );
}

/** Loads the job as it was stored with the run, so later changes to the job file have no effect. */
export async function loadUnfinishedWork(
  store: Store,
  record: RunRecord,
  { bindings, limits = {}, engine }: { bindings: Bindings; limits?: Limits; engine?: Engine },
): Promise<Work> {
  if (record.start?.replay) {
    throw new BrieftreeError('bad-usage', `Run ${record.id} is a replay, which costs nothing. Run it again instead.`);
  }
  const stored = await loadRunSetup(new Blobs(store), record);
  // On a cluster the workers need the job's code, and this process does not.
  const runsHere = chooseEngine(record, engine) === 'embedded';
  const missing = runsHere ? findMissingBindings(stored, bindings) : [];
  if (missing.length > 0) {
    const fix = stored.kind === 'job' ? 'resume(id, { job, model })' : 'new Conversation({ id, agent }).run()';
    const problem = `Run ${record.id} needs code that is not stored with it: ${missing.join(', ')}.`;
    throw new BrieftreeError('bad-usage', `${problem} Resume it from its program, with ${fix}.`);
  }
  if (runsHere) await loadModules(stored.modules, stored.baseDir);
  const raised = validateJob({ name: stored.name, task: stored.tree.task, limits }).limits ?? {};
  const setup = { ...stored, limits: { ...stored.limits, ...withoutUndefined(raised) } };
  return { setup, bindings, state: record.start?.state, reuse: record.start?.reuse };
}

export async function collectBindings({
  job,
  model,
  env = process.env,
}: Pick<RunOptions, 'model' | 'env'> & Pick<ResumeOptions, 'job'>): Promise<Bindings> {
  if (job) return (await prepareJob(job, { model, env })).bindings;
  const bindings = createEmptyBindings();
  if (typeof model === 'object') bindModel(model, { bindings });
  return bindings;
}
