import { expect, it } from 'vitest';
import { exportRun, resume, run } from '../../src/index.ts';
import { isolated } from '../support/jobs.ts';
import { chat, claude } from './streams.ts';
import { CLAUDE, events, KEY, serve, whole } from './wire.ts';

const NOTE = '{"note":"Done.","unresolved":[]}';
const returns = { type: 'object', properties: { note: { type: 'string' } }, required: ['note'] };
const ANSWER = events(chat({ text: NOTE, usage: { prompt_tokens: 1000, completion_tokens: 100 } }));
const OUT_OF_QUOTA = whole({ error: { code: 'insufficient_quota', message: 'You have no credit' } }, 429);
const GONE = whole({ error: { code: 'model_not_found', message: 'No such model' } }, 404);
const OVERLOADED = whole({ error: { message: 'Overloaded' } }, 529);

/** A job whose model is `first/m`, and whose fallback models are `second/m` and perhaps `third/m`. */
function jobOn(servers, { items = 3, ...more } = {}) {
  const names = ['first', 'second', 'third'].slice(0, servers.length);
  const role = { returns, maxOutputTokens: 100 };
  return {
    name: 'notes',
    task: 'Write a note.',
    scope: Array.from({ length: items }, (_, i) => `Item ${i}`),
    worker: role,
    root: role,
    providers: Object.fromEntries(names.map((name, i) => [name, { baseUrl: servers[i].url }])),
    prices: Object.fromEntries(names.map((name, i) => [`${name}/m`, { input: 10 ** i, output: 10 ** (i + 1) }])),
    model: 'first/m',
    fallback: names.slice(1).map((name) => `${name}/m`),
    ...more,
  };
}

it.each([
  ['out of quota', OUT_OF_QUOTA],
  ['gone', GONE],
  ['overloaded', OVERLOADED],
  ['down', whole({ error: { message: 'Bad gateway' } }, 502)],
  ['asking for a long wait', whole({ error: { message: 'Slow down' } }, 429, { 'retry-after': '60' })],
])('when the model is %s, the fallback answers, and the queued calls do not try the model', async (_, refusal) => {
  const [first, second] = [await serve(refusal), await serve(ANSWER)];
  const warnings = [];
  const onEvent = ({ type, message }) => type === 'warning' && warnings.push(message);
  const result = await run(jobOn([first, second], { items: 200, limits: { concurrency: 4 } }), isolated({ onEvent }));
  expect(result.status).toBe('complete');
  expect(second.requests).toHaveLength(201);
  expect(first.requests.length).toBeLessThan(50);
  expect(warnings).toEqual([expect.stringContaining('Calls go to a fallback model. first/m: HTTP')]);
});

it('charges each model at its own price, and says which one answered', async () => {
  const [first, second] = [await serve(ANSWER, OUT_OF_QUOTA), await serve(ANSWER)];
  const options = isolated();
  const result = await run(jobOn([first, second], { items: 2, limits: { concurrency: 1 } }), options);
  expect(result.usageByModel).toMatchObject({
    'first/m': { calls: 1, usd: 0.002 },
    'second/m': { calls: 2, usd: 0.04 },
  });
  expect(result.usage.usd).toBe(0.042);
  expect(result.boundaries.map(({ answeredBy }) => answeredBy)).toEqual([undefined, ['second/m']]);
  expect(await exportRun(result.runId, options)).toContain(
    'Answered by second/m, because first/m was not available: root, Item 1.',
  );
});

it('goes down the list', async () => {
  const servers = [await serve(GONE), await serve(OUT_OF_QUOTA), await serve(ANSWER)];
  expect((await run(jobOn(servers), isolated())).usageByModel['third/m'].calls).toBe(4);
});

it('stays with a model that refuses only for a moment', async () => {
  const [first, second] = [await serve(OVERLOADED, ANSWER), await serve(ANSWER)];
  expect((await run(jobOn([first, second]), isolated())).status).toBe('complete');
  expect(second.requests).toEqual([]);
});

it('does not pass on a request that the model rejects', async () => {
  const [first, second] = [await serve(whole({ error: { message: 'Bad image' } }, 400)), await serve(ANSWER)];
  expect((await run(jobOn([first, second]), isolated())).status).toBe('failed');
  expect(second.requests).toEqual([]);
});

it('goes back to an overloaded model when its fallback is gone', async () => {
  const second = await serve(GONE);
  const first = await serve((response) => (second.requests.length > 0 ? ANSWER : OVERLOADED)(response));
  expect((await run(jobOn([first, second], { items: 1 }), isolated())).status).toBe('complete');
});

it('stops the run, resumably, when no model is left', async () => {
  let reply = OUT_OF_QUOTA;
  const [first, second] = [await serve((response) => reply(response)), await serve(GONE)];
  const options = isolated();
  const stopped = await run(jobOn([first, second]), options);
  expect(stopped).toMatchObject({ status: 'failed', cause: { code: 'fatal' }, usage: { usd: 0 } });
  reply = ANSWER;
  expect((await resume(stopped.runId, options)).usageByModel['first/m'].calls).toBe(4);
});

it("keeps the dollar cap at a dearer fallback's price, and holds back its write-up", async () => {
  const [first, second] = [await serve(OUT_OF_QUOTA), await serve(ANSWER)];
  const result = await run(jobOn([first, second], { items: 40, limits: { usd: 0.5 } }), isolated());
  expect(result).toMatchObject({ status: 'partial', output: { note: 'Done.' } });
  expect(result.usage.usd).toBeLessThanOrEqual(0.5);
});

it('refuses a dollar cap when a fallback has no price, and a fallback that has no key', async () => {
  const servers = [await serve(ANSWER), await serve(ANSWER)];
  const prices = { 'first/m': { input: 1, output: 1 } };
  await expect(run(jobOn(servers, { prices, limits: { usd: 1 } }), isolated())).rejects.toThrow('second/m is unknown');
  await expect(run(jobOn(servers, { fallback: CLAUDE }), isolated())).rejects.toThrow('Set ANTHROPIC_API_KEY');
  expect(servers[0].requests).toEqual([]);
});

it("lets a role turn the job's fallback off", async () => {
  const [first, second] = [await serve(OUT_OF_QUOTA), await serve(ANSWER)];
  const result = await run(jobOn([first, second], { worker: { returns, fallback: [] } }), isolated());
  expect(result.cause.code).toBe('fatal');
  expect(second.requests).toEqual([]);
});

it("sends a fallback the transcript without the other model's signed reasoning", async () => {
  const [start, ...rest] = claude({ text: 'Not JSON.' });
  const thinking = [
    { type: 'content_block_start', index: 1, content_block: { type: 'thinking', thinking: '' } },
    { type: 'content_block_delta', index: 1, delta: { type: 'thinking_delta', thinking: 'A private thought.' } },
    { type: 'content_block_delta', index: 1, delta: { type: 'signature_delta', signature: 'c2lnbmVk' } },
    { type: 'content_block_stop', index: 1 },
  ];
  const [first, second] = [await serve(events([start, ...thinking, ...rest]), GONE), await serve(ANSWER)];
  const job = jobOn([first, second], { model: CLAUDE, scope: undefined, worker: undefined });
  await run(job, isolated({ env: { ANTHROPIC_API_KEY: KEY, ANTHROPIC_BASE_URL: first.url } }));
  expect(JSON.stringify(first.requests[1].body)).toContain('A private thought.');
  expect(second.requests[0].body.messages[2]).toEqual({ role: 'assistant', content: 'Not JSON.' });
});
