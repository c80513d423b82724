import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { exportRun, resume, run } from '../../src/index.ts';
import { scriptedModel } from '../../src/testing.ts';
import { calling, following, hanging, httpError, idsOf, statusesOf } from '../runtime/agents.ts';
import { conversationOf, say, tool } from '../runtime/conversations.ts';
import { cutAfter, eventsIn } from '../runtime/journals.ts';
import { command, inBackground } from '../support/background.ts';
import { seenBy } from '../support/diligent.ts';
import { folder } from '../support/folder.ts';
import { gate } from '../support/gate.ts';

const count = (text, part) => text.split(part).length - 1;
const lastOf = (model, id = 'root') => model.calls.findLast(({ brief }) => brief.boundaryId === id);
const after = (opened, reply) => () => opened.then(() => reply);

/** A conversation in a store of its own. `ended(id)` resolves once that boundary's end is in the journal. */
function scene(turns, { limits, ...more } = {}) {
  const gates = new Map();
  const gateOf = (id) => gates.get(id) ?? gates.set(id, gate()).get(id);
  const ended = (id) => gateOf(id).opened;
  const model = scriptedModel(following(typeof turns === 'function' ? turns(ended) : turns));
  const onEvent = ({ type, boundaryId }) => type === 'boundary.ended' && gateOf(boundaryId).open();
  const options = { home: folder(), env: {}, limits, onEvent };
  return { model, options, conversation: conversationOf(model, options, more) };
}

/** A reply that never comes. `reached` resolves once the call is made. */
function stuck() {
  const { opened, open } = gate();
  return { reached: opened, reply: () => open() ?? hanging() };
}

