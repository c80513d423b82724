// biome-ignore-all lint/suspicious/noTemplateCurlyInString: `${NAME}` is the syntax under test.
import { readFileSync } from 'node:fs';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { plan, run } from '../../src/api/library.ts';
import { download } from '../../src/sources/web/download.ts';
import { buildHeaders } from '../../src/sources/web/headers.ts';
import { diligent } from '../support/diligent.ts';
import { findingsJob, isolated, pageOf } from '../support/jobs.ts';
import { modelServer } from '../support/server.ts';
import { cause } from './documents.ts';
import { serve, withoutProxy } from './site.ts';

beforeEach(withoutProxy);
afterEach(() => vi.unstubAllEnvs());

const answer =
  (status, headers = {}, body = pageOf('Northbeam', 0)) =>
  (_request, response) =>
    response.writeHead(status, { 'content-type': 'text/html', ...headers }).end(body);
const page = answer(200);
/** Gives each answer once, and the page after that. */
const inTurn =
  (...answers) =>
  (request, response) =>
    (answers.shift() ?? page)(request, response);
const get = (url, { web, ...more } = {}) =>
  download(url, {
    reach: 'any',
    env: {},
    limits: { backoffSeconds: 0 },
    web: { requestsPerSecond: 1000, ...web },
    ...more,
  });
const sent = ({ seen }, name) => seen.requests.map(({ headers }) => headers[name]);

describe('headers', () => {
  test("the user agent is the job's, else the environment's, else the package and its version", async () => {
    const site = await serve(page);
    const env = { BRIEFTREE_USER_AGENT: 'From the environment', EMAIL: 'a@example.com' };
    await get(site.url, { env, web: { userAgent: 'Example ${EMAIL}' } });
    await get(site.url, { env });
    await get(site.url);
    const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
    expect(sent(site, 'user-agent')).toEqual(['Example a@example.com', 'From the environment', `brieftree/${version}`]);
  });

  test("a job's settings reach its sources, the fetch tool and plan", async () => {
    const site = await serve(page);
    const model = await modelServer((call) =>
      call.turn === 1 && call.tools.includes('fetch')
        ? { calls: [{ tool: 'fetch', input: { url: `${site.url}fetched` } }] }
        : diligent(call),
    );
    const web = { userAgent: 'Example', headers: { [site.host]: { 'X-Api-Key': '${SITE_KEY}' } } };
    const more = { web, sources: [`${site.url}listed`], allowHosts: [site.host], worker: { tools: ['fetch'] } };
    const job = findingsJob({ scope: ['Northbeam'], ...more });
    const options = isolated({ env: { ...model.env, SITE_KEY: 'key-0123456789' } });
    await plan(job, options);
    await run(job, options);
    expect(site.seen.requests.map(({ url, headers }) => [url, headers['user-agent'], headers['x-api-key']])).toEqual(
      ['/listed', '/listed', '/fetched'].map((url) => [url, 'Example', 'key-0123456789']),
    );
  });

  test.each(['127.0.0.1', 'localhost'])(
    'they follow a redirect within a host, and not to another server on %s',
    async (name) => {
      const other = await serve(page);
      const site = await serve(
        inTurn(answer(302, { location: '/a' }), answer(307, { location: `http://${name}:${other.port}/` })),
      );
      await get(site.url, { web: { headers: { '127.0.0.1': { Authorization: 'secret' } } } });
      expect([sent(site, 'authorization'), sent(other, 'authorization')]).toEqual([['secret', 'secret'], [undefined]]);
    },
  );

  test.each([
    ['https://example.com/', ['http://example.com/'], 'any', 'secret'],
    ['https://example.com/', [], { allowHosts: [] }, 'secret'],
    ['http://example.com/', ['https://example.com/'], 'any', null],
    ['http://example.com/b', ['https://example.com/', 'http://example.com/a'], 'any', null],
    ['http://example.com/', [], { allowHosts: [] }, null],
    ['https://www.example.com/', ['https://example.com/'], 'any', null],
  ])('%s after %j with reach %j gets %s', (url, earlier, reach, value) => {
    const web = { headers: { 'Example.com': { 'X-Key': 'secret' } } };
    const headers = buildHeaders(
      new URL(url),
      earlier.map((one) => new URL(one)),
      { reach, web },
    );
    expect(headers.get('x-key')).toBe(value);
  });

  test('a missing or unusable variable is named, without its value, and nothing is sent', async () => {
    const site = await serve(page);
    const web = { headers: { [site.host]: { 'X-Key': '${SITE_KEY}' } } };
    expect(await cause(get(site.url, { web }))).toMatch(/SITE_KEY is not set, and X-Key in `web.headers`/);
    const unusable = await cause(get(site.url, { web, env: { SITE_KEY: 'top\nsecret' } }));
    expect(unusable).toMatch(/X-Key .* line break/);
    expect(unusable).not.toContain('secret');
    expect(site.seen.connections).toBe(0);
  });

  test.each([
    [401, 'web.headers'],
    [403, 'web.userAgent'],
  ])('status %i names %s, and is not tried again', async (status, setting) => {
    const site = await serve(answer(status));
    expect(await cause(get(site.url))).toContain(setting);
    expect(site.seen.requests).toHaveLength(1);
  });
});

