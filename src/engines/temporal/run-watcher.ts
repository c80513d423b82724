import { setTimeout as sleep } from 'node:timers/promises';
import { getErrorMessage } from '../../boundary/errors.ts';
import { Blobs } from '../../journal/blobs.ts';
import { type EventWithContent, loadEventContent } from '../../journal/event-content.ts';
import type { Approval, RunEvent } from '../../journal/events.ts';
import { DatabaseFault } from '../../journal/postgres/database.ts';
import type { PostgresStore } from '../../journal/postgres/store.ts';
import type { RunRecord } from '../../journal/record.ts';
import { catchUp } from '../../journal/runs.ts';
import { notifyListener } from '../../runtime/open-runtime.ts';
import { CANCELLED, type DriveOptions } from '../../runtime/run-lifecycle.ts';
import { hasWorkers } from './leases.ts';
import type { RunSession } from './protocol.ts';
import { type ApprovalAnswer, CLIENT_MAILBOX, postMessage, stopSession, takeMessages } from './sessions.ts';

const POLL_MS = 150;

/** Watches a run on a cluster for a client: it relays events, answers approvals and forwards a cancellation. */
export class RunWatcher {
  /** The task queue on which the run's workers are expected. */
  queue: string;
  readonly #store: PostgresStore;
  readonly #blobs: Blobs;
  readonly #record: RunRecord;
  readonly #options: DriveOptions;
  /** The answers that have not been sent to the workers yet, by approval id. */
  readonly #answers = new Map<string, ApprovalAnswer>();
  /** The kinds of problem that the user has been warned of and that have not cleared since. */
  readonly #problems = new Set<string>();

  constructor(store: PostgresStore, record: RunRecord, options: DriveOptions & { queue: string }) {
    this.queue = options.queue;
    this.#store = store;
    this.#blobs = new Blobs(store);
    this.#record = record;
    this.#options = options;
  }

  /** Waits until a worker is on the queue. Returns false if the run is cancelled first. */
  async awaitWorker(): Promise<boolean> {
    for (; !this.#options.signal?.aborted; await sleep(POLL_MS)) if (await this.#checkWorkers()) return true;
    return false;
  }

  /**
   * Waits for `work`, and warns whenever there is no worker to do it. Returns undefined if the run is cancelled first.
   */
  async waitFor<T>(work: Promise<T>): Promise<{ value: T } | undefined> {
    const { signal } = this.#options;
    return this.#poll(work, async () => signal?.aborted || (await this.#checkWorkers().then(() => false)));
  }

  /**
   * Follows a session until its workflow has closed. Returns false if the run was cancelled and no worker is there to
   * end it.
   */
  async follow(session: RunSession, closed: Promise<void>): Promise<boolean> {
    const { database } = this.#store;
    const { signal, onEvent } = this.#options;
    // These approvals were asked of a client that has since gone. They get an empty answer now, and are asked again
    // after this session has ended.
    for (const id of this.#record.approvals.keys()) this.#answers.set(id, {});

    const ended = await this.#poll(closed, async () => {
      if (signal?.aborted) await stopSession(database, session, CANCELLED);
      await this.catchUp();
      for (const event of await takeMessages<EventWithContent>(database, session, CLIENT_MAILBOX))
        notifyListener(onEvent, event);
      for (const [id, answer] of this.#answers) {
        await postMessage(database, session, id, answer);
        this.#answers.delete(id);
      }
      return !(await this.#checkWorkers()) && signal?.aborted === true;
    });
    return ended !== undefined;
  }

  catchUp(): Promise<void> {
    return catchUp(this.#store, this.#record, async (event) => {
      notifyListener(this.#options.onEvent, await this.#loadContent(event));
      const approval = event.type === 'approval.asked' && this.#record.approvals.get(event.id);
      if (approval) void this.#askForApproval(approval);
    });
  }

  warn(message: string): void {
    notifyListener(this.#options.onEvent, { type: 'warning', message, runId: this.#record.id, at: Date.now() });
  }

  /** Warns once each time that a kind of problem begins. A call without a message marks the problem as cleared. */
  reportProblem(kind: string, message?: string): void {
    if (message === undefined) return void this.#problems.delete(kind);
    if (!this.#problems.has(kind)) this.warn(message);
    this.#problems.add(kind);
  }

  /**
   * Calls `check` until `work` is done or `check` returns true to give up. It keeps trying while the database is down.
   */
  async #poll<T>(work: Promise<T>, check: () => Promise<boolean>): Promise<{ value: T } | undefined> {
    let isDone = false;
    const done = work.then((value) => ({ value }));
    Promise.allSettled([done]).then(() => {
      isDone = true;
    });
    for (; ; await sleep(POLL_MS)) {
      const wasDone = isDone;
      try {
        const givesUp = await check();
        this.reportProblem('database');
        if (wasDone || givesUp) return wasDone ? done : undefined;
      } catch (error) {
        if (!(error instanceof DatabaseFault) || this.#options.signal?.aborted) throw error;
        this.reportProblem('database', `${error.message} Trying again.`);
      }
    }
  }

  /** An event is read only once, so this waits out an outage of the database. */
  async #loadContent(event: RunEvent): Promise<EventWithContent> {
    for (; ; await sleep(POLL_MS)) {
      try {
        return await loadEventContent(this.#blobs, event);
      } catch (error) {
        if (!(error instanceof DatabaseFault) || this.#options.signal?.aborted) throw error;
      }
    }
  }

  async #checkWorkers(): Promise<boolean> {
    const { queue } = this;
    const hasWorker = await hasWorkers(this.#store.database, queue);
    const fix = 'Start one with `brieftree worker`, of this version and with the same settings.';
    this.reportProblem('workers', hasWorker ? undefined : `Waiting for a worker on the queue ${queue}. ${fix}`);
    return hasWorker;
  }

  async #askForApproval(approval: Approval): Promise<void> {
    const answer: ApprovalAnswer = {};
    try {
      const approved = await this.#options.approve?.(approval);
      if (typeof approved === 'boolean') answer.approved = approved;
    } catch (error) {
      this.warn(`approve failed, so ${approval.boundaryId} waits: ${getErrorMessage(error)}`);
    }
    this.#answers.set(approval.id, answer);
  }
}
