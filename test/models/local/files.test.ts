import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { DEFAULT_LOCAL_MODEL } from '../../../src/models/local/facts.ts';
import { parseLocation } from '../../../src/models/local/location.ts';
import { openLocalModel } from '../../../src/models/local/model.ts';
import { folder } from '../../support/folder.ts';
import { hub, sendFile } from '../../support/hub.ts';

const BODY = `GGUF${'x'.repeat(5000)}`;

describe('ids', () => {
  it.each([
    ['local/o/r', { repo: 'o/r', quant: 'latest' }],
    ['local/o/r:q8_0', { repo: 'o/r', quant: 'Q8_0' }],
    ['local/o/r/d/m.GGUF', { repo: 'o/r', file: 'd/m.GGUF' }],
    ['local//a b/m.gguf', { path: resolve('/a b/m.gguf') }],
    ['local/./m.gguf', { path: resolve('m.gguf') }],
    [DEFAULT_LOCAL_MODEL, { repo: expect.any(String), file: expect.any(String) }],
  ])('reads %s', (id, location) => expect(parseLocation(id)).toEqual(location));

  it.each(['local/', 'local/m.gguf', 'local/models/m.gguf', 'local/o/r:', 'local/o/r/../../m.gguf', 'local/o/r/m.bin'])(
    'refuses %s and shows the forms',
    (id) => expect(() => parseLocation(id)).toThrow('local/./FILE.gguf'),
  );
});

describe('downloads', () => {
  it('fetches a quantisation once, with the token and progress, then needs no server', async () => {
    const seen = [];
    const { server, get } = await hub((request, response) => {
      seen.push(`${request.url} ${request.headers.authorization}`);
      response.end(request.url.startsWith('/v2/') ? '{"ggufFile":{"rfilename":"m-q8.gguf"}}' : BODY);
    });
    const onProgress = vi.fn();
    const path = await get('local/o/r:Q8_0', onProgress);
    expect(seen).toEqual(['/v2/o/r/manifests/Q8_0 Bearer hf_x', '/o/r/resolve/main/m-q8.gguf Bearer hf_x']);
    expect(readFileSync(path, 'utf8')).toBe(BODY);
    expect(onProgress).toHaveBeenLastCalledWith({ model: 'local/o/r:Q8_0', doneBytes: 5004, totalBytes: 5004 });

    server.close();
    expect(await get('local/o/r:q8_0')).toBe(path);
    await expect(get('local/o/other')).rejects.toMatchObject(error('not-found', /ECONNREFUSED/));
  });

  it('opens a broken connection again, from where it broke', async () => {
    const { get, requests } = await hub((request, response, cache) =>
      sendFile(request, response, BODY, { cutAfter: 2000, cache }),
    );
    expect(readFileSync(await get('local/o/r/m.gguf'), 'utf8')).toBe(BODY);
    expect(requests).toEqual(['m.gguf', 'm.gguf bytes=1999-', 'm.gguf bytes=3998-']);
  });

  const CHANGED = BODY.replaceAll('x', 'y');
  it.each([
    ['goes on with it', BODY, { etag: '"a"' }, ['m.gguf bytes=99-']],
    ['starts over if the file has changed', CHANGED, { etag: '"b"' }, ['m.gguf bytes=99-', 'm.gguf']],
    ['starts over if its length has changed', `${CHANGED}y`, {}, ['m.gguf bytes=99-', 'm.gguf']],
    ['starts over if it is now shorter than the part', 'GGUF', {}, ['m.gguf bytes=99-', 'm.gguf']],
    ['starts over if the server knows no ranges', CHANGED, undefined, ['m.gguf bytes=99-']],
  ])('does not take an interrupted download for a model, and later %s', async (_name, body, headers, asked) => {
    let isMended = false;
    const { env, get, requests } = await hub((request, response, cache) => {
      if (isMended) return headers ? sendFile(request, response, body, { headers }) : response.end(body);
      if (request.headers.range) return response.writeHead(503).end();
      return sendFile(request, response, BODY, { cutAfter: 100, cache, headers: { etag: '"a"' } });
    });
    await expect(get('local/o/r/m.gguf')).rejects.toMatchObject({ code: 'not-found' });
    expect(readdirSync(env.XDG_CACHE_HOME, { recursive: true }).join()).not.toContain('gguf');
    isMended = true;
    expect(readFileSync(await get('local/o/r/m.gguf'), 'utf8')).toBe(body);
    expect(requests.slice(2)).toEqual(asked);
  });

  it("keeps a file only if it matches the checksum in the hub's redirect", async () => {
    const bodies = [CHANGED, BODY];
    const headers = { location: '/stored', 'x-linked-etag': `"${createHash('sha256').update(BODY).digest('hex')}"` };
    const { get } = await hub((request, response) =>
      request.url === '/stored' ? sendFile(request, response, bodies.shift()) : response.writeHead(302, headers).end(),
    );
    await expect(get('local/o/r/m.gguf')).rejects.toMatchObject(error('not-found', /checksum/));
    expect(readFileSync(await get('local/o/r/m.gguf'), 'utf8')).toBe(BODY);
  });

  it('makes a second caller wait for the first, and downloads once', async () => {
    const onProgress = vi.fn();
    const { get, requests } = await hub(async (_request, response) => {
      await vi.waitUntil(() => onProgress.mock.calls.some(([{ stage }]) => stage === 'waiting'), 30_000);
      response.end(BODY);
    });
    const paths = await Promise.all([get('local/o/r/m.gguf', onProgress), get('local/o/r/m.gguf', onProgress)]);
    expect(paths.map((path) => readFileSync(path, 'utf8'))).toEqual([BODY, BODY]);
    expect(requests).toEqual(['m.gguf']);
  });

  it('does not pass the token on to the host that a redirect names', async () => {
    const storage = await hub((request, response) => response.end(`GGUF${request.headers.authorization ?? ''}`));
    const { get } = await hub((_request, response) =>
      response.writeHead(302, { location: storage.env.HF_ENDPOINT }).end(),
    );
    expect(readFileSync(await get('local/o/r/m.gguf'), 'utf8')).toBe('GGUF');
  });

  it('points to the token when a repository has no GGUF file and its safetensors are gated', async () => {
    const { get } = await hub(({ url }, response) => response.writeHead(url.startsWith('/v2/') ? 400 : 401).end());
    await expect(get('local/o/r')).rejects.toMatchObject(error('not-found', /401.*HF_TOKEN/));
  });

  it.each([
    [403, /403.*HF_TOKEN.*FILE\.gguf/],
    [404, /no such repository/],
    [429, /try again later/],
    [200, /not a GGUF file/],
  ])('names the cause of a page with status %i', async (status, cause) => {
    const { get } = await hub((_request, response) => response.writeHead(status).end('<html>'));
    await expect(get('local/o/r/m.gguf')).rejects.toMatchObject(error('not-found', cause));
  });
});

