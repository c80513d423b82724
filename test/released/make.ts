// Makes the fixtures from a built package: `npx tsx test/released/make.ts PACKAGE_FOLDER`.
// Those of a release are never made again with a later build, because users have stores just like them.
import assert from 'node:assert/strict';
import { hash } from 'node:crypto';
import { copyFileSync, cpSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { brotliDecompressSync } from 'node:zlib';
import { DatabaseSync } from '@photostructure/sqlite';
import { command, SCENARIOS } from './scenarios.ts';

assert(process.argv[2], 'Name the folder of a built package.');
const dist = resolve(process.argv[2], 'dist');
const brieftree = { api: await import(pathToFileURL(join(dist, 'index.js')).href), bin: join(dist, 'cli/bin.js') };
const fixtures = fileURLToPath(new URL('fixtures', import.meta.url));
const STORE = '.brieftree/journal.db';

/** A run stores its job's absolute folder. This makes it ".", which is the only edit to what the package wrote. */
function removeFolder(folder) {
  const database = new DatabaseSync(STORE);
  for (const { ref, body } of database.prepare('SELECT * FROM blobs WHERE instr(body, ?)').all(folder)) {
    // A stored value is found by its hash, so the rows that refer to it change with it.
    const moved = body.replaceAll(folder, '.');
    const movedRef = `~${hash('sha256', moved, 'base64url').slice(0, 22)}`;
    database.prepare('UPDATE blobs SET ref = ?, body = ? WHERE ref = ?').run(movedRef, moved, ref);
    database.prepare('UPDATE rows SET body = replace(body, ?, ?)').run(ref, movedRef);
  }
  const bodies = database.prepare('SELECT body FROM blobs UNION ALL SELECT body FROM rows').all();
  for (const { body } of bodies) {
    const text = typeof body === 'string' ? body : brotliDecompressSync(body).toString();
    assert(!text.includes(folder), `The store still names its folder: ${text}`);
  }
  database.exec('VACUUM; PRAGMA wal_checkpoint(TRUNCATE)');
  database.close();
}

async function readJson(...args) {
  const { stdout, stderr } = await command(brieftree, [...args, '--json']);
  assert(stdout, stderr);
  return JSON.parse(stdout);
}

for (const [name, { start, resume }] of Object.entries(SCENARIOS)) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'brieftree-')));
  cpSync(join(fixtures, 'job'), folder, { recursive: true });
  process.chdir(folder);
  mkdirSync(join(fixtures, name), { recursive: true });
  const save = (file, value) => writeFileSync(join(fixtures, name, file), `${JSON.stringify(value, null, 1)}\n`);

  const started = await start(brieftree);
  removeFolder(folder);
  copyFileSync(STORE, join(fixtures, name, 'journal.db'));
  const [listed, shown] = [await readJson('runs'), await readJson('show')];
  const csv = await brieftree.api.exportRun(shown.runId, { format: 'csv', env: {} });
  const recording = await readJson('export');
  const { requests, steps, result } = await resume(brieftree, shown.runId);

  save('recording.json', recording);
  const resumed = { calls: requests.map((request) => request.name), steps, result };
  const replayed =
    name === 'finished' && (await readJson('run', 'job.yaml', '--replay', join(fixtures, name, 'recording.json')));
  save('results.json', { listed, shown, csv, resumed, replayed: replayed || undefined });
  // A killed run sends a part of what the finished one sends.
  if (started.result) save('requests.json', { start: started.requests, resume: requests });
  console.log(`${name}: ${shown.status} after ${started.requests.map((request) => request.name).join(', ')}`);
  console.log(`  resumed: ${result.status} after ${resumed.calls.join(', ')}`);

  process.chdir(tmpdir());
  rmSync(folder, { recursive: true });
}
