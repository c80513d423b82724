import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, inject, it, onTestFinished, vi } from 'vitest';
import { cli } from '../support/cli.ts';
import { diligent, seenBy } from '../support/diligent.ts';
import { folder, write } from '../support/folder.ts';
import { findingsJob } from '../support/jobs.ts';
import { modelServer } from '../support/server.ts';

async function connect({ flags = [], respond = diligent, job: more, env, startIn } = {}) {
  const server = await modelServer(respond);
  const { baseDir: cwd, ...job } = findingsJob(more);
  write(cwd, { 'job.json': JSON.stringify(job) });
  const client = new Client({ name: 'test', version: '1.0.0' });
  const args = [`${inject('built')}/dist/cli/bin.js`, 'mcp', ...flags, ...(startIn ? ['--workspace', cwd] : [])];
  const settings = { command: process.execPath, args, cwd: startIn ?? cwd, env: { ...server.env, ...env } };
  await client.connect(new StdioClientTransport(settings));
  onTestFinished(() => client.close());
  const call = async (name, input, options) => {
    const result = await client.callTool({ name, arguments: input }, options);
    return { ...result, text: result.content[0].text };
  };
  return { client, call, server, cwd };
}

it('plans a job, runs it with progress, and says why a figure stands', async () => {
  const { call, server } = await connect();
  const planned = await call('plan', { job: 'job.json' });
  expect(planned.structuredContent.designs.map(({ modelCalls }) => modelCalls)).toEqual([7, 9]);
  expect(server.calls).toEqual([]);

  const progress = [];
  const ran = await call('run', { job: 'job.json' }, { onprogress: ({ message }) => progress.push(message) });
  expect(ran.structuredContent).toMatchObject({ status: 'complete', usage: { calls: 9 } });
  expect(progress).toContain('infra>corveil: accepted');
  const why = await call('why', { claim: /Claim `(\w+)`/.exec(ran.text)[1] });
  expect(why.structuredContent.boundaries.map(({ id }) => id)).toEqual(['infra>northbeam', 'root>infra', 'root']);
});

it('delegates for the client, keeps sub-agents between calls, and pays only for theirs', async () => {
  const respond = ({ brief }) => `Did: ${brief.task}`;
  const { call, server, cwd } = await connect({
    respond,
    flags: ['--max-children', '2', '--max-calls', '3', '--constraint', 'Be brief.'],
  });
  expect(await call('delegate', { command: 'spawn', ids: ['a', 'b', 'c'] })).toMatchObject({
    isError: true,
    text: expect.stringContaining('at most 2'),
  });
  await call('delegate', { command: 'spawn', ids: ['a', 'b'] });
  const inBackground = await call('delegate', { command: 'delegate', tasks: { a: 'One.' }, background: true });
  expect(inBackground).toMatchObject({ isError: true, text: expect.stringContaining('Invalid arguments') });
  expect((await call('delegate', { command: 'delegate', tasks: { a: 'One.', b: 'Two.' } })).text).toMatch(
    /^2 completed[\s\S]*Did: One[\s\S]*Did: Two/,
  );
  expect((await call('delegate', { command: 'delegate', tasks: { a: 'Three.' } })).text).toContain('Did: Three.');
  expect(seenBy(server.calls[2])).toContain('One.');
  expect(server.calls[0].system).toContain('- Be brief.');
  expect((await call('delegate', { command: 'delegate', tasks: { a: 'Four.' } })).text).toContain('limits.calls is 3');
  expect((await cli(['show', '--json'], { cwd })).json().usage.calls).toBe(3);
});

it("lets the client read the rest of a sub-agent's result that was cut", async () => {
  const reply = `${'word '.repeat(60_000)}The end.`;
  const { call, server } = await connect({ respond: () => reply });
  await call('delegate', { command: 'spawn', ids: ['a'] });
  const { text } = await call('delegate', { command: 'delegate', tasks: { a: 'Write.' } });
  expect(text).not.toContain('The end.');
  const { ref } = JSON.parse(/read_result (\{.*?\})/.exec(text)[1]);
  expect((await call('read_result', { ref, offset: reply.length - 100 })).text).toContain('The end.');
  expect(server.calls).toHaveLength(1);
});

it("tells the client how its user can approve a job's call", async () => {
  const respond = () => ({ calls: [{ tool: 'terminal', input: { command: 'echo hi' } }] });
  const job = { scope: ['A'], worker: { tools: ['terminal'] } };
  const { call, cwd } = await connect({ respond, job, env: { BRIEFTREE_SANDBOX: 'off' } });
  const { content, structuredContent: ran } = await call('run', { job: 'job.json' });
  expect(content[1].text).toContain(`brieftree resume ${ran.runId} --approve ${ran.approvals[0].id}`);
  expect(content[1].text).toContain(ran.approvals[0].command);
  expect(ran.approvals[0].command).toContain(`BRIEFTREE_HOME='${join(cwd, '.brieftree')}' brieftree resume`);
  expect((await call('resume', {})).structuredContent.status).toBe('waiting');
});

it("binds a job to the server's limits, over all its runs", async () => {
  const { call, server } = await connect({ flags: ['--max-calls', '12'], job: { limits: { calls: 1000 } } });
  const statuses = [];
  for (let i = 0; i < 4; i++)
    statuses.push((await call('run', { job: 'job.json' })).structuredContent?.status ?? 'refused');
  expect(statuses).toEqual(['complete', 'partial', 'refused', 'refused']);
  expect(server.calls).toHaveLength(12);
});

