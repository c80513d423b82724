import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { z } from 'zod';
import {
  Agent,
  Conversation,
  defaultTools,
  defineTool,
  delegateTool,
  exportRun,
  resume,
  run,
  taskTool,
} from '../../src/index.ts';
import { startWorker } from '../../src/temporal.ts';
import { scriptedModel } from '../../src/testing.ts';
import { command, inBackground } from '../support/background.ts';
import { callsOf, delegate, diligent, except, seenBy, spawn, together } from '../support/diligent.ts';
import { folder, write } from '../support/folder.ts';
import { gate } from '../support/gate.ts';
import { customJob, findingsJob, RULES } from '../support/jobs.ts';
import { commitAll, git } from '../support/repository.ts';
import { hanging, idsOf, items, newCluster } from './cluster.ts';

// One suite for both engines. On Temporal, two workers share the steps.

let scripted = scriptedModel({});
const model = { ...scriptedModel({}), doGenerate: (options) => scripted.doGenerate(options) };
function script(turns = diligent) {
  scripted = scriptedModel(turns);
  return scripted;
}

const sent = [];
const send = defineTool({
  name: 'send',
  description: 'Sends a letter.',
  input: z.object({ to: z.string() }),
  approval: true,
  run: ({ to }) => `Letter ${sent.push(to)} is sent.`,
});
/** The hooks of the test that is running. */
let decide = {};
const hooks = Object.fromEntries(
  ['beforeTool', 'afterTool', 'beforeDelegate', 'afterReturn'].map((name) => [name, (at) => decide[name]?.(at)]),
);
const agentTypes = { fixer: { isolation: 'worktree' } };
const agent = new Agent({ model, hooks, agentTypes, tools: [...defaultTools(), send, delegateTool(), taskTool()] });
const typed = {
  name: 'typed',
  task: 'Count.',
  scope: ['a', 'b'],
  model,
  worker: { returns: z.object({ n: z.number().refine((n) => n > 1, 'must be over 1') }) },
};

const workspace = realpathSync(mkdtempSync(join(tmpdir(), 'brieftree-')));
afterAll(() => rmSync(workspace, { recursive: true, force: true }));

const ENGINES = {
  embedded: async () => ({ options: { home: join(workspace, '.brieftree'), env: {} }, workers: [] }),
  async temporal() {
    const env = await newCluster();
    const jobs = [typed, { name: 'weekly', model }, { name: 'sectors', model }];
    const start = () => startWorker({ env, jobs, agent, workspace });
    return { options: { env }, workers: [await start(), await start()] };
  },
};

const call = (tool, input) => ({ calls: [{ tool, input }] });
const statusesOf = ({ boundaries }) => Object.fromEntries(boundaries.map(({ id, status }) => [id, status]));
const httpError = (statusCode, message) => Object.assign(new Error(message), { statusCode });

