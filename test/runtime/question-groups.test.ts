import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { exportRun, plan, resume, run } from '../../src/index.ts';
import { withStore } from '../../src/journal/open-store.ts';
import { scriptedModel } from '../../src/testing.ts';
import { diligent, passagesOf } from '../support/diligent.ts';
import { folder, write } from '../support/folder.ts';
import { isolated } from '../support/jobs.ts';

const WORKER = 'root>acme';
const range = (count) => Array.from({ length: count }, (_, i) => i + 1);
const sentence = (id) => `The fee for service ${id} is $${1000 + Number(id.slice(1))}.`;
const ask = (id, more) => ({ ask: `What is the fee for service ${id}?`, ...more });
const askAll = (count, more) => Object.fromEntries(range(count).map((n) => [`s${n}`, ask(`s${n}`, more)]));
const listAsked = (call) => call.schema.properties.claims.items.properties.question.enum;
const listValues = ({ cells }) => cells.map(({ value }) => value);
const FEES = range(150).map((n) => 1000 + n);

function createJob(questions, more = {}) {
  const baseDir = folder({
    'Acme.txt': range(150)
      .map((n) => sentence(`s${n}`))
      .join('\n\n'),
  });
  return {
    name: 'fees',
    task: 'List the fees.',
    scope: ['Acme'],
    questions,
    sources: ['{item}.txt'],
    worker: { maxOutputTokens: 8192 },
    baseDir,
    ...more,
  };
}

/** Answers each question that it is asked and finds. Like a real model, it is cut if that takes over `most` claims. */
function answer(call, most = 148) {
  const [claims, unresolved] = [[], []];
  for (const question of listAsked(call)) {
    const statement = sentence(question);
    const passage = passagesOf(call).find(({ text }) => text.includes(statement))?.id;
    if (passage) claims.push({ question, passage, quote: statement, statement, value: /\$\d+/.exec(statement)[0] });
    else unresolved.push(`${question}: not listed`);
  }
  return claims.length > most
    ? { text: '{"claims": [', cut: true }
    : { returns: { claims, unresolved, summary: 'Read.' } };
}

