import { connect } from 'node:net';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { verifyClaims } from '../../src/claims/verify.ts';
import { readSource } from '../../src/sources/read.ts';
import { download } from '../../src/sources/web/download.ts';
import { isAllowedHost, isPublicAddress, mayReach } from '../../src/sources/web/reach.ts';
import { folder } from '../support/folder.ts';
import { cause } from './documents.ts';
import { serve, withoutProxy } from './site.ts';

// Every request in this file goes to a server that the test has started on the loopback address.

vi.mock(import('../../src/sources/web/reach.ts'), { spy: true });

beforeEach(withoutProxy);
afterEach(() => {
  vi.unstubAllEnvs();
  vi.mocked(mayReach).mockReset();
});

const page = (_request, response) =>
  response.setHeader('content-type', 'text/html; charset=iso-8859-1').end('<p>Team costs £49.</p>', 'latin1');
const redirect = (to) => (request, response) => response.writeHead(302, { location: to(request.url) }).end();
const PUBLIC_ONLY = { allowHosts: [] };

describe('the address rule', () => {
  test.each(
    `127.0.0.1 127.9.9.9 0.0.0.0 10.1.2.3 172.16.0.1 172.31.255.255 192.168.1.1 169.254.1.1 100.64.0.1 198.18.0.1
    192.0.2.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 fe80::1 fc00::1 fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1
    ::10.0.0.1 64:ff9b::a00:1 2002:a00:1:: 2001::1 2001:db8::1 2130706433 0x7f.1 localhost`.split(/\s+/),
  )('%s is not public', (address) => {
    expect(isPublicAddress(address)).toBe(false);
  });

  test.each(['11.0.0.1', '172.32.0.1', '100.128.0.1', '2a00::1'])('%s is public', (address) => {
    expect(isPublicAddress(address)).toBe(true);
  });

  test.each([
    ['Wiki.Corp', 'http://wiki.corp:8080/', true],
    ['wiki.corp:443', 'https://wiki.corp/', true],
    ['wiki.corp:80', 'http://wiki.corp/', true],
    ['::1', 'http://[::1]:3000/', true],
    ['[::1]:3000', 'http://[::1]:3000/', true],
    ['wiki.corp:80', 'https://wiki.corp/', false],
    ['wiki.corp', 'http://a.wiki.corp/', false],
    ['wiki.corp', 'http://wiki.corp@other.corp/', false],
  ])('%s allows %s: %s', (entry, url, allowed) => {
    expect(isAllowedHost(new URL(url), { allowHosts: [entry] })).toBe(allowed);
  });
});

describe('a URL that a model chose', () => {
  test.each(['127.0.0.1', 'localhost', '2130706433', '0x7f.1', '[::ffff:127.0.0.1]'])(
    'does not reach %s',
    async (name) => {
      const { port, seen } = await serve(page);
      expect(await cause(download(`http://${name}:${port}/`, { reach: PUBLIC_ONLY }))).toContain(
        'not a public address',
      );
      expect(seen.connections).toBe(0);
    },
  );

  test('reaches an allowed host, but no other through its redirect', async () => {
    const other = await serve(page);
    const first = await serve(redirect(() => other.url));
    const read = (...allowHosts) => readSource({ url: first.url }, { baseDir: '.', reach: { allowHosts } });
    expect(await cause(read(first.host))).toContain(`${other.host} is not a public address`);
    expect(other.seen.connections).toBe(0);
    expect((await read(first.host, other.host)).passages).toMatchObject([{ text: 'Team costs £49.' }]);
  });

  test('is fetched from the address that was checked', async () => {
    const { port } = await serve(page);
    vi.mocked(mayReach).mockReturnValue(true);
    const { bytes } = await download(`http://localhost:${port}/`, { reach: PUBLIC_ONLY });
    expect(String(bytes)).toContain('Team costs');
    expect(mayReach).toHaveBeenCalledWith(expect.anything(), '127.0.0.1', PUBLIC_ONLY);
  });

  test('goes to a proxy only once it is checked, and as an address', async () => {
    const [site, proxy] = [await serve(page), await serve(page)];
    const tunnels = [];
    proxy.server.on('connect', (request, socket) => {
      tunnels.push(request.url);
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      socket
        .on('error', () => socket.destroy())
        .pipe(connect(site.port, '127.0.0.1'))
        .pipe(socket);
    });
    vi.stubEnv('http_proxy', proxy.url);
    const get = () => download(`http://localhost:${site.port}/`, { reach: PUBLIC_ONLY });
    expect(await cause(get())).toContain('not a public address');
    expect(tunnels).toEqual([]);

    vi.mocked(mayReach).mockReturnValue(true);
    expect(String((await get()).bytes)).toContain('Team costs');
    expect(tunnels).toEqual([site.host]);
  });
});

describe('a download', () => {
  const get = ({ url }, limits = {}, signal?) =>
    download(url, { reach: 'any', limits: { backoffSeconds: 0, ...limits }, web: { requestsPerSecond: 1000 }, signal });

  test('follows five redirects and no more', async () => {
    const hop = redirect((path) => `${path}x`);
    const after = (hops) => serve((request, response) => (request.url.length > hops ? page : hop)(request, response));
    expect((await get(await after(5))).url).toMatch(/\/xxxxx$/);
    expect(await cause(get(await after(6)))).toContain('it redirects more than 5 times');
  });

  test('is never a file, by its URL or by a redirect', async () => {
    const url = `file://${join(folder({ 'a.txt': 'text' }), 'a.txt')}`;
    expect(await cause(get({ url }))).toContain('it is not an http or https URL');
    expect(await cause(get(await serve(redirect(() => url))))).toContain('it redirects to something that is not');
  });

  test.each([
    ['declared', (response) => response.writeHead(200, { 'content-length': 2 ** 30 }).write('a')],
    ['undeclared', (response) => response.write(Buffer.alloc(2 ** 21))],
    ['compressed', (response) => response.setHeader('content-encoding', 'gzip').end(gzipSync(Buffer.alloc(2 ** 21)))],
  ])('stops at the size limit: %s', async (_name, answer) => {
    const server = await serve((_request, response) => answer(response));
    expect(await cause(get(server, { bytes: 2 ** 20 }))).toContain('over the limit of 1 MB');
  });

  test.each([
    ['never answers', () => {}],
    ['never finishes', (_request, response) => response.write('a')],
  ])('stops at the time limit if the server %s', async (_name, answer) => {
    expect(await cause(get(await serve(answer), { seconds: 0.1 }))).toContain('it took more than 0.1 s');
  });

  test('that fails gives the cause', async () => {
    const missing = await serve((_request, response) => response.writeHead(404).end('<p>Not here: $49</p>'));
    expect(await cause(get(missing))).toBe(`Cannot download ${missing.url}: the server answered with status 404.`);
    expect(await cause(get(await serve((request) => request.socket.destroy())))).toMatch(/closed|reset/i);
  });

  test('that is cancelled is no fault of the source', async () => {
    const stop = new AbortController();
    const server = await serve(() => stop.abort(new Error('stop')));
    await expect(get(server, {}, stop.signal)).rejects.toThrow(/^stop$/);
  });
});

test('`verify` reads the private address that its user names, once', async () => {
  const { url, seen } = await serve(page);
  const lines = ['£49', '£94'].map((price) => JSON.stringify({ statement: `Team costs ${price}.`, source: url }));
  const results = await verifyClaims(join(folder({ 'claims.jsonl': lines.join('\n') }), 'claims.jsonl'));
  expect([results.map(({ supported }) => supported), seen.connections]).toEqual([[true, false], 1]);
});
