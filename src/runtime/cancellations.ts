import type { Addressee } from '../agent/context.ts';
import { RUN_KEY } from '../journal/runs.ts';
import type { Runtime } from './runtime.ts';

// A cancellation is a row in the journal, so that it reaches other workers and holds after a resume.

const KEY = 'cancellations';

export async function cancelTasks(runtime: Runtime, tasks: Addressee[], final: boolean): Promise<void> {
  const { journal } = runtime;
  const recorded = await journal.findLatest(KEY);
  for (const { boundaryId, mailbox } of tasks) {
    if (recorded.some(({ event, step }) => step?.inputs === mailbox && event.type === 'task.cancelled' && event.final))
      continue;
    journal.record({ type: 'task.cancelled', boundaryId, final }, { key: KEY, step: { inputs: mailbox } });
  }
  await applyCancellations(runtime);
}

/** Stops this process's steps of every task that was cancelled for good, or since the run last started. */
export async function applyCancellations({ journal, stops }: Runtime): Promise<void> {
  const rows = await journal.findLatest(KEY);
  if (rows.length === 0) return;
  const start = (await journal.findLatest(RUN_KEY)).findLast(({ event }) => event.type === 'run.started');
  for (const { event, step, seq } of rows) {
    if (event.type !== 'task.cancelled' || !step || (!event.final && seq < (start?.seq ?? 0))) continue;
    const message = event.final ? 'its parent cancelled it' : 'its parent ended first';
    stops.cancel(step.inputs, { code: 'cancelled', message, byParent: true });
  }
}