describe('retries', () => {
  test.each([
    ...[202, 408, 429, 500, 502, 503, 504, 522].map((status) => [`status ${status}`, answer(status, {}, 'Later.')]),
    ['403 with Retry-After', answer(403, { 'retry-after': '0' })],
    ['a Retry-After that means nothing', answer(429, { 'retry-after': 'soon' })],
    ['a dropped connection', (request) => request.socket.destroy()],
    ['a reset connection', (request) => request.socket.resetAndDestroy()],
    [
      'half a body',
      (request, response) => response.writeHead(200, { 'content-length': 99 }).write('a', () => request.socket.end()),
    ],
    ['half a chunked body', (request, response) => response.write('a', () => request.socket.end())],
  ])('the page is read after %s', async (_name, failure) => {
    const site = await serve(inTurn(failure, failure));
    expect(String((await get(site.url)).bytes)).toBe(pageOf('Northbeam', 0));
    expect(site.seen.requests).toHaveLength(3);
  });

  test.each([
    [502, {}, 5, 'tried 5 times'],
    [429, {}, 8, 'web.requestsPerSecond'],
    [429, { 'retry-after': '3600' }, 1, 'a wait of 3600 s'],
    [
      503,
      { date: 'Mon, 01 Jan 2001 00:00:00 GMT', 'retry-after': 'Mon, 01 Jan 2001 00:10:00 GMT' },
      1,
      'a wait of 600 s',
    ],
    [404, {}, 1, 'status 404'],
  ])('a lasting %i with %j ends after %i tries', async (status, headers, tries, message) => {
    const site = await serve(answer(status, headers));
    expect(await cause(get(site.url))).toContain(message);
    expect(site.seen.requests).toHaveLength(tries);
  });

  test('a wait can be cancelled', async () => {
    const stop = new AbortController();
    const site = await serve(answer(429, { 'retry-after': '200' }));
    site.server.on('connection', (socket) => socket.on('close', () => stop.abort(new Error('stop'))));
    await expect(get(site.url, { signal: stop.signal })).rejects.toThrow(/^stop$/);
  });
});

// These tests bound times only from below, so a slow machine cannot fail them.
describe('pacing', () => {
  test.each([
    [undefined, 800],
    [20, 200],
  ])('with requestsPerSecond %s, five requests are spread over at least %i ms', async (requestsPerSecond, ms) => {
    const site = await serve(page);
    const start = performance.now();
    await Promise.all([1, 2, 3, 4, 5].map((n) => get(site.url + n, { web: { requestsPerSecond } })));
    expect(site.seen.requests[4].at - start).toBeGreaterThanOrEqual(ms);
  });

  test('a 429 holds back the other requests to its host', async () => {
    const [site, other] = [await serve(inTurn(answer(429, { 'retry-after': '1' }))), await serve(page)];
    const closed = new Promise((resolve) => site.server.once('connection', (socket) => socket.on('close', resolve)));
    const refused = get(site.url);
    await closed;
    await get(other.url);
    await Promise.all([refused, get(`${site.url}second`)]);
    const [first, ...later] = site.seen.requests;
    expect(later.map(({ at }) => at - first.at >= 990)).toEqual([true, true]);
  });
});

describe('challenge pages', () => {
  test.each([
    [202, { 'x-amzn-waf-action': 'challenge' }, ''],
    [405, { 'x-amzn-waf-action': 'captcha' }, '<p>Solve this.</p>'],
    [403, { 'cf-mitigated': 'challenge' }, '<p>Wait.</p>'],
    [429, { 'x-vercel-mitigated': 'challenge' }, '<p>Wait.</p>'],
    [503, {}, '<title>Just a moment...</title>'],
    [200, {}, '<p>Einen Moment.</p><script>window._cf_chl_opt = {};</script>'],
    [200, {}, '<p>Please enable JS.</p><script src="https://ct.captcha-delivery.com/c.js"></script>'],
    [200, {}, '<h1>Making sure you&#39;re not a bot!</h1>'],
  ])('%i %j %s is unreadable, with advice', async (status, headers, body) => {
    const site = await serve(answer(status, headers, body));
    expect(await cause(get(site.url))).toMatch(/a challenge page.*save the page/);
    expect(site.seen.requests).toHaveLength(1);
  });

  test.each([
    [
      'an article about challenges',
      `<title>Just a moment...</title><p>${'It says "verify you are human". '.repeat(50)}</p>`,
    ],
    [
      'a short page behind Cloudflare',
      '<p>Team costs $49.</p><script src="/cdn-cgi/challenge-platform/scripts/jsd/main.js"></script>',
    ],
  ])('%s is read', async (_name, body) => {
    const site = await serve(answer(200, { server: 'cloudflare' }, body));
    expect(String((await get(site.url)).bytes)).toBe(body);
  });
});
