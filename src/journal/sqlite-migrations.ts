import type { Database } from './driver.ts';

/** Each migration raises the format by one. Append new ones, and never change one that has been released. */
const MIGRATIONS = [
  // 1. The journal.
  `CREATE TABLE runs (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
   CREATE TABLE rows (seq INTEGER PRIMARY KEY, run INTEGER NOT NULL, key TEXT, body TEXT NOT NULL);
   CREATE INDEX rows_by_run ON rows (run);
   CREATE INDEX rows_by_key ON rows (key, run) WHERE key IS NOT NULL;
   CREATE TABLE blobs (ref TEXT NOT NULL UNIQUE, body NOT NULL);`,

  // 2. The originals of source files, and what was computed from them.
  `CREATE TABLE file_data (
     hash TEXT NOT NULL, name TEXT NOT NULL, part INTEGER NOT NULL, body BLOB NOT NULL, UNIQUE (hash, name, part));`,
];

/** A file that holds no store yet has format 0. */
export function readFormat(database: Database): number {
  return database.prepare('PRAGMA user_version').get().user_version;
}

/** Applies the missing migrations. The caller holds a write transaction, so they apply once, and all or none. */
export function migrate(database: Database): void {
  for (let format = readFormat(database); format < MIGRATIONS.length; format++) {
    database.exec(`${MIGRATIONS[format]} PRAGMA user_version = ${format + 1}`);
  }
}
