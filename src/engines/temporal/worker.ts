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

/** A model call in flight is already paid for, so a stopping worker gives it this long to finish. */
const GRACE_MS = 30_000;
const WORKFLOWS = new URL(`./workflows${extname(import.meta.url)}`, import.meta.url);

/** Starts a Temporal worker, and resolves once it is ready to run steps. */
export async function launchWorker(
  options: Omit<WorkerResources, 'store' | 'leases'> & { steps: number; warn(line: string): void },
): Promise<RunningWorker> {
  const settings = readClusterSettings(options.env);
  const { namespace } = settings;
  installLogger(options.warn);
  const cleanups: (() => unknown)[] = [];
  const close = async (): Promise<void> => {
    for (const end of cleanups.toReversed()) await end();
  };
  const rethrow = (error: unknown): never => {
    throw createConnectionError(settings, error);
  };

  try {
    const store = (await openPostgresStore(settings.databaseUrl, { create: true })) as PostgresStore;
    cleanups.push(() => store.close());
    const connection = await NativeConnection.connect(settings.connection).catch(rethrow);
    cleanups.push(() => connection.close());
    await connection.workflowService.describeNamespace({ namespace }).catch(rethrow);

    const queue = await resolveTaskQueue(settings, store.database);
    // The worker's name also names its private task queue, which receives the tool calls of the agents that it owns.
    const leases = new Leases(store.database, `${queue}/${randomUUID()}`);
    const dispatcher = new ActivityDispatcher({ ...options, store, leases });
    cleanups.push(
      () => leases.close(),
      () => dispatcher.close(),
    );

    const common = {
      connection,
      namespace,
      activities: dispatcher.createActivities(),
      dataConverter: createDataConverter(store),
      maxConcurrentActivityTaskExecutions: options.steps,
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
        // Without this, Temporal would retry an error in the loop forever, and the run would never report it.
        workflowFailureErrorTypes: { '*': ['Error'] },
      }),
      await Worker.create({ ...common, taskQueue: leases.holder }),
    ];

    const presence = createPresenceLease(queue, leases.holder);
    const stop = (): void => {
      for (const worker of workers) if (worker.getState() === 'RUNNING') worker.shutdown();
    };
    const running = workers.map((worker) => worker.run().finally(stop));
    cleanups.push(() => Promise.allSettled(running), stop);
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

/**
 * Sends Temporal's warnings and errors to `warn`. Temporal has one logger for the whole process, so a logger that the
 * program has already installed is left in place.
 */
function installLogger(warn: (line: string) => void): void {
  const log = ({ message, meta }: LogEntry): void => {
    // This warning is expected, because a worker's private queue runs only activities.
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
