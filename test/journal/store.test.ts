import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, copyFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, inject, it } from 'vitest';
import { exportRun, resume, run } from '../../src/index.ts';
import { scriptedModel } from '../../src/testing.ts';
import { eventsIn, withJournal } from '../runtime/journals.ts';
import { cli } from '../support/cli.ts';
import { diligent } from '../support/diligent.ts';
import { folder } from '../support/folder.ts';
import { customJob, isolated } from '../support/jobs.ts';
import { modelServer } from '../support/server.ts';

const onPosix = it.skipIf(process.platform === 'win32');

/** A store with one run that can be resumed. */
async function storeWithRun() {
  const [model, options] = [scriptedModel(diligent), isolated()];
  const { runId } = await run(customJob({ model, limits: { calls: 5 } }), options);
  // A copy, so that this process has no connection to it left.
  const home = folder();
  copyFileSync(join(options.home, 'journal.db'), join(home, 'journal.db'));
  return { runId, model, options: { home, env: {} }, file: join(home, 'journal.db') };
}

/** Running, resuming and reading all fail with this message, call no model, and leave the file as it is. */
async function expectRefused({ runId, model, options, file }, message) {
  const [bytes, calls] = [readFileSync(file), model.calls.length];
  const refusal = { code: 'store', message: expect.stringMatching(message) };
  await expect(run(customJob({ model }), options)).rejects.toMatchObject(refusal);
  await expect(resume(runId, { ...options, model, limits: { calls: 20 } })).rejects.toMatchObject(refusal);
  expect(model.calls).toHaveLength(calls);
  expect(readFileSync(file).equals(bytes)).toBe(true);
}

/** Permissions do not bind root, so root does the work as another user. */
async function withoutPrivilege(work) {
  const isRoot = process.geteuid() === 0;
  if (isRoot) process.seteuid(65534);
  try {
    await work();
  } finally {
    if (isRoot) process.seteuid(0);
  }
}

it('is whole in its one file once a run has ended', async () => {
  const { runId, model, options } = await storeWithRun();
  expect(await resume(runId, { ...options, model, limits: { calls: 20 } })).toMatchObject({ status: 'complete' });
});

it('is shared by runs of one process', async () => {
  const [model, options] = [scriptedModel(diligent), isolated()];
  const results = await Promise.all([1, 2, 3].map(() => run(customJob({ model }), options)));
  for (const { runId } of results) {
    expect(await resume(runId, options)).toMatchObject({ runId, status: 'complete', usage: { calls: 9 } });
  }
});

it('is not made by reading', async () => {
  const options = isolated();
  await expect(exportRun(undefined, options)).rejects.toMatchObject({ code: 'not-found' });
  expect(readdirSync(options.home)).toEqual([]);
});

it('is refused in a newer format', async () => {
  const stored = await storeWithRun();
  withJournal(stored.options.home, (database) => database.exec('PRAGMA user_version = 999'));
  await expectRefused(stored, /has format 999.*Upgrade brieftree/);
});

describe('a damaged store', () => {
  it.each([
    ['is some other file', () => Buffer.from('Not a database. '.repeat(100))],
    ['was cut short', (bytes) => bytes.subarray(0, bytes.length / 2)],
    ['has lost all but its first page', (bytes) => bytes.fill(0, 4096)],
  ])('is refused and left alone when it %s', async (_, damage) => {
    const stored = await storeWithRun();
    writeFileSync(stored.file, damage(readFileSync(stored.file)));
    await expectRefused(stored, /journal\.db.*damaged.*Restore it from a copy/);
  });

  it.each([
    ['a value has changed', `UPDATE blobs SET body = replace(body, 'Northbeam', 'Southbeam')`],
    ['a value is gone', `DELETE FROM blobs WHERE body LIKE '%"answered"%'`],
    ['a row is not JSON', `UPDATE rows SET body = '{' WHERE seq = 5`],
  ])('says so when %s, and calls no model', async (_, sql) => {
    const { runId, model, options } = await storeWithRun();
    withJournal(options.home, (database) => database.exec(sql));
    const refusal = { code: 'store', message: expect.stringContaining('The store is damaged') };
    await expect(exportRun(runId, options)).rejects.toMatchObject(refusal);
    await expect(resume(runId, { ...options, model, limits: { calls: 20 } })).rejects.toMatchObject(refusal);
    expect(model.calls).toHaveLength(5);
  });
});

describe('a folder that cannot be written', () => {
  onPosix('is refused before any call', async () => {
    const stored = await storeWithRun();
    // This loads the code of `resume` while it can still be read.
    await resume('none', stored.options).catch(() => {});
    chmodSync(stored.file, 0o444);
    chmodSync(stored.options.home, 0o555);
    try {
      await withoutPrivilege(() => expectRefused(stored, /Make its folder writable, or set BRIEFTREE_HOME/));
    } finally {
      chmodSync(stored.options.home, 0o700);
    }
  });

  it('is refused when it is a file', async () => {
    const home = join(folder({ notes: 'Mine.' }), 'notes');
    const refusal = { code: 'store', message: expect.stringContaining('set BRIEFTREE_HOME') };
    await expect(run(customJob({ model: scriptedModel({}) }), { home, env: {} })).rejects.toMatchObject(refusal);
    expect(readFileSync(home, 'utf8')).toBe('Mine.');
  });
});

// A limit on the size of files stands in for the disk: writes fail part-way, as they do on a full one.
onPosix(
  'on a full disk stops the run with exit 1, and loses nothing that it recorded',
  { timeout: 240_000 },
  async () => {
    const server = await modelServer();
    const scope = Array.from({ length: 30 }, (_, i) => `Item ${i}`);
    const cwd = folder({ 'job.json': JSON.stringify(customJob({ scope, limits: { concurrency: 1 } })) });
    const command = [process.execPath, `${inject('built')}/dist/cli/bin.js`, 'run', 'job.json'];
    const child = spawn('bash', ['-c', 'ulimit -f 500; exec "$@"', 'bash', ...command], {
      cwd,
      env: { PATH: process.env.PATH, ...server.env },
    });
    const [[status], stderr] = await Promise.all([once(child, 'close'), text(child.stderr), text(child.stdout)]);
    expect([status, stderr]).toEqual([1, expect.stringMatching(/journal\.db.*disk may be full.*brieftree resume/)]);

    const home = join(cwd, '.brieftree');
    const count = (type) => eventsIn(home).filter((event) => event.type === type).length;
    const [recorded, made] = [count('call.ended'), server.calls.length];
    expect(recorded).toBeGreaterThan(0);
    expect(count('call.started'), 'no call is made off the record').toBeGreaterThanOrEqual(made);
    const resumed = await cli(['resume', '--json'], { cwd, env: server.env });
    expect(resumed.json()).toMatchObject({ status: 'complete', usage: { calls: 31 } });
    expect(server.calls.length - made).toBe(31 - recorded);
    expect(withJournal(home, (database) => database.prepare('PRAGMA integrity_check').get())).toEqual({
      integrity_check: 'ok',
    });
  },
);
