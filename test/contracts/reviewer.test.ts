import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { plan, resume, run } from '../../src/index.ts';
import { prepareJob } from '../../src/job/prepare.ts';
import { scriptedModel } from '../../src/testing.ts';
import { seenBy } from '../support/diligent.ts';
import { isolated } from '../support/jobs.ts';
import {
  casesOf,
  createTypedModel,
  findings,
  idOf,
  opinions,
  pointing,
  prose,
  RIGHT,
  runTyped,
  typedJob,
} from '../support/typed.ts';

const reviewed = (more = {}) => typedJob({ scope: ['Acme'], reviewer: true, ...more });
const agrees = opinions(() => 'supported');
const statuses = ({ cells }) => cells.map(({ status, reviewed }) => `${status}${reviewed ? ', reviewed' : ''}`);
const ALL_REVIEWED = ['found, reviewed', 'found, reviewed', 'calculated, reviewed'];

it("reads each return once, with its passages and nothing of the author's transcript", async () => {
  const worker = () => findings(RIGHT, [], 'A private thought.');
  const { result, model, callsOf } = await runTyped(reviewed({ reviewer: { instructions: 'Mind the years.' } }), {
    worker,
    reviewer: agrees,
  });
  expect(model.calls.map(({ brief }) => brief.boundaryId)).toEqual([
    'root>acme',
    'root>acme:review',
    'root',
    'root:review',
  ]);
  const [review] = callsOf('root>acme:review');
  expect(casesOf(review)[0]).toMatchObject({
    question: 'What was revenue in the latest year?',
    answer: '$412.5 million',
  });
  expect(seenBy(review)).toContain('Cost of revenue | 61,020');
  expect(seenBy(review)).not.toContain('A private thought');
  expect(review.system).toContain('Mind the years.');
  expect(statuses(result)).toEqual(ALL_REVIEWED);
  expect(result.usage.calls).toBe(4);
  expect(result.boundaries).toMatchObject([{ id: 'root>acme', usage: { calls: 2 } }]);
});

it('lifts a doubt with no repair, and never a refusal', async () => {
  const claims = [pointing('revenue', 'Cost of revenue'), { ...RIGHT[1], value: 7 }];
  const { result, callsOf } = await runTyped(reviewed({ limits: { repairs: 0 } }), {
    worker: () => findings(claims),
    reviewer: agrees,
  });
  expect(casesOf(callsOf('root>acme:review')[0])).toMatchObject([{ doubts: [expect.stringContaining('wrong row')] }]);
  expect(statuses(result)).toEqual(['found, reviewed', 'missing', 'missing']);
});

it('sends what it faults back once, and it is then held', async () => {
  const reviewer = opinions(({ question }) => (question?.includes('net income') ? 'beside the question' : 'supported'));
  const { result, callsOf, cell } = await runTyped(reviewed(), { reviewer });
  expect([callsOf('root>acme').length, callsOf('root>acme:review').length]).toEqual([2, 1]);
  expect(statuses(result)).toEqual(['found, reviewed', 'review, reviewed', 'missing']);
  expect(cell('Acme', 'income').reason).toBe('The reviewer finds it beside the question. It reads so.');
});

it("drops a root's sentence that it faults twice", async () => {
  const root = (call) => prose(`Revenue was {${idOf(call, 'Acme', 'revenue')}}.`, 'Acme is doomed.');
  const reviewer = opinions(({ statement }) => (statement.includes('doomed') ? 'not stated' : 'supported'));
  const { result, callsOf } = await runTyped(reviewed(), { root, reviewer });
  expect(callsOf('root')).toHaveLength(2);
  expect(result.output.paragraphs[0].map(({ text }) => text)).toEqual([
    'Revenue was $412.5 million.',
    expect.stringContaining('dropped'),
  ]);
});

it.each([
  ['throws', () => Promise.reject(new Error('Down.'))],
  ['replies with something else', () => 'Looks fine to me.'],
])('leaves the claims as code left them if it %s', async (_, reviewer) => {
  const { result } = await runTyped(reviewed(), { reviewer });
  expect(result.status).toBe('complete');
  expect(statuses(result)).toEqual(['found', 'found', 'calculated']);
});

it('may have its own model, which the usage shows', async () => {
  const judge = scriptedModel(agrees, { name: 'judge' });
  const { result } = await runTyped(reviewed({ reviewer: { model: judge } }));
  expect(result.usageByModel).toMatchObject({ 'scripted/model': { calls: 2 }, 'scripted/judge': { calls: 2 } });
  expect(result.boundaries[0].answeredBy).toBeUndefined();
});

it('is not paid for again by a resumed run', async () => {
  const stop = new AbortController();
  const root = ({ turn }) => (turn === 1 ? (stop.abort() ?? 'Cut.') : prose('Done.'));
  const { result, model, options, callsOf } = await runTyped(
    reviewed(),
    { root, reviewer: agrees },
    { signal: stop.signal },
  );
  const resumed = await resume(result.runId, { ...options, signal: undefined, model });
  expect([resumed.status, statuses(resumed)]).toEqual(['complete', ALL_REVIEWED]);
  expect(callsOf('root>acme:review')).toHaveLength(1);
});

it('is recorded apart from the turns, and replays', async () => {
  const job = reviewed();
  const reviewer = opinions(({ question }) => (question?.includes('net income') ? 'contradicted' : 'supported'));
  const { result, exported } = await runTyped(job, { reviewer });
  const recording = await exported('json');
  expect(JSON.parse(recording).replies['root>acme']).toHaveLength(2);
  writeFileSync(join(job.baseDir, 'recording.json'), recording);
  const replayed = await run(job, isolated({ replay: join(job.baseDir, 'recording.json') }));
  expect(replayed.cells).toEqual(result.cells);
});

it('is counted by plan', async () => {
  const countCalls = async (reviewer) =>
    (await plan({ ...typedJob({ reviewer }), model: createTypedModel() }, isolated())).designs[0].modelCalls;
  expect([await countCalls(false), await countCalls(true)]).toEqual([3, 6]);
});

it('skips the embedded model, with a note', async () => {
  const { setup, warnings } = await prepareJob(reviewed(), { env: {} });
  expect(setup.reviewer).toBeUndefined();
  expect(warnings).toEqual([expect.stringContaining('too small to judge')]);
});
