import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { describe, expect, inject, it, vi } from 'vitest';
import { command as delegating, inBackground } from '../support/background.ts';
import { cli, startCli } from '../support/cli.ts';
import { diligent } from '../support/diligent.ts';
import { folder, write } from '../support/folder.ts';
import { gate } from '../support/gate.ts';
import { customJob } from '../support/jobs.ts';
import { commitAll } from '../support/repository.ts';
import { modelServer } from '../support/server.ts';
import { calling, following, handingOut, hanging, idsOf, statusesOf } from './agents.ts';

vi.setConfig({ testTimeout: 240_000 });

const DEEP = { a: { b: ['X', 'Y'] }, c: { d: ['Z'] } };
const PATIENTLY = { timeout: 120_000 };

/** A folder with a job, and a model server for it. Without a sandbox, each shell command needs approval. */
async function project(respond, more = {}) {
  const server = await modelServer(respond);
  const cwd = folder({ 'job.json': JSON.stringify(customJob(more)) });
  return { calls: server.calls, cwd, env: { ...server.env, BRIEFTREE_SANDBOX: 'off' } };
}

/** Answers diligently, but hangs on the first call of this boundary, which opens `reached`. */
function hangingAt(boundaryId) {
  const { open, opened } = gate();
  const respond = (call) =>
    call.brief.boundaryId === boundaryId && call.turn === 1 ? (open() ?? hanging()) : diligent(call);
  return { respond, reached: opened };
}

const shell = (command) => calling('terminal', { command });
const GRANDCHILD = { root: [handingOut(['a'])], 'root>a': [handingOut(['b'])] };

/** Starts a grandchild's command that writes to a file for as long as it lives. */
async function startBeating() {
  const command = 'echo started >> log; (while :; do echo >> beats; sleep 0.05; done) & wait';
  const here = await project(following({ ...GRANDCHILD, 'a>b': [shell(command), shell('true')] }));
  const started = startCli(['ask', 'Go.', '--yes', '--json'], here);
  await expect.poll(() => existsSync(join(here.cwd, 'beats')), PATIENTLY).toBe(true);
  const isStill = async () => {
    const { size } = statSync(join(here.cwd, 'beats'));
    await sleep(1000);
    return statSync(join(here.cwd, 'beats')).size === size;
  };
  return { here, isStill, ...started };
}

