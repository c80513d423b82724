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

/** What a worker brings to every run. */
export interface WorkerResources {
  store: PostgresStore;
  leases: Leases;
  env: Env;
  workspace?: string;
  resolveBindings(setup: Setup): Bindings;
}

/** The worker is no longer able to take the step, or not yet. Another may, or this one later. */
export class WorkerUnavailableError extends Error {}

/** How soon a worker hears that a run was stopped, or that a person has answered. */
const POLL_MS = 250;
/** A shift whose workflow was terminated is never ended, so its station must close by itself. */
const IDLE_MS = 3_600_000;
const FORWARDED_EVENTS: RunEvent['type'][] = ['call.retrying', 'model.downloading', 'warning'];

/** A runtime for a job, with every model and tool opened. If this worker cannot run it, `Unable` says why. */
export async function openCheckedRuntime(
  { store, env, workspace, resolveBindings: bindingsFor }: WorkerResources,
  record: RunRecord,
  { probe, ...options }: Omit<RuntimeOptions, 'runId' | 'bindings' | 'home' | 'env'> & { probe?: string },
): Promise<Runtime> {
  const bindings = bindingsFor(options.setup);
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

/** One worker's part in one shift: a runtime whose budget, stops, approvals and events reach the other processes. */
export class WorkerRuntime {
  readonly #equipment: WorkerResources;
  readonly #shift: RunSession;
  readonly #onLeave: () => void;
  readonly #opened: Promise<OpenedRuntime>;
  readonly #running = new Set<Promise<unknown>>();
  #usedAt = Date.now();
  #left: { error: unknown; closed: Promise<void> } | undefined;

  constructor(equipment: WorkerResources, shift: RunSession, onLeave: () => void) {
    this.#equipment = equipment;
    this.#shift = shift;
    this.#onLeave = onLeave;
    this.#opened = this.#open();
  }

  /**
   * Takes a step. All that it wrote is durable before its result is handed on, since the next step may run anywhere.
   * After an error nothing that the runtime has cached is trusted, and a result that the error cut short is not handed on.
   */
  run<T>(step: (opened: OpenedRuntime) => Promise<T>): Promise<T> {
    const running = this.#opened.then(async (opened) => {
      const { journal, stops, secrets } = opened.runtime;
      const result = await step(opened);
      await journal.flush();
      if (this.#left) throw this.#left.error;
      if (stops.cause)
        await stopSession(this.#equipment.store.database, this.#shift, maskSecrets(stops.cause, secrets));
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

  /** Stops its steps, which throw `error`, and then ends what the runtime started. */
  close(error: unknown): Promise<void> {
    if (this.#left) return this.#left.closed;
    const close = async ({ runtime, budget, agents }: OpenedRuntime): Promise<void> => {
      runtime.stops.stop({ code: 'cancelled', message: 'its worker gave up the step' });
      await Promise.allSettled(this.#running);
      budget.close();
      await Promise.allSettled([runtime.close(), agents.endLocally(ROOT)]);
    };
    this.#left = { error, closed: this.#opened.then(close, () => {}) };
    this.#onLeave();
    return this.#left.closed;
  }

  async #open(): Promise<OpenedRuntime> {
    const { store, leases } = this.#equipment;
    const { database } = store;
    const shift = this.#shift;
    const state = await findSession(database, shift.runId);
    const askedAt = Date.now();
    if (state?.id !== shift.id) throw this.#over();

    const events = (await store.find(RUN_KEY, shift.runId)).map((row) => parseRow(row).event);
    const start = events.findLast((event) => event.type === 'run.started') as EventOfType<'run.started'>;
    const blobs = new Blobs(store);
    const alone = await openCheckedRuntime(
      this.#equipment,
      { ...createRunRecord(shift.runId), start },
      {
        setup: await blobs.get(start.setup as Ref<Setup>),
        readSource: createSourceReader(blobs, await blobs.get(start.cluster?.files as Ref<SourceFiles>)),
        reuse: start.reuse,
        approve: (approval) => this.#answerTo(approval),
        onEvent: (event) =>
          FORWARDED_EVENTS.includes(event.type) && postMessage(database, shift, CLIENT_MAILBOX, event).catch(() => {}),
      },
    );
    const { stops, limits } = alone;
    stops.restart(state.seconds + (Date.now() - askedAt) / 1000);
    if (state.stop) stops.stop(state.stop);
    const budget = new SharedBudget({ database, leases, shift, limits, onStop: (cause) => stops.stop(cause) });
    const agents = new StickyToolState(database, leases, shift);
    const runtime = { ...alone, budget, toolState: agents };
    this.#pulse(runtime).catch((error: unknown) => this.close(error));
    return { runtime, budget, agents, state: start.state };
  }

  async #pulse({ stops }: Runtime): Promise<void> {
    for (await sleep(POLL_MS); !this.#left; await sleep(POLL_MS)) {
      // A database that does not answer fails the steps that need it. Those that wait for a model may yet be saved.
      const state = await findSession(this.#equipment.store.database, this.#shift.runId).catch(() => null);
      if (state !== null && state?.id !== this.#shift.id) throw this.#over();
      if (state?.stop) stops.stop(state.stop);
      if (this.#running.size === 0 && Date.now() - this.#usedAt > IDLE_MS)
        throw new WorkerUnavailableError('The run is idle.');
    }
  }

  /** The client reads the question in the journal. With no client there is nobody to ask, and the agent waits. */
  async #answerTo({ id }: Approval): Promise<boolean | undefined> {
    const { store } = this.#equipment;
    const { stops } = (await this.#opened).runtime;
    while (!stops.cause) {
      const isAttended = await store.isLocked(this.#shift.runId);
      const [answer] = await takeMessages<ApprovalAnswer>(store.database, this.#shift, id);
      if (answer || !isAttended) return answer?.approved;
      await sleep(POLL_MS);
    }
    return undefined;
  }

  #over(): Error {
    return new Error(`Run ${this.#shift.runId} has ended, or was started anew.`);
  }
}

export interface OpenedRuntime {
  runtime: Runtime;
  budget: SharedBudget;
  agents: StickyToolState;
  /** In a conversation, where the previous message ended. */
  state?: Ref;
}

function maskSecrets<T>(value: T, secrets: string[]): T {
  return JSON.parse(createMasker(secrets)(JSON.stringify(value)));
}
