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
  shift: RunSession;
  limits: Limits;
  /** Hears that the run was stopped, before anything more is reserved. */
  onStop(cause: Cause): void;
}

interface LedgerRequest {
  /** Changes the ledger, and gives the answer, or `WAIT` to be asked again. */
  apply(ledger: Ledger, query: Query): unknown;
  resolve(answer: unknown): void;
  reject(error: unknown): void;
}

const WAIT = Symbol('wait');
/** How soon a step that waits sees room that another worker has made. */
const POLL_MS = 100;

/**
 * Guarantee 7 across workers: the same ledger and rules as in one process, kept in one row and changed under its lock.
 * Whatever a worker has to ask by then goes into one transaction.
 */
export class SharedBudget implements Budget {
  readonly #options: SharedBudgetOptions;
  readonly #topic: string;
  readonly #flying = new Map<Reservation, Lease>();
  readonly #changes = new Set<LedgerRequest>();
  readonly #reservations = new Set<LedgerRequest>();
  #isServing = false;
  #hasNews = false;
  #poll: NodeJS.Timeout | undefined;
  /** One of this turn's reservations must wait, and so must those behind it. */
  #isBlocked = false;

  constructor(options: SharedBudgetOptions) {
    this.#options = options;
    this.#topic = `reservations ${options.shift.id}`;
  }

  reserve(reservation: Reservation, signal: AbortSignal): Promise<Cause | undefined> {
    const { leases, limits } = this.#options;
    return this.#ask(this.#reservations, async (ledger, query) => {
      if (signal.aborted) return signal.reason;
      const verdict = this.#isBlocked ? 'wait' : reserve(ledger, reservation, limits);
      this.#isBlocked = verdict === 'wait';
      if (verdict !== 'reserved') return verdict === 'wait' ? WAIT : verdict;
      const lease = { topic: this.#topic, name: randomUUID(), body: reservation };
      this.#flying.set(reservation, lease);
      await leases.acquire(lease, query);
      return undefined;
    });
  }

  settle(reservation: Reservation, settlement?: Settlement): Promise<void> {
    const lease = this.#flying.get(reservation) as Lease;
    return this.#ask(this.#changes, async (ledger, query) => {
      this.#flying.delete(reservation);
      if (await this.#options.leases.release(lease, query)) settle(ledger, reservation, settlement);
    });
  }

  release(boundaryId: string): Promise<void> {
    return this.#ask(this.#changes, (ledger) => release(ledger, boundaryId));
  }

  admit(agents: number): Promise<string | undefined> {
    return this.#ask(this.#changes, (ledger) => admit(ledger, agents, this.#options.limits));
  }

  /** Lets what was never settled run out, as if this worker had died. */
  close(): void {
    for (const lease of this.#flying.values()) this.#options.leases.stopRenewing(lease);
  }

  #ask<T>(line: Set<LedgerRequest>, apply: LedgerRequest['apply']): Promise<T> {
    return new Promise((resolve, reject) => {
      line.add({ apply, resolve: resolve as LedgerRequest['resolve'], reject });
      void this.#serve();
    });
  }

  async #serve(): Promise<void> {
    this.#hasNews = true;
    if (this.#isServing) return;
    this.#isServing = true;
    clearTimeout(this.#poll);
    while (this.#hasNews) {
      this.#hasNews = false;
      const requests = [...this.#changes, ...this.#reservations];
      const turn = await this.#options.database
        .transaction((query) => this.#turn(requests, query))
        .catch((error: unknown) => ({ error }));
      for (const [i, request] of requests.entries()) {
        if ('error' in turn) request.reject(turn.error);
        else if (turn[i] === WAIT) continue;
        else request.resolve(turn[i]);
        this.#changes.delete(request);
        this.#reservations.delete(request);
      }
    }
    this.#isServing = false;
    if (this.#reservations.size > 0) this.#poll = setTimeout(() => this.#serve(), POLL_MS);
  }

  async #turn(requests: LedgerRequest[], query: Query): Promise<unknown[]> {
    const { shift, onStop } = this.#options;
    const sql = 'SELECT ledger::text, stop FROM brieftree.shifts WHERE id = $1 FOR NO KEY UPDATE';
    const [row] = await query<{ ledger: string; stop: Cause | null }>(sql, [shift.id]);
    if (!row) throw new Error(`Run ${shift.runId} has ended, or was started anew.`);
    if (row.stop) onStop(row.stop);

    const ledger: Ledger = JSON.parse(row.ledger);
    await this.#settleForTheDead(ledger, query);
    this.#isBlocked = false;
    const answers: unknown[] = [];
    for (const { apply } of requests) answers.push(await apply(ledger, query));
    const text = JSON.stringify(ledger);
    if (text !== row.ledger) await query('UPDATE brieftree.shifts SET ledger = $2 WHERE id = $1', [shift.id, text]);
    return answers;
  }

  /** A dead worker's places are freed. Its calls may have been billed, so they count at their worst. */
  async #settleForTheDead(ledger: Ledger, query: Query): Promise<void> {
    const sql = 'DELETE FROM brieftree.leases WHERE topic = $1 AND until < now() RETURNING body';
    for (const { body } of await query<{ body: Reservation }>(sql, [this.#topic])) {
      settle(ledger, body, { usd: body.call?.usd ?? 0, billed: true, outputBytes: 0 });
    }
  }
}
