import { setTimeout as sleep } from 'node:timers/promises';
import { getErrorMessage } from '../../boundary/errors.ts';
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

/** A client's view of a run on a cluster: it hears the events, answers approvals and passes on a cancel. */
export class RunWatcher {
  /** Where the run's workers are expected. */
  queue: string;
  readonly #store: PostgresStore;
  readonly #record: RunRecord;
  readonly #options: DriveOptions;
  /** Answers that the workers have yet to be sent, by approval. */
  readonly #answers = new Map<string, ApprovalAnswer>();
  /** The troubles that the user has been told of, and that have not passed since. */
  readonly #troubles = new Set<string>();

  constructor(store: PostgresStore, record: RunRecord, options: DriveOptions & { queue: string }) {
    this.queue = options.queue;
    this.#store = store;
    this.#record = record;
    this.#options = options;
  }

  /** False if the run is cancelled before a worker is there. */
  async awaitWorker(): Promise<boolean> {
    for (; !this.#options.signal?.aborted; await sleep(POLL_MS)) if (await this.#seeWorkers()) return true;
    return false;
  }

  /** Waits for `work`, and says so whenever no worker is there to do it. Undefined if the run is cancelled first. */
  async waitFor<T>(work: Promise<T>): Promise<{ value: T } | undefined> {
    const { signal } = this.#options;
    return this.#poll(work, async () => signal?.aborted || (await this.#seeWorkers().then(() => false)));
  }

  /** Follows a shift until its workflow has `closed`. False if it was cancelled, and has no worker to wind it down. */
  async follow(shift: RunSession, closed: Promise<void>): Promise<boolean> {
    const { database } = this.#store;
    const { signal, onEvent } = this.#options;
    // These were put to a client that has gone. They are asked again when the shift has ended.
    for (const id of this.#record.approvals.keys()) this.#answers.set(id, {});

    const ended = await this.#poll(closed, async () => {
      if (signal?.aborted) await stopSession(database, shift, CANCELLED);
      await this.catchUp();
      for (const event of await takeMessages<RunEvent>(database, shift, CLIENT_MAILBOX)) notifyListener(onEvent, event);
      for (const [id, answer] of this.#answers) {
        await postMessage(database, shift, id, answer);
        this.#answers.delete(id);
      }
      return !(await this.#seeWorkers()) && signal?.aborted === true;
    });
    return ended !== undefined;
  }

  catchUp(): Promise<void> {
    return catchUp(this.#store, this.#record, (event) => {
      notifyListener(this.#options.onEvent, event);
      const approval = event.type === 'approval.asked' && this.#record.approvals.get(event.id);
      if (approval) void this.#ask(approval);
    });
  }

  warn(message: string): void {
    notifyListener(this.#options.onEvent, { type: 'warning', message, runId: this.#record.id, at: Date.now() });
  }

  /** Warns of a trouble once each time that it begins. Without a message, it has passed. */
  reportProblem(kind: string, message?: string): void {
    if (message === undefined) return void this.#troubles.delete(kind);
    if (!this.#troubles.has(kind)) this.warn(message);
    this.#troubles.add(kind);
  }

  /** Calls `look` until `work` is done or `look` says to give up. A database that is down is waited for. */
  async #poll<T>(work: Promise<T>, look: () => Promise<boolean>): Promise<{ value: T } | undefined> {
    let isDone = false;
    const done = work.then((value) => ({ value }));
    Promise.allSettled([done]).then(() => {
      isDone = true;
    });
    for (; ; await sleep(POLL_MS)) {
      const wasDone = isDone;
      try {
        const givesUp = await look();
        this.reportProblem('database');
        if (wasDone || givesUp) return wasDone ? done : undefined;
      } catch (error) {
        if (!(error instanceof DatabaseFault) || this.#options.signal?.aborted) throw error;
        this.reportProblem('database', `${error.message} Trying again.`);
      }
    }
  }

  async #seeWorkers(): Promise<boolean> {
    const { queue } = this;
    const isThere = await hasWorkers(this.#store.database, queue);
    const fix = 'Start one with `brieftree worker`, of this version and with the same settings.';
    this.reportProblem('workers', isThere ? undefined : `Waiting for a worker on the queue ${queue}. ${fix}`);
    return isThere;
  }

  async #ask(approval: Approval): Promise<void> {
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
