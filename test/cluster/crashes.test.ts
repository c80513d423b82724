import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { startPostgres, startTemporal } from '../../scripts/cluster.js';
import { HEARTBEAT_TIMEOUT_MS } from '../../src/engines/temporal/protocol.ts';
import { following } from '../runtime/agents.ts';
import { command as delegating, inBackground, listRepeatedResults } from '../support/background.ts';
import { cli } from '../support/cli.ts';
import { diligent, seenBy } from '../support/diligent.ts';
import { folder } from '../support/folder.ts';
import { gate } from '../support/gate.ts';
import { customJob, findingsJob } from '../support/jobs.ts';
import { modelServer } from '../support/server.ts';
import { findings, opinions, prose, RIGHT, typedJob } from '../support/typed.ts';
import {
  hanging,
  idsOf,
  items,
  launch,
  newCluster,
  ownServer,
  sql,
  stampModule,
  temporalClient,
  workerProcess,
} from './cluster.ts';

// Real processes, really killed. Only workers know where the model is.

async function scene({ job, respond, servers, files }) {
  const cluster = await newCluster(servers);
  const { calls, env: modelEnv } = await modelServer(respond);
  const cwd = folder({ 'job.json': JSON.stringify({ ...job, model: modelEnv.LLM_MODEL }), ...files });
  const here = { cwd, env: cluster };
  return {
    calls,
    cwd,
    database: cluster.BRIEFTREE_DATABASE_URL,
    worker: (...args) => workerProcess({ ...cluster, ...modelEnv }, { args }),
    start: () => launch(['run', 'job.json', '--engine', 'temporal', '--json'], here),
    resume: () => launch(['resume', '--json'], here),
    command: (...args) => cli(args, here),
    status: async () => (await cli(['runs', '--json'], here)).json()[0].status,
  };
}

/** A scene whose model answers nothing until `release` is called. */
async function heldScene(size, servers) {
  const { open, opened } = gate();
  const respond = (call) => opened.then(() => diligent(call));
  return { ...(await scene({ job: customJob({ scope: items(size) }), respond, servers })), release: open };
}

const repeatsIn = (calls) => idsOf(calls).filter((id, i, ids) => id === ids[i - 1]);

it('finishes when one of two workers is killed, frees its places, and repeats only its calls in flight', async () => {
  const cut = [];
  let answered = 0;
  const respond = (call) => (++answered > 4 && cut.length < 3 ? cut.push(call) && hanging() : diligent(call));
  const { calls, worker, start } = await scene({
    job: customJob({ scope: items(10), limits: { concurrency: 3 } }),
    respond,
  });
  const doomed = await worker();
  const client = start();
  await expect.poll(() => cut.length).toBe(3);
  await worker();
  expect(calls).toHaveLength(7); // the first worker holds every place

  doomed.child.kill('SIGKILL');
  const result = (await client.ended).json();
  expect(result).toMatchObject({ status: 'complete', usage: { calls: 11, estimated: true } });
  expect(repeatsIn(calls)).toEqual(idsOf(cut));
});

it('repeats a review that was cut off with its worker, and neither the return nor a review that had ended', async () => {
  const cut = [];
  const respond = (call) => {
    const { boundaryId } = call.brief;
    if (boundaryId === 'root:review' && cut.length === 0) return cut.push(call) && hanging();
    if (boundaryId.endsWith(':review')) return opinions(() => 'supported')(call);
    return boundaryId === 'root' ? prose('Done.') : findings(RIGHT);
  };
  const { calls, worker, start } = await scene({ job: typedJob({ reviewer: true }), respond });
  const doomed = await worker();
  const client = start();
  await expect.poll(() => cut.length).toBe(1);
  doomed.child.kill('SIGKILL');
  await worker();

  const { status, cells, usage } = (await client.ended).json();
  expect([status, usage.calls, repeatsIn(calls)]).toEqual(['complete', 6, ['root:review']]);
  expect(cells.filter(({ reviewed }) => reviewed)).toHaveLength(6);
});

