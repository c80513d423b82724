import { expect, it } from 'vitest';
import { resume, run } from '../../src/index.ts';
import { scriptedModel } from '../../src/testing.ts';
import { diligent } from '../support/diligent.ts';
import { customJob, isolated } from '../support/jobs.ts';
import { boundaryOf, hanging, httpError, idsOf, statusesOf } from './agents.ts';
import { inFakeTime, useFakeTime } from './fake-time.ts';

it('gives up visibly on a call that never answers and on one that always gets 429, and keeps the rest (case 7)', async () => {
  useFakeTime();
  let broken = true;
  const faults = { 'infra>corveil': hanging, 'apps>tessera': () => Promise.reject(httpError(429, 'Slow down')) };
  const model = scriptedModel((call) => ((broken && faults[call.brief.boundaryId]) || diligent)(call));
  const retried = new Set();
  const options = isolated({ onEvent: (event) => event.type === 'call.retrying' && retried.add(event.boundaryId) });
  const result = await inFakeTime(run(customJob({ model }), options));

  expect(result).toMatchObject({ status: 'partial', output: { brief: 'text' } });
  expect(result.items.map(({ name }) => name)).toEqual(['Northbeam', 'Palisade', 'Marlowe', 'Aventine']);
  expect(result.unresolved).toEqual([
    expect.stringMatching(/^Corveil: .*sent nothing for 300 s/),
    expect.stringMatching(/^Tessera: .*429.*still refused after/),
  ]);
  expect([...retried].sort()).toEqual(Object.keys(faults).sort());
  expect(
    model.calls.filter(({ brief }) => brief.boundaryId === 'infra>corveil').map(({ signal }) => signal.aborted),
  ).toEqual([true, true]);
  expect(boundaryOf(result, 'infra>corveil').usage.estimated).toBe(true);
  expect(boundaryOf(result, 'apps>tessera').usage.inputTokens).toBe(0);

  broken = false;
  expect(await inFakeTime(resume(result.runId, { ...options, model }))).toMatchObject({ status: 'complete' });
});

it("does not count waiting for capacity against an agent's turns, its repairs or the run's calls", async () => {
  useFakeTime();
  const model = scriptedModel((call) =>
    call.turn <= 6 ? Promise.reject(httpError(429, 'Slow down')) : diligent(call),
  );
  const job = customJob({ model, scope: ['A'], limits: { turns: 1, repairs: 0, calls: 2 } });
  expect(await inFakeTime(run(job, isolated()))).toMatchObject({ status: 'complete', usage: { calls: 2 } });
});

it.each([
  [401, 'Incorrect API key'],
  [404, 'No such model'],
  [429, 'insufficient_quota'],
])('stops the whole run at HTTP %i "%s", with its cause, and can resume it', async (status, message) => {
  let broken = true;
  const faults = { 'root>b': hanging, 'root>c': () => Promise.reject(httpError(status, message)) };
  const model = scriptedModel((call) => ((broken && faults[call.brief.boundaryId]) || diligent)(call));
  const options = isolated();
  const result = await run(customJob({ model, scope: ['A', 'B', 'C', 'D'], limits: { concurrency: 2 } }), options);

  expect(result).toMatchObject({
    status: 'failed',
    cause: { code: 'fatal', message: expect.stringContaining(message) },
  });
  expect(statusesOf(result)).toMatchObject({ 'root>a': 'accepted', 'root>b': 'cancelled', 'root>c': 'failed' });
  expect(idsOf(model.calls)).toEqual(['root>a', 'root>b', 'root>c']);
  broken = false;
  expect(await resume(result.runId, { ...options, model })).toMatchObject({ status: 'complete', usage: { calls: 5 } });
});

it.each([
  ['are refused a moment later cost nothing', 100, false],
  ['stay silent count at their worst case', 60_000, true],
])('after a wrong key, the calls in flight that %s', async (_, laterMs, isCounted) => {
  useFakeTime();
  const model = scriptedModel(async ({ brief }) => {
    await new Promise((resolve) => setTimeout(resolve, brief.boundaryId === 'root>a' ? 1000 : 1000 + laterMs));
    throw httpError(401, 'Incorrect API key');
  });
  const prices = { 'scripted/model': { input: 5, output: 25 } };
  const { status, usage } = await inFakeTime(run(customJob({ model, scope: ['A', 'B', 'C'], prices }), isolated()));
  expect([status, model.calls.length, usage.usd > 0]).toEqual(['failed', 3, isCounted]);
});
