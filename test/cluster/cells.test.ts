import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { confirm, correct, exportRun, run } from '../../src/index.ts';
import { withStore } from '../../src/journal/open-store.ts';
import { loadOriginal } from '../../src/journal/originals.ts';
import { parserPool } from '../../src/sources/parser-pool.ts';
import { startWorker } from '../../src/temporal.ts';
import { scriptedModel } from '../../src/testing.ts';
import { cli } from '../support/cli.ts';
import { callsOf } from '../support/diligent.ts';
import { write } from '../support/folder.ts';
import { isolated } from '../support/jobs.ts';
import {
  createTypedModel,
  findings,
  idOf,
  opinions,
  pointing,
  prose,
  QUESTIONS,
  RIGHT,
  typedJob,
} from '../support/typed.ts';
import { idsOf, newCluster } from './cluster.ts';

/** Starts two workers for a typed job. */
async function start(roles, more = {}) {
  const [env, model] = [await newCluster(), createTypedModel(roles)];
  const job = typedJob({ model, ...more });
  const workers = [await startWorker({ env, jobs: [job] }), await startWorker({ env, jobs: [job] })];
  onTestFinished(() => Promise.all(workers.map((worker) => worker.stop())));
  const read = (name) => readFileSync(join(job.baseDir, name), 'utf8');
  return {
    env,
    job,
    model,
    read,
    edit: (name, from, to) => write(job.baseDir, { [name]: read(name).replace(from, to) }),
    runJob: (changes, options) => run({ ...job, ...changes }, { env, engine: 'temporal', ...options }),
    prune: async (keep) => (await cli(['prune', '--keep', String(keep)], { cwd: job.baseDir, env })).stdout,
  };
}

const describeCells = ({ cells }) =>
  cells.map(({ display, status, reviewed }) => [display, status, reviewed && 'reviewed'].filter(Boolean).join(', '));

it('reads typed answers, calculates a column, has them reviewed, and gives what the embedded engine gives', async () => {
  const judge = scriptedModel(
    opinions(({ answer }) => (answer === '−$5.31 million' ? 'contradicted' : 'supported')),
    { name: 'judge' },
  );
  const root = (call) => prose(`Acme had a margin of {${idOf(call, 'Acme', 'margin')}}.`);
  const { job, model, runJob } = await start({ root }, { reviewer: { model: judge } });
  const result = await runJob();
  expect(describeCells(result)).toEqual([
    '$412.5 million, found, reviewed',
    '$41.25 million, found, reviewed',
    '10%, calculated, reviewed',
    '$98.2 million, found, reviewed',
    '−$5.31 million, review, reviewed',
    'missing',
  ]);
  expect(result.output.paragraphs[0][0].text).toBe('Acme had a margin of 10%.');
  expect(idsOf(model.calls)).toEqual(['root', 'root>acme', 'root>brix', 'root>brix']);
  expect(idsOf(judge.calls)).toEqual(['root:review', 'root>acme:review', 'root>brix:review']);
  expect(result.usageByModel).toMatchObject({ 'scripted/model': { calls: 4 }, 'scripted/judge': { calls: 3 } });

  const { cells, claims, output, unresolved } = await run(job, isolated());
  expect(result).toMatchObject({ cells, claims, output, unresolved });
});

it('counts the reviewer against the limits, and leaves the cells as code left them if it fails', async () => {
  const { model, runJob } = await start({ reviewer: () => 'Looks fine to me.' }, { reviewer: true, scope: ['Acme'] });
  const warnings = [];
  const onEvent = ({ type, message }) => type === 'warning' && warnings.push(message);
  const result = await runJob({}, { onEvent });
  expect([result.status, result.usage.calls]).toEqual(['complete', 4]);
  expect(describeCells(result)).toEqual(['$412.5 million, found', '$41.25 million, found', '10%, calculated']);
  expect(warnings).toContainEqual(expect.stringContaining('The reviewer failed for root>acme'));

  const limited = await runJob({ limits: { calls: 2 } });
  expect([limited.usage.calls, model.calls.length]).toEqual([2, 4 + 2]);
});

