import { once } from 'node:events';
import { readdirSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { ensureModelCached } from '../../src/models/local/download.ts';
import { parseLocation } from '../../src/models/local/location.ts';
import { folder } from './folder.ts';

/** A stand-in for the hub on this machine, with an empty cache to go with it. */
export async function hub(handle) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push([request.url.split('/').at(-1), request.headers.range].filter(Boolean).join(' '));
    handle(request, response, env.XDG_CACHE_HOME);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const env = { HF_ENDPOINT: `http://127.0.0.1:${server.address().port}/`, XDG_CACHE_HOME: folder(), HF_TOKEN: 'hf_x' };
  const get = (id, onProgress, signal) => ensureModelCached(id, parseLocation(id), { env, onProgress, signal });
  return { server, env, requests, get };
}

/** Answers with `body`, or with the part of it that was asked for. With `cutAfter`, it hangs up once that many bytes are in `cache`. */
export async function sendFile(request, response, body, { cutAfter, cache, headers } = {}) {
  const bytes = Buffer.from(body);
  const start = Number(request.headers.range?.match(/\d+/)[0] ?? 0);
  if (start >= bytes.length) return response.writeHead(416).end();
  const range = request.headers.range && { 'content-range': `bytes ${start}-${bytes.length - 1}/${bytes.length}` };
  response.writeHead(range ? 206 : 200, { 'content-length': bytes.length - start, ...range, ...headers });
  if (cutAfter === undefined || start + cutAfter >= bytes.length) return response.end(bytes.subarray(start));
  response.write(bytes.subarray(start, start + cutAfter));
  const isStored = (name) => name.endsWith('.part') && statSync(join(cache, name)).size === start + cutAfter;
  await vi.waitUntil(() => readdirSync(cache, { recursive: true }).some(isStored), 30_000);
  return response.socket.end();
}

/** Serves the files of one repository, and like a mirror refuses every other. */
export function repository(repo, files) {
  return (request, response) => {
    const [, name] = request.url.split(`/${repo}/resolve/main/`);
    if (name && files[name]) sendFile(request, response, files[name]);
    else response.writeHead(name ? 404 : 403).end();
  };
}
