import { join } from 'node:path';
import { expect, test } from 'vitest';
import { exportRun, loadJob, plan, resume, run } from '../../src/index.ts';
import { scriptedModel } from '../../src/testing.ts';
import { diligent } from '../support/diligent.ts';
import { folder } from '../support/folder.ts';
import { findingsJob, isolated } from '../support/jobs.ts';

const failingFor = (isDown) =>
  scriptedModel((call) => {
    if (isDown(call.brief.scope[0])) return 'No.';
    return diligent(call);
  });

test('`root: false` gives every cell for one call an item, which is what `plan` says and all that a cap must allow', async () => {
  const [model, options] = [scriptedModel(diligent), isolated()];
  const job = findingsJob({ root: false, model, limits: { calls: 6 } });
  const [design, ...others] = (await plan(job, options)).designs;
  expect([design.modelCalls, others]).toEqual([6, []]);

  const result = await run(job, options);
  expect(result).toMatchObject({ status: 'complete', output: null, unresolved: [], usage: { calls: 6 } });
  expect(result.cells.map(({ status }) => status)).toEqual(Array(12).fill('found'));
  for (const format of ['md', 'html', 'csv'] as const) {
    expect(await exportRun(result.runId, { ...options, format })).toContain('101.5');
  }
  expect(await run(job, { ...options, reuse: true })).toMatchObject({ cells: result.cells, usage: { calls: 0 } });
});

test("a failed worker makes the run partial, and `resume` fills in that worker's cells", async () => {
  let down = 'Corveil';
  const [model, options] = [failingFor((item) => item === down), isolated()];
  const job = findingsJob({ root: false, model });
  const result = await run(job, options);
  expect(result.status).toBe('partial');
  expect(result.cells.flatMap(({ status, item }) => (status === 'failed' ? item : []))).toEqual(['Corveil', 'Corveil']);

  down = '';
  const resumed = await resume(result.runId, { ...options, job });
  expect(resumed).toMatchObject({ status: 'complete', usage: { calls: result.usage.calls + 1 } });
});

test('the run fails if every worker does', async () => {
  const result = await run(findingsJob({ root: false, model: failingFor(() => true) }), isolated());
  expect(result).toMatchObject({ status: 'failed', cause: { code: 'contract' } });
});

test("only the workers' model is opened", async () => {
  const job = findingsJob({
    root: false,
    model: 'anthropic/claude-opus-5',
    worker: { model: scriptedModel(diligent) },
  });
  expect((await run(job, isolated())).status).toBe('complete');
});

test.for([
  [{ scope: undefined }, 'Give the job a `scope`'],
  [{ supervisor: { instructions: 'Choose.' } }, 'would never run'],
  [{ shape: 'tree' }, 'leaves out the supervisors'],
] as const)('%j is refused', async ([more, message]) => {
  await expect(run({ ...findingsJob({ root: false }), ...more }, isolated())).rejects.toThrow(message);
});

test('a job file gives a flag or a number wherever the job takes one', async () => {
  const text = `name: 007
task: Go.
scope: [NO, "true", false]
root: false
projectInstructions: True
readingTokens: 4000
sandbox: { network: true, env: { CI: true, N: 1.10 } }
questions: { segments: { ask: Which?, type: money, many: true } }
agentTypes: { helper: { maxTurns: 3 } }
mcpServers: { wiki: { command: wiki, citable: true } }`;
  expect(await loadJob(join(folder({ 'job.yaml': text }), 'job.yaml'))).toMatchObject({
    name: '007',
    scope: ['NO', 'true', 'false'],
    root: false,
    projectInstructions: true,
    readingTokens: 4000,
    sandbox: { network: true, env: { CI: 'true', N: '1.10' } },
    questions: { segments: { many: true } },
    agentTypes: { helper: { maxTurns: 3 } },
    mcpServers: { wiki: { citable: true } },
  });
});