it('runs no command that needs approval, unless it was started with --yes', async () => {
  const respond = ({ turn }) =>
    turn === 1 ? { calls: [{ tool: 'terminal', input: { command: 'echo ran > mark' } }] } : 'Done.';
  for (const flags of [[], ['--yes']]) {
    const { call, cwd } = await connect({ respond, flags, env: { BRIEFTREE_SANDBOX: 'off' } });
    write(cwd, { mark: 'not run\n' });
    await call('delegate', { command: 'spawn', ids: ['a'] });
    await call('delegate', { command: 'delegate', tasks: { a: 'Go.' } });
    expect(readFileSync(join(cwd, 'mark'), 'utf8')).toBe(flags.length > 0 ? 'ran\n' : 'not run\n');
  }
});

it('refuses a job outside its workspace, and names the fault of a bad one', async () => {
  const { call, cwd } = await connect();
  write(cwd, { 'bad.yaml': 'name: n\ntask: t\nscoep: [a]\n' });
  const outside = join(folder({ 'job.yaml': 'name: n\ntask: t\n' }), 'job.yaml');
  expect(await call('run', { job: outside })).toMatchObject({
    isError: true,
    text: expect.stringContaining('inside this server'),
  });
  expect(await call('run', { job: 'bad.yaml' })).toMatchObject({
    isError: true,
    text: expect.stringContaining('bad.yaml:3'),
  });
});

it('cancels the run when its request is cancelled', async () => {
  const cancelling = new AbortController();
  const { call, cwd } = await connect({ respond: () => new Promise(() => cancelling.abort()) });
  await expect(call('run', { job: 'job.json' }, { signal: cancelling.signal })).rejects.toThrow();
  await vi.waitFor(
    async () => expect((await cli(['runs', '--json'], { cwd })).json()).toMatchObject([{ status: 'cancelled' }]),
    { timeout: 30_000 },
  );
});

it('gives the whole result of a run both as text and as data', async () => {
  const { call } = await connect();
  const { content, structuredContent } = await call('run', { job: 'job.json' });
  expect(structuredContent.report).toContain('$101.5 million');
  expect({ report: content[0].text, ...JSON.parse(content.at(-1).text) }).toEqual(structuredContent);
});

it('keeps the store in the workspace, wherever the client starts it', async () => {
  const startIn = folder();
  const { call, cwd } = await connect({ startIn });
  const ran = await call('run', { job: 'job.json' });
  expect((await call('why', { claim: /Claim `(\w+)`/.exec(ran.text)[1] })).isError).toBeUndefined();
  await call('delegate', { command: 'spawn', ids: ['a'] });
  expect((await cli(['runs', '--json'], { cwd })).json()).toHaveLength(2);
  expect(readdirSync(startIn)).toEqual([]);
});

it('refuses the root folder as its default workspace', () => {
  const args = [`${inject('built')}/dist/cli/bin.js`, 'mcp'];
  const { status, stderr } = spawnSync(process.execPath, args, { cwd: '/', env: {}, encoding: 'utf8' });
  expect(stderr).toContain('Add --workspace');
  expect(status).toBe(2);
});

it('sends progress during a model call, and to a request that waits for its turn', async () => {
  const heard = { run: [], delegate: [] };
  const respond = async (call) => {
    await vi.waitUntil(() => heard.run.length > 1 && heard.delegate.length > 0, { timeout: 30_000 });
    return diligent(call);
  };
  const { call } = await connect({ respond });
  const listen = (name) => ({ onprogress: ({ progress }) => heard[name].push(progress) });
  const [ran] = await Promise.all([
    call('run', { job: 'job.json' }, listen('run')),
    call('delegate', { command: 'spawn', ids: ['a'] }, listen('delegate')),
  ]);
  expect(ran.structuredContent.status).toBe('complete');
  expect(heard.run).toEqual(heard.run.map((_, index) => index + 1));
});

it('resumes a run that the client gave up on, and pays only for the call that was cut off', async () => {
  const givingUp = new AbortController();
  const respond = (call) =>
    call.brief.boundaryId === 'root' && !givingUp.signal.aborted ? new Promise(() => givingUp.abort()) : diligent(call);
  const { call, server } = await connect({ respond });
  await expect(call('run', { job: 'job.json' }, { signal: givingUp.signal })).rejects.toThrow();
  await call('delegate', { command: 'spawn', ids: ['a'] });
  const { structuredContent } = await call('resume', {});
  expect(structuredContent).toMatchObject({ status: 'complete', report: expect.stringContaining('$101.5 million') });
  expect(server.calls).toHaveLength(10);
});

it("binds a resumed run to the server's limits, workspace and constraints", async () => {
  const env = { BRIEFTREE_HOME: folder() };
  const first = await connect({ env, flags: ['--max-calls', '5'] });
  const { runId } = (await first.call('run', { job: 'job.json' })).structuredContent;
  await first.call('resume', { run: runId });
  expect(first.server.calls.length).toBeLessThanOrEqual(5);

  const elsewhere = await connect({ env });
  expect((await elsewhere.call('resume', { run: runId })).text).toContain("outside this server's workspace");
  const stricter = await connect({ env, flags: ['--workspace', first.cwd, '--constraint', 'Be brief.'] });
  expect((await stricter.call('resume', { run: runId })).text).toContain('lacks the constraint "Be brief."');
});
