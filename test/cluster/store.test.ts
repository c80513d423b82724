import { randomBytes } from 'node:crypto';
import { describe, expect, it, onTestFinished } from 'vitest';
import { run } from '../../src/index.ts';
import { decompressBlob } from '../../src/journal/compression.ts';
import { MIGRATIONS } from '../../src/journal/postgres/migrations.ts';
import { openPostgresStore } from '../../src/journal/postgres/store.ts';
import { computeRef } from '../../src/journal/refs.ts';
import { openSqliteStore } from '../../src/journal/sqlite-store.ts';
import { scriptedModel } from '../../src/testing.ts';
import { enterJobFolder, readFixture } from '../released/fixture.ts';
import { withJournal } from '../runtime/journals.ts';
import { cli } from '../support/cli.ts';
import { diligent } from '../support/diligent.ts';
import { folder } from '../support/folder.ts';
import { customJob } from '../support/jobs.ts';
import { newDatabase, sql } from './cluster.ts';

/** Each makes a place for a store, and gives a function that opens it as another process would. */
const PLACES = {
  SQLite: async () => {
    const home = folder();
    return () => closedLater(openSqliteStore(home, { create: true }));
  },
  PostgreSQL: async () => {
    const url = await newDatabase();
    return async () => closedLater(await openPostgresStore(url, { create: true }));
  },
};

function closedLater(store) {
  onTestFinished(() => store.close());
  return store;
}

const rows = (...bodies) => ({ rows: bodies.map((body) => ({ body })), blobs: [] });
const blob = (text) => [computeRef(text), text];
const bodiesIn = (found) => found.map(({ body }) => body);
const ALL = { after: 0, limit: 10_000 };

