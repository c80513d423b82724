import { describe, expect, it } from 'vitest';
import { resume, run } from '../../src/index.ts';
import { scriptedModel } from '../../src/testing.ts';
import { diligent } from '../support/diligent.ts';
import { customJob, findingsJob, isolated } from '../support/jobs.ts';
import {
  boundaryOf,
  calling,
  following,
  handingOut,
  hanging,
  httpError,
  idsOf,
  repliesIn,
  statusesOf,
} from './agents.ts';
import { conversationOf, say } from './conversations.ts';
import { inFakeTime, useFakeTime } from './fake-time.ts';

const EIGHT = ['A', 'B', 'C', 'D', 'E', 'F', 'G', 'H'];
const priced = (input, output) => ({ 'scripted/model': { input, output } });

/** Input is free and every reply is as long as it may be, so each call costs exactly its worst case: one dollar. */
function dollarACall(more, respond = diligent) {
  const model = scriptedModel(async (call) => ({ ...(await respond(call)), usage: { input: 100, output: 1000 } }));
  const job = customJob({ model, prices: priced(0, 1000), ...more });
  for (const role of ['worker', 'supervisor', 'root']) job[role] = { ...job[role], maxOutputTokens: 1000 };
  return job;
}

describe('a limit on calls', () => {
  it('of 5 holds with eight children at once, and one of the 5 is the write-up (case 13)', async () => {
    const model = scriptedModel(diligent);
    const result = await run(customJob({ model, scope: EIGHT, limits: { calls: 5 } }), isolated());
    expect(model.calls).toHaveLength(5);
    expect(result).toMatchObject({ status: 'partial', cause: { code: 'limit' }, output: { brief: 'text' } });
    expect(result.items).toHaveLength(4);
    expect(result.unresolved).toEqual(Array(4).fill(expect.stringContaining('limits.calls is 5')));
  });

  it('of 5 holds when a model starts the eight (case 13)', async () => {
    const model = scriptedModel(following({ root: [handingOut(EIGHT)] }));
    const conversation = conversationOf(model, isolated(), { limits: { calls: 5 } });
    expect(await say(conversation, 'Go.')).toMatchObject({
      status: 'partial',
      output: expect.stringContaining('3 completed, 5 failed'),
    });
    expect(model.calls).toHaveLength(5);
  });

  it('is enough when it equals the calls that the tree needs', async () => {
    const result = await run(customJob({ model: scriptedModel(diligent), limits: { calls: 9 } }), isolated());
    expect(result.status).toBe('complete');
  });

  it('keeps the call of a write-up that the provider first turns away', async () => {
    useFakeTime();
    const model = scriptedModel(async (call) => {
      const { boundaryId } = call.brief;
      if (boundaryId === 'root>a' && call.turn === 1) throw httpError(500, 'Broken');
      if (boundaryId !== 'b>y') return diligent(call);
      await new Promise((resolve) => setTimeout(resolve, 100));
      return 'Not JSON, so it wants another call.';
    });
    const job = customJob({ model, scope: { a: ['X'], b: ['Y'] }, limits: { calls: 5 } });
    expect(statusesOf(await inFakeTime(run(job, isolated())))).toMatchObject({ 'root>a': 'accepted' });
  });

  it('leaves a write-up standing when only its repair is refused', async () => {
    const paragraphs = [['Steady.', 'Revenue was $999 million.'].map((text) => ({ cites: [], text }))];
    const model = scriptedModel((call) =>
      call.brief.boundaryId === 'root' ? { returns: { paragraphs, unresolved: [] } } : diligent(call),
    );
    const result = await run(findingsJob({ model, scope: EIGHT, limits: { calls: 3 } }), isolated());
    expect(result.status).toBe('partial');
    expect(JSON.stringify(result.output.paragraphs)).toContain('Steady.');
    expect(JSON.stringify(result.output.paragraphs)).not.toContain('999');
  });
});

