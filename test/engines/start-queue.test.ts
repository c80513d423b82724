import { describe, expect, it } from 'vitest';
import { StartQueue } from '../../src/engines/embedded/start-queue.ts';
import { resume, run } from '../../src/index.ts';
import { scriptedModel } from '../../src/testing.ts';
import { gate } from '../support/gate.ts';
import { isolated } from '../support/jobs.ts';

const worker = { agent: {} };
const parent = { agent: {}, hasDeclaredChildren: true };
const upTo = (length) => Array.from({ length }, (_, i) => i);

it('starts parents and workers in the order asked', async () => {
  const line = new StartQueue();
  const started = [];
  await Promise.all(upTo(200).map((i) => line.run(i % 3 ? worker : parent, async () => started.push(i))));
  expect(started).toEqual(upTo(200));
});

it('starts the children of more parents than there are places', async () => {
  const line = new StartQueue();
  const delegating = { agent: { delegation: {} } };
  const parents = upTo(2200).map((i) => line.run(i % 2 ? parent : delegating, () => line.run(worker, async () => i)));
  expect(await Promise.all(parents)).toEqual(upTo(2200));
});

describe('a job of 1,200 workers', { timeout: 60_000 }, () => {
  const scope = upTo(1200).map((i) => `item-${i}`);
  const returns = { type: 'object' };
  const job = (model) => ({ name: 'wide', task: 'Look.', scope, model, worker: { returns }, root: { returns } });

  it('has at most 1,024 under way, and makes its first call before they have all started', async () => {
    const types = [];
    let underWay = 0;
    let most = 0;
    const full = gate();
    const onEvent = ({ type, boundaryId }) => {
      types.push(type);
      if (boundaryId === 'root') return;
      if (type === 'boundary.started') most = Math.max(most, ++underWay);
      if (type === 'boundary.ended') underWay--;
      if (most === 1024) full.open();
    };
    const model = scriptedModel(() => full.opened.then(() => ({ returns: {} })));
    const result = await run(job(model), { ...isolated(), onEvent });
    expect([result.status, result.items.length, most]).toEqual(['complete', 1200, 1024]);
    const early = types.slice(0, types.indexOf('call.started')).filter((type) => type === 'boundary.started');
    expect(early.length).toBeLessThan(200);
  });

  it('names those that had not started when it was cancelled, and resumes them', async () => {
    const cancel = new AbortController();
    const model = scriptedModel(() => {
      cancel.abort();
      return { returns: {} };
    });
    const options = isolated();
    const stopped = await run(job(model), { ...options, signal: cancel.signal });
    expect(stopped.status).toBe('cancelled');
    expect(stopped.boundaries).toHaveLength(1200);
    const resumed = await resume(stopped.runId, { ...options, job: job(model) });
    expect([resumed.status, resumed.items.length]).toEqual(['complete', 1200]);
  });
});
