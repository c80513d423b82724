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

/** To do one of these twice at once would cost money, change the world or count twice. */
const EXCLUSIVE_STEPS: (keyof Steps)[] = ['model', 'tool', 'admit'];
const POLL_MS = 250;

/** A worker's activities: the engine's own steps, with what it takes to share them among processes. */
export class ActivityDispatcher {
  readonly #equipment: WorkerResources;
  readonly #stations = new Map<string, WorkerRuntime>();
  /** The exclusive steps that this worker is taking or waiting for. */
  readonly #taking = new Set<string>();
  /** The shifts whose client has been told that this worker cannot run them. */
  readonly #declined = new LRUCache<string, true>({ max: 1000, ttl: 60_000 });
  readonly #name = `${hostname()} (process ${process.pid})`;

  constructor(equipment: WorkerResources) {
    this.#equipment = equipment;
  }

  createActivities(): Activities {
    const { store } = this.#equipment;
    const steps = STEP_NAMES.map((name) => [name, (input: StepInput<typeof name>) => this.#step(name, input)]);
    const activities: Activities = {
      ...(Object.fromEntries(steps) as StepActivities),
      consider: async ({ runId, setup, probe }) => {
        const options = { setup: await new Blobs(store).get(setup), probe };
        return openCheckedRuntime(this.#equipment, createRunRecord(runId), options).then(
          (runtime) => runtime.close().then(() => null),
          (error: unknown) => this.#refusal(error),
        );
      },
      root: (shift) => this.#at(shift, async ({ runtime, state }) => createRootTask(runtime, state)),
      enter: ({ shift, tasks, parent }) =>
        this.#at(shift, ({ runtime }) =>
          pLimit(1).map(tasks, async (task) => {
            const entered = await startBoundary(runtime, task, parent);
            return 'ended' in entered ? entered : { ...entered, task: runtime.journal.put(task) };
          }),
        ),
      cancel: (shift) => stopSession(store.database, shift, CANCELLED),
      finish: ({ shift, end }) =>
        endSession(store, shift, 'result' in end ? end.result : { code: 'fatal', message: end.error }),
    };
    const entries = Object.entries(activities).map(([name, activity]) => [name, this.#attended(activity)]);
    return Object.fromEntries(entries);
  }

  /** Gives up every step. Temporal hands them to other workers. */
  async close(): Promise<void> {
    const stopping = new WorkerUnavailableError('The worker is stopping.');
    await Promise.all([...this.#stations.values()].map((station) => station.close(stopping)));
  }

  /** Heartbeats while an activity runs. What may pass is tried again for ever, and any other error ends the run. */
  #attended(activity: (input: never) => Promise<unknown>): (input: never) => Promise<unknown> {
    return async (input) => {
      const context = Context.current();
      const timer = setInterval(() => context.heartbeat(), HEARTBEAT_TIMEOUT_MS / 8);
      // A step that Temporal has merely timed out goes on: its next try waits for it, and finds what it recorded.
      context.cancelled.catch(() => (context.cancellationDetails?.workerShutdown ? this.close() : undefined));
      try {
        return await activity(input);
      } catch (error) {
        const message = createMasker(findSecrets(this.#equipment.env))(getErrorMessage(error));
        const mayPass = error instanceof WorkerUnavailableError || error instanceof DatabaseFault;
        throw ApplicationFailure.create({ message, nonRetryable: !mayPass });
      } finally {
        clearInterval(timer);
      }
    };
  }

  #step<K extends keyof Steps>(name: K, { shift, key, args, place, task }: StepInput<K>): Promise<StepOutput<K>> {
    return this.#at(shift, async ({ runtime, agents }) => {
      const context = { runtime, attemptId: place, task: await runtime.journal.get(task) };
      const { brief, agent } = context.task;
      const keepsState = name === 'tool' && agent.tools.some((tool) => !RUNTIME_TOOLS.has(tool.name));
      const elsewhere = keepsState && (await agents.claimOrFindOwner(getAgentId(brief.boundaryId)));
      if (elsewhere) return { elsewhere };
      const take = async (): Promise<StepOutput<K>> => ({ result: await runStep(context, key, name, args) });
      return EXCLUSIVE_STEPS.includes(name) ? this.#alone(context, key, take) : take();
    });
  }

  /** Temporal tries a step again when its worker is silent, which it also is while the server is down. */
  async #alone<T>(context: StepContext, key: string, take: () => Promise<T>): Promise<T> {
    const { leases } = this.#equipment;
    const lease = { topic: 'steps', name: `${context.runtime.runId} ${getStepKey(context.attemptId, key)}` };
    while (this.#taking.has(lease.name)) await sleep(POLL_MS);
    this.#taking.add(lease.name);
    try {
      // A step that is stopped spends nothing, and so need not wait.
      while (!getStopSignal(context).aborted && (await leases.acquire(lease)) !== leases.holder) await sleep(POLL_MS);
      const result = await take();
      await context.runtime.journal.flush();
      return result;
    } finally {
      await leases.release(lease).catch(() => {}); // then it runs out
      this.#taking.delete(lease.name);
    }
  }

  async #at<T>(shift: RunSession, step: (opened: OpenedRuntime) => Promise<T>): Promise<T> {
    const station =
      this.#stations.get(shift.id) ?? new WorkerRuntime(this.#equipment, shift, () => this.#stations.delete(shift.id));
    this.#stations.set(shift.id, station);
    try {
      return await station.run(step);
    } catch (error) {
      if (error instanceof WorkerUnavailableError && !this.#declined.has(shift.id)) {
        this.#declined.set(shift.id, true);
        const warning = { type: 'warning', message: this.#refusal(error), runId: shift.runId, at: Date.now() };
        await postMessage(this.#equipment.store.database, shift, CLIENT_MAILBOX, warning);
      }
      throw error;
    }
  }

  #refusal(error: unknown): string {
    return `The worker on ${this.#name} cannot run this job. ${getErrorMessage(error)}`;
  }
}
