import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { resume, run } from '../../src/index.ts';
import { scriptedModel } from '../../src/testing.ts';
import { diligent } from '../support/diligent.ts';
import { folder, write } from '../support/folder.ts';
import { gate } from '../support/gate.ts';
import { customJob, findingsJob, isolated } from '../support/jobs.ts';
import { calling, following, handingOut, hanging, httpError, idsOf, repliesIn, statusesOf } from './agents.ts';
import { conversationOf, say, tool } from './conversations.ts';
import { cutAfter, eventsIn } from './journals.ts';

const DEEP = { a: { b: ['Acme', 'Brix'] }, c: { d: ['Cato'] } };
const SLOW = { timeout: 600_000 };

/** All of a result but what it cost. */
function findingsOf({ usage: _, boundaries, ...result }) {
  return { ...result, boundaries: statusesOf({ boundaries }) };
}

const turnsIn = (events) => events.filter(({ type }) => type === 'call.ended').map((e) => `${e.boundaryId} ${e.turn}`);

/** Resumes a copy of the run from each row of its journal, and checks that just the missing calls are made. */
async function checkEveryPosition({ home, model, whole, from = 1, resumeIn }) {
  const events = eventsIn(home);
  expect(whole.status).toBe('complete');
  expect(events.length - from).toBeGreaterThan(40);
  for (let rows = from; rows <= events.length; rows++) {
    const [copy, before] = [cutAfter(home, rows), model.calls.length];
    expect(findingsOf(await resumeIn(copy)), `after row ${rows}`).toEqual(findingsOf(whole));
    expect(turnsIn(eventsIn(copy)).sort(), `after row ${rows}`).toEqual(turnsIn(events).sort());
    expect(model.calls.length - before).toBe(turnsIn(events.slice(rows)).length);
  }
}

describe('a run of depth 3 that stops at any row of its journal', () => {
  it('gives the same result when resumed, and makes no recorded call again', SLOW, async () => {
    const model = scriptedModel((call) => {
      const first = repliesIn(call) === 0 && call.brief.boundaryId;
      return first === 'a>b>acme'
        ? calling('search', { query: 'revenue' })
        : first === 'a>b'
          ? 'No JSON.'
          : diligent(call);
    });
    const [job, options] = [findingsJob({ model, scope: DEEP, worker: { tools: ['search'] } }), isolated()];
    const whole = await run(job, options);
    await checkEveryPosition({
      ...options,
      model,
      whole,
      resumeIn: (home) => resume(undefined, { home, env: {}, model }),
    });
  });

  it('does so in the second message of a conversation', SLOW, async () => {
    const again = calling('delegate', { command: 'delegate', tasks: { a: 'Go deeper.' } });
    const turns = {
      'root>a#2': [handingOut(['b', 'c'])],
      'a>b': [handingOut(['d'])],
      'a>c': [calling('look'), calling('look', { twice: true })],
    };
    const model = scriptedModel((call) =>
      following({ ...turns, root: [call.brief.task === 'First.' ? handingOut(['a']) : again] })(call),
    );
    const [options, tools] = [isolated(), [tool('look', () => 'Seen.', { readOnly: true })]];
    const conversation = conversationOf(model, options, { tools });
    await say(conversation, 'First.');
    const from = eventsIn(options.home).length + 1;
    const whole = await say(conversation, 'Second.');
    const resumeIn = (home) => conversationOf(model, { home, env: {} }, { tools, id: conversation.id }).run();
    await checkEveryPosition({ ...options, model, whole, from, resumeIn });
  });

  it('does so when it is cancelled at any event', SLOW, async () => {
    const model = scriptedModel(diligent);
    const [job, options] = [findingsJob({ model, scope: DEEP }), isolated()];
    const { runId: _, ...whole } = findingsOf(await run(job, options));
    const events = eventsIn(options.home);
    for (let at = 1; at < events.length; at++) {
      const [cancelling, fresh] = [new AbortController(), isolated()];
      let heard = 0;
      const onEvent = ({ type }) => type !== 'text.delta' && ++heard === at && cancelling.abort();
      const { runId } = await run(job, { ...fresh, onEvent, signal: cancelling.signal });
      expect(findingsOf(await resume(runId, { ...fresh, model }))).toEqual({ ...whole, runId });
      expect(turnsIn(eventsIn(fresh.home)).sort()).toEqual(turnsIn(events).sort());
    }
  });
});