describe('a task in the background', () => {
  it('lets its parent work on, and its result comes at the next turn, once', async () => {
    const parentWorked = gate();
    const { model, conversation } = scene(
      (ended) => ({
        root: [
          inBackground(['a']),
          () => parentWorked.open() ?? ended('root>a').then(() => calling('look')),
          command('wait'),
          'Done.',
        ],
        'root>a': [after(parentWorked.opened, 'Forty-two.')],
      }),
      { tools: [tool('look', () => 'Seen.')] },
    );
    expect(await say(conversation, 'Go.')).toMatchObject({ status: 'complete', output: 'Done.' });
    const seen = model.calls.filter(({ brief }) => brief.boundaryId === 'root').map(seenBy);
    expect(seen.map((text) => count(text, 'Forty-two.'))).toEqual([0, 0, 1, 1]);
    expect(lastOf(model).messages.at(-1).text).toBe('a: is idle, and you have been given its result.');
  });

  it('can be waited for alone, or as the first of several, and asked after', async () => {
    const [b, c] = [gate(), gate()];
    const { model, conversation } = scene({
      root: [
        inBackground(['a', 'b', 'c']),
        command('wait', { ids: ['A'] }),
        command('status', { ids: ['b'] }),
        () => c.open() ?? command('wait', { any: true }),
        () => b.open() ?? command('wait'),
        'Done.',
      ],
      'root>a': ['From a.'],
      'root>b': [after(b.opened, 'From b.')],
      'root>c': [after(c.opened, 'From c.')],
    });
    expect((await say(conversation, 'Go.')).status).toBe('complete');
    const seen = seenBy(lastOf(model));
    expect(seen.match(/From \w\./g)).toEqual(['From a.', 'From c.', 'From b.']);
    expect(seen).toContain('b: still at work.\nUse wait, and do not poll.');
  });

  it.each([
    ['a reply', 'Early.'],
    ['finish', { returns: { message: 'Early.' } }],
  ])('keeps its parent from ending with %s, at no cost in repairs', async (_, early) => {
    const held = gate();
    const { model, conversation } = scene(
      {
        root: [inBackground(['a']), early, () => held.open() ?? early, 'Late.'],
        'root>a': [after(held.opened, 'Mine.')],
      },
      { limits: { repairs: 0 } },
    );
    expect(await say(conversation, 'Go.')).toMatchObject({ status: 'complete', output: 'Late.' });
    expect(count(seenBy(lastOf(model)), 'you have not read the results of a')).toBe(2);
    expect(lastOf(model).messages.at(-1).text).toContain('Mine.');
  });

  it('keeps its items and its id while it works', async () => {
    const child = stuck();
    const model = scriptedModel(
      following({
        root: [
          inBackground(['a'], { scopes: { a: ['Acme'] } }),
          inBackground(['b'], { scopes: { b: ['acme'] } }),
          command('delegate', { tasks: { a: 'More.' } }),
          command('close', { ids: ['a'] }),
          after(child.reached, command('cancel', { ids: ['a'] })),
          command('delegate', { tasks: { b: 'Take over.' } }),
          'Done.',
        ],
        'root>a': [child.reply],
      }),
    );
    const result = await say(conversationOf(model, { home: folder(), env: {} }), 'Go.');
    expect(result).toMatchObject({ status: 'complete', unresolved: [] });
    expect(statusesOf(result)).toEqual({ 'root>a': 'cancelled', 'root>b': 'accepted' });
    expect(count(seenBy(lastOf(model)), 'Refused; nothing was done.')).toBe(3);
    expect(count(seenBy(lastOf(model)), '"a" is at work in the background')).toBe(2);
  });

  it('carries its failure to the top, though its parent says nothing of it', async () => {
    const { conversation } = scene({
      root: [inBackground(['a']), command('wait'), 'All is well.'],
      'root>a': [() => Promise.reject(httpError(400, 'No.'))],
    });
    const result = await say(conversation, 'Go.');
    expect(result).toMatchObject({ status: 'partial', unresolved: [expect.stringMatching(/^root>a: .*No\./)] });
  });

  it('is stopped when its parent runs out of turns, and goes on when the run is resumed', async () => {
    const child = stuck();
    let isFirst = true;
    const turns = {
      root: [inBackground(['a']), after(child.reached, command('status')), command('wait')],
      'root>a': [() => (isFirst ? child.reply() : 'Mine.')],
    };
    const { model, options, conversation } = scene(turns, { limits: { turns: 2 } });
    const first = await say(conversation, 'Go.');
    expect([first.cause.code, statusesOf(first)]).toEqual(['turns', { 'root>a': 'cancelled' }]);
    isFirst = false;
    const second = await conversationOf(model, { ...options, id: conversation.id, limits: { turns: 9 } }).run();
    expect([second.status, count(seenBy(lastOf(model)), 'Mine.')]).toEqual(['complete', 1]);
  });

  it("reaches its parent in the next message, if the parent's last was cancelled first", async () => {
    const cancelling = new AbortController();
    let isFirst = true;
    const secondTurn = gate();
    const { model, conversation } = scene((ended) => ({
      root: [
        () => (isFirst ? inBackground(['a']) : 'Done.'),
        () => secondTurn.open() ?? ended('root>a').then(() => cancelling.abort() ?? hanging()),
      ],
      'root>a': [after(secondTurn.opened, 'Mine.')],
    }));
    expect((await say(conversation, 'Go.', { signal: cancelling.signal })).status).toBe('cancelled');
    isFirst = false;
    await say(conversation, 'And?');
    await say(conversation, 'Anything else?');
    expect(count(seenBy(lastOf(model)), 'Mine.')).toBe(1);
  });

  it.each([
    [{ command: 'cancel' }, 'ids: name at least one sub-agent.'],
    [{ command: 'wait', ids: ['x'] }, 'There is no sub-agent "x".'],
    [{ command: 'send', ids: ['a'] }, 'message: write what'],
    [{ command: 'send', ids: ['a'], message: 'Hi.' }, '"a" has no task in the background'],
    [{ command: 'spawn', ids: ['b'], background: true }, 'background: belongs in the "delegate" call'],
    [{ command: 'delegate', tasks: { a: 'Go.' }, background: 'soon' }, 'background: must be true or false.'],
    [{ command: 'status', ids: [], background: false, any: null, message: '' }, 'a: has had no task yet.'],
  ])('answers %j', async (input, answer) => {
    const { conversation } = scene({ root: [command('spawn', { ids: ['a'] }), calling('delegate', input)] });
    expect((await say(conversation, 'Go.')).output).toContain(answer);
  });
});

