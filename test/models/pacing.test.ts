import { describe, expect, it } from 'vitest';
import { createRandom } from '../../eval/cap/random.ts';
import { run } from '../../src/index.ts';
import { readRateLimits } from '../../src/models/scheduling/rate-limits.ts';
import { scriptedModel } from '../../src/testing.ts';
import { inFakeTime, useFakeTime } from '../runtime/fake-time.ts';
import { isolated } from '../support/jobs.ts';
import { claude } from './streams.ts';
import { ask, CLAUDE, events, whole } from './wire.ts';

const MINUTE = 60_000;
const NOTE = { type: 'object', required: ['note'], properties: { note: { type: 'string' } } };

const openAi = (name, { limit, remaining, resetMs }) => ({
  [`x-ratelimit-limit-${name}`]: `${limit}`,
  [`x-ratelimit-remaining-${name}`]: `${Math.floor(remaining)}`,
  [`x-ratelimit-reset-${name}`]: `${Math.ceil(resetMs)}ms`,
});
const anthropic = (name, { limit, remaining, resetMs }) => ({
  [`anthropic-ratelimit-${name}-limit`]: `${limit}`,
  [`anthropic-ratelimit-${name}-remaining`]: `${Math.round(remaining / 1000) * 1000}`,
  [`anthropic-ratelimit-${name}-reset`]: new Date(Math.ceil((Date.now() + resetMs) / 1000) * 1000).toISOString(),
});

/** A model with a limit for each minute, which comes back steadily or, with `allAtOnce`, as each minute ends. */
function limitedModel({ name, limit, cost, format = openAi, allAtOnce = false }) {
  const started = Date.now();
  const random = createRandom(1);
  const seen = { refusals: 0, used: 0 };
  let [remaining, last] = [limit, 0];
  const answering = scriptedModel(() => ({ returns: { note: 'Done.' } }));
  const doGenerate = async (options) => {
    const now = Date.now() - started;
    const refill = allAtOnce ? Math.floor(now / MINUTE) - Math.floor(last / MINUTE) : (now - last) / MINUTE;
    [remaining, last] = [Math.min(limit, remaining + refill * limit), now];
    const price = cost(JSON.stringify(options.prompt).length / 4);
    const fits = price <= remaining;
    if (fits) remaining -= price;
    const timeUntil = (level) => (allAtOnce ? MINUTE - (now % MINUTE) : ((level - remaining) / limit) * MINUTE);
    const headers = format(name, { limit, remaining, resetMs: timeUntil(limit) });
    if (!fits) {
      seen.refusals++;
      const responseHeaders = { ...headers, 'retry-after': `${Math.ceil(timeUntil(price) / 1000)}` };
      throw Object.assign(new Error('Rate limit reached'), { statusCode: 429, responseHeaders });
    }
    seen.used += price;
    await new Promise((resolve) => setTimeout(resolve, random.int(500, 1500)));
    return { ...(await answering.doGenerate(options)), response: { headers } };
  };
  return { ...answering, doGenerate, seen };
}

async function runItems(count, model, options = {}) {
  const scope = Array.from({ length: count }, (_, i) => `Item ${i}`);
  const worker = { task: `{item}: ${'Look into it. '.repeat(300)}`, returns: NOTE };
  const job = { name: 'notes', task: 'Sum up.', scope, model, worker, root: { returns: NOTE } };
  const [started, warnings] = [Date.now(), []];
  const onEvent = (event) => event.type === 'warning' && warnings.push(event.message);
  const result = await inFakeTime(run(job, isolated({ onEvent, ...options })));
  return { ...result, warnings, ms: Date.now() - started };
}

describe('a limit that the headers report', () => {
  it.each([
    ['requests', { name: 'requests', limit: 30, cost: () => 1 }, 0],
    ['input tokens', { name: 'input-tokens', limit: 40_000, cost: (input) => input, format: anthropic }, 0],
    ['output tokens', { name: 'output-tokens', limit: 30_000, cost: () => 1000, format: anthropic }, 2],
    ['tokens, mostly cached', { name: 'tokens', limit: 6000, cost: (input) => input / 8 }, 0],
    ['tokens, with the bound on the reply', { name: 'tokens', limit: 300_000, cost: (input) => input + 8000 }, 0],
  ])('on %s is kept to, in 1.1 times the ideal', async (_name, limit, refusals) => {
    useFakeTime();
    const model = limitedModel(limit);
    const { status, ms, warnings } = await runItems(150, model);
    expect([status, warnings]).toEqual(['complete', [expect.stringContaining(`rate limit of ${limit.limit}`)]]);
    expect(model.seen.refusals).toBeLessThanOrEqual(refusals);
    expect(ms).toBeLessThanOrEqual(1.1 * (model.seen.used / limit.limit - 1) * MINUTE);
  });

  it('that comes back all at once costs a refusal or two each minute', async () => {
    useFakeTime();
    const model = limitedModel({ name: 'requests', limit: 30, cost: () => 1, allAtOnce: true });
    const { status, ms } = await runItems(140, model);
    expect([status, Math.floor(ms / MINUTE)]).toEqual(['complete', 4]);
    expect(model.seen.refusals).toBeLessThanOrEqual(8);
  });

  it('does not hold up a run that is cancelled, and the calls that waited are free', async () => {
    useFakeTime();
    const stop = new AbortController();
    setTimeout(() => stop.abort(), 10_000);
    const model = limitedModel({ name: 'requests', limit: 20, cost: () => 1 });
    const { status, ms, usage } = await runItems(100, model, { signal: stop.signal });
    expect([status, ms, usage.calls]).toEqual(['cancelled', 10_000, 22]);
    expect(usage.inputTokens).toBeLessThan(30 * 1500);
  });
});

describe('the headers', () => {
  it.each([
    ['6m0s', 360_000],
    ['1h2m3.5s', 3_723_500],
    ['20ms', 20],
    ['7', 7000],
    ['2026-01-01T00:00:30Z', 30_000],
    ['soon', undefined],
  ])('give a reset of %s', (reset, resetMs) => {
    const report = { limit: 100, remaining: 5, resetMs };
    const headers = {
      ...openAi('tokens', report),
      'x-ratelimit-reset-tokens': reset,
      date: 'Thu, 01 Jan 2026 00:00:00 GMT',
    };
    expect(readRateLimits(headers)).toEqual([{ name: 'tokens', ...report }]);
  });

  it('give no limit if a figure is missing or -1', () => {
    const headers = {
      'x-ratelimit-remaining-requests': '5',
      ...openAi('tokens', { limit: -1, remaining: -1, resetMs: 0 }),
    };
    expect(readRateLimits(headers)).toEqual([]);
  });

  it.each([
    ['a stream', events(claude())],
    ['a refusal', whole({ error: { message: 'Too many' } }, 429)],
  ])('of %s reach the caller', async (_name, reply) => {
    const limits = [];
    const withHeaders = (response) => {
      response.setHeaders(new Headers(anthropic('tokens', { limit: 9000, remaining: 2000, resetMs: 5000 })));
      reply(response);
    };
    await ask(CLAUDE, withHeaders, { onHeaders: (headers) => limits.push(...readRateLimits(headers)) });
    expect(limits).toMatchObject([{ name: 'tokens', limit: 9000, remaining: 2000 }]);
  });
});