it('keeps a decision through a prune of every run, until its source changes', async () => {
  const { env, edit, runJob, prune } = await start();
  const first = await runJob();
  await correct('Acme', 'revenue', '825 million', { env, note: 'Restated.' });
  await confirm('Brix', 'income', { env });
  expect(await exportRun(first.runId, { env })).toContain('corrected from $412.5 million: Restated.');

  expect(await prune(0)).toMatch(/Deleted 1 run/);
  expect(describeCells(await runJob())).toEqual([
    '$825 million, corrected',
    '$41.25 million, found',
    '5%, calculated',
    '$98.2 million, found',
    '−$5.31 million, confirmed',
    '−5.41%, calculated',
  ]);

  edit('Acme.md', '412,500', '415,000');
  expect((await runJob()).cells[0]).toMatchObject({
    status: 'review',
    value: 415e6,
    reason: expect.stringContaining('corrected to $825 million'),
  });
});

it('asks only a new question under `reuse`, also once the run that answered the others is pruned', async () => {
  const claims = [...RIGHT, pointing('cloud', 'Cloud'), pointing('devices', 'Devices')];
  const listAsked = (call) => call.schema.properties.claims.items.properties.question.enum;
  const worker = (call) => findings(claims.filter(({ question }) => listAsked(call).includes(question)));
  const { model, runJob, prune } = await start({ worker }, { scope: ['Acme'] });
  const first = await runJob();

  const questions = { ...QUESTIONS, cloud: { ask: 'What did Cloud bring in?', type: 'money' } };
  const second = await runJob({ questions }, { reuse: true });
  expect(second.boundaries[0].reusedAnswers).toEqual([{ runId: first.runId, questions: ['revenue', 'income'] }]);

  expect(await prune(1)).toMatch(/Deleted 1 run/);
  const devices = { ask: 'What did Devices bring in?', type: 'money' };
  const third = await runJob({ questions: { ...questions, devices } }, { reuse: true });
  expect(third.cells.map(({ value }) => value)).toEqual([412.5e6, 41.25e6, 10, 30.1e6, 12.7e6]);
  expect(callsOf(model, 'root>acme').map(listAsked)).toEqual([['revenue', 'income'], ['cloud'], ['devices']]);
});

it('parses a long file once, keeps its original, and forgets both with the last run that read it', async () => {
  const { env, job, read, edit, runJob, prune } = await start();
  const filler = Array.from({ length: 1500 }, (_, i) => `\nParagraph ${i} says nothing that anyone would ask about.\n`);
  for (const name of ['Acme.md', 'Brix.md']) write(job.baseDir, { [name]: read(name) + filler.join('') });
  const parse = vi.spyOn(parserPool, 'parse');
  onTestFinished(() => parse.mockRestore());
  const takeParsed = () => parse.mock.calls.splice(0).map(([{ fileName }]) => fileName);

  const first = await runJob();
  expect([first.status, takeParsed().sort()]).toEqual(['complete', ['Acme.md', 'Brix.md']]);
  edit('Brix.md', '98,200', '99,000');
  const second = await runJob();
  expect([second.cells[0], second.cells[3].value, takeParsed()]).toEqual([first.cells[0], 99e6, ['Brix.md']]);

  const findOriginal = ({ claims }, item) =>
    withStore({ env }, (store) => loadOriginal(store, claims.find((claim) => claim.item === item).source));
  await prune(1);
  expect(String(await findOriginal(first, 'Acme'))).toBe(read('Acme.md'));
  expect(await findOriginal(first, 'Brix')).toBeUndefined();
  await prune(0);
  await runJob();
  expect(takeParsed().sort()).toEqual(['Acme.md', 'Brix.md']);
});
