import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { ApplicationFailure, Context } from '@temporalio/activity';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import type { Steps } from '../../agent/context.ts';
import { getErrorMessage } from '../../boundary/errors.ts';
import { getAgentId } from '../../boundary/ids.ts';
import { Blobs } from '../../journal/blobs.ts';
import { DatabaseFault } from '../../journal/postgres/database.ts';
import { createRunRecord } from '../../journal/record.ts';
import { createMasker, findSecrets } from '../../models/secrets.ts';
import { applyCancellations } from '../../runtime/cancellations.ts';
import { CANCELLED, createRootTask } from '../../runtime/run-lifecycle.ts';
import { getStopSignal, type StepContext } from '../../runtime/runtime.ts';
import { RUNTIME_TOOLS } from '../../runtime/runtime-tools.ts';
import { startBoundary } from '../../runtime/start-boundary.ts';
import { getStepKey } from '../../runtime/step-record.ts';
import { runStep, STEP_NAMES } from '../../runtime/steps/index.ts';
import {
  type Activities,
  HEARTBEAT_TIMEOUT_MS,
  type RunSession,
  type StepActivities,
  type StepInput,
  type StepOutput,
} from './protocol.ts';
import { CLIENT_MAILBOX, endSession, postMessage, stopSession } from './sessions.ts';
import {
  type OpenedRuntime,
  openCheckedRuntime,
  type WorkerResources,
  WorkerRuntime,
  WorkerUnavailableError,
} from './worker-runtime.ts';

/** Running one of these steps twice at once would pay twice, repeat a side effect or a message, or count an agent twice. */
const EXCLUSIVE_STEPS: (keyof Steps)[] = ['model', 'review', 'tool', 'admit', 'send'];
const POLL_MS = 250;

/** Exposes the runtime's steps as Temporal activities, and coordinates them with the other workers. */
export class ActivityDispatcher {
  readonly #resources: WorkerResources;
  readonly #runtimes = new Map<string, WorkerRuntime>();
  /** The exclusive steps that this worker is running or waiting to run. */
  readonly #exclusiveSteps = new Set<string>();
  /** The sessions whose client has been warned that this worker cannot run them. */
  readonly #declined = new LRUCache<string, true>({ max: 1000, ttl: 60_000 });
  readonly #name = `${hostname()} (process ${process.pid})`;

  constructor(resources: WorkerResources) {
    this.#resources = resources;
  }

