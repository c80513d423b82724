import { BrieftreeError } from '../../boundary/errors.ts';
import { FORMAT_VERSION } from '../store.ts';
import type { Database, Query } from './database.ts';

/** Each migration raises the schema by one version. Append new ones, and never change one that has been released. */
export const MIGRATIONS = [
  // 1. The journal.
  `CREATE SCHEMA IF NOT EXISTS brieftree;
   CREATE TABLE brieftree.migrations (version int PRIMARY KEY, applied timestamptz NOT NULL DEFAULT now());
   CREATE TABLE brieftree.store (id uuid NOT NULL DEFAULT gen_random_uuid(), format int NOT NULL);
   INSERT INTO brieftree.store (format) VALUES (1);
   CREATE TABLE brieftree.runs (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, name text NOT NULL UNIQUE);
   CREATE TABLE brieftree.rows (
     run bigint REFERENCES brieftree.runs ON DELETE CASCADE,
     seq bigint GENERATED ALWAYS AS IDENTITY,
     key text,
     body text NOT NULL,
     PRIMARY KEY (run, seq));
   CREATE INDEX rows_by_key ON brieftree.rows (key, run) WHERE key IS NOT NULL;
   CREATE TABLE brieftree.blobs (ref text PRIMARY KEY, body text NOT NULL);`,

  // 2. The state that a cluster's processes share during a run. A row of `shifts` is a `RunSession`.
  `CREATE TABLE brieftree.shifts (
     id uuid PRIMARY KEY,
     run text NOT NULL UNIQUE,
     clock_zero timestamptz NOT NULL,
     ledger json NOT NULL,
     stop json);
   CREATE TABLE brieftree.mail (
     shift uuid REFERENCES brieftree.shifts ON DELETE CASCADE,
     addressee text,
     seq bigint GENERATED ALWAYS AS IDENTITY,
     body json NOT NULL,
     PRIMARY KEY (shift, addressee, seq));
   CREATE TABLE brieftree.leases (
     topic text,
     name text,
     holder text NOT NULL,
     until timestamptz NOT NULL,
     body json,
     PRIMARY KEY (topic, name));`,

  // 3. Format 2: the originals of source files, and what was computed from them.
  `CREATE TABLE brieftree.file_data (hash text, name text, body bytea NOT NULL, PRIMARY KEY (hash, name));
   UPDATE brieftree.store SET format = 2;`,
];

/**
 * Applies the missing migrations atomically, even if several processes try at once. Without `create`, it leaves a
 * database that has no store untouched, and returns false.
 */
export async function migrate(database: Database, { create }: { create: boolean }): Promise<boolean> {
  const found = await readSchemaVersion(database.query, database.name);
  if (found === MIGRATIONS.length) return true;
  if (found === 0 && !create) return false;
  await database.transaction(async (query) => {
    await query("SELECT pg_advisory_xact_lock(hashtext('brieftree.migrations'))");
    for (let version = await readSchemaVersion(query, database.name); version < MIGRATIONS.length; version++) {
      await query(`${MIGRATIONS[version]} INSERT INTO brieftree.migrations (version) VALUES (${version + 1})`);
    }
  });
  return true;
}

async function readSchemaVersion(query: Query, name: string): Promise<number> {
  const tables = await query("SELECT FROM pg_tables WHERE schemaname = 'brieftree' AND tablename = 'migrations'");
  if (tables.length === 0) return 0;
  const [{ version, format } = { version: 0, format: 0 }] = await query<{ version: number; format: number }>(
    'SELECT (SELECT max(version) FROM brieftree.migrations) AS version, format FROM brieftree.store',
  );
  if (version <= MIGRATIONS.length && format <= FORMAT_VERSION) return version;
  const theirs = `has tables of version ${version} and format ${format}`;
  const ours = `this brieftree reads up to ${MIGRATIONS.length} and ${FORMAT_VERSION}`;
  throw new BrieftreeError(
    'store',
    `The store ${name} ${theirs}, and ${ours}. Upgrade brieftree; the store is unchanged.`,
  );
}
