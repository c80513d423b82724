import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { Scheduler } from '../../src/models/scheduling/scheduler.ts';

const OK = { ok: true };
const failure = (kind, more) => ({ ok: false, kind, message: kind, maybeBilled: false, ...more });
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const never = new AbortController().signal;

/** Time starts at 0, and jitter is the same on every run. */
beforeEach(() => {
  vi.useFakeTimers({ now: 0 });
  let seed = 1;
  vi.spyOn(Math, 'random').mockImplementation(() => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed / 2_147_483_647;
  });
});
afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

/** A provider that takes 5 ms to refuse whatever `refuses` says, and `ms` to answer the rest. */
function provider({ refuses = () => false, ms = 200, retryAfterMs = () => undefined } = {}) {
  const seen = { running: 0, most: 0, refusals: 0, starts: [] };
  seen.attempt = async (begun) => {
    if (refuses(seen)) {
      seen.refusals++;
      await sleep(5);
      return failure('busy', { retryAfterMs: retryAfterMs() });
    }
    seen.starts.push(Date.now());
    seen.most = Math.max(seen.most, ++seen.running);
    await sleep(ms / 4);
    begun();
    await sleep((ms * 3) / 4);
    seen.running--;
    return OK;
  };
  return seen;
}

/** Starts these attempts at once. Each result says when it came. */
async function runAll(attempts, { scheduler = new Scheduler(), ...options } = {}) {
  const running = attempts.map(async (attempt) => ({
    ...(await scheduler.run(attempt, { signal: never, ...options })),
    at: Date.now(),
  }));
  await vi.runAllTimersAsync();
  return Promise.all(running);
}

const lost = (results) => results.filter(({ ok }) => !ok).length;
const lastAt = (results) => Math.max(...results.map(({ at }) => at));

describe('a limit that the provider does not declare', () => {
  it.each([undefined, 1000])(
    'of 8 loses none of 400 calls, in 1.1 times the ideal and 50 refusals (Retry-After: %s)',
    async (asked) => {
      const server = provider({ refuses: ({ running }) => running >= 8, retryAfterMs: () => asked });
      const results = await runAll(times(400, () => server.attempt));
      expect(lost(results)).toBe(0);
      expect(lastAt(results)).toBeLessThanOrEqual(11_000);
      expect(server.refusals).toBeLessThanOrEqual(50);
    },
  );

  it.each([
    [1, 200],
    [3, 200],
    [40, 200],
    [2, 90_000],
  ])('of %i, with calls of %i ms, is found too', async (limit, ms) => {
    const server = provider({ refuses: ({ running }) => running >= limit, ms });
    const results = await runAll(times(limit * 50, () => server.attempt));
    expect(lost(results)).toBe(0);
    expect(lastAt(results)).toBeLessThanOrEqual(1.1 * 50 * ms);
  });

  it('is not imagined when three calls in ten are refused at random', async () => {
    const server = provider({ refuses: () => Math.random() < 0.3, ms: 20_000 });
    const results = await runAll(times(400, () => server.attempt));
    expect(lost(results)).toBe(0);
    expect(lastAt(results)).toBeLessThanOrEqual((400 / 8) * 20_000);
  });

  it.each([100, undefined])(
    'is not imagined when 15 percent are refused at random (Retry-After: %s)',
    async (asked) => {
      for (let round = 0; round < 5; round++) {
        const started = Date.now();
        const server = provider({ refuses: () => Math.random() < 0.15, retryAfterMs: () => asked });
        const results = await runAll(times(400, () => server.attempt));
        // With no refusals, these calls take four rounds.
        expect(lastAt(results) - started).toBeLessThanOrEqual(2 * 4 * 200);
        expect([lost(results), server.most > 100]).toEqual([0, true]);
      }
    },
  );

  it('is found when other calls are refused at random too', async () => {
    const server = provider({ refuses: ({ running }) => running >= 8 || Math.random() < 0.15 });
    expect(lastAt(await runAll(times(400, () => server.attempt)))).toBeLessThanOrEqual(11_000);
    expect(server.refusals).toBeLessThanOrEqual(150);
  });

  it('is not lowered by a few calls that are always refused', async () => {
    const server = provider({ refuses: ({ running }) => running >= 8, ms: 20_000 });
    const doomed = provider({ refuses: () => true });
    const results = await runAll([...times(5, () => doomed.attempt), ...times(400, () => server.attempt)]);
    expect(lost(results)).toBe(5);
    expect(lastAt(results.slice(5))).toBeLessThanOrEqual(1.25 * (400 / 8) * 20_000);
  });

  it('is found again after it has risen', async () => {
    const server = provider({ refuses: ({ running }) => running >= (Date.now() < 3000 ? 4 : 32) });
    await runAll(times(1000, () => server.attempt));
    expect(server.most).toBe(32);
  });

  it.each([true, false])('of 50 calls in each minute loses none of 400 (Retry-After: %s)', async (tells) => {
    const minute = (ms) => Math.floor(ms / 60_000);
    const server = provider({
      refuses: ({ starts }) => starts.filter((at) => minute(at) === minute(Date.now())).length >= 50,
      retryAfterMs: () => (tells ? 60_000 - (Date.now() % 60_000) : undefined),
    });
    const results = await runAll(times(400, () => server.attempt));
    expect(lost(results)).toBe(0);
    expect(lastAt(results)).toBeLessThan(8 * 60_000);
  });

  it.each([1200, 10_000])('of one call in each %i ms loses none of 200', async (gap) => {
    const server = provider({ refuses: ({ starts }) => Date.now() < starts.at(-1) + gap, ms: 3000 });
    expect(lost(await runAll(times(200, () => server.attempt)))).toBe(0);
  });

  it('loses nothing to a server that queues in silence, and answers one call a minute', async () => {
    const queue = [];
    const serve = async () => {
      const [call] = queue;
      clearTimeout(call.stall);
      call.begun();
      await sleep(60_000);
      queue.shift().resolve(OK);
      if (queue.length > 0) serve();
    };
    const attempt = (begun) =>
      new Promise((resolve) => {
        const giveUp = () => queue.splice(queue.indexOf(call), 1)[0].resolve(failure('transient', { stalled: true }));
        const call = { begun, resolve, stall: setTimeout(giveUp, 300_000) };
        if (queue.push(call) === 1) serve();
      });
    const results = await runAll(times(200, () => attempt));
    expect(lost(results)).toBe(0);
    expect(lastAt(results)).toBeLessThanOrEqual(1.05 * 200 * 60_000);
  });
});