  createActivities(): Activities {
    const { store } = this.#resources;
    const steps = STEP_NAMES.map((name) => [name, (input: StepInput<typeof name>) => this.#runStep(name, input)]);
    const activities: Activities = {
      ...(Object.fromEntries(steps) as StepActivities),
      consider: async ({ runId, setup, probe }) => {
        const options = { setup: await new Blobs(store).get(setup), probe };
        return openCheckedRuntime(this.#resources, createRunRecord(runId), options).then(
          (runtime) => runtime.close().then(() => null),
          (error: unknown) => this.#describeRefusal(error),
        );
      },
      root: (session) => this.#runInSession(session, async ({ runtime, state }) => createRootTask(runtime, state)),
      enter: ({ shift: session, tasks, parent }) =>
        this.#runInSession(session, ({ runtime }) =>
          pLimit(1).map(tasks, async (task) => {
            const entered = await startBoundary(runtime, task, parent);
            return 'ended' in entered ? entered : { ...entered, task: runtime.journal.put(task) };
          }),
        ),
      cancel: (session) => stopSession(store.database, session, CANCELLED),
      finish: ({ shift: session, end }) =>
        endSession(store, session, 'result' in end ? end.result : { code: 'fatal', message: end.error }),
    };
    const entries = Object.entries(activities).map(([name, activity]) => [name, this.#wrapActivity(activity)]);
    return Object.fromEntries(entries);
  }

  /** Abandons every running step. Temporal retries them on other workers. */
  async close(): Promise<void> {
    const stopping = new WorkerUnavailableError('The worker is stopping.');
    await Promise.all([...this.#runtimes.values()].map((workerRuntime) => workerRuntime.close(stopping)));
  }

  /**
   * Sends heartbeats while an activity runs. Transient errors are retried forever, and any other error ends the run.
   */
  #wrapActivity(activity: (input: never) => Promise<unknown>): (input: never) => Promise<unknown> {
    return async (input) => {
      const context = Context.current();
      const timer = setInterval(() => context.heartbeat(), HEARTBEAT_TIMEOUT_MS / 8);
      // A step that has only timed out in Temporal keeps running. Its retry waits for it, and finds the recorded
      // result.
      context.cancelled.catch(() => (context.cancellationDetails?.workerShutdown ? this.close() : undefined));
      try {
        return await activity(input);
      } catch (error) {
        const message = createMasker(findSecrets(this.#resources.env))(getErrorMessage(error));
        const isTransient = error instanceof WorkerUnavailableError || error instanceof DatabaseFault;
        throw ApplicationFailure.create({ message, nonRetryable: !isTransient });
      } finally {
        clearInterval(timer);
      }
    };
  }

  #runStep<K extends keyof Steps>(
    name: K,
    { shift: session, key, args, place, task }: StepInput<K>,
  ): Promise<StepOutput<K>> {
    return this.#runInSession(session, async ({ runtime, agents }) => {
      const context = { runtime, attemptId: place, task: await runtime.journal.get(task) };
      const { brief, agent, within } = context.task;
      if (within) await applyCancellations(runtime);
      const keepsState = name === 'tool' && agent.tools.some((tool) => !RUNTIME_TOOLS.has(tool.name));
      const elsewhere = keepsState && (await agents.claimOrFindOwner(getAgentId(brief.boundaryId)));
      if (elsewhere) return { elsewhere };
      const execute = async (): Promise<StepOutput<K>> => ({ result: await runStep(context, key, name, args) });
      return EXCLUSIVE_STEPS.includes(name) ? this.#runExclusively(context, key, execute) : execute();
    });
  }

  /**
   * Runs a step under a lease, so that two attempts never overlap. Temporal retries a step when it misses heartbeats,
   * which also happens when the server is down and the first attempt is still running.
   */
  async #runExclusively<T>(context: StepContext, key: string, execute: () => Promise<T>): Promise<T> {
    const { leases } = this.#resources;
    const lease = { topic: 'steps', name: `${context.runtime.runId} ${getStepKey(context.attemptId, key)}` };
    while (this.#exclusiveSteps.has(lease.name)) await sleep(POLL_MS);
    this.#exclusiveSteps.add(lease.name);
    try {
      // A stopped step spends nothing, so it need not wait for the lease.
      while (!getStopSignal(context).aborted && (await leases.acquire(lease)) !== leases.holder) await sleep(POLL_MS);
      const result = await execute();
      await context.runtime.journal.flush();
      return result;
    } finally {
      await leases.release(lease).catch(() => {}); // If this fails, the lease expires.
      this.#exclusiveSteps.delete(lease.name);
    }
  }

  async #runInSession<T>(session: RunSession, step: (opened: OpenedRuntime) => Promise<T>): Promise<T> {
    const workerRuntime =
      this.#runtimes.get(session.id) ??
      new WorkerRuntime(this.#resources, session, () => this.#runtimes.delete(session.id));
    this.#runtimes.set(session.id, workerRuntime);
    try {
      return await workerRuntime.run(step);
    } catch (error) {
      if (error instanceof WorkerUnavailableError && !this.#declined.has(session.id)) {
        this.#declined.set(session.id, true);
        const warning = {
          type: 'warning',
          message: this.#describeRefusal(error),
          runId: session.runId,
          at: Date.now(),
        };
        await postMessage(this.#resources.store.database, session, CLIENT_MAILBOX, warning);
      }
      throw error;
    }
  }

  #describeRefusal(error: unknown): string {
    return `The worker on ${this.#name} cannot run this job. ${getErrorMessage(error)}`;
  }
}
