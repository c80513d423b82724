import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { BrieftreeError, getErrorMessage } from '../boundary/errors.ts';
import { compressBlob, decompressBlob } from './compression.ts';
import { type Database, openDatabase, type Statement } from './driver.ts';
import { findRefs, hexDigest } from './refs.ts';
import { FORMAT_VERSION, type NewRow, type Store, type StoredRow } from './store.ts';

const CREATE_TABLES = `
  CREATE TABLE IF NOT EXISTS runs (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
  CREATE TABLE IF NOT EXISTS rows (seq INTEGER PRIMARY KEY, run INTEGER NOT NULL, key TEXT, body TEXT NOT NULL);
  CREATE INDEX IF NOT EXISTS rows_by_run ON rows (run);
  CREATE INDEX IF NOT EXISTS rows_by_key ON rows (key, run) WHERE key IS NOT NULL;
  CREATE TABLE IF NOT EXISTS blobs (ref TEXT NOT NULL UNIQUE, body NOT NULL);
  PRAGMA user_version = ${FORMAT_VERSION};`;

const SELECT_ROWS = 'SELECT runs.name AS runId, seq, body FROM rows JOIN runs ON runs.id = rows.run';
const BUSY_MS = 30_000;
/** Long enough to outlast a reader that is only looking at the lock. */
const LOCK_WAIT_MS = 500;

/**
 * Opens the store in `home`. Without `create`, nothing is written, and a folder that has no store reads as an empty
 * one. With no `home`, the store is in memory.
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
    this.#database = this.#guard(() => {
      if (create && home !== undefined) createHomeFolder(home);
      return openFile(create || existsSync(this.#file) ? this.#file : ':memory:', create);
    });
    this.#locks = home !== undefined && existsSync(this.#file) ? join(home, 'locks') : undefined;
  }

  async append(runId: string, { rows, blobs }: { rows: NewRow[]; blobs: [string, string][] }): Promise<void> {
    this.#transaction(() => {
      this.#sql('INSERT OR IGNORE INTO runs (name) VALUES (?)').run(runId);
      const { id } = this.#sql('SELECT id FROM runs WHERE name = ?').get(runId);
      const addBlob = this.#sql('INSERT OR IGNORE INTO blobs (ref, body) VALUES (?, ?)');
      const addRow = this.#sql('INSERT INTO rows (run, key, body) VALUES (?, ?, ?)');
      for (const [ref, text] of blobs) addBlob.run(ref, compressBlob(text));
      for (const { key, body } of rows) addRow.run(id, key ?? null, body);
    });
  }

  async blob(ref: string): Promise<string | undefined> {
    return this.#guard(() => this.#blob(ref));
  }

  async rows(runId: string, { after, limit }: { after: number; limit: number }): Promise<StoredRow[]> {
    return this.#guard(() =>
      this.#sql(`${SELECT_ROWS} WHERE name = ? AND seq > ? ORDER BY seq LIMIT ?`).all(runId, after, limit),
    );
  }

  async find(key: string, runId?: string): Promise<StoredRow[]> {
    return this.#guard(() =>
      runId === undefined
        ? this.#sql(`${SELECT_ROWS} WHERE key = ? ORDER BY seq`).all(key)
        : this.#sql(`${SELECT_ROWS} WHERE key = ? AND name = ? ORDER BY seq`).all(key, runId),
    );
  }

  /** An exclusive transaction on an empty file of the run's own. The system ends it when its process dies. */
  async lock(runId: string): Promise<(() => Promise<void>) | undefined> {
    const file = this.#lockFile(runId);
    const held = this.#guard(() => {
      if (this.#locks) mkdirSync(this.#locks, { recursive: true });
      return tryLockFile(file, LOCK_WAIT_MS);
    });
    if (!held) return undefined;
    try {
      // `remove` looks at the locks within its own transaction. So it has seen this one, or has ended after this line.
      this.#transaction(() => {});
    } catch (error) {
      held.close();
      throw error;
    }
    return async (): Promise<void> => held.close();
  }

  async isLocked(runId: string): Promise<boolean> {
    return this.#guard(() => isFileLocked(this.#lockFile(runId)));
  }

  async remove(runIds: string[]): Promise<void> {
    const locks = this.#locks;
    this.#transaction(() => {
      // A run that is under way may be about to refer to a blob that only an old run holds.
      if (locks && existsSync(locks) && readdirSync(locks).some((name) => isFileLocked(join(locks, name)))) {
        throw new BrieftreeError('run-busy', 'A run is under way, so nothing was deleted. Prune when it has ended.');
      }
      for (const runId of runIds) {
        rmSync(this.#lockFile(runId), { force: true });
        this.#sql('DELETE FROM rows WHERE run = (SELECT id FROM runs WHERE name = ?)').run(runId);
        this.#sql('DELETE FROM runs WHERE name = ?').run(runId);
      }
      const reached = new Set<string>();
      const reach = (text: string): void => findRefs(text).forEach(reached.add, reached);
      for (const { body } of this.#sql('SELECT body FROM rows').iterate()) reach(body);
      for (const ref of reached) reach(this.#blob(ref) ?? '');
      for (const { ref } of this.#sql('SELECT ref FROM blobs').all()) {
        if (!reached.has(ref)) this.#sql('DELETE FROM blobs WHERE ref = ?').run(ref);
      }
    });
  }

  async close(): Promise<void> {
    // The driver keeps a connection open until its statements are collected, so SQLite would not do this by itself.
    // It moves the log into the file, which is then a whole copy. If it cannot, the log is safe where it is.
    try {
      if (this.#hasWritten) this.#database.exec('PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE)');
    } catch {}
    this.#guard(() => this.#database.close());
  }

  #blob(ref: string): string | undefined {
    const found = this.#sql('SELECT body FROM blobs WHERE ref = ?').get(ref);
    return found && decompressBlob(found.body);
  }

  #lockFile(runId: string): string {
    return this.#locks === undefined ? ':memory:' : join(this.#locks, hexDigest(runId, 32));
  }

  #sql(text: string): Statement {
    const statement = this.#statements.get(text) ?? this.#database.prepare(text);
    this.#statements.set(text, statement);
    return statement;
  }

  #transaction(work: () => void): void {
    this.#guard(() => {
      this.#database.exec('BEGIN IMMEDIATE');
      try {
        work();
        this.#database.exec('COMMIT');
        this.#hasWritten = true;
      } finally {
        if (this.#database.isTransaction) this.#database.exec('ROLLBACK');
      }
    });
  }

  #guard<T>(work: () => T): T {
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
  // Transcripts and sources are nobody else's business, and have no place in a commit.
  const isNew = !existsSync(home);
  mkdirSync(join(home, 'locks'), { recursive: true, mode: 0o700 });
  if (isNew) writeFileSync(join(home, '.gitignore'), '*\n');
}

