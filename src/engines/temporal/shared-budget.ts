import { randomUUID } from 'node:crypto';
import type { Cause } from '../../boundary/outcome.ts';
import type { Limits } from '../../boundary/spec.ts';
import type { Database, Query } from '../../journal/postgres/database.ts';
import type { Budget } from '../../runtime/budget/budget.ts';
import {
  admit,
  type Ledger,
  type Reservation,
  release,
  reserve,
  type Settlement,
  settle,
} from '../../runtime/budget/ledger.ts';
import type { Lease, Leases } from './leases.ts';
import type { RunSession } from './protocol.ts';

interface SharedBudgetOptions {
  database: Database;
  leases: Leases;
  session: RunSession;
  limits: Limits;
  /** Called when the run has been stopped, before anything more is reserved. */
  onStop(cause: Cause): void;
}

interface LedgerRequest {
  /** Applies the request to the ledger and returns its answer, or `WAIT` to be tried again later. */
  apply(ledger: Ledger, query: Query): unknown;
  resolve(answer: unknown): void;
  reject(error: unknown): void;
}

const WAIT = Symbol('wait');
/** How often a waiting step checks whether another worker has freed some of the budget. */
const POLL_MS = 100;

/**
 * Enforces the tree's limits across workers. It uses the same ledger and rules as a single process, but keeps the
 * ledger in one row and changes it under that row's lock. All of a worker's pending requests share one transaction.
 */
export class SharedBudget implements Budget {
  readonly #options: SharedBudgetOptions;
  readonly #topic: string;
  readonly #inFlight = new Map<Reservation, Lease>();
  readonly #changes = new Set<LedgerRequest>();
  readonly #reservations = new Set<LedgerRequest>();
  /** The first calls of new agents, which go after all other reservations. */
  readonly #fresh = new Set<LedgerRequest>();
  #isProcessing = false;
  #hasNewRequests = false;
  #poll: NodeJS.Timeout | undefined;
  /** A reservation in the current batch must wait, so all later ones wait too and keep their order. */
  #isBlocked = false;

  constructor(options: SharedBudgetOptions) {
    this.#options = options;
    this.#topic = `reservations ${options.session.id}`;
  }

  reserve(reservation: Reservation, signal: AbortSignal): Promise<Cause | undefined> {
    const { leases, limits } = this.#options;
    return this.#enqueue(reservation.fresh ? this.#fresh : this.#reservations, async (ledger, query) => {
      if (signal.aborted) return signal.reason;
      const verdict = this.#isBlocked ? 'wait' : reserve(ledger, reservation, limits);
      this.#isBlocked = verdict === 'wait';
      if (verdict !== 'reserved') return verdict === 'wait' ? WAIT : verdict;
      const lease = { topic: this.#topic, name: randomUUID(), body: reservation };
      this.#inFlight.set(reservation, lease);
      await leases.acquire(lease, query);
      return undefined;
    });
  }

  settle(reservation: Reservation, settlement?: Settlement): Promise<void> {
    const lease = this.#inFlight.get(reservation) as Lease;
    return this.#enqueue(this.#changes, async (ledger, query) => {
      this.#inFlight.delete(reservation);
      if (await this.#options.leases.release(lease, query)) settle(ledger, reservation, settlement);
    });
  }

  release(boundaryId: string): Promise<void> {
    return this.#enqueue(this.#changes, (ledger) => release(ledger, boundaryId));
  }

  admit(agents: number): Promise<string | undefined> {
    return this.#enqueue(this.#changes, (ledger) => admit(ledger, agents, this.#options.limits));
  }

  /** Leaves unsettled reservations to expire, as if this worker had died. */
  close(): void {
    for (const lease of this.#inFlight.values()) this.#options.leases.stopRenewing(lease);
  }

  #enqueue<T>(queue: Set<LedgerRequest>, apply: LedgerRequest['apply']): Promise<T> {
    return new Promise((resolve, reject) => {
      queue.add({ apply, resolve: resolve as LedgerRequest['resolve'], reject });
      void this.#processRequests();
    });
  }

  async #processRequests(): Promise<void> {
    this.#hasNewRequests = true;
    if (this.#isProcessing) return;
    this.#isProcessing = true;
    clearTimeout(this.#poll);
    while (this.#hasNewRequests) {
      this.#hasNewRequests = false;
      const requests = [...this.#changes, ...this.#reservations, ...this.#fresh];
      const answers = await this.#options.database
        .transaction((query) => this.#applyBatch(requests, query))
        .catch((error: unknown) => ({ error }));
      for (const [i, request] of requests.entries()) {
        if ('error' in answers) request.reject(answers.error);
        else if (answers[i] === WAIT) continue;
        else request.resolve(answers[i]);
        for (const queue of [this.#changes, this.#reservations, this.#fresh]) queue.delete(request);
      }
    }
    this.#isProcessing = false;
    if (this.#reservations.size + this.#fresh.size > 0) this.#poll = setTimeout(() => this.#processRequests(), POLL_MS);
  }

  async #applyBatch(requests: LedgerRequest[], query: Query): Promise<unknown[]> {
    const { session, onStop } = this.#options;
    const sql = 'SELECT ledger::text, stop FROM brieftree.shifts WHERE id = $1 FOR NO KEY UPDATE';
    const [row] = await query<{ ledger: string; stop: Cause | null }>(sql, [session.id]);
    if (!row) throw new Error(`Run ${session.runId} has ended, or was started anew.`);
    if (row.stop) onStop(row.stop);

    const ledger: Ledger = JSON.parse(row.ledger);
    await this.#settleExpired(ledger, query);
    this.#isBlocked = false;
    const answers: unknown[] = [];
    for (const { apply } of requests) answers.push(await apply(ledger, query));
    const text = JSON.stringify(ledger);
    if (text !== row.ledger) await query('UPDATE brieftree.shifts SET ledger = $2 WHERE id = $1', [session.id, text]);
    return answers;
  }

  /** Frees the reservations of dead workers. Their calls may have been billed, so each counts at its reserved cost. */
  async #settleExpired(ledger: Ledger, query: Query): Promise<void> {
    const sql = 'DELETE FROM brieftree.leases WHERE topic = $1 AND until < now() RETURNING body';
    for (const { body } of await query<{ body: Reservation }>(sql, [this.#topic])) {
      settle(ledger, body, { usd: body.call?.usd ?? 0, billed: true });
    }
  }
}
