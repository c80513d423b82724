import { randomUUID } from 'node:crypto';
import { extname } from 'node:path';
import { fileURLToPath } from 'node:url';
import {
  bundleWorkflowCode,
  DefaultLogger,
  IllegalStateError,
  type LogEntry,
  makeTelemetryFilterString,
  NativeConnection,
  Runtime,
  Worker,
} from '@temporalio/worker';
import { getErrorMessage } from '../../boundary/errors.ts';
import { openPostgresStore, type PostgresStore } from '../../journal/postgres/store.ts';
import { ActivityDispatcher } from './activities.ts';
import { createDataConverter } from './codec.ts';
import { createPresenceLease, Leases } from './leases.ts';
import { HEARTBEAT_TIMEOUT_MS } from './protocol.ts';
import { createConnectionError, readClusterSettings, resolveTaskQueue } from './settings.ts';
import type { WorkerResources } from './worker-runtime.ts';

export interface RunningWorker {
  queue: string;
  stop(): void;
  stopped: Promise<void>;
}

/** A call in flight is paid for, so a worker that is stopping gives it this long to end. */
const GRACE_MS = 30_000;
const WORKFLOWS = new URL(`./workflows${extname(import.meta.url)}`, import.meta.url);

/** Resolves once the worker takes steps. */
export async function launchWorker(
  given: Omit<WorkerResources, 'store' | 'leases'> & { steps: number; warn(line: string): void },
): Promise<RunningWorker> {
  const settings = readClusterSettings(given.env);
  const { namespace } = settings;
  installLogger(given.warn);
  const toClose: (() => unknown)[] = [];
  const close = async (): Promise<void> => {
    for (const end of toClose.toReversed()) await end();
  };
  const refuse = (error: unknown): never => {
    throw createConnectionError(settings, error);
  };

  try {
    const store = (await openPostgresStore(settings.databaseUrl, { create: true })) as PostgresStore;
    toClose.push(() => store.close());
    const connection = await NativeConnection.connect(settings.connection).catch(refuse);
    toClose.push(() => connection.close());
    await connection.workflowService.describeNamespace({ namespace }).catch(refuse);

    const queue = await resolveTaskQueue(settings, store.database);
    // A worker's name is also that of a queue of its own, for the agents whose tools it keeps.
    const leases = new Leases(store.database, `${queue}/${randomUUID()}`);
    const dispatcher = new ActivityDispatcher({ ...given, store, leases });
    toClose.push(
      () => leases.close(),
      () => dispatcher.close(),
    );

    const common = {
      connection,
      namespace,
      activities: dispatcher.createActivities(),
      dataConverter: createDataConverter(store),
      maxConcurrentActivityTaskExecutions: given.steps,
      maxHeartbeatThrottleInterval: HEARTBEAT_TIMEOUT_MS / 8,
      shutdownGraceTime: GRACE_MS,
    };
    const workflowBundle = await bundleWorkflowCode({
      workflowsPath: fileURLToPath(WORKFLOWS),
      logger: new DefaultLogger('ERROR'),
    });
    const workers = [
      await Worker.create({
        ...common,
        taskQueue: queue,
        workflowBundle,
        stickyQueueScheduleToStartTimeout: HEARTBEAT_TIMEOUT_MS / 4,
        // Otherwise a fault in the loop would be tried again for ever, and the run would never say so.
        workflowFailureErrorTypes: { '*': ['Error'] },
      }),
      await Worker.create({ ...common, taskQueue: leases.holder }),
    ];

    const presence = createPresenceLease(queue, leases.holder);
    const stop = (): void => {
      for (const worker of workers) if (worker.getState() === 'RUNNING') worker.shutdown();
    };
    const running = workers.map((worker) => worker.run().finally(stop));
    toClose.push(() => Promise.allSettled(running), stop);
    await leases.acquire(presence);
    const stopped = Promise.all(running).finally(() =>
      leases
        .release(presence)
        .catch(() => {})
        .then(close),
    );
    return { queue, stop, stopped: stopped.then(() => {}) };
  } catch (error) {
    await close();
    throw error;
  }
}

/** Temporal has one log for the whole process. Unless the program has set that up itself, only warnings are kept. */
function installLogger(warn: (line: string) => void): void {
  const log = ({ message, meta }: LogEntry): void => {
    // A worker's own queue is meant to have no workflows.
    if (message.startsWith('No workflows registered')) return;
    warn(meta?.error ? `${message}: ${getErrorMessage(meta.error)}` : message);
  };
  const logging = { forward: {}, filter: makeTelemetryFilterString({ core: 'ERROR', other: 'ERROR' }) };
  try {
    Runtime.install({ logger: new DefaultLogger('WARN', log), telemetryOptions: { logging } });
  } catch (error) {
    if (!(error instanceof IllegalStateError)) throw error;
  }
}