describe('a resumed job', () => {
  it('takes from the journal a child that ended just before the process died (case 20)', async () => {
    const [model, options] = [scriptedModel(diligent), isolated()];
    const whole = await run(customJob({ model, scope: ['A', 'B', 'C'] }), options);
    const lastChild = eventsIn(options.home).findLastIndex(
      (e) => e.type === 'boundary.ended' && e.boundaryId !== 'root',
    );
    const resumed = await resume(undefined, { home: cutAfter(options.home, lastChild + 1), env: {}, model });
    expect(resumed).toEqual(whole);
    expect(idsOf(model.calls.slice(4))).toEqual(['root']);
  });

  it('retries the failed worker afresh, and then only the agents above it', async () => {
    const model = scriptedModel((call) =>
      call.brief.boundaryId === 'infra>corveil' && call.turn <= 3 ? '{' : diligent(call),
    );
    const options = isolated();
    const first = await run(customJob({ model }), options);
    expect(first.status).toBe('partial');
    const made = model.calls.length;
    expect(await resume(first.runId, { ...options, model })).toMatchObject({ status: 'complete', unresolved: [] });
    expect(idsOf(model.calls.slice(made))).toEqual(['infra>corveil', 'root>infra', 'root']);
    expect(model.calls[made].messages).toHaveLength(1);
  });

  it('pays for no parent again when the worker fails as it did before', async () => {
    const model = scriptedModel((call) =>
      call.brief.boundaryId === 'infra>corveil' ? Promise.reject(httpError(400, 'Refused')) : diligent(call),
    );
    const options = isolated();
    const first = await run(customJob({ model }), options);
    expect(await resume(first.runId, { ...options, model })).toEqual(first);
    expect(idsOf(model.calls.slice(9))).toEqual(['infra>corveil']);
  });

  it('goes by the job and the sources as they were stored', async () => {
    const model = scriptedModel(diligent);
    const [job, options] = [findingsJob({ model, scope: ['Acme', 'Brix'] }), isolated()];
    const whole = await run(job, options);
    const home = cutAfter(options.home, eventsIn(options.home).findLastIndex(({ type }) => type === 'source.read') + 1);
    write(job.baseDir, { 'Acme.txt': 'Acme reported revenue of $1 million.' });
    rmSync(join(job.baseDir, 'Brix.txt'));
    expect(findingsOf(await resume(undefined, { home, env: {}, model }))).toEqual(findingsOf(whole));
  });

  it('names the code that it lacks, and does not take a hosted model for an object of the same name', async () => {
    const model = { ...scriptedModel(diligent), provider: 'openai.chat', modelId: 'gpt-4o' };
    const job = customJob({ model, limits: { calls: 3 } });
    job.worker = { ...job.worker, tools: [tool('look', () => 'Seen.')] };
    const options = isolated();
    const { runId } = await run(job, options);
    await expect(resume(runId, options)).rejects.toMatchObject({
      code: 'bad-usage',
      message: expect.stringMatching(/the tool look, the model object openai\/gpt-4o\. Resume it from its program/),
    });
    expect(await resume(runId, { ...options, job, limits: { calls: 20 } })).toMatchObject({ status: 'complete' });
  });

  it('is refused while it is still being driven', async () => {
    const [called, answer, options] = [gate(), gate(), isolated()];
    const model = scriptedModel(async (call) => called.open() ?? answer.opened.then(() => diligent(call)));
    const running = run(customJob({ model }), options);
    await called.opened;
    await expect(resume(undefined, { ...options, model })).rejects.toMatchObject({ code: 'run-busy' });
    answer.open();
    expect(await running).toMatchObject({ status: 'complete', usage: { calls: 9 } });
  });
});

