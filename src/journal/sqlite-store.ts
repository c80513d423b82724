import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { BrieftreeError, getErrorMessage } from '../boundary/errors.ts';
import { compressBlob, decompressBlob } from './compression.ts';
import { type Database, openDatabase, type Statement } from './driver.ts';
import { findFileHashes, findRefs, hexDigest } from './refs.ts';
import { migrate, readFormat } from './sqlite-migrations.ts';
import {
  assertKnownFormat,
  type FileDataKey,
  FORMAT_VERSION,
  type NewRow,
  type Store,
  type StoredRow,
} from './store.ts';

const SELECT_ROWS = 'SELECT runs.name AS runId, seq, body FROM rows JOIN runs ON runs.id = rows.run';
const BUSY_MS = 30_000;
/** This wait outlasts a reader that is only checking whether the run is locked. */
const LOCK_WAIT_MS = 500;
/** The driver blocks the event loop while it writes, so a large file is written in parts of this size. */
const PART_BYTES = 2 ** 20;

/**
 * Opens the store in `home`. Without `create`, nothing is written, and a folder that has no store reads as an empty
 * one. With no `home`, the store is in memory. A store of an older format is upgraded by the first write to it.
 */
export function openSqliteStore(home: string | undefined, { create }: { create: boolean }): Store {
  return new SqliteStore(home, create);
}

class SqliteStore implements Store {
  /** The folder of the lock files. A store in memory has none. */
  readonly #locks: string | undefined;
  readonly #file: string;
  readonly #database: Database;
  readonly #statements = new Map<string, Statement>();
  #hasWritten = false;

  constructor(home: string | undefined, create: boolean) {
    this.#file = home === undefined ? ':memory:' : join(home, 'journal.db');
    this.#database = this.#translateErrors(() => {
      if (create && home !== undefined) createHomeFolder(home);
      return openFile(create || existsSync(this.#file) ? this.#file : ':memory:', create);
    });
    this.#locks = home !== undefined && existsSync(this.#file) ? join(home, 'locks') : undefined;
  }