describe.each(Object.keys(ENGINES))('the %s engine', (engine) => {
  /** Where runs are stored. It names no engine, so a resumed run must find its own. */
  const stored = {};
  const options = { engine };
  beforeAll(async () => {
    const opened = await ENGINES[engine]();
    for (const settings of [stored, options]) Object.assign(settings, opened.options);
    return () => Promise.all(opened.workers.map((worker) => worker.stop()));
  });

  function converse(more = {}) {
    const conversation = new Conversation({ agent, workspace, ...options, ...more });
    return async (message) => {
      conversation.send(message);
      return conversation.run().finally(() => conversation.close());
    };
  }

  it('carries constraints down and checked claims up, and tells each event in order', async () => {
    const { calls } = script();
    const events = [];
    const result = await run(findingsJob({ model, constraints: RULES }), {
      ...options,
      onEvent: (event) => events.push(event),
    });
    expect(result).toMatchObject({ status: 'complete', unresolved: [], usage: { calls: 9 } });
    expect(result.claims).toHaveLength(12);
    expect(calls.filter(({ system }) => RULES.every((rule) => system.includes(rule)))).toHaveLength(9);
    expect(await exportRun(result.runId, stored)).toContain('$102.5 million');

    const types = events.flatMap(({ type, boundaryId }) =>
      boundaryId === 'infra>corveil' && type !== 'text.delta' ? type : [],
    );
    expect(types).toEqual([
      'boundary.started',
      'boundary.opened',
      'call.started',
      'call.ended',
      'return.checked',
      'boundary.ended',
    ]);
    expect([events[0].type, events.at(-1).type]).toEqual(['run.started', 'run.ended']);
  });

  it('keeps the siblings of a failed worker, and on resume repeats only what rests on it', async () => {
    const job = findingsJob({ model });
    script(except({ 'infra>corveil': () => 'Not JSON.' }));
    const first = await run(job, options);
    expect(first).toMatchObject({ status: 'partial', unresolved: [expect.stringMatching(/^Corveil: /)] });
    expect(first.items).toHaveLength(5);

    rmSync(join(job.baseDir, 'Corveil.txt'));
    const { calls } = script();
    expect(await resume(first.runId, { ...stored, model })).toMatchObject({ status: 'complete', unresolved: [] });
    expect(idsOf(calls)).toEqual(['infra>corveil', 'root', 'root>infra']);
  });

  it('says why a source cannot be read, and reads it on resume once it is mended', async () => {
    const job = findingsJob({ model, scope: ['Corveil', 'Tessera'] });
    write(job.baseDir, { 'Corveil.txt': '' });
    script();
    const first = await run(job, options);
    expect(first).toMatchObject({
      status: 'partial',
      unresolved: [expect.stringMatching(/Corveil\.txt.*it is empty/)],
    });
    write(job.baseDir, { 'Corveil.txt': 'Corveil had revenue of $7 million. Its price is $3 a month.' });
    expect(await resume(first.runId, { ...stored, model })).toMatchObject({ status: 'complete', unresolved: [] });
  });

  it('reuses what has not changed since an earlier run', async () => {
    const job = findingsJob({ model, task: 'Write it again.', scope: ['Corveil', 'Tessera'] });
    script();
    await run(job, options);
    write(job.baseDir, { 'Tessera.txt': 'Tessera had revenue of $9 million. Its price is $4 a month.' });
    const { calls } = script();
    expect((await run(job, { ...options, reuse: true })).status).toBe('complete');
    expect(idsOf(calls)).toEqual(['root', 'root>tessera']);
  });

  it('runs a validator that is code, and sends its fault back', async () => {
    const counting = ({ turn }) => ({ returns: { n: turn } });
    const asked = script(except({ 'root>a': counting, 'root>b': counting }));
    const { items: found } = await run(typed, options);
    expect(found.map(({ value }) => value.n)).toEqual([2, 2]);
    expect(seenBy(callsOf(asked, 'root>a')[1])).toContain('must be over 1');
  });

  it('makes no more calls than its limit, keeps one for the write-up, and goes on under a higher limit', async () => {
    const { calls } = script();
    const first = await run(customJob({ model, scope: items(8), limits: { calls: 5 } }), options);
    expect(first.boundaries.flatMap(({ scope }) => scope)).toEqual(items(8));
    expect(first).toMatchObject({ status: 'partial', cause: { code: 'limit' }, output: { brief: 'text' } });
    expect([calls.length, first.items.length]).toEqual([5, 4]);
    const second = await resume(first.runId, { ...stored, model, limits: { calls: 10 } });
    expect([second.status, calls.length]).toEqual(['complete', 10]);
  });

  it('spends no more dollars than its limit', async () => {
    const { calls } = script((asked) => ({ ...diligent(asked), usage: { input: 1, output: 100 } }));
    const { worker, root } = customJob();
    const roles = { worker: { ...worker, maxOutputTokens: 100 }, root: { ...root, maxOutputTokens: 100 } };
    const prices = { 'scripted/model': { input: 0, output: 10_000 } };
    const result = await run(customJob({ model, scope: items(8), ...roles, prices, limits: { usd: 4.5 } }), options);
    expect([result.status, result.usage.usd, calls.length]).toEqual(['partial', 4, 4]);
  });

  it('has as many calls in flight as its concurrency, and no more', async () => {
    const full = gate();
    let [now, most] = [0, 0];
    script(async (asked) => {
      most = Math.max(most, ++now);
      if (now === 3) setTimeout(full.open, 1500); // time for a fourth to arrive, if one could
      await full.opened.then(() => sleep(100));
      now--;
      return diligent(asked);
    });
    const result = await run(customJob({ model, scope: items(12), limits: { concurrency: 3 } }), options);
    expect([result.status, most]).toEqual(['complete', 3]);
  });

  it('ends a call that is still going when its time is up', async () => {
    script(hanging);
    const result = await run(customJob({ model, scope: items(2), limits: { seconds: 3 } }), options);
    expect(result).toMatchObject({
      status: 'failed',
      cause: { code: 'limit', message: expect.stringContaining('seconds') },
    });
  });

  it('cancels the calls in flight, and resumes without those that had ended', async () => {
    const cancelling = new AbortController();
    const first = script(except({ 'root>item-0': hanging }));
    const ended = new Set();
    const onEvent = ({ type, boundaryId }) => type === 'boundary.ended' && ended.add(boundaryId);
    const running = run(customJob({ model, scope: items(3) }), { ...options, signal: cancelling.signal, onEvent });
    await expect.poll(() => [ended.size, first.calls.length]).toEqual([2, 3]);
    cancelling.abort();
    const result = await running;
    expect(result).toMatchObject({ status: 'cancelled', usage: { calls: 2 } });
    expect(statusesOf(result)).toEqual({
      'root>item-0': 'cancelled',
      'root>item-1': 'accepted',
      'root>item-2': 'accepted',
    });
    expect([first.calls.length, callsOf(first, 'root>item-0')[0].signal.aborted]).toEqual([3, true]);

    const { calls } = script();
    expect((await resume(result.runId, { ...stored, model })).status).toBe('complete');
    expect(idsOf(calls)).toEqual(['root', 'root>item-0']);
  });

  it('calls no model when it is cancelled before it starts', async () => {
    const { calls } = script();
    const result = await run(findingsJob({ model }), { ...options, signal: AbortSignal.abort() });
    expect([result.status, calls.length]).toEqual(['cancelled', 0]);
    expect((await resume(result.runId, { ...stored, model })).status).toBe('complete');
  });

  it('stops every agent when one finds that the key is wrong', async () => {
    const allAsked = gate();
    const { calls } = script(async ({ brief }) => {
      if (calls.length === 6) allAsked.open();
      await (brief.boundaryId === 'root>item-0' ? allAsked.opened : hanging());
      throw httpError(401, 'Invalid key');
    });
    const result = await run(customJob({ model, scope: items(6) }), options);
    expect(result).toMatchObject({ status: 'failed', cause: { code: 'fatal' } });
    expect(Object.values(statusesOf(result)).sort()).toEqual([...Array(5).fill('cancelled'), 'failed']);
  });

  it('tells of a call that it tries again', async () => {
    const heard = gate();
    const flaky = async (asked) => {
      if (asked.turn === 1) throw httpError(500, 'Out of order');
      return heard.opened.then(() => diligent(asked));
    };
    script(except({ 'root>item-0': flaky }));
    const onEvent = ({ type }) => type === 'call.retrying' && heard.open();
    expect((await run(customJob({ model, scope: items(1) }), { ...options, onEvent })).status).toBe('complete');
  });

  it('lets a model delegate, and continues a sub-agent in a later message', async () => {
    const asked = script({
      root: [
        together(
          spawn(['lodging', 'sights']),
          delegate({ lodging: 'Find hotels.' }),
          delegate({ sights: 'Find sights.' }),
        ),
        'Soho, and the Tower.',
        delegate({ lodging: 'Cheaper?' }),
        'Camden.',
      ],
      'root>lodging': ['Stay in Soho.'],
      'root>sights': ['See the Tower.'],
      'root>lodging#2': ['Try Camden.'],
    });
    const say = converse();
    expect((await say('Plan the trip.')).output).toBe('Soho, and the Tower.');
    expect(seenBy(callsOf(asked, 'root')[1])).toMatch(/Stay in Soho[\s\S]*See the Tower/);
    expect(await say('Too dear.')).toMatchObject({ status: 'complete', output: 'Camden.', usage: { calls: 7 } });
    expect(callsOf(asked, 'root>lodging#2')[0].messages.map(({ text }) => text)).toContain('Stay in Soho.');
    asked.done();
  });

  it('counts sub-agents against the limit for the whole run', async () => {
    const asked = script({
      root: [together(spawn(['a', 'b']), delegate({ a: 'Go.', b: 'Go.' })), 'Done.'],
      'root>a': [spawn(['x']), 'Done.'],
      'root>b': [spawn(['x']), 'Done.'],
    });
    await converse({ limits: { agents: 3 } })('Go.');
    const spawned = ['root>a', 'root>b'].filter((id) => seenBy(callsOf(asked, id)[1]).includes('Spawned 1'));
    expect(spawned).toHaveLength(1);
  });

  it("keeps each agent's shell from one call to the next, and ends it with the run", async () => {
    const ids = ['a', 'b', 'c'];
    const turnsOf = (id) => [
      call('terminal', { command: `n=0; echo > ${engine}-${id}.txt` }),
      ...Array.from({ length: 5 }, (_, i) =>
        call('terminal', { command: `n=$((n + 1)); echo "count $n of ${i + 1}"` }),
      ),
      call('terminal', { command: `(while :; do date +%N > ${engine}.alive; sleep 0.05; done) >/dev/null 2>&1 &` }),
      'Counted.',
    ];
    const asked = script({
      root: [together(spawn(ids), delegate(Object.fromEntries(ids.map((id) => [id, 'Count.'])))), 'Done.'],
      ...Object.fromEntries(ids.map((id) => [`root>${id}`, turnsOf(id)])),
    });
    expect((await converse({ approve: () => true })('Count.')).status).toBe('complete');
    for (const id of ids) {
      expect(seenBy(callsOf(asked, `root>${id}`).at(-1))).toContain('count 5 of 5');
      expect(existsSync(join(workspace, `${engine}-${id}.txt`))).toBe(true);
    }
    const signOfLife = () => readFileSync(join(workspace, `${engine}.alive`), 'utf8');
    await expect.poll(async () => signOfLife() === (await sleep(1000).then(signOfLife))).toBe(true);
  });

  it('asks before a tool runs, waits with no answer, and runs an approved call once', async () => {
    sent.length = 0;
    const asked = script({
      root: [together(spawn(['a', 'b', 'c']), delegate({ a: 'Write.', b: 'Write.', c: 'Write.' })), 'Done.'],
      ...Object.fromEntries(['a', 'b', 'c'].map((to) => [`root>${to}`, [call('send', { to }), 'Done.']])),
    });
    const first = await converse({ approve: ({ boundaryId }) => (boundaryId === 'root>a' ? true : undefined) })(
      'Write.',
    );
    expect([first.status, sent]).toEqual(['waiting', ['a']]);
    expect(first.approvals.map(({ path }) => path.join(' ')).sort()).toEqual(['root root>b', 'root root>c']);

    const approve = ({ boundaryId }) => boundaryId === 'root>b';
    const second = await new Conversation({ id: first.runId, agent, workspace, ...stored, approve }).run();
    expect([second.status, second.approvals, sent]).toEqual(['complete', [], ['a', 'b']]);
    asked.done();
  });

  it('lets a parent write to, cancel and wait for tasks in the background, and gives each result once', async () => {
    const [deep, messaged] = [gate(), gate()];
    const asked = script({
      root: [
        inBackground(['a', 'b', 'c']),
        command('wait', { any: true }),
        () => deep.opened.then(() => command('cancel', { ids: ['c'] })),
        command('send', { ids: ['b'], message: 'Use euros.' }),
        () => messaged.open() ?? command('wait'),
        'Done.',
      ],
      'root>a': ['From a.'],
      'root>b': [() => messaged.opened.then(() => command('status')), 'From b.'],
      'root>c': [call('task', { prompt: 'Dig.' })],
      'c>task-1': [() => deep.open() ?? hanging()],
    });
    const result = await converse()('Go.');
    expect([result.status, statusesOf(result)]).toEqual([
      'complete',
      { 'root>a': 'accepted', 'root>b': 'accepted', 'root>c': 'cancelled', 'c>task-1': 'cancelled' },
    ]);
    const given = seenBy(callsOf(asked, 'root').at(-1)).match(/(?<=<result id=")\w(?=")/g);
    expect(given).toEqual(['a', 'c', 'b']);
    expect(seenBy(callsOf(asked, 'root>b')[1]).match(/Use euros/g)).toHaveLength(1);
    expect(callsOf(asked, 'c>task-1')[0].signal.aborted).toBe(true);
    asked.done();
  });

  it('waits for the approval that one background task needs, and withdraws that of a cancelled one', async () => {
    sent.length = 0;
    const waiting = gate();
    const asked = script({
      root: [
        inBackground(['a', 'b']),
        () => waiting.opened.then(() => command('cancel', { ids: ['b'] })),
        command('wait'),
        'Done.',
      ],
      'root>a': [call('send', { to: 'a' }), 'Sent.'],
      'root>b': [call('send', { to: 'b' })],
    });
    const onEvent = ({ type, boundaryId }) => type === 'boundary.ended' && boundaryId === 'root>b' && waiting.open();
    const first = await converse({ onEvent })('Write.');
    expect([first.status, first.approvals.map(({ boundaryId }) => boundaryId)]).toEqual(['waiting', ['root>a']]);
    const second = await new Conversation({ id: first.runId, agent, workspace, ...stored, approve: () => true }).run();
    expect([second.status, sent]).toEqual(['complete', ['a']]);
    asked.done();
  });

  it('gives each background task a worktree, and keeps only the one that changed', async () => {
    const cwd = join(workspace, `${engine}-repository`);
    write(cwd, { 'a.txt': 'Old.\n' });
    commitAll(cwd);
    script({
      root: [inBackground(['a', 'b'], { agent_types: ['fixer', 'fixer'] }), command('wait'), 'Done.'],
      'root>a': [call('terminal', { command: 'echo New. > a.txt' }), 'Done.'],
      'root>b': ['Nothing to do.'],
    });
    const { boundaries } = await converse({ workspace: cwd, approve: () => true })('Mend it.');
    const { branch } = boundaries.find(({ id }) => id === 'root>a').worktree;
    expect([git(cwd, 'show', `${branch}:a.txt`), git(cwd, 'branch')]).toEqual(['New.', `+ ${branch}\n* main`]);
  });

  it('gives the root a message that is sent while it works', async () => {
    const conversation = new Conversation({ agent, workspace, ...options });
    const stored = gate();
    const asked = script({
      root: [() => conversation.send('In euros.') ?? stored.opened.then(() => command('status')), 'Done.'],
    });
    conversation.send('Go.');
    for await (const { type } of conversation.stream()) if (type === 'message.sent') stored.open();
    expect(asked.calls[1].messages.at(-1).text).toBe('In euros.');
    asked.done();
  });

  it('applies each hook to a background task, and asks none again after a resume', async () => {
    sent.length = 0;
    const seen = [];
    onTestFinished(() => {
      decide = {};
    });
    decide = {
      beforeDelegate: ({ child }) => seen.push(child.id) && { task: 'Write to Ann.' },
      beforeTool: ({ input }) =>
        seen.push(input.to) && (input.to === 'all' ? { deny: 'No.' } : { input: { to: 'Ann' } }),
      afterTool: () => ({ output: 'Posted.' }),
      afterReturn: ({ value }) => (JSON.stringify(value).includes('Maybe') ? { fault: 'Be sure.' } : undefined),
    };
    const asked = script({
      root: [inBackground(['a']), command('wait'), 'Done.'],
      'root>a': [call('send', { to: 'all' }), call('send', { to: 'ann' }), 'Maybe.', 'Surely.'],
    });
    const { runId: id, status } = await converse()('Write.');
    const second = await new Conversation({ id, agent, workspace, ...stored, approve: () => true }).run();
    expect([status, second.status, sent, seen]).toEqual(['waiting', 'complete', ['Ann'], ['a', 'all', 'ann']]);
    expect(seenBy(callsOf(asked, 'root>a').at(-1))).toMatch(/Write to Ann[\s\S]*No\.[\s\S]*Posted\.[\s\S]*Be sure/);
    asked.done();
  });

  it('refuses a second driver while a run has one', async () => {
    const released = gate();
    const { calls } = script((asked) => released.opened.then(() => diligent(asked)));
    const running = run(customJob({ model, scope: items(1), baseDir: folder() }), options);
    await expect.poll(() => calls.length).toBe(1);
    await expect(resume(calls[0].brief.runId, { ...stored, model })).rejects.toMatchObject({ code: 'run-busy' });
    released.open();
    expect((await running).status).toBe('complete');
  });
});
