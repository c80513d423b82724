import { listDeclaredAgents } from './budget/limits.ts';
import { notifyListener } from './open-runtime.ts';
import type { DriveOptions } from './run-lifecycle.ts';
import type { Setup } from './setup.ts';

/**
 * If nobody has chosen a model, sets the default embedded model that this machine can get. This happens before the
 * setup is stored, so that the journal, the report and a resume all name the model that really ran.
 */
export async function resolveDefaultModel(options: DriveOptions): Promise<Setup> {
  const { runId, setup, env, signal, usesDefaultModel, onEvent } = options;
  if (!usesDefaultModel || listDeclaredAgents(setup).every(({ type }) => type.model)) return setup;

  const { obtainDefaultModel } = await import('../models/local/defaults.ts');
  const model = await obtainDefaultModel({
    env,
    signal,
    onProgress: (progress) =>
      notifyListener(onEvent, { type: 'model.downloading', ...progress, runId, at: Date.now() }),
    onWarning: (message) => notifyListener(onEvent, { type: 'warning', message, runId, at: Date.now() }),
  });
  return { ...setup, model };
}
