import type { Task, TaskResult } from '../../agent/context.ts';
import { runAgent } from '../../agent/loop.ts';
import { getErrorMessage } from '../../boundary/errors.ts';
import type { AttemptId, Runtime } from '../../runtime/runtime.ts';
import { startBoundary } from '../../runtime/start-boundary.ts';
import { runStep } from '../../runtime/steps/index.ts';
import { StartQueue } from './start-queue.ts';

/** The embedded engine: a step is a function call, and a child is one too. */
export async function runEmbedded(runtime: Runtime, root: Task): Promise<TaskResult> {
  const running = new Set<Promise<unknown>>();
  const line = new StartQueue(runtime.setup.limits.concurrency);
  let broken: { error: unknown } | undefined;

  // A step throws only when the store or brieftree itself is at fault. Then no other step may start.
  async function guarded<T>(work: () => Promise<T>): Promise<T> {
    if (broken) throw broken.error;
    const promise = work();
    running.add(promise);
    try {
      return await promise;
    } catch (error) {
      broken ??= { error };
      runtime.stops.stop({ code: 'fatal', message: getErrorMessage(error) });
      throw error;
    } finally {
      running.delete(promise);
    }
  }

  async function run(task: Task, parent?: AttemptId): Promise<TaskResult> {
    const entered = await guarded(() => startBoundary(runtime, task, parent));
    if ('ended' in entered) return entered.ended;
    const context = { runtime, task, attemptId: entered.place };
    return runAgent(
      {
        step: (key, name, args) => guarded(() => runStep(context, key, name, args)),
        child: (_key, child) => line.run(child, () => run(child, context.attemptId)),
      },
      task,
    );
  }

  try {
    return await run(root);
  } finally {
    await Promise.allSettled(running);
  }
}