describe('concurrency', () => {
  it('starts at 16, and grows while nothing is refused', async () => {
    const server = provider();
    const results = await runAll(times(1000, () => server.attempt));
    expect(server.starts.filter((at) => at === 0)).toHaveLength(16);
    expect(lastAt(results)).toBeLessThanOrEqual(5 * 200);
  });

  it.each([1, 40])("never passes the job's limit of %i", async (concurrency) => {
    const server = provider();
    await runAll(
      times(200, () => server.attempt),
      { scheduler: new Scheduler({ concurrency }) },
    );
    expect(server.most).toBe(concurrency);
  });

  it('serves an agent that is under way before those that have not started', async () => {
    const scheduler = new Scheduler({ concurrency: 1 });
    const order = [];
    const start = (name, urgent) => scheduler.run(async () => order.push(name) && OK, { signal: never, urgent });
    await Promise.all([start('first'), start('new'), start('under way', true)]);
    expect(order).toEqual(['first', 'under way', 'new']);
  });

  it('gets a slot back from an attempt that throws', async () => {
    const scheduler = new Scheduler({ concurrency: 1 });
    await expect(scheduler.run(() => Promise.reject(new Error('Disk full')), { signal: never })).rejects.toThrow(
      'Disk full',
    );
    expect(await scheduler.run(async () => OK, { signal: never })).toBe(OK);
  });
});

