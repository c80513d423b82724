import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { withStore } from '../../src/journal/open-store.ts';
import { loadOriginal } from '../../src/journal/originals.ts';
import { readFormat } from '../../src/journal/sqlite-migrations.ts';
import { FORMAT_VERSION } from '../../src/journal/store.ts';
import { eventsIn, withJournal } from '../runtime/journals.ts';
import { folder } from '../support/folder.ts';
import { FIXTURES } from './fixture.ts';

const RELEASED = readFileSync(join(FIXTURES, 'finished/journal.db'));
const KEY = { hash: 'a'.repeat(64), name: 'data' };

const copyReleasedStore = () => ({ home: folder({ 'journal.db': RELEASED }), env: {} });
const dumpTables = (home) =>
  withJournal(home, (database) =>
    ['runs', 'rows', 'blobs'].map((name) => database.prepare(`SELECT * FROM ${name}`).all()),
  );

it('leaves a store of format 1 as it is while it is only read, and finds no originals in it', async () => {
  const options = copyReleasedStore();
  const read = eventsIn(options.home).find(({ type }) => type === 'source.read');
  expect(await withStore({ ...options, create: true }, (store) => loadOriginal(store, read))).toBeUndefined();
  expect(readFileSync(join(options.home, 'journal.db')).equals(RELEASED)).toBe(true);
});

it('upgrades it at the first write, once, and changes no row or blob', async () => {
  const options = copyReleasedStore();
  const before = dumpTables(options.home);
  await withStore(options, (first) =>
    withStore(options, async (second) => {
      await first.putFileData(KEY, Buffer.from('first'));
      expect(String(await second.fileData(KEY))).toBe('first');
      await second.putFileData(KEY, Buffer.from('second'));
    }),
  );
  expect(withJournal(options.home, readFormat)).toBe(FORMAT_VERSION);
  expect(dumpTables(options.home)).toEqual(before);
});

it('leaves it in format 1 if that write fails', async () => {
  const options = copyReleasedStore();
  const writing = withStore(options, (store) => store.append('a', { rows: [{ body: null }], blobs: [] }));
  await expect(writing).rejects.toMatchObject({ code: 'store' });
  expect(withJournal(options.home, readFormat)).toBe(1);
});