it('tells an agent that its tool call was cut off with its worker, and does not run it again', async () => {
  const job = customJob({ scope: items(1), modules: ['tools.mjs'] });
  const respond = (call) =>
    call.tools.includes('stamp') && call.turn === 1 ? { calls: [{ tool: 'stamp', input: {} }] } : diligent(call);
  const { calls, cwd, worker, start } = await scene({
    job: { ...job, worker: { ...job.worker, tools: ['stamp'] } },
    files: { 'tools.mjs': stampModule('new Promise(() => {})') },
    respond,
  });
  const stamps = () => (existsSync(join(cwd, 'stamps.txt')) ? readFileSync(join(cwd, 'stamps.txt'), 'utf8') : '');
  const doomed = await worker('--module', join(cwd, 'tools.mjs'));
  const client = start();
  await expect.poll(stamps).toBe('stamp\n');
  doomed.child.kill('SIGKILL');

  // A worker that lacks the tool leaves the run to one that has it.
  await worker();
  await client.said(/cannot run this job. It has no tool stamp/);
  await worker('--module', join(cwd, 'tools.mjs'));
  expect((await client.ended).status).toBe(0);
  expect(stamps()).toBe('stamp\n');
  expect(seenBy(calls[1])).toMatch(/interrupted/i);
});

it('keeps its background tasks, a message and a cancellation when their worker is killed', async () => {
  const [started, killed] = [gate(), gate()];
  const respond = following({
    root: [
      inBackground(['a', 'b', 'c']),
      delegating('wait', { ids: ['a'] }),
      () => started.opened.then(() => delegating('cancel', { ids: ['c'] })),
      delegating('send', { ids: ['b'], message: 'Note 1.' }),
      delegating('wait'),
    ],
    'root>b': [() => killed.opened.then(() => delegating('status'))],
    'root>c': [() => started.open() ?? hanging()],
  });
  const { calls, worker, start } = await scene({
    job: { name: 'mixed', task: 'Go.', root: { tools: ['delegate'] } },
    respond,
  });
  const callsAt = (id) => calls.filter(({ brief }) => brief.boundaryId === id);
  const doomed = await worker();
  const client = start();
  await expect.poll(() => callsAt('root').length).toBe(5);
  doomed.child.kill('SIGKILL');
  await doomed.ended;
  killed.open();
  await worker();

  const { status, boundaries } = (await client.ended).json();
  expect([status, ...boundaries.map((one) => one.status)]).toEqual(['complete', 'accepted', 'accepted', 'cancelled']);
  expect([callsAt('root>a').length, callsAt('root>c').length]).toEqual([1, 1]);
  expect(seenBy(callsAt('root>b').at(-1))).toContain('Note 1.');
  expect(calls.flatMap(listRepeatedResults)).toEqual([]);
});

it('waits for a worker, goes on when its client is killed, and can be followed again', async () => {
  const { calls, worker, start, resume, command, status, release } = await heldScene(3);
  const client = start();
  await client.said(/Waiting for a worker/);
  await worker();
  await expect.poll(() => calls.length).toBe(3);
  client.child.kill('SIGKILL');
  await client.ended;
  expect(await status()).toBe('running');
  expect((await command('resume', '--engine', 'embedded')).stderr).toMatch(/under way on its cluster/);
  expect((await command('prune', '--keep', '0')).stderr).toMatch(/under way/);

  const follower = resume();
  await follower.said(/Reusing/);
  release();
  expect((await follower.ended).json()).toMatchObject({ status: 'complete', usage: { calls: 4 } });
  expect(calls).toHaveLength(4);
});