describe.each(Object.keys(PLACES))('the store in %s', (name) => {
  const place = PLACES[name];

  it("gives a run's rows in order, a page at a time, and none of another run's", async () => {
    const store = await (await place())();
    const bodies = Array.from({ length: 25 }, (_, i) => `${i}`);
    await store.append('a', rows(...bodies.slice(0, 12)));
    await store.append('b', rows('"other"'));
    await store.append('a', rows(...bodies.slice(12)));
    const first = await store.rows('a', { after: 0, limit: 11 });
    const rest = await store.rows('a', { after: first.at(-1).seq, limit: 100 });
    expect(first[0]).toEqual({ runId: 'a', seq: expect.any(Number), body: '0' });
    expect([bodiesIn(first), bodiesIn(rest)]).toEqual([bodies.slice(0, 11), bodies.slice(11)]);
    expect(await store.rows('nobody', ALL)).toEqual([]);
  });

  it('finds rows by key, in one run or in all, oldest first', async () => {
    const store = await (await place())();
    const written = Array.from({ length: 12 }, (_, i) => [i % 2 ? 'a' : 'b', `${i}`]);
    for (const [runId, body] of written) await store.append(runId, { rows: [{ key: 'k', body }, { body }], blobs: [] });
    expect((await store.find('k')).map(({ runId, body }) => [runId, body])).toEqual(written);
    expect(bodiesIn(await store.find('k', 'a'))).toEqual(['1', '3', '5', '7', '9', '11']);
    expect(await store.find('other')).toEqual([]);
  });

  it('gives back any text as it was, and takes a name only as a name', async () => {
    const store = await (await place())();
    const text = JSON.stringify({ odd: `\0 \ud800 任天堂 😀 \\ " ' {a,b} NULL $1 %`, long: 'x'.repeat(3_000_000) });
    const runId = `'; DROP TABLE rows; --`;
    await store.append(runId, { rows: [{ key: 'NULL', body: text }], blobs: [blob(text), blob(text), blob('null')] });
    expect(await store.blob(computeRef(text))).toBe(text);
    expect(await store.blob(computeRef('null'))).toBe('null');
    expect(await store.find('NULL', runId)).toMatchObject([{ runId, body: text }]);
    expect(await Promise.all(['~missing', 'a\0b', ''].map((ref) => store.blob(ref)))).toEqual(Array(3).fill(undefined));
  });

  it('reads a thousand blobs at once', async () => {
    const store = await (await place())();
    const blobs = Array.from({ length: 1000 }, (_, i) => blob(`{"n":${i}}`));
    await store.append('a', { rows: [], blobs });
    expect(await Promise.all(blobs.map(([ref]) => store.blob(ref)))).toEqual(blobs.map(([, text]) => text));
  });

  it("keeps a file's data, replaces it, and removes it with the last run that read the file", async () => {
    const store = await (await place())();
    const [read, inBlob, unread] = ['a', 'b', 'c'].map((digit) => ({ hash: digit.repeat(64), name: 'original' }));
    const [long, short] = [randomBytes(3_000_000), randomBytes(10)];
    const source = blob(JSON.stringify({ hash: inBlob.hash }));
    await store.append('a', { ...rows(JSON.stringify({ hash: read.hash, source: source[0] })), blobs: [source] });
    for (const key of [read, inBlob, unread]) await store.putFileData(key, long);
    await store.putFileData(inBlob, short);
    expect(long.equals(await store.fileData(read))).toBe(true);
    expect(await store.fileData(inBlob)).toEqual(short);
    expect(await store.fileData({ ...read, name: 'other' })).toBeUndefined();

    const listKept = () => Promise.all([read, inBlob, unread].map((key) => store.hasFileData(key)));
    await store.remove([]);
    expect(await listKept()).toEqual([true, true, false]);
    await store.remove(['a']);
    expect(await listKept()).toEqual([false, false, false]);
  });

  it('writes nothing of a batch that fails', async () => {
    const store = await (await place())();
    const batch = { rows: [{ body: '1' }, { body: null }], blobs: [blob('{}')] };
    await expect(store.append('a', batch)).rejects.toMatchObject({ code: 'store' });
    expect([await store.rows('a', ALL), await store.blob(computeRef('{}'))]).toEqual([[], undefined]);
  });

  it('lets a reader follow writers that race, without missing a row', async () => {
    const open = await place();
    const [reader, ...writers] = await Promise.all(Array.from({ length: 5 }, open));
    let isWriting = true;
    const writing = Promise.all(
      writers.map(async (store, w) => {
        for (let i = 0; i < 50; i++) {
          const shared = [blob(`[${i}]`), blob(`[${i},0]`)];
          const batch = { ...rows(`"${w} ${i}"`), blobs: w % 2 ? shared : shared.reverse() };
          await Promise.all([store.append('a', batch), store.append(`own ${w}`, batch)]);
        }
      }),
    ).finally(() => {
      isWriting = false;
    });
    const seen = [];
    for (let more = true; more; ) {
      more = isWriting;
      seen.push(...(await reader.rows('a', { after: seen.at(-1)?.seq ?? 0, limit: 10_000 })));
    }
    await writing;
    expect(seen).toHaveLength(200);
  });

  it('gives a run to one driver at a time', async () => {
    const open = await place();
    const [one, other] = [await open(), await open()];
    const unlock = await one.lock('a');
    expect([await other.lock('a'), await one.lock('a')]).toEqual([undefined, undefined]);
    expect([await other.isLocked('a'), await other.isLocked('b')]).toEqual([true, false]);
    await (await other.lock('b'))();
    await unlock();
    expect(await other.isLocked('a')).toBe(false);
    await (await other.lock('a'))();
  });

  it('removes a run with the blobs that only it leads to, but not while any run has a driver', async () => {
    const open = await place();
    const [store, other] = [await open(), await open()];
    const [deep, own] = [blob('{"deep":1}'), blob('{"own":1}')];
    const shared = blob(JSON.stringify({ next: deep[0] }));
    await store.append('old', { ...rows(JSON.stringify([own[0], shared[0]])), blobs: [own, shared, deep] });
    await store.append('new', rows(JSON.stringify(shared[0])));

    const unlock = await other.lock('starting');
    await expect(store.remove(['old'])).rejects.toMatchObject({ code: 'run-busy' });
    await unlock();
    await store.remove(['old']);
    expect([await store.rows('old', ALL), (await store.rows('new', ALL)).length]).toEqual([[], 1]);
    expect(await Promise.all([own, shared, deep].map(([ref]) => store.blob(ref)))).toEqual([
      undefined,
      shared[1],
      deep[1],
    ]);
  });
});

