import { describe, expect, it } from 'vitest';
import { createCountingModel } from '../../eval/cap/counting-model.ts';
import { createRandom } from '../../eval/cap/random.ts';
import { runUnderRandomCap } from '../../eval/cap/random-run.ts';
import { writeText } from '../../eval/cap/texts.ts';
import { defineTool, resume, run } from '../../src/index.ts';
import { formatUsage } from '../../src/report/text.ts';
import { claude } from '../models/streams.ts';
import { CLAUDE, events, KEY, serve } from '../models/wire.ts';
import { diligent } from '../support/diligent.ts';
import { findingsJob, isolated } from '../support/jobs.ts';
import { modelServer } from '../support/server.ts';
import { calling, repliesIn } from './agents.ts';
import { inFakeTime, useFakeTime } from './fake-time.ts';

const PRICE = { input: 3, output: 15 };
const NOTE = { type: 'object', required: ['note'], properties: { note: { type: 'string' } } };
const LONG_TASK = writeText('English', 4000, createRandom(1));

const itemsOf = (count, prefix = 'Item') => Array.from({ length: count }, (_, i) => `${prefix} ${i}`);
const groupsOf = (groups, size) =>
  Object.fromEntries(itemsOf(groups, 'Group').map((name) => [name, itemsOf(size, name)]));
const promptOf = ({ system, messages, schema }) =>
  [system, JSON.stringify(schema), ...messages.map(({ text }) => text)].join('\n');

const countingModel = (respond = () => ({ returns: { note: 'All is in order.' } })) => createCountingModel(respond);

function noteJob(scope, { model = countingModel(), task = LONG_TASK, tools, ...more } = {}) {
  const role = { returns: NOTE };
  const roles = { worker: { ...role, task: `{item}: ${task}`, tools }, supervisor: role, root: role };
  const prices = { 'scripted/model': PRICE, 'openai-compatible/scripted': PRICE };
  return { name: 'notes', task, scope, model, prices, ...roles, ...more };
}

const accepted = ({ boundaries }) => boundaries.filter(({ status }) => status === 'accepted').length;

describe('a cap', () => {
  it.each([
    ['600 items', 2, itemsOf(600)],
    ['20 groups of 50', 3, groupsOf(20, 50)],
    ['200 items', 0.5, itemsOf(200)],
  ])('is at least 85 percent spent on %s with %d dollars, and the root writes up', async (_name, usd, scope) => {
    const result = await run(noteJob(scope, { task: LONG_TASK.repeat(2), limits: { usd } }), isolated());
    expect(result).toMatchObject({ status: 'partial', output: { note: 'All is in order.' } });
    expect(result.usage.usd).toBeGreaterThanOrEqual(0.85 * usd);
    expect(result.usage.usd).toBeLessThanOrEqual(usd);
  });

  it.each([
    ['a flat job', () => noteJob(itemsOf(90))],
    ['a tree', () => noteJob(groupsOf(9, 9))],
    ['a few long prompts', () => noteJob(itemsOf(11), { task: LONG_TASK.repeat(10) })],
    [
      'findings',
      () =>
        findingsJob({ scope: groupsOf(4, 15), model: countingModel(diligent), prices: { 'scripted/model': PRICE } }),
    ],
  ])('of 1.5 times its cost lets %s complete', async (_name, makeJob) => {
    const { usage } = await run(makeJob(), isolated());
    const capped = await run({ ...makeJob(), limits: { usd: 1.5 * usage.usd } }, isolated());
    expect(capped).toMatchObject({ status: 'complete', usage: { calls: usage.calls } });
  });

  it('goes to finishing items, and not to starting more, while their tools are slow', async () => {
    useFakeTime();
    const wait = () => new Promise((resolve) => setTimeout(resolve, 1000, 'Seen.'));
    const look = defineTool({ name: 'look', description: 'Looks.', input: { type: 'object' }, run: wait });
    const model = countingModel((call) =>
      call.tools.includes('look') && repliesIn(call) < 3
        ? calling('look', { page: repliesIn(call) })
        : { returns: { note: 'Done.' } },
    );
    const result = await inFakeTime(
      run(noteJob(itemsOf(100), { model, tools: [look], limits: { usd: 0.6 } }), isolated()),
    );
    const started = result.boundaries.filter(({ usage }) => usage.calls > 0).length;
    expect(accepted(result)).toBeGreaterThan(25);
    expect(started - accepted(result)).toBeLessThanOrEqual(4);
  });

  it('is never passed in 40 random runs on text in many scripts', async () => {
    for (let seed = 1; seed <= 40; seed++) {
      const { capUsd, billedUsd, reportedUsd } = await runUnderRandomCap(seed);
      expect(billedUsd, `seed ${seed}`).toBeLessThanOrEqual(capUsd);
      expect(reportedUsd, `seed ${seed}`).toBeCloseTo(billedUsd, 9);
    }
  });
});

describe('the bill', () => {
  it('shows interrupted calls apart, and three interruptions do not use up a cap of three times the cost', async () => {
    let [stop, answers] = [undefined, 0];
    const server = await modelServer(async (call) => {
      await new Promise((resolve) => setTimeout(resolve, 10));
      if (++answers % 20 === 0) stop?.abort();
      return { returns: { note: 'Done.' }, usage: { input: Math.ceil(promptOf(call).length / 4), output: 20 } };
    });
    const job = { ...noteJob(itemsOf(200), { limits: { usd: 2.53, concurrency: 16 } }), model: undefined };
    const options = isolated({ env: server.env });
    for (let round = 0; round < 3; round++) {
      stop = new AbortController();
      const stoppable = { ...options, signal: stop.signal };
      expect(await (round === 0 ? run(job, stoppable) : resume(undefined, stoppable))).toMatchObject({
        status: 'cancelled',
      });
    }
    const { status, usage } = await resume(undefined, options);
    expect([status, usage.calls]).toEqual(['complete', 201]);
    expect(usage.answeredUsd).toBeCloseTo((await run(job, isolated({ env: server.env }))).usage.usd, 6);
    expect(usage.answeredUsd + usage.interruptedUsd).toBeCloseTo(usage.usd, 9);
    expect(formatUsage(usage)).toMatch(/, \$0\.\d+, and an estimate of \$[\d.]+ for interrupted calls$/);
  });

  it.each([
    ['before it has begun is free', [], 0],
    ['after it has begun costs its input', claude().slice(0, 1), 0.005],
  ])('for a stream that the provider ends %s', async (_name, before, mostUsd) => {
    const overloaded = { type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } };
    const { url } = await serve(
      events([...before, overloaded]),
      events(claude({ text: '{"note":"Done.","unresolved":[]}' })),
    );
    const job = { name: 'one', task: 'Say it.', model: CLAUDE, root: { returns: NOTE } };
    const { status, usage } = await run(job, isolated({ env: { LLM_API_KEY: KEY, LLM_BASE_URL: url } }));
    expect([status, usage.outputTokens, usage.interruptedUsd > 0]).toEqual(['complete', 5, mostUsd > 0]);
    expect(usage.interruptedUsd ?? 0).toBeLessThanOrEqual(mostUsd);
  });
});
