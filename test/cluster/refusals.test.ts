import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { join, resolve } from 'node:path';
import { expect, inject, it } from 'vitest';
import { z } from 'zod';
import { assertWorkerCanRun } from '../../src/engines/temporal/worker-requirements.ts';
import { defineTool, run } from '../../src/index.ts';
import { prepareJob } from '../../src/job/prepare.ts';
import { scriptedModel } from '../../src/testing.ts';
import { cli, startNode } from '../support/cli.ts';
import { diligent } from '../support/diligent.ts';
import { folder } from '../support/folder.ts';
import { customJob, findingsJob } from '../support/jobs.ts';
import { modelServer } from '../support/server.ts';
import { newCluster, stampModule, workerProcess } from './cluster.ts';

const MODEL = 'openai-compatible/scripted';
const RUN = ['run', 'job.json', '--engine', 'temporal'];
const jobFolder = (more = {}) => folder({ 'job.json': JSON.stringify(customJob({ model: MODEL, ...more })) });

it('refuses a job that its worker cannot run, with the reason, and records no run', async () => {
  const env = await newCluster();
  const server = await modelServer();
  const shared = folder();
  await workerProcess({ ...env, ...server.env }, { args: ['--workspace', shared] });
  const refusalOf = (job, more) =>
    run({ model: MODEL, ...job }, { env: { ...env, ...more }, engine: 'temporal' }).catch(
      (error) => `${error.code}: ${error.message}`,
    );
  const withTools = (tools, more) => customJob({ ...more, worker: { ...customJob().worker, tools } });
  const tool = defineTool({ name: 'ring', description: 'Rings.', input: z.object({}), run() {} });

  expect(await refusalOf(withTools([tool]))).toMatch(/^cluster: The worker on .* the tool ring.*startWorker/);
  expect(await refusalOf(customJob({ model: scriptedModel(diligent) }))).toMatch(/the model object scripted\/model/);
  expect(await refusalOf(customJob({ root: { returns: z.object({ a: z.string() }) } }))).toMatch(/the schema of root/);
  expect(await refusalOf(findingsJob({ constraints: [{ text: 'Be sure.', check: () => true }] }))).toMatch(
    /the check of "Be sure."/,
  );
  expect(
    await refusalOf(customJob({ model: 'anthropic/claude-opus-5' }), { ANTHROPIC_API_KEY: 'only-the-clients-1' }),
  ).toMatch(/needs a key/);
  expect(await refusalOf(customJob({ limits: { usd: 1 } }))).toMatch(/limits.usd cannot be kept/);

  const unshared = folder();
  expect(await refusalOf(withTools(['terminal'], { workspace: unshared }))).toMatch(
    /not in a workspace that it shares.*--workspace/,
  );
  expect(readdirSync(unshared)).toEqual([]);

  const mcpServers = { crm: { command: 'crm-server', env: { API_KEY: 'written-in-the-job-1' } } };
  expect(await refusalOf(withTools(['crm'], { mcpServers }))).toMatch(/`mcpServers` holds a secret/);

  const cwd = folder({
    'job.json': JSON.stringify(withTools(['stamp'], { model: MODEL, modules: ['tools.mjs'] })),
    'tools.mjs': stampModule(),
  });
  expect(await cli(RUN, { cwd, env })).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/no tool stamp.*worker --module tools.mjs/),
  });
  expect([server.calls, (await cli(['runs', '--json'], { cwd, env })).json()]).toEqual([[], []]);
});

it('refuses a workspace that has the same path on the worker, but other files', async () => {
  const workspace = folder();
  const { setup, bindings } = await prepareJob(
    customJob({ model: MODEL, workspace, root: { tools: ['file_editor'] } }),
    { env: {} },
  );
  expect(() => assertWorkerCanRun(setup, { bindings, workspace, probe: join(workspace, 'made-elsewhere') })).toThrow(
    /does not see the same files/,
  );
});

it('says which setting is missing or wrong, for a run and for a worker', async () => {
  const env = await newCluster();
  // It takes connections and drops them, as a port that is no Temporal server does.
  const other = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  await once(other, 'listening');
  const cwd = jobFolder();
  try {
    for (const [wrong, expected] of [
      [{ TEMPORAL_ADDRESS: '', BRIEFTREE_DATABASE_URL: '' }, /Set TEMPORAL_ADDRESS .* and BRIEFTREE_DATABASE_URL/],
      [{ TEMPORAL_ADDRESS: `http://${env.TEMPORAL_ADDRESS}` }, /must be HOST:PORT/],
      [
        { TEMPORAL_ADDRESS: `127.0.0.1:${other.address().port}` },
        /Temporal server at 127.0.0.1.*Check that it is running/s,
      ],
      [{ TEMPORAL_NAMESPACE: 'nowhere' }, /namespace "nowhere".*not found/s],
      [{ TEMPORAL_TLS_CLIENT_CERT_PATH: 'job.json' }, /go together/],
      [
        { TEMPORAL_TLS_SERVER_CA_CERT_PATH: 'gone.pem' },
        /Cannot read the file that TEMPORAL_TLS_SERVER_CA_CERT_PATH names/,
      ],
    ]) {
      const ended = await Promise.all([RUN, ['worker']].map((args) => cli(args, { cwd, env: { ...env, ...wrong } })));
      for (const one of ended) expect(one).toMatchObject({ status: 2, stderr: expect.stringMatching(expected) });
    }
  } finally {
    other.close();
  }
});

it('needs none of its packages for the embedded engine or for its types, and names them when they are wanted', async () => {
  const installed = folder();
  for (const name of ['dist', 'package.json'])
    cpSync(join(inject('built'), name), join(installed, name), { recursive: true });
  mkdirSync(join(installed, 'node_modules'));
  for (const name of readdirSync('node_modules').filter((one) => one !== '@temporalio' && one !== 'pg')) {
    symlinkSync(resolve('node_modules', name), join(installed, 'node_modules', name));
  }
  const [cwd, server] = [jobFolder(), await modelServer()];
  const command = (args, env) => startNode([join(installed, 'dist/cli/bin.js'), ...args], { cwd, env }).ended;
  const refusal = (pattern) => ({ status: 2, stderr: expect.stringMatching(pattern) });

  expect((await command(['run', 'job.json'], server.env)).status).toBe(0);
  expect(await command(RUN)).toMatchObject(refusal(/npm install pg @temporalio\/client@[\d.]+$/m));
  expect(await command(['worker'])).toMatchObject(refusal(/npm install pg .*@temporalio\/worker@/));
  expect(await command(['runs'], await newCluster())).toMatchObject(refusal(/npm install pg/));

  const declarations = new Set(['index', 'temporal', 'testing'].map((name) => join(installed, 'dist', `${name}.d.ts`)));
  for (const file of declarations) {
    for (const [, name] of readFileSync(file, 'utf8').matchAll(/(?:from |import\()['"]([^'"]+)/g)) {
      expect(name, file).not.toMatch(/^(pg$|@temporalio)/);
      if (name.startsWith('.')) declarations.add(join(file, '..', name.replace(/\.[jt]s$/, '.d.ts')));
    }
  }
  expect([...declarations].filter(existsSync).length).toBeGreaterThan(10);
});
