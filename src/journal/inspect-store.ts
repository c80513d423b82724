// These functions read a store's state without side effects. Opening it as a `Store` may create or upgrade it.

import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { BrieftreeError, getErrorMessage } from '../boundary/errors.ts';
import { DECISIONS } from './decisions.ts';
import { openDatabase } from './driver.ts';
import type { Database } from './postgres/database.ts';
import { readFormat } from './sqlite-migrations.ts';
import { assertKnownFormat } from './store.ts';

export interface StoreState {
  format: number;
  runs: number;
}

/** Returns undefined if there is no store yet, and throws if a run could not use or create one. */
export function inspectSqliteStore(home: string): StoreState | undefined {
  const file = join(home, 'journal.db');
  assertWritable(home, file);
  if (!existsSync(file)) return undefined;
  try {
    return readState(file);
  } catch (cause) {
    if (cause instanceof BrieftreeError) throw cause;
    const fix = 'Restore it from a copy, or set BRIEFTREE_HOME to a new folder.';
    throw new BrieftreeError('store', `Cannot read the store ${file}: ${getErrorMessage(cause)}. ${fix}`, { cause });
  }
}

function readState(file: string): StoreState | undefined {
  // Even a reader creates SQLite's log files, unless it opens the file as immutable. An immutable reader ignores an
  // existing log, so that mode is used only when there is none.
  const address = existsSync(`${file}-wal`) ? file : `${pathToFileURL(file)}?immutable=1`;
  const database = openDatabase(address, { readOnly: true });
  try {
    const format = readFormat(database);
    if (format === 0) return undefined;
    assertKnownFormat(file, format);
    return { format, runs: database.prepare('SELECT count(*) AS runs FROM runs WHERE name != ?').get(DECISIONS).runs };
  } finally {
    database.close();
  }
}

function assertWritable(home: string, file: string): void {
  let folder = home;
  while (!existsSync(folder) && folder !== dirname(folder)) folder = dirname(folder);
  const refuse = (problem: string): never => {
    const fix = 'Change that, or set BRIEFTREE_HOME to a folder that you can write to.';
    throw new BrieftreeError('store', `Runs cannot be stored in ${home}, because ${problem}. ${fix}`);
  };
  if (existsSync(folder) && !statSync(folder).isDirectory()) refuse(`${folder} is not a folder`);
  for (const path of existsSync(file) ? [folder, file] : [folder]) {
    try {
      accessSync(path, constants.W_OK);
    } catch {
      refuse(`${path} is not writable`);
    }
  }
}

/** Returns undefined if there is no store yet, and throws if a run could not use or create one. */
export async function inspectPostgresStore({ query, name }: Database): Promise<StoreState | undefined> {
  const tables = await query("SELECT FROM pg_tables WHERE schemaname = 'brieftree' AND tablename = 'store'");
  const exists = tables.length > 0;
  const right = exists
    ? "has_table_privilege('brieftree.rows', 'INSERT')"
    : "has_database_privilege(current_database(), 'CREATE')";
  const granted = await query(`SELECT WHERE ${right} AND current_setting('transaction_read_only') = 'off'`);
  if (granted.length === 0) {
    const fix = 'Grant it CREATE on the database and all rights in the schema "brieftree", or name another database.';
    throw new BrieftreeError('store', `The user in BRIEFTREE_DATABASE_URL cannot write to ${name}. ${fix}`);
  }
  if (!exists) return undefined;
  const [state] = await query<StoreState>(
    `SELECT format, (SELECT count(*)::int FROM brieftree.runs WHERE name != '${DECISIONS}') AS runs FROM brieftree.store`,
  );
  if (state) assertKnownFormat(name, state.format);
  return state;
}