it('ends unattended, and loses no call to a worker that is asked to stop', async () => {
  const { calls, worker, start, command, status, release } = await heldScene(3);
  const leaving = await worker();
  const client = start();
  await expect.poll(() => calls.length).toBe(3);
  client.child.kill('SIGKILL');
  leaving.child.kill('SIGTERM');
  await leaving.said(/Stopping/);
  release();
  expect((await leaving.ended).status).toBe(0);

  await worker();
  await expect.poll(status, { interval: 1000 }).toBe('complete');
  expect(calls).toHaveLength(4);
  expect((await command('prune', '--keep', '0')).stdout).toMatch(/Deleted 1 run/);
});

it('repeats no call when the Temporal server is killed and stays down for longer than a heartbeat may', async () => {
  const temporal = await ownServer(startTemporal);
  const { calls, worker, start, release } = await heldScene(6, { temporal: temporal.address });
  await Promise.all([worker(), worker()]);
  const client = start();
  await expect.poll(() => calls.length).toBe(6);
  await temporal.stop('SIGKILL');
  await sleep(HEARTBEAT_TIMEOUT_MS + 1000);
  await temporal.start();

  // The calls are still in flight when the server hands their steps out again.
  const { workflow } = await temporalClient(temporal.address);
  const isTriedAgain = async () => {
    for await (const { workflowId } of workflow.list()) {
      const { pendingActivities } = (await workflow.getHandle(workflowId).describe()).raw;
      if (pendingActivities.some(({ attempt, lastHeartbeatTime }) => attempt > 1 && lastHeartbeatTime)) return true;
    }
    return false;
  };
  await expect.poll(isTriedAgain, { interval: 500 }).toBe(true);
  await sleep(3000);
  release();
  expect((await client.ended).json()).toMatchObject({ status: 'complete', usage: { calls: 7 } });
  expect(calls).toHaveLength(7);
});

it('finishes when PostgreSQL crashes, and repeats only the calls that could not be recorded', async () => {
  const postgres = await ownServer(startPostgres);
  const { calls, worker, start, release } = await heldScene(3, { postgres: postgres.url });
  const working = await worker();
  const client = start();
  await expect.poll(() => calls.length).toBe(3);
  const inFlight = idsOf(calls);
  await postgres.stop('SIGQUIT');
  release();
  await client.said(/Cannot use the database.*Trying again/);
  await working.said(/Cannot use the database/);
  await postgres.start();
  expect((await client.ended).json()).toMatchObject({ status: 'complete', usage: { calls: 4 } });
  expect(inFlight).toEqual(expect.arrayContaining(repeatsIn(calls)));
});

it("can be cancelled or terminated with Temporal's own tools, or cancelled with no worker left, and resumed", async () => {
  const { calls, worker, start, resume, release } = await heldScene(1);
  const doomed = await worker();
  const { workflow } = await temporalClient();
  const handle = () => workflow.getHandle(calls[0].brief.runId);
  const killAndCancel = ({ child }) => doomed.child.kill('SIGKILL') && child.kill('SIGINT');

  for (const [i, stop] of [() => handle().cancel(), () => handle().terminate(), killAndCancel].entries()) {
    const client = i === 0 ? start() : resume();
    await expect.poll(() => calls.length).toBe(i + 1);
    await stop(client);
    const { status, json } = await client.ended;
    expect([status, json().status]).toEqual([130, 'cancelled']);
    await expect.poll(() => calls[i].signal.aborted).toBe(true);
  }
  release();
  await worker();
  expect((await resume().ended).json().status).toBe('complete');
});

it('fails with the reason, and does not try for ever, when a step meets a damaged store', async () => {
  const { database, worker, start } = await scene({ job: findingsJob({ scope: ['Corveil', 'Tessera'] }) });
  await worker();
  expect((await start().ended).status).toBe(0);
  await sql(database, "UPDATE brieftree.blobs SET body = replace(body, '$101.5', '$999.5')");
  const { status, json } = await start().ended;
  expect([status, json().cause.message]).toEqual([1, expect.stringContaining('The store is damaged')]);
});
