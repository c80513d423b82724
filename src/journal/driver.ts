import { DatabaseSync } from '@photostructure/sqlite';

// Only this file imports the SQLite driver. Its API mirrors node:sqlite, which can replace it once Node 20 is dropped.

export type Database = InstanceType<typeof DatabaseSync>;
export type Statement = ReturnType<Database['prepare']>;

/** Opens a SQLite file, or `:memory:`. The driver truncates a string at NUL, so callers must store text as JSON. */
export function openDatabase(path: string, options: { readOnly?: boolean } = {}): Database {
  return new DatabaseSync(path, options);
}