describe('a retry', () => {
  /** Gives these results in turn, and then the last one again. */
  function scripted(...results) {
    const tries = [];
    return Object.assign(async () => results[Math.min(tries.push(Date.now()), results.length) - 1], { tries });
  }

  it('comes no sooner than Retry-After, is announced, and holds up no other call', async () => {
    const refused = scripted(failure('busy', { retryAfterMs: 20_000 }), OK);
    const onRetry = vi.fn();
    const [first, ...others] = await runAll([refused, ...times(40, () => provider().attempt)], { onRetry });
    expect(first.ok).toBe(true);
    expect(refused.tries[1]).toBeGreaterThanOrEqual(20_000);
    expect(onRetry.mock.calls).toEqual([[expect.objectContaining({ kind: 'busy' }), refused.tries[1]]]);
    expect(lastAt(others)).toBeLessThanOrEqual(400);
  });

  it('is given up at once when the provider asks for an hour', async () => {
    const [result] = await runAll([scripted(failure('busy', { retryAfterMs: 3_600_000 }))]);
    expect(result).toMatchObject({ ok: false, at: 0, message: expect.stringContaining('3600 s') });
  });

  it('has jitter, so that calls that failed together do not return together', async () => {
    const attempts = times(10, () => scripted(failure('transient'), OK));
    await runAll(attempts);
    expect(new Set(attempts.map(({ tries }) => tries[1])).size).toBeGreaterThan(7);
  });

  it('is not used up by waiting for capacity', async () => {
    const attempt = scripted(...times(6, () => failure('busy')), ...times(4, () => failure('transient')), OK);
    expect(lost(await runAll([attempt]))).toBe(0);
  });

  it.each([
    [failure('transient'), 5],
    [failure('transient', { stalled: true }), 2],
    [failure('rejected'), 1],
    [failure('overflow'), 1],
  ])('of %j ends after %i tries', async (result, count) => {
    const attempt = scripted(result);
    expect(await runAll([attempt])).toMatchObject([{ ok: false, kind: result.kind }]);
    expect(attempt.tries).toHaveLength(count);
  });

  it('ends visibly for a call that never answers and one that always gets 429, and their siblings finish', async () => {
    const silent = () => sleep(300_000).then(() => failure('transient', { stalled: true }));
    const [stalled, refused, ...siblings] = await runAll([
      silent,
      scripted(failure('busy')),
      ...times(100, () => provider().attempt),
    ]);
    expect(stalled).toMatchObject({ stalled: true, message: expect.stringContaining('tried 2 times') });
    expect(refused).toMatchObject({ kind: 'busy', message: expect.stringContaining('still refused after') });
    expect(refused.at).toBeLessThan(90_000);
    expect([lost(siblings), lastAt(siblings) <= 1000]).toEqual([0, true]);
  });

  it('does not make 400 calls each find out that the provider refuses everything', async () => {
    const server = provider({ refuses: () => true });
    const results = await runAll(times(400, () => server.attempt));
    expect(lost(results)).toBe(400);
    expect(lastAt(results)).toBeLessThan(90_000);
    expect(server.refusals).toBeLessThan(50);
  });

  it('is never made after a wrong key, and nor is any call that waits', async () => {
    const attempt = scripted(failure('fatal'));
    const results = await runAll(times(100, () => attempt));
    expect(results.every(({ kind }) => kind === 'fatal')).toBe(true);
    expect(attempt.tries).toHaveLength(16);
  });
});

describe('cancelling', () => {
  it.each([
    ['a slot', { scheduler: new Scheduler({ concurrency: 1 }) }, provider({ ms: 2000 }), 1],
    ['a sibling', { warm: 'prefix' }, provider({ ms: 8000 }), 1],
    ['a retry', {}, provider({ refuses: () => true, retryAfterMs: () => 30_000 }), 0],
  ])('ends at once the calls that wait for %s, and starts none', async (_what, options, server, started) => {
    const controller = new AbortController();
    setTimeout(() => controller.abort(), 1000);
    const results = await runAll(
      times(10, () => server.attempt),
      { ...options, signal: controller.signal },
    );
    expect(results.slice(started)).toMatchObject(
      times(10 - started, () => ({ kind: 'cancelled', maybeBilled: false, at: 1000 })),
    );
    expect(server.starts).toHaveLength(started);
  });
});

describe('siblings', () => {
  it('wait until the reply to the first has begun, when their prefix can be cached', async () => {
    const server = provider();
    await runAll(
      times(4, () => server.attempt),
      { warm: 'prefix' },
    );
    expect(server.starts).toEqual([0, 50, 50, 50]);
  });

  it('start together when it cannot', async () => {
    const server = provider();
    await runAll(times(4, () => server.attempt));
    expect(server.starts).toEqual([0, 0, 0, 0]);
  });

  it.each([
    ['fails', () => sleep(30).then(() => failure('rejected')), 30],
    ['is silent', () => sleep(300_000).then(() => OK), 10_000],
  ])('go on when the first %s', async (_how, first, at) => {
    const server = provider();
    await runAll([first, server.attempt, server.attempt], { warm: 'prefix' });
    expect(server.starts).toEqual([at, at]);
  });
});