  async append(runId: string, { rows, blobs }: { rows: NewRow[]; blobs: [string, string][] }): Promise<void> {
    this.#transaction(() => {
      this.#prepare('INSERT OR IGNORE INTO runs (name) VALUES (?)').run(runId);
      const { id } = this.#prepare('SELECT id FROM runs WHERE name = ?').get(runId);
      const addBlob = this.#prepare('INSERT OR IGNORE INTO blobs (ref, body) VALUES (?, ?)');
      const addRow = this.#prepare('INSERT INTO rows (run, key, body) VALUES (?, ?, ?)');
      for (const [ref, text] of blobs) addBlob.run(ref, compressBlob(text));
      for (const { key, body } of rows) addRow.run(id, key ?? null, body);
    });
  }

  async blob(ref: string): Promise<string | undefined> {
    return this.#translateErrors(() => this.#readBlob(ref));
  }

  async rows(runId: string, { after, limit }: { after: number; limit: number }): Promise<StoredRow[]> {
    return this.#translateErrors(() =>
      this.#prepare(`${SELECT_ROWS} WHERE name = ? AND seq > ? ORDER BY seq LIMIT ?`).all(runId, after, limit),
    );
  }

  async find(key: string, runId?: string): Promise<StoredRow[]> {
    return this.#translateErrors(() =>
      runId === undefined
        ? this.#prepare(`${SELECT_ROWS} WHERE key = ? ORDER BY seq`).all(key)
        : this.#prepare(`${SELECT_ROWS} WHERE key = ? AND name = ? ORDER BY seq`).all(key, runId),
    );
  }

  async putFileData({ hash, name }: FileDataKey, bytes: Uint8Array): Promise<void> {
    const last = Math.max(Math.ceil(bytes.length / PART_BYTES) - 1, 0);
    // Part 0 is written last, so data that has it is whole.
    for (let part = last; part >= 0; part--) {
      const body = bytes.subarray(part * PART_BYTES, (part + 1) * PART_BYTES);
      this.#transactionWithoutSync(() => {
        if (part === last) this.#prepare('DELETE FROM file_data WHERE hash = ? AND name = ?').run(hash, name);
        this.#prepare('INSERT OR REPLACE INTO file_data VALUES (?, ?, ?, ?)').run(hash, name, part, body);
      });
      if (part > 0) await nextTurn();
    }
  }

  async fileData({ hash, name }: FileDataKey): Promise<Uint8Array | undefined> {
    return this.#translateErrors(() => {
      if (this.#isOutdated()) return undefined;
      const sql = 'SELECT part, body FROM file_data WHERE hash = ? AND name = ? ORDER BY part';
      const parts: { part: number; body: Uint8Array }[] = this.#prepare(sql).all(hash, name);
      return parts[0]?.part === 0 ? Buffer.concat(parts.map(({ body }) => body)) : undefined;
    });
  }

  async hasFileData({ hash, name }: FileDataKey): Promise<boolean> {
    const sql = 'SELECT 1 FROM file_data WHERE hash = ? AND name = ? AND part = 0';
    return this.#translateErrors(() => !this.#isOutdated() && this.#prepare(sql).get(hash, name) !== undefined);
  }

  /** Locks a run with an exclusive transaction on its own empty file. The system releases it if the process dies. */
  async lock(runId: string): Promise<(() => Promise<void>) | undefined> {
    const file = this.#resolveLockFile(runId);
    const held = this.#translateErrors(() => {
      if (this.#locks) mkdirSync(this.#locks, { recursive: true });
      return tryLockFile(file, LOCK_WAIT_MS);
    });
    if (!held) return undefined;
    try {
      // `remove` checks the locks inside its transaction. Once this empty transaction is through, any `remove` has
      // either finished or will see the new lock.
      this.#transaction(() => {});
    } catch (error) {
      held.close();
      throw error;
    }
    return async (): Promise<void> => held.close();
  }

  async isLocked(runId: string): Promise<boolean> {
    return this.#translateErrors(() => isFileLocked(this.#resolveLockFile(runId)));
  }

  async remove(runIds: string[]): Promise<void> {
    const locks = this.#locks;
    this.#transaction(() => {
      // A run that is under way may be about to refer to a blob that only an old run holds.
      if (locks && existsSync(locks) && readdirSync(locks).some((name) => isFileLocked(join(locks, name)))) {
        throw new BrieftreeError('run-busy', 'A run is under way, so nothing was deleted. Prune when it has ended.');
      }
      for (const runId of runIds) {
        rmSync(this.#resolveLockFile(runId), { force: true });
        this.#prepare('DELETE FROM rows WHERE run = (SELECT id FROM runs WHERE name = ?)').run(runId);
        this.#prepare('DELETE FROM runs WHERE name = ?').run(runId);
      }
      const reached = new Set<string>();
      const files = new Set<string>();
      const reach = (text: string): void => {
        for (const ref of findRefs(text)) reached.add(ref);
        for (const hash of findFileHashes(text)) files.add(hash);
      };
      for (const { body } of this.#prepare('SELECT body FROM rows').iterate()) reach(body);
      for (const ref of reached) reach(this.#readBlob(ref) ?? '');
      for (const { ref } of this.#prepare('SELECT ref FROM blobs').all()) {
        if (!reached.has(ref)) this.#prepare('DELETE FROM blobs WHERE ref = ?').run(ref);
      }
      const kept = JSON.stringify([...files]);
      this.#prepare('DELETE FROM file_data WHERE hash NOT IN (SELECT value FROM json_each(?))').run(kept);
    });
  }

  async close(): Promise<void> {
    // The checkpoint moves the log into the database file, so that the file alone is a complete copy. SQLite would do
    // this on close, but the driver keeps the connection open until its statements are garbage-collected. If the
    // checkpoint fails, the data is still safe in the log.
    try {
      if (this.#hasWritten) this.#database.exec('PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE)');
    } catch {}
    this.#translateErrors(() => this.#database.close());
  }

  #readBlob(ref: string): string | undefined {
    const found = this.#prepare('SELECT body FROM blobs WHERE ref = ?').get(ref);
    return found && decompressBlob(found.body);
  }

  #isOutdated(): boolean {
    return !this.#hasWritten && readFormat(this.#database) < FORMAT_VERSION;
  }

  #resolveLockFile(runId: string): string {
    return this.#locks === undefined ? ':memory:' : join(this.#locks, hexDigest(runId, 32));
  }

  #prepare(text: string): Statement {
    const statement = this.#statements.get(text) ?? this.#database.prepare(text);
    this.#statements.set(text, statement);
    return statement;
  }

  #transaction(work: () => void): void {
    this.#translateErrors(() => {
      this.#database.exec('BEGIN IMMEDIATE');
      try {
        if (this.#isOutdated()) migrate(this.#database);
        work();
        this.#database.exec('COMMIT');
        this.#hasWritten = true;
      } finally {
        if (this.#database.isTransaction) this.#database.exec('ROLLBACK');
      }
    });
  }

  /** Commits without waiting for the disk. The log is one file, so the next commit that does wait covers this one. */
  #transactionWithoutSync(work: () => void): void {
    this.#translateErrors(() => this.#database.exec('PRAGMA synchronous = NORMAL'));
    try {
      this.#transaction(work);
    } finally {
      this.#database.exec('PRAGMA synchronous = FULL');
    }
  }

  #translateErrors<T>(work: () => T): T {
    try {
      return work();
    } catch (cause) {
      if (cause instanceof BrieftreeError) throw cause;
      const message = getErrorMessage(cause);
      throw new BrieftreeError('store', `Cannot use the store ${this.#file}: ${message}. ${suggestFix(message)}`, {
        cause,
      });
    }
  }
}