describe('a cap in dollars', () => {
  it('is spent to the last dollar, with just the write-ups held back', async () => {
    const flat = await run(dollarACall({ scope: EIGHT, limits: { usd: 5 } }), isolated());
    expect([flat.usage.usd, flat.items.length, flat.output]).toMatchObject([5, 4, { brief: 'text' }]);
    const tree = await run(dollarACall({ limits: { usd: 8 } }), isolated());
    expect([tree.usage.usd, tree.items.length, tree.output]).toMatchObject([8, 5, { brief: 'text' }]);
    expect(await run(dollarACall({ limits: { usd: 9 } }), isolated())).toMatchObject({ status: 'complete' });
  });

  it('holds nothing back for a supervisor that has not started', async () => {
    const result = await run(dollarACall({ limits: { usd: 5, concurrency: 1 } }), isolated());
    expect(result.items.map(({ name }) => name)).toEqual(['Northbeam', 'Corveil', 'Palisade']);
  });

  it('counts what was spent before a resume', async () => {
    const [job, options] = [dollarACall({ scope: EIGHT, limits: { usd: 3 } }), isolated()];
    const { runId } = await run(job, options);
    expect(await resume(runId, { ...options, job })).toMatchObject({ status: 'partial', usage: { usd: 3 } });
    const raised = await resume(runId, { ...options, job, limits: { usd: 6 } });
    expect([raised.usage.usd, raised.items.length]).toEqual([6, 4]);
    const again = await resume(runId, { ...options, job });
    expect([again.usage.usd, again.items.length, again.output]).toMatchObject([6, 4, { brief: 'text' }]);
    expect(job.model.calls).toHaveLength(6);
  });

  it('counts a call that was cut off, and was not streamed, at its worst case', async () => {
    const cancelling = new AbortController();
    const job = dollarACall({ scope: ['A'] }, () => cancelling.abort() ?? hanging());
    const { usage } = await run(job, isolated({ signal: cancelling.signal }));
    expect(usage).toMatchObject({ calls: 0, usd: 1, estimated: true, answeredUsd: 0, interruptedUsd: 1 });
  });

  it('makes calls wait for those in flight, when only their worst cases do not fit together', async () => {
    const job = { ...dollarACall({ scope: EIGHT, limits: { usd: 2.9 } }), model: scriptedModel(diligent) };
    expect(await run(job, isolated())).toMatchObject({ status: 'complete', usage: { calls: 9 } });
  });

  it('does not refuse work that clearly fits, though one longest reply would not', async () => {
    const job = () => findingsJob({ model: scriptedModel(diligent), prices: priced(3, 15) });
    const free = await run(job(), isolated());
    const capped = await run({ ...job(), limits: { usd: 0.5 } }, isolated());
    expect(capped).toMatchObject({ status: 'complete', usage: free.usage });
  });

  it('blames itself for a reply that it cut short, so that a raised cap mends it', async () => {
    const model = scriptedModel((call) => ({ ...diligent(call), cut: model.calls.length === 1 }));
    const [job, options] = [
      customJob({ model, scope: ['A'], prices: priced(0, 100), limits: { usd: 0.7 } }),
      isolated(),
    ];
    const first = await run(job, options);
    expect(first).toMatchObject({ status: 'failed', cause: { code: 'limit' }, usage: { calls: 1 } });
    expect(await resume(first.runId, { ...options, job, limits: { usd: 5 } })).toMatchObject({ status: 'complete' });
    expect(model.calls[1].messages).toEqual(model.calls[0].messages);
  });

  it('holds back enough to read long returns, also those from before a resume', async () => {
    // Every token is one byte and every reply is as long as it may be: the worst that a provider can bill.
    const model = scriptedModel((call) => {
      const { returns } = diligent(call);
      if (call.brief.boundaryId !== 'root') returns.companies[0].note = 'n'.repeat(3800);
      const input = [call.system, ...call.messages.map(({ text }) => text)].join().length;
      return { returns, usage: { input, output: 1000 } };
    });
    const job = { ...dollarACall({ scope: EIGHT }), model, prices: priced(100, 100) };
    for (const more of [2.8, 3.2, 3.6]) {
      const options = isolated();
      const first = await run({ ...job, limits: { usd: 3 } }, options);
      const usd = first.usage.usd + more;
      const second = await resume(first.runId, { ...options, job, limits: { usd } });
      for (const { output } of [first, second]) expect(output).toMatchObject({ brief: 'text' });
      expect(second.items.length).toBeGreaterThan(first.items.length);
      expect(second.usage.usd).toBeLessThanOrEqual(usd);
    }
  });

  it('is $10 by default for an agent that would go on for ever', async () => {
    const usage = { input: 100, output: 1000 };
    const model = scriptedModel((call) => ({ ...handingOut([`s${call.turn}`]), usage }));
    const conversation = conversationOf(model, isolated(), {
      agent: { prices: priced(0, 1000), maxOutputTokens: 1000 },
    });
    expect(await say(conversation, 'Go.')).toMatchObject({ cause: { code: 'limit' }, usage: { usd: 10 } });
  });

  it('by default does not cut a declared tree short', async () => {
    const scope = Array.from({ length: 30 }, (_, i) => `Item ${i}`);
    expect(await run(dollarACall({ scope }), isolated())).toMatchObject({ status: 'complete', usage: { usd: 31 } });
  });

  it('is refused for a model without a price, before any call, on a resume too', async () => {
    const [model, options] = [scriptedModel(diligent), isolated()];
    const refusal = { code: 'bad-job', message: expect.stringMatching(/price of scripted\/model is unknown.*prices/) };
    await expect(run(customJob({ model, limits: { usd: 1 } }), options)).rejects.toMatchObject(refusal);
    const worker = { ...customJob().worker, model };
    const mixed = customJob({ model: scriptedModel(diligent, { name: 'paid' }), worker, limits: { usd: 1 } });
    mixed.prices = { 'scripted/paid': { input: 1, output: 1 } };
    await expect(run(mixed, options)).rejects.toMatchObject(refusal);
    expect(model.calls).toEqual([]);

    const { runId } = await run(customJob({ model, limits: { calls: 3 } }), options);
    await expect(resume(runId, { ...options, model, limits: { usd: 1 } })).rejects.toMatchObject(refusal);
  });
});