function openFile(file: string, create: boolean): Database {
  const database = openDatabase(file);
  try {
    database.exec(`PRAGMA busy_timeout = ${BUSY_MS}`);
    const version: number = database.prepare('PRAGMA user_version').get().user_version;
    if (version > FORMAT_VERSION) {
      const versions = `has format ${version}, and this brieftree reads up to ${FORMAT_VERSION}`;
      throw new BrieftreeError('store', `The store ${file} ${versions}. Upgrade brieftree; the store is unchanged.`);
    }
    if (version === 0 && !create && file !== ':memory:') {
      database.close();
      return openFile(':memory:', false);
    }
    // With secure_delete, no text of a removed run lingers in the file's free space.
    database.exec('PRAGMA synchronous = FULL; PRAGMA secure_delete = ON');
    if (version === 0) createTables(database, file);
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}

/** Processes take turns at this, because SQLite does not wait for another when it changes a file to WAL. */
function createTables(database: Database, file: string): void {
  const turn = tryLockFile(file === ':memory:' ? file : join(dirname(file), 'locks', 'new'), BUSY_MS);
  try {
    // With auto_vacuum the file shrinks when runs are removed, with no second copy of it on a disk that may be full.
    database.exec(`PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL; BEGIN IMMEDIATE; ${CREATE_TABLES} COMMIT`);
  } finally {
    turn?.close();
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

/** Runs `sql` and hands the connection back, or closes it if another holds the file. */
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
