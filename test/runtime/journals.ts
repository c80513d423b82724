import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { decompressBlob } from '../../src/journal/compression.ts';
import { openDatabase } from '../../src/journal/driver.ts';
import { findRefs } from '../../src/journal/refs.ts';
import { folder } from '../support/folder.ts';

/** Runs `work` on a store's file, behind the back of brieftree. */
export function withJournal(home, work) {
  const database = openDatabase(join(home, 'journal.db'));
  try {
    return work(database);
  } finally {
    database.exec('PRAGMA wal_checkpoint(TRUNCATE)');
    database.close();
  }
}

export function eventsIn(home) {
  const rows = withJournal(home, (database) => database.prepare('SELECT body FROM rows ORDER BY seq').all());
  return rows.map(({ body }) => JSON.parse(body));
}

/** A copy of a store, as it would be had its process died after this many rows. */
export function cutAfter(home, rows) {
  const copy = folder();
  copyFileSync(join(home, 'journal.db'), join(copy, 'journal.db'));
  withJournal(copy, (database) => {
    database.prepare('DELETE FROM rows WHERE seq > ?').run(rows);
    // A blob is stored no later than the first row that leads to it. So this is the least that can have been stored.
    const blobs = new Map(
      database
        .prepare('SELECT * FROM blobs')
        .all()
        .map(({ ref, body }) => [ref, decompressBlob(body)]),
    );
    const reached = new Set(findRefs(database.prepare('SELECT group_concat(body) AS text FROM rows').get().text));
    for (const ref of reached) for (const inner of findRefs(blobs.get(ref) ?? '')) reached.add(inner);
    database
      .prepare('DELETE FROM blobs WHERE ref NOT IN (SELECT value FROM json_each(?))')
      .run(JSON.stringify([...reached]));
  });
  return copy;
}
