import { once } from 'node:events';
import { createServer } from 'node:http';
import { onTestFinished, vi } from 'vitest';

/** Keeps the test's requests away from a proxy that the machine may have set. */
export function withoutProxy() {
  for (const name of ['http_proxy', 'https_proxy', 'no_proxy']) {
    vi.stubEnv(name, undefined);
    vi.stubEnv(name.toUpperCase(), undefined);
  }
}

/** A web site on the loopback address, for the length of one test. */
export async function serve(answer) {
  const server = createServer(answer).listen(0, '127.0.0.1');
  const seen = { connections: 0, requests: [] };
  server.prependListener('request', ({ url, headers }) => seen.requests.push({ url, headers, at: performance.now() }));
  server.on('connection', () => seen.connections++);
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const { port } = server.address();
  return { server, seen, port, host: `127.0.0.1:${port}`, url: `http://127.0.0.1:${port}/` };
}
