import { setTimeout as sleep } from 'node:timers/promises';
import { getErrorMessage } from '../../boundary/errors.ts';
import { ROOT } from '../../boundary/ids.ts';
import type { Ref } from '../../boundary/json.ts';
import { Blobs } from '../../journal/blobs.ts';
import type { Approval, EventOfType, RunEvent } from '../../journal/events.ts';
import { resolveHome } from '../../journal/open-store.ts';
import type { PostgresStore } from '../../journal/postgres/store.ts';
import { createRunRecord, type RunRecord } from '../../journal/record.ts';
import { parseRow } from '../../journal/rows.ts';
import { RUN_KEY } from '../../journal/runs.ts';
import type { Env } from '../../models/model.ts';
import { createMasker } from '../../models/secrets.ts';
import { applyCancellations } from '../../runtime/cancellations.ts';
import { openRuntime } from '../../runtime/open-runtime.ts';
import { preflight } from '../../runtime/run-lifecycle.ts';
import type { Runtime, RuntimeOptions } from '../../runtime/runtime.ts';
import type { Bindings, Setup } from '../../runtime/setup.ts';
import type { Leases } from './leases.ts';
import type { RunSession } from './protocol.ts';
import {
  type ApprovalAnswer,
  CLIENT_MAILBOX,
  findSession,
  postMessage,
  stopSession,
  takeMessages,
} from './sessions.ts';
import { SharedBudget } from './shared-budget.ts';
import { createSourceReader, type SourceFiles } from './source-files.ts';
import { StickyToolState } from './sticky-tool-state.ts';
import { assertWorkerCanRun } from './worker-requirements.ts';

/** The resources that a worker process shares among all its runs. */
export interface WorkerResources {
  store: PostgresStore;
  leases: Leases;
  env: Env;
  workspace?: string;
  resolveBindings(setup: Setup): Bindings;
}

/** This worker cannot run the step now. Temporal retries the step, on another worker or on this one later. */
export class WorkerUnavailableError extends Error {}

/** How often a worker checks whether the run was stopped or an approval was answered. */
const POLL_MS = 250;
/** A session whose workflow was terminated may never be ended, so a runtime closes itself after this long unused. */
const IDLE_MS = 3_600_000;
const FORWARDED_EVENTS: RunEvent['type'][] = ['call.retrying', 'model.downloading', 'warning'];

/**
 * Opens a runtime with all of a job's models and tools. Throws `WorkerUnavailableError` with the reason if this worker
 * cannot run the job.
 */
export async function openCheckedRuntime(
  { store, env, workspace, resolveBindings }: WorkerResources,
  record: RunRecord,
  { probe, ...options }: Omit<RuntimeOptions, 'runId' | 'bindings' | 'home' | 'env'> & { probe?: string },
): Promise<Runtime> {
  const bindings = resolveBindings(options.setup);
  let runtime: Runtime | undefined;
  try {
    assertWorkerCanRun(options.setup, { bindings, workspace, probe });
    runtime = await openRuntime(store, record, {
      ...options,
      runId: record.id,
      bindings,
      home: resolveHome({ env }),
      env,
    });
    await preflight(runtime);
    return runtime;
  } catch (error) {
    await runtime?.close();
    throw new WorkerUnavailableError(createMasker(runtime?.secrets ?? [])(getErrorMessage(error)));
  }
}

/** One worker's runtime for one session. It shares its budget, stops, approvals and events with the other processes. */
export class WorkerRuntime {
  readonly #resources: WorkerResources;
  readonly #session: RunSession;
  readonly #onClose: () => void;
  readonly #opened: Promise<OpenedRuntime>;
  readonly #running = new Set<Promise<unknown>>();
  #usedAt = Date.now();
  #closing: { error: unknown; closed: Promise<void> } | undefined;

  constructor(resources: WorkerResources, session: RunSession, onClose: () => void) {
    this.#resources = resources;
    this.#session = session;
    this.#onClose = onClose;
    this.#opened = this.#open();
  }

  /**
   * Runs a step. Everything that the step wrote is durable before its result is returned, because the next step may run
   * on another worker. Any error closes this runtime, since its caches can no longer be trusted. Steps that were
   * running then throw as well, so that a result which was cut short is never returned.
   */
  run<T>(step: (opened: OpenedRuntime) => Promise<T>): Promise<T> {
    const running = this.#opened.then(async (opened) => {
      const { journal, stops, secrets } = opened.runtime;
      const result = await step(opened);
      await journal.flush();
      if (this.#closing) throw this.#closing.error;
      if (stops.cause)
        await stopSession(this.#resources.store.database, this.#session, maskSecrets(stops.cause, secrets));
      return maskSecrets(result, secrets);
    });
    this.#running.add(running);
    running
      .catch((error: unknown) => void this.close(error))
      .finally(() => {
        this.#running.delete(running);
        this.#usedAt = Date.now();
      });
    return running;
  }

