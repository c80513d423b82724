import { setImmediate as nextTurn } from 'node:timers/promises';
import { BrieftreeError } from '../../boundary/errors.ts';
import { hexDigest } from '../refs.ts';
import type { FileDataKey, NewRow, Store, StoredRow } from '../store.ts';
import { type Database, DatabaseFault, openDatabase } from './database.ts';
import { migrate } from './migrations.ts';

/**
 * The run's row is locked before any `seq` is assigned, so a run's rows become visible in order whoever writes them,
 * and a reader that follows them misses none. Blobs are inserted in order of reference, so two writers cannot deadlock.
 */
const APPEND = `
  WITH run AS (
    INSERT INTO brieftree.runs (name) VALUES ($1) ON CONFLICT (name) DO UPDATE SET name = excluded.name RETURNING id
  ), blobs AS (
    INSERT INTO brieftree.blobs SELECT ref, body FROM run, unnest($4::text[], $5::text[]) AS new (ref, body)
    ORDER BY ref ON CONFLICT DO NOTHING
  )
  INSERT INTO brieftree.rows (run, key, body)
  SELECT run.id, key, body FROM run, unnest($2::text[], $3::text[]) WITH ORDINALITY AS new (key, body, n) ORDER BY n`;

const ADD_BLOBS = `
  INSERT INTO brieftree.blobs SELECT * FROM unnest($1::text[], $2::text[]) ORDER BY 1 ON CONFLICT DO NOTHING`;

const DELETE_UNREACHABLE_BLOBS = `
  WITH RECURSIVE reached (ref) AS (
    SELECT found[1] FROM brieftree.rows, regexp_matches(body, $1, 'g') AS found
    UNION SELECT found[1] FROM reached JOIN brieftree.blobs USING (ref), regexp_matches(body, $1, 'g') AS found
  )
  DELETE FROM brieftree.blobs WHERE NOT EXISTS (SELECT FROM reached WHERE reached.ref = blobs.ref)`;

const DELETE_UNUSED_FILE_DATA = `
  WITH used (hash) AS (
    SELECT found[1]
    FROM (SELECT body FROM brieftree.rows UNION ALL SELECT body FROM brieftree.blobs) AS stored,
      regexp_matches(body, '"hash":"([0-9a-f]{64})', 'g') AS found
  )
  DELETE FROM brieftree.file_data WHERE NOT EXISTS (SELECT FROM used WHERE used.hash = file_data.hash)`;

const PUT_FILE_DATA = `
  INSERT INTO brieftree.file_data VALUES ($1, $2, $3) ON CONFLICT (hash, name) DO UPDATE SET body = excluded.body`;

const SELECT_ROWS =
  'SELECT name AS "runId", seq::float8, body FROM brieftree.rows JOIN brieftree.runs ON runs.id = rows.run';
const MATCHES_RUN = 'run = (SELECT id FROM brieftree.runs WHERE name = $1)';
/** Every process that drives a run holds this lock in shared mode, and `remove` takes it exclusively. */
const STORE_LOCK = "hashtext('brieftree.store')";
/** With these settings, the server notices within a minute that a client's machine is gone, and releases its locks. */
const KEEP_ALIVE = 'SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3';
const BLOBS_PER_QUERY = 200;

/** Opens the store at `url`. Without `create`, it returns undefined for a database that has no store yet. */
export async function openPostgresStore(url: string, options: { create: boolean }): Promise<PostgresStore | undefined> {
  const database = await openDatabase(url);
  let exists = false;
  try {
    exists = await migrate(database, options);
    return exists ? new PostgresStore(database) : undefined;
  } finally {
    if (!exists) await database.close();
  }
}

export class PostgresStore implements Store {
  readonly database: Database;
  /** The runs whose lock was lost with its connection. Another process may be driving them by now. */
  readonly #lostLocks = new Set<string>();
  /** The blobs that were requested in this turn of the event loop, which one query will read. */
  #pendingRead: { refs: string[]; texts: Promise<Map<string, string>> } | undefined;

  constructor(database: Database) {
    this.database = database;
  }

  async append(runId: string, { rows, blobs }: { rows: NewRow[]; blobs: [string, string][] }): Promise<void> {
    if (rows.length === 0) return this.addBlobs(blobs);
    if (this.#lostLocks.has(runId)) {
      const problem = `The connection to ${this.database.name} that held run ${runId} was lost.`;
      throw new DatabaseFault('store', `${problem} What was recorded is safe: continue with \`brieftree resume\`.`);
    }
    const [keys, bodies] = [rows.map(({ key }) => key), rows.map(({ body }) => body)];
    await this.database.query(APPEND, [runId, keys, bodies, ...splitIntoColumns(blobs)]);
  }

  async addBlobs(blobs: [string, string][]): Promise<void> {
    await this.database.query(ADD_BLOBS, splitIntoColumns(blobs));
  }