describe('after kill -9', () => {
  it('a run of depth 3 is resumed at once, however often, and no recorded call is made again (case 20)', async () => {
    const victims = ['a>b', 'root>a', 'root'].map(hangingAt);
    const here = await project(
      (call) => {
        const victim = victims[['a>b', 'root>a', 'root'].indexOf(call.brief.boundaryId)];
        return (victim?.respond ?? diligent)(call);
      },
      { scope: { a: { b: ['X', 'Y', 'Z'] } } },
    );
    for (const [i, { reached }] of victims.entries()) {
      const { child, ended } = startCli(i === 0 ? ['run', 'job.json'] : ['resume'], here);
      await reached;
      child.kill('SIGKILL');
      await ended;
    }
    expect((await cli(['runs', '--json'], here)).json()).toMatchObject([{ status: 'interrupted' }]);

    write(here.cwd, { 'job.json': 'The job file has changed.' });
    const resumed = await cli(['resume', '--json'], here);
    expect(resumed.stderr).toContain('Reusing 5 accepted boundaries and 5 recorded calls');
    expect(resumed.status).toBe(0);
    expect(resumed.json()).toMatchObject({
      status: 'complete',
      output: { brief: 'text' },
      usage: { calls: 6, estimated: true },
    });
    expect(resumed.json().items.map(({ name }) => name)).toEqual(['X', 'Y', 'Z']);
    expect(idsOf(here.calls).sort()).toEqual([
      'a>b',
      'a>b',
      'a>b>x',
      'a>b>y',
      'a>b>z',
      'root',
      'root',
      'root>a',
      'root>a',
    ]);
  });

  it('the call that was in flight still counts against the cap', async () => {
    const { respond, reached } = hangingAt('root');
    const prices = { 'openai-compatible/scripted': { input: 0, output: 1000 } };
    const root = { ...customJob().root, maxOutputTokens: 1000 };
    const here = await project(respond, { scope: undefined, worker: undefined, supervisor: undefined, root, prices });
    const { child, ended } = startCli(['run', 'job.json', '--max-usd', '1.5'], here);
    await reached;
    child.kill('SIGKILL');
    await ended;
    const refused = await cli(['resume', '--json'], here);
    expect(refused.json()).toMatchObject({ cause: { code: 'limit' }, usage: { usd: 1, estimated: true } });
    expect(here.calls).toHaveLength(1);
    expect((await cli(['resume', '--max-usd', '2'], here)).status).toBe(0);
  });

  it('a background task goes on in its worktree, and the command names the branch', async () => {
    const { open, opened } = gate();
    const here = await project(
      following({
        root: [inBackground(['a'], { agent_types: ['fixer'] }), delegating('wait')],
        'root>a': [
          shell('echo > one.txt'),
          ({ turn }) => (turn === 2 ? (open() ?? hanging()) : shell('mv one.txt two.txt')),
        ],
      }),
    );
    write(here.cwd, { '.claude/agents/fixer.md': '---\nisolation: worktree\n---\nMend.' });
    commitAll(here.cwd);
    const { child, ended } = startCli(['ask', 'Go.', '--yes'], here);
    await opened;
    child.kill('SIGKILL');
    await ended;
    const { status, stdout, stderr } = await cli(['resume', '--yes'], here);
    expect([status, stdout]).toEqual([0, expect.stringContaining('Changed files: two.txt\n')]);
    expect(stderr).toMatch(/root>a worked on the branch brieftree\/\S+-a, in \.agents\/worktrees/);
  });

  it("a grandchild's command ends too, is not run again, and its agent is told", async () => {
    const { here, child, ended, isStill } = await startBeating();
    child.kill('SIGKILL');
    await ended;
    await expect.poll(isStill, PATIENTLY).toBe(true);
    const resumed = await cli(['resume', '--yes'], here);
    expect(resumed.status).toBe(0);
    const { messages } = here.calls.findLast(({ brief }) => brief.boundaryId === 'a>b');
    expect(JSON.stringify(messages)).toMatch(/interrupted.*not run again.*earlier shell is gone/);
    expect(readFileSync(join(here.cwd, 'log'), 'utf8')).toBe('started\n');
  });
});

describe('exit 130', () => {
  it.each(['SIGINT', 'SIGTERM'])('follows %s, which ends the request; the run can be resumed', async (signal) => {
    const { respond, reached } = hangingAt('root');
    const here = await project(respond, { scope: DEEP });
    const { child, ended } = startCli(['run', 'job.json', '--json'], here);
    await reached;
    child.kill(signal);
    const cancelled = await ended;
    expect([cancelled.status, cancelled.json()]).toMatchObject([130, { status: 'cancelled', usage: { calls: 7 } }]);
    await expect.poll(() => here.calls.at(-1).signal.aborted, PATIENTLY).toBe(true);
    expect((await cli(['resume'], here)).status).toBe(0);
    expect(idsOf(here.calls.slice(8))).toEqual(['root']);
  });

  it("leaves nothing of a grandchild's shell command running (case 16)", async () => {
    const { here, child, ended, isStill } = await startBeating();
    child.kill('SIGINT');
    const cancelled = await ended;
    expect([cancelled.status, cancelled.json().usage.calls, here.calls.length]).toEqual([130, 3, 3]);
    expect(await isStill()).toBe(true);
  });

  it('does not wait for a tool that ignores the signal', async () => {
    const here = await project(() => calling('deaf'), {
      scope: ['X'],
      modules: ['./deaf.mjs'],
      worker: { tools: ['deaf'] },
    });
    write(here.cwd, {
      'deaf.mjs': `
        import { defineTool, registerTool } from ${JSON.stringify(pathToFileURL(`${inject('built')}/dist/index.js`))};
        const run = () => new Promise((resolve) => setTimeout(resolve, 3_600_000) && process.kill(process.pid, 'SIGINT'));
        registerTool('deaf', () => defineTool({ name: 'deaf', description: 'Waits.', input: { type: 'object' }, run }));`,
    });
    expect((await cli(['run', 'job.json'], here)).status).toBe(130);
  });
});