it('adds up 1, 4 and the 2 of a grandchild that failed to 7, with each own and subtree cost (case 14)', async () => {
  const costing = (usd, reply) => ({ ...reply, usage: { input: 1, output: usd * 10 } });
  const model = scriptedModel({
    root: [costing(0.5, handingOut(['child'])), costing(0.5, { text: 'Done.' })],
    'root>child': [costing(3, handingOut(['grand'])), costing(1, { text: 'Done.' })],
    'child>grand': [costing(2, calling('nothing')), () => Promise.reject(httpError(400, 'Refused'))],
  });
  const conversation = conversationOf(model, isolated(), {
    agent: { prices: priced(0, 100_000), maxOutputTokens: 30 },
    limits: { usd: 50 },
  });
  const result = await say(conversation, 'Go.');
  model.done();
  expect(result.usage).toMatchObject({ usd: 7, calls: 5 });
  expect(result.boundaries).toMatchObject([
    { id: 'root>child', status: 'accepted', usage: { usd: 4 }, subtreeUsage: { usd: 6 } },
    { id: 'child>grand', status: 'failed', usage: { usd: 2 }, subtreeUsage: { usd: 2 } },
  ]);
});

describe('a limit on seconds', () => {
  it('stops the workers in time for the write-ups, and counts only the time for which the run was driven', async () => {
    useFakeTime();
    let slow = true;
    const model = scriptedModel(async (call) => {
      await new Promise((resolve) => setTimeout(resolve, slow && call.brief.scope[0] === 'Corveil' ? 1e6 : 5000));
      return diligent(call);
    });
    const [job, options] = [customJob({ model, limits: { seconds: 100 } }), isolated()];
    const started = Date.now();
    const first = await inFakeTime(run(job, options));
    expect(Date.now() - started).toBeLessThanOrEqual(100_000);
    expect(first).toMatchObject({ status: 'partial', output: { brief: 'text' } });
    expect(first.unresolved).toEqual([expect.stringMatching(/^Corveil: .*limits.seconds is 100/)]);

    slow = false;
    await inFakeTime(new Promise((resolve) => setTimeout(resolve, 86_400_000)));
    const same = await inFakeTime(resume(first.runId, { ...options, job }));
    expect(same).toMatchObject({ status: 'partial', output: first.output, usage: first.usage });
    const raised = await inFakeTime(resume(first.runId, { ...options, job, limits: { seconds: 150 } }));
    expect(raised.status).toBe('complete');
  });
});

describe('a limit on agents', () => {
  const talk = (model, limits, options = isolated()) => say(conversationOf(model, options, { limits }), 'Go.');

  it('holds for the whole tree, and the model is told', async () => {
    const model = scriptedModel(following({ root: [handingOut(['a', 'b'])], 'root>a': [handingOut(['c', 'd'])] }));
    const result = await talk(model, { agents: 3 });
    expect(result.boundaries.map(({ id }) => id)).toEqual(['root>a', 'root>b']);
    const told = model.calls.findLast(({ brief }) => brief.boundaryId === 'root>a').messages;
    expect(JSON.stringify(told)).toContain('limits.agents');
  });

  it.each([{}, { agents: 9 }])(
    'does not make a model that read its refusal start over, resumed with %j',
    async (limits) => {
      const options = isolated();
      const last = (call) => (call.turn === 3 ? Promise.reject(httpError(401, 'Wrong key')) : 'Done.');
      const model = scriptedModel(following({ root: [handingOut(['a', 'b', 'c']), handingOut(['a']), last] }));
      const { runId } = await talk(model, { agents: 2 }, options);
      expect(await resume(runId, { ...options, model, limits })).toMatchObject({ status: 'complete' });
      expect(idsOf(model.calls)).toEqual(['root', 'root', 'root>a', 'root', 'root']);
    },
  );

  it('counts an agent once, when its parent starts a new attempt', async () => {
    const options = isolated();
    const model = scriptedModel((call) => {
      if (call.brief.boundaryId !== 'root') return 'Done.';
      return repliesIn(call) === 0 ? handingOut(['a']) : call.turn === 2 ? '' : call.messages.at(-1).text;
    });
    const first = await talk(model, { agents: 1, repairs: 0 }, options);
    expect(first.cause.code).toBe('contract');
    const second = await resume(first.runId, { ...options, model });
    expect(second.output).toContain('1 completed');
    expect(boundaryOf(second, 'root>a').usage.calls).toBe(1);
  });
});
