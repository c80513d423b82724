import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliDecompressSync } from 'node:zlib';
import { expect, it, onTestFinished, vi } from 'vitest';
import { plan, run } from '../../src/index.ts';
import { withStore } from '../../src/journal/open-store.ts';
import { loadOriginal } from '../../src/journal/originals.ts';
import * as ranker from '../../src/retrieval/ranker.ts';
import * as codeVersion from '../../src/sources/code-version.ts';
import * as ocr from '../../src/sources/ocr.ts';
import { parserPool } from '../../src/sources/parser-pool.ts';
import { parseSource, readSource } from '../../src/sources/read.ts';
import { scriptedModel } from '../../src/testing.ts';
import { withJournal } from '../runtime/journals.ts';
import { cli } from '../support/cli.ts';
import { callsOf, diligent, passagesOf } from '../support/diligent.ts';
import { folder, write } from '../support/folder.ts';
import { findingsJob, isolated, pageOf } from '../support/jobs.ts';

const FILLER = Array.from(
  { length: 1500 },
  (_, i) => `Paragraph ${i} says nothing that anyone would ask about.\n\n`,
).join('');
const longPage = (item, i = 0) => `${pageOf(item, i)}\n${FILLER}`;

function spyOn(object, method) {
  const spy = vi.spyOn(object, method);
  onTestFinished(() => spy.mockRestore());
  return spy;
}

/** A job over two long files, and a function that lists the files that threads have parsed since its last call. */
function setUp() {
  const job = findingsJob({ scope: ['Acme', 'Brix'], model: scriptedModel(diligent) });
  write(job.baseDir, { 'Acme.txt': longPage('Acme'), 'Brix.txt': longPage('Brix', 1) });
  const parse = spyOn(parserPool, 'parse');
  const takeParsed = () =>
    parse.mock.calls
      .splice(0)
      .map(([{ fileName }]) => fileName)
      .sort();
  return { job, options: isolated(), parse, takeParsed };
}

const countFiles = (home) =>
  withJournal(home, (database) => database.prepare('SELECT count(DISTINCT hash) AS n FROM file_data').get().n);
const findOriginal = (options, { source }) => withStore(options, (store) => loadOriginal(store, source));

it('gives from a thread the very source that the calling thread gives', async () => {
  const [spec, baseDir] = [{ path: 'a.txt', date: '2026-01-31' }, folder({ 'a.txt': longPage('Acme') })];
  const direct = await parseSource(spec, Buffer.from(longPage('Acme')));
  expect(JSON.stringify(await readSource(spec, { baseDir }))).toBe(JSON.stringify(direct));
});

it('parses a file once for plan and every later run, and again when it or the reader changes', async () => {
  const { job, options, takeParsed } = setUp();
  await plan(job, options);
  expect(takeParsed()).toEqual(['Acme.txt', 'Brix.txt']);
  const first = await run(job, options);
  expect(await run(job, { ...options, reuse: true })).toMatchObject({ claims: first.claims, usage: { calls: 0 } });
  expect(takeParsed()).toEqual([]);

  write(job.baseDir, { 'Brix.txt': longPage('Brix', 7) });
  expect(JSON.stringify((await run(job, options)).claims)).toContain('$108.5 million');
  expect(takeParsed()).toEqual(['Brix.txt']);

  spyOn(codeVersion, 'getCodeVersion').mockReturnValue('next');
  await run(job, options);
  expect(takeParsed()).toEqual(['Acme.txt', 'Brix.txt']);
});

it('ranks a long file once for each question, and shows the same passages from the cache', async () => {
  const { job, options } = setUp();
  const rank = spyOn(ranker, 'rankPassages');
  const countRankings = () => rank.mock.calls.splice(0).filter(([sources]) => sources.length > 0).length;
  const showPassages = async (more = {}) => {
    const model = scriptedModel(diligent);
    await run({ ...job, model, ...more }, options);
    return passagesOf(callsOf(model, 'root>acme')[0]);
  };
  const first = await showPassages();
  expect(countRankings()).toBe(4);
  expect(await showPassages()).toEqual(first);
  expect(countRankings()).toBe(0);

  await showPassages({ questions: { ...job.questions, revenue: { ask: job.questions.revenue, terms: 'sales' } } });
  expect(countRankings()).toBe(2);
  write(job.baseDir, { 'Acme.txt': `${FILLER}${pageOf('Acme', 7)}` });
  expect((await showPassages())[0].text).toContain('$108.5 million');
});

it('tells a listener of each file that it parses', async () => {
  const { job, options } = setUp();
  const events = [];
  await run(job, { ...options, onEvent: (event) => event.type === 'source.parsing' && events.push(event) });
  expect(events.sort((a, b) => a.number - b.number)).toMatchObject([
    { name: 'Acme.txt', number: 1, total: 2 },
    { name: 'Brix.txt', number: 2, total: 2 },
  ]);
});

