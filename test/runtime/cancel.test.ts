import { expect, it } from 'vitest';
import { z } from 'zod';
import { registerTool, resume, run } from '../../src/index.ts';
import { scriptedModel } from '../../src/testing.ts';
import { diligent } from '../support/diligent.ts';
import { gate } from '../support/gate.ts';
import { customJob, isolated } from '../support/jobs.ts';
import { calling, following, handingOut, hanging, httpError, statusesOf } from './agents.ts';
import { conversationOf, say, tool } from './conversations.ts';
import { useFakeTime } from './fake-time.ts';

// Time stands still in these tests. A run that ends has therefore waited for no timer, however slow the machine is.

it('reaches grandchildren in a model call, a tool, a retry and an approval; starts nothing and keeps the usage (case 16)', async () => {
  useFakeTime();
  const reached = { calls: gate(), works: gate(), retries: gate(), asks: gate() };
  const signals = [];
  const blocking = (name, signal) => {
    signals.push(signal);
    reached[name].open();
    return hanging();
  };
  const ran = [];
  const tools = [
    tool('work', (_, { signal }) => blocking('works', signal)),
    tool('next', () => ran.push('next')),
    tool('pay', () => ran.push('pay'), { approval: true }),
  ];
  const model = scriptedModel(
    following({
      root: [handingOut(['a'])],
      'root>a': [handingOut(Object.keys(reached))],
      'a>calls': [({ signal }) => blocking('calls', signal)],
      'a>works': [{ calls: [...calling('work').calls, ...calling('next').calls] }],
      'a>retries': [() => Promise.reject(httpError(500, 'Broken'))],
      'a>asks': [calling('pay')],
    }),
  );
  const options = isolated({
    approve: () => reached.asks.open() ?? hanging(),
    onEvent: ({ type }) => type === 'call.retrying' && reached.retries.open(),
  });
  const cancelling = new AbortController();
  const running = say(conversationOf(model, options, { tools }), 'Go.', cancelling);
  await Promise.all(Object.values(reached).map(({ opened }) => opened));
  const made = model.calls.length;
  cancelling.abort();

  const result = await running;
  expect(result).toMatchObject({ status: 'cancelled', usage: { calls: 4 } });
  expect(Object.values(statusesOf(result))).toEqual(Array(5).fill('cancelled'));
  expect(signals.map(({ aborted }) => aborted)).toEqual([true, true]);
  expect([model.calls.length, ran]).toEqual([made, []]);
});

it('does not start a tool with side effects whose start was being recorded', async () => {
  const [cancelling, ran] = [new AbortController(), []];
  const options = isolated({ onEvent: ({ type }) => type === 'tool.started' && cancelling.abort() });
  const model = scriptedModel({ root: [calling('pay')] });
  const conversation = conversationOf(model, options, { tools: [tool('pay', () => ran.push('pay'))] });
  expect([(await say(conversation, 'Go.', cancelling)).status, ran]).toEqual(['cancelled', []]);
});

it.each(['worker', 'root'])("does not wait for a %s's tool that is slow to open", async (role) => {
  const cancelling = new AbortController();
  registerTool(`slow-${role}`, () => cancelling.abort() ?? hanging());
  const job = customJob({ model: scriptedModel({}) });
  job[role] = { ...job[role], tools: [`slow-${role}`] };
  expect(await run(job, isolated({ signal: cancelling.signal }))).toMatchObject({ status: 'cancelled' });
});

it("does not wait for the caller's own check", async () => {
  const cancelling = new AbortController();
  const returns = z.object({ note: z.string() }).refine(() => cancelling.abort() ?? hanging());
  const job = customJob({ model: scriptedModel(diligent), scope: ['A'], worker: { returns } });
  expect(await run(job, isolated({ signal: cancelling.signal }))).toMatchObject({ status: 'cancelled' });
});

it('makes no call if the signal came first, and leaves a run that can be resumed', async () => {
  const [model, options] = [scriptedModel(diligent), isolated()];
  const { runId, status } = await run(customJob({ model }), { ...options, signal: AbortSignal.abort() });
  expect([status, model.calls]).toEqual(['cancelled', []]);
  expect(await resume(runId, { ...options, model })).toMatchObject({ status: 'complete', usage: { calls: 9 } });
});

it('lets a conversation take another message, with every call of the cancelled one answered', async () => {
  const cancelling = new AbortController();
  const model = scriptedModel({
    root: [handingOut(['a']), 'Stopped.'],
    'root>a': [() => cancelling.abort() ?? hanging()],
  });
  const conversation = conversationOf(model, isolated());
  await say(conversation, 'Go.', cancelling);
  expect(await say(conversation, 'Never mind.')).toMatchObject({ status: 'complete', output: 'Stopped.' });
  expect(model.calls.at(-1).messages.map(({ role }) => role)).toEqual(['user', 'assistant', 'tool', 'tool', 'user']);
});