  async blob(ref: string): Promise<string | undefined> {
    if (!this.#pendingRead || this.#pendingRead.refs.length === BLOBS_PER_QUERY) {
      const refs: string[] = [];
      this.#pendingRead = { refs, texts: this.#readBlobs(refs) };
    }
    // A model may ask for any text as a reference, and PostgreSQL refuses text with a NUL in it.
    this.#pendingRead.refs.push(ref.replaceAll('\0', ''));
    return (await this.#pendingRead.texts).get(ref);
  }

  rows(runId: string, { after, limit }: { after: number; limit: number }): Promise<StoredRow[]> {
    return this.database.query(`${SELECT_ROWS} WHERE ${MATCHES_RUN} AND seq > $2 ORDER BY rows.seq LIMIT $3`, [
      runId,
      after,
      limit,
    ]);
  }

  find(key: string, runId?: string): Promise<StoredRow[]> {
    return runId === undefined
      ? this.database.query(`${SELECT_ROWS} WHERE key = $1 ORDER BY seq`, [key])
      : this.database.query(`${SELECT_ROWS} WHERE ${MATCHES_RUN} AND key = $2 ORDER BY seq`, [runId, key]);
  }

  async putFileData({ hash, name }: FileDataKey, bytes: Uint8Array): Promise<void> {
    await this.database.query(PUT_FILE_DATA, [hash, name, bytes]);
  }

  async fileData({ hash, name }: FileDataKey): Promise<Uint8Array | undefined> {
    const sql = 'SELECT body FROM brieftree.file_data WHERE hash = $1 AND name = $2';
    return (await this.database.query<{ body: Buffer }>(sql, [hash, name]))[0]?.body;
  }

  async hasFileData({ hash, name }: FileDataKey): Promise<boolean> {
    const sql = 'SELECT FROM brieftree.file_data WHERE hash = $1 AND name = $2';
    return (await this.database.query(sql, [hash, name])).length > 0;
  }

  /** Takes an advisory lock on a dedicated connection. The server releases the lock when that connection closes. */
  async lock(runId: string): Promise<(() => Promise<void>) | undefined> {
    const connection = await this.database.openConnection(() => this.#lostLocks.add(runId));
    const unlock = async (): Promise<void> => {
      await connection.query('SELECT pg_advisory_unlock_all()').catch(() => {}); // A lost connection holds no locks.
      await connection.close();
      this.#lostLocks.delete(runId);
    };
    let held = false;
    try {
      await connection.query(`${KEEP_ALIVE}; SELECT pg_advisory_lock_shared(${STORE_LOCK})`);
      held = (await connection.query('SELECT WHERE pg_try_advisory_lock($1, $2)', deriveLockKeys(runId))).length > 0;
      return held ? unlock : undefined;
    } finally {
      if (!held) await connection.close();
    }
  }

  async isLocked(runId: string): Promise<boolean> {
    const locks = await this.database.query(
      `SELECT FROM pg_locks JOIN pg_database ON pg_database.oid = database
       WHERE datname = current_database() AND locktype = 'advisory' AND classid = $1 AND objid = $2 AND objsubid = 2`,
      deriveLockKeys(runId),
    );
    return locks.length > 0;
  }

  /** The store is shared, so this checks under a lock that no run is under way or can start during the removal. */
  async remove(runIds: string[]): Promise<void> {
    await this.database.transaction(async (query) => {
      const alone = await query(`SELECT WHERE pg_try_advisory_xact_lock(${STORE_LOCK})`);
      if (alone.length === 0 || (await query('SELECT FROM brieftree.shifts')).length > 0) {
        throw new BrieftreeError('run-busy', 'A run is under way. Prune when it has ended.');
      }
      await query('DELETE FROM brieftree.runs WHERE name = ANY($1)', [runIds]);
      await query(DELETE_UNREACHABLE_BLOBS, ['~[A-Za-z0-9_-]{22}']);
      await query(DELETE_UNUSED_FILE_DATA);
    });
  }

  close(): Promise<void> {
    return this.database.close();
  }

  async #readBlobs(refs: string[]): Promise<Map<string, string>> {
    await nextTurn();
    if (this.#pendingRead?.refs === refs) this.#pendingRead = undefined;
    const sql = 'SELECT ref, body FROM brieftree.blobs WHERE ref = ANY($1)';
    const found = await this.database.query<{ ref: string; body: string }>(sql, [refs]);
    return new Map(found.map(({ ref, body }) => [ref, body]));
  }
}

function splitIntoColumns(blobs: [string, string][]): string[][] {
  return [blobs.map(([ref]) => ref), blobs.map(([, text]) => text)];
}

/** Derives two 28-bit keys, which are small enough to appear in `pg_locks` exactly as they were passed. */
function deriveLockKeys(runId: string): number[] {
  const hex = hexDigest(runId, 14);
  return [hex.slice(0, 7), hex.slice(7)].map((half) => Number.parseInt(half, 16));
}