it('exits with 1 and the cause for a wrong key, and resumes once it is right', async () => {
  let wrong = true;
  const here = await project((call) => (wrong ? { status: 401, message: 'Incorrect API key' } : diligent(call)));
  const failed = await cli(['run', 'job.json', '--json'], here);
  expect([failed.status, failed.json().status]).toEqual([1, 'failed']);
  expect(failed.stderr).toMatch(/Cause: .*Incorrect API key.*\nContinue with: brieftree resume/);
  expect(here.calls.length).toBeLessThanOrEqual(6);
  wrong = false;
  expect((await cli(['resume', '--json'], here)).json()).toMatchObject({ status: 'complete', usage: { calls: 9 } });
});

it('exits with 3 at a limit, keeps to it on a resume, and goes on when it is raised', async () => {
  const here = await project(diligent, { scope: ['A', 'B', 'C', 'D'] });
  const partial = await cli(['run', 'job.json', '--max-calls', '3', '--json'], here);
  expect([partial.status, partial.stderr]).toEqual([3, expect.stringContaining('with a higher limit')]);
  const same = await cli(['resume', '--json'], here);
  expect([same.status, same.json().output, here.calls.length]).toEqual([3, partial.json().output, 3]);
  const unpriced = await cli(['resume', '--max-usd', '1'], here);
  expect([unpriced.status, unpriced.stderr]).toEqual([2, expect.stringContaining('is unknown')]);
  expect((await cli(['resume', '--max-calls', '6'], here)).status).toBe(0);
  expect(here.calls).toHaveLength(6);
});

it('does not advise a resume when an agent has already replied to the failures', async () => {
  const here = await project(following({ root: [handingOut(['a', 'b'])] }));
  const { status, stderr } = await cli(['ask', 'Go.', '--max-calls', '3'], here);
  expect([status, stderr]).toEqual([3, expect.stringContaining('a resume would change nothing')]);
});

it('exits with 4 with no one to ask, and takes --approve and --deny later (cases 18 and 19)', async () => {
  const here = await project(
    following({
      root: [handingOut(['a', 'b'])],
      'root>a': [handingOut(['same'])],
      'root>b': [handingOut(['same'])],
      'a>same': [shell('echo ran >> log')],
      'b>same': [shell('echo ran >> log')],
    }),
  );
  const waiting = await cli(['ask', 'Go.', '--json'], here);
  expect([waiting.status, waiting.stderr]).toEqual([
    4,
    expect.stringContaining('root → root>a → a>same asks to use terminal'),
  ]);
  const [a, b] = ['a>same', 'b>same'].map(
    (id) => waiting.json().approvals.find(({ boundaryId }) => boundaryId === id).id,
  );
  const unknown = await cli(['resume', '--approve', 'nothing'], here);
  expect([unknown.status, unknown.stderr]).toEqual([2, expect.stringContaining(a)]);
  expect(existsSync(join(here.cwd, 'log'))).toBe(false);

  const half = await cli(['resume', '--approve', a, '--json'], here);
  expect([half.status, statusesOf(half.json())]).toMatchObject([4, { 'a>same': 'accepted', 'b>same': 'waiting' }]);
  const done = await cli(['resume', '--deny', b], here);
  expect([done.status, done.stdout]).toEqual([0, expect.stringMatching(/exit code 0.*denied/s)]);
  expect(readFileSync(join(here.cwd, 'log'), 'utf8')).toBe('ran\n');
});

describe('two processes', () => {
  it('cannot drive one run, and the second can still read it', async () => {
    const { respond, reached } = hangingAt('root');
    const here = await project(respond);
    startCli(['run', 'job.json'], here);
    await reached;
    const [second, shown] = await Promise.all([cli(['resume'], here), cli(['show', '--json'], here)]);
    expect([second.status, second.stderr]).toEqual([1, expect.stringContaining('being driven by another process')]);
    expect([shown.json().status, here.calls.length]).toEqual(['running', 9]);
  });

  it('or more can start a store together, and each keeps its own run in it', async () => {
    const allStarted = gate();
    const runs = new Set();
    const here = await project(async (call) => {
      if (runs.add(call.brief.runId).size === 4) allStarted.open();
      await allStarted.opened;
      return diligent(call);
    });
    const ended = await Promise.all([1, 2, 3, 4].map(() => cli(['run', 'job.json'], here)));
    expect(ended.map(({ status }) => status)).toEqual([0, 0, 0, 0]);
    const listed = (await cli(['runs', '--json'], here)).json();
    expect(listed).toMatchObject(Array(4).fill({ status: 'complete', usage: { calls: 9 } }));
  });
});
