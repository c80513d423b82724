import type { Task, TaskResult } from '../../agent/context.ts';
import { runAgent } from '../../agent/loop.ts';
import { getErrorMessage } from '../../boundary/errors.ts';
import type { AttemptId, Runtime } from '../../runtime/runtime.ts';
import { startBoundary } from '../../runtime/start-boundary.ts';
import { runStep } from '../../runtime/steps/index.ts';
import { StartQueue } from './start-queue.ts';

/** Runs a task in this process, where every step and every child agent is a plain function call. */
export async function runEmbedded(runtime: Runtime, root: Task): Promise<TaskResult> {
  const running = new Set<Promise<unknown>>();
  const startQueue = new StartQueue(runtime.setup.limits.concurrency);
  let failure: { error: unknown } | undefined;

  // A step throws only when the store or brieftree itself is at fault. After that, no other step may start.
  async function runGuarded<T>(work: () => Promise<T>): Promise<T> {
    if (failure) throw failure.error;
    const promise = work();
    running.add(promise);
    try {
      return await promise;
    } catch (error) {
      failure ??= { error };
      runtime.stops.stop({ code: 'fatal', message: getErrorMessage(error) });
      throw error;
    } finally {
      running.delete(promise);
    }
  }

  async function run(task: Task, parent?: AttemptId): Promise<TaskResult> {
    const entered = await runGuarded(() => startBoundary(runtime, task, parent));
    if ('ended' in entered) return entered.ended;
    const context = { runtime, task, attemptId: entered.place };
    return runAgent(
      {
        step: (key, name, args) => runGuarded(() => runStep(context, key, name, args)),
        child: (_key, child) => startQueue.run(child, () => run(child, context.attemptId)),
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