describe('cancel', () => {
  it('stops the calls and tools of a whole subtree, says what was done, and spares a sibling', async () => {
    const [grandchild, cancelled] = [gate(), gate()];
    const signals = [];
    const sleep = tool('sleep', (_, { signal }) => signals.push(signal) && (grandchild.open() ?? hanging()));
    const { model, conversation } = scene(
      {
        root: [
          inBackground(['a', 'b']),
          after(grandchild.opened, command('cancel', { ids: ['a'] })),
          () => cancelled.open() ?? command('wait'),
          'Done.',
        ],
        'root>a': [calling('write', { path: 'one.txt' }), inBackground(['deep']), command('wait')],
        'a>deep': [calling('sleep')],
        'root>b': [after(cancelled.opened, 'From b.')],
      },
      { tools: [sleep, tool('write', () => 'Written.')] },
    );
    const result = await say(conversation, 'Go.');
    expect(statusesOf(result)).toEqual({ 'root>a': 'cancelled', 'a>deep': 'cancelled', 'root>b': 'accepted' });
    expect([result.status, signals[0].aborted]).toEqual(['complete', true]);
    expect(result.unresolved).toContain('root>a: its parent cancelled it');
    expect(seenBy(lastOf(model))).toMatch(/Stopped: its parent cancelled it\n.*\n- write {"path":"one.txt"}: done/);
  });

  it('does not fail a page that a sibling is fetching too', async () => {
    const [asked, bothFetch] = [gate(), gate()];
    let [requests, fetching] = [0, 0];
    const server = createServer((_request, response) =>
      ++requests === 1 ? asked.open() : response.setHeader('content-type', 'text/plain').end('Acme has 12 shops.'),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close().closeAllConnections());
    const host = `127.0.0.1:${server.address().port}`;
    const fetch = calling('fetch', { url: `http://${host}/shops` });
    const model = scriptedModel(
      following({
        root: [inBackground(['a', 'b']), after(bothFetch.opened, command('cancel', { ids: ['a'] })), command('wait')],
        'root>a': [fetch],
        'root>b': [after(asked.opened, fetch)],
      }),
    );
    const onEvent = ({ type }) => type === 'tool.started' && ++fetching === 2 && bothFetch.open();
    const more = { tools: ['fetch'], agent: { allowHosts: [host] } };
    await say(conversationOf(model, { home: folder(), env: {}, onEvent }, more), 'Go.');
    expect(seenBy(lastOf(model, 'root>b'))).toContain('Acme has 12 shops.');
  });

  it('withdraws the approval that the task waited for', async () => {
    const { conversation } = scene(
      (ended) => ({
        root: [inBackground(['a']), after(ended('root>a'), command('cancel', { ids: ['a'] })), 'Done.'],
        'root>a': [calling('pay')],
      }),
      { tools: [tool('pay', () => expect.unreachable(), { approval: true })] },
    );
    const result = await say(conversation, 'Go.');
    expect([result.status, result.approvals, statusesOf(result)]).toEqual(['complete', [], { 'root>a': 'cancelled' }]);
  });
});

it('a wait for approval stops the parent only when it needs the result, and both then go on', async () => {
  const tools = [tool('pay', () => 'Paid.', { approval: true }), tool('look', () => 'Seen.')];
  const { model, options, conversation } = scene(
    (ended) => ({
      root: [inBackground(['a']), after(ended('root>a'), calling('look')), command('wait')],
      'root>a': [calling('pay')],
    }),
    { tools },
  );
  expect(await say(conversation, 'Go.')).toMatchObject({ status: 'waiting', approvals: [{ boundaryId: 'root>a' }] });
  expect(model.calls).toHaveLength(4);
  const result = await conversationOf(model, { ...options, id: conversation.id, approve: () => true }, { tools }).run();
  expect([result.status, count(result.output, 'Paid.')]).toEqual(['complete', 1]);
  expect(idsOf(model.calls.slice(4))).toEqual(['root>a', 'root']);
});

