import type { Ended, Task } from '../../agent/context.ts';
import { runAgent } from '../../agent/loop.ts';
import { messageOf } from '../../boundary/errors.ts';
import type { Host, Place } from '../../runtime/runtime.ts';
import { enter } from '../../runtime/start-boundary.ts';
import { runStep } from '../../runtime/steps/index.ts';
import { StartLine } from './start-queue.ts';

/** The embedded engine: a step is a function call, and a child is one too. */
export async function runEmbedded(host: Host, root: Task): Promise<Ended> {
  const running = new Set<Promise<unknown>>();
  const line = new StartLine(host.setup.limits.concurrency);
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
      host.stops.stop({ code: 'fatal', message: messageOf(error) });
      throw error;
    } finally {
      running.delete(promise);
    }
  }

  async function run(task: Task, parent?: Place): Promise<Ended> {
    const entered = await guarded(() => enter(host, task, parent));
    if ('ended' in entered) return entered.ended;
    const site = { host, task, place: entered.place };
    return runAgent(
      {
        step: (key, name, args) => guarded(() => runStep(site, key, name, args)),
        child: (_key, child) => line.run(child, () => run(child, site.place)),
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