describe('a tool that was cut off', () => {
  async function cutOffThenResumed(more) {
    const [cancelling, options, runs] = [new AbortController(), isolated(), []];
    const tools = [tool('pay', () => (runs.push(1) === 1 ? (cancelling.abort() ?? hanging()) : 'Paid.'), more)];
    const model = scriptedModel(following({ root: [handingOut(['a'])], 'root>a': [calling('pay')] }));
    const conversation = conversationOf(model, options, { tools });
    expect(await say(conversation, 'Go.', cancelling)).toMatchObject({ status: 'cancelled' });
    return { ...(await conversation.run()), runs: runs.length };
  }

  it('is not run again if it has side effects, and its agent is told', async () => {
    expect(await cutOffThenResumed()).toMatchObject({
      runs: 1,
      output: expect.stringMatching(/interrupted.*not run again/),
    });
  });

  it('is run again if it only reads', async () => {
    expect(await cutOffThenResumed({ readOnly: true })).toMatchObject({
      runs: 2,
      output: expect.stringContaining('Paid.'),
    });
  });
});

describe('a resumed conversation', () => {
  it('keeps a failure that its model has read, and retries one that it has not', async () => {
    const failOnce = (status) => (call) => (call.turn === 1 ? Promise.reject(httpError(status, 'Refused')) : 'Done.');
    const last = (call) => (call.turn === 3 ? Promise.reject(httpError(401, 'Wrong key')) : 'Done.');
    const model = scriptedModel(
      following({
        root: [handingOut(['read']), handingOut(['unread']), last],
        'root>read': [failOnce(400)],
        'root>unread': [failOnce(400)],
      }),
    );
    const conversation = conversationOf(model, isolated());
    expect(await say(conversation, 'Go.')).toMatchObject({ status: 'failed', cause: { code: 'fatal' } });
    const made = model.calls.length;
    expect(statusesOf(await conversation.run())).toEqual({ 'root>read': 'failed', 'root>unread': 'accepted' });
    expect(idsOf(model.calls.slice(made))).toEqual(['root>unread', 'root']);
  });

  it('goes on from its last turn when it is given more turns', async () => {
    const looks = [1, 2, 3].map((n) => calling('look', { n }));
    const [model, options] = [scriptedModel(following({ root: looks })), isolated()];
    const tools = [tool('look', () => 'Seen.')];
    const { runId: id, cause } = await say(conversationOf(model, options, { tools, limits: { turns: 2 } }), 'Go.');
    expect(cause.code).toBe('turns');
    const raised = await conversationOf(model, options, { tools, id, limits: { turns: 4 } }).run();
    expect(raised).toMatchObject({ status: 'complete', usage: { calls: 4 } });
  });

  it('keeps what its deepest agents did when it is given more depth', async () => {
    const [model, options] = [scriptedModel(following({ root: [handingOut(['a', 'b'])] })), isolated()];
    await say(conversationOf(model, options, { limits: { depth: 1 } }), 'Go.');
    const home = cutAfter(options.home, eventsIn(options.home).length - 2);
    expect(await resume(undefined, { home, env: {}, model, limits: { depth: 2 } })).toMatchObject({
      status: 'complete',
    });
    expect(model.calls).toHaveLength(4);
  });

  it('is still partial when a later message, which has accepted work, fails again', async () => {
    const turns = { root: [handingOut(['a']), () => Promise.reject(httpError(400, 'Refused'))] };
    const model = scriptedModel((call) => (call.brief.task === 'Hello.' ? 'Hello.' : following(turns)(call)));
    const conversation = conversationOf(model, isolated());
    await say(conversation, 'Hello.');
    expect([(await say(conversation, 'Go.')).status, (await conversation.run()).status]).toEqual([
      'partial',
      'partial',
    ]);
  });

  it('finishes a message that was cut off before it takes a new one', async () => {
    const [model, options] = [scriptedModel(({ brief }) => `Did: ${brief.task}`), isolated()];
    const { runId: id } = await say(conversationOf(model, options), 'First.');
    const reopened = conversationOf(model, { home: cutAfter(options.home, 2), env: {} }, { id });
    expect((await say(reopened, 'Second.')).output).toBe('Did: Second.');
    expect(model.calls.at(-1).messages[1].text).toBe('Did: First.');
  });

  it('is not found where there is no store', async () => {
    const options = { home: join(folder(), 'none'), env: {} };
    const conversation = conversationOf(scriptedModel({}), options, { id: 'lost' });
    await expect(conversation.run()).rejects.toMatchObject({ code: 'not-found' });
  });
});