describe('send', () => {
  function sending(childReply, more) {
    const [working, sent] = [gate(), gate()];
    const send = command('send', { ids: ['a'], message: 'Use euros.' });
    const turns = {
      root: [inBackground(['a']), after(working.opened, send), () => sent.open() ?? command('wait')],
      'root>a': [() => working.open() ?? sent.opened.then(() => childReply), calling('look', { again: true })],
    };
    return scene(turns, { tools: [tool('look', () => 'Seen.')], ...more });
  }

  it('reaches the sub-agent at its next turn, once', async () => {
    const { model, conversation } = sending(calling('look'));
    await say(conversation, 'Go.');
    const calls = model.calls.filter(({ brief }) => brief.boundaryId === 'root>a');
    expect(calls.map((call) => count(seenBy(call), 'gave you this task:\nUse euros.'))).toEqual([0, 1, 1]);
    expect(seenBy(lastOf(model))).not.toContain('before it read');
  });

  it('tells the parent of a message that came too late', async () => {
    const { model, conversation } = sending('In pounds.');
    await say(conversation, 'Go.');
    expect(seenBy(lastOf(model))).toContain('a ended before it read "Use euros."');
  });

  it('passes the beforeDelegate hook', async () => {
    const beforeDelegate = ({ child }) => (child.isMessage ? { deny: 'No messages.' } : undefined);
    const { model, conversation } = sending(calling('look'), { agent: { hooks: { beforeDelegate } } });
    await say(conversation, 'Go.');
    expect(seenBy(lastOf(model))).toContain('The message for "a" was denied: No messages.');
    expect(seenBy(lastOf(model, 'root>a'))).not.toContain('euros');
  });
});

describe('a run with background tasks', () => {
  /** `a` ends unasked, `b` gets a message and fails, and `c` is cancelled. */
  async function finishedRun() {
    const [sent, cStarted, aEnded] = [gate(), gate(), gate()];
    const turns = {
      root: [
        inBackground(['a', 'b', 'c']),
        after(aEnded.opened, command('send', { ids: ['b'], message: 'Use euros.' })),
        () => sent.open() ?? cStarted.opened.then(() => command('cancel', { ids: ['c'] })),
        command('wait', { ids: ['b'] }),
        'Done.',
      ],
      'root>a': ['From a.'],
      'root>b': [after(sent.opened, command('status')), () => Promise.reject(httpError(400, 'From b.'))],
      'root>c': [command('status'), () => cStarted.open() ?? hanging()],
    };
    const model = scriptedModel(following(turns));
    const job = { name: 'mixed', task: 'Go.', model, root: { tools: ['delegate'] }, baseDir: folder() };
    const home = folder();
    const onEvent = ({ type, boundaryId }) => type === 'boundary.ended' && boundaryId === 'root>a' && aEnded.open();
    return { model, job, home, result: await run(job, { home, env: {}, onEvent }) };
  }
  const STATUSES = { 'root>a': 'accepted', 'root>b': 'failed', 'root>c': 'cancelled' };

  it('repeats no recorded call and no result, wherever its process dies', { timeout: 120_000 }, async () => {
    const { model, job, home, result } = await finishedRun();
    const events = eventsIn(home);
    for (let rows = 1; rows < events.length; rows++) {
      const [copy, from] = [cutAfter(home, rows), model.calls.length];
      const resumed = await resume(result.runId, { job, home: copy, env: {} });
      expect(statusesOf(resumed), `after row ${rows}`).toEqual(STATUSES);
      const all = eventsIn(copy);
      const turns = all.filter(({ type }) => type === 'call.ended').map(({ boundaryId, turn }) => boundaryId + turn);
      expect(turns, `after row ${rows}`).toEqual([...new Set(turns)]);
      expect(all.filter(({ type }) => type === 'message.sent').length).toBeLessThanOrEqual(1);
      const seen = seenBy(lastOf(model));
      expect(['a', 'b', 'c'].map((id) => count(seen, `<result id="${id}"`))).toEqual([1, 1, 1]);
      const wasCancelled = events.slice(0, rows).some(({ type }) => type === 'task.cancelled');
      if (wasCancelled) expect(idsOf(model.calls.slice(from))).not.toContain('root>c');
    }
  });

  it('is replayed from its recording, with each result in the same turn', async () => {
    const { job, home, result } = await finishedRun();
    const replay = join(folder({ 'run.json': await exportRun(result.runId, { format: 'json', home }) }), 'run.json');
    const again = folder();
    const replayed = await run({ ...job, model: undefined }, { home: again, env: {}, replay });
    const arrivalsIn = (store) =>
      eventsIn(store).flatMap(({ type, key, ended }) => (type === 'tasks.checked' ? [[key, ended]] : []));
    expect([replayed.output, statusesOf(replayed)]).toEqual([result.output, STATUSES]);
    expect(arrivalsIn(again)).toEqual(arrivalsIn(home));
  });
});