function createHomeFolder(home: string): void {
  // Transcripts and sources are private, so a new folder is readable only by its owner and is ignored by git.
  const isNew = !existsSync(home);
  mkdirSync(join(home, 'locks'), { recursive: true, mode: 0o700 });
  if (isNew) writeFileSync(join(home, '.gitignore'), '*\n');
}

function openFile(file: string, create: boolean): Database {
  const database = openDatabase(file);
  try {
    database.exec(`PRAGMA busy_timeout = ${BUSY_MS}`);
    const version = readFormat(database);
    assertKnownFormat(file, version, 'Upgrade brieftree; the store is unchanged.');
    if (version === 0 && !create && file !== ':memory:') {
      database.close();
      return openFile(':memory:', false);
    }
    // With secure_delete, no text of a removed run lingers in the file's free space.
    database.exec('PRAGMA synchronous = FULL; PRAGMA secure_delete = ON');
    // Every commit touches the indexes at random places, so they should stay cached and be checkpointed seldom.
    database.exec('PRAGMA cache_size = -16000; PRAGMA wal_autocheckpoint = 4000');
    if (version === 0) createTables(database, file);
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}

/** Creates the tables under a file lock, because SQLite does not wait for other processes when it switches to WAL. */
function createTables(database: Database, file: string): void {
  const lock = tryLockFile(file === ':memory:' ? file : join(dirname(file), 'locks', 'new'), BUSY_MS);
  try {
    // With auto_vacuum, the file shrinks when runs are removed. VACUUM would need a second copy on a disk that may be
    // full.
    database.exec('PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL; BEGIN IMMEDIATE');
    migrate(database);
    database.exec('COMMIT');
  } finally {
    lock?.close();
  }
}

function tryLockFile(file: string, waitMs: number): Database | undefined {
  const sql = `PRAGMA busy_timeout = ${waitMs}; PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE`;
  return execUnlessBusy(openDatabase(file), sql);
}

function isFileLocked(file: string): boolean {
  if (!existsSync(file)) return false;
  const free = execUnlessBusy(openDatabase(file, { readOnly: true }), 'PRAGMA user_version');
  free?.close();
  return free === undefined;
}

/**
 * Runs `sql` and returns the connection. If another connection has locked the file, closes it and returns undefined.
 */
function execUnlessBusy(database: Database, sql: string): Database | undefined {
  try {
    database.exec(sql);
    return database;
  } catch (error) {
    database.close();
    if (/database is locked/.test(getErrorMessage(error))) return undefined;
    throw error;
  }
}

function suggestFix(message: string): string {
  if (/is full|ENOSPC|EDQUOT|I\/O/.test(message)) {
    return 'The disk may be full. What was recorded is safe: free some space, then `brieftree resume`.';
  }
  if (/malformed|not a database|no such (table|column)|unsupported file format/.test(message)) {
    return 'The file is damaged, and was left as it is. Restore it from a copy, or set BRIEFTREE_HOME to a new folder.';
  }
  if (/locked/.test(message)) return 'Another process is holding it. Try again when that has ended.';
  return 'Make its folder writable, or set BRIEFTREE_HOME to one that is.';
}
