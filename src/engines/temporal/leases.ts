import type { Database, Query } from '../../journal/postgres/database.ts';
import { HEARTBEAT_TIMEOUT_MS } from './protocol.ts';

/** A worker's exclusive hold on a step, a reservation, an agent's tools or its own presence on a queue. */
export interface Lease {
  topic: string;
  name: string;
  body?: object;
  /** Called if it turns out that another worker has taken or ended the lease. */
  onLost?(): void;
}

const EXPIRY = `now() + interval '${HEARTBEAT_TIMEOUT_MS} milliseconds'`;

const TAKE = `
  INSERT INTO brieftree.leases AS old VALUES ($1, $2, $3, ${EXPIRY}, $4)
  ON CONFLICT (topic, name) DO UPDATE SET
    holder = CASE WHEN old.until < now() THEN excluded.holder ELSE old.holder END,
    until = CASE WHEN old.until < now() OR old.holder = excluded.holder THEN excluded.until ELSE old.until END
  RETURNING holder`;

/** Renewal skips locked rows: such a lease is being ended, and waiting for it could deadlock. */
const RENEW = `
  WITH renewed AS (
    UPDATE brieftree.leases SET until = ${EXPIRY} WHERE (topic, name) IN (
      SELECT topic, name FROM brieftree.leases
      JOIN unnest($2::text[], $3::text[]) AS held (topic, name) USING (topic, name)
      WHERE holder = $1 FOR UPDATE OF leases SKIP LOCKED)
  )
  SELECT topic, name FROM brieftree.leases WHERE holder = $1`;

/** Holds and renews one worker's leases. A lease that is no longer renewed expires by the database's clock. */
export class Leases {
  readonly holder: string;
  readonly #database: Database;
  readonly #held = new Map<string, Lease>();
  readonly #timer: NodeJS.Timeout;

  constructor(database: Database, holder: string) {
    this.#database = database;
    this.holder = holder;
    // The next renewal makes up for a failed one. If none succeeds, it is right that the leases expire.
    this.#timer = setInterval(() => this.#renew().catch(() => {}), HEARTBEAT_TIMEOUT_MS / 8);
  }

  /** Acquires the lease if it is free, and returns its current holder. */
  async acquire(lease: Lease, query: Query = this.#database.query): Promise<string> {
    const values = [lease.topic, lease.name, this.holder, JSON.stringify(lease.body)];
    const [{ holder } = { holder: '' }] = await query<{ holder: string }>(TAKE, values);
    if (holder === this.holder) this.#held.set(formatLeaseKey(lease), lease);
    return holder;
  }

  /** Releases the lease. Returns false if it had expired and another worker has already taken or deleted it. */
  async release(lease: Lease, query: Query = this.#database.query): Promise<boolean> {
    this.stopRenewing(lease);
    const sql = 'DELETE FROM brieftree.leases WHERE topic = $1 AND name = $2 AND holder = $3 RETURNING name';
    return (await query(sql, [lease.topic, lease.name, this.holder])).length > 0;
  }

  /** Leaves the lease to expire, without contacting the database. */
  stopRenewing(lease: Lease): void {
    if (this.#held.get(formatLeaseKey(lease)) === lease) this.#held.delete(formatLeaseKey(lease));
  }

  close(): void {
    clearInterval(this.#timer);
  }

  async #renew(): Promise<void> {
    const held = [...this.#held.values()];
    const columns = [held.map(({ topic }) => topic), held.map(({ name }) => name)];
    const kept = new Set((await this.#database.query<Lease>(RENEW, [this.holder, ...columns])).map(formatLeaseKey));
    for (const lease of held)
      if (!kept.has(formatLeaseKey(lease)) && this.#held.get(formatLeaseKey(lease)) === lease) lease.onLost?.();
  }
}

export function createPresenceLease(queue: string, worker: string): Lease {
  return { topic: `workers ${queue}`, name: worker };
}

export async function hasWorkers(database: Database, queue: string): Promise<boolean> {
  const sql = 'SELECT FROM brieftree.leases WHERE topic = $1 AND until > now() LIMIT 1';
  return (await database.query(sql, [createPresenceLease(queue, '').topic])).length > 0;
}

function formatLeaseKey({ topic, name }: Lease): string {
  return `${topic}\n${name}`;
}
