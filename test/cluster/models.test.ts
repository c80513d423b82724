import { expect, it, onTestFinished } from 'vitest';
import { run } from '../../src/index.ts';
import { startWorker } from '../../src/temporal.ts';
import { scriptedModel } from '../../src/testing.ts';
import { diligent } from '../support/diligent.ts';
import { customJob } from '../support/jobs.ts';
import { modelServer } from '../support/server.ts';
import { idsOf, items, newCluster } from './cluster.ts';

it("a worker takes a job's own provider, and its fallback model as an object", async () => {
  const down = await modelServer(() => ({ status: 503, message: 'Out of order' }));
  const fallback = scriptedModel(diligent, { name: 'spare' });
  const providers = { mine: { baseUrl: down.url } };
  const job = customJob({ scope: items(1), providers, model: 'mine/large', fallback });
  const env = await newCluster();
  const worker = await startWorker({ env, jobs: [job] });
  onTestFinished(() => worker.stop());

  expect((await run(job, { env, engine: 'temporal' })).status).toBe('complete');
  expect(down.calls).not.toEqual([]);
  expect(idsOf(fallback.calls)).toEqual(['root', 'root>item-0']);
});