describe('PostgreSQL', () => {
  const versionsAt = async (url) =>
    (await sql(url, 'SELECT version FROM brieftree.migrations ORDER BY 1')).map((row) => row.version);
  const runs = (url) => cli(['runs'], { cwd: folder(), env: { BRIEFTREE_DATABASE_URL: url } });

  it('is left alone by a command that only reads', async () => {
    const url = await newDatabase();
    expect(await runs(url)).toMatchObject({ status: 0, stdout: 'There are no runs here yet.\n' });
    expect(await sql(url, "SELECT FROM pg_namespace WHERE nspname = 'brieftree'")).toEqual([]);
  });

  it('has older tables brought up to date once, however many processes start, and keeps their rows', async () => {
    const url = await newDatabase();
    await sql(
      url,
      `${MIGRATIONS[0]} INSERT INTO brieftree.migrations VALUES (1);
       INSERT INTO brieftree.runs (name) VALUES ('a'); INSERT INTO brieftree.rows (run, body) VALUES (1, '"kept"')`,
    );
    const stores = await Promise.all(
      Array.from({ length: 4 }, () => openPostgresStore(url, { create: false }).then(closedLater)),
    );
    expect(await versionsAt(url)).toEqual(MIGRATIONS.map((_, i) => i + 1));
    expect(bodiesIn(await stores[0].rows('a', ALL))).toEqual(['"kept"']);
  });

  it("opens the release's finished run whole from tables of format 1", async () => {
    const { shown } = readFixture('finished', 'results.json');
    const { api } = enterJobFolder('finished');
    const batch = withJournal('.brieftree', (database) => ({
      rows: database.prepare('SELECT key, body FROM rows ORDER BY seq').all(),
      blobs: database
        .prepare('SELECT ref, body FROM blobs')
        .all()
        .map(({ ref, body }) => [ref, decompressBlob(body)]),
    }));
    const url = await newDatabase();
    const store = closedLater(await openPostgresStore(url, { create: true }));
    await store.append(shown.runId, batch);
    await sql(
      url,
      `DROP TABLE brieftree.file_data; UPDATE brieftree.store SET format = 1;
       DELETE FROM brieftree.migrations WHERE version = 3`,
    );

    const exported = await api.exportRun(shown.runId, { format: 'json', env: { BRIEFTREE_DATABASE_URL: url } });
    expect(JSON.parse(exported)).toMatchObject(readFixture('finished', 'recording.json'));
    expect(await sql(url, 'SELECT format FROM brieftree.store')).toEqual([{ format: 2 }]);
  });

  it.each(['INSERT INTO brieftree.migrations VALUES (99)', 'UPDATE brieftree.store SET format = 99'])(
    'is refused when a newer brieftree has written it: %s',
    async (change) => {
      const url = await newDatabase();
      closedLater(await openPostgresStore(url, { create: true }));
      await sql(url, change);
      expect(await runs(url)).toMatchObject({ status: 1, stderr: expect.stringMatching(/99.*Upgrade brieftree/) });
    },
  );

  it('says what is wrong with its address, and never repeats the password', async () => {
    const url = await newDatabase();
    const withPassword = (password) => url.replace(/:\w+@/, `:${password}@`);
    for (const [address, expected] of [
      [withPassword('hunter2hunter2'), /authentication failed.*Check the user and the password/],
      [withPassword('hunter2/hunter2'), /cannot be read.*%2F/],
      [`${url}_gone`, /does not exist.*createdb/],
      ['hunter2.db', /must name a PostgreSQL database/],
    ]) {
      const { status, stderr } = await runs(address);
      expect([status > 0, stderr]).toEqual([true, expect.stringMatching(expected)]);
      expect(stderr).not.toMatch(new RegExp(`hunter2|${new URL(url).password}`));
    }
  });

  it('stops a driver that has lost its lock from writing', async () => {
    const url = await newDatabase();
    const store = closedLater(await openPostgresStore(url, { create: true }));
    const unlock = await store.lock('a');
    const holders = `SELECT pid FROM pg_locks JOIN pg_database ON pg_database.oid = database
      WHERE locktype = 'advisory' AND datname = current_database()`;
    await sql(url, `SELECT pg_terminate_backend(pid) FROM (${holders}) AS holders`);
    await expect.poll(() => store.append('a', rows('1')).catch(String)).toMatch(/was lost.*resume/);
    await unlock();
  });

  it('holds the runs of the embedded engine too', async () => {
    const env = { BRIEFTREE_DATABASE_URL: await newDatabase() };
    const result = await run(customJob({ model: scriptedModel(diligent) }), { env });
    expect(result.status).toBe('complete');
    expect((await cli(['show', '--json'], { cwd: folder(), env })).json()).toEqual(result);
  });
});