function error(code, pattern) {
  return { code, message: expect.stringMatching(pattern) };
}

describe('opening', { timeout: 60_000 }, () => {
  it.each([
    ['missing', undefined, /Cannot read/],
    ['empty', '', /not a GGUF file/],
    ['damaged', 'GGUF\x03\0\0\0', /damaged or incomplete/],
  ])('refuses a file that is %s', async (_name, content, cause) => {
    const path = join(folder(), 'm.gguf');
    if (content !== undefined) writeFileSync(path, content);
    await expect(openLocalModel(`local/${path}`, { env: {} })).rejects.toMatchObject(error('bad-usage', cause));
  });

  it('refuses a thread count that is not one', async () => {
    const opening = openLocalModel('local/./m.gguf', { env: { BRIEFTREE_THREADS: 'many' } });
    await expect(opening).rejects.toMatchObject(error('bad-usage', /BRIEFTREE_THREADS/));
  });

  it('gives the command that installs the version the package asks for', async () => {
    vi.doMock('node-llama-cpp', () => Promise.reject(new Error('not installed')));
    onTestFinished(() => vi.doUnmock('node-llama-cpp'));
    const version = JSON.parse(readFileSync('package.json', 'utf8')).peerDependencies['node-llama-cpp'];
    const opening = openLocalModel('local/./m.gguf', { env: {} });
    await expect(opening).rejects.toMatchObject(error('bad-usage', `npm install node-llama-cpp@${version}`));
  });
});
