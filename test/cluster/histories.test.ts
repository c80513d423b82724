import { expect, it } from 'vitest';
import { run } from '../../src/index.ts';
import { command, inBackground } from '../support/background.ts';
import { delegate, diligent, seenBy, spawn, together } from '../support/diligent.ts';
import { customJob, findingsJob } from '../support/jobs.ts';
import { modelServer } from '../support/server.ts';
import { hanging, historiesOf, items, newCluster, sql, textIn, workerProcess } from './cluster.ts';

async function runWithWorker(job, respond, more = {}) {
  const env = await newCluster();
  const server = await modelServer(respond);
  await workerProcess({ ...env, ...server.env, ...more });
  const result = await run({ ...job, model: server.env.LLM_MODEL }, { env, engine: 'temporal' });
  return { env, result, calls: server.calls, histories: await historiesOf(result.runId) };
}

const count = ({ events }, attributes) => events.filter((event) => event[attributes]).length;

it("keeps the job's words out of Temporal's history, and a worker's key out of the database too", async () => {
  const key = 'sk-test-7f3a9c2e41d8';
  const respond = (call) =>
    call.brief.boundaryId === 'root>tessera' ? { status: 400, message: `Bad request with ${key}` } : diligent(call);
  const job = findingsJob({
    scope: ['Corveil', 'Tessera'],
    task: 'Prepare the takeover.',
    constraints: ['Tell nobody.'],
  });
  const { env, result, histories } = await runWithWorker(job, respond, { LLM_API_KEY: key });
  expect(result.unresolved).toEqual([expect.stringContaining('Bad request with [secret]')]);

  expect(histories.map(({ type }) => type)).toEqual(['run', 'boundary', 'boundary', 'boundary']);
  expect(textIn(histories)).toContain('brieftree/ref');
  expect(textIn(histories)).not.toMatch(/takeover|Tell nobody|million|Bad request|sk-test/);
  const stored = textIn(
    await sql(env.BRIEFTREE_DATABASE_URL, 'SELECT body FROM brieftree.rows UNION SELECT body FROM brieftree.blobs'),
  );
  expect([stored.includes('$101.5 million'), stored.includes(key)]).toEqual([true, false]);
});

it('spreads the children of a wide parent, whose briefs are too large for one payload', async () => {
  const roomy = (role) => ({ ...role, contextTokens: 200_000 });
  const { worker, root } = customJob();
  const constraints = ['Be exact. '.repeat(2500)];
  const job = customJob({ scope: items(105), constraints, worker: roomy(worker), root: roomy(root) });
  const { result, calls, histories } = await runWithWorker(job);
  expect([result.status, calls.length]).toEqual(['complete', 106]);
  expect(result.items.map(({ name }) => name)).toEqual(items(105));

  const widths = histories.map((history) => count(history, 'childWorkflowExecutionStartedEventAttributes'));
  expect(widths.filter(Boolean).sort((a, b) => a - b)).toEqual([1, 2, 5, 100]);
});

it('goes on in a new history when an agent works for long, with its sub-agent, and takes no step twice', async () => {
  const searches = (turn) => ({
    calls: items(30).map((item) => ({ tool: 'search', input: { query: `${item} ${turn}` } })),
  });
  const turns = [
    together(spawn(['helper']), delegate({ helper: 'Look.' })),
    ...Array.from({ length: 12 }, (_, turn) => searches(turn)),
    delegate({ helper: 'Look again.' }),
  ];
  const respond = ({ brief, turn }) =>
    brief.boundaryId === 'root' ? (turns[turn - 1] ?? 'Done.') : `Saw ${brief.boundaryId}.`;
  const job = { name: 'long', task: 'Search.', root: { tools: ['search', 'delegate'], contextTokens: 200_000 } };
  const { result, calls, histories } = await runWithWorker(job, respond);
  expect([result.status, calls.length]).toEqual(['complete', 17]);
  expect(seenBy(calls.at(-1))).toContain('Saw root>helper#2.');

  const ofRoot = histories.filter(({ workflowId }) => workflowId.split(' ')[1] === 'root');
  const steps = ofRoot.flatMap(({ events }) =>
    events.map((event) => event.activityTaskScheduledEventAttributes?.activityType.name),
  );
  expect(ofRoot.length).toBeGreaterThan(1);
  expect(Math.max(...ofRoot.map(({ events }) => events.length))).toBeLessThan(2000);
  expect(['enter', 'model', 'tool'].map((name) => steps.filter((step) => step === name).length)).toEqual([2, 15, 360]);
});

it('lets an agent work on past the usual length of a history while it has a task in the background', async () => {
  const searches = (turn) => ({
    calls: items(30).map((item) => ({ tool: 'search', input: { query: `${item} ${turn}` } })),
  });
  const work = Array.from({ length: 9 }, (_, turn) => searches(turn));
  const turns = [inBackground(['helper']), ...work, command('cancel', { ids: ['helper'] })];
  const respond = ({ brief, turn }) => (brief.boundaryId === 'root' ? (turns[turn - 1] ?? 'Done.') : hanging());
  const job = { name: 'long', task: 'Search.', root: { tools: ['search', 'delegate'], contextTokens: 200_000 } };
  const { result, calls, histories } = await runWithWorker(job, respond);
  expect([result.status, result.boundaries[0].status, calls.length]).toEqual(['complete', 'cancelled', 13]);
  const lengths = histories.flatMap(({ workflowId, events }) =>
    workflowId.split(' ')[1] === 'root' ? events.length : [],
  );
  expect(lengths).toHaveLength(2);
  expect(lengths[0]).toBeGreaterThan(1000);
});