it('parses a file that was read in part again once OCR is installed', async () => {
  const { job, options, parse, takeParsed } = setUp();
  parse.mockResolvedValue(
    JSON.stringify({ warnings: ['Page 2 is a scan.'], passages: [{ id: 'p1', text: 'One.', location: {} }] }),
  );
  const languages = spyOn(ocr, 'listInstalledLanguages').mockResolvedValue(undefined);
  await plan(job, options);
  await plan(job, options);
  expect(takeParsed()).toHaveLength(2);
  languages.mockResolvedValue(['eng']);
  await plan(job, options);
  expect(takeParsed()).toHaveLength(2);
});

it('answers the other items when a thread fails, and does not cache the failure', async () => {
  const { job, options, parse } = setUp();
  parse.mockRejectedValueOnce(new Error('the thread died.'));
  const result = await run(job, options);
  expect(result).toMatchObject({
    status: 'partial',
    unresolved: [expect.stringMatching(/Cannot read \w+\.txt: the thread died/)],
  });
  expect(result.claims).toHaveLength(2);
  expect((await run(job, options)).claims).toHaveLength(4);
});

it('keeps each original, however small, and gives back none that is damaged', async () => {
  const { job, options, takeParsed } = setUp();
  write(job.baseDir, { 'Brix.txt': pageOf('Brix', 1) });
  const { claims } = await run(job, options);
  expect(takeParsed()).toEqual(['Acme.txt']);
  expect(claims).toHaveLength(4);
  for (const claim of claims) {
    expect(String(await findOriginal(options, claim))).toBe(readFileSync(join(job.baseDir, claim.source.name), 'utf8'));
  }

  withJournal(options.home, (database) => database.exec('UPDATE file_data SET body = substr(body, 1, 20)'));
  expect(await findOriginal(options, claims[0])).toBeUndefined();
  expect((await run(job, options)).claims).toEqual(claims);
  expect(takeParsed()).toEqual(['Acme.txt']);
});

it('keeps neither the original nor the parse of a file that holds a secret', async () => {
  const { job, options } = setUp();
  const env = { DATA_TOKEN: 'tok-1234567890' };
  write(job.baseDir, { 'Acme.txt': `${longPage('Acme')}The token is ${env.DATA_TOKEN}.` });
  await plan(job, { ...options, env });
  const { claims } = await run(job, { ...options, env });
  const { source } = claims.find(({ item }) => item === 'Acme');
  const stored = withJournal(options.home, (database) =>
    database.prepare('SELECT body FROM file_data WHERE hash = ?').all(source.hash),
  );
  // Only its rankings are kept, which are lists of passage ids.
  const ranking = expect.stringMatching(/^\[(?:\[0,\d+,"p[0-9a-f]{8}"\],?)*\]$/);
  expect(stored.map(({ body }) => brotliDecompressSync(body).toString())).toEqual([ranking, ranking]);
  expect(countFiles(options.home)).toBe(2);
});

it('caches for search and verify, makes no store for a small file, and prunes what no run has read', async () => {
  const claim = { statement: 'Brix reported revenue of $101.5 million.', source: 'b.txt' };
  const files = { 'small.txt': pageOf('Acme', 0), 'a.txt': longPage('Acme'), 'b.txt': longPage('Brix') };
  const cwd = folder({ ...files, 'claims.jsonl': JSON.stringify(claim) });
  const home = join(cwd, '.brieftree');
  await cli(['search', 'small.txt', 'revenue'], { cwd });
  expect(existsSync(home)).toBe(false);

  const first = await cli(['search', 'a.txt', 'revenue'], { cwd });
  expect(first).toMatchObject({ status: 0, stdout: expect.stringContaining('$101.5 million'), stderr: '' });
  expect((await cli(['search', 'a.txt', 'revenue'], { cwd })).stdout).toBe(first.stdout);
  expect((await cli(['verify', 'claims.jsonl'], { cwd })).status).toBe(0);
  expect(countFiles(home)).toBe(2);

  const { claims } = await run(findingsJob({ scope: ['Corveil'], model: scriptedModel(diligent) }), { home, env: {} });
  await cli(['prune', '--keep', '1'], { cwd });
  expect(countFiles(home)).toBe(1);
  expect(await findOriginal({ home, env: {} }, claims[0])).toBeDefined();
  await cli(['prune', '--keep', '0'], { cwd });
  expect(countFiles(home)).toBe(0);
});

it('searches without a cache when the store cannot be used', async () => {
  const cwd = folder({ 'a.txt': longPage('Acme'), '.brieftree/journal.db': 'This is no database. '.repeat(100) });
  expect(await cli(['search', 'a.txt', 'revenue'], { cwd })).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('$101.5 million'),
  });
});