  /** Stops the running steps, which throw `error`, and then releases everything that the runtime started. */
  close(error: unknown): Promise<void> {
    if (this.#closing) return this.#closing.closed;
    const close = async ({ runtime, budget, agents }: OpenedRuntime): Promise<void> => {
      runtime.stops.stop({ code: 'cancelled', message: 'its worker gave up the step' });
      await Promise.allSettled(this.#running);
      budget.close();
      await Promise.allSettled([runtime.close(), agents.endLocally(ROOT)]);
    };
    this.#closing = { error, closed: this.#opened.then(close, () => {}) };
    this.#onClose();
    return this.#closing.closed;
  }

  async #open(): Promise<OpenedRuntime> {
    const { store, leases } = this.#resources;
    const { database } = store;
    const session = this.#session;
    const state = await findSession(database, session.runId);
    const askedAt = Date.now();
    if (state?.id !== session.id) throw this.#createEndedError();

    const events = (await store.find(RUN_KEY, session.runId)).map((row) => parseRow(row).event);
    const start = events.findLast((event) => event.type === 'run.started') as EventOfType<'run.started'>;
    const blobs = new Blobs(store);
    const localRuntime = await openCheckedRuntime(
      this.#resources,
      { ...createRunRecord(session.runId), start },
      {
        setup: await blobs.get(start.setup as Ref<Setup>),
        readSource: createSourceReader(blobs, await blobs.get(start.cluster?.files as Ref<SourceFiles>)),
        reuse: start.reuse,
        approve: (approval) => this.#awaitApproval(approval),
        onEvent: (event) =>
          FORWARDED_EVENTS.includes(event.type) &&
          postMessage(database, session, CLIENT_MAILBOX, event).catch(() => {}),
      },
    );
    const { stops, limits } = localRuntime;
    stops.restart(state.seconds + (Date.now() - askedAt) / 1000);
    if (state.stop) stops.stop(state.stop);
    const budget = new SharedBudget({ database, leases, session, limits, onStop: (cause) => stops.stop(cause) });
    const agents = new StickyToolState(database, leases, session);
    const runtime = { ...localRuntime, budget, toolState: agents };
    this.#watchSession(runtime).catch((error: unknown) => this.close(error));
    return { runtime, budget, agents, state: start.state };
  }

  async #watchSession(runtime: Runtime): Promise<void> {
    const { stops } = runtime;
    for (await sleep(POLL_MS); !this.#closing; await sleep(POLL_MS)) {
      // A database error is ignored here. Steps that need the database fail by themselves, and steps that are waiting
      // for a model may still succeed.
      const state = await findSession(this.#resources.store.database, this.#session.runId).catch(() => null);
      if (state !== null && state?.id !== this.#session.id) throw this.#createEndedError();
      if (state?.stop) stops.stop(state.stop);
      if (this.#running.size > 0 && stops.hasBackgroundTasks) await applyCancellations(runtime).catch(() => {});
      if (this.#running.size === 0 && Date.now() - this.#usedAt > IDLE_MS)
        throw new WorkerUnavailableError('The run is idle.');
    }
  }

  /**
   * Waits for the client, which reads the request in the journal, to answer an approval. If no client is connected, the
   * result is undefined and the agent is left waiting.
   */
  async #awaitApproval({ id }: Approval): Promise<boolean | undefined> {
    const { store } = this.#resources;
    const { stops } = (await this.#opened).runtime;
    while (!stops.cause) {
      const hasClient = await store.isLocked(this.#session.runId);
      const [answer] = await takeMessages<ApprovalAnswer>(store.database, this.#session, id);
      if (answer || !hasClient) return answer?.approved;
      await sleep(POLL_MS);
    }
    return undefined;
  }

  #createEndedError(): Error {
    return new Error(`Run ${this.#session.runId} has ended, or was started anew.`);
  }
}

export interface OpenedRuntime {
  runtime: Runtime;
  budget: SharedBudget;
  agents: StickyToolState;
  /** In a conversation, the state in which the previous message ended. */
  state?: Ref;
}

function maskSecrets<T>(value: T, secrets: string[]): T {
  return JSON.parse(createMasker(secrets)(JSON.stringify(value)));
}