function support(call) {
  const numbers = [...call.messages[0].text.matchAll(/^\{"claim":(\d+)/gm)].map(([, number]) => Number(number));
  return { returns: { reviews: numbers.map((claim) => ({ claim, reason: 'Stated.', judgement: 'supported' })) } };
}

function createModel(respond = answer) {
  const model = scriptedModel((call) => {
    if (call.schema?.properties.reviews) return support(call);
    return call.brief.boundaryId === WORKER ? respond(call) : diligent(call);
  });
  return { model, listGroups: () => model.calls.filter(({ brief }) => brief.boundaryId === WORKER).map(listAsked) };
}

async function runJob(job, { respond, ...options } = {}) {
  const { model, listGroups } = createModel(respond);
  const result = await run({ ...job, model }, isolated(options));
  return { ...result, groups: listGroups(), sizes: listGroups().map(({ length }) => length), calls: model.calls };
}

async function replayRun({ runId }, job, home) {
  const replay = join(folder({ 'r.json': await exportRun(runId, { home, format: 'json' }) }), 'r.json');
  return run(job, isolated({ replay }));
}

describe('many questions', () => {
  it('are asked in groups after a reply is cut, within one boundary, and the run replays', async () => {
    const [job, home] = [createJob(askAll(150)), folder()];
    const result = await runJob(job, { home });
    expect(result).toMatchObject({ status: 'complete', sizes: [150, 50, 50, 50], boundaries: [{ id: WORKER }] });
    expect([listValues(result), result.items[0].value.claims.length]).toEqual([FEES, 150]);
    expect(result.calls[1].messages[0].text).not.toContain('- s51:');
    expect(await replayRun(result, job, home)).toMatchObject({ status: 'complete', cells: result.cells });
  });

  it.each([
    [100, undefined, [100]],
    [100, 'money', [100]],
    [150, 'money', [50, 50, 50]],
  ])('%i of the type %s take the calls %j, which plan foresees', async (count, type, sizes) => {
    const job = createJob(askAll(count, { type }));
    const result = await runJob(job);
    expect([result.sizes, listValues(result)]).toEqual([sizes, FEES.slice(0, count)]);
    const { assumptions } = await plan({ ...job, model: 'anthropic/claude-opus-5' }, isolated());
    expect(assumptions[0].calls.value).toBe(sizes.length);
  });

  it('are priced with the reply that will be cut, if they have no type', async () => {
    const { assumptions } = await plan(createJob(askAll(150), { model: 'anthropic/claude-opus-5' }), isolated());
    expect(assumptions[0].calls.value).toBe(4);
  });

  it('are reviewed group by group, in a replay too', async () => {
    const [job, home] = [createJob(askAll(150, { type: 'money' }), { reviewer: true }), folder()];
    const result = await runJob(job, { home });
    expect(result.calls.filter(({ brief }) => brief.boundaryId === `${WORKER}:review`)).toHaveLength(3);
    expect(result.cells.filter(({ reviewed }) => reviewed)).toHaveLength(150);
    expect((await replayRun(result, job, home)).cells).toEqual(result.cells);
  });

  it('are split again when the reply to a group is cut', async () => {
    const result = await runJob(createJob(askAll(8, { type: 'money' })), { respond: (call) => answer(call, 3) });
    expect([result.sizes, listValues(result)]).toEqual([[8, 4, 2, 2, 4, 2, 2], FEES.slice(0, 8)]);
  });

  it('leave a few untyped questions to be answered more briefly, as a released script expects', async () => {
    const result = await runJob(createJob(askAll(3)), { respond: (call) => answer(call, call.turn === 1 ? 0 : 3) });
    expect(result.sizes).toEqual([3, 3]);
    expect(result.calls[1].messages.at(-1).text).toContain('Be briefer');
  });

  it('are given up after two groups, if every reply is cut', async () => {
    const result = await runJob(createJob(askAll(150, { type: 'money' })), { respond: (call) => answer(call, 0) });
    expect([result.status, result.sizes]).toEqual(['failed', [50, 25, 13, 7, 4, 2, 1, 1, 1, 1, 1, 1]]);
  });

  it('keep the other groups when one fails, and resume asks only that one', async () => {
    const home = folder();
    const respond = (call) => (listAsked(call).includes('s52') ? 'No.' : answer(call));
    const failed = await runJob(createJob(askAll(151, { type: 'money' })), { home, respond });
    const statuses = failed.cells.map(({ status }) => status);
    expect(statuses).toEqual([
      ...Array(51).fill('found'),
      ...Array(50).fill('failed'),
      ...Array(49).fill('found'),
      'missing',
    ]);

    const { model, listGroups } = createModel();
    const resumed = await resume(failed.runId, { home, env: {}, model });
    expect([resumed.status, listValues(resumed)]).toEqual(['complete', [...FEES, null]]);
    expect(listGroups()).toEqual([
      range(101)
        .slice(51)
        .map((n) => `s${n}`),
    ]);
  });

  it('pay for no group twice when a limit stops the run', async () => {
    const home = folder();
    const stopped = await runJob(createJob(askAll(150, { type: 'money' }), { limits: { calls: 3 } }), { home });
    expect(stopped.cause.code).toBe('limit');
    expect(stopped.cells.filter(({ status }) => status === 'found')).toHaveLength(50 * stopped.sizes.length);

    const { model, listGroups } = createModel();
    const resumed = await resume(stopped.runId, { home, env: {}, model, limits: { calls: 10 } });
    expect([listValues(resumed), stopped.sizes.length + listGroups().length]).toEqual([FEES, 3]);
  });
});

describe('reuse by cell', () => {
  const TWO = { s1: ask('s1', { type: 'money' }), s2: ask('s2', { type: 'money' }) };

  /** Runs the job, and returns a function that runs it again with changes and `reuse`. */
  async function start(questions = TWO, more = {}) {
    const [job, home] = [createJob(questions, more), folder()];
    const first = await runJob(job, { home });
    return {
      job,
      home,
      first,
      again: (changes, options) => runJob({ ...job, ...changes }, { home, reuse: true, ...options }),
    };
  }

  it('asks only a new question, gives the cells of a fresh run, and says what it reused', async () => {
    const { job, home, first, again } = await start();
    const questions = { s3: ask('s3'), ...TWO };
    const second = await again({ questions });
    expect(second.groups).toEqual([['s3']]);
    expect(second.cells).toEqual((await runJob({ ...job, questions })).cells);
    expect(second.boundaries[0].reusedAnswers).toEqual([{ runId: first.runId, questions: ['s1', 's2'] }]);
    expect(await exportRun(second.runId, { home })).toMatch(
      new RegExp(`Answers to s1.* s2 reused from run ${first.runId}`),
    );
  });

  it.each([
    ['wording', { ask: 'How much does service s2 cost?', type: 'money' }],
    ['type', ask('s2', { type: 'number' })],
    ['terms', ask('s2', { type: 'money', terms: ['charge'] })],
  ])('asks only a question whose %s changed, and drops its old answer', async (_name, s2) => {
    const { again } = await start();
    const respond = () => ({ returns: { claims: [], unresolved: ['s2: unclear'], summary: 'Looked.' } });
    const second = await again({ questions: { ...TWO, s2 } }, { respond });
    expect([second.groups, listValues(second), second.claims.length]).toEqual([[['s2']], [1001, null], 1]);
    expect(second.items[0].value.summary).toBe('Looked.');
  });

  it.each([
    ['a new formula', { ...TWO, total: { formula: 's1 + s2', type: 'money' } }, [1001, 1002, 2003]],
    ['a new label', { ...TWO, s1: { ...TWO.s1, label: 'First' } }, [1001, 1002]],
    ['a new order', { s2: TWO.s2, s1: TWO.s1 }, [1002, 1001]],
    ['a removed question', { s2: TWO.s2 }, [1002]],
  ])('asks no worker for %s', async (_name, questions, values) => {
    const { first, again } = await start();
    const second = await again({ questions });
    expect([second.groups, listValues(second), second.boundaries[0].reusedFrom]).toEqual([[], values, first.runId]);
  });

  it('keeps a missing answer with its reason, and drops that of a removed question', async () => {
    const { first, again } = await start({ ...TWO, s998: ask('s998'), s999: ask('s999') });
    const second = await again({ questions: { s999: ask('s999'), s3: ask('s3') } });
    expect([second.groups, second.cells[0], second.unresolved]).toEqual([
      [['s3']],
      first.cells[3],
      ['Acme: s999: not listed'],
    ]);
  });

  it.each([
    ['the notes', { notes: { Acme: 'Fees are yearly.' } }],
    ['the constraints', { constraints: ['Be exact.'] }],
    ['the instructions', { worker: { maxOutputTokens: 8192, instructions: 'Be exact.' } }],
    ['the reviewer', { reviewer: true }],
    ['the task', { task: 'List all the fees.' }],
  ])('asks everything again when %s changed too', async (_name, changes) => {
    const { again } = await start();
    expect((await again({ questions: askAll(3, { type: 'money' }), ...changes })).sizes).toEqual([3]);
  });

  it('asks everything again when a source changed too, or without `reuse`', async () => {
    const { job, again } = await start();
    expect((await again({ questions: askAll(3, { type: 'money' }) }, { reuse: false })).sizes).toEqual([3]);
    write(job.baseDir, { 'Acme.txt': sentence('s1') });
    expect((await again({ questions: askAll(4, { type: 'money' }) })).sizes).toEqual([4]);
  });

  it('carries answers from run to run, also once the first is pruned, and such a run replays', async () => {
    const { job, home, first, again } = await start();
    const second = await again({ questions: { s1: TWO.s1, s3: ask('s3') } });
    await withStore({ home, create: true }, (store) => store.remove([first.runId]));
    const questions = { s1: TWO.s1, s3: ask('s3'), s4: ask('s4') };
    const third = await again({ questions });
    expect([third.groups, listValues(third)]).toEqual([[['s4']], [1001, 1003, 1004]]);
    expect(third.boundaries[0].reusedAnswers.map(({ runId }) => runId)).toEqual([first.runId, second.runId]);
    const fourth = await again({ questions });
    expect(fourth.usage.calls).toBe(0);
    for (const result of [third, fourth]) {
      expect(await replayRun(result, { ...job, questions }, home)).toMatchObject({
        status: 'complete',
        cells: third.cells,
      });
    }
  });
});
